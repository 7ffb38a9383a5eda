//! Finds the projects that a change touches, and which of them tests each file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use diffmut_mutators::Language;
use diffmut_runners::{Project, Python, Runner, Rust};

use crate::change::File;
use crate::scope::{Class, Classifier};
use crate::settings::Settings;
use crate::snapshot::Snapshot;
use crate::workspace::Workspace;

/// A project's language, and its folder from the root.
pub(crate) type Home = (Language, PathBuf);

pub(crate) struct Projects<'a> {
    workspace: &'a Workspace,
    settings: &'a Settings,
    python_tests: Vec<&'a str>,
    /// Every project that has, or may have, tests of its own.
    homes: BTreeSet<Home>,
}

impl<'a> Projects<'a> {
    pub fn survey(workspace: &'a Workspace, snapshot: &'a Snapshot, settings: &'a Settings) -> Self {
        let classifier = Classifier::new(&workspace.root, settings, snapshot);
        let paths = || snapshot.files.keys().map(String::as_str);
        let is_test =
            |path: &&str| path.ends_with(".py") && classifier.by_path(path) == Class::Test(Some(Language::Python));
        let python_tests: Vec<_> = paths().filter(is_test).collect();
        let marked = |markers: &[&str]| -> Vec<&Path> {
            let is_marker = |path: &&str| markers.iter().any(|marker| Path::new(path).ends_with(marker));
            let own = paths()
                .filter(is_marker)
                .filter(|marker| !classifier.in_test_folder(marker) && !settings.exclude.matches(marker));
            own.filter_map(|marker| Path::new(marker).parent()).collect()
        };
        let crates = marked(Rust::MARKERS);
        let mut homes: BTreeSet<_> =
            crates.iter().map(|folder| (Language::Rust, cargo_root(&workspace.root, folder))).collect();
        let tested: BTreeSet<_> = python_tests.iter().flat_map(|test| Path::new(*test).ancestors()).collect();
        // A command from the settings is run once, at the root.
        let packages = marked(Python::MARKERS)
            .into_iter()
            .filter(|folder| tested.contains(folder) && settings.test_command.is_none());
        homes.extend(packages.map(|folder| (Language::Python, folder.to_owned())));
        // Python tests need no marker, but those among a crate's files are more likely its helpers.
        let is_stray = |test: &&str| !homes.iter().any(|(_, folder)| Path::new(test).starts_with(folder));
        if python_tests.iter().any(is_stray) || (homes.is_empty() && settings.test_command.is_some()) {
            homes.insert((Language::Python, PathBuf::new()));
        }
        Self { workspace, settings, python_tests, homes }
    }

    /// The nearest project of a language around a file.
    fn nearest(&self, language: Language, path: &str) -> Option<Home> {
        Path::new(path).ancestors().map(|folder| (language, folder.to_owned())).find(|home| self.homes.contains(home))
    }

    /// The project whose tests judge a source file.
    pub fn owner(&self, language: Language, path: &str) -> Home {
        self.nearest(language, path).unwrap_or((language, PathBuf::new()))
    }

    /// The projects whose tests must run, each with the changed files that concern it. A change outside all projects
    /// may concern any.
    pub fn touched<'f>(&self, changed: &'f [File]) -> BTreeMap<Home, Vec<&'f File>> {
        let mut touched: BTreeMap<Home, Vec<&File>> = BTreeMap::new();
        for file in changed {
            let path = &file.changed.path;
            let homes = match file.changed.class {
                Class::Source(language) if file.changed.exists => vec![self.owner(language, path)],
                // The last test file is gone, and what it caught must be told.
                Class::Test(Some(language)) if self.homes.is_empty() && !file.changed.exists => {
                    vec![self.owner(language, path)]
                }
                Class::Source(language) | Class::Test(Some(language)) => {
                    self.nearest(language, path).into_iter().collect()
                }
                _ => Language::ALL.iter().filter_map(|&language| self.nearest(language, path)).collect(),
            };
            homes.into_iter().for_each(|home| touched.entry(home).or_default().push(file));
        }
        if touched.is_empty() {
            let is_outermost = |(language, folder): &&Home| {
                !folder.ancestors().skip(1).any(|outer| self.homes.contains(&(*language, outer.into())))
            };
            touched.extend(self.homes.iter().filter(is_outermost).map(|home| (home.clone(), Vec::new())));
        }
        touched
    }

    pub fn project(&self, (language, folder): &Home, changed_files: Vec<String>, arguments: &[String]) -> Project {
        let tests = self
            .python_tests
            .iter()
            .filter(|test| *language == Language::Python && Path::new(test).starts_with(folder));
        Project {
            root: self.workspace.root.clone(),
            folder: folder.clone(),
            sibling_checkouts: self.workspace.git.iter().filter_map(|git| git.main_worktree()).collect(),
            changed_files,
            test_files: tests.map(|test| test.to_string()).collect(),
            command: self.settings.test_command.clone(),
            interpreter: self.settings.python.clone(),
            arguments: arguments.to_vec(),
        }
    }
}

/// The folder of the workspace that a package belongs to, or its own.
fn cargo_root(root: &Path, package: &Path) -> PathBuf {
    let workspace = |folder: &Path| {
        let manifest: toml::Table = std::fs::read_to_string(root.join(folder).join("Cargo.toml")).ok()?.parse().ok()?;
        let excluded = manifest.get("workspace")?.get("exclude").and_then(toml::Value::as_array);
        let is_excluded = excluded
            .into_iter()
            .flatten()
            .filter_map(toml::Value::as_str)
            .any(|path| package.starts_with(folder.join(path)));
        Some(if is_excluded { package } else { folder }.to_owned())
    };
    package.ancestors().find_map(workspace).unwrap_or_else(|| package.to_owned())
}

/// An error names what is missing and how to supply it.
pub(crate) fn detect(language: Language, project: Project) -> Result<Box<dyn Runner>> {
    Ok(match language {
        Language::Python => Box::new(Python::detect(project)?),
        Language::Rust => Box::new(Rust::detect(project)?),
        Language::JavaScript => anyhow::bail!("no test runner for JavaScript is known"),
    })
}
