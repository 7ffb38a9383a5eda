//! Weakened tests: the mutants of unchanged code that the earlier tests caught and the present ones do not.
//!
//! 1. `suspicion`: from the text alone, the earlier tests that may have lost something, and the functions they call.
//! 2. `earlier`: those tests meet those functions' mutants. They are few, so a survivor costs little.
//! 3. Only what they catch joins the change's own mutants, and so shares the one baseline of the present tests.
//!
//! A skip with a condition is mostly meant for another system, so it is looked into only if the test did not run.

mod earlier;
mod runner;
mod suspicion;
mod tests_then;

use std::collections::{BTreeSet, HashMap};
use std::mem::take;

use anyhow::Result;
use diffmut_mutators::weakening::{Losses, TestName};
use diffmut_runners::Project;

use self::runner::{is_in, is_named};
pub(crate) use self::suspicion::Share;
use self::suspicion::Suspicion;
use crate::change::{File, record};
use crate::checks::{ALL_SKIPPED, NO_TESTS, Tests};
use crate::evidence::{Finding, MutantRecord, Status, counted, findings};
use crate::schedule::{History, Judgement, Outcome, Task, schedule};

/// One project's tests beside their earlier selves.
pub(crate) struct Comparison<'a> {
    share: Share<'a>,
    suspicion: Option<Suspicion<'a>>,
    unless_run: Vec<(TestName, TestName)>,
    singled_out: BTreeSet<String>,
}

impl<'a> Comparison<'a> {
    /// Tells `project` what its runner must know for this.
    pub fn prepare(share: Share<'a>, project: &mut Project) -> Result<Self> {
        let mut losses = share.losses();
        let (unless_run, singled_out) = (take(&mut losses.unless_run), take(&mut losses.singled_out));
        let suspicion = share.suspicion(losses)?;
        suspicion.iter().for_each(|suspicion| suspicion.widen(project));
        Ok(Self { share, suspicion, unless_run, singled_out })
    }

    /// Runs the task, and adds to `lost` what only the earlier tests catch.
    pub fn schedule(self, task: &Task, history: &mut History, lost: &mut Lost) -> Result<Outcome> {
        let doubts = self.suspicion.map(|found| found.doubts(task, history)).transpose()?.unwrap_or_default();
        let mut outcome = schedule(&Task { files: &doubts.beside(task.files), ..*task }, history);
        doubts.settle(&mut outcome, lost);
        let ran = |(file, name): &TestName| {
            let cases = outcome.ran.iter().filter(|(test, _)| is_in(test, file) && is_named(test, file, name));
            cases.map(|(_, passed)| *passed).min() == Some(true)
        };
        let skipped = self.unless_run.into_iter().filter(|(_, heir)| !ran(heir));
        let mut losses = Losses { tests: skipped.map(|(test, _)| (test, Vec::new())).collect(), ..Losses::default() };
        let others_ran = outcome.ran.iter().any(|(test, passed)| *passed && !self.singled_out.contains(&test.file));
        if !self.singled_out.is_empty() && !others_ran {
            losses.places.insert(self.share.home.1.to_string_lossy().into_owned());
        }
        let is_open =
            !losses.is_empty() && (matches!(outcome.tests, Tests::Passed { .. }) || none_runs(&outcome.tests));
        if let Some(suspicion) = is_open.then(|| self.share.suspicion(losses)).transpose()?.flatten() {
            let task = Task { files: &[], beacons: &Default::default(), ..*task };
            let mut later = suspicion.doubts(&task, history)?;
            later.killers.retain(|id, _| lost.mutants.iter().all(|known| known.id != *id));
            if !later.files.is_empty() && !none_runs(&outcome.tests) {
                let again = schedule(&Task { files: &later.beside(&[]), ..task }, history);
                outcome.judgements.extend(again.judgements);
                outcome.obstacles.extend(again.obstacles);
            }
            later.settle(&mut outcome, lost);
        }
        Ok(outcome)
    }
}

fn none_runs(tests: &Tests) -> bool {
    matches!(tests, Tests::Unknown(why, _) if [NO_TESTS, ALL_SKIPPED].contains(&why.as_str()))
}

/// What the present tests must still catch.
#[derive(Default)]
struct Doubts {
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
    fn beside<'a>(&'a self, changed: &[&'a File]) -> Vec<&'a File> {
        let is_replaced = |file: &&File| self.files.iter().any(|own| own.changed.path == file.changed.path);
        changed.iter().copied().filter(|file| !is_replaced(file)).chain(&self.files).collect()
    }

    /// Takes its own mutants out of the outcome.
    fn settle(&self, outcome: &mut Outcome, lost: &mut Lost) {
        let mut still_caught = 0;
        for (file, analysis) in self.files.iter().filter_map(|file| Some((file, file.analysis.as_ref()?))) {
            let mut missed = Vec::new();
            for (mutant, killer) in analysis.mutants.iter().filter_map(|m| Some((m, self.killers.get(&m.id)?))) {
                let unjudged = record(file, analysis, mutant);
                let now = match outcome.judgements.remove(&mutant.id) {
                    Some(Judgement { status, hint, tests, test_count, .. }) => {
                        MutantRecord { status, hint, tests, test_count, ..unjudged }
                    }
                    None if none_runs(&outcome.tests) => {
                        MutantRecord { status: Status::Uncovered, hint: "no test runs".into(), ..unjudged }
                    }
                    // A red suite has its own verdict.
                    None if matches!(outcome.tests, Tests::Failed { .. }) => continue,
                    None => unjudged,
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
