//! A tree as its names and ids alone: what a fingerprint is the digest of, and what is kept of a tree that is gone.

use std::fs;
use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};

use crate::store::write_atomically;

pub(crate) struct Manifest {
    /// `NAME\0ID\0` for each file, in the order of the names.
    text: String,
    pub fingerprint: String,
}

impl Manifest {
    pub fn of<'a>(files: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Self {
        let mut text = String::with_capacity(files.clone().map(|(name, id)| name.len() + id.len() + 2).sum());
        files.for_each(|(name, id)| text.extend([name, "\0", id, "\0"]));
        Self::new(text)
    }

    fn new(text: String) -> Self {
        Self { fingerprint: hex::encode(Sha256::digest(&text)), text }
    }

    /// `None` if it is gone or damaged.
    pub fn load(folder: &Path, fingerprint: &str) -> Option<Self> {
        Some(Self::new(fs::read_to_string(folder.join(fingerprint)).ok()?)).filter(|m| m.fingerprint == fingerprint)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        write_atomically(&folder.join(&self.fingerprint), self.text.as_bytes())
    }

    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut words = self.text.split('\0');
        std::iter::from_fn(move || words.next().zip(words.next()))
    }

    /// Each path that `later` adds, removes or edits, with the id that it has here.
    pub fn changes<'a>(&'a self, later: &'a Self) -> Vec<(&'a str, Option<&'a str>)> {
        let (mut before, mut changes) = (self.files().peekable(), Vec::new());
        let gone = |(name, id)| (name, Some(id));
        for (name, id) in later.files() {
            changes.extend(std::iter::from_fn(|| before.next_if(|(old, _)| *old < name)).map(gone));
            let earlier = before.next_if(|(old, _)| *old == name).map(|(_, id)| id);
            changes.extend((earlier != Some(id)).then_some((name, earlier)));
        }
        changes.extend(before.map(gone));
        changes
    }
}
