//! Which test last killed each mutant. It only ever says what to try first.

use std::collections::HashMap;
use std::path::PathBuf;

use super::Judgement;
use crate::store::write_atomically;

const MOST_REMEMBERED: usize = 50_000;

pub(crate) struct History {
    file: PathBuf,
    killers: HashMap<String, String>,
}

impl History {
    pub fn load(file: PathBuf) -> Self {
        let stored = std::fs::read(&file).ok().and_then(|json| serde_json::from_slice(&json).ok());
        Self { file, killers: stored.filter(|all: &HashMap<_, _>| all.len() < MOST_REMEMBERED).unwrap_or_default() }
    }

    pub(super) fn killer(&self, mutant: &str) -> Option<&String> {
        self.killers.get(mutant)
    }

    pub(super) fn learn(&mut self, judgements: &HashMap<String, Judgement>) {
        let kills = judgements.iter().filter_map(|(id, judgement)| Some((id.clone(), judgement.killed_by.clone()?)));
        self.killers.extend(kills);
    }

    pub fn save(&self) {
        if let Ok(json) = serde_json::to_vec(&self.killers) {
            let _ = write_atomically(&self.file, &json);
        }
    }
}
