//! GitHub Actions: its events, annotations and step summary.

use std::fs::OpenOptions;
use std::io::Write;

use anyhow::{Context, Result};
use diffmut_engine::evidence::counted;
use diffmut_engine::{Event, Pipeline, plain_text};
use serde_json::Value;

use super::{commit, is_on, variable};
use crate::report::{Level, Place, Remark, Report, cut, markdown};
use crate::terminal::text::block;

/// GitHub drops the rest of a step's annotations of one level, and all of a larger summary.
const MOST_ANNOTATIONS: usize = 10;
const LARGEST_SUMMARY: usize = 1 << 20;
const LONGEST_MESSAGE: usize = 4000;
const LONGEST_TITLE: usize = 200;

pub fn is_here() -> bool {
    is_on("GITHUB_ACTIONS")
}

pub(super) fn pipeline() -> Option<Pipeline> {
    is_here().then(|| Pipeline {
        id: format!("github:{}", variable("GITHUB_RUN_ID").unwrap_or_default()),
        event: event().unwrap_or_else(|error| Some(Event::Unreadable(format!("{error:#}")))),
        full_clone: "give actions/checkout `fetch-depth: 0`",
    })
}

fn event() -> Result<Option<Event>> {
    let name = variable("GITHUB_EVENT_NAME").unwrap_or_default();
    if !name.starts_with("pull_request") && name != "merge_group" && name != "push" {
        return Ok(None);
    }
    let path = variable("GITHUB_EVENT_PATH").context("GITHUB_EVENT_PATH is not set")?;
    let unreadable = || format!("the event in {path} cannot be read");
    let text = plain_text(&std::fs::read(&path).with_context(unreadable)?);
    let payload: Value = serde_json::from_str(&text).with_context(unreadable)?;
    let field = |pointer: &str| payload.pointer(pointer).and_then(Value::as_str).map(String::from);
    Ok(Some(match name.as_str() {
        "merge_group" => Event::After {
            commit: field("/merge_group/base_sha").context("the event has no `base_sha`")?,
            name: "the base of the merge queue",
        },
        "push" => Event::Push {
            before: commit(field("/before")),
            forced: payload["forced"] == true,
            default_branch: field("/repository/default_branch"),
        },
        _ => Event::Request {
            tip: field("/pull_request/head/sha"),
            target: field("/pull_request/base/ref").or_else(|| variable("GITHUB_BASE_REF")),
            target_commit: field("/pull_request/base/sha"),
        },
    }))
}

/// Text for the log, in which the runner will find no command.
pub fn defused(text: &str) -> String {
    let defuse = |line: &str| match anstream::adapter::strip_str(line).to_string().trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.to_owned(),
    };
    text.replace("##[", "## [").split_inclusive('\n').map(defuse).collect()
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn annotation(level: Level, place: Option<&Place>, title: &str, message: &str) -> String {
    let mut properties = Vec::new();
    if let Some(Place { file, start, end }) = place {
        properties.push(format!("file={},line={},endLine={}", property(file), start.line, end.line));
        // Columns are refused for more than one line.
        let has_columns = start.line == end.line && start.column < end.column;
        properties.extend(has_columns.then(|| format!("col={},endColumn={}", start.column, end.column)));
    }
    properties.push(format!("title={}", property(block(&cut(title, LONGEST_TITLE), "").trim_end())));
    let message = block(&cut(message, LONGEST_MESSAGE), "");
    format!("::{} {}::{}\n", level.name(), properties.join(","), data(message.trim_end()))
}

pub fn annotations(report: &Report) -> String {
    let remarks = report.remarks();
    let of_level = |level| {
        let all: Vec<&Remark> = remarks.iter().filter(|remark| remark.level == level).collect();
        let shown = if all.len() > MOST_ANNOTATIONS { MOST_ANNOTATIONS - 1 } else { all.len() };
        let more = (shown < all.len()).then(|| {
            let title = counted(all.len() - shown, &format!("more {}", level.name()));
            annotation(level, None, &title, "GitHub shows no more annotations; the job's summary has the rest.")
        });
        let annotate = |remark: &&Remark| annotation(level, remark.place.as_ref(), &remark.title, &remark.detail);
        all[..shown].iter().map(annotate).chain(more).collect::<String>()
    };
    [Level::Error, Level::Warning].map(of_level).concat()
}

pub fn write_summary(report: &Report) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let append = || {
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        let room = LARGEST_SUMMARY.saturating_sub(file.metadata()?.len() as usize + 1);
        let summary = markdown::within(report, room);
        anyhow::ensure!(summary.len() <= room, "it is full");
        Ok(writeln!(file, "{summary}")?)
    };
    append().with_context(|| format!("cannot add to the step summary {path}"))
}
