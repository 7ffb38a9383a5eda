//! What must outlast the evidence: marks, sessions and added checks.
//!
//! It lies in git's own folder for this worktree, where `git clean` does not reach and no setting can move it.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::store::{USUAL_FOLDER, write_atomically};
use crate::workspace::Workspace;

pub(crate) struct State {
    pub folder: PathBuf,
}

impl State {
    pub fn of(workspace: &Workspace) -> Self {
        let in_git = workspace.git.as_ref().map(|git| git.own_folder.join("diffmut"));
        Self { folder: in_git.unwrap_or_else(|| workspace.root.join(USUAL_FOLDER).join("state")) }
    }

    /// Every writer holds this. The system releases it if the holder dies.
    pub fn lock(&self) -> Result<File> {
        let take = || {
            fs::create_dir_all(self.folder.join("sessions"))?;
            let file = File::options().create(true).append(true).open(self.folder.join("lock"))?;
            file.lock().map(|()| file)
        };
        take().with_context(|| format!("cannot write to {}; make it writable", self.folder.display()))
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        match fs::read(self.folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => Ok(Some(serde_json::from_slice(&other?)?)),
        }
    }

    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        write_atomically(&self.folder.join(name), &serde_json::to_vec(value)?)
    }

    /// The names of the files in one of its folders.
    pub fn list(&self, folder: &str) -> impl Iterator<Item = String> + use<> {
        let entries = fs::read_dir(self.folder.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().into_string().ok())
    }
}
