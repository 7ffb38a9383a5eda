//! Where the plain command checks types, an edit with a type error fails it, though no test notices its switch.

use std::collections::HashSet;

use anyhow::Result;

use super::Context;
use super::ledger::{Fate, MutantId, State};
use super::worker::Worker;
use crate::progress::Progress;

/// Finds the type errors of all mutants that may yet go unnoticed.
pub(super) fn check(context: &Context, worker: &mut Worker) -> Result<()> {
    let (state, subjects) = (context.ledger.lock(), &context.subjects);
    let is_reached =
        |mutant: MutantId| subjects[mutant].switch.is_some_and(|switch| state.suite.was_reported(switch.site));
    let loaded: HashSet<_> =
        (0..subjects.len()).filter(|&mutant| is_reached(mutant)).map(|m| subjects[m].path).collect();
    // A checker may see only the files that the tests load.
    let is_open = |mutant: &MutantId| {
        matches!(state.fates[*mutant], Fate::Survived | Fate::Uncovered | Fate::Wide)
            && loaded.contains(subjects[*mutant].path)
    };
    let missed: Vec<_> = (0..subjects.len()).filter(is_open).collect();
    if missed.is_empty() || !state.suite.checks_types || context.task.aside {
        return Ok(());
    }
    drop(state);
    (context.task.report)(Progress::Step("checking the types of the mutants that are left"));
    let edits: Vec<_> = missed.iter().flat_map(|&mutant| subjects[mutant].edit()).collect();
    let errors = worker.session.type_errors(&mut worker.copy, &edits, &context.task.options.stop)?;
    let found = missed.into_iter().zip(errors).filter_map(|(mutant, error)| Some((mutant, error?)));
    context.ledger.lock().type_errors.extend(found);
    Ok(())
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
