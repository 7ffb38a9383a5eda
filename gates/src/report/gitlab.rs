//! GitLab's Code Quality report.

use anyhow::Result;
use diffmut_engine::SETTINGS_FILE;
use serde_json::{Value, json};

use super::{Level, Remark, Report};

pub(super) fn render(report: &Report) -> Result<String> {
    // Every item needs a place, and an empty list would read as a pass.
    let anywhere = report.evidence.files.first().map_or(SETTINGS_FILE, |file| &file.path);
    let item = |remark: &Remark| {
        let (path, line) = remark.place.as_ref().map_or((anywhere, 1), |place| (&place.file, place.start.line));
        json!({
            "description": remark.message().lines().collect::<Vec<_>>().join(". "),
            "check_name": format!("diffmut/{}", remark.rule),
            "fingerprint": remark.fingerprint,
            "severity": if remark.level == Level::Error { "major" } else { "minor" },
            "location": { "path": path, "lines": { "begin": line } },
        })
    };
    super::json(&report.remarks().iter().map(item).collect::<Value>())
}
