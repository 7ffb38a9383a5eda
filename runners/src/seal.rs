//! Tells whether a copy was written to after its last run let go of it.
//!
//! Every run checks the project's files in its copy, but not what tools made there: bytecode, builds, a lock file.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::cache::{Cache, Slot, remove_if_idle, slots};

const SEAL: &str = "released";

/// When each copy of a checkout was last released, as known before a run.
pub struct Seals {
    read_at: SystemTime,
    slots: Vec<(PathBuf, SystemTime)>,
}

impl Slot {
    pub fn seal(&self) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let _ = fs::write(self.folder.join(SEAL), format!("{} ns", now.as_nanos()));
    }
}

impl Cache {
    pub fn seals(&self, root: &Path) -> Seals {
        let released = |slot: &Path| fs::read_to_string(slot.join(SEAL)).ok()?.strip_suffix(" ns")?.parse().ok();
        let all = self.of(root).into_iter().flat_map(|home| slots(&home));
        let slots =
            all.map(|slot| (slot.clone(), SystemTime::UNIX_EPOCH + Duration::from_nanos(released(&slot).unwrap_or(0))));
        Seals { read_at: SystemTime::now(), slots: slots.collect() }
    }
}

impl Seals {
    /// Removes the copies that something else wrote to, or that a killed run left, and says whether there were any.
    pub fn discard_broken(&self) -> bool {
        let is_broken = |(slot, released): &&(PathBuf, SystemTime)| {
            let entries = WalkDir::new(slot).min_depth(2).into_iter().flatten();
            let mut times = entries.filter_map(|entry| entry.metadata().ok()?.modified().ok());
            times.any(|time| *released < time && time < self.read_at)
        };
        self.slots.iter().filter(is_broken).filter(|(slot, _)| remove_if_idle(slot).unwrap_or(false)).count() > 0
    }
}
