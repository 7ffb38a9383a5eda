//! The `[entries]` table of `diffmut.toml`.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use crate::evidence::EntryKind;
use crate::settings::Globs;

const USUAL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EntrySettings {
    pub mode: Mode,
    pub require: Requirement,
    /// Folders whose public names are exports, and folders whose public names are not.
    pub libraries: Globs,
    pub applications: Globs,
    #[serde(rename = "entry")]
    pub declared: Vec<Declared>,
    #[serde(rename = "command")]
    pub commands: Vec<CommandProbe>,
    #[serde(rename = "server")]
    pub servers: Vec<ServerProbe>,
}

impl EntrySettings {
    pub fn has_probes(&self) -> bool {
        !self.commands.is_empty() || !self.servers.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "EntryMode")]
pub(crate) enum Mode {
    #[default]
    Required,
    Optional,
    Off,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Requirement {
    #[default]
    Wired,
    Exercised,
}

/// Functions that something unknown to diffmut calls.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "DeclaredEntry")]
pub(crate) struct Declared {
    #[serde(default = "export")]
    pub kind: EntryKind,
    pub name: Option<String>,
    pub files: Globs,
    pub functions: Option<Globs>,
    pub decorator: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CommandProbe {
    pub run: String,
    #[serde(default)]
    pub folder: String,
    #[serde(default)]
    pub exit_code: i32,
    pub contains: Option<String>,
    #[serde(default = "usual_timeout", deserialize_with = "time")]
    #[schemars(with = "String", !default)]
    pub timeout: Duration,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerProbe {
    pub run: String,
    #[serde(default)]
    pub folder: String,
    #[serde(default = "usual_timeout", deserialize_with = "time")]
    #[schemars(with = "String", !default)]
    pub timeout: Duration,
    #[serde(rename = "request")]
    pub requests: Vec<RequestProbe>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct RequestProbe {
    #[serde(default = "get")]
    pub method: String,
    #[serde(deserialize_with = "path")]
    pub path: String,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    #[serde(default)]
    pub body: String,
    #[serde(default = "success")]
    pub status: u16,
    pub contains: Option<String>,
}

fn export() -> EntryKind {
    EntryKind::Export
}

fn usual_timeout() -> Duration {
    USUAL_TIMEOUT
}

fn get() -> String {
    "GET".into()
}

fn success() -> u16 {
    200
}

fn time<'de, D: Deserializer<'de>>(source: D) -> Result<Duration, D::Error> {
    crate::declared::limit(Some(&String::deserialize(source)?)).map_err(serde::de::Error::custom)
}

/// Anything else could name another host.
fn path<'de, D: Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    let path = Some(String::deserialize(source)?).filter(|path| path.starts_with('/'));
    path.ok_or_else(|| serde::de::Error::custom("a request's `path` must start with `/`"))
}
