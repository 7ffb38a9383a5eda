//! What a change does to `diffmut.toml`, for a person to read.

use std::collections::BTreeSet;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::change::Change;
use crate::plain_text;
use crate::scope::{Scope, earlier_contents};
use crate::settings::{FILE, Settings};
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// One key, with its values as TOML; `None` where it is not set.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SettingChange {
    pub key: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub(crate) fn settings_changes(
    workspace: &Workspace,
    scope: &Scope,
    change: &Change,
    snapshot: &Snapshot,
) -> Result<Vec<SettingChange>> {
    if change.base.everything || !change.files.iter().any(|file| file.changed.path == FILE) {
        return Ok(Vec::new());
    }
    let old = earlier_contents(workspace, scope, &change.base, snapshot)?.remove(FILE).flatten();
    let new = std::fs::read(workspace.root.join(FILE)).ok();
    // They do not judge this change, but once it is merged, wrong ones would stop every later one.
    if workspace.in_ci {
        Settings::parse(new.clone(), FILE.into())?;
    }
    let table = |content: Option<Vec<u8>>| plain_text(&content.unwrap_or_default()).parse().unwrap_or_default();
    let [old, new]: [toml::Table; 2] = [old, new].map(table);
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).filter(|key| old.get(*key) != new.get(*key)).collect();
    let describe = |key: &String| {
        let [before, after] = [&old, &new].map(|table| table.get(key).map(toml::Value::to_string));
        SettingChange { key: key.clone(), before, after }
    };
    Ok(keys.into_iter().map(describe).collect())
}
