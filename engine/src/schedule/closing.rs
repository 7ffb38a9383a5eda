//! The last controls. A mutant may have spoilt something outside its copy, and a flaky test may not have shown it yet.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::Result;
use diffmut_runners::{OnFailure, Start, TestOutcome};
use parking_lot::Mutex;

use super::Context;
use super::crew::Crew;
use super::ledger::{ControlKey, Fate, Kill};
use super::suite::{TestId, Trust};
use super::trial::{Manner, Variant};
use super::worker::Worker;

const DEAR: Duration = Duration::from_millis(50);

pub(super) fn control_killers(context: &Context, crew: &mut Crew) -> Result<()> {
    let mut cleared: HashSet<(usize, ControlKey)> = HashSet::new();
    loop {
        revoke_untrusted_kills(context, &mut crew.workers[0])?;
        let due: HashSet<_> = kills(context)
            .into_iter()
            .filter(|kill| !is_dear_and_proven(context, &kill.control))
            .map(|kill| (kill.worker, kill.control))
            .collect();
        let due: Vec<_> = due.difference(&cleared).cloned().collect();
        if due.is_empty() {
            return Ok(());
        }
        let doubtful = Mutex::new(Vec::new());
        crew.each(context, |worker| {
            let own: Vec<_> = due.iter().filter(|(number, _)| *number == worker.number).collect();
            let passed = passing_together(context, worker, own.iter().map(|(_, key)| key))?;
            let unproven =
                own.into_iter().filter(|(_, key)| !key.tests.last().is_some_and(|test| passed.contains(test)));
            doubtful.lock().extend(unproven);
            Ok(())
        })?;
        for (number, key) in doubtful.into_inner() {
            let start = if context.reuses_process(key.start) { Start::Fresh } else { key.start };
            let key = &ControlKey { start, ..key.clone() };
            if let (false, Some(&test)) =
                (context.run_control(&mut crew.workers[*number], key, false)?.passed, key.tests.last())
            {
                context.distrust(test, Trust::Flaky);
            }
        }
        cleared.extend(due);
    }
}

fn kills(context: &Context) -> Vec<Kill> {
    let kill = |fate: &Fate| if let Fate::Killed(kill) = fate { Some(kill.clone()) } else { None };
    context.ledger.lock().fates.iter().filter_map(kill).collect()
}

/// A test that keeps to its copy cannot have been spoilt, so a slow one that has passed twice is left at that.
fn is_dear_and_proven(context: &Context, key: &ControlKey) -> bool {
    let state = context.ledger.lock();
    state.suite.cost(&key.tests) > DEAR
        && state.controls.get(key).is_some_and(|control| control.passed && !control.shares)
}

/// One run of all that a worker's controls hold is enough for most.
fn passing_together<'a>(
    context: &Context,
    worker: &mut Worker,
    keys: impl Iterator<Item = &'a ControlKey>,
) -> Result<HashSet<TestId>> {
    let tests: Vec<_> = keys.flat_map(|key| key.tests.iter().copied()).collect::<BTreeSet<_>>().into_iter().collect();
    if tests.is_empty() {
        return Ok(HashSet::new());
    }
    let manner = Manner { on_failure: OnFailure::KeepGoing, ..Manner::default() };
    let results = context.trial(worker, &Variant::Switched(Vec::new()), Start::Warm, &tests, manner)?.outcome.results;
    let green = |outcome| matches!(outcome, TestOutcome::Passed | TestOutcome::Skipped);
    Ok(tests.into_iter().zip(results).filter(|(_, result)| green(result.outcome)).map(|(test, _)| test).collect())
}

/// Judging a mutant again can expose another flaky test, so this goes on until none is left.
fn revoke_untrusted_kills(context: &Context, worker: &mut Worker) -> Result<()> {
    let next = || {
        let state = context.ledger.lock();
        let untrusted = |test: &TestId| matches!(state.suite.facts[*test].trust, Trust::Flaky | Trust::ReadsSource);
        state
            .fates
            .iter()
            .position(|fate| matches!(fate, Fate::Killed(kill) if kill.control.tests.last().is_some_and(untrusted)))
    };
    while let Some(mutant) = next() {
        context.settle(mutant, Fate::Open);
        context.settle(mutant, context.judge_alone(worker, mutant)?);
    }
    Ok(())
}
