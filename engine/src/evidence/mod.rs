//! The stored account of one run. Renderers and gates read nothing else.

mod entries;
mod findings;
mod settings_changes;
mod sources;
mod verdict;

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use diffmut_mutators::{Account, Family, LineRange, Operator};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::entries::{ENTRY_POINTS, EntryKind, EntryRecord, EntryStatus, FunctionRecord, Reach};
pub(crate) use self::findings::findings;
pub use self::settings_changes::SettingChange;
pub(crate) use self::settings_changes::settings_changes;
pub(crate) use self::sources::sources;
pub use self::sources::{Edit, SourceRecord};
pub use self::verdict::Verdict;
pub use crate::shard::ShardRecord;

pub const SCHEMA: &str = "diffmut/evidence@1";

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub schema: String,
    pub run_id: String,
    /// The run whose built-in checks this one gives again, as nothing had changed.
    pub reused_from: Option<String>,
    pub version: String,
    pub started_at: String,
    pub duration_ms: u64,
    pub verdict: Verdict,
    pub summary: String,
    /// The SHA-256 of the RFC 8785 form of everything else.
    pub digest: String,
    pub workspace: WorkspaceRecord,
    pub scope: ScopeRecord,
    pub plan: PlanRecord,
    pub counts: Counts,
    pub checks: Vec<Check>,
    pub findings: Vec<Finding>,
    pub mutants: Vec<MutantRecord>,
    #[serde(default)]
    pub functions: Vec<FunctionRecord>,
    #[serde(default)]
    pub entry_points: Vec<EntryRecord>,
    pub files: Vec<FileRecord>,
    pub waivers: Vec<WaiverRecord>,
    /// What a reader should know, and that does not bear on the verdict.
    pub notes: Vec<String>,
    #[serde(default)]
    pub settings_changes: Vec<SettingChange>,
    /// Set where this is only a part of a run.
    pub shard: Option<ShardRecord>,
    #[serde(default)]
    pub sources: Vec<SourceRecord>,
    #[serde(default)]
    pub timings: crate::Timings,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkspaceRecord {
    pub fingerprint: String,
    /// `git` or `files`.
    pub fingerprint_source: String,
    pub detail: WorkspaceDetail,
    pub changed_during_run: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct WorkspaceDetail {
    pub head: Option<String>,
    pub branch: Option<String>,
    /// Set in CI: the id of the pipeline, where its system gives one.
    pub pipeline: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ScopeRecord {
    pub base: Option<String>,
    pub description: String,
    /// The fingerprint of the mark that the change starts from.
    pub mark: Option<String>,
    /// Whether every line counted as new.
    pub everything: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlanRecord {
    /// Where the settings came from.
    pub source: String,
    /// Empty for the defaults.
    pub settings_digest: String,
    /// The digests of the checks that `diffmut plan` had added.
    pub added: Vec<String>,
    pub test_arguments: Vec<String>,
    pub reference: bool,
    /// Whether the system kept the tests' writes to their copies.
    pub confined: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub tests: usize,
    pub mutants: usize,
    /// One entry for each status; they add up to `mutants`.
    #[serde(flatten)]
    pub statuses: BTreeMap<Status, usize>,
    pub findings: usize,
    pub lines: BTreeMap<Account, usize>,
    /// Mutants that each noise rule removed.
    pub suppressed: BTreeMap<String, usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    // In rising order of weight.
    Pass,
    Unknown,
    Error,
    Fail,
}

impl CheckStatus {
    pub fn name(self) -> &'static str {
        ["pass", "unknown", "error", "fail"][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub id: String,
    pub kind: String,
    pub required: bool,
    pub status: CheckStatus,
    pub summary: String,
    /// What kept it from an answer, each with the next step.
    pub reasons: Vec<String>,
    /// Whether only a person can settle it.
    pub needs_person: bool,
    #[serde(flatten)]
    pub run: Option<CommandRecord>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommandRecord {
    pub command: String,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    pub output: String,
    pub output_digest: String,
    pub output_bytes: u64,
    pub output_truncated: bool,
    pub duration_ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Killed,
    Timeout,
    Survived,
    Uncovered,
    Unviable,
    Waived,
    Unknown,
}

impl Status {
    pub const ALL: [Self; 7] =
        [Self::Killed, Self::Timeout, Self::Survived, Self::Uncovered, Self::Unviable, Self::Waived, Self::Unknown];

    pub fn name(self) -> &'static str {
        ["killed", "timeout", "survived", "uncovered", "unviable", "waived", "unknown"][self as usize]
    }

    pub fn is_missed(self) -> bool {
        matches!(self, Self::Survived | Self::Uncovered)
    }

    pub fn is_caught(self) -> bool {
        matches!(self, Self::Killed | Self::Timeout)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MutantRecord {
    pub id: String,
    pub file: String,
    pub line: usize,
    /// Bytes of the file on disk.
    pub start: usize,
    pub end: usize,
    pub function: Option<String>,
    pub family: Family,
    pub operator: Operator,
    pub original: String,
    pub replacement: String,
    pub status: Status,
    pub killed_by: Option<String>,
    pub hint: String,
    /// The first few of the tests that reach it.
    pub tests: Vec<String>,
    pub test_count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    UnreachedFunction,
    UncheckedFunction,
    Unreached,
    Unchecked,
    /// This and the rest are the entry-point check's, and have no mutants.
    Unwired,
    Broken,
    Untested,
    /// Wired, where the settings require `exercised`.
    Unexercised,
}

impl FindingKind {
    pub fn name(self) -> &'static str {
        let gaps = ["unreached-function", "unchecked-function", "unreached", "unchecked"];
        [gaps, ["unwired", "broken", "untested", "unexercised"]].as_flattened()[self as usize]
    }

    /// The id of the check that it fails.
    pub fn check(self) -> &'static str {
        if self as usize >= Self::Unwired as usize { ENTRY_POINTS } else { "mutants" }
    }
}

/// One gap in the tests, or one fault in the wiring.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub kind: FindingKind,
    pub file: String,
    pub line: usize,
    pub title: String,
    pub advice: String,
    /// Mutant ids, the most telling first.
    pub mutants: Vec<String>,
    /// Whole lines of source, from `excerpt_line` on.
    pub excerpt: String,
    pub excerpt_line: usize,
    /// The bytes of the excerpt that are in question.
    pub span: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FileState {
    Added,
    Modified,
    Renamed,
    Deleted,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileRecord {
    pub path: String,
    pub state: FileState,
    pub renamed_from: Option<String>,
    /// Set, with the reason, where one account holds for the whole file.
    pub account: Option<Account>,
    pub reason: Option<String>,
    pub lines: Vec<LineRange>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WaiverRecord {
    pub file: String,
    pub line: usize,
    pub operators: Vec<String>,
    pub reason: String,
    pub new: bool,
    /// Why it has no effect.
    pub fault: Option<String>,
}

impl Counts {
    pub(crate) fn tally(&mut self, mutants: &[MutantRecord], findings: usize) {
        (self.mutants, self.findings) = (mutants.len(), findings);
        self.statuses =
            Status::ALL.map(|status| (status, mutants.iter().filter(|m| m.status == status).count())).into();
    }
}

impl Evidence {
    pub fn mutant(&self, id: &str) -> Option<&MutantRecord> {
        self.mutants.iter().find(|mutant| mutant.id == id)
    }

    /// Why the run has no full answer, each with the next step.
    pub fn reasons(&self) -> Vec<String> {
        let mut reasons: Vec<_> = self.checks.iter().filter(|c| c.required).flat_map(|c| c.reasons.clone()).collect();
        if !self.workspace.changed_during_run.is_empty() {
            reasons.push(format!(
                "{} changed during the run; run diffmut again",
                some_of(&self.workspace.changed_during_run)
            ));
        }
        let mut seen = std::collections::HashSet::new();
        reasons.retain(|reason| seen.insert(reason.clone()));
        reasons
    }
}

/// The digest of a document, whatever its `digest` holds.
pub(crate) fn digest(document: &impl Serialize) -> Result<String> {
    let mut value = serde_json::to_value(document)?;
    value.as_object_mut().map(|fields| fields.remove("digest"));
    Ok(hex::encode(Sha256::digest(serde_json_canonicalizer::to_vec(&value)?)))
}

/// "1 test" or "2 tests".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first three, and how many more there are.
pub fn some_of(names: &[String]) -> String {
    first_of(names, names.len())
}

pub fn first_of(names: &[String], total: usize) -> String {
    let shown = &names[..names.len().min(3)];
    match total - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
