//! Finds the projects that a change touches, and which of them tests each file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use diffmut_mutators::Language;
use diffmut_runners::{Project, Python, Runner};

use crate::change::File;
use crate::scope::{Class, Classifier};
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

pub(crate) struct Projects<'a> {
    workspace: &'a Workspace,
    snapshot: &'a Snapshot,
    settings: &'a Settings,
    tests: Vec<&'a str>,
    /// Folders that have a project's marks and tests of their own.
    folders: BTreeSet<&'a Path>,
}

impl<'a> Projects<'a> {
    pub fn survey(workspace: &'a Workspace, snapshot: &'a Snapshot, settings: &'a Settings) -> Self {
        let classifier = Classifier::new(&workspace.root, settings, snapshot);
        let paths = || snapshot.files.keys().map(String::as_str);
        let is_test =
            |path: &&str| path.ends_with(".py") && classifier.by_path(path) == Class::Test(Some(Language::Python));
        let tests: Vec<_> = paths().filter(is_test).collect();
        let tested: BTreeSet<_> = tests.iter().flat_map(|test| Path::new(*test).ancestors()).collect();
        let is_marker = |path: &&str| Python::MARKERS.iter().any(|marker| Path::new(path).ends_with(marker));
        let markers = paths().filter(is_marker).filter(|marker| !classifier.in_test_folder(marker));
        // A command from the settings is run once, at the root.
        let own_tests = |folder: &&Path| tested.contains(folder) && settings.test_command.is_none();
        let folders = markers.filter_map(|marker| Path::new(marker).parent()).filter(own_tests).collect();
        Self { workspace, snapshot, settings, tests, folders }
    }

    /// The nearest project around a file, or else the root.
    pub fn owner(&self, path: &str) -> PathBuf {
        Path::new(path).ancestors().find(|folder| self.folders.contains(folder)).unwrap_or(Path::new("")).into()
    }

    /// The projects whose tests must run. A change outside all projects may concern any.
    pub fn touched(&self, changed: &[File]) -> Vec<Project> {
        let mut touched: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        let owners: BTreeSet<_> = self.tests.iter().map(|test| self.owner(test)).collect();
        for file in changed.iter().map(|file| &file.changed) {
            let owner = self.owner(&file.path);
            match file.class {
                Class::Source(_) if file.exists => touched.entry(owner).or_default().push(file.path.clone()),
                _ if owners.contains(&owner) => _ = touched.entry(owner).or_default(),
                _ => {}
            }
        }
        if touched.is_empty() {
            let outermost =
                owners.iter().filter(|owner| !owner.ancestors().skip(1).any(|outer| owners.contains(outer)));
            touched.extend(outermost.map(|owner| (owner.clone(), Vec::new())));
        }
        let declares_python = Python::MARKERS.iter().any(|marker| self.snapshot.files.contains_key(*marker));
        if touched.is_empty() && (declares_python || self.settings.test_command.is_some()) {
            touched.insert(PathBuf::new(), Vec::new());
        }
        touched.into_iter().map(|(folder, files)| self.project(folder, files)).collect()
    }

    pub fn project(&self, folder: PathBuf, changed_files: Vec<String>) -> Project {
        let tests = self.tests.iter().filter(|test| Path::new(test).starts_with(&folder));
        Project {
            root: self.workspace.root.clone(),
            sibling_checkouts: self.workspace.git.iter().filter_map(|git| git.main_worktree()).collect(),
            test_files: tests.map(|test| test.to_string()).collect(),
            command: self.settings.test_command.clone(),
            interpreter: self.settings.python.clone(),
            arguments: Vec::new(),
            folder,
            changed_files,
        }
    }
}

/// An error names what is missing and how to supply it.
pub(crate) fn detect(project: Project) -> anyhow::Result<Box<dyn Runner>> {
    Ok(Box::new(Python::detect(project)?))
}
