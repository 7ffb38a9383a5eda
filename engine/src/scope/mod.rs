//! Which files changed, and what each held before.

mod base;
mod classify;
mod event;
mod javascript;
mod patch;
mod renames;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

pub(crate) use self::base::{Base, default_branch};
pub(crate) use self::classify::{Class, Classifier};
pub(crate) use self::patch::without_returns;
use crate::git::Git;
use crate::marks::blobs;
use crate::snapshot::{Snapshot, content_id};
use crate::workspace::Workspace;

/// A larger file is not compared line by line with its earlier self.
const LARGEST_COMPARED: u64 = 16 << 20;

/// What to compare the working tree with.
#[derive(Clone, Debug, Default)]
pub enum Scope {
    /// The merge base with the default branch.
    #[default]
    Branch,
    /// The merge base with this revision.
    Base(String),
    /// The tree before this unified diff, which the working tree already holds.
    Patch(Vec<u8>),
    /// Nothing: every line counts as new.
    All,
    /// The mark of this session, or else the newest.
    Mark(Option<String>),
    /// The tree as it was last reviewed.
    Review,
}

#[derive(Debug)]
pub(crate) struct ChangedFile {
    pub path: String,
    pub class: Class,
    pub renamed_from: Option<String>,
    pub existed: bool,
    pub exists: bool,
    /// Both are only read for code.
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

/// A file's earlier version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Earlier {
    Absent,
    Blob(String),
    Content(Vec<u8>),
}

impl Earlier {
    pub fn of(id: Option<String>) -> Self {
        id.map_or(Self::Absent, Self::Blob)
    }

    /// Whether the file is still this version. Git may have converted its line ends on checkout.
    pub fn is_current(&self, workspace: &Workspace, path: &Path, present_id: Option<&str>) -> bool {
        let id = match self {
            Self::Absent => return present_id.is_none(),
            _ if present_id.is_none() => return false,
            Self::Blob(id) => id,
            Self::Content(content) => &content_id(workspace, content),
        };
        let only_line_ends = || {
            let path = workspace.root.join(path);
            let is_small = fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COMPARED);
            let text = is_small.then(|| fs::read_to_string(path).ok()).flatten();
            text.is_some_and(|text| content_id(workspace, text.replace("\r\n", "\n").as_bytes()) == *id)
        };
        present_id == Some(id) || only_line_ends()
    }
}

impl Classifier<'_> {
    /// The class of a file with this content, or of one that is yet to be written.
    pub fn of_version(&self, path: &str, content: Option<Vec<u8>>) -> Class {
        let (path, class, exists) = (path.to_owned(), self.by_path(path), content.is_some());
        let old = content.clone();
        self.by_content(&ChangedFile { path, class, renamed_from: None, existed: exists, exists, old, new: content })
    }
}

fn earlier_versions(
    workspace: &Workspace,
    scope: &Scope,
    base: &Base,
    snapshot: &Snapshot,
) -> Result<BTreeMap<String, Earlier>> {
    match (scope, &base.mark, workspace.git.as_ref().zip(base.commit.as_ref())) {
        (Scope::Patch(diff), ..) => patch::earlier_versions(&workspace.root, diff),
        (_, Some(mark), _) => mark.increment(workspace, &snapshot.manifest),
        (.., Some((git, commit))) => Ok(differences(workspace, snapshot, base_tree(git, commit, "")?)),
        _ => Ok(differences(workspace, snapshot, BTreeMap::new())),
    }
}

/// By path; `None` for a file that did not exist.
type Contents = BTreeMap<String, Option<Vec<u8>>>;

/// What every changed file held before, code or not.
pub(crate) fn earlier_contents(
    workspace: &Workspace,
    scope: &Scope,
    base: &Base,
    snapshot: &Snapshot,
) -> Result<Contents> {
    contents(workspace, earlier_versions(workspace, scope, base, snapshot)?)
}

/// A version that is no longer to be had is left out of the comparison, as if the file were new.
pub(crate) fn contents(workspace: &Workspace, versions: BTreeMap<String, Earlier>) -> Result<Contents> {
    let ids =
        versions.values().filter_map(|version| if let Earlier::Blob(id) = version { Some(&id[..]) } else { None });
    let mut found = blobs(workspace, &ids.collect::<Vec<_>>())?.into_iter();
    let mut content = |version| match version {
        Earlier::Absent => None,
        Earlier::Blob(_) => found.next().flatten(),
        Earlier::Content(content) => Some(content),
    };
    Ok(versions.into_iter().map(|(path, version)| (path, content(version))).collect())
}

pub(crate) fn changed_files(
    workspace: &Workspace,
    scope: &Scope,
    base: &Base,
    snapshot: &Snapshot,
    classifier: &Classifier,
) -> Result<Vec<ChangedFile>> {
    let earlier = earlier_versions(workspace, scope, base, snapshot)?;
    let mut files = Vec::new();
    let mut wanted = Vec::new();
    for (path, earlier) in earlier {
        let entry = snapshot.files.get(&path);
        let class = classifier.by_path(&path);
        let is_code = class.is_code() && entry.is_none_or(|entry| !entry.is_link);
        let new = entry.filter(|_| is_code).map(|entry| {
            let content = fs::read(workspace.root.join(&entry.path)).with_context(|| format!("cannot read {path}"))?;
            ensure!(content_id(workspace, &content) == entry.id, "{path} changed during the run; run diffmut again");
            Ok(content)
        });
        let (existed, exists) = (!matches!(earlier, Earlier::Absent), entry.is_some());
        let mut old = None;
        match earlier {
            Earlier::Blob(id) if is_code && !matches!(class, Class::Submodule) => wanted.push((files.len(), id)),
            Earlier::Content(content) => old = Some(content),
            _ => {}
        }
        let class = if is_code || !class.is_code() { class } else { Class::NotCode };
        files.push(ChangedFile { path, class, renamed_from: None, existed, exists, old, new: new.transpose()? });
    }
    let ids: Vec<_> = wanted.iter().map(|(_, id)| id.as_str()).collect();
    for ((index, _), content) in wanted.iter().zip(blobs(workspace, &ids)?) {
        // Where a mark's version is lost, all of the file is judged.
        let path = &files[*index].path;
        ensure!(content.is_some() || base.mark.is_some(), "git lacks the base's {path}; run `git fetch --refetch`");
        files[*index].old = content;
    }
    renames::pair(&mut files);
    files.iter_mut().for_each(|file| file.class = classifier.by_content(file));
    Ok(files)
}

/// Each file's id. A submodule that is checked out is opened, so that edits inside it are seen.
pub(crate) fn base_tree(git: &Git, commit: &str, prefix: &str) -> Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for entry in git.tree(commit)? {
        let path = format!("{prefix}{}", entry.path);
        if !entry.submodule {
            files.insert(path, entry.id);
        } else if let Ok(Some(inner)) = Git::discover(&git.root.join(&entry.path))
            && inner.root != git.root
        {
            files.extend(base_tree(&inner, &entry.id, &format!("{path}/")).unwrap_or_default());
        }
    }
    Ok(files)
}

fn differences(
    workspace: &Workspace,
    snapshot: &Snapshot,
    mut base: BTreeMap<String, String>,
) -> BTreeMap<String, Earlier> {
    let mut changed = BTreeMap::new();
    for (path, entry) in &snapshot.files {
        let earlier = Earlier::of(base.remove(path));
        if !earlier.is_current(workspace, &entry.path, Some(&entry.id)) {
            changed.insert(path.clone(), earlier);
        }
    }
    changed.extend(base.into_iter().map(|(path, id)| (path, Earlier::Blob(id))));
    changed
}
