//! One mutant of the latest run, as a patch and as a plain edit under the plain test command.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use diffmut_mutators::Language;
use diffmut_runners::{Copy, PlainResult, Stop};
use similar::TextDiff;

use crate::evidence::{Evidence, MutantRecord, Status};
use crate::projects::{Projects, detect};
use crate::scope::{Class, Classifier};
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::verify::tree;
use crate::workspace::Workspace;

#[derive(Debug)]
pub struct Replay {
    pub command: String,
    /// The tests without the edit.
    pub control: PlainResult,
    /// The tests with it; `None` if they fail without it.
    pub mutated: Option<PlainResult>,
}

impl Replay {
    pub fn status(&self) -> Status {
        match self.mutated.as_ref().map(|run| run.code) {
            None => Status::Unknown,
            Some(None) => Status::Timeout,
            Some(Some(0)) => Status::Survived,
            Some(Some(_)) => Status::Killed,
        }
    }
}

/// The file as it is, and with the mutant's edit.
fn versions(workspace: &Workspace, mutant: &MutantRecord) -> Result<(Vec<u8>, Vec<u8>)> {
    let stale = || format!("{} has changed since the last run; run diffmut again", mutant.file);
    let original = std::fs::read(workspace.root.join(&mutant.file)).with_context(stale)?;
    let source = Language::of(&mutant.file).decode(&original).with_context(stale)?;
    ensure!(original.get(mutant.start..mutant.end) == Some(&source.encode(&mutant.original)[..]), stale());
    let edited = [&original[..mutant.start], &source.encode(&mutant.replacement), &original[mutant.end..]].concat();
    Ok((original, edited))
}

/// A unified diff that `git apply` takes.
pub fn patch(workspace: &Workspace, mutant: &MutantRecord) -> Result<String> {
    let (original, edited) = versions(workspace, mutant)?;
    let (original, edited) = (String::from_utf8_lossy(&original), String::from_utf8_lossy(&edited));
    let (old_name, new_name) = (format!("a/{}", mutant.file), format!("b/{}", mutant.file));
    Ok(TextDiff::from_lines(&*original, &*edited).unified_diff().header(&old_name, &new_name).to_string())
}

pub fn replay(workspace: &Workspace, evidence: &Evidence, mutant: &MutantRecord, stop: &Stop) -> Result<Replay> {
    let (_, edited) = versions(workspace, mutant)?;
    let snapshot = Snapshot::take(workspace)?;
    let settings = Settings::load(workspace, evidence.scope.base.as_deref())?;
    let projects = Projects::survey(workspace, &snapshot, &settings);
    let language = match Classifier::new(&workspace.root, &settings, &snapshot).by_path(&mutant.file) {
        Class::Source(language) | Class::Test(Some(language)) => language,
        _ => Language::of(&mutant.file),
    };
    let home = projects.owner(language, &mutant.file);
    let project = projects.project(&home, vec![mutant.file.clone()], &evidence.plan.test_arguments);
    let mut copy = Copy::claim(&workspace.cache, tree(workspace, &snapshot, &settings)?, Vec::new())?;
    let command = detect(home.0, project)?.prepare(&mut copy)?;
    let control = command.run(&mut copy, &Vec::new(), Duration::from_secs(24 * 3600), stop)?;
    let (edits, limit) = (vec![(mutant.file.clone(), edited.into())], Duration::from_secs(10) + control.duration * 3);
    let mutated = (control.code == Some(0)).then(|| command.run(&mut copy, &edits, limit, stop)).transpose()?;
    Ok(Replay { command: command.display, control, mutated })
}
