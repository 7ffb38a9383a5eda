//! One run of some tests against some code, under limits drawn from the baseline.

use std::time::Duration;

use anyhow::Result;
use diffmut_runners::{
    Code, Ending, Limits, Observer, OnFailure, Outcome, Overlay, Run, Start, TestOutcome, TestResult,
};

use super::Context;
use super::ledger::MutantId;
use super::suite::TestId;
use super::worker::Worker;

/// A loop may run this many rounds, or a hundred times its count in the baseline, before it is called endless.
const LEAST_ROUNDS: u64 = 2_000_000;
const LEAST_MEMORY: u64 = 2 << 30;
/// A test's time limit is this slack, plus this multiple of its time in the baseline.
const PATIENT: (Duration, u32) = (Duration::from_secs(8), 6);
const HURRIED: (Duration, u32) = (Duration::from_millis(300), 2);
/// A dearer test gains little from a retry in the same process over one in a new fork.
const CHEAP_TEST: Duration = Duration::from_millis(6);

/// What is changed in the code under test.
#[derive(Clone, Debug)]
pub(super) enum Variant {
    /// These mutants' switches are on; with none, it is the control of any switch.
    Switched(Vec<MutantId>),
    Edited(Overlay),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Manner {
    /// With time for a prompt run only. The usual limits are long enough to tell a hang from slowness.
    pub hurried: bool,
    pub watch: bool,
    pub on_failure: OnFailure,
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
    /// Whether it took far longer than in the baseline.
    pub slow: bool,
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
        let mutants = if let (Variant::Switched(mutants), OnFailure::Retry) = (variant, manner.on_failure) {
            &mutants[..]
        } else {
            &[]
        };
        let state = self.ledger.lock();
        let is_cheap = |&test: &TestId| {
            !mutants.is_empty() && state.suite.facts[test].cost <= CHEAP_TEST.max(state.suite.load_of(test) / 2)
        };
        let mut toggler = Toggler { switches: self.switches(mutants), cheap: tests.iter().map(is_cheap).collect() };
        drop(state);
        self.observed_trial(worker, variant, start, tests, manner, &mut toggler)
    }

    pub(super) fn switches(&self, mutants: &[MutantId]) -> Vec<(u32, u32)> {
        mutants.iter().filter_map(|&m| self.subjects[m].switch).map(|s| (s.site, s.variant)).collect()
    }

    pub(super) fn observed_trial(
        &self,
        worker: &mut Worker,
        variant: &Variant,
        start: Start,
        tests: &[TestId],
        manner: Manner,
        observer: &mut dyn Observer,
    ) -> Result<Trial> {
        let switches = if let Variant::Switched(mutants) = variant { self.switches(mutants) } else { Vec::new() };
        let code = if let Variant::Edited(edits) = variant { Code::Plain(edits) } else { Code::Switched(&switches) };
        let state = self.ledger.lock();
        let suite = &state.suite;
        let (all, setup, apart) = (suite.tests.clone(), suite.setup, suite.realms_apart());
        let costs: Vec<_> = tests.iter().map(|&test| suite.facts[test].cost).collect();
        let rounds =
            LEAST_ROUNDS.max(tests.iter().map(|&test| suite.facts[test].rounds.saturating_mul(100)).max().unwrap_or(0));
        let (slack, factor) = if manner.hurried { HURRIED } else { PATIENT };
        // What follows the last test, such as teardown, is given that test's time.
        let test = |position: usize| {
            slack + (costs.get(position).or(costs.last()).copied().unwrap_or_default() + setup) * factor
        };
        let (load, memory) = (slack + suite.load_time * factor, LEAST_MEMORY + suite.peak_memory * 4);
        drop(state);
        let limits = Limits { load, test: &test, rounds: Some(rounds), memory: Some(memory) };
        let prompt = |at: usize| HURRIED.0 + (costs[at] + setup) * HURRIED.1;
        let run = Run {
            prompt: (0..tests.len()).map(prompt).collect(),
            on_failure: manner.on_failure,
            watch: manner.watch,
            narrow: tests.len() < all.len(),
            apart,
            ..Run::new(code, start, tests.iter().map(|&test| &all[test]).collect(), limits)
        };
        let subject = match variant {
            Variant::Switched(mutants) if mutants.is_empty() => "no mutant".to_owned(),
            Variant::Switched(mutants) => {
                mutants.iter().map(|&m| self.subjects[m].mutant.id.as_str()).collect::<Vec<_>>().join(" ")
            }
            Variant::Edited(_) => "a plain edit".to_owned(),
        };
        let outcome = worker.run(self.task, &subject, &run, observer)?;
        let failure = failure(&outcome, tests.len(), &prompt);
        Ok(Trial { failure, outcome })
    }
}

/// What a killer does when the switches go off, on, off and on.
const TOGGLED: [TestOutcome; 4] = [TestOutcome::Passed, TestOutcome::Failed, TestOutcome::Passed, TestOutcome::Failed];

/// Runs a failed test again in its own process, for as long as it follows the switches.
struct Toggler {
    switches: Vec<(u32, u32)>,
    /// By position.
    cheap: Vec<bool>,
}

impl Observer for Toggler {
    fn spare_turns(&self, position: usize) -> usize {
        if self.cheap[position] { TOGGLED.len() } else { 0 }
    }

    fn retry(&mut self, failed: usize, retries: &[TestResult]) -> Option<Vec<(u32, u32)>> {
        let on_course = retries.iter().zip(TOGGLED).all(|(retry, expected)| retry.outcome == expected);
        let next = TOGGLED.get(retries.len()).filter(|_| on_course && self.cheap[failed])?;
        Some(if *next == TestOutcome::Passed { Vec::new() } else { self.switches.clone() })
    }
}

impl Trial {
    /// Whether the failure went away with the switch and came back with it, in a test that keeps to its copy.
    pub fn failure_follows_switch(&self) -> bool {
        let retries: Vec<_> = self.outcome.retries.iter().map(|retry| retry.outcome).collect();
        let clean = self.outcome.ending == Ending::Finished && !self.outcome.shares;
        clean && retries == TOGGLED
    }
}

fn failure(outcome: &Outcome, requested: usize, prompt: &dyn Fn(usize) -> Duration) -> Option<Failure> {
    let red = outcome.results.iter().position(TestResult::is_red);
    let running = outcome.loaded.then(|| outcome.results.len().min(requested - 1));
    let (position, how, detail) = match (outcome.ending, red) {
        (Ending::Endless, _) if outcome.retries.is_empty() => (red.or(running), How::Endless, "a loop never ended"),
        (_, Some(at)) if outcome.results[at].outcome == TestOutcome::Refused => (red, How::Refused, ""),
        (_, Some(at)) => (red, How::Failed, outcome.results[at].detail.as_str()),
        (Ending::Finished, None) if outcome.results.len() == requested => return None,
        (Ending::Finished | Ending::Quit, None) => (running, How::Quit, ""),
        (Ending::Overran | Ending::Endless, None) => (running, How::Overran, "it hung, or its memory kept growing"),
        (Ending::Crashed, None) if outcome.loaded => {
            (running, How::Failed, "the process failed outside the test's body")
        }
        (Ending::Crashed | Ending::Unviable, None) => (None, How::Failed, "the tests failed to load"),
    };
    let slow = how == How::Overran || red.is_some_and(|at| outcome.results[at].duration > prompt(at) * 2);
    Some(Failure { position, how, slow, detail: detail.to_owned() })
}
