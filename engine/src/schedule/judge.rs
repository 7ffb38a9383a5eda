//! Takes one mutant through ever wider sets of tests, until one fails or none is left.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use diffmut_mutators::Switch;
use diffmut_runners::{Ending, OnFailure, Start};

use super::Context;
use super::confirm::{Finding, Suspicion};
use super::ledger::{Fate, MutantId, Phase, State};
use super::relay::Relay;
use super::subject::Subject;
use super::suite::{Needs, TestId, Trust};
use super::sweep::{Echo, Unmet};
use super::trial::{How, Manner, Variant};
use super::types;
use super::worker::Worker;
use crate::progress::Progress;
use crate::timings;

/// While the baseline runs, a mutant meets no more tests than this, so that its worker is soon free again.
const EARLY_TESTS: usize = 8;

/// How a mutant did against a set of tests.
pub(super) enum Pursuit {
    /// `missed_site` says that some test ran without reaching it, though it did in the baseline.
    Passed {
        missed_site: bool,
    },
    Ended(Fate),
}

/// Takes the next mutant from the queue, and says whether there was one.
pub(super) fn take_next(context: &Context, worker: &mut Worker) -> Result<bool> {
    let ledger = &context.ledger;
    let mut state = ledger.lock();
    let (mutant, early) = loop {
        match state.phase {
            Phase::Halted => return Ok(false),
            Phase::Green => match context.next_mutant(&mut state) {
                Some(mutant) => break (mutant, None),
                None => match state.relays.iter().find(|(_, relay)| relay.wants_help()) {
                    Some((&mutant, _)) => return context.run_leg(worker, mutant, &mut state).map(|()| true),
                    None if state.relays.values().any(Relay::has_legs) => ledger.changed.wait(&mut state),
                    None => return Ok(false),
                },
            },
            Phase::Baseline => match context.next_early(&mut state) {
                Some((mutant, tests)) => break (mutant, Some(tests)),
                None => ledger.changed.wait(&mut state),
            },
        }
    };
    drop(state);
    let Some(tests) = early else {
        let fate = context.judge(worker, mutant)?;
        let ends_run = types::confirms_gap(context, worker, mutant, &fate)?;
        context.settle(mutant, fate);
        if ends_run {
            context.task.options.stop.found_gap();
        }
        return Ok(true);
    };
    match context.pursue(worker, mutant, &Variant::Switched(vec![mutant]), Start::Warm, &tests)? {
        Pursuit::Ended(kill @ Fate::Killed(_)) => context.settle(mutant, kill),
        other => {
            let mut state = ledger.lock();
            state.queue.push_back(mutant);
            if matches!(other, Pursuit::Passed { missed_site: false }) {
                state.tried_early.insert(mutant, tests);
            }
        }
    }
    Ok(true)
}

