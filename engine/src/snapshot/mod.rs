//! The content of the working tree at one moment: the head of every change, and what evidence is pinned to.
//!
//! Files are hashed here, as git would, so that no index flag, filter or attribute has a say.

mod manifest;
mod stamps;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use diffmut_runners::{Stamp, is_store};
use rayon::prelude::*;
use sha1::Sha1;
use sha2::{Digest, Sha256};

pub(crate) use self::manifest::Manifest;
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

pub(crate) struct Snapshot {
    /// By path from the root.
    pub files: BTreeMap<String, Entry>,
    pub submodules: Vec<String>,
    manifest: OnceLock<Manifest>,
}

impl Snapshot {
    pub fn take(workspace: &Workspace) -> Result<Self> {
        let memory = workspace.memory("stamps")?;
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() as i64;
        let (mut submodules, mut remembered) = (Vec::new(), Vec::new());
        // Listing the files and looking at the known ones take about as long, so they go side by side.
        let (listed, known) = std::thread::scope(|scope| {
            let listing = scope.spawn(|| named_paths(workspace, &mut submodules));
            remembered = fs::read(&memory).unwrap_or_default();
            let known = stamps::unchanged(&workspace.root, &remembered);
            (listing.join().expect("listing does not panic"), known)
        });
        let listed = listed?;
        let (mut known, mut unread) = (known.into_iter().peekable(), Vec::new());
        let mut files = Vec::with_capacity(listed.len());
        for (name, path) in listed {
            while known.next_if(|file| file.name < name.as_str()).is_some() {}
            match known.next_if(|file| file.name == name) {
                Some(file) => {
                    files.push((name, Entry { path, id: file.id.into(), is_link: file.is_link, stamp: file.stamp }))
                }
                None => unread.push((name, path)),
            }
        }
        let read = |(name, path): (String, PathBuf)| {
            let entry = Entry::read(workspace, path).with_context(|| format!("cannot read {name}"));
            entry.transpose().map(|entry| entry.map(|entry| (name, entry)))
        };
        let read: Vec<_> = unread.into_par_iter().filter_map(read).collect::<Result<_>>()?;
        let is_settled = |file: &Entry| file.stamp.changed.0 + UNSETTLED_SECONDS < now;
        let learnt = read.iter().any(|(_, file)| is_settled(file));
        let mut files = BTreeMap::from_iter(files);
        files.extend(read);
        if learnt {
            let _ = write_atomically(&memory, &stamps::encode(files.iter().filter(|(_, file)| is_settled(file))));
        }
        Ok(Self { files, submodules, manifest: OnceLock::new() })
    }

    pub fn manifest(&self) -> &Manifest {
        self.manifest.get_or_init(|| Manifest::of(self.files.iter().map(|(name, file)| (name, &file.id))))
    }

    pub fn fingerprint(&self) -> String {
        self.manifest().fingerprint.clone()
    }

    /// The paths that were added, removed or edited.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        self.manifest().changes(other.manifest()).into_iter().map(|(path, _)| path.to_owned()).collect()
    }
}

/// In the order of the names, each once.
fn named_paths(workspace: &Workspace, submodules: &mut Vec<String>) -> Result<Vec<(String, PathBuf)>> {
    let paths = match &workspace.git {
        Some(git) => versioned(git, Path::new(""), submodules)?,
        None => scanned(&workspace.root)?,
    };
    let mut named: Vec<_> = paths.into_iter().map(|path| (path.to_string_lossy().into_owned(), path)).collect();
    named.sort_by(|a, b| a.0.cmp(&b.0));
    named.dedup_by(|a, b| a.1.as_os_str() == b.1.as_os_str());
    Ok(named)
}

impl Entry {
    /// `None` for what is gone, or is neither a file nor a link.
    fn read(workspace: &Workspace, path: PathBuf) -> Result<Option<Self>> {
        let absolute = workspace.root.join(&path);
        let metadata = match fs::symlink_metadata(&absolute) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            other => other?,
        };
        let (stamp, is_link) = (Stamp::of(&metadata), metadata.is_symlink());
        let id = match metadata.is_file() {
            true => blob_id(workspace, stamp.size, File::open(&absolute)?)?,
            false if is_link => content_id(workspace, fs::read_link(&absolute)?.as_os_str().as_encoded_bytes()),
            false => return Ok(None),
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
    let (tracked, untracked): (Vec<_>, Vec<_>) = git.files()?.into_iter().partition(|file| file.tracked);
    let holds_tracked = |folder: &Path| {
        let start = [folder.as_os_str().as_encoded_bytes(), b"/"].concat();
        let next = tracked.partition_point(|file| file.path.as_os_str().as_encoded_bytes() < &start[..]);
        tracked.get(next).is_some_and(|file| file.path.starts_with(folder))
    };
    let mut stores = HashMap::new();
    let mut is_unignored_store = |folder: &Path| {
        *stores.entry(folder.to_owned()).or_insert_with(|| !holds_tracked(folder) && is_store(&git.root.join(folder)))
    };
    let in_no_store =
        |file: &Listed| !file.path.ancestors().filter(|f| f.parent().is_some()).any(&mut is_unignored_store);
    let untracked: Vec<_> = untracked.into_iter().filter(in_no_store).collect();
    let mut paths = Vec::with_capacity(tracked.len() + untracked.len());
    for Listed { path, tracked, folder } in tracked.into_iter().chain(untracked) {
        if path.as_os_str().as_encoded_bytes().starts_with(b".diffmut/") {
            continue;
        }
        let nested = folder.then(|| git.root.join(&path)).filter(|absolute| absolute.join(".git").exists());
        let path = if prefix.as_os_str().is_empty() { path } else { prefix.join(path) };
        match nested.as_deref().map(Git::discover).transpose()?.flatten().filter(|inner| inner.root != git.root) {
            Some(inner) => {
                submodules.extend(tracked.then(|| path.to_string_lossy().into_owned()));
                paths.extend(versioned(&inner, &path, submodules)?);
            }
            None => paths.push(path),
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
