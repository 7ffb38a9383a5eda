//! Where a run's time went.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In the order in which a run goes through them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    Scope,
    Parsing,
    EarlierTests,
    Copies,
    Build,
    Baseline,
    Mutants,
    Confirmation,
    EntryPoints,
    DeclaredChecks,
}

impl Phase {
    pub fn name(self) -> &'static str {
        let names = [
            "scope",
            "parsing",
            "earlier tests",
            "copies",
            "build",
            "baseline",
            "mutants",
            "confirmation",
            "entry points",
            "declared checks",
        ];
        names[self as usize]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Timings {
    /// Time on the clock. Work that overlaps the phase before it counts there.
    pub phases_ms: BTreeMap<Phase, u64>,
    pub cores: usize,
    /// Summed over the cores, the time in which they did no work of this run's; absent where the system does not tell.
    pub idle_ms: Option<u64>,
}

pub(crate) struct Stopwatch {
    started: (Instant, Option<Duration>),
    state: Mutex<(Phase, Instant, BTreeMap<Phase, Duration>)>,
}

impl Stopwatch {
    pub fn start() -> Self {
        let now = Instant::now();
        Self { started: (now, processor_time()), state: Mutex::new((Phase::Scope, now, BTreeMap::new())) }
    }

    pub fn enter(&self, next: Phase) {
        let (phase, since, spent) = &mut *self.state.lock();
        *spent.entry(std::mem::replace(phase, next)).or_default() += std::mem::replace(since, Instant::now()).elapsed();
    }

    /// Takes the last stretch out of the current phase.
    pub fn credit(&self, phase: Phase, took: Duration) {
        let (_, since, spent) = &mut *self.state.lock();
        *since += took;
        *spent.entry(phase).or_default() += took;
    }

    pub fn stop(&self) -> Timings {
        self.enter(Phase::Scope);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let busy = processor_time().zip(self.started.1).map(|(now, before)| now - before);
        let idle = busy.map(|busy| (self.started.0.elapsed() * cores as u32).saturating_sub(busy));
        let phases_ms = self.state.lock().2.iter().map(|(phase, took)| (*phase, took.as_millis() as u64)).collect();
        Timings { phases_ms, cores, idle_ms: idle.map(|idle| idle.as_millis() as u64) }
    }
}

/// Of this process, and of all that it has waited for.
fn processor_time() -> Option<Duration> {
    let status = std::fs::read_to_string("/proc/self/stat").ok()?;
    let ticks = status.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|field| field.parse::<u64>().ok());
    // Linux counts these in hundredths of a second.
    Some(Duration::from_millis(ticks.sum::<Option<u64>>()? * 10))
}
