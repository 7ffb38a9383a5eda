//! All that a run has to say against a change, in the one shape that annotations and linters' formats need.

use std::collections::HashMap;

use diffmut_engine::SETTINGS_FILE;
use diffmut_engine::evidence::{Check, CheckStatus, Finding, FindingKind, SettingChange, WaiverRecord, first_of};
use sha2::{Digest, Sha256};

use super::position::{Lines, Position};
use super::{Report, tail};
use crate::terminal::proof;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// It keeps the run from passing.
    Error,
    /// A person should read it.
    Warning,
}

#[derive(Debug)]
pub struct Place {
    pub file: String,
    pub start: Position,
    /// Exclusive, and equal to `start` for a whole line.
    pub end: Position,
}

#[derive(Debug)]
pub(crate) struct Remark {
    pub rule: &'static str,
    /// What the rule is about.
    pub about: &'static str,
    pub level: Level,
    pub place: Option<Place>,
    pub title: String,
    pub detail: String,
    /// Unique in a report, and the same after edits elsewhere.
    pub fingerprint: String,
}

impl Level {
    pub fn name(self) -> &'static str {
        ["error", "warning"][self as usize]
    }
}

impl Place {
    fn line(file: &str, line: usize) -> Self {
        let start = Position { line, column: 1 };
        Self { file: file.into(), start, end: start }
    }

    pub(super) fn of(finding: &Finding) -> Self {
        let lines = Lines::of(&finding.excerpt);
        let [start, end] = [finding.span.start, finding.span.end].map(|offset| {
            let Position { line, column } = lines.position(offset);
            Position { line: finding.excerpt_line.max(1) + line - 1, column }
        });
        Self { file: finding.file.clone(), start, end }
    }
}

impl Remark {
    fn new((rule, about): (&'static str, &'static str), level: Level, title: String, detail: String) -> Self {
        Self { rule, about, level, place: None, fingerprint: title.clone(), title, detail }
    }

    pub fn message(&self) -> String {
        format!("{}\n{}", self.title, self.detail)
    }
}

pub(crate) fn setting_change(SettingChange { key, before, after }: &SettingChange) -> String {
    match (before, after) {
        (Some(before), Some(after)) => format!("`{key}` goes from `{before}` to `{after}`"),
        (None, after) => format!("`{key}` is set to `{}`", after.as_deref().unwrap_or_default()),
        (Some(before), None) => format!("`{key}` is removed; it was `{before}`"),
    }
}

fn about(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::UnreachedFunction => "No test calls a new function",
        FindingKind::UncheckedFunction => "No test checks what a new function does",
        FindingKind::Unreached => "No test reaches changed code",
        FindingKind::Unchecked => "The tests still pass when changed code is broken",
        FindingKind::Unwired => "Nothing outside tests can reach a function",
        FindingKind::Broken => "An entry point does not resolve or load",
        FindingKind::Untested => "No test enters a new command or route",
        FindingKind::Unexercised => "No test reaches a function through an entry point",
    }
}

fn of_check(check: &Check) -> Remark {
    let output = check.run.as_ref().map(|run| format!("\n$ {}\n{}", run.command, tail(&run.output)));
    let level = if check.required { Level::Error } else { Level::Warning };
    let (title, detail) = (format!("the check `{}` failed", check.id), check.summary.clone());
    Remark::new(("failed-check", "A check failed"), level, title, detail + &output.unwrap_or_default())
}

fn of_waiver(waiver: &WaiverRecord) -> Option<Remark> {
    let (rule, title, detail) = match (&waiver.fault, waiver.new) {
        (Some(fault), _) => (("faulty-waiver", "A waiver has no effect"), "this waiver has no effect", fault),
        (None, true) => {
            (("new-waiver", "The change waives a gap"), "a person should read this new waiver", &waiver.reason)
        }
        (None, false) => return None,
    };
    let remark = Remark::new(rule, Level::Warning, title.into(), detail.clone());
    Some(Remark { place: Some(Place::line(&waiver.file, waiver.line)), fingerprint: detail.clone(), ..remark })
}

fn of_setting(change: &SettingChange) -> Remark {
    let (rule, title) =
        (("changed-setting", "The change edits diffmut's settings"), format!("`{}` is edited", change.key));
    let remark = Remark::new(rule, Level::Warning, format!("the setting {title}"), setting_change(change));
    Remark { place: Some(Place::line(SETTINGS_FILE, 1)), ..remark }
}

impl Report<'_> {
    /// What shows the gap, why it is there, which tests come close, and what to do.
    pub(super) fn explanation(&self, finding: &Finding) -> Vec<(&'static str, String)> {
        let lead = self.mutants_of(finding).first().copied();
        let reached = lead.filter(|lead| lead.test_count > 0);
        let is_run = matches!(finding.kind, FindingKind::Unchecked | FindingKind::UncheckedFunction);
        let parts = [
            ("Proof", lead.map(|lead| proof(finding, lead))),
            ("Why", lead.filter(|_| is_run).map(|lead| lead.hint.clone())),
            ("Tests", reached.map(|lead| first_of(&lead.tests, lead.test_count))),
            ("Fix", Some(finding.advice.clone())),
        ];
        parts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
    }

    fn of_finding(&self, finding: &Finding) -> Remark {
        let detail: Vec<_> = self.explanation(finding).iter().map(|(label, text)| format!("{label}: {text}")).collect();
        let rule = (finding.kind.name(), about(finding.kind));
        let remark = Remark::new(rule, Level::Error, finding.title.clone(), detail.join("\n"));
        let fingerprint = finding.mutants.first().unwrap_or(&finding.title).clone();
        Remark { place: Some(Place::of(finding)), fingerprint, ..remark }
    }

    /// Why the tree has no full answer, each with the next step.
    pub(super) fn reasons(&self) -> Vec<String> {
        self.stale.map(|reason| format!("{reason}; run diffmut")).into_iter().chain(self.evidence.reasons()).collect()
    }

    /// A run that did not pass has at least one error.
    pub(crate) fn remarks(&self) -> Vec<Remark> {
        let evidence = self.evidence;
        let has_findings = |check: &Check| evidence.findings.iter().any(|finding| finding.kind.check() == check.id);
        let failed = evidence.checks.iter().filter(|check| check.status == CheckStatus::Fail && !has_findings(check));
        let mut remarks: Vec<_> = failed.map(of_check).collect();
        let mut reasons = self.reasons();
        if reasons.is_empty() && self.headline() == "incomplete" {
            reasons.push(evidence.summary.clone());
        }
        let rule = ("incomplete", "The run has no full answer");
        let unverified = || Remark::new(rule, Level::Error, "the change is not verified".into(), reasons.join("\n"));
        remarks.extend((!reasons.is_empty()).then(unverified));
        remarks.extend(evidence.findings.iter().map(|finding| self.of_finding(finding)));
        remarks.extend(evidence.settings_changes.iter().map(of_setting));
        remarks.extend(evidence.waivers.iter().filter_map(of_waiver));
        let mut twins = HashMap::new();
        for Remark { rule, place, fingerprint, .. } in &mut remarks {
            let key = format!("{rule}\0{}\0{fingerprint}", place.as_ref().map_or("", |place| &place.file));
            let number = *twins.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
            *fingerprint = hex::encode(&Sha256::digest(format!("{key}\0{number}"))[..16]);
        }
        remarks
    }
}
