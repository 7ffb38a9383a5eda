//! Puts what was found into records, findings and the check.

use std::ops::Range;

use super::entry::{Entry, Origin, find};
use super::exercise::{Entered, Witness};
use super::graph::Place;
use super::index::File;
use super::probes::Probed;
use super::settings::{Mode, Requirement};
use super::survey::{Function, Survey, Touched};
use super::trace::Way;
use super::works::Attempt;
use crate::evidence::{
    Check, CheckStatus, ENTRY_POINTS, EntryKind, EntryRecord, EntryStatus, Finding, FindingKind, FunctionRecord, Reach,
    counted, some_of,
};

#[derive(Default)]
pub(super) struct Assessment {
    pub functions: Vec<FunctionRecord>,
    pub entries: Vec<EntryRecord>,
    pub findings: Vec<Finding>,
    /// What kept the check from an answer, each with the next step.
    pub reasons: Vec<String>,
}

/// What is known beyond the source.
#[derive(Default)]
pub(super) struct Observed<'w, 'a> {
    pub witness: Option<Witness<'w, 'a>>,
    pub attempts: &'w [Attempt],
    pub probed: &'w [Probed],
}

impl<'a> Survey<'a> {
    pub fn assess(&self, observed: &Observed<'_, 'a>) -> Assessment {
        let mut found = Assessment::default();
        for touched in &self.entries {
            let record = self.entry_record(touched, observed);
            let is_app = touched.entry.kind == EntryKind::Http && matches!(touched.entry.origin, Origin::Script);
            let has_route = || {
                self.entries.iter().any(|it| {
                    matches!(it.entry.origin, Origin::Registered(..))
                        && it.is_at_risk
                        && it.entry.load == touched.entry.load
                })
            };
            let twin = found.entries.iter().position(|known| known.kind == EntryKind::Cli && known.name == record.name);
            if is_app && (record.status == EntryStatus::Ok || has_route())
                || twin.is_some_and(|at| found.entries[at].status >= record.status)
            {
                continue;
            }
            twin.map(|at| found.entries.remove(at));
            found.findings.extend(entry_finding(&touched.entry, &record));
            found.entries.push(record);
        }
        for function in &self.functions {
            self.assess_function(function, observed.witness.as_ref(), &mut found);
        }
        observed.probed.iter().for_each(|probed| self.assess_probe(probed, &mut found));
        found.entries.sort_by(|a, b| (a.kind, &a.name).cmp(&(b.kind, &b.name)));
        found.functions.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        found
    }

    /// The reason of a waiver on any of these lines that names no operator.
    fn waiver(&self, file: &File, mut lines: Range<usize>) -> Option<String> {
        let analysis = self.change.files.iter().find(|it| it.changed.path == file.path)?.analysis.as_ref()?;
        let waiver = lines.find_map(|line| analysis.waivers.iter().find(|waiver| waiver.covers_all_of(line)))?;
        Some(format!("waived: {}", waiver.reason))
    }

    pub fn label(&self, place: Place<'a>) -> String {
        let name = self.head.name(place);
        let own = place.get().anonymous.then(|| self.head.own_links(place).into_iter().next()).flatten();
        own.map_or(name.clone(), |_| format!("{name} (the handler at line {})", place.line()))
    }

    pub fn path(&self, way: &Way<'a>) -> Vec<String> {
        let last = way.steps.last();
        let named =
            way.steps.iter().filter(|step| !step.get().anonymous || Some(*step) == last).map(|step| self.label(*step));
        let mut path: Vec<_> = [way.entry.name.clone()].into_iter().chain(named).collect();
        path.dedup();
        path
    }

