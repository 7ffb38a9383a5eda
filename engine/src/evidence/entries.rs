//! What the entry-point check found: the ways into the project, and how each changed function is reached.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The id of the built-in check.
pub const ENTRY_POINTS: &str = "entry-points";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// A test ran it through an entry point.
    Exercised,
    /// A path from an entry point exists, but no test is known to have taken it.
    Wired,
    /// Something that cannot be followed may reach it.
    Unknown,
    /// New, or cut off by the change, and nothing outside tests can reach it.
    Unwired,
}

impl Reach {
    pub fn name(self) -> &'static str {
        ["exercised", "wired", "unknown", "unwired"][self as usize]
    }
}

/// A function that the change adds, edits or cuts off.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FunctionRecord {
    /// With its module: `shop.fees.fee`, `shop::fees::fee` or `src/fees.js:fee`.
    pub name: String,
    pub file: String,
    pub line: usize,
    pub reach: Reach,
    /// An entry point's name, then each step to this function, itself last. Empty where none is known.
    pub path: Vec<String>,
    /// Why it is `unknown` or `unwired`.
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EntryKind {
    Cli,
    Http,
    Export,
}

impl EntryKind {
    pub fn name(self) -> &'static str {
        ["cli", "http", "export"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EntryStatus {
    /// No fault was found.
    Ok,
    /// It could not be loaded here, or nothing shows whether a test enters it.
    Unknown,
    /// A new command or route that no test enters through the real parser or router.
    Untested,
    /// It does not resolve or load, or its declared probe fails.
    Broken,
}

impl EntryStatus {
    pub fn name(self) -> &'static str {
        ["ok", "unknown", "untested", "broken"][self as usize]
    }
}

/// An entry point that the change touches or that leads to it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntryRecord {
    pub kind: EntryKind,
    /// `shop quote`, `GET /api/fee`, `shop.fee` or `shop/tax`.
    pub name: String,
    pub file: String,
    pub line: usize,
    pub status: EntryStatus,
    /// Whether the change adds it.
    pub new: bool,
    /// Whether the base had the same fault, which is then only noted.
    pub broken_at_base: bool,
    /// Why it is not `ok`.
    pub reason: Option<String>,
}
