//! `--diff FILE`: undoes a unified diff in memory, to learn what the files held before it.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::Result;
use diffy::Line;
use diffy::patch_set::{FileOperation, FilePatch, ParseOptions, PatchSet};

use super::Earlier;
use crate::settings::Misuse;

pub(super) fn earlier_versions(root: &Path, diff: &[u8]) -> Result<BTreeMap<String, Earlier>> {
    // Line ends mean nothing to the comparison, and an editor may have changed the diff's.
    let mut diff = without_returns(diff.strip_prefix("\u{feff}".as_bytes()).unwrap_or(diff));
    // A shell's `$(…)` drops the last.
    diff.extend(diff.last().is_some_and(|last| *last != b'\n').then_some(b'\n'));
    let from_git = diff.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"diff --git "));
    let options = if from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() };
    let unreadable = |error| Misuse(format!("the diff cannot be read ({error}); make it with `git diff`"));
    let patches: Vec<_> = PatchSet::parse_bytes(&diff, options).collect::<Result<_, _>>().map_err(unreadable)?;
    if patches.is_empty() {
        return Err(Misuse("the diff names no file; make it with `git diff`".into()).into());
    }
    if let Some(fault) = unread(&diff, &patches) {
        return Err(Misuse(format!("the diff is damaged: {fault}; make it again with `git diff`")).into());
    }
    let mut earlier = BTreeMap::new();
    // A series of patches may edit one file several times.
    for patch in patches.iter().rev() {
        undo(root, patch, &mut earlier)?;
    }
    Ok(earlier)
}

/// The parser passes over what it does not know, and a hunk that it passed over would go unjudged.
fn unread(diff: &[u8], patches: &[FilePatch<[u8]>]) -> Option<&'static str> {
    let hunks = || patches.iter().filter_map(|patch| patch.patch().as_text()).flat_map(diffy::Patch::hunks);
    let is_insertion = |line: &&Line<[u8]>| matches!(line, Line::Insert(text) if !text.starts_with(b"++"));
    let (mut headers, mut insertions, mut in_message) = (0, 0, true);
    for line in diff.split(|&byte| byte == b'\n') {
        // The message of a mailed patch may hold anything.
        in_message =
            (in_message || line.starts_with(b"From ")) && !line.starts_with(b"diff ") && !line.starts_with(b"--- ");
        headers += usize::from(!in_message && line.starts_with(b"@@ "));
        insertions += usize::from(!in_message && line.starts_with(b"+") && !line.starts_with(b"+++"));
    }
    let is_hollow = |patch: &FilePatch<[u8]>| {
        let no_lines = patch.patch().as_text().is_some_and(|text| text.hunks().is_empty());
        no_lines && patch.operation().is_modify() && patch.old_mode() == patch.new_mode()
    };
    if headers > hunks().count() || insertions > hunks().flat_map(|hunk| hunk.lines()).filter(is_insertion).count() {
        return Some("some of its lines belong to no file or hunk");
    }
    patches.iter().any(is_hollow).then_some("it names a file but no edit")
}

fn undo(root: &Path, patch: &FilePatch<[u8]>, earlier: &mut BTreeMap<String, Earlier>) -> Result<()> {
    let locate = |name: &[u8]| locate(root, &String::from_utf8_lossy(name));
    let (from, to) = match patch.operation() {
        FileOperation::Create(name) | FileOperation::Copy { to: name, .. } => (None, Some(locate(name)?)),
        FileOperation::Delete(name) => (Some(locate(name)?), None),
        FileOperation::Modify { modified, .. } => (Some(locate(modified)?), Some(locate(modified)?)),
        FileOperation::Rename { from, to } => (Some(locate(from)?), Some(locate(to)?)),
    };
    let mismatch =
        |name: &str| Misuse(format!("the working tree's {name} is not what the diff makes; apply the diff first"));
    let later = match &to {
        Some(name) => match earlier.insert(name.clone(), Earlier::Absent) {
            Some(Earlier::Content(content)) => content,
            _ => without_returns(&std::fs::read(root.join(name)).map_err(|_| mismatch(name))?),
        },
        None => Vec::new(),
    };
    let Some(from) = from else { return Ok(()) };
    let content = match patch.patch().as_text() {
        Some(text) => diffy::apply_bytes(&later, &text.reverse()).map_err(|_| mismatch(&from))?,
        // Git shows no lines of what it takes for binary, so all of such a file counts as new.
        None => Vec::new(),
    };
    earlier.insert(from, Earlier::Content(content));
    Ok(())
}

/// The path from the root, with or without the diff's `a/` or `b/`.
fn locate(root: &Path, name: &str) -> Result<String> {
    let name = name.trim_start_matches("./");
    let stripped = name
        .split_once('/')
        .filter(|(prefix, rest)| !root.join(name).exists() && (prefix.len() == 1 || root.join(rest).exists()));
    let path = stripped.map_or(name, |(_, rest)| rest);
    if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_))) {
        return Err(Misuse(format!("the diff names {name}, which is not a path from the repository's root")).into());
    }
    Ok(path.to_owned())
}

pub(crate) fn without_returns(text: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(text.len());
    for &byte in text {
        while byte == b'\n' && out.pop_if(|last| *last == b'\r').is_some() {}
        out.push(byte);
    }
    out
}
