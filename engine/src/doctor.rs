//! What a run would detect, and why. It runs no test.

use anyhow::Result;
use diffmut_runners::confinement_available;

use crate::change::Change;
use crate::evidence::counted;
use crate::projects::{Projects, detect};
use crate::scope::Scope;
use crate::settings::{Misuse, Settings};
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

#[derive(Debug, Default, serde::Serialize)]
pub struct Diagnosis {
    pub facts: Vec<(&'static str, String)>,
    /// What would make a run incomplete, each with the next step.
    pub problems: Vec<String>,
}

pub fn diagnose(workspace: &Workspace, scope: &Scope) -> Result<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    let Diagnosis { facts, problems } = &mut diagnosis;
    facts.push(("checkout", workspace.root.display().to_string()));
    let snapshot = Snapshot::take(workspace)?;
    let (settings, changed) = match Change::read(workspace, scope, &snapshot) {
        Ok(change) => {
            let commit = change.base.commit.as_ref().map(|commit| format!("{commit:.12}, ")).unwrap_or_default();
            facts.push(("base", format!("{commit}{}", change.base.description)));
            let (files, mutants) = (counted(change.files.len(), "file"), counted(change.mutants().count(), "mutant"));
            facts.push(("change", format!("{files}, {mutants}")));
            problems.extend(change.obstacles);
            (change.settings, change.files)
        }
        Err(error) if error.is::<Misuse>() => return Err(error),
        Err(error) => {
            problems.push(format!("{error:#}"));
            (Settings::load(workspace, None)?, Vec::new())
        }
    };
    facts.push(("settings", settings.source.clone()));
    let projects = Projects::survey(workspace, &snapshot, &settings);
    let touched = projects.touched(&changed);
    match touched.is_empty().then(|| crate::declared::test_command(&workspace.root, &snapshot, &[])).transpose()? {
        Some(Some(line)) => facts.push(("tests", format!("{line} (discovered; it runs in the checkout)"))),
        Some(None) => problems.push(crate::checks::NO_TESTS.to_owned()),
        None => {}
    }
    for home in touched.keys() {
        facts.push(("project", format!("{} ({:?})", std::path::Path::new(".").join(&home.1).display(), home.0)));
        match detect(home.0, projects.project(home, Vec::new(), &[])) {
            Ok(runner) => facts.extend(runner.findings()),
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    let confinement = match (settings.unconfined, confinement_available()) {
        (true, _) => "off, by the settings",
        (false, true) => "Landlock keeps the tests' writes to their copy, temporary folders and tool caches",
        (false, false) => "none on this system: a mutant can write wherever the tests can",
    };
    facts.extend([
        ("confinement", confinement.into()),
        ("copies", workspace.cache.of(&workspace.root)?.display().to_string()),
    ]);
    Ok(diagnosis)
}
