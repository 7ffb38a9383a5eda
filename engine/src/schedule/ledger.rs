//! The state that the workers share, behind one lock.

use std::collections::{BTreeMap, HashMap, VecDeque};

use diffmut_runners::{Start, TestOutcome};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::confirm::Suspicion;
use super::relay::Relay;
use super::suite::{Suite, TestId};
use super::sweep::Unmet;
use crate::checks::Tests;

/// A position among the subjects.
pub(super) type MutantId = usize;

#[derive(Clone, Debug)]
pub(super) struct Kill {
    /// `None` if the tests failed to load.
    pub test: Option<TestId>,
    pub hang: bool,
    pub detail: String,
    /// The run that must pass without the mutant.
    pub control: ControlKey,
    pub worker: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Fate {
    #[default]
    Open,
    /// Its own tests passed, but others could still notice it.
    Wide,
    /// A test failed, and that must be seen again with no other worker running.
    Deferred(Suspicion),
    Killed(Kill),
    Survived,
    Uncovered,
    /// It went unnoticed behind a check of the system, for this cause.
    Elsewhere(String),
    Unviable(String),
    /// No test notices it, but the plain command would stop at this type error.
    IllTyped(String),
    /// With the reason and the next step.
    Unknown(String),
}

impl Fate {
    pub fn is_settled(&self) -> bool {
        !matches!(self, Self::Open | Self::Wide | Self::Deferred(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct ControlKey {
    pub start: Start,
    pub tests: Vec<TestId>,
    /// For a plain edit, the file that the control edits harmlessly.
    pub edited: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Control {
    pub passed: bool,
    /// Whether the tests touch something outside their copy.
    pub shares: bool,
    pub alone: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Phase {
    #[default]
    Baseline,
    Green,
    /// The shared baseline had a failure, or a worker met an error: nobody starts anything new.
    Halted,
}

#[derive(Debug, Default)]
pub(super) struct State {
    pub phase: Phase,
    pub suite: Suite,
    pub collected: bool,
    /// Whether a baseline has passed, whatever came after.
    pub was_green: bool,
    /// Test files that no worker has taken yet.
    pub unclaimed: VecDeque<Vec<TestId>>,
    pub unexplored: VecDeque<usize>,
    pub baseline_runs: usize,
    /// How many processes the baseline was spread over.
    pub baseline_shares: usize,
    pub tested: usize,
    pub queue: VecDeque<MutantId>,
    pub queue_sorted: bool,
    /// Mutants that an idle worker has tried, or is trying, while the baseline ran.
    pub tried_early: HashMap<MutantId, Vec<TestId>>,
    pub relays: BTreeMap<MutantId, Relay>,
    /// The reaching tests that mutants have yet to meet, in loads that they share.
    pub unmet: BTreeMap<MutantId, Unmet>,
    /// For mutants that hide nowhere, the tests that they have met only in a shared load.
    pub unconfirmed: HashMap<MutantId, Vec<TestId>>,
    pub type_errors: Vec<(MutantId, String)>,
    pub fates: Vec<Fate>,
    pub controls: HashMap<ControlKey, Control>,
}

pub(super) struct Ledger {
    state: Mutex<State>,
    pub changed: Condvar,
}

impl Ledger {
    pub fn new(mutants: usize) -> Self {
        let state = State { queue: (0..mutants).collect(), fates: vec![Fate::Open; mutants], ..State::default() };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn halt(&self) {
        self.lock().phase = Phase::Halted;
        self.changed.notify_all();
    }
}

impl State {
    pub fn has_unclaimed_work(&self) -> bool {
        match self.phase {
            Phase::Baseline => !self.unclaimed.is_empty() || !self.unexplored.is_empty(),
            _ => !self.queue.is_empty() || self.relays.values().any(Relay::wants_help),
        }
    }

    pub fn turn_green(&mut self) {
        (self.phase, self.was_green) = (Phase::Green, true);
    }

    pub fn green(&self) -> Option<Tests> {
        let whole_command = matches!(&self.suite.tests[..], [only] if only.file.is_empty());
        let passed = self.suite.facts.iter().filter(|facts| facts.outcome != Some(TestOutcome::Skipped)).count();
        self.was_green.then_some(Tests::Passed { count: if whole_command { 0 } else { passed } })
    }
}
