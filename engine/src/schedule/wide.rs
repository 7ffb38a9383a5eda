//! Survivors that may hide behind import-time code, shared set-up or a cache meet the whole suite.
//!
//! Mutants that leave each other's code alone share a run, which is split only if it goes red.

use std::collections::BTreeSet;

use anyhow::Result;
use diffmut_runners::Start;

use super::crew::Crew;
use super::judge::Pursuit;
use super::ledger::{Fate, MutantId, State};
use super::suite::{Needs, Suite, TestId, Trust};
use super::trial::{Manner, Variant};
use super::worker::Worker;
use super::{Context, types};

struct Job {
    mutants: Vec<MutantId>,
    /// The tests that put the mutants' values into shared state; they run in every part of the suite.
    primers: Vec<TestId>,
    tests: Vec<TestId>,
}

pub(super) fn settle(context: &Context, crew: &mut Crew) -> Result<()> {
    let waiting = || -> Vec<MutantId> {
        let state = context.ledger.lock();
        (0..state.fates.len()).filter(|&mutant| matches!(state.fates[mutant], Fate::Wide)).collect()
    };
    // `None` is the check of types, which takes about as long as a job.
    let jobs = [None].into_iter().chain(context.jobs(waiting(), crew.regulars).into_iter().map(Some)).collect();
    crew.drain(context, jobs, |worker, job| match job {
        Some(job) => Ok(context.run_job(worker, job)?.into_iter().map(Some).collect()),
        None => types::check_all(context, worker).map(|()| Vec::new()),
    })?;
    crew.drain(context, waiting(), |worker, mutant| {
        context.settle(mutant, context.unless_plain_code_tells(worker, mutant, Fate::Survived)?);
        Ok(None)
    })
}