    fn assess_function(&self, function: &Function<'a>, witness: Option<&Witness<'_, 'a>>, found: &mut Assessment) {
        let (place, taken) = (function.place, witness.and_then(|witness| witness.way_taken(function)));
        let waiver = || self.waiver(place.file, place.file.line_of(place.get().range.start)..place.line() + 1);
        let excuse =
            (function.reach == Reach::Unwired).then(|| waiver().or_else(|| witness?.unnamed_run(function))).flatten();
        let (reach, reason) = match (taken, excuse) {
            (Some(_), _) => (Reach::Exercised, None),
            (_, Some(excuse)) => (Reach::Unknown, Some(excuse)),
            _ => (function.reach, function.reason.clone()),
        };
        let way = taken.or(function.trace.ways.first());
        let subject = if place.get().anonymous || ["default", "exports"].contains(&place.name()) {
            "this function".into()
        } else {
            format!("`{}`", place.skeleton().qualified(place.index).join("."))
        };
        let requires_more = self.head.settings.require == Requirement::Exercised && waiver().is_none();
        match (reach, way, witness) {
            (Reach::Unwired, ..) => {
                let state = if function.is_new { "is not wired in" } else { "is cut off by this change" };
                let title = format!("{subject} {state}: {}", reason.as_deref().unwrap_or_default());
                found.findings.push(finding(
                    FindingKind::Unwired,
                    place.file,
                    place.header(),
                    title,
                    self.wiring_advice(function),
                ));
            }
            (Reach::Wired, Some(way), Some(witness)) if requires_more => {
                let is_watched = |way: &Way<'a>| {
                    !way.doors().is_empty() && way.doors().into_iter().all(|door| witness.is_watched(door))
                };
                if witness.is_watched(place) && function.trace.ways.iter().all(is_watched) {
                    let title = format!("no test reaches {subject} through an entry point");
                    found.findings.push(finding(
                        FindingKind::Unexercised,
                        place.file,
                        place.header(),
                        title,
                        test_advice(&way.entry),
                    ));
                } else {
                    found.reasons.push(format!("this run cannot show whether a test reaches {subject} through an entry point; waive it, or set `require = \"wired\"`"));
                }
            }
            _ => {}
        }
        let (name, file, path) =
            (self.label(place), place.file.path.clone(), way.map(|way| self.path(way)).unwrap_or_default());
        found.functions.push(FunctionRecord { name, file, line: place.line(), reach, path, reason });
    }

    fn wiring_advice(&self, function: &Function<'a>) -> String {
        let file = function.place.file;
        let first = match &function.trace.dead_link {
            _ if file.dialect().is_orphan(&self.head, file) => {
                format!("add `mod {};` to its parent module, and call it", file.import_name())
            }
            Some(link) if link.framework.kind == EntryKind::Http => {
                format!("have the app mount the routes of {}", link.owner.file.path)
            }
            Some(link) => format!("have the program add the commands of {}", link.owner.file.path),
            None => "call it from the command, route or export that needs it".into(),
        };
        format!(
            "{first}, or delete it; if something that diffmut cannot see calls it, declare an `[[entries.entry]]` in diffmut.toml"
        )
    }

    fn entry_record(
        &self,
        Touched { entry, is_new, is_at_risk }: &Touched<'a>,
        observed: &Observed<'_, 'a>,
    ) -> EntryRecord {
        let attempt =
            observed.attempts.iter().find(|attempt| *is_at_risk && Some(&attempt.load) == entry.load.as_ref());
        let failure = attempt.filter(|attempt| attempt.now.error.is_some());
        let is_asked = *is_new && !observed.probed.iter().any(|probed| probed.enters(entry));
        let entered = observed.witness.as_ref().filter(|_| is_asked).map(|witness| witness.entered(entry));
        let (status, reason, broken_at_base) = match (&entry.fault, failure, entered) {
            (Some(fault), ..) => (EntryStatus::Broken, Some(fault.clone()), self.had_fault(entry)),
            (_, Some(Attempt { now, before, .. }), _) if now.certain => {
                let was_so = before.as_ref().is_some_and(|before| before.error == now.error);
                (EntryStatus::Broken, now.error.as_ref().map(|error| format!("it does not load ({error})")), was_so)
            }
            (.., Some(Entered::No(instead))) => (EntryStatus::Untested, Some(instead.into()), false),
            (.., Some(Entered::Unknown(why))) => (EntryStatus::Unknown, Some(why.into()), false),
            (_, Some(Attempt { now, .. }), _) => {
                (EntryStatus::Unknown, now.error.as_ref().map(|it| format!("it cannot be loaded here ({it})")), false)
            }
            _ => (EntryStatus::Ok, None, false),
        };
        let line = entry.line();
        let own = entry
            .handlers
            .iter()
            .find(|it| it.file == entry.file && it.index > 0 && it.get().range.contains(&entry.at.start));
        let lines = line..own.map_or(line, |handler| handler.line()) + 1;
        let waiver = (status >= EntryStatus::Untested).then(|| self.waiver(entry.file, lines)).flatten();
        let (status, reason) = waiver.map_or((status, reason), |waiver| (EntryStatus::Unknown, Some(waiver)));
        EntryRecord {
            kind: entry.kind,
            name: entry.name.clone(),
            file: entry.file.path.clone(),
            line,
            status,
            new: *is_new,
            broken_at_base,
            reason,
        }
    }

    fn assess_probe(&self, Probed { kind, name, text, fault }: &Probed, found: &mut Assessment) {
        // Settings that come from the base may be gone from the tree.
        let place = self
            .head
            .index
            .get(crate::SETTINGS_FILE)
            .or_else(|| self.base.index.get(crate::SETTINGS_FILE))
            .map(|file| (file, find(file, &[text])));
        let status = if fault.is_some() { EntryStatus::Broken } else { EntryStatus::Ok };
        let (file, line) =
            (crate::SETTINGS_FILE.to_owned(), place.as_ref().map_or(1, |(file, at)| file.line_of(at.start)));
        if let Some((fault, (file, at))) = fault.as_ref().zip(place) {
            let title = format!("the probe `{name}` fails: {fault}");
            found.findings.push(finding(
                FindingKind::Broken,
                file,
                at,
                title,
                "make it give what the probe expects".into(),
            ));
        }
        found.entries.retain(|known| known.name != *name || known.status > EntryStatus::Unknown || fault.is_none());
        if fault.is_some() || found.entries.iter().all(|known| known.name != *name) {
            let (kind, name, reason) = (*kind, name.clone(), fault.clone());
            found.entries.push(EntryRecord {
                kind,
                name,
                file,
                line,
                status,
                new: false,
                broken_at_base: false,
                reason,
            });
        }
    }
}

