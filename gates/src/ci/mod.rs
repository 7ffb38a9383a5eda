//! CI systems: what their events say of the base, and what they can show of a run.

pub mod github;
mod gitlab;
pub mod pre_push;

use std::path::Path;

use anyhow::Result;
use diffmut_engine::{Cache, Workspace};

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_on(name: &str) -> bool {
    variable(name).is_some_and(|value| !["0", "false"].contains(&value.to_lowercase().as_str()))
}

/// Whether the `CI` variable says that this is a pipeline.
pub fn in_ci() -> bool {
    is_on("CI")
}

/// Git and both systems write zeros where there is no commit.
fn commit(id: Option<String>) -> Option<String> {
    id.filter(|id| id.chars().any(|digit| digit != '0'))
}

/// The checkout around `folder`, with what its pipeline says. Workflows unset `CI` for other tools' sake, and that
/// must not lower the fence.
pub fn open(folder: &Path) -> Result<Workspace> {
    let pipeline = github::pipeline().or_else(gitlab::pipeline);
    let mut workspace = Workspace::open(folder, Cache::locate()?, in_ci() || pipeline.is_some())?;
    workspace.pipeline = pipeline.unwrap_or_default();
    Ok(workspace)
}
