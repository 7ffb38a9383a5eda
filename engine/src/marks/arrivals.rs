//! Tells the lines that a pull, merge or branch switch brought from those that were written here.
//!
//! The log of `HEAD` says which commits were made in this worktree. Taking those back out of `HEAD` leaves what
//! arrived, and that is merged into the mark's version. Wherever this is in doubt, the lines count as written here.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Mark, blobs};
use crate::git::{Git, Move};
use crate::scope::Earlier;
use crate::workspace::Workspace;

const MOST_MOVES: usize = 2000;

/// Each changed path's version before and after.
type Delta = BTreeMap<String, (Earlier, Earlier)>;

fn is_arrival(action: &str) -> bool {
    let brings = ["pull", "merge ", "checkout", "rebase", "reset"].iter().any(|verb| action.starts_with(verb));
    // A rebase that continues commits whatever was done to settle its conflict.
    brings && !action.ends_with("(continue)")
}

/// Moves each file's earlier version on by what has arrived since the mark.
pub(super) fn discount(workspace: &Workspace, mark: &Mark, earlier: &mut BTreeMap<String, Earlier>) -> Result<()> {
    let (Some(git), Some(then), Some(now)) = (&workspace.git, &mark.head, &workspace.head) else { return Ok(()) };
    let merging = git.merging();
    if then == now && merging.is_none() {
        return Ok(());
    }
    let moves = git.moves(MOST_MOVES);
    let Some(since) = moves.iter().rposition(|step| Some(&step.entry) == mark.last_move.as_ref()) else {
        return Ok(());
    };
    let brought = |step: &Move| is_arrival(&step.action) || step.merged.is_some();
    if merging.is_none() && !moves[..since].iter().any(brought) {
        return Ok(());
    }
    let history = History { workspace, git };
    // The mark's commit may be gone, after a rewrite and a collection.
    let Ok(mut arrived) = history.delta(then, now) else { return Ok(()) };
    for (path, (ours, merged)) in merging.map(|other| history.merged(now, &other)).transpose()?.unwrap_or_default() {
        arrived.entry(path).or_insert((ours, Earlier::Absent)).1 = merged;
    }
    arrived.retain(|path, _| earlier.contains_key(path));
    for pair in moves[..=since].windows(2).filter(|pair| !is_arrival(&pair[0].action)) {
        for (path, (before, after)) in history.written(&pair[1].commit, &pair[0])? {
            if let Some((_, version)) = arrived.get_mut(&path) {
                *version = history.merge(&after, version, &before)?.unwrap_or(before);
            }
        }
    }
    for (path, (committed, version)) in arrived {
        if let Some(merged) = history.merge(&committed, &earlier[&path], &version)? {
            earlier.insert(path, merged);
        }
    }
    Ok(())
}

struct History<'a> {
    workspace: &'a Workspace,
    git: &'a Git,
}

impl History<'_> {
    fn delta(&self, from: &str, to: &str) -> Result<Delta> {
        let changes = self.git.changes(from, to)?.into_iter();
        Ok(changes.map(|(path, [before, after])| (path, (Earlier::of(before), Earlier::of(after)))).collect())
    }

    /// What merging `theirs` does to `ours` by itself, leaving out files with conflicts.
    fn merged(&self, ours: &str, theirs: &str) -> Result<Delta> {
        let Some(base) = self.git.merge_base(ours, &[theirs]) else { return Ok(Delta::new()) };
        let (incoming, mut merged) = (self.delta(&base, theirs)?, Delta::new());
        for (path, (our, their)) in self.delta(ours, theirs)? {
            if let Some((common, _)) = incoming.get(&path)
                && let Some(version) = self.merge(common, &our, &their)?
            {
                merged.insert(path, (our, version));
            }
        }
        Ok(merged)
    }

    /// What a commit made here changed; for a merge, only what went beyond merging.
    fn written(&self, from: &str, step: &Move) -> Result<Delta> {
        let mut delta = self.delta(from, &step.commit)?;
        for (path, (_, merged)) in
            step.merged.as_ref().map(|other| self.merged(from, other)).transpose()?.unwrap_or_default()
        {
            delta.entry(path).and_modify(|(before, _)| *before = merged);
        }
        Ok(delta)
    }

    /// `None` on a conflict.
    fn merge(&self, common: &Earlier, ours: &Earlier, theirs: &Earlier) -> Result<Option<Earlier>> {
        if common == theirs || ours == theirs {
            return Ok(Some(ours.clone()));
        }
        if common == ours {
            return Ok(Some(theirs.clone()));
        }
        let text = |version: &Earlier| {
            let content = match version {
                Earlier::Absent => None,
                Earlier::Blob(id) => blobs(self.workspace, &[id])?.remove(0),
                Earlier::Content(content) => Some(content.clone()),
            };
            anyhow::Ok(content.map(|content| crate::scope::without_returns(&content)))
        };
        let (Some(common), Some(ours), Some(theirs)) = (text(common)?, text(ours)?, text(theirs)?) else {
            return Ok(None);
        };
        Ok(diffy::merge_bytes(&common, &ours, &theirs).ok().map(Earlier::Content))
    }
}
