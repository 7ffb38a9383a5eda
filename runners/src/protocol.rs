//! The messages between a session and its in-process shim: one JSON object a line, on a socket.

use serde::{Deserialize, Serialize};

use crate::run::{Code, OnFailure, Run, Start, Test, TestResult};

const VERSION: u32 = 1;
/// Given to every source of randomness that a shim knows, so that runs can be compared.
pub(crate) const SEED: u32 = 0;

/// The first message to a new process. Without a run, it collects and then waits for requests.
#[derive(Serialize)]
pub(crate) struct Greeting<'a> {
    protocol: u32,
    seed: u32,
    command: &'a [String],
    run: Option<Request<'a>>,
}

impl<'a> Greeting<'a> {
    pub fn new(command: &'a [String], run: Option<Request<'a>>) -> Self {
        Self { protocol: VERSION, seed: SEED, command, run }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request<'a> {
    start: Start,
    switches: &'a [(u32, u32)],
    tests: Vec<&'a str>,
    loop_budget: Option<u64>,
    on_failure: OnFailure,
    watch: bool,
    more: bool,
    narrow: bool,
}

impl<'a> Request<'a> {
    pub fn new(run: &Run<'a>, start: Start) -> Self {
        Self {
            start,
            switches: if let Code::Switched(switches) = run.code { switches } else { &[] },
            tests: run.tests.iter().map(|test| test.id.as_str()).collect(),
            loop_budget: run.limits.rounds,
            on_failure: run.on_failure,
            watch: run.watch,
            more: run.open_ended,
            narrow: run.narrow && !run.open_ended,
        }
    }
}

/// The answer to [`Event::More`].
#[derive(Serialize)]
pub(crate) struct MoreTests {
    pub tests: Vec<String>,
}

/// The answer to [`Event::Retry`].
#[derive(Serialize)]
pub(crate) struct Retry {
    pub switches: Option<Vec<(u32, u32)>>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(crate) enum Event {
    /// `warm` and `load` say which checkpoints there are. `tidy` asks for time to clean up at the end.
    Collected {
        tests: Vec<Test>,
        hits: Vec<u32>,
        warm: bool,
        load: bool,
        tidy: bool,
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
