//! The increment since the last review, and the mark that records a review.

use anyhow::Result;
use serde::Serialize;
use similar::TextDiff;

use crate::marks::{Mark, Session};
use crate::scope::{Base, Scope, earlier_contents};
use crate::snapshot::{Manifest, Snapshot};
use crate::state::State;
use crate::workspace::Workspace;

const LARGEST_SHOWN: u64 = 4 << 20;

#[derive(Debug, Serialize)]
pub struct Increment {
    /// What it is measured from.
    pub since: String,
    pub files: Vec<FileDiff>,
}

#[derive(Debug, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// `None` for what is not text.
    pub diff: Option<String>,
}

/// Before the first review, it starts at the newest session's mark, or else at the usual base.
pub fn increment(workspace: &Workspace) -> Result<Increment> {
    let state = State::of(workspace);
    let scope = match (Mark::review(&state), Session::newest_mark(&state), &workspace.git) {
        (Some(_), ..) => Scope::Review,
        (_, Some(_), _) => Scope::Mark(None),
        (.., Some(_)) => Scope::Branch,
        (.., None) => Scope::All,
    };
    let (base, snapshot) = (Base::choose(workspace, &scope)?, Snapshot::take(workspace)?);
    let mut files = Vec::new();
    for (path, old) in earlier_contents(workspace, &scope, &base, &snapshot)? {
        let entry = snapshot.files.get(&path);
        let new = match entry {
            Some(file) if file.is_link || file.stamp.size > LARGEST_SHOWN => None,
            Some(file) => Some(std::fs::read(workspace.root.join(&file.path))?),
            None => Some(Vec::new()),
        };
        let name = |exists: bool, side: &str| if exists { format!("{side}/{path}") } else { "/dev/null".into() };
        let (from, to, old) = (name(old.is_some(), "a"), name(entry.is_some(), "b"), old.unwrap_or_default());
        let diff = new.filter(|new| !new.contains(&0) && !old.contains(&0)).map(|new| {
            let (old, new) = (crate::plain_text(&old), crate::plain_text(&new));
            let mut comparison = TextDiff::configure();
            let lines = comparison.timeout(std::time::Duration::from_secs(2)).diff_lines(&old, &new);
            format!("--- {from}\n+++ {to}\n{}", lines.unified_diff())
        });
        files.push(FileDiff { path, diff });
    }
    Ok(Increment { since: base.description, files })
}

/// Records the tree as reviewed, and gives its fingerprint.
pub fn mark(workspace: &Workspace) -> Result<String> {
    let state = State::of(workspace);
    let _lock = state.lock()?;
    let mark = Mark::make(workspace, &Manifest::take(workspace)?, Mark::review(&state).as_ref())?;
    mark.save_as_review(&state)?;
    Ok(mark.fingerprint)
}
