//! What of the checkout goes into a copy: every versioned file, and the ignored files that tests may need.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use crate::mirror::{Entry, Stamp};

/// An ignored file or folder past either bound is data or a build, and stays out.
const MOST_IGNORED_BYTES: u64 = 256 << 20;
const MOST_IGNORED_FILES: usize = 20_000;

const STORES: &[&str] = &[
    ".diffmut",
    ".git",
    ".hypothesis",
    ".mypy_cache",
    ".nox",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    "__pycache__",
    "node_modules",
];

/// A folder of installed dependencies or cached results, or another checkout, which no change is made of.
pub fn is_store(folder: &Path) -> bool {
    let named = folder.file_name().is_some_and(|name| STORES.iter().any(|store| name == *store));
    let marks = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
    named || marks.iter().any(|mark| folder.join(mark).exists()) || folder.join(".git").is_file()
}

pub struct Tree {
    pub root: PathBuf,
    pub(crate) entries: BTreeMap<PathBuf, Entry>,
    /// Ignored paths that were too large to copy.
    pub left_out: Vec<PathBuf>,
    /// Variables that tests must not see.
    pub hidden_variables: Vec<String>,
    /// Further places that tests may write to; `None` leaves them unconfined.
    pub writable: Option<Vec<PathBuf>>,
}

impl Tree {
    /// `files` are relative to `root`, as are the ignored paths in `linked`, which are linked and not copied.
    pub fn survey<'a>(root: &Path, files: impl Iterator<Item = &'a Path>, linked: &[PathBuf]) -> Result<Self> {
        let versioned: HashSet<_> = files.flat_map(Path::ancestors).collect();
        let (entries, left_out, hidden_variables) = Default::default();
        let mut tree = Self { root: root.into(), entries, left_out, hidden_variables, writable: None };
        let mut walk = WalkDir::new(root).min_depth(1).into_iter();
        while let Some(found) = walk.next() {
            let Ok(found) = found else { continue };
            let path = found.path().strip_prefix(root)?;
            if versioned.contains(path) {
                tree.entries.extend(tree.entry(&found).with_context(|| format!("cannot read {}", path.display()))?);
                continue;
            }
            if found.file_name() != ".git" && !linked.iter().any(|link| link == path) {
                tree.add_ignored(found.path());
            }
            if found.file_type().is_dir() {
                walk.skip_current_dir();
            }
        }
        for link in linked.iter().filter(|link| link.is_relative() && !versioned.contains(link.as_path())) {
            tree.entries.retain(|path, _| !path.starts_with(link));
            tree.entries.insert(link.clone(), Entry::Link(root.join(link)));
        }
        Ok(tree)
    }

    /// Adds a file that exists in copies only.
    pub fn add(&mut self, path: impl Into<PathBuf>, content: Vec<u8>) {
        self.entries.insert(path.into(), Entry::bytes(content));
    }

    fn add_ignored(&mut self, top: &Path) {
        let walk = WalkDir::new(top).follow_root_links(false).into_iter();
        let wanted = walk.filter_entry(|found| !found.file_type().is_dir() || !is_store(found.path())).flatten();
        let readable = wanted.filter(|found| rustix::fs::access(found.path(), rustix::fs::Access::READ_OK).is_ok());
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for (path, entry) in readable.filter_map(|found| self.entry(&found).ok().flatten()) {
            bytes += if let Entry::File { stamp, .. } = &entry { stamp.size } else { 0 };
            entries.push((path, entry));
            if bytes > MOST_IGNORED_BYTES || entries.len() > MOST_IGNORED_FILES {
                return self.left_out.extend(top.strip_prefix(&self.root).map(Path::to_owned));
            }
        }
        self.entries.extend(entries);
    }

    fn entry(&self, found: &walkdir::DirEntry) -> Result<Option<(PathBuf, Entry)>> {
        let path = found.path().strip_prefix(&self.root)?;
        let entry = match found.file_type() {
            kind if kind.is_dir() => Entry::Folder,
            kind if kind.is_symlink() => Entry::Link(self.link_target(path, fs::read_link(found.path())?)),
            kind if kind.is_file() => {
                Entry::File { source: found.path().into(), stamp: Stamp::of(&found.path().symlink_metadata()?) }
            }
            _ => return Ok(None),
        };
        Ok(Some((path.into(), entry)))
    }

    /// A link into the checkout must lead into the copy, and one out of it to the same place as before.
    fn link_target(&self, link: &Path, target: PathBuf) -> PathBuf {
        let folder = link.parent().unwrap_or(Path::new(""));
        let Ok(resolved) = self.root.join(folder).join(&target).canonicalize() else { return target };
        let climb = target.components().take_while(|part| *part == Component::ParentDir).count();
        match resolved.strip_prefix(&self.root) {
            Ok(_) if target.is_relative() && climb <= folder.components().count() => target,
            Ok(inside) => folder.components().map(|_| Path::new("..")).chain([Path::new("."), inside]).collect(),
            Err(_) => resolved,
        }
    }
}
