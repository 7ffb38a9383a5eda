//! What a session is asked to run, and what it answers. The same for every language and framework.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::output::Captured;

/// Files whose content in a copy differs from the checkout's.
pub type Overlay = Vec<(String, Arc<[u8]>)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    /// The same in every collection of the same code.
    pub id: String,
    /// Shared by the cases of one parametrised test.
    pub function: String,
    pub name: String,
    /// Relative to the checkout's root.
    pub file: String,
    /// Tests in different realms share no module's state.
    #[serde(default)]
    pub realm: usize,
}

#[derive(Debug, Default)]
pub struct Collection {
    /// In the framework's own order.
    pub tests: Vec<Test>,
    /// The keys that were reported while the tests loaded.
    pub hits: Vec<u32>,
    /// Whether the baseline gives each test a process of its own, so that no cache hides what it reaches.
    pub isolated: bool,
    /// Where it costs as much to list tests as to run them, `tests` is empty and these realms, each a file or a
    /// folder, are to be explored. Such a session loads a realm anew for each run, in a process that earlier runs have used.
    pub realms: Vec<std::path::PathBuf>,
    /// Whether the plain command would refuse an edit that has a type error.
    pub checks_types: bool,
}

/// The latest point from which a run may start. A session starts earlier where it must.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// With the tests loaded.
    Warm,
    /// Before any instrumented code has run.
    Load,
    /// In a new process.
    Fresh,
}

#[derive(Clone, Copy, Debug)]
pub enum Code<'a> {
    /// The instrumented code, with these variants on at these sites.
    Switched(&'a [(u32, u32)]),
    /// The checkout's own code, with these files replaced.
    Plain(&'a Overlay),
}

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    pub load: Duration,
    /// By position in the run.
    pub test: &'a dyn Fn(usize) -> Duration,
    /// Rounds of instrumented loops in one test.
    pub rounds: Option<u64>,
    pub memory: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnFailure {
    #[default]
    Stop,
    KeepGoing,
    /// Ask the observer for retries, and watch them.
    Retry,
    /// Stop, but ask the observer for retries of the tests that pass.
    Revisit,
}

pub struct Run<'a> {
    pub code: Code<'a>,
    pub start: Start,
    pub tests: Vec<&'a Test>,
    pub limits: Limits<'a>,
    pub on_failure: OnFailure,
    /// Whether to find out if the tests touch anything outside their copy.
    pub watch: bool,
    /// Whether the observer is asked for more tests as these run out.
    pub open_ended: bool,
    /// Whether test files that hold none of the tests may stay unloaded.
    pub narrow: bool,
    /// A realm to run whole, in place of `tests`.
    pub explores: Option<usize>,
    /// Realms that start in a new process, whatever `start` allows.
    pub apart: Vec<usize>,
    /// By position, the time after which a test is late enough to ask why; empty where none is known.
    pub prompt: Vec<Duration>,
}

impl<'a> Run<'a> {
    /// One that stops at the first failure.
    pub fn new(code: Code<'a>, start: Start, tests: Vec<&'a Test>, limits: Limits<'a>) -> Self {
        let (on_failure, watch, open_ended, narrow, explores, apart, prompt) = Default::default();
        Self { code, start, tests, limits, on_failure, watch, open_ended, narrow, explores, apart, prompt }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    Passed,
    Skipped,
    Failed,
    /// It failed because confinement refused a write.
    Refused,
    /// It was not among the tests that loaded.
    Absent,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TestResult {
    pub outcome: TestOutcome,
    pub detail: String,
    pub hits: Vec<u32>,
    /// Those of `hits` that came from set-up which other tests share.
    pub shared_hits: Vec<u32>,
    pub shared_ms: u64,
    pub rounds: u64,
    #[serde(skip)]
    pub duration: Duration,
}

impl TestResult {
    pub fn is_red(&self) -> bool {
        matches!(self.outcome, TestOutcome::Failed | TestOutcome::Refused)
    }

    pub(crate) fn bare(outcome: TestOutcome, detail: &str) -> Self {
        let (hits, shared_hits, duration) = Default::default();
        Self { outcome, detail: detail.to_owned(), hits, shared_hits, shared_ms: 0, rounds: 0, duration }
    }
}

/// Hears of a run as it goes.
pub trait Observer {
    /// A realm has loaded, and reported these keys.
    fn loaded(&mut self, _hits: &[u32], _took: Duration) {}

    /// Comes before the result of each test of a realm that is being explored.
    fn found(&mut self, _test: Test) {}

    /// The most retries that a test may be given.
    fn spare_turns(&self, _position: usize) -> usize {
        0
    }

    fn finished(&mut self, _position: usize, _result: &TestResult) {}

    /// After a failure in a run that allows retries: the switches with which to run that test again in the same
    /// process, or `None` to stop. It is asked again after each retry.
    fn retry(&mut self, _failed: usize, _retries: &[TestResult]) -> Option<Vec<(u32, u32)>> {
        None
    }

    /// The ids of further tests for an open-ended run.
    fn more(&mut self) -> Vec<String> {
        Vec::new()
    }
}

impl Observer for () {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Every test has a result, or the last result is the failure that stopped the run.
    Finished,
    /// The process failed outside a test's own verdict: while loading, by crashing, or while tearing down.
    Crashed,
    /// The process ended with success before its tests did.
    Quit,
    /// The code did not compile.
    Unviable,
    /// A loop passed its budget.
    Endless,
    /// A limit on time or memory was passed.
    Overran,
}

#[derive(Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// Where it really started.
    pub start: Start,
    /// Whether the tests had loaded when it ended.
    pub loaded: bool,
    /// By position in the run.
    pub results: Vec<TestResult>,
    /// Of the test that failed.
    pub retries: Vec<TestResult>,
    /// Keys reported before the first test and after the last.
    pub stray_hits: Vec<u32>,
    /// Whether the tests left something running that might keep their process from ending.
    pub leaks: bool,
    /// Whether a process that serves one run after another has ended with this one.
    pub ended_process: bool,
    /// For whoever wonders where the time goes.
    pub remark: Option<String>,
    /// Whether the tests may touch something that other copies' tests touch too. True unless they were watched.
    pub shares: bool,
    pub peak_memory: u64,
    pub output: Captured,
}

impl Outcome {
    pub fn pending() -> Self {
        let (results, retries, stray_hits, output) = Default::default();
        Self {
            ending: Ending::Crashed,
            start: Start::Fresh,
            loaded: false,
            results,
            retries,
            stray_hits,
            leaks: false,
            ended_process: false,
            remark: None,
            shares: true,
            peak_memory: 0,
            output,
        }
    }
}