impl Context<'_> {
    fn on_load(&self, suite: &Suite, mutant: MutantId) -> bool {
        self.subjects[mutant].switch.is_some_and(|switch| suite.runs_on_load(switch))
    }

    fn start_of(&self, mutants: &[MutantId]) -> Start {
        let suite = &self.ledger.lock().suite;
        if mutants.iter().any(|&mutant| self.on_load(suite, mutant)) { Start::Load } else { Start::Warm }
    }

    fn jobs(&self, mutants: Vec<MutantId>, workers: usize) -> Vec<Job> {
        let state = self.ledger.lock();
        let suite = &state.suite;
        // A changed default and a changed use of it could cancel out, as could constants that are set against each other.
        let clash = |a: MutantId, b: MutantId| {
            let (one, other) = (&self.subjects[a], &self.subjects[b]);
            one.overlaps(other)
                || match (self.on_load(suite, a), self.on_load(suite, b)) {
                    (true, true) => one.keeps_step_with(other),
                    (first, second) => first != second && one.shares_function(other),
                }
        };
        let mut groups: Vec<Vec<MutantId>> = Vec::new();
        for mutant in mutants {
            match groups.iter_mut().find(|group| group.iter().all(|&member| !clash(member, mutant))) {
                Some(group) => group.push(mutant),
                None => groups.push(vec![mutant]),
            }
        }
        // Only the groups of the last round are split, so that no worker is idle in it.
        let (whole, remainder) = (groups.len() - groups.len() % workers, groups.len() % workers);
        let parts = |index: usize| if index < whole { 1 } else { workers / remainder };
        groups.into_iter().enumerate().flat_map(|(index, group)| self.split(&state, group, parts(index))).collect()
    }

    fn split(&self, state: &State, mutants: Vec<MutantId>, parts: usize) -> Vec<Job> {
        let suite = &state.suite;
        let switches = mutants.iter().filter_map(|&mutant| self.subjects[mutant].switch);
        let exposed = mutants.iter().flat_map(|mutant| {
            state.unconfirmed.get(mutant).cloned().unwrap_or_else(|| suite.exposed(self.subjects[*mutant].switch))
        });
        let (all, mut primers) = (Vec::from_iter(exposed.collect::<BTreeSet<_>>()), BTreeSet::new());
        for switch in switches.filter(|&switch| !suite.runs_on_load(switch) && suite.realms.len() <= 1) {
            primers.extend(suite.sample(&suite.affected(switch), suite.cost(&all) / 10));
        }
        let primers: Vec<_> = primers.into_iter().collect();
        let parts = if suite.cost(&primers) * 2 < suite.cost(&all) { parts } else { 1 };
        let mut files = suite.files(&all);
        files.sort_by_key(|file| std::cmp::Reverse(suite.cost(file)));
        let mut shares = vec![(std::time::Duration::ZERO, Vec::new()); parts.min(files.len())];
        for file in files {
            let (cost, tests) =
                shares.iter_mut().min_by_key(|(cost, _)| *cost).expect("there is a share for the first file");
            *cost += suite.cost(&file) + suite.load_of(file[0]);
            tests.extend(file);
        }
        shares.into_iter().map(|(_, tests)| Job { mutants: mutants.clone(), primers: primers.clone(), tests }).collect()
    }

    /// Gives the halves of a group that fails only as a whole.
    fn run_job(&self, worker: &mut Worker, Job { mut mutants, primers, mut tests }: Job) -> Result<Vec<Job>> {
        loop {
            let state = self.ledger.lock();
            mutants.retain(|&mutant| matches!(state.fates[mutant], Fate::Wide));
            let selection = in_order(&primers, &tests);
            let facts = |test: &TestId| &state.suite.facts[*test];
            let trusted =
                selection.iter().copied().filter(|test| matches!(facts(test).trust, Trust::Trusted | Trust::Touchy));
            let trusted: Vec<_> = trusted.collect();
            let needs = trusted.iter().map(|test| facts(test).needs).max().unwrap_or(Needs::Nothing);
            drop(state);
            let start = needs.start(self.start_of(&mutants));
            if mutants.is_empty() || trusted.is_empty() {
                return Ok(Vec::new());
            }
            let trial = self.trial(worker, &Variant::Switched(mutants.clone()), start, &trusted, Manner::default())?;
            let Some(failure) = trial.failure else { return Ok(Vec::new()) };
            let culprit = failure.position.map(|position| trusted[position]);
            let suspects = failure.position.map(|position| {
                let (suite, test) = (&self.ledger.lock().suite, trusted[position]);
                match suite.realms.len() {
                    0 | 1 => in_order(&primers[..primers.partition_point(|&primer| primer < test)], &[test]),
                    _ => trusted[suite.start_of_load(&trusted, position)..=position].to_vec(),
                }
            });
            if self.find_killed(worker, &mutants, suspects.as_ref().unwrap_or(&trusted))? {
                // Earlier files have passed, and the rest of the group goes on from the start of this one.
                let state = self.ledger.lock();
                let first = culprit.and_then(|test| state.suite.with_needs(&[test], Needs::ItsFile).first().copied());
                tests.retain(|&test| test >= first.unwrap_or(0));
                continue;
            }
            // The failure needs more than that test, or more than one mutant.
            if let [mutant] = mutants[..] {
                return self.pursue_widely(worker, mutant, &trusted).map(|_| Vec::new());
            }
            let others = mutants.split_off(mutants.len() / 2);
            let half = |mutants| Job { mutants, primers: primers.clone(), tests: tests.clone() };
            return Ok(vec![half(mutants), half(others)]);
        }
    }

    /// Bisects a group for the mutants that `tests` fail on, and says whether there were any.
    fn find_killed(&self, worker: &mut Worker, mutants: &[MutantId], tests: &[TestId]) -> Result<bool> {
        if let [mutant] = mutants {
            return self.pursue_widely(worker, *mutant, tests);
        }
        let mut found = false;
        let (first, second) = mutants.split_at(mutants.len() / 2);
        for half in [first, second] {
            let variant = Variant::Switched(half.to_vec());
            if half.len() == 1
                || self.trial(worker, &variant, self.start_of(half), tests, Manner::default())?.failure.is_some()
            {
                found |= self.find_killed(worker, half, tests)?;
            }
        }
        Ok(found)
    }

    /// Whether these tests ended the mutant's wait.
    fn pursue_widely(&self, worker: &mut Worker, mutant: MutantId, tests: &[TestId]) -> Result<bool> {
        let pursuit = self.pursue(worker, mutant, &Variant::Switched(vec![mutant]), self.start_of(&[mutant]), tests)?;
        let Pursuit::Ended(fate) = pursuit else { return Ok(false) };
        if !matches!(self.ledger.lock().fates[mutant], Fate::Killed(_)) {
            self.settle(mutant, fate);
        }
        Ok(true)
    }

    pub(super) fn judge_widely(&self, worker: &mut Worker, mutant: MutantId) -> Result<Fate> {
        let all = self.ledger.lock().suite.exposed(self.subjects[mutant].switch);
        match self.pursue(worker, mutant, &Variant::Switched(vec![mutant]), self.start_of(&[mutant]), &all)? {
            Pursuit::Ended(fate) => Ok(fate),
            Pursuit::Passed { .. } => self.unless_plain_code_tells(worker, mutant, Fate::Survived),
        }
    }
}

fn in_order(some: &[TestId], others: &[TestId]) -> Vec<TestId> {
    some.iter().chain(others).copied().collect::<BTreeSet<_>>().into_iter().collect()
}
