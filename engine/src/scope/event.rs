//! Finds the base of a pipeline's event. Whatever is missing is an error with the command that fetches it.

use anyhow::{Result, anyhow, bail, ensure};

use super::Base;
use crate::git::Git;
use crate::pipeline::{Event, Pipeline};

pub(super) struct History<'a> {
    pub git: &'a Git,
    pub head: &'a str,
    pub pipeline: &'a Pipeline,
}

impl History<'_> {
    pub fn base_of(&self, event: &Event) -> Result<Base> {
        let base = match event {
            Event::Request { tip, target, target_commit } => {
                self.request(tip.as_deref(), target.as_deref(), target_commit.as_deref())
            }
            Event::After { commit, name } => self.after(commit, name),
            Event::Push { before, forced, default_branch } => {
                self.push(before.as_deref(), *forced, default_branch.as_deref())
            }
            Event::Unreadable(reason) => bail!("{reason}; pass --base REF"),
        }?;
        let empty = "HEAD holds nothing that the event's base lacks; check out the change itself, or pass --base REF";
        ensure!(self.precedes(&base), empty);
        Ok(base)
    }

    fn precedes(&self, base: &Base) -> bool {
        base.commit.as_deref() != Some(self.head)
    }

    /// `wanted` is a commit or a refspec.
    fn missing(&self, name: &str, depth: &str, wanted: &str) -> anyhow::Error {
        let depth = if self.git.is_shallow() { depth } else { "" };
        let wanted = shlex::try_quote(wanted).unwrap_or_default();
        let setting = if self.git.is_shallow() { format!(", or {}", self.pipeline.full_clone) } else { String::new() };
        anyhow!("this clone lacks {name}; run `git fetch {depth}origin {wanted}`{setting}")
    }

    /// The event vouches for the commit, so a shallow clone need not show the way to it.
    fn after(&self, commit: &str, name: &str) -> Result<Base> {
        let commit = self.git.commit(commit).ok_or_else(|| self.missing(name, "--depth=1 ", commit))?;
        match self.git.merge_base(self.head, &[&commit]) {
            None if !self.git.is_shallow() => bail!("HEAD shares no history with {name}; pass --base REF or --all"),
            shared => Ok(Base::at(shared.or(Some(commit)), name)),
        }
    }

    fn branch(&self, name: &str) -> Option<String> {
        ["refs/remotes/origin", "refs/heads"].iter().find_map(|place| self.git.commit(&format!("{place}/{name}")))
    }

    /// The merge base with a branch, or with a commit that it was at.
    fn fork_point(&self, branch: &str, earlier: Option<&str>) -> Result<Base> {
        let known = self.branch(branch).into_iter().chain(earlier.and_then(|commit| self.git.commit(commit)));
        let mut shared = known.filter_map(|commit| self.git.merge_base(self.head, &[&commit])).peekable();
        if shared.peek().is_none() {
            let is_unrelated = self.branch(branch).is_some() && !self.git.is_shallow();
            ensure!(!is_unrelated, "HEAD shares no history with {branch}; pass --base REF or --all");
            let refspec = format!("{branch}:refs/remotes/origin/{branch}");
            return Err(self.missing(&format!("the history of {branch}"), "--unshallow ", &refspec));
        }
        // A branch that has since taken the change in says nothing of where it began.
        let commit = shared.find(|commit| commit != self.head).unwrap_or(self.head.into());
        Ok(Base::at(Some(commit), format!("the merge base with {branch}")))
    }

    fn request(&self, tip: Option<&str>, target: Option<&str>, target_commit: Option<&str>) -> Result<Base> {
        const NAME: &str = "the base of the pull request";
        if let Some(tip) = tip.filter(|tip| *tip != self.head) {
            // The merge is made anew as the target moves, so only its own parent is right; the event's is older.
            if let [first, second] = &self.git.parents(self.head)[..]
                && second == tip
            {
                return self.after(first, NAME);
            }
            ensure!(
                self.git.merge_base(self.head, &[tip]).is_some_and(|shared| shared == tip),
                "HEAD is not known to hold {tip:.12}, the head of the pull request; check that commit out, \
                 with its history"
            );
        }
        match (target, target_commit) {
            (Some(target), _) => self.fork_point(target, target_commit),
            (None, Some(commit)) => self.after(commit, NAME),
            (None, None) => bail!("the event names no base; pass --base REF"),
        }
    }

    fn push(&self, before: Option<&str>, forced: bool, default_branch: Option<&str>) -> Result<Base> {
        const NAME: &str = "the commit before the push";
        let is_ancestor = |commit: &str| self.git.merge_base(self.head, &[commit]).is_some_and(|base| base == commit);
        if let Some(before) = before.filter(|before| !forced && (self.git.is_shallow() || is_ancestor(before))) {
            return self.after(before, NAME);
        }
        match (default_branch.map(|branch| self.fork_point(branch, None)), before) {
            (Some(Ok(base)), _) if self.precedes(&base) => Ok(base),
            (Some(Err(error)), _) => Err(error),
            // The default branch itself was rewritten.
            (_, Some(before)) => self.after(before, NAME),
            (_, None) => {
                bail!("nothing is known to precede this push; fetch a base and pass --base REF, or pass --all")
            }
        }
    }
}
