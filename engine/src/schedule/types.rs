//! Where the plain command checks types, an edit with a type error fails it, though no test notices its switch.

use std::collections::HashSet;

use anyhow::Result;

use super::Context;
use super::ledger::{Fate, MutantId, State};
use super::worker::Worker;
use crate::progress::Progress;

/// Each start of the checker takes seconds, so after this many in vain the rest wait for one check of them all.
const MOST_EARLY_CHECKS: usize = 2;

/// Finds the type errors of all mutants that may yet go unnoticed.
pub(super) fn check_all(context: &Context, worker: &mut Worker) -> Result<()> {
    let state = context.ledger.lock();
    let is_open = |mutant: &MutantId| matches!(state.fates[*mutant], Fate::Survived | Fate::Uncovered | Fate::Wide);
    let missed = (0..state.fates.len()).filter(is_open).collect();
    drop(state);
    check(context, worker, missed).map(drop)
}

/// Under `--fail-fast`, whether a mutant that the tests missed gets past the type checker too.
pub(super) fn confirms_gap(context: &Context, worker: &mut Worker, mutant: MutantId, fate: &Fate) -> Result<bool> {
    let state = context.ledger.lock();
    let is_due = state.suite.checks_types && state.type_errors.len() < MOST_EARLY_CHECKS;
    drop(state);
    let is_missed = matches!(fate, Fate::Survived | Fate::Uncovered) && context.subjects[mutant].guards.is_empty();
    let is_wanted = context.task.options.fail_fast && !context.task.aside;
    Ok(is_due && is_missed && is_wanted && !check(context, worker, vec![mutant])?)
}

/// Says whether any has a type error.
fn check(context: &Context, worker: &mut Worker, mut missed: Vec<MutantId>) -> Result<bool> {
    let (state, subjects) = (context.ledger.lock(), &context.subjects);
    let reached = subjects.iter().filter(|it| it.switch.is_some_and(|switch| state.suite.was_reported(switch.site)));
    let loaded: HashSet<_> = reached.map(|subject| subject.path).collect();
    // A checker may see only the files that the tests load.
    missed.retain(|&mutant| loaded.contains(subjects[mutant].path));
    if missed.is_empty() || !state.suite.checks_types || context.task.aside {
        return Ok(false);
    }
    drop(state);
    (context.task.report)(Progress::Step("checking the types of the mutants that are left"));
    let edits: Vec<_> = missed.iter().flat_map(|&mutant| subjects[mutant].edit()).collect();
    let errors = worker.session.type_errors(&mut worker.copy, &edits, &context.task.options.stop)?;
    let found: Vec<_> = missed.into_iter().zip(errors).filter_map(|(mutant, error)| Some((mutant, error?))).collect();
    context.ledger.lock().type_errors.extend_from_slice(&found);
    Ok(!found.is_empty())
}

pub(super) fn settle(context: &Context) {
    let (State { fates, type_errors, .. }, subjects) = (&mut *context.ledger.lock(), &context.subjects);
    for (mutant, error) in type_errors.drain(..) {
        // Types alone do not verify a function: one that no test checks keeps a gap.
        let stands_in = |other: MutantId| {
            other != mutant
                && subjects[other].path == subjects[mutant].path
                && subjects[other].mutant.function == subjects[mutant].mutant.function
                && matches!(fates[other], Fate::Killed(_) | Fate::Survived | Fate::Uncovered)
        };
        if matches!(fates[mutant], Fate::Survived | Fate::Uncovered) && (0..subjects.len()).any(stands_in) {
            fates[mutant] = Fate::IllTyped(error);
        }
    }
}
