//! Marks: earlier states of the working tree, from which an increment is measured.
//!
//! A mark adds no object or ref to the repository. It keeps the tree's manifest, and a copy of each text file that
//! was not committed; git has the rest.

mod arrivals;
mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub(crate) use self::session::{Session, Verifier};
use crate::scope::{Earlier, base_tree};
use crate::settings::{self, Settings};
use crate::snapshot::{Manifest, content_id};
use crate::state::State;
use crate::store::write_atomically;
use crate::workspace::Workspace;

const LARGEST_KEPT: u64 = 4 << 20;
const MOST_KEPT: u64 = 256 << 20;
const REVIEW: &str = "review.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub fingerprint: String,
    pub head: Option<String>,
    pub made_ms: u64,
    /// The text of `diffmut.toml`.
    settings: Option<String>,
    /// The newest entry of the log of `HEAD`.
    last_move: Option<String>,
    /// The ids of the files that were not committed, by path.
    uncommitted: BTreeMap<String, String>,
}

pub(crate) fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

impl Mark {
    /// Marks the working tree. An `earlier` mark on the same commit spares a listing of that commit.
    pub fn make(workspace: &Workspace, tree: &Manifest, earlier: Option<&Self>) -> Result<Self> {
        let state = State::of(workspace);
        let earlier = earlier.filter(|mark| mark.head == workspace.head);
        let (then, mut paths) = match earlier.and_then(|mark| Some((mark, mark.manifest(&state).ok()?))) {
            Some((mark, then)) => (then, mark.uncommitted.keys().map(String::as_str).collect()),
            None => (manifest_of(&committed(workspace, workspace.head.as_deref())?), BTreeSet::new()),
        };
        paths.extend(then.changes(tree).into_iter().map(|(path, _)| path));
        fs::create_dir_all(state.folder.join("blobs"))?;
        let (mut uncommitted, mut room) = (BTreeMap::new(), MOST_KEPT);
        for path in paths {
            let is_small = |file: fs::Metadata| file.is_file() && file.len() <= LARGEST_KEPT.min(room);
            if !fs::symlink_metadata(workspace.root.join(path)).is_ok_and(is_small) {
                continue;
            }
            let content = fs::read(workspace.root.join(path)).unwrap_or_default();
            if content.contains(&0) {
                continue;
            }
            let id = content_id(workspace, &content);
            let copy = state.folder.join("blobs").join(&id);
            if !copy.exists() {
                write_atomically(&copy, &content)?;
            }
            room = room.saturating_sub(content.len() as u64);
            uncommitted.insert(path.to_owned(), id);
        }
        let settings = fs::read(workspace.root.join(settings::FILE)).ok();
        let last_move = workspace.git.as_ref().and_then(|git| git.moves(1).pop()).map(|last| last.entry);
        let bare = Self::of(&state, tree, workspace.head.clone(), settings)?;
        Ok(Self { last_move, uncommitted, ..bare })
    }

    /// Marks a commit's tree, or an empty one.
    pub fn of_commit(workspace: &Workspace, commit: Option<String>) -> Result<Self> {
        let files = committed(workspace, commit.as_deref())?;
        let settings = files.get(settings::FILE).map(|id| blobs(workspace, &[id])).transpose()?;
        let settings = settings.and_then(|mut found| found.remove(0));
        Self::of(&State::of(workspace), &manifest_of(&files), commit, settings)
    }

    fn of(state: &State, manifest: &Manifest, head: Option<String>, settings: Option<Vec<u8>>) -> Result<Self> {
        manifest.save(&state.folder.join("trees"))?;
        let (fingerprint, settings) = (manifest.fingerprint.clone(), settings.as_deref().map(crate::plain_text));
        Ok(Self { fingerprint, head, made_ms: now_ms(), settings, last_move: None, uncommitted: BTreeMap::new() })
    }

    pub fn review(state: &State) -> Option<Self> {
        state.read(REVIEW).ok().flatten().filter(|mark: &Self| mark.is_whole(state))
    }

    pub fn save_as_review(&self, state: &State) -> Result<()> {
        state.write(REVIEW, self)?;
        sweep(state);
        Ok(())
    }

    fn is_whole(&self, state: &State) -> bool {
        state.folder.join("trees").join(&self.fingerprint).exists()
    }

    fn manifest(&self, state: &State) -> Result<Manifest> {
        let advice = || format!("a mark is damaged; delete {} and start a new session", state.folder.display());
        Manifest::load(&state.folder.join("trees"), &self.fingerprint).with_context(advice)
    }

    /// Settings that were broken at the mark judge nothing, so the mended ones stand in.
    pub fn settings(&self, workspace: &Workspace) -> Result<Settings> {
        let source = format!("{} at the mark", settings::FILE);
        Settings::parse(self.settings.clone().map(String::into_bytes), source)
            .or_else(|_| Settings::load(workspace, None))
    }

    /// What was changed here since the mark, with each file's earlier version. What came from elsewhere is left out.
    pub fn increment(&self, workspace: &Workspace, tree: &Manifest) -> Result<BTreeMap<String, Earlier>> {
        if tree.fingerprint == self.fingerprint {
            return Ok(BTreeMap::new());
        }
        let manifest = self.manifest(&State::of(workspace))?;
        let changes = manifest.changes(tree).into_iter();
        let mut earlier = changes.map(|(path, id)| (path.to_owned(), Earlier::of(id.map(String::from)))).collect();
        arrivals::discount(workspace, self, &mut earlier)?;
        let present: BTreeMap<_, _> = tree.files().filter(|(path, _)| earlier.contains_key(*path)).collect();
        earlier.retain(|path, version| !version.is_current(workspace, path.as_ref(), present.get(&**path).copied()));
        Ok(earlier)
    }
}

fn manifest_of(files: &BTreeMap<String, String>) -> Manifest {
    Manifest::of(files.iter().map(|(path, id)| (path.as_str(), id.as_str())))
}

fn committed(workspace: &Workspace, commit: Option<&str>) -> Result<BTreeMap<String, String>> {
    workspace.git.as_ref().zip(commit).map_or(Ok(BTreeMap::new()), |(git, commit)| base_tree(git, commit, ""))
}

/// The content for each id, from the marks' copies or from git; `None` where neither has it.
pub(crate) fn blobs(workspace: &Workspace, ids: &[&str]) -> Result<Vec<Option<Vec<u8>>>> {
    let folder = State::of(workspace).folder.join("blobs");
    let mut found: Vec<_> = ids.iter().map(|id| fs::read(folder.join(id)).ok()).collect();
    if let Some(git) = &workspace.git {
        let (places, wanted): (Vec<_>, Vec<_>) = found.iter_mut().zip(ids).filter(|(copy, _)| copy.is_none()).unzip();
        places.into_iter().zip(git.objects(&wanted)?).for_each(|(place, content)| *place = content);
    }
    Ok(found)
}

/// Removes the oldest sessions, and whatever no mark needs. The caller holds the lock.
pub(crate) fn sweep(state: &State) {
    let marks: Vec<_> =
        Session::prune(state).into_iter().map(|session| session.mark).chain(Mark::review(state)).collect();
    let needed: BTreeSet<_> =
        marks.iter().flat_map(|mark| mark.uncommitted.values().chain([&mark.fingerprint])).collect();
    for folder in ["trees", "blobs"] {
        for name in state.list(folder).filter(|name| !needed.contains(name)) {
            let _ = fs::remove_file(state.folder.join(folder).join(name));
        }
    }
}
