//! The messages between a session and its in-process shim: one JSON object a line, on a socket.

use serde::{Deserialize, Serialize};

use crate::run::{Code, OnFailure, Run, Start, Test, TestResult};

const VERSION: u32 = 1;
/// Given to every source of randomness that a shim knows, so that runs can be compared.
pub(crate) const SEED: u32 = 0;

/// The first message to a new process. Without a run, it collects and then waits for requests.
#[derive(Serialize, Deserialize)]
pub(crate) struct Greeting {
    protocol: u32,
    seed: u32,
    pub command: Vec<String>,
    pub run: Option<Request>,
}

impl Greeting {
    pub fn new(command: &[String], run: Option<Request>) -> Self {
        Self { protocol: VERSION, seed: SEED, command: command.to_vec(), run }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    start: Start,
    pub switches: Vec<(u32, u32)>,
    pub tests: Vec<String>,
    /// `None` in a baseline.
    pub loop_budget: Option<u64>,
    pub on_failure: OnFailure,
    pub watch: bool,
    pub more: bool,
    narrow: bool,
    /// Whether the switches that are off are to be compiled away.
    lean: bool,
}

impl Request {
    pub fn new(run: &Run, start: Start, lean: bool) -> Self {
        Self {
            start,
            switches: if let Code::Switched(switches) = run.code { switches.to_vec() } else { Vec::new() },
            tests: run.tests.iter().map(|test| test.id.clone()).collect(),
            loop_budget: run.limits.rounds,
            on_failure: run.on_failure,
            watch: run.watch,
            more: run.open_ended,
            narrow: run.narrow && !run.open_ended,
            lean,
        }
    }
}

/// The answer to [`Event::More`].
#[derive(Serialize, Deserialize)]
pub(crate) struct MoreTests {
    pub tests: Vec<String>,
}

/// The answer to [`Event::Retry`].
#[derive(Serialize, Deserialize)]
pub(crate) struct Retry {
    pub switches: Option<Vec<(u32, u32)>>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(crate) enum Event {
    /// `warm` and `load` say which checkpoints there are. `tidy` asks for time to clean up at the end.
    Collected {
        tests: Vec<Test>,
        hits: Vec<u32>,
        warm: bool,
        load: bool,
        tidy: bool,
        #[serde(default)]
        isolated: bool,
    },
    /// The `load` checkpoint has taken over from a collector that could not stay.
    Ready,
    Started {
        pid: i32,
    },
    Loaded {
        hits: Vec<u32>,
    },
    More,
    /// Asks whether to run the failed test again. Any later `Test` is the result of such a retry.
    Retry,
    Test(TestResult),
    /// A loop is being counted, so the clock can wait.
    Busy,
    Endless,
    /// A loop is so long that the run ends here, to be made again with [`Request::lean`].
    Again,
    /// Every thread waits for another, so the run is ended before its limit.
    Stuck,
    Done {
        failed: bool,
        hits: Vec<u32>,
        shares: bool,
    },
    /// A forked run's process has ended.
    Exit {
        code: i32,
    },
}
