//! One run of some tests against some code, under limits drawn from the baseline.

use std::time::Duration;

use anyhow::Result;
use diffmut_runners::{Code, Ending, Limits, Outcome, Overlay, Run, Start, TestOutcome};

use super::Context;
use super::ledger::MutantId;
use super::suite::TestId;
use super::worker::Worker;

/// A loop may run this many rounds, or a hundred times its count in the baseline, before it is called endless.
const LEAST_ROUNDS: u64 = 2_000_000;
const LEAST_MEMORY: u64 = 2 << 30;

/// What is changed in the code under test.
#[derive(Clone, Debug)]
pub(super) enum Variant {
    /// These mutants' switches are on; with none, it is the control of any switch.
    Switched(Vec<MutantId>),
    Edited(Overlay),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Manner {
    /// With limits long enough to tell a hang from slowness.
    pub patient: bool,
    pub watch: bool,
    pub keep_going: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum How {
    Failed,
    Refused,
    Quit,
    Endless,
    Overran,
}

#[derive(Clone, Debug)]
pub(super) struct Failure {
    /// The position of the test that was running; `None` while the tests were loading.
    pub position: Option<usize>,
    pub how: How,
    pub detail: String,
}

pub(super) struct Trial {
    pub failure: Option<Failure>,
    pub outcome: Outcome,
}

impl Context<'_> {
    pub(super) fn trial(
        &self,
        worker: &mut Worker,
        variant: &Variant,
        start: Start,
        tests: &[TestId],
        manner: Manner,
    ) -> Result<Trial> {
        let switches: Vec<_> = match variant {
            Variant::Switched(mutants) => {
                mutants.iter().filter_map(|&m| self.subjects[m].switch).map(|s| (s.site, s.variant)).collect()
            }
            Variant::Edited(_) => Vec::new(),
        };
        let code = if let Variant::Edited(edits) = variant { Code::Plain(edits) } else { Code::Switched(&switches) };
        let state = self.ledger.lock();
        let suite = &state.suite;
        let (all, setup) = (suite.tests.clone(), suite.setup);
        let costs: Vec<_> = tests.iter().map(|&test| suite.facts[test].cost).collect();
        let rounds =
            LEAST_ROUNDS.max(tests.iter().map(|&test| suite.facts[test].rounds.saturating_mul(100)).max().unwrap_or(0));
        let (slack, factor) =
            if manner.patient { (Duration::from_secs(8), 6) } else { (Duration::from_millis(600), 3) };
        // What follows the last test, such as teardown, is given that test's time.
        let test = |position: usize| {
            slack + (costs.get(position).or(costs.last()).copied().unwrap_or_default() + setup) * factor
        };
        let (load, memory) = (slack + suite.load_time * factor, LEAST_MEMORY + suite.peak_memory * 4);
        drop(state);
        let run = Run {
            code,
            start,
            tests: tests.iter().map(|&test| &all[test]).collect(),
            limits: Limits { load, test: &test, rounds: Some(rounds), memory: Some(memory) },
            keep_going: manner.keep_going,
            watch: manner.watch,
            open_ended: false,
            narrow: tests.len() < all.len(),
        };
        let subject = match variant {
            Variant::Switched(mutants) if mutants.is_empty() => "no mutant".to_owned(),
            Variant::Switched(mutants) => {
                mutants.iter().map(|&m| self.subjects[m].mutant.id.as_str()).collect::<Vec<_>>().join(" ")
            }
            Variant::Edited(_) => "a plain edit".to_owned(),
        };
        let outcome = worker.run(self.task, &subject, &run, &mut ())?;
        Ok(Trial { failure: failure(&outcome, tests.len()), outcome })
    }
}

fn failure(outcome: &Outcome, requested: usize) -> Option<Failure> {
    let red =
        outcome.results.iter().position(|result| matches!(result.outcome, TestOutcome::Failed | TestOutcome::Refused));
    let running = outcome.loaded.then(|| outcome.results.len().min(requested - 1));
    let (position, how, detail) = match (outcome.ending, red) {
        (Ending::Endless, _) => (red.or(running), How::Endless, "a loop never ended"),
        (_, Some(at)) if outcome.results[at].outcome == TestOutcome::Refused => (red, How::Refused, ""),
        (_, Some(at)) => (red, How::Failed, outcome.results[at].detail.as_str()),
        (Ending::Finished, None) if outcome.results.len() == requested => return None,
        (Ending::Finished | Ending::Quit, None) => (running, How::Quit, ""),
        (Ending::Overran, None) => (running, How::Overran, "it hung, or its memory kept growing"),
        (Ending::Crashed, None) if outcome.loaded => {
            (running, How::Failed, "the process failed outside the test's body")
        }
        (Ending::Crashed, None) => (None, How::Failed, "the tests failed to load"),
    };
    Some(Failure { position, how, detail: detail.to_owned() })
}
