//! The state of all that tests may read beside the versioned files, as one digest of names and stamps.

use std::collections::HashSet;
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use diffmut_runners::{Stamp, is_store};
use parking_lot::Mutex;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::snapshot::Snapshot;

/// Looking at more would cost every run more than a repeated one saves.
const MOST_FILES: usize = 300_000;
/// Tools write these as they run, and keep them true by themselves.
const BYPRODUCTS: &[&str] = &[".git", "__pycache__"];
const BYPRODUCTS_AMONG_PACKAGES: &[&str] = &[".cache", ".vite", ".vite-temp"];

type Hash = [u8; 32];

pub(super) struct Survey<'a> {
    root: &'a Path,
    snapshot: &'a Snapshot,
    files: AtomicUsize,
    /// Places and links that are yet to be looked at.
    linked: Mutex<Vec<PathBuf>>,
}

fn stamp(digest: &mut Sha256, metadata: &Metadata) {
    let Stamp { size, modified, changed, inode } = Stamp::of(metadata);
    for number in [size as i64, modified.0, modified.1, changed.0, changed.1, inode as i64] {
        digest.update(number.to_le_bytes());
    }
}

/// Of the files or folders themselves. A folder's stamp changes when a name in it comes or goes.
pub(super) fn stamps(paths: impl Iterator<Item = PathBuf>) -> String {
    let mut digest = Sha256::new();
    paths.filter_map(|path| path.metadata().ok()).for_each(|metadata| stamp(&mut digest, &metadata));
    hex::encode(digest.finalize())
}

impl<'a> Survey<'a> {
    /// Of all that is in `places`, and wherever links lead from there. The checkout's own files count only
    /// `with_checkout`. `None` if that is too much.
    pub fn of(root: &'a Path, snapshot: &'a Snapshot, places: &[PathBuf], with_checkout: bool) -> Option<String> {
        let survey = Self { root, snapshot, files: AtomicUsize::new(0), linked: Mutex::new(places.to_vec()) };
        let (mut digest, mut seen) = (Sha256::new(), HashSet::new());
        if with_checkout {
            digest.update(survey.folder(root, true)?);
        }
        let next_round = || Some(std::mem::take(&mut *survey.linked.lock())).filter(|places| !places.is_empty());
        while let Some(mut places) = next_round() {
            places.sort();
            for real in places.iter().map(|place| place.canonicalize().unwrap_or_default()) {
                digest.update(real.as_os_str().as_encoded_bytes());
                match real.metadata() {
                    _ if survey.is_covered(&real) => {}
                    Ok(file) if !file.is_dir() => stamp(&mut digest, &file),
                    Ok(_) if seen.insert(real.clone()) => digest.update(survey.folder(&real, false)?),
                    _ => {}
                }
            }
        }
        Some(hex::encode(digest.finalize()))
    }

    /// `is_project` while the folder is the checkout's own, and not one of its dependencies'.
    fn folder(&self, folder: &Path, is_project: bool) -> Option<Hash> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.map(|entry| (entry.file_name(), entry)).collect();
        let further = if folder.ends_with("node_modules") { BYPRODUCTS_AMONG_PACKAGES } else { &[] };
        entries.retain(|(name, _)| !BYPRODUCTS.iter().chain(further).any(|byproduct| name == byproduct));
        if self.files.fetch_add(entries.len(), Ordering::Relaxed) > MOST_FILES {
            return None;
        }
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let (folders, files): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(_, entry)| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut digest = Sha256::new_with_prefix(folder.as_os_str().as_encoded_bytes());
        for (name, entry) in &files {
            digest.update([name.as_encoded_bytes(), b"\0"].concat());
            self.file(&mut digest, entry, is_project);
        }
        let inner = |(_, entry): &(_, DirEntry)| self.inner_folder(&entry.path(), is_project);
        let hashes: Vec<_> = folders.par_iter().map(inner).collect::<Option<_>>()?;
        hashes.iter().flatten().for_each(|hash| digest.update(hash));
        Some(digest.finalize().into())
    }

    fn inner_folder(&self, folder: &Path, is_project: bool) -> Option<Option<Hash>> {
        let is_dependencies = folder.ends_with("node_modules");
        if !is_project || is_dependencies || !is_store(folder) {
            return self.folder(folder, is_project && !is_dependencies).map(Some);
        }
        // A runner names the environment that it uses, but another that appears may be chosen in its place.
        let python = folder.join("bin/python");
        Some(python.symlink_metadata().is_ok().then(|| Sha256::digest(python.as_os_str().as_encoded_bytes()).into()))
    }

    fn file(&self, digest: &mut Sha256, entry: &DirEntry, is_project: bool) {
        let Ok(metadata) = entry.metadata() else { return };
        let is_versioned = || {
            let path = entry.path();
            path.strip_prefix(self.root).is_ok_and(|path| self.snapshot.files.contains_key(&*path.to_string_lossy()))
        };
        // The fingerprint has a versioned file's content, which a save or a checkout may have left as it was.
        if is_project && is_versioned() {
            digest.update(metadata.mode().to_le_bytes())
        } else {
            stamp(digest, &metadata)
        }
        if metadata.is_symlink() {
            self.linked.lock().push(entry.path());
        }
    }

    /// Whether the survey of the checkout comes by this path.
    fn is_covered(&self, path: &Path) -> bool {
        let inside: Vec<_> = path.ancestors().take_while(|folder| *folder != self.root).collect();
        let own = inside.iter().rev().take_while(|folder| !folder.ends_with("node_modules"));
        path.starts_with(self.root) && !own.into_iter().any(|folder| is_store(folder))
    }
}
