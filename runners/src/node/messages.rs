//! The messages between a session and the Node shims: one JSON object a line, on a socket.
//!
//! A runner says `listed`, and is answered with the [`Listed`] realm to start a worker for. The worker says `ready`, and
//! is answered with a [`Request`], or `null` to end.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::run::{OnFailure, TestResult};

/// Tests that load together, and apart from all others: one file, or all of mocha's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Listed {
    /// Realms of one kind can share a worker.
    pub kind: String,
    pub project: String,
    pub file: PathBuf,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<'a> {
    pub root: &'a Path,
    pub file: &'a Path,
    pub project: &'a str,
    pub switches: &'a [(u32, u32)],
    pub loop_budget: Option<u64>,
    /// `None` for all, which are then named as they are found.
    pub tests: Option<Vec<Wanted<'a>>>,
    pub on_failure: OnFailure,
    pub narrow: bool,
    pub drain: Drain,
    pub watch_matches: bool,
    /// Whether to take no shortcut in translating the code.
    pub cautious: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wanted<'a> {
    pub id: &'a str,
    pub file: &'a str,
    pub spare: usize,
    pub prompt_ms: Option<u128>,
}

/// How long to wait, after the tests, for timers and sockets to run out.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Drain {
    No,
    Briefly,
    Fully,
}

#[derive(Debug, Deserialize)]
pub(super) struct Found {
    /// Starts with its position in the realm, and a colon.
    pub id: String,
    pub title: String,
    pub file: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Reported {
    pub found: Option<Found>,
    pub endless: bool,
    pub micros: u64,
    #[serde(flatten)]
    pub result: TestResult,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(super) enum Event {
    /// `tidy` asks for time to clean up at the end. `checkers` are for `types.cjs`.
    Listed {
        realms: Vec<Listed>,
        tidy: bool,
        #[serde(default)]
        checkers: Vec<serde_json::Value>,
    },
    /// The answer of `types.cjs`.
    Checked {
        errors: Vec<Option<String>>,
    },
    Ready {
        pid: i32,
    },
    Loaded {
        hits: Vec<u32>,
        micros: u64,
    },
    Test(Reported),
    /// Asks for the switches with which the last test is to take another turn, or `null`.
    Again {
        left: usize,
    },
    Turn(Reported),
    /// The test waits for nothing, or is `endless` inside one regular expression.
    Stuck {
        endless: bool,
    },
    /// `failure` is one outside any test's own verdict.
    Done {
        failure: Option<String>,
        hits: Vec<u32>,
        shares: bool,
        drained: bool,
        /// Why the worker ends.
        spent: Option<String>,
    },
    /// A worker has ended, and its runner can start another.
    Exit {
        code: i32,
    },
}
