//! The reasons to stop early, which every wait looks at.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// How long any wait goes without looking.
pub(crate) const GLANCE: Duration = Duration::from_millis(40);

#[derive(Clone, Debug, Default)]
pub struct Stop {
    deadline: Option<Instant>,
    interrupted: Arc<AtomicBool>,
    has_gap: Arc<AtomicBool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    BudgetSpent,
    Interrupted,
    FirstGap,
}

impl Stop {
    pub fn after(budget: Option<Duration>) -> Self {
        Self { deadline: budget.and_then(|budget| Instant::now().checked_add(budget)), ..Self::default() }
    }

    pub fn interrupt(&self) {
        self.interrupted.store(true, Ordering::Relaxed);
    }

    pub fn found_gap(&self) {
        self.has_gap.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<(), Stopped> {
        if self.interrupted.load(Ordering::Relaxed) {
            Err(Stopped::Interrupted)
        } else if self.has_gap.load(Ordering::Relaxed) {
            Err(Stopped::FirstGap)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Stopped::BudgetSpent)
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BudgetSpent => "the time budget was spent; raise --budget or leave it out",
            Self::FirstGap => "the run stopped at its first gap; leave out --fail-fast to see them all",
            Self::Interrupted => "the run was interrupted; run diffmut again",
        })
    }
}

impl std::error::Error for Stopped {}
