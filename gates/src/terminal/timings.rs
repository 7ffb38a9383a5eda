//! The table that `--timings` prints.

use std::fmt::Write;

use diffmut_engine::evidence::Evidence;

pub fn timings(evidence: &Evidence) -> String {
    let (timings, total) = (&evidence.timings, evidence.duration_ms.max(1));
    let mut table = String::new();
    let mut row = |name: &str, ms: u64, whole: u64| {
        let _ = writeln!(table, "  {name:<16}{:8.2} s {:4}%", ms as f64 / 1e3, ms * 100 / whole);
    };
    timings.phases_ms.iter().for_each(|(phase, ms)| row(phase.name(), *ms, total));
    timings.idle_ms.inspect(|ms| row("idle cores", *ms, total * timings.cores as u64));
    table
}