impl Context<'_> {
    /// Mutants that may take long go first, so that no worker is left with one at the end.
    fn next_mutant(&self, state: &mut State) -> Option<MutantId> {
        if !std::mem::replace(&mut state.queue_sorted, true) {
            (self.task.report)(Progress::Entered(timings::Phase::Mutants));
            let suite = &state.suite;
            let risk = |&mutant: &MutantId| match self.subjects[mutant].switch {
                Some(switch) if !suite.runs_on_load(switch) => {
                    let rounds = suite.reaching(switch.site).iter().map(|&test| suite.facts[test].rounds).max();
                    Some(std::cmp::Reverse(rounds.unwrap_or(0).max(1).ilog10()))
                }
                _ => None,
            };
            // What no test reaches, then what none has killed before, is the likeliest to be a gap.
            let promise = |&mutant: &MutantId| {
                let Subject { switch, mutant, .. } = &self.subjects[mutant];
                let is_reached = switch.is_none_or(|switch| suite.was_reported(switch.site));
                (is_reached, self.history.killer(&mutant.id).is_some())
            };
            state.queue.make_contiguous().sort_by_cached_key(|mutant| (promise(mutant), risk(mutant)));
        }
        state.queue.pop_front()
    }

    fn next_early(&self, state: &mut State) -> Option<(MutantId, Vec<TestId>)> {
        let (at, mutant, tests) = state.queue.iter().enumerate().find_map(|(at, &mutant)| {
            let switch = self.subjects[mutant].switch.filter(|&switch| !state.suite.runs_on_load(switch))?;
            let untried = !state.tried_early.contains_key(&mutant) && state.suite.was_reported(switch.site);
            let tests = untried.then(|| state.suite.affected(switch)).filter(|tests| !tests.is_empty())?;
            Some((at, mutant, tests))
        })?;
        state.queue.remove(at);
        state.tried_early.insert(mutant, Vec::new());
        let mut tests = self.likeliest_first(state, mutant, tests);
        tests.truncate(EARLY_TESTS);
        Some((mutant, tests))
    }

    pub(super) fn settle(&self, mutant: MutantId, fate: Fate) {
        let mut state = self.ledger.lock();
        let reported = |key| state.suite.was_reported(key);
        let shut = self.subjects[mutant].guards.iter().find(|guard| reported(guard.shut) && !reported(guard.opened));
        state.fates[mutant] = match (fate, shut) {
            (Fate::Survived | Fate::Uncovered, Some(guard)) => Fate::Elsewhere(guard.cause.clone()),
            (fate, _) => fate,
        };
        // A type error may yet close a gap.
        let is_gap = matches!(state.fates[mutant], Fate::Survived | Fate::Uncovered) && !state.suite.checks_types;
        if is_gap && self.task.options.fail_fast && !self.task.aside {
            self.task.options.stop.found_gap();
        }
        if state.phase == Phase::Green {
            let done = state.fates.iter().filter(|fate| fate.is_settled()).count();
            (self.task.report)(Progress::Judged { done, total: state.fates.len() });
        }
    }

    pub(super) fn judge(&self, worker: &mut Worker, mutant: MutantId) -> Result<Fate> {
        let Some(switch) = self.subjects[mutant].switch else { return self.judge_as_edit(worker, mutant) };
        let mut state = self.ledger.lock();
        let tried = state.tried_early.remove(&mutant).unwrap_or_default();
        let suite = &state.suite;
        let on_load = suite.runs_on_load(switch);
        let known = match suite.was_reported(switch.site) {
            false => Some(Fate::Uncovered),
            true => (switch.probe.is_some_and(|probe| probe.exact) && suite.never_differed(switch))
                .then_some(Fate::Survived),
        };
        let affected = suite.affected(switch);
        let untried = affected.iter().copied().filter(|test| !tried.contains(test)).collect();
        let (start, (tests, unmet)) = match (suite.reloads(), on_load) {
            (false, true) => (Start::Load, (self.probable_killers(&state, mutant), Vec::new())),
            (false, false) => (Start::Warm, (self.likeliest_first(&state, mutant, untried), Vec::new())),
            (true, true) if affected.is_empty() => (Start::Warm, (self.probable_killers(&state, mutant), Vec::new())),
            (true, _) => (Start::Warm, suite.first_loads(&self.likeliest_first(&state, mutant, untried))),
        };
        drop(state);
        if let Some(fate) = known {
            return self.unless_plain_code_tells(worker, mutant, fate);
        }
        match self.relay(worker, mutant, start, &tests)? {
            Pursuit::Ended(fate) => Ok(fate),
            Pursuit::Passed { missed_site } if !unmet.is_empty() => {
                let may_hide = on_load || self.may_hide(worker, mutant, switch, &affected, missed_site)?;
                self.ledger.lock().unmet.insert(mutant, Unmet { tests: unmet, may_hide });
                Ok(Fate::Wide)
            }
            Pursuit::Passed { missed_site }
                if on_load || self.may_hide(worker, mutant, switch, &affected, missed_site)? =>
            {
                Ok(Fate::Wide)
            }
            Pursuit::Passed { .. } => self.unless_plain_code_tells(worker, mutant, Fate::Survived),
        }
    }

    /// Tests that cannot run on instrumented code have not met the mutant yet.
    pub(super) fn unless_plain_code_tells(&self, worker: &mut Worker, mutant: MutantId, fate: Fate) -> Result<Fate> {
        let unmet = self.ledger.lock().suite.facts.iter().any(|facts| facts.trust == Trust::NeedsPlainCode);
        if unmet { self.judge_as_edit(worker, mutant) } else { Ok(fate) }
    }

    fn judge_as_edit(&self, worker: &mut Worker, mutant: MutantId) -> Result<Fate> {
        let edit = self.subjects[mutant].edit();
        if let Some(complaint) = self.task.runner.rejects(&edit[0].1)? {
            return Ok(Fate::Unviable(complaint));
        }
        let state = self.ledger.lock();
        let (mut start, mut tests) = (Start::Fresh, state.suite.all());
        if state.suite.reloads() {
            let has_switch = self.subjects[mutant].switch.is_some();
            tests.retain(|&test| !has_switch || state.suite.facts[test].trust == Trust::NeedsPlainCode);
            (start, tests) = (Start::Warm, self.likeliest_first(&state, mutant, tests));
        }
        drop(state);
        Ok(match self.pursue(worker, mutant, &Variant::Edited(edit), start, &tests)? {
            Pursuit::Ended(fate) => fate,
            Pursuit::Passed { .. } => Fate::Survived,
        })
    }

    /// Runs `wanted` against one mutant, each test with as little around it as it needs.
    pub(super) fn pursue(
        &self,
        worker: &mut Worker,
        mutant: MutantId,
        variant: &Variant,
        start: Start,
        wanted: &[TestId],
    ) -> Result<Pursuit> {
        let mut passed: HashSet<TestId> = HashSet::new();
        let mut missed_site = false;
        while let Some((needs, tests)) = self.next_tests(variant, wanted, &passed) {
            let start = needs.start(start);
            let toggles = start == Start::Warm && matches!(variant, Variant::Switched(_));
            let manner =
                Manner { on_failure: if toggles { OnFailure::Retry } else { OnFailure::Stop }, ..Manner::default() };
            let trial = self.trial(worker, variant, start, &tests, manner)?;
            if trial.outcome.ending == Ending::Unviable {
                let error =
                    trial.outcome.output.text.lines().find(|line| line.starts_with("error")).unwrap_or_default();
                return Ok(Pursuit::Ended(Fate::Unviable(error.to_owned())));
            }
            let follows_switch = trial.failure_follows_switch();
            let cleared = trial.failure.as_ref().map_or(tests.len(), |failure| failure.position.unwrap_or(0));
            if let (Some(switch), Variant::Switched(_)) = (self.subjects[mutant].switch, variant) {
                let reaching: HashSet<_> = self.ledger.lock().suite.reaching(switch.site).into_iter().collect();
                let mut results = tests[..cleared].iter().zip(&trial.outcome.results);
                missed_site |=
                    results.any(|(test, result)| reaching.contains(test) && !result.hits.contains(&switch.site));
            }
            passed.extend(&tests[..cleared]);
            missed_site |= trial.outcome.leaks;
            let Some(mut failure) = trial.failure else { continue };
            let first = self.ledger.lock().suite.start_of_load(&tests, failure.position.unwrap_or(0));
            failure.position = failure.position.map(|position| position - first);
            let tests = tests[first..].to_vec();
            // A control in the next process says nothing of what was wrong with this one.
            let is_gone = trial.outcome.ended_process && !matches!(failure.how, How::Endless | How::Overran);
            let in_doubt =
                is_gone && !follows_switch && self.reuses_process(start) && trial.outcome.start != Start::Fresh;
            let suspicion = Suspicion {
                variant: variant.clone(),
                start: if is_gone && !in_doubt { Start::Fresh } else { start },
                needs,
                tests,
                failure,
                follows_switch,
                alone: worker.alone,
            };
            match if in_doubt { Finding::ProcessInDoubt } else { self.confirm(worker, mutant, &suspicion)? } {
                Finding::Fate(fate) => return Ok(Pursuit::Ended(fate)),
                Finding::Passes(test) => _ = passed.insert(test),
                Finding::TestIsToBlame => {}
                Finding::ProcessInDoubt => {
                    let doubted = suspicion.selections().pop().unwrap_or_default();
                    if let ended @ Pursuit::Ended(_) = self.pursue(worker, mutant, variant, Start::Fresh, doubted)? {
                        return Ok(ended);
                    }
                    passed.extend(doubted);
                    let suite = &mut self.ledger.lock().suite;
                    let realm = &mut suite.realms[suite.tests[doubted[0]].realm];
                    realm.strikes +=
                        u8::from(suite.facts[doubted[doubted.len() - 1]].needs == needs && realm.strikes < 9);
                }
            }
        }
        let suite = &self.ledger.lock().suite;
        let unsure =
            |trust| wanted.iter().find(|&&test| suite.facts[test].trust == trust).map(|&test| &suite.tests[test].name);
        Ok(match (unsure(Trust::Flaky), unsure(Trust::ReadsSource).filter(|_| !worker.switched)) {
            (Some(name), _) => {
                Pursuit::Ended(Fate::Unknown(format!("{name} both passes and fails on the same code; mend it")))
            }
            (_, Some(name)) => Pursuit::Ended(Fate::Unknown(format!(
                "`{name}` fails on any edit of the source; set `test_command` in diffmut.toml to the tests without the linters"
            ))),
            (None, None) => Pursuit::Passed { missed_site },
        })
    }

    fn next_tests(
        &self,
        variant: &Variant,
        wanted: &[TestId],
        passed: &HashSet<TestId>,
    ) -> Option<(Needs, Vec<TestId>)> {
        let suite = &self.ledger.lock().suite;
        let usable = |test: &TestId| match suite.facts[*test].trust {
            Trust::Trusted | Trust::Touchy => true,
            Trust::NeedsPlainCode => matches!(variant, Variant::Edited(_)),
            Trust::Flaky | Trust::ReadsSource => false,
        };
        let left: Vec<_> = wanted.iter().copied().filter(|test| !passed.contains(test)).filter(usable).collect();
        let needs = left.iter().map(|&test| suite.facts[test].needs).min()?;
        let due: Vec<_> = left.into_iter().filter(|&test| suite.facts[test].needs == needs).collect();
        let fits = |test: &TestId| usable(test) && suite.facts[*test].needs <= needs;
        Some((needs, suite.with_needs(&due, needs).into_iter().filter(fits).collect()))
    }

    /// Whether a test that does not reach the mutant could notice it, through state that another test left.
    fn may_hide(
        &self,
        worker: &mut Worker,
        mutant: MutantId,
        switch: Switch,
        affected: &[TestId],
        missed_site: bool,
    ) -> Result<bool> {
        let state = self.ledger.lock();
        let suite = &state.suite;
        if suite.isolated || missed_site || suite.is_shared(switch) {
            return Ok(!suite.isolated);
        }
        let exposed = suite.exposed(Some(switch));
        let met_all = affected.len() == exposed.len();
        if met_all || self.subjects[mutant].mutant.lingers {
            return Ok(!met_all);
        }
        // A cache shows when a test runs twice: the second time, it does not reach the site.
        let sample = suite.sample(affected, Duration::from_millis(10).max(suite.cost(&suite.all()) / 100));
        let unheard: Vec<_> = sample.iter().copied().filter(|&test| suite.facts[test].echo.is_none()).collect();
        drop(state);
        if !unheard.is_empty() {
            self.hear_echoes(worker, unheard)?;
        }
        let suite = &self.ledger.lock().suite;
        Ok(sample.iter().any(|&test| !suite.facts[test].echo.as_ref().is_some_and(|keys| keys.contains(&switch.site))))
    }

    fn hear_echoes(&self, worker: &mut Worker, mut tests: Vec<TestId>) -> Result<()> {
        let (unmutated, mut echo) = (Variant::Switched(Vec::new()), Echo(HashMap::new()));
        if self.ledger.lock().suite.reloads() {
            tests.sort_unstable();
            let manner = Manner { on_failure: OnFailure::Revisit, ..Manner::default() };
            self.observed_trial(worker, &unmutated, Start::Warm, &tests, manner, &mut echo)?;
        } else {
            let twice: Vec<_> = tests.iter().flat_map(|&test| [test, test]).collect();
            let manner = Manner { on_failure: OnFailure::KeepGoing, ..Manner::default() };
            let results = self.trial(worker, &unmutated, Start::Warm, &twice, manner)?.outcome.results;
            echo.0.extend(results.into_iter().skip(1).step_by(2).map(|result| result.hits).enumerate());
        }
        let suite = &mut self.ledger.lock().suite;
        for (at, &test) in tests.iter().enumerate() {
            suite.facts[test].echo = Some(echo.0.remove(&at).into_iter().flatten().collect());
        }
        Ok(())
    }
}
