//! `diffmut.toml`.

use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use globset::{GlobBuilder, GlobSet};
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::declared::Declared;
use crate::entries::EntrySettings;
use crate::workspace::Workspace;

pub const FILE: &str = "diffmut.toml";
/// Ends the advice for code that cannot be judged here, however often the run is repeated.
pub(crate) const ACCEPT_UNSUPPORTED: &str = "set `accept_unsupported = true` in diffmut.toml";
const USUAL_OUTPUT_LIMIT: usize = 16 << 10;

/// Wrong usage or settings: an error in what the user gave, as opposed to something that diffmut could not do.
#[derive(Debug)]
pub struct Misuse(pub String);

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Misuse {}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub exclude: Globs,
    /// Mutated even though a default rule leaves them out.
    pub include: Globs,
    pub accept_unsupported: bool,
    pub new_waivers: NewWaivers,
    pub test_command: Option<String>,
    pub python: Option<PathBuf>,
    pub link: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    pub unconfined: bool,
    #[serde(rename = "check")]
    pub checks: Vec<Declared>,
    pub gate: GateSettings,
    pub entries: EntrySettings,
    output_limit: Option<usize>,
    pub evidence_dir: Option<PathBuf>,
    /// Where these came from, for the evidence.
    #[serde(skip)]
    pub source: String,
    /// The same for the same settings, however they are laid out.
    #[serde(skip)]
    pub digest: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct GateSettings {
    pub mode: Mode,
    pub max_holds: usize,
    pub review: Review,
}

impl Default for GateSettings {
    fn default() -> Self {
        Self { mode: Mode::Strict, max_holds: 3, review: Review::Off }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Strict,
    Warn,
    Off,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub(crate) enum Review {
    Off,
    Always,
    Paths(Globs),
}

impl TryFrom<toml::Value> for Review {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        match value.as_str() {
            Some("off") => Ok(Self::Off),
            Some("always") => Ok(Self::Always),
            _ if value.is_array() => value.try_into().map(Self::Paths).map_err(|error| error.to_string()),
            _ => Err("expected \"off\", \"always\" or a list of paths".into()),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum NewWaivers {
    #[default]
    Report,
    Incomplete,
}

/// Patterns from the root. One that matches a folder matches all inside it; one without a slash, at any depth.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<String>")]
pub(crate) struct Globs(#[schemars(with = "Vec<String>")] GlobSet);

impl TryFrom<Vec<String>> for Globs {
    type Error = globset::Error;

    fn try_from(patterns: Vec<String>) -> Result<Self, Self::Error> {
        let mut set = GlobSet::builder();
        for pattern in &patterns {
            let pattern = pattern.trim_end_matches('/');
            let anywhere = if pattern.contains('/') { "" } else { "**/" };
            let rooted = pattern.trim_start_matches("./").trim_start_matches('/');
            set.add(GlobBuilder::new(&format!("{anywhere}{rooted}")).literal_separator(true).build()?);
        }
        set.build().map(Self)
    }
}

impl Globs {
    pub fn matches(&self, path: &str) -> bool {
        !self.0.is_empty() && Path::new(path).ancestors().any(|path| path.parent().is_some() && self.0.is_match(path))
    }
}

impl Settings {
    /// In CI they come from the base, so that a change cannot edit the settings that judge it.
    pub fn load(workspace: &Workspace, base: Option<&str>) -> Result<Self> {
        let (content, source) = match (&workspace.git, base.filter(|_| workspace.in_ci)) {
            (Some(git), Some(base)) => {
                (git.objects(&[&format!("{base}:{FILE}")])?.remove(0), format!("{FILE} at the base"))
            }
            _ => match std::fs::read(workspace.root.join(FILE)) {
                Err(error) if error.kind() == ErrorKind::NotFound => (None, String::new()),
                other => (Some(other.with_context(|| Misuse(format!("cannot read {FILE}")))?), FILE.to_owned()),
            },
        };
        Self::parse(content, source)
    }

    pub fn parse(content: Option<Vec<u8>>, source: String) -> Result<Self> {
        let Some(content) = content else { return Ok(Self { source: "defaults".into(), ..Self::default() }) };
        let text =
            String::from_utf8(content).map_err(|_| Misuse(format!("{source} is not UTF-8; save it as UTF-8")))?;
        let settings: Self = toml::from_str(&text).map_err(|error| Misuse(format!("fix {source}: {error}")))?;
        let table: toml::Table = toml::from_str(&text)?;
        let digest = hex::encode(Sha256::digest(serde_json_canonicalizer::to_vec(&table)?));
        Ok(Self { source, digest: if table.is_empty() { String::new() } else { digest }, ..settings })
    }

    /// How many of the first bytes of a declared command's output are stored.
    pub fn output_limit(&self) -> usize {
        self.output_limit.unwrap_or(USUAL_OUTPUT_LIMIT)
    }

    /// `None` if tests may write anywhere.
    pub fn writable(&self, root: &Path) -> Option<Vec<PathBuf>> {
        let resolve = |path: &PathBuf| match (path.strip_prefix("~"), std::env::home_dir()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => root.join(path),
        };
        (!self.unconfined).then(|| self.writable.iter().map(resolve).collect())
    }
}
