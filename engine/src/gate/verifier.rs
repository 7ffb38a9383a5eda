//! The reviewer that a session may start: whether one is at work, what it has spent, and where it may write.

use std::path::Path;

use anyhow::Result;

use super::{Attempt, Gate};
use crate::declared::within;
use crate::marks::{Session, Verifier, now_ms};
use crate::scope::{Class, Classifier};
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

pub const MOST_VERIFIER_RUNS: usize = 12;
/// One that is silent for longer than a client lets a command run is taken for dead.
const LEASE_MS: u64 = 11 * 60 * 1000;

pub(super) fn is_running(session: &Session, attempt: &Attempt) -> bool {
    let alive = |verifier: &Verifier| now_ms().abs_diff(verifier.seen_ms) < LEASE_MS;
    attempt.verifier_running.unwrap_or_else(|| session.verifiers.iter().any(alive))
}

impl Gate<'_> {
    /// Notes a sign of life, and gives the runs that it has asked for in all.
    pub fn verifier_seen(&self, id: &str, new_runs: usize) -> Result<usize> {
        let mut session = self.session()?;
        let known = session.verifiers.extract_if(.., |verifier| verifier.id == id).last();
        let runs = known.map_or(0, |verifier| verifier.runs) + new_runs;
        session.verifiers.push(Verifier { id: id.into(), seen_ms: now_ms(), runs });
        session.save(&self.state).map(|()| runs)
    }

    pub fn verifier_ended(&self, id: &str) -> Result<()> {
        let mut session = self.session()?;
        session.verifiers.retain(|verifier| verifier.id != id);
        session.save(&self.state)
    }
}

/// Whether a path, which need not exist, leads to a test or a test's data in this workspace.
pub fn is_test_path(workspace: &Workspace, path: &Path) -> Result<bool> {
    let Ok(real) = within(&workspace.root, path) else { return Ok(false) };
    let name = real.strip_prefix(&workspace.root)?.to_string_lossy();
    // Without the project's settings: `exclude` would hide that a file is a test.
    let (snapshot, settings) = (Snapshot::take(workspace)?, Settings::default());
    let classifier = Classifier::new(&workspace.root, &settings, &snapshot);
    let is_test = matches!(classifier.of_version(&name, std::fs::read(&real).ok()), Class::Test(_));
    Ok(!name.starts_with(".git/") && (is_test || classifier.in_test_folder(&name)))
}
