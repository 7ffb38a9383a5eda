//! The content of the working tree at one moment: the head of every change, and what evidence is pinned to.
//!
//! Files are hashed here, as git would, so that no index flag, filter or attribute has a say.

mod manifest;
mod stamps;

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use diffmut_runners::{Stamp, is_store};
use rayon::prelude::*;
use sha1::Sha1;
use sha2::{Digest, Sha256};

pub(crate) use self::manifest::Manifest;
use self::stamps::Known;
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
    pub manifest: Manifest,
}

impl Snapshot {
    pub fn take(workspace: &Workspace) -> Result<Self> {
        let mut files = Vec::new();
        let (manifest, submodules) = survey(workspace, |path, &Known { name, id, stamp, is_link }| {
            files.push((name.to_owned(), Entry { path: path.into(), id: id.into(), is_link, stamp }));
        })?;
        Ok(Self { files: files.into_iter().collect(), submodules, manifest })
    }

    pub fn fingerprint(&self) -> String {
        self.manifest.fingerprint.clone()
    }

    /// The paths that were added, removed or edited.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        self.manifest.changes(&other.manifest).into_iter().map(|(path, _)| path.to_owned()).collect()
    }
}

impl Manifest {
    /// The working tree's, without the cost of an entry for each file.
    pub fn take(workspace: &Workspace) -> Result<Self> {
        Ok(survey(workspace, |_, _| {})?.0)
    }
}

/// Visits each file in the order of the names, and gives their manifest and the submodules.
fn survey(workspace: &Workspace, mut visit: impl FnMut(&Path, &Known)) -> Result<(Manifest, Vec<String>)> {
    let memory = workspace.memory("stamps")?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs() as i64;
    let (mut submodules, mut remembered) = (Vec::new(), Vec::new());
    // Listing the files and looking at the known ones take about as long, so they go side by side.
    let (paths, known) = std::thread::scope(|scope| {
        let listing = scope.spawn(|| paths_by_name(workspace, &mut submodules));
        remembered = fs::read(&memory).unwrap_or_default();
        let known = stamps::unchanged(&workspace.root, &remembered);
        (listing.join().expect("listing does not panic"), known)
    });
    let (paths, mut known) = (paths?, known.iter().peekable());
    let (mut files, mut unread) = (Vec::with_capacity(paths.len()), Vec::new());
    for path in &paths {
        let name = path.as_os_str().as_encoded_bytes();
        while known.next_if(|file| file.name.as_bytes() < name).is_some() {}
        let file = known.next_if(|file| file.name.as_bytes() == name);
        unread.extend(file.is_none().then_some((files.len(), path)));
        files.push(file);
    }
    let read = |&(_, path): &(usize, &PathBuf)| {
        let entry = Entry::read(workspace, path.clone()).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(entry.map(|entry| (path.to_string_lossy().into_owned(), entry)))
    };
    let entries: Vec<_> = unread.par_iter().map(read).collect::<Result<_>>()?;
    let read: Vec<_> = entries.iter().map(|entry| entry.as_ref().map(|(name, file)| Known::of(name, file))).collect();
    unread.iter().zip(&read).for_each(|((at, _), file)| files[*at] = file.as_ref());
    let is_settled = |file: &&Known| file.stamp.changed.0 + UNSETTLED_SECONDS < now;
    if read.iter().flatten().any(|file| is_settled(&file)) {
        let _ = write_atomically(&memory, &stamps::encode(files.iter().flatten().copied().filter(is_settled)));
    }
    paths.iter().zip(&files).for_each(|(path, file)| file.iter().for_each(|file| visit(path, file)));
    Ok((Manifest::of(files.iter().flatten().map(|file| (file.name, file.id))), submodules))
}

fn paths_by_name(workspace: &Workspace, submodules: &mut Vec<String>) -> Result<Vec<PathBuf>> {
    let mut paths = match &workspace.git {
        Some(git) => versioned(git, Path::new(""), submodules)?,
        None => scanned(&workspace.root)?,
    };
    paths.sort_by(|a, b| a.to_string_lossy().cmp(&b.to_string_lossy()));
    // Git lists a file with a conflict once for each side.
    paths.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
    Ok(paths)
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
