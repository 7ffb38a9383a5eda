//! Whether the stored evidence still speaks of the tree as it is.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::change::Change;
use crate::declared;
use crate::evidence::{Evidence, Verdict, some_of};
use crate::scope::Scope;
use crate::settings::FILE;
use crate::snapshot::{Manifest, Snapshot};
use crate::store::Store;
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Freshness {
    Fresh,
    Stale,
    Invalid,
    None,
}

#[derive(Debug)]
pub struct Standing {
    pub state: Freshness,
    /// Why it is not fresh.
    pub reason: Option<String>,
    /// The files that differ from the tree that the evidence saw.
    pub changed: Vec<String>,
    pub evidence: Option<Evidence>,
}

pub fn status(workspace: &Workspace) -> Result<Standing> {
    Standing::of(workspace, &Manifest::take(workspace)?)
}

/// As `status`, but blind to a new file that the shell has made to take this command's output.
pub fn status_apart_from(workspace: &Workspace, output: Option<Metadata>) -> Result<Standing> {
    let now = Manifest::take(workspace)?;
    let standing = Standing::of(workspace, &now)?;
    let is_output = |name: &str| {
        let file = workspace.root.join(name).metadata().ok();
        file.zip(output.as_ref()).is_some_and(|(file, output)| (file.dev(), file.ino()) == (output.dev(), output.ino()))
    };
    match &standing.changed[..] {
        [only] if is_output(only) => {
            let others: Vec<_> = now.files().filter(|(name, _)| name != only).collect();
            Standing::of(workspace, &Manifest::of(others.into_iter()))
        }
        _ => Ok(standing),
    }
}

/// The files of code, tests included, in which the working tree differs from `HEAD`.
pub fn uncommitted_code(workspace: &Workspace) -> Result<Vec<String>> {
    let change = Change::read(workspace, &Scope::Base("HEAD".into()), &Snapshot::take(workspace)?)?;
    let changed = change.files.into_iter().map(|file| file.changed);
    Ok(changed.filter(|file| file.class.is_code() || file.path == FILE).map(|file| file.path).collect())
}

impl Freshness {
    pub fn name(self) -> &'static str {
        ["fresh", "stale", "invalid", "none"][self as usize]
    }
}

impl Standing {
    pub(crate) fn of(workspace: &Workspace, now: &Manifest) -> Result<Self> {
        let store = Store::of(&workspace.root);
        let without =
            |state, reason: &str| Self { state, reason: Some(reason.into()), changed: vec![], evidence: None };
        let evidence = match store.find_latest() {
            Ok(Some(evidence)) if store.is_trusted(&evidence, workspace) => evidence,
            Ok(Some(_)) => return Ok(without(Freshness::Invalid, "this pipeline did not make the stored evidence")),
            Ok(None) => return Ok(without(Freshness::None, "there is no finished run here")),
            Err(_) => return Ok(without(Freshness::Invalid, "the stored evidence was edited or damaged")),
        };
        let mut changed = Vec::new();
        let reason = if evidence.workspace.fingerprint == now.fingerprint {
            let mut unmet = declared::added(workspace)?;
            unmet.retain(|check| !evidence.plan.added.contains(&check.digest()));
            let ids: Vec<_> = unmet.into_iter().map(|check| format!("`{}`", check.id)).collect();
            (!ids.is_empty()).then(|| format!("the plan gained {} after the last run", some_of(&ids)))
        } else {
            let then = store.manifest(&evidence);
            changed.extend(then.iter().flat_map(|then| then.changes(now)).map(|(path, _)| path.to_owned()));
            let what = if changed.is_empty() { "the tree".into() } else { some_of(&changed) };
            Some(format!("{what} changed after the last run"))
        };
        let state = if reason.is_some() { Freshness::Stale } else { Freshness::Fresh };
        Ok(Self { state, reason, changed, evidence: Some(evidence) })
    }

    /// The evidence, while it is fresh.
    pub fn fresh(&self) -> Option<&Evidence> {
        self.evidence.as_ref().filter(|_| self.state == Freshness::Fresh)
    }

    /// The evidence, fresh or stale.
    pub fn stored(&self) -> Result<&Evidence> {
        self.evidence.as_ref().with_context(|| format!("{}; run diffmut", self.reason.as_deref().unwrap_or_default()))
    }

    /// What can be said of the tree as it is now.
    pub fn verdict(&self) -> Verdict {
        self.fresh().map_or(Verdict::Incomplete, |evidence| evidence.verdict)
    }
}
