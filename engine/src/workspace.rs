//! The checkout that a command works on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use diffmut_runners::Cache;

use crate::git::{Git, Ref};

#[derive(Debug)]
pub struct Workspace {
    pub root: PathBuf,
    pub cache: Cache,
    pub(crate) git: Option<Git>,
    pub(crate) refs: Vec<Ref>,
    /// `None` outside git, and before the first commit.
    pub(crate) head: Option<String>,
    /// In CI a base is never guessed, and the settings come from it.
    pub in_ci: bool,
}

impl Workspace {
    /// The repository around `folder`, or outside git the folder itself.
    pub fn open(folder: &Path, cache: Cache, in_ci: bool) -> Result<Self> {
        let git = Git::discover(folder)?;
        let root = match &git {
            Some(git) => git.root.clone(),
            None => folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?,
        };
        let refs = git.as_ref().map(Git::refs).transpose()?.unwrap_or_default();
        let on_branch = refs.iter().find(|entry| entry.checked_out).map(|entry| entry.id.clone());
        let head = on_branch.or_else(|| git.as_ref()?.commit("HEAD"));
        Ok(Self { root, cache, git, refs, head, in_ci })
    }

    /// Makes a new folder a repository whose one commit holds the folder's files.
    pub fn commit_sample(folder: &Path) -> Result<()> {
        Git::commit_sample(folder)
    }

    /// Git's list of patterns that only this clone ignores; `None` outside git.
    pub fn private_ignore_file(&self) -> Option<PathBuf> {
        self.git.as_ref().map(|git| git.common_folder.join("info/exclude"))
    }

    pub fn in_git(&self) -> bool {
        self.git.is_some()
    }

    pub(crate) fn branch(&self) -> Option<&Ref> {
        self.refs.iter().find(|entry| entry.checked_out)
    }

    /// A file in which something is remembered between runs, only ever to save time.
    pub(crate) fn memory(&self, name: &str) -> Result<PathBuf> {
        Ok(self.cache.of(&self.root)?.join(name))
    }
}
