//! Whether the evidence counts for what changed since a mark, and if not, what is owed.

use std::collections::BTreeMap;

use anyhow::Result;
use diffmut_mutators::{Account, LineRange};

use super::Gate;
use crate::evidence::{CheckStatus, Evidence, Verdict};
use crate::marks::{Mark, Session};
use crate::scope::{Earlier, contents};
use crate::settings::{Review, Settings};
use crate::status::Standing;

#[derive(Debug)]
pub struct Debt {
    /// The files that changed since the mark.
    pub changed: Vec<String>,
    /// Why no evidence counts.
    pub unproven: Option<String>,
    /// Evidence that counts, and did not pass.
    pub failed: Option<Box<Evidence>>,
    pub unreviewed: bool,
    /// The session to name in `--since-mark`, where its mark is not the newest.
    pub session: Option<String>,
}

pub(super) enum Finding {
    Verified,
    Owed(Debt),
}

impl Debt {
    /// Whether another run, after edits if need be, could get further.
    pub fn needs_run(&self) -> bool {
        let is_mendable = |run: &Evidence| {
            let mut open = run.checks.iter().filter(|check| check.required && check.status != CheckStatus::Pass);
            !run.workspace.changed_during_run.is_empty() || open.any(|check| !check.needs_person)
        };
        self.unproven.is_some() || self.failed.as_deref().is_some_and(is_mendable)
    }
}

impl Gate<'_> {
    pub(super) fn assess(
        &self,
        session: &Session,
        settings: &Settings,
        tree: &str,
        increment: &BTreeMap<String, Earlier>,
        standing: Standing,
    ) -> Result<Finding> {
        let unproven = match standing.fresh() {
            None => standing.reason.clone(),
            Some(run) if !run.plan.test_arguments.is_empty() => {
                Some("the last run had test arguments, so it may have left tests out".into())
            }
            Some(run) if run.plan.settings_digest != settings.digest => {
                Some("the last run had other settings than the mark, and a turn is judged by the mark's".into())
            }
            Some(run) if !self.covers(run, &session.mark, increment)? => {
                Some("the last run did not cover all that changed since the mark".into())
            }
            Some(_) => None,
        };
        let failed = standing.evidence.filter(|run| unproven.is_none() && run.verdict != Verdict::Pass).map(Box::new);
        let wants_review = match &settings.gate.review {
            Review::Off => false,
            Review::Always => true,
            Review::Paths(paths) => increment.keys().any(|path| paths.matches(path)),
        };
        let unreviewed = wants_review && Mark::review(&self.state).is_none_or(|mark| mark.fingerprint != tree);
        if unproven.is_none() && failed.is_none() && !unreviewed {
            return Ok(Finding::Verified);
        }
        let is_newest = Session::newest_mark(&self.state).is_none_or(|new| new.fingerprint == session.mark.fingerprint);
        let (changed, session) = (increment.keys().cloned().collect(), (!is_newest).then(|| session.id.clone()));
        Ok(Finding::Owed(Debt { changed, unproven, failed, unreviewed, session }))
    }

    /// A run from another start counts if that lies before the mark, and it judged every line that changed since.
    fn covers(&self, run: &Evidence, mark: &Mark, increment: &BTreeMap<String, Earlier>) -> Result<bool> {
        if let Some(from) = &run.scope.mark {
            return Ok(*from == mark.fingerprint);
        }
        let starts_before = match (&self.workspace.git, &run.scope.base, &mark.head) {
            (Some(git), Some(base), Some(head)) => base == head || git.merge_base(head, &[base]).as_ref() == Some(base),
            _ => run.scope.everything,
        };
        if !starts_before {
            return Ok(false);
        }
        let renamed = run.files.iter().filter_map(|file| Some((file.renamed_from.as_ref()?, file)));
        let judged: BTreeMap<_, _> = run.files.iter().map(|file| (&file.path, file)).chain(renamed).collect();
        if !increment.keys().all(|path| judged.contains_key(path)) {
            return Ok(false);
        }
        let mutated =
            increment.iter().filter(|(path, _)| judged[path].account.is_none() && judged[path].path == **path);
        for (path, old) in contents(self.workspace, mutated.map(|(path, old)| (path.clone(), old.clone())).collect())? {
            let new = crate::plain_text(&std::fs::read(self.workspace.root.join(&path))?);
            let since = LineRange::all_changed(&crate::plain_text(&old.unwrap_or_default()), &new, Account::Inert, "");
            let lines: Vec<_> = new.lines().collect();
            let is_blank = |line: usize| lines.get(line - 1).is_none_or(|text| text.trim().is_empty());
            let is_judged = |line| judged[&path].lines.iter().any(|range| (range.first..=range.last).contains(&line));
            if !since.iter().flat_map(|range| range.first..=range.last).all(|line| is_blank(line) || is_judged(line)) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
