//! Where loading costs far more than testing, one load serves all mutants: each test passes, and is then run again
//! for every mutant that it reaches. That settles nothing, but shows which run on fresh modules is worth making.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use diffmut_runners::{Observer, OnFailure, Start, TestResult};
use parking_lot::Mutex;

use super::Context;
use super::crew::Crew;
use super::judge::Pursuit;
use super::ledger::{Fate, MutantId};
use super::suite::{Needs, Suite, TestId, Trust};
use super::trial::{Manner, Variant};
use super::worker::Worker;

const LEAST_SHARERS: usize = 4;

/// The mutants that each test of one realm has yet to meet.
type Plan = BTreeMap<TestId, Vec<MutantId>>;

#[derive(Default)]
struct Results {
    /// The test that failed with the mutant on, and passed again with it off.
    suspects: HashMap<MutantId, TestId>,
    cleared: HashSet<(MutantId, TestId)>,
}

struct Sweeper<'a> {
    context: &'a Context<'a>,
    plan: Vec<(TestId, Vec<MutantId>)>,
    results: &'a Mutex<Results>,
    /// The turn that is being taken: its position, its mutant, and whether it is that mutant's control.
    turn: Option<(usize, MutantId, bool)>,
}

impl Observer for Sweeper<'_> {
    fn spare_turns(&self, position: usize) -> usize {
        self.plan[position].1.len() * 2
    }

    fn retry(&mut self, position: usize, turns: &[TestResult]) -> Option<Vec<(u32, u32)>> {
        let ((test, waiting), mut results) = (&mut self.plan[position], self.results.lock());
        match (self.turn.take(), turns.last().map(TestResult::is_red)) {
            (Some((_, mutant, false)), Some(true)) => {
                self.turn = Some((position, mutant, true));
                return Some(Vec::new());
            }
            (Some((_, mutant, false)), _) => _ = results.cleared.insert((mutant, *test)),
            // The test cannot run twice, or the mutant has spoilt it.
            (Some((_, mutant, true)), Some(true)) => {
                results.suspects.extend((turns.len() > 2).then_some((mutant, *test)));
                waiting.clear();
            }
            (Some((_, mutant, true)), _) => _ = results.suspects.insert(mutant, *test),
            (None, _) => {}
        }
        let mutant = std::iter::from_fn(|| waiting.pop()).find(|mutant| !results.suspects.contains_key(mutant))?;
        self.turn = Some((position, mutant, false));
        Some(self.context.switches(&[mutant]))
    }
}

/// What is left for a mutant that its first loads did not kill.
#[derive(Debug)]
pub(super) struct Unmet {
    pub tests: Vec<TestId>,
    /// Whether tests that do not reach it could notice it too.
    pub may_hide: bool,
}

pub(super) fn settle(context: &Context, crew: &mut Crew) -> Result<()> {
    let unmet = std::mem::take(&mut context.ledger.lock().unmet);
    let plans = plans(&context.ledger.lock().suite, &unmet);
    let planned: HashSet<_> = plans.iter().flat_map(|plan| plan.keys().copied()).collect();
    let results = Mutex::default();
    crew.drain(context, plans, |worker, plan| context.sweep(worker, plan, &results).map(|()| None))?;
    let Results { suspects, cleared } = results.into_inner();
    let (mut state, mut shares) = (context.ledger.lock(), Vec::new());
    for (mutant, Unmet { tests, may_hide }) in unmet {
        let (swept, mut own): (Vec<_>, Vec<_>) = tests.into_iter().partition(|test| planned.contains(test));
        let mut doubtful: Vec<_> = swept.iter().copied().filter(|&test| !cleared.contains(&(mutant, test))).collect();
        doubtful.sort_by_key(|test| suspects.get(&mutant) != Some(test));
        own.splice(..0, state.suite.first_loads(&doubtful).0);
        state.unconfirmed.extend((!may_hide).then_some((mutant, swept)));
        shares.extend(state.suite.shares(&own, crew.regulars).into_iter().enumerate().map(|share| (mutant, share)));
    }
    drop(state);
    // Every mutant's likeliest tests first, since a kill spares the rest.
    shares.sort_by_key(|(_, (rank, _))| *rank);
    crew.drain(context, shares, |worker, (mutant, (_, tests))| {
        let is_open = || matches!(context.ledger.lock().fates[mutant], Fate::Wide);
        let pursuit =
            is_open().then(|| context.pursue(worker, mutant, &Variant::Switched(vec![mutant]), Start::Warm, &tests));
        match pursuit.transpose()? {
            Some(Pursuit::Ended(fate)) if is_open() || matches!(fate, Fate::Killed(_)) => context.settle(mutant, fate),
            Some(Pursuit::Passed { missed_site: true }) => _ = context.ledger.lock().unconfirmed.remove(&mutant),
            _ => {}
        }
        Ok(None)
    })
}

/// A sweep's tests run again to confirm it, so it pays only for cheap tests that many mutants share.
fn plans(suite: &Suite, unmet: &BTreeMap<MutantId, Unmet>) -> Vec<Plan> {
    let mut plans = BTreeMap::<usize, Plan>::new();
    for (&mutant, Unmet { tests, .. }) in unmet {
        let is_plain = |test: &&TestId| {
            let facts = &suite.facts[**test];
            facts.trust == Trust::Trusted && facts.needs == Needs::Nothing && facts.cost < suite.load_of(**test) / 2
        };
        for &test in tests.iter().filter(is_plain) {
            plans.entry(suite.tests[test].realm).or_default().entry(test).or_default().push(mutant);
        }
    }
    let pays = |plan: &Plan| plan.values().flatten().collect::<HashSet<_>>().len() >= LEAST_SHARERS;
    plans.into_values().filter(pays).collect()
}

impl Context<'_> {
    fn sweep(&self, worker: &mut Worker, plan: Plan, results: &Mutex<Results>) -> Result<()> {
        let mut sweeper = Sweeper { context: self, plan: plan.into_iter().collect(), results, turn: None };
        // A mutant may spoil the load for the tests after it, or end its process.
        for _ in 0..3 {
            let suspects = results.lock().suspects.clone();
            sweeper.plan.retain(|(_, waiting)| waiting.iter().any(|mutant| !suspects.contains_key(mutant)));
            let tests: Vec<_> = sweeper.plan.iter().map(|(test, _)| *test).collect();
            if tests.is_empty() {
                break;
            }
            let manner = Manner { on_failure: OnFailure::Revisit, ..Manner::default() };
            let trial =
                self.observed_trial(worker, &Variant::Switched(Vec::new()), Start::Warm, &tests, manner, &mut sweeper)?;
            match (sweeper.turn.take(), trial.failure.and_then(|failure| failure.position)) {
                (Some((position, mutant, _)), _) => _ = results.lock().suspects.insert(mutant, tests[position]),
                (None, Some(0)) => sweeper.plan[0].1.clear(),
                (None, Some(_)) => {}
                (None, None) => break,
            }
        }
        Ok(())
    }
}

/// Runs each test a second time, and keeps the keys that it then reports.
pub(super) struct Echo(pub HashMap<usize, Vec<u32>>);

impl Observer for Echo {
    fn spare_turns(&self, _: usize) -> usize {
        1
    }

    fn retry(&mut self, position: usize, turns: &[TestResult]) -> Option<Vec<(u32, u32)>> {
        self.0.extend(turns.last().map(|turn| (position, turn.hits.clone())));
        turns.is_empty().then(Vec::new)
    }
}
