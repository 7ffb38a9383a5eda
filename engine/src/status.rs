//! Whether the stored evidence still speaks of the tree as it is.

use anyhow::{Context, Result};
use serde::Serialize;

use crate::declared;
use crate::evidence::{Evidence, Verdict, some_of};
use crate::snapshot::Manifest;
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
            Ok(Some(evidence)) => evidence,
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
