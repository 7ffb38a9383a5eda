//! The checks that define "done": the project's, and those that an agent added and cannot take back.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::discover::discover;
use super::{Declared, vet_all};
use crate::settings::{Misuse, Settings};
use crate::snapshot::Snapshot;
use crate::state::State;
use crate::workspace::Workspace;

const MOST_ADDED: usize = 12;
const FILE: &str = "plan.json";

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub declared: Vec<Declared>,
    pub added: Vec<Declared>,
    /// Where the added ones are kept.
    pub added_in: PathBuf,
    /// Suggestions, if they were asked for; no run uses them until they are declared or added.
    pub discovered: Option<Vec<Declared>>,
}

/// Adds all of `additions` or none, and gives the plan as it then is.
pub fn plan(workspace: &Workspace, additions: Vec<Declared>, discovering: bool) -> Result<Plan> {
    let (state, settings) = (State::of(workspace), Settings::load(workspace, None)?);
    let lock = (!additions.is_empty()).then(|| state.lock()).transpose()?;
    let mut added = added(workspace)?;
    for check in additions {
        if !added.contains(&check) && !settings.checks.contains(&check) {
            added.push(check);
        }
    }
    let full = format!("a plan takes at most {MOST_ADDED} added checks; declare lasting ones in diffmut.toml");
    ensure!(added.len() <= MOST_ADDED, Misuse(full));
    vet_all(&joined(&settings, added.clone()), &workspace.root)?;
    if lock.is_some() {
        state.write(FILE, &added)?;
    }
    let discovered = discovering.then(|| discover(&workspace.root, &Snapshot::take(workspace)?)).transpose()?;
    Ok(Plan { declared: settings.checks, added, added_in: state.folder.join(FILE), discovered })
}

pub(crate) fn added(workspace: &Workspace) -> Result<Vec<Declared>> {
    let state = State::of(workspace);
    let damaged = || format!("{} is damaged; delete it, and add its checks again", state.folder.join(FILE).display());
    Ok(state.read(FILE).with_context(damaged)?.unwrap_or_default())
}

fn joined(settings: &Settings, mut added: Vec<Declared>) -> Vec<Declared> {
    added.retain(|check| !settings.checks.contains(check));
    [settings.checks.clone(), added].concat()
}

/// Everything that a run must carry out, once it is known to be safe, and the digests of the added ones.
pub(crate) fn all(workspace: &Workspace, settings: &Settings) -> Result<(Vec<Declared>, Vec<String>)> {
    let added = added(workspace)?;
    let digests = added.iter().map(Declared::digest).collect();
    let checks = joined(settings, added);
    vet_all(&checks, &workspace.root)?;
    Ok((checks, digests))
}

/// Added checks belong to one piece of work, and end with it.
pub(crate) fn retire(state: &State) {
    let _ = std::fs::remove_file(state.folder.join(FILE));
}
