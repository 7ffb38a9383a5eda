//! The checkout that a command works on.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use diffmut_runners::Cache;

use crate::git::{Git, Ref};
use crate::pipeline::Pipeline;
use crate::scope::{Base, Scope, default_branch};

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
    /// Only of use in CI.
    pub pipeline: Pipeline,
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
        Ok(Self { root, cache, git, refs, head, in_ci, pipeline: Pipeline::default() })
    }

    /// Makes a new folder a repository whose one commit holds the folder's files.
    pub fn commit_sample(folder: &Path) -> Result<()> {
        Git::commit_sample(folder)
    }

    /// Git's list of patterns that only this clone ignores; `None` outside git.
    pub fn private_ignore_file(&self) -> Option<PathBuf> {
        self.git.as_ref().map(|git| git.common_folder.join("info/exclude"))
    }

    /// Where git looks for hooks, and whether no other repository does; `None` outside git.
    pub fn hooks_folder(&self) -> Option<(PathBuf, bool)> {
        let git = self.git.as_ref()?;
        let folder = git.hooks_folder()?;
        let is_own = folder.starts_with(&self.root) || folder.starts_with(&git.common_folder);
        Some((folder, is_own))
    }

    /// The id of the commit that a revision names.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.git.as_ref()?.commit(revision)
    }

    /// The commit that a run with no flags starts from, where there is one.
    pub fn usual_base(&self) -> Option<String> {
        Base::choose(self, &Scope::Branch).ok()?.commit
    }

    pub fn default_branch(&self) -> Option<&str> {
        default_branch(self)
    }

    /// Whether a file is, or links to, one that was committed or staged.
    pub(crate) fn tracks(&self, file: &Path) -> bool {
        let real = file.canonicalize().unwrap_or_default();
        self.git.as_ref().zip(real.strip_prefix(&self.root).ok()).is_some_and(|(git, path)| git.tracks(path))
    }

    /// What the evidence records of where it was made.
    pub(crate) fn pipeline_id(&self) -> Option<String> {
        self.in_ci.then(|| self.pipeline.id.clone())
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
