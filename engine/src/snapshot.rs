//! The content of the working tree at one moment: the head of every change, and what evidence is pinned to.
//!
//! Files are hashed here, as git would, so that no index flag, filter or attribute has a say.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use diffmut_runners::{Stamp, is_store};
use rayon::prelude::*;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use crate::git::{Git, Listed};
use crate::store::write_atomically;
use crate::workspace::Workspace;

/// Outside git, a larger tree is more likely a home folder than a project.
const MOST_FILES_WITHOUT_GIT: usize = 100_000;
/// A file that changed this recently could change again without a new stamp.
const UNSETTLED_SECONDS: i64 = 2;

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub path: PathBuf,
    /// The id that git would give the content.
    pub id: String,
    pub is_link: bool,
    pub stamp: Stamp,
}

#[derive(Debug)]
pub(crate) struct Snapshot {
    /// By path from the root.
    pub files: BTreeMap<String, Entry>,
    pub submodules: Vec<String>,
}

type Known = HashMap<String, (Stamp, String)>;

impl Snapshot {
    pub fn take(workspace: &Workspace) -> Result<Self> {
        let memory = workspace.memory("digests.json")?;
        let known: Known =
            fs::read(&memory).ok().and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() as i64;
        let mut submodules = Vec::new();
        let paths = match &workspace.git {
            Some(git) => versioned(git, Path::new(""), &mut submodules)?,
            None => scanned(&workspace.root)?,
        };
        let read = |path: PathBuf| {
            let name = path.to_string_lossy().into_owned();
            let entry = Entry::read(workspace, path, known.get(&name)).with_context(|| format!("cannot read {name}"));
            entry.transpose().map(|entry| entry.map(|entry| (name, entry)))
        };
        let files: BTreeMap<_, _> = paths.into_par_iter().filter_map(read).collect::<Result<_>>()?;
        let settled = files.iter().filter(|(_, file)| file.stamp.changed.0 + UNSETTLED_SECONDS < now);
        let settled: Known = settled.map(|(name, file)| (name.clone(), (file.stamp, file.id.clone()))).collect();
        if settled != known {
            let _ = write_atomically(&memory, &serde_json::to_vec(&settled)?);
        }
        Ok(Self { files, submodules })
    }

    pub fn fingerprint(&self) -> String {
        let digest = self.files.iter().fold(Sha256::new(), |digest, (name, file)| {
            digest.chain_update(name).chain_update([0]).chain_update(&file.id).chain_update([0])
        });
        hex::encode(digest.finalize())
    }

    /// The paths that were added, removed or edited.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let edited = self.files.iter().filter(|(name, file)| other.files.get(*name).is_none_or(|o| o.id != file.id));
        let added = other.files.keys().filter(|name| !self.files.contains_key(*name));
        edited.map(|(name, _)| name).chain(added).cloned().collect()
    }
}

impl Entry {
    /// `None` for what is gone, or is neither a file nor a link.
    fn read(workspace: &Workspace, path: PathBuf, known: Option<&(Stamp, String)>) -> Result<Option<Self>> {
        let absolute = workspace.root.join(&path);
        let metadata = match fs::symlink_metadata(&absolute) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            other => other?,
        };
        let (stamp, is_link) = (Stamp::of(&metadata), metadata.is_symlink());
        let id = match known.filter(|(then, _)| *then == stamp) {
            Some((_, id)) => id.clone(),
            None if is_link => content_id(workspace, fs::read_link(&absolute)?.as_os_str().as_encoded_bytes()),
            None if metadata.is_file() => blob_id(workspace, stamp.size, File::open(&absolute)?)?,
            None => return Ok(None),
        };
        Ok(Some(Self { path, id, is_link, stamp }))
    }
}

pub(crate) fn content_id(workspace: &Workspace, content: &[u8]) -> String {
    blob_id(workspace, content.len() as u64, content).expect("reading memory does not fail")
}

fn blob_id(workspace: &Workspace, size: u64, content: impl Read) -> Result<String> {
    fn hash<D: Digest>(size: u64, mut content: impl Read) -> Result<String> {
        let mut digest = D::new_with_prefix(format!("blob {size}\0"));
        let mut chunk = [0; 1 << 15];
        while let length @ 1.. = content.read(&mut chunk)? {
            digest.update(&chunk[..length]);
        }
        Ok(hex::encode(digest.finalize()))
    }
    match workspace.git.as_ref().is_some_and(|git| git.sha256) {
        true => hash::<Sha256>(size, content),
        false => hash::<Sha1>(size, content),
    }
}

/// Lists nested repositories too, since git shows none of the edits inside them.
fn versioned(git: &Git, prefix: &Path, submodules: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let listed = git.files()?;
    let folders = listed.iter().filter(|file| file.tracked).flat_map(|file| file.path.ancestors());
    let mut stores: HashMap<&Path, bool> = folders.collect::<HashSet<_>>().into_iter().map(|f| (f, false)).collect();
    let mut paths = Vec::new();
    for Listed { path, tracked, folder } in &listed {
        let absolute = git.root.join(path);
        let mut folders = path.ancestors().filter(|folder| folder.parent().is_some());
        let unignored_store =
            !tracked && folders.any(|f| *stores.entry(f).or_insert_with(|| is_store(&git.root.join(f))));
        if unignored_store || path.starts_with(".diffmut") {
            continue;
        }
        let nested = *folder && absolute.join(".git").exists();
        match nested.then(|| Git::discover(&absolute)).transpose()?.flatten().filter(|inner| inner.root != git.root) {
            Some(inner) => {
                submodules.extend(tracked.then(|| prefix.join(path).to_string_lossy().into_owned()));
                paths.extend(versioned(&inner, &prefix.join(path), submodules)?);
            }
            None => paths.push(prefix.join(path)),
        }
    }
    Ok(paths)
}

fn scanned(root: &Path) -> Result<Vec<PathBuf>> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).require_git(false).parents(false).git_global(false).ignore(false);
    walk.filter_entry(|found| !found.file_type().is_some_and(|kind| kind.is_dir()) || !is_store(found.path()));
    let relative = walk.build().flatten().filter_map(|found| Some(found.path().strip_prefix(root).ok()?.to_owned()));
    let paths: Vec<_> = relative.take(MOST_FILES_WITHOUT_GIT + 1).collect();
    ensure!(
        paths.len() <= MOST_FILES_WITHOUT_GIT,
        "{} is no git repository and has over {MOST_FILES_WITHOUT_GIT} files; run diffmut in the project's folder",
        root.display()
    );
    Ok(paths)
}
