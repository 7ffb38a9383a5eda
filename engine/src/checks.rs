//! The built-in checks, from what the projects' runs found.

use std::collections::BTreeMap;
use std::time::Duration;

use diffmut_mutators::Account;
pub(crate) use diffmut_runners::NO_TESTS;
use diffmut_runners::{Captured, PlainResult};

use crate::evidence::{Check, CheckStatus, CommandRecord, FileRecord, MutantRecord, Status, counted};

pub(crate) const NONE_COMPILES: &str =
    "no mutant compiles, so nothing was measured; run `diffmut show ID` on one to see why";
pub(crate) const ALL_SKIPPED: &str = "every test was skipped; make at least one run here";

/// How one project's tests went without any mutant.
#[derive(Debug)]
pub(crate) enum Tests {
    Passed {
        count: usize,
    },
    Failed {
        command: String,
        result: PlainResult,
    },
    /// With the reason and the next step, and the run that showed it.
    Unknown(String, Option<(String, PlainResult)>),
    Error(String),
}

impl Check {
    pub(crate) fn built_in(id: &str, status: CheckStatus, summary: impl Into<String>) -> Self {
        let (id, kind) = (id.to_owned(), id.to_owned());
        Self {
            id,
            kind,
            required: true,
            status,
            summary: summary.into(),
            reasons: Vec::new(),
            needs_person: false,
            run: None,
        }
    }
}

impl CommandRecord {
    /// `code` is `None` for a command that passed its limit.
    pub(crate) fn new(command: &str, code: Option<i32>, output: &Captured, duration: Duration) -> Self {
        let signal = code.filter(|code| (129..=192).contains(code)).map(|code| code - 128);
        Self {
            command: command.to_owned(),
            exit_code: code.filter(|_| signal.is_none()),
            signal,
            timed_out: code.is_none(),
            output: output.text.clone(),
            output_digest: output.digest.clone(),
            output_bytes: output.bytes,
            output_truncated: output.truncated,
            duration_ms: duration.as_millis() as u64,
        }
    }
}

fn command_record(command: &str, result: &PlainResult) -> CommandRecord {
    CommandRecord::new(command, result.code, &result.output, result.duration)
}

/// Marks the built-in checks that are open only for reasons that no edit should settle.
pub(crate) fn refer_to_person(checks: &mut [Check], mutants: &[MutantRecord], for_person: &[String]) {
    let all_judged = mutants.iter().all(|mutant| mutant.status != Status::Unknown);
    // A project without tests needs none for a change that has nothing to mutate.
    let is_theirs = |reason: &String| for_person.contains(reason) || reason == NO_TESTS && mutants.is_empty();
    for check in checks.iter_mut().filter(|check| check.status == CheckStatus::Unknown && !check.reasons.is_empty()) {
        check.needs_person = all_judged && check.reasons.iter().all(is_theirs);
    }
}

pub(crate) fn passed_count(projects: &[Tests]) -> usize {
    projects.iter().map(|tests| if let Tests::Passed { count } = tests { *count } else { 0 }).sum()
}

pub(crate) fn tests(projects: &[Tests]) -> Check {
    let mut check = Check::built_in("tests", CheckStatus::Pass, "");
    if projects.is_empty() {
        check.status = CheckStatus::Unknown;
        check.reasons.push(NO_TESTS.into());
    }
    for tests in projects {
        let (status, reason, run) = match tests {
            Tests::Passed { .. } => continue,
            Tests::Failed { command, result } => (CheckStatus::Fail, None, Some(command_record(command, result))),
            Tests::Unknown(reason, run) => (
                CheckStatus::Unknown,
                Some(reason),
                run.as_ref().map(|(command, result)| command_record(command, result)),
            ),
            Tests::Error(reason) => (CheckStatus::Error, Some(reason), None),
        };
        check.reasons.extend(reason.cloned());
        if status > check.status {
            (check.status, check.run) = (status, run);
        }
    }
    check.summary = match (check.status, passed_count(projects)) {
        (CheckStatus::Pass, 0) => "the test command passed".into(),
        (CheckStatus::Pass, count) => format!("{} passed", counted(count, "test")),
        (CheckStatus::Fail, _) => "the tests fail without any mutant".into(),
        (CheckStatus::Unknown | CheckStatus::Error, _) => "the tests gave no answer".into(),
    };
    check
}

pub(crate) fn mutants(mutants: &[MutantRecord], gaps: usize, files: &[FileRecord], obstacles: Vec<String>) -> Check {
    let of_mutant = |mutant: &MutantRecord| match mutant.status {
        Status::Killed | Status::Timeout | Status::Unviable | Status::Waived => CheckStatus::Pass,
        Status::Survived | Status::Uncovered => CheckStatus::Fail,
        Status::Unknown => CheckStatus::Unknown,
    };
    let count = |wanted: &dyn Fn(Status) -> bool| mutants.iter().filter(|mutant| wanted(mutant.status)).count();
    let (caught, missed, unknown) =
        (count(&Status::is_caught), count(&Status::is_missed), count(&|s| s == Status::Unknown));
    let mut reasons = obstacles;
    if caught + missed + unknown == 0 && count(&|status| status == Status::Unviable) > 0 {
        reasons.push(NONE_COMPILES.into());
    }
    let floor = if reasons.is_empty() { CheckStatus::Pass } else { CheckStatus::Unknown };
    let status = mutants.iter().map(of_mutant).fold(floor, Ord::max);
    let judged = counted(caught + missed + unknown, "mutant");
    let mut summary = match (caught, missed) {
        (0, 0) if unknown > 0 => format!("none of {judged} was judged"),
        (0, 0) => format!("nothing to mutate: {}", why_nothing(files)),
        (_, 0) => format!("{caught} of {judged} caught"),
        _ => format!("{}: {missed} of {judged} went unnoticed", counted(gaps, "gap")),
    };
    if unknown > 0 && caught + missed > 0 {
        summary += &format!(", {unknown} not judged");
    }
    Check { reasons, ..Check::built_in("mutants", status, summary) }
}

fn why_nothing(files: &[FileRecord]) -> String {
    let mut causes = BTreeMap::new();
    for file in files {
        let lines = file.lines.iter().map(|lines| (lines.account, lines.reason.as_str()));
        let whole = file.account.zip(file.reason.as_deref());
        let only_removals = (whole.is_none() && file.lines.is_empty()).then_some((Account::Inert, "deleted"));
        for (account, reason) in whole.into_iter().chain(lines).chain(only_removals) {
            let cause = match (account, reason) {
                (Account::Waived, _) => "waived lines",
                (Account::Unsupported, _) => "unsupported code",
                (_, "no code") => "comments",
                (_, "same meaning") => "moved or reformatted code",
                (_, "no operator applies") => "lines that no operator applies to",
                (_, "not code") => "files that are not code",
                (_, "deleted") => "deletions",
                (_, other) => other,
            };
            causes.insert(cause, ());
        }
    }
    match causes.into_keys().collect::<Vec<_>>().join(", ") {
        none if none.is_empty() => "no file differs from the base".into(),
        causes => format!("the change is only {causes}"),
    }
}
