//! Checks that a project declares in `[[check]]` tables, or that an agent adds with `diffmut plan`.

mod discover;
mod plan;
mod run;
mod screen;

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::discover::test_command;
pub use self::plan::{Plan, plan};
pub(crate) use self::plan::{added, all, retire};
pub(crate) use self::run::{Runs, command_check};
use crate::settings::Misuse;

const BUILT_IN: &[&str] = &["tests", "mutants", "entry-points"];
const USUAL_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("unevaluatedProperties" = false))]
pub struct Declared {
    pub id: String,
    #[serde(default = "yes")]
    pub required: bool,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
pub enum Kind {
    Command {
        command: String,
        /// Such as `90s`.
        timeout: Option<String>,
    },
    File {
        path: String,
        contains: Option<String>,
        matches: Option<String>,
    },
    Manual {
        requirement: String,
    },
}

fn yes() -> bool {
    true
}

impl Declared {
    /// Names the whole of what it asks, so that evidence can say which checks it met.
    pub(crate) fn digest(&self) -> String {
        crate::evidence::digest(self).expect("a check is plain data")
    }

    /// Refuses a check that is malformed or unsafe.
    fn vet(&self, root: &Path) -> Result<()> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_.:".contains(letter);
        let plain = (1..=64).contains(&self.id.chars().count()) && self.id.chars().all(is_plain);
        ensure!(plain, "an id is 1 to 64 letters, digits, `-`, `_`, `.` or `:`; rename it");
        ensure!(!BUILT_IN.contains(&self.id.as_str()), "a built-in check has that id; rename it");
        match &self.kind {
            Kind::Command { command, timeout } => {
                ensure!(!command.trim().is_empty(), "its `command` is empty; fill it in");
                if let Some(harm) = screen::harm(command) {
                    bail!("its command {harm}; a check should only look, so take that part out");
                }
                limit(timeout.as_deref()).map(drop)
            }
            Kind::File { path, matches, .. } => {
                matches.as_deref().map(pattern).transpose()?;
                within(root, Path::new(path)).map(drop)
            }
            Kind::Manual { requirement } => {
                ensure!(!requirement.trim().is_empty(), "its `requirement` is empty; say what a person must confirm");
                Ok(())
            }
        }
    }
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Command { .. } => "command",
            Self::File { .. } => "file",
            Self::Manual { .. } => "manual",
        }
    }

    /// What it asks, in a few words.
    pub fn demand(&self) -> String {
        match self {
            Self::Command { command, .. } => command.clone(),
            Self::File { path, contains, matches } => {
                let demands = [("contains", contains), ("matches", matches)];
                let demands = demands.iter().filter_map(|(verb, text)| Some(format!(", {verb} `{}`", text.as_ref()?)));
                format!("{path} exists{}", demands.collect::<String>())
            }
            Self::Manual { requirement } => requirement.clone(),
        }
    }
}

fn vet_all(checks: &[Declared], root: &Path) -> Result<()> {
    for (at, check) in checks.iter().enumerate() {
        let refused = |why: String| Misuse(format!("the check `{}` is refused: {why}", check.id));
        ensure!(checks[..at].iter().all(|other| other.id != check.id), refused("that id is taken; rename it".into()));
        check.vet(root).map_err(|error| refused(format!("{error:#}")))?;
    }
    Ok(())
}

pub(crate) fn limit(timeout: Option<&str>) -> Result<Duration> {
    let limit = timeout.map_or(Some(USUAL_TIMEOUT), |text| humantime::parse_duration(text).ok());
    let sensible = |limit: &Duration| !limit.is_zero() && *limit <= LONGEST_TIMEOUT;
    limit.filter(sensible).context("its `timeout` must be a time of up to 24 hours, such as \"90s\" or \"5m\"")
}

fn pattern(text: &str) -> Result<Regex> {
    RegexBuilder::new(text).multi_line(true).build().context("mend the regular expression in `matches`")
}

/// Where a path from `root` really leads, if that is inside `root`. It need not exist.
pub fn within(root: &Path, path: &Path) -> Result<PathBuf> {
    let leaves = || format!("{} leaves the workspace; give a path inside it", path.display());
    let mut real = if path.is_absolute() { PathBuf::new() } else { root.to_owned() };
    for part in path.components() {
        match part {
            Component::ParentDir => _ = real.pop(),
            Component::CurDir => {}
            name => real.push(name),
        }
        if real.is_symlink() {
            real = real.canonicalize().with_context(|| format!("{} is a broken link; mend it", real.display()))?;
        }
    }
    ensure!(real.starts_with(root), leaves());
    Ok(real)
}
