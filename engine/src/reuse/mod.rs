//! Gives the last run's results again, where nothing that they depend on has changed. When in doubt, it does not.
//!
//! Stamps are taken before any test runs, so whatever changes later, even during the run, counts as a change.

mod inputs;

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use diffmut_runners::Runner;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::inputs::{Survey, stamps};
use crate::change::Change;
use crate::declared::Declared;
use crate::evidence::{CheckStatus, Evidence, Status, Verdict};
use crate::scope::Scope;
use crate::settings::ACCEPT_UNSUPPORTED;
use crate::snapshot::Snapshot;
use crate::store::write_atomically;
use crate::verify::Options;
use crate::workspace::Workspace;

const FILE: &str = "reuse";
/// Tests also read the clock, services and other things that no stamp shows.
const LIFETIME: Duration = Duration::from_secs(3600);
/// A shell changes these from one command to the next.
const RESTLESS_VARIABLES: &[&str] = &["_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES"];

/// The first line of the file; the evidence is the second.
#[derive(Serialize, Deserialize)]
struct Conditions {
    key: String,
    /// Each project's toolchain and dependencies, with their survey. The first also surveys the checkout.
    inputs: Vec<(Vec<PathBuf>, String)>,
    at: SystemTime,
}

pub(crate) struct Reuse<'a> {
    workspace: &'a Workspace,
    snapshot: &'a Snapshot,
    /// `None` once this run is known to be of no use to another.
    conditions: Option<Conditions>,
    linked: Vec<PathBuf>,
}

fn key(workspace: &Workspace, snapshot: &Snapshot, change: &Change, options: &Options) -> String {
    let mut digest = Sha256::new();
    let mut add = |part: &[u8]| digest.update([&part.len().to_le_bytes(), part].concat());
    add(&[u8::from(options.fail_fast)]);
    let history = (&workspace.head, &workspace.refs, change.scope_record());
    add(format!("{:?}", (snapshot.fingerprint(), history, &change.settings.digest, &options.test_arguments)).as_bytes());
    add(if let Scope::Patch(diff) = &options.scope { diff } else { b"" });
    // What a mark stands for moves with each pull.
    for file in change.files.iter().map(|file| &file.changed) {
        [file.path.as_bytes(), file.old.as_deref().unwrap_or_default()].into_iter().for_each(&mut add);
    }
    let mut variables: Vec<_> = std::env::vars_os().collect();
    variables.retain(|(name, _)| !RESTLESS_VARIABLES.iter().any(|restless| name == restless));
    variables.sort();
    add(format!("{variables:?}").as_bytes());
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = std::env::split_paths(&path).filter(|folder| folder.is_absolute()).chain(std::env::current_exe());
    add(stamps(programs).as_bytes());
    hex::encode(digest.finalize())
}

impl<'a> Reuse<'a> {
    pub fn open(workspace: &'a Workspace, snapshot: &'a Snapshot, change: Option<&Change>, options: &Options) -> Self {
        let change = change.filter(|_| !workspace.in_ci && !options.reference && options.shard.is_none());
        let change = change.filter(|change| !change.settings.entries.has_probes());
        let key = change.map(|change| key(workspace, snapshot, change, options));
        let conditions = key.map(|key| Conditions { key, inputs: Vec::new(), at: SystemTime::now() });
        let linked = change.iter().flat_map(|change| &change.settings.link).map(|path| workspace.root.join(path));
        Self { workspace, snapshot, conditions, linked: linked.collect() }
    }

    fn survey(&self, project: usize, places: &[PathBuf]) -> Option<String> {
        Survey::of(&self.workspace.root, self.snapshot, places, project == 0)
    }

    /// The built-in checks of an earlier run that holds for this one. Declared checks are always run again.
    pub fn recall(&mut self) -> Option<Evidence> {
        let key = &self.conditions.as_ref()?.key;
        let stored = std::fs::read(self.workspace.memory(FILE).ok()?).ok()?;
        let mut documents = stored.splitn(2, |&byte| byte == b'\n');
        let then: Conditions = serde_json::from_slice(documents.next()?).ok()?;
        let holds =
            |(at, (places, survey)): (usize, &(Vec<PathBuf>, String))| self.survey(at, places).as_ref() == Some(survey);
        if then.key != *key || then.at.elapsed().ok()? > LIFETIME || !then.inputs.iter().enumerate().all(holds) {
            return None;
        }
        let mut evidence: Evidence = serde_json::from_slice(documents.next()?).ok()?;
        let run = evidence.reused_from.insert(evidence.run_id.clone());
        evidence
            .notes
            .push(format!("nothing changed since run {run}, so its results are reused; --no-cache runs afresh"));
        self.conditions = None;
        Some(evidence)
    }

    /// To be called for each project before its tests run.
    pub fn watch(&mut self, runner: &dyn Runner) {
        self.conditions = self.conditions.take().and_then(|mut conditions| {
            let places = [runner.inputs()?, self.linked.clone()].concat();
            let survey = self.survey(conditions.inputs.len(), &places)?;
            conditions.inputs.push((places, survey));
            Some(conditions)
        });
    }

    /// Keeps only a whole answer on green tests. A red suite may be waiting for something that no stamp shows.
    pub fn remember(self, evidence: &Evidence, declared: &[Declared]) {
        let Ok(file) = self.workspace.memory(FILE) else { return };
        if evidence.reused_from.is_some() {
            return;
        }
        let _ = std::fs::remove_file(&file);
        let Some(conditions) = self.conditions.filter(|conditions| !conditions.inputs.is_empty()) else { return };
        let mut kept = evidence.clone();
        kept.checks.retain(|check| declared.iter().all(|declared| declared.id != check.id));
        // Code for another system or language would go unjudged in the next run too.
        let is_lasting = |reason: &String| reason.ends_with(ACCEPT_UNSUPPORTED);
        let is_whole = evidence.verdict != Verdict::Incomplete
            && kept.reasons().iter().all(is_lasting)
            && kept.mutants.iter().all(|mutant| mutant.status != Status::Unknown || is_lasting(&mutant.hint))
            && kept.checks.iter().all(|check| check.status == CheckStatus::Pass || check.id != "tests");
        if let (true, Ok(first), Ok(second)) = (is_whole, serde_json::to_vec(&conditions), serde_json::to_vec(&kept)) {
            let _ = write_atomically(&file, &[first, second].join(&b'\n'));
        }
    }
}
