//! JUnit XML: a test case for each check, and one for each gap, waiver or other remark.

use anyhow::Result;
use askama::Template;
use diffmut_engine::evidence::{Check, CheckStatus};

use super::{Level, Remark, Report};
use crate::terminal::text::block;

#[derive(Template)]
#[template(path = "junit.xml")]
struct Suite {
    cases: Vec<Case>,
    seconds: f64,
}

struct Case {
    class: String,
    name: String,
    file: Option<String>,
    /// `failure`, `error` or `skipped`; empty for a pass.
    element: &'static str,
    message: String,
    text: String,
}

impl Suite {
    fn count(&self, element: &str) -> usize {
        self.cases.iter().filter(|case| case.element == element).count()
    }
}

/// XML 1.0 has no way to write these, or control characters.
fn tame(text: &str) -> String {
    block(text, "").trim_end().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn of_check(check: &Check) -> Case {
    let element = match check.status {
        CheckStatus::Pass => "",
        _ if !check.required => "skipped",
        CheckStatus::Fail => "failure",
        CheckStatus::Unknown | CheckStatus::Error => "error",
    };
    let output = check.run.iter().map(|run| format!("$ {}\n{}", run.command, run.output));
    let text = tame(&check.reasons.iter().cloned().chain(output).collect::<Vec<_>>().join("\n"));
    Case { class: "checks".into(), name: tame(&check.id), file: None, element, message: tame(&check.summary), text }
}

fn of_remark(remark: &Remark) -> Case {
    let file = remark.place.as_ref().map(|place| tame(&place.file));
    let line = remark.place.as_ref().map(|place| format!("line {}: ", place.start.line)).unwrap_or_default();
    let element = match remark.level {
        Level::Error if file.is_none() => "error",
        Level::Error => "failure",
        Level::Warning => "skipped",
    };
    let (class, message) = (file.clone().unwrap_or("run".into()), tame(&remark.title));
    Case { class, name: format!("{line}{message}"), file, element, message, text: tame(&remark.detail) }
}

pub(super) fn render(report: &Report) -> Result<String> {
    let remarks = report.remarks();
    let others = remarks.iter().filter(|remark| remark.rule != "failed-check").map(of_remark);
    let cases = report.evidence.checks.iter().map(of_check).chain(others).collect();
    Ok(Suite { cases, seconds: report.evidence.duration_ms as f64 / 1000.0 }.render()? + "\n")
}
