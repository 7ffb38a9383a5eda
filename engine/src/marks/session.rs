//! What the gate remembers of one session.

use std::cmp::Reverse;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Mark, now_ms};
use crate::state::State;

const KEPT_SESSIONS: usize = 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Session {
    pub id: String,
    pub mark: Mark,
    seen_ms: u64,
    /// Holds in a row.
    pub holds: usize,
    /// The trees at which `warn` has held.
    pub held_at: Vec<String>,
    /// The stop that was last held, and when.
    pub last_hold: Option<(String, u64)>,
    /// Whether a turn tried to end and has not been settled.
    pub unsettled: bool,
    /// The tree at which this turn began, as far as is known.
    pub turn_began_at: Option<String>,
    /// The unverified tree that the user was last told of.
    pub told_of: Option<String>,
    pub verifiers: Vec<Verifier>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Verifier {
    pub id: String,
    pub seen_ms: u64,
    pub runs: usize,
}

/// An id comes from outside, so it never becomes part of a path.
fn file(id: &str) -> String {
    format!("sessions/{}.json", hex::encode(&Sha256::digest(id)[..12]))
}

impl Session {
    pub fn new(id: &str, mark: Mark) -> Self {
        let (held_at, last_hold, turn_began_at, told_of, verifiers) = Default::default();
        let (id, seen_ms) = (id.to_owned(), now_ms());
        Self { id, mark, seen_ms, holds: 0, held_at, last_hold, unsettled: false, turn_began_at, told_of, verifiers }
    }

    pub fn named(state: &State, id: &str) -> Option<Self> {
        Self::read(state, &file(id))
    }

    fn read(state: &State, file: &str) -> Option<Self> {
        state.read(file).ok().flatten().filter(|session: &Self| session.mark.is_whole(state))
    }

    fn all(state: &State) -> Vec<Self> {
        let names = state.list("sessions").filter(|name| name.ends_with(".json"));
        names.filter_map(|name| Self::read(state, &format!("sessions/{name}"))).collect()
    }

    pub fn newest_mark(state: &State) -> Option<Mark> {
        Self::all(state).into_iter().map(|session| session.mark).max_by_key(|mark| mark.made_ms)
    }

    pub fn save(&mut self, state: &State) -> Result<()> {
        self.seen_ms = now_ms();
        state.write(&file(&self.id), self)
    }

    /// Gives those that are left.
    pub(super) fn prune(state: &State) -> Vec<Self> {
        let mut sessions = Self::all(state);
        sessions.sort_by_key(|session| Reverse(session.seen_ms));
        for old in sessions.split_off(sessions.len().min(KEPT_SESSIONS)) {
            let _ = std::fs::remove_file(state.folder.join(file(&old.id)));
        }
        sessions
    }
}
