//! The outside world: what people and their tools see of a run.
//!
//! Invariants:
//! - Knows nothing of how mutants run. It consumes evidence and progress, and holds no policy.
//! - Users' text stays text: no source line, test name or output can move the cursor or forge a line of a report.

pub mod ci;
pub mod hook;
pub mod init;
pub mod mcp;
pub mod report;
pub mod rules;
pub mod terminal;

use diffmut_engine::evidence::Verdict;

/// The exit codes of the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Pass = 0,
    Fail = 1,
    Misuse = 2,
    Incomplete = 3,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Pass,
            Verdict::Fail => Self::Fail,
            Verdict::Incomplete => Self::Incomplete,
        }
    }
}
