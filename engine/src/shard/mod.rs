//! One machine's share of a run. Only `merge` can make a pass of the shares.

mod merge;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::merge::merge;
use crate::change::Change;
use crate::evidence::{Check, CheckStatus, Evidence, SCHEMA};
use crate::snapshot::{Entry, Manifest, Snapshot};
use crate::workspace::Workspace;

const CHECK: &str = "shards";
const MOST_SHARDS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Shard {
    /// From one.
    pub number: usize,
    pub count: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ShardRecord {
    #[serde(flatten)]
    pub shard: Shard,
    /// The fingerprint of the tree without any shard's output.
    pub tree: String,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number) && shard.count <= MOST_SHARDS)
            .ok_or(format!("give K/N, such as 2/4, with K from 1 to N and N up to {MOST_SHARDS}"))
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    /// The entry points and the declared checks cannot be dealt out, so one shard takes them all.
    pub(crate) fn runs_whole_checks(self) -> bool {
        self.number == 1
    }

    /// Drops the other shards' mutants. What a mutant costs goes with its operator and its neighbourhood, so they are
    /// dealt in turn, operator by operator and in source order. Waived ones cost nothing, and every shard lists them.
    pub(crate) fn narrow(self, change: &mut Change) {
        let mut deck: Vec<_> = change.mutants().map(|(.., mutant)| mutant).filter(|m| m.waiver.is_none()).collect();
        deck.sort_by_key(|mutant| mutant.operator);
        let hand: HashSet<_> = deck.iter().skip(self.number - 1).step_by(self.count).map(|m| m.id.clone()).collect();
        for analysis in change.files.iter_mut().flat_map(|file| &mut file.analysis) {
            analysis.mutants.retain(|mutant| mutant.waiver.is_some() || hand.contains(&mutant.id));
        }
    }

    /// Says that this is only a part, by a check that it cannot pass.
    pub(crate) fn mark(self, evidence: &mut Evidence, workspace: &Workspace, snapshot: &Snapshot) {
        evidence.shard = Some(ShardRecord { shard: self, tree: tree_without_shards(workspace, snapshot) });
        let judged_none = evidence.mutants.is_empty();
        for check in evidence.checks.iter_mut().filter(|check| check.id == "mutants" && judged_none) {
            check.summary = "this shard has no mutant".into();
        }
        let reason = format!("this is only shard {self}; give the JSON of all {} to `diffmut merge`", self.count);
        let check = Check::built_in(CHECK, CheckStatus::Unknown, format!("only shard {self}"));
        evidence.checks.push(Check { reasons: vec![reason], ..check });
    }
}

/// Evidence, or the empty file that a shell has made to hold it.
fn is_shard_output(workspace: &Workspace, file: &Entry) -> bool {
    let starts_as_evidence = || {
        let mut start = Vec::new();
        let read = File::open(workspace.root.join(&file.path)).and_then(|file| file.take(64).read_to_end(&mut start));
        read.is_ok() && crate::plain_text(&start).contains(&format!("\"{SCHEMA}\""))
    };
    let is_json = !file.is_link && file.path.extension().is_some_and(|extension| extension == "json");
    is_json && (file.stamp.size == 0 || starts_as_evidence())
}

/// Jobs write their shards into the checkout, and download them there.
fn tree_without_shards(workspace: &Workspace, snapshot: &Snapshot) -> String {
    let files: Vec<_> = snapshot.files.iter().filter(|(_, file)| !is_shard_output(workspace, file)).collect();
    Manifest::of(files.iter().map(|(name, file)| (name.as_str(), file.id.as_str()))).fingerprint
}