fn test_advice(entry: &Entry) -> String {
    match entry.kind {
        EntryKind::Cli => format!(
            "add a test that runs `{}` through the real parser or as a process, and assert on its output",
            entry.name
        ),
        EntryKind::Http => format!(
            "add a test that sends `{}` to the real app, and assert on the response",
            entry.name.replacen("ANY ", "GET ", 1)
        ),
        EntryKind::Export => format!("add a test that reaches it through `{}`", entry.name),
    }
}

fn entry_finding(entry: &Entry, record: &EntryRecord) -> Option<Finding> {
    let (name, reason) = (&entry.name, record.reason.as_ref()?);
    let noun = ["command", "route", "export"][entry.kind as usize];
    let (kind, title, advice) = match record.status {
        EntryStatus::Broken if !record.broken_at_base => (
            FindingKind::Broken,
            format!("`{name}` is broken: {reason}"),
            format!("mend that, or point the {noun} at code that exists"),
        ),
        EntryStatus::Untested => {
            (FindingKind::Untested, format!("no test enters the new {noun} `{name}`: {reason}"), test_advice(entry))
        }
        _ => return None,
    };
    Some(finding(kind, entry.file, entry.at.clone(), title, advice))
}

fn finding(kind: FindingKind, file: &File, at: Range<usize>, title: String, advice: String) -> Finding {
    let source = &file.skeleton().source;
    let line = source.line_of(at.start);
    let whole = source.line_range(line);
    let [start, end] = [at.start, at.end].map(|offset| offset.clamp(whole.start, whole.end) - whole.start);
    let (file, excerpt) = (file.path.clone(), source.line(line).to_owned());
    Finding { kind, file, line, title, advice, mutants: Vec::new(), excerpt, excerpt_line: line, span: start..end }
}

impl Assessment {
    pub fn check(&self, mode: Mode) -> Check {
        let functions = |reach| self.functions.iter().filter(|function| function.reach == reach).count();
        let entries =
            |status| self.entries.iter().filter(|entry| entry.status == status && !entry.broken_at_base).count();
        let unexercised = self.findings.iter().filter(|finding| finding.kind == FindingKind::Unexercised).count();
        let faults = [
            (functions(Reach::Unwired), "unwired function"),
            (unexercised, "unexercised function"),
            (entries(EntryStatus::Broken), "broken entry point"),
            (entries(EntryStatus::Untested), "untested entry point"),
        ];
        let faults: Vec<_> =
            faults.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
        let (status, summary) = match (self.functions.len(), functions(Reach::Exercised)) {
            _ if !faults.is_empty() => (CheckStatus::Fail, faults.join(", ")),
            _ if !self.reasons.is_empty() => (CheckStatus::Unknown, "the entry points gave no full answer".into()),
            (0, _) => (CheckStatus::Pass, "no entry point is broken".into()),
            (all, exercised) => (
                CheckStatus::Pass,
                format!("{exercised} of {} run through an entry point", counted(all, "changed function")),
            ),
        };
        Check {
            required: mode == Mode::Required,
            reasons: self.reasons.clone(),
            ..Check::built_in(ENTRY_POINTS, status, summary)
        }
    }

    /// What passes, and a reader should still know.
    pub fn notes(&self) -> Vec<String> {
        let with = |reach, text: &str| {
            let names: Vec<_> =
                self.functions.iter().filter(|it| it.reach == reach).map(|it| it.name.clone()).collect();
            (!names.is_empty()).then(|| format!("{text}: {}", some_of(&names)))
        };
        let entries = |wanted: &dyn Fn(&EntryRecord) -> bool, text: &str| {
            let described =
                |entry: &EntryRecord| format!("`{}` ({})", entry.name, entry.reason.as_deref().unwrap_or_default());
            let names: Vec<_> = self.entries.iter().filter(|entry| wanted(entry)).map(described).collect();
            (!names.is_empty()).then(|| format!("{text}: {}", some_of(&names)))
        };
        let notes = [
            with(Reach::Wired, "wired, but no test is known to reach it through an entry point"),
            with(Reach::Unknown, "not known to be wired (`diffmut entries` says why)"),
            entries(&|entry| entry.broken_at_base, "broken before this change too"),
            entries(&|entry| entry.status == EntryStatus::Unknown, "entry points that were not judged"),
        ];
        notes.into_iter().flatten().collect()
    }
}
