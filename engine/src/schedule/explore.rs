//! The baseline of a suite whose tests are only known once they have run: one realm after another.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use diffmut_runners::{Code, Ending, Observer, OnFailure, Run, Start, Test, TestResult};

use super::baseline::{is_green, unhurried};
use super::ledger::{Phase, State};
use super::suite::{TestId, Trust};
use super::worker::Worker;
use super::{Context, order};
use crate::progress::Progress;

struct Explorer<'a> {
    context: &'a Context<'a>,
    realm: usize,
    /// Results that wait for the realm's end, so that its tests are numbered in a row.
    held: Vec<(Test, TestResult)>,
    found: Option<Test>,
    recorded: usize,
}

impl Observer for Explorer<'_> {
    fn loaded(&mut self, hits: &[u32], took: Duration) {
        self.context.ledger.lock().suite.record_load(self.realm, hits, took);
    }

    fn found(&mut self, test: Test) {
        self.found = Some(test);
    }

    fn finished(&mut self, _: usize, result: &TestResult) {
        self.held.extend(self.found.take().map(|test| (test, result.clone())));
        let mut state = self.context.ledger.lock();
        if state.suite.realms.len() == 1 && is_green(result.outcome) {
            self.record(&mut state);
        }
    }
}

impl Explorer<'_> {
    fn record(&mut self, state: &mut State) {
        let (suite, first) = (&mut state.suite, state.tested);
        for (test, result) in self.held.drain(..) {
            let test = suite.admit(self.recorded, test);
            self.recorded += 1;
            suite.record(test, &result);
            if result.is_red() {
                suite.facts[test].trust = Trust::Touchy;
            }
        }
        order::measure_distances(suite, first, self.context.task.files);
        state.tested = suite.tests.len();
        let explored = suite.realms.iter().filter(|realm| !realm.tests.is_empty()).count();
        let total = state.tested * suite.realms.len() / explored.max(1);
        (self.context.task.report)(Progress::Tested { done: state.tested, total });
        self.context.ledger.changed.notify_all();
    }
}

fn load(context: &Context, worker: &mut Worker, realm: usize, start: Start, on_failure: OnFailure) -> Result<Ending> {
    let mut explorer = Explorer { context, realm, held: Vec::new(), found: None, recorded: 0 };
    let run = Run { on_failure, explores: Some(realm), ..unhurried(worker, Code::Switched(&[]), start) };
    let outcome = worker.run(context.task, "the baseline", &run, &mut explorer)?;
    let mut state = context.ledger.lock();
    explorer.record(&mut state);
    state.suite.record_run(&outcome);
    let realm = &mut state.suite.realms[realm];
    realm.keys.extend(&outcome.stray_hits);
    realm.is_green = outcome.ending == Ending::Finished && outcome.results.iter().all(|r| is_green(r.outcome));
    Ok(outcome.ending)
}

/// What fails in a process that other realms have used gets a second chance in a new one.
fn settle(context: &Context, worker: &mut Worker, realm: usize, at_last: OnFailure) -> Result<Ending> {
    let ending = load(context, worker, realm, Start::Warm, OnFailure::Stop)?;
    if context.ledger.lock().suite.realms[realm].is_green {
        return Ok(ending);
    }
    context.ledger.lock().suite.realms[realm].strikes += 1;
    load(context, worker, realm, Start::Fresh, at_last)
}

/// Explores realms until none is left to take, and says whether all passed.
pub(super) fn take_part(context: &Context, worker: &mut Worker) -> Result<bool> {
    let claim = || Some(context.ledger.lock()).filter(|state| state.phase == Phase::Baseline)?.unexplored.pop_front();
    while let Some(realm) = claim() {
        settle(context, worker, realm, OnFailure::Stop)?;
        if !context.ledger.lock().suite.realms[realm].is_green {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Explores all that is not green yet to its end, and gives the tests that fail. `None` if a realm fails as a whole.
pub(super) fn despite_failures(context: &Context, worker: &mut Worker) -> Result<Option<HashSet<TestId>>> {
    let realms = context.ledger.lock().suite.realms.clone();
    for realm in (0..realms.len()).filter(|&realm| !realms[realm].is_green) {
        if settle(context, worker, realm, OnFailure::KeepGoing)? != Ending::Finished {
            return Ok(None);
        }
    }
    let suite = &context.ledger.lock().suite;
    Ok(Some(suite.all().into_iter().filter(|&test| !suite.facts[test].outcome.is_some_and(is_green)).collect()))
}
