//! Which files changed, and what each held before.

mod base;
mod classify;
mod patch;
mod renames;

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};

pub(crate) use self::base::Base;
pub(crate) use self::classify::{Class, Classifier};
use crate::git::Git;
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
enum Earlier {
    Absent,
    Blob(String),
    Content(Vec<u8>),
}

pub(crate) fn changed_files(
    workspace: &Workspace,
    scope: &Scope,
    base: &Base,
    snapshot: &Snapshot,
    classifier: &Classifier,
) -> Result<Vec<ChangedFile>> {
    let earlier = match (scope, &workspace.git, &base.commit) {
        (Scope::Patch(diff), ..) => patch::earlier_versions(&workspace.root, diff)?,
        (_, Some(git), Some(commit)) => differences(workspace, snapshot, base_tree(git, commit, "")?),
        _ => differences(workspace, snapshot, BTreeMap::new()),
    };
    let mut files = Vec::new();
    let mut blobs = Vec::new();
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
            Earlier::Blob(id) if is_code && !matches!(class, Class::Submodule) => blobs.push((files.len(), id)),
            Earlier::Content(content) => old = Some(content),
            _ => {}
        }
        let class = if is_code || !class.is_code() { class } else { Class::NotCode };
        files.push(ChangedFile { path, class, renamed_from: None, existed, exists, old, new: new.transpose()? });
    }
    if let Some(git) = &workspace.git {
        let ids: Vec<_> = blobs.iter().map(|(_, id)| id.as_str()).collect();
        for ((index, _), content) in blobs.iter().zip(git.objects(&ids)?) {
            let path = &files[*index].path;
            let content = content.with_context(|| format!("git lacks the base's {path}; run `git fetch --refetch`"))?;
            files[*index].old = Some(content);
        }
    }
    renames::pair(&mut files);
    files.iter_mut().for_each(|file| file.class = classifier.by_content(file));
    Ok(files)
}

/// Each file's id. A submodule that is checked out is opened, so that edits inside it are seen.
fn base_tree(git: &Git, commit: &str, prefix: &str) -> Result<BTreeMap<String, String>> {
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
        // Git may have converted the line ends on checkout.
        let only_line_ends = |id: &String| {
            let text =
                (entry.stamp.size <= LARGEST_COMPARED).then(|| fs::read_to_string(workspace.root.join(&entry.path)));
            text.and_then(Result::ok)
                .is_some_and(|text| content_id(workspace, text.replace("\r\n", "\n").as_bytes()) == *id)
        };
        match base.remove(path) {
            Some(id) if id == entry.id || only_line_ends(&id) => {}
            earlier => _ = changed.insert(path.clone(), earlier.map_or(Earlier::Absent, Earlier::Blob)),
        }
    }
    changed.extend(base.into_iter().map(|(path, id)| (path, Earlier::Blob(id))));
    changed
}
