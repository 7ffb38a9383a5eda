//! Weakened tests: the mutants of unchanged code that the earlier tests caught and the present ones do not.
//!
//! 1. `suspicion`: from the text alone, the earlier tests that may have lost something, and the functions they call.
//! 2. `earlier`: those tests meet those functions' mutants. They are few, so a survivor costs little.
//! 3. Only what they catch joins the change's own mutants, and so shares the one baseline of the present tests.

mod earlier;
mod runner;
mod suspicion;
mod tests_then;

use std::collections::HashMap;

pub(crate) use self::suspicion::Suspicion;
use crate::change::{File, record};
use crate::checks::{ALL_SKIPPED, NO_TESTS, Tests};
use crate::evidence::{Finding, MutantRecord, Status, counted, findings};
use crate::schedule::{Judgement, Outcome};

/// What the present tests must still catch.
#[derive(Default)]
pub(crate) struct Doubts {
    /// Each with those mutants, and with the change's own.
    files: Vec<File>,
    /// The earlier test that caught each, by mutant id.
    killers: HashMap<String, String>,
    notes: Vec<String>,
    obstacles: Vec<String>,
}

/// What they no longer do.
#[derive(Default)]
pub(crate) struct Lost {
    pub mutants: Vec<MutantRecord>,
    pub findings: Vec<Finding>,
}

impl Doubts {
    /// The files whose mutants the present tests must meet.
    pub fn beside<'a>(&'a self, changed: &[&'a File]) -> Vec<&'a File> {
        let is_replaced = |file: &&File| self.files.iter().any(|own| own.changed.path == file.changed.path);
        changed.iter().copied().filter(|file| !is_replaced(file)).chain(&self.files).collect()
    }

    /// Takes its own mutants out of the outcome.
    pub fn settle(&self, outcome: &mut Outcome, lost: &mut Lost) {
        let none_runs =
            matches!(&outcome.tests, Tests::Unknown(why, _) if [NO_TESTS, ALL_SKIPPED].contains(&why.as_str()));
        let mut still_caught = 0;
        for (file, analysis) in self.files.iter().filter_map(|file| Some((file, file.analysis.as_ref()?))) {
            let mut missed = Vec::new();
            for (mutant, killer) in analysis.mutants.iter().filter_map(|m| Some((m, self.killers.get(&m.id)?))) {
                let unjudged = record(file, analysis, mutant);
                let now = match outcome.judgements.remove(&mutant.id) {
                    Some(Judgement { status, hint, tests, test_count, .. }) => {
                        MutantRecord { status, hint, tests, test_count, ..unjudged }
                    }
                    None if none_runs => {
                        MutantRecord { status: Status::Uncovered, hint: "no test runs".into(), ..unjudged }
                    }
                    None => continue,
                };
                still_caught += usize::from(now.status.is_caught());
                if now.status.is_missed() || now.status == Status::Unknown {
                    let hint = format!("{killer} caught it before this change; now {}", now.hint);
                    missed.push((mutant, MutantRecord { hint, ..now }));
                }
            }
            let judged: Vec<_> = missed.iter().map(|(mutant, record)| (*mutant, record)).collect();
            lost.findings.extend(findings(analysis.source(), &judged).into_iter().map(|gap| self.reworded(gap)));
            lost.mutants.extend(missed.into_iter().map(|(_, record)| record));
        }
        outcome.obstacles.extend(self.obstacles.clone());
        outcome.notes.extend(self.notes.clone());
        if still_caught > 0 && still_caught == self.killers.len() {
            let mutants = counted(still_caught, "mutant");
            outcome.notes.push(format!("the edited tests lose none of {mutants} that they caught in unchanged code"));
        }
    }

    fn reworded(&self, gap: Finding) -> Finding {
        let killer = &self.killers[&gap.mutants[0]];
        let advice = format!("this change weakens {killer}; restore what it checked, or check that in another test");
        Finding { title: format!("{} any more", gap.title), advice, ..gap }
    }
}
