//! `diffmut review` and `diffmut red`. A reviewer with little room reads these, so their size is bounded.

use diffmut_engine::evidence::counted;
use diffmut_engine::red::{Red, Showing, Shown};
use diffmut_engine::review::Increment;

use super::text::{BOLD, YELLOW, block, labelled, line, styled, verdict_style};
use crate::rules::Section;

/// Under the 30,000 characters at which an agent's shell cuts output.
const ROOM: usize = 24_000;
const MOST_NAMED: usize = 40;

/// If `bounded`, lockfiles and diffs that do not fit are only named.
pub fn increment(increment: &Increment, bounded: bool) -> String {
    let (mut diffs, mut left_out) = (String::new(), Vec::new());
    for file in &increment.files {
        let is_lockfile = [".lock", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|end| file.path.ends_with(end));
        match &file.diff {
            Some(diff) if !bounded || !is_lockfile && diffs.len() + diff.len() <= ROOM => {
                diffs.extend(diff.lines().map(|text| line(text) + "\n"));
            }
            Some(diff) => left_out.push(format!("{} ({})", file.path, counted(diff.lines().count(), "line"))),
            None => left_out.push(format!("{} (not text, or too large)", file.path)),
        }
    }
    let mut out =
        format!("{} changed since {}\n{diffs}", counted(increment.files.len(), "file"), line(&increment.since));
    if !left_out.is_empty() {
        out += &format!("{} not shown; `diffmut review scope PATH` prints one:\n", counted(left_out.len(), "file"));
        out.extend(left_out.iter().take(MOST_NAMED).map(|name| format!("  {}\n", line(name))));
    }
    out
}

pub fn titles(sections: &[Section]) -> String {
    let row = |section: &Section| {
        format!("{}: {} ({})\n", section.file, line(&section.title), counted(section.text.lines().count(), "line"))
    };
    if sections.is_empty() {
        "there is no CLAUDE.md or AGENTS.md with headings here\n".into()
    } else {
        sections.iter().map(row).collect()
    }
}

pub fn sections(sections: &[Section]) -> String {
    sections.iter().map(|section| block(&section.text, "")).collect::<Vec<_>>().join("\n")
}

fn showing(label: &str, Showing { outcome, detail }: &Showing, with_output: bool) -> String {
    let words = match outcome {
        Shown::Passed => "passes",
        Shown::Assertion => "fails an assertion",
        Shown::Error => "fails with an error",
        Shown::Hang => "does not end",
        Shown::NotLoaded => "fails to import or compile, which says nothing of what the code does",
        Shown::NotRun => "was skipped or could not run",
    };
    match detail.lines().count() {
        1 => format!("  {label:<7} {words} ({})\n", line(detail)),
        _ => format!("  {label:<7} {words}\n{}", block(if with_output { detail } else { "" }, "    | ")),
    }
}

pub fn red(red: &Red) -> String {
    let (mut out, mut last_output) = (String::new(), "");
    for test in &red.tests {
        out += &format!("{} {}\n", styled(verdict_style(test.verdict), test.verdict.name()), line(&test.name));
        // The tests of one file share one failure to load.
        let is_new = std::mem::replace(&mut last_output, &test.before.detail) != test.before.detail;
        out += &(showing("before:", &test.before, is_new) + &showing("now:", &test.now, true));
    }
    out.extend(red.reasons.iter().map(|reason| labelled(YELLOW, "incomplete", reason)));
    let verdict = styled(verdict_style(red.verdict), red.verdict.name());
    let rule = format!("each test must run and fail at {}, and pass now", line(&red.earlier));
    out + &format!("{} {verdict} ({rule})\n", styled(BOLD, "verdict:"))
}
