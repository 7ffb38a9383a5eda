//! What a run says about itself while it lasts.

use std::time::Duration;

use crate::timings::Phase;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    Entered(Phase),
    /// A step with nothing to count.
    Step(&'static str),
    Tested {
        done: usize,
        total: usize,
    },
    Judged {
        done: usize,
        total: usize,
    },
    /// One run of some tests has ended.
    Ran {
        worker: usize,
        took: Duration,
        description: String,
    },
}

/// Called from any thread.
pub type Report<'a> = &'a (dyn Fn(Progress) + Sync);
