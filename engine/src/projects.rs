//! Finds the projects that a change touches, and which of them tests each file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use diffmut_mutators::Language;
use diffmut_runners::{Node, Project, Python, Runner, Rust, node_home};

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
    tests: Vec<(Language, &'a str)>,
    node_packages: Vec<&'a Path>,
    /// Every project that has, or may have, tests of its own.
    homes: BTreeSet<Home>,
}

impl<'a> Projects<'a> {
    pub fn survey(workspace: &'a Workspace, snapshot: &'a Snapshot, settings: &'a Settings) -> Self {
        let classifier = Classifier::new(&workspace.root, settings, snapshot);
        let paths = || snapshot.files.keys().map(String::as_str);
        let as_test = |path: &'a str| match Path::new(path).extension().map(|_| classifier.by_path(path))? {
            Class::Test(Some(language)) if language != Language::Rust => Some((language, path)),
            _ => None,
        };
        let tests: Vec<_> = paths().filter_map(as_test).collect();
        let python_tests: Vec<_> = tests.iter().filter(|test| test.0 == Language::Python).map(|test| test.1).collect();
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
        if python_tests.iter().any(is_stray) {
            homes.insert((Language::Python, PathBuf::new()));
        }
        let mut node_packages = marked(&[Node::MARKER]);
        node_packages.retain(|folder| !classifier.is_borrowed_or_sample(folder));
        let mut projects = Self { workspace, settings, tests, node_packages, homes };
        let node_homes: BTreeSet<_> =
            projects.node_packages.iter().map(|package| projects.node_home(package)).collect();
        // A package that is not installed here is tested only when its own code changes.
        let ready = node_homes.into_iter().filter(|home| {
            let has_tests =
                projects.tests.iter().any(|test| test.0 == home.0 && Path::new(test.1).starts_with(&home.1));
            Node::is_ready(&workspace.root.join(&home.1), has_tests)
        });
        let ready: Vec<_> = ready.collect();
        projects.homes.extend(ready);
        if projects.homes.is_empty() && settings.test_command.is_some() {
            projects.homes.insert((Language::Python, PathBuf::new()));
        }
        projects
    }

    /// In a repository that has tests in another language, the command from the settings is theirs.
    fn command(&self, language: Language) -> Option<&String> {
        let is_own = language != Language::JavaScript || self.homes.iter().all(|home| home.0 == language);
        self.settings.test_command.as_ref().filter(|_| is_own || self.tests.iter().all(|test| test.0 == language))
    }

    fn node_home(&self, package: &Path) -> Home {
        let at_root = self.command(Language::JavaScript).is_some();
        (Language::JavaScript, if at_root { PathBuf::new() } else { node_home(&self.workspace.root, package) })
    }

    /// The nearest project of a language around a file.
    fn nearest(&self, language: Language, path: &str) -> Option<Home> {
        Path::new(path).ancestors().map(|folder| (language, folder.to_owned())).find(|home| self.homes.contains(home))
    }

    /// The project whose tests judge a source file.
    pub fn owner(&self, language: Language, path: &str) -> Home {
        let package = Path::new(path).ancestors().find(|folder| self.node_packages.contains(folder));
        match package.filter(|_| language == Language::JavaScript) {
            Some(package) => self.node_home(package),
            None => self.nearest(language, path).unwrap_or((language, PathBuf::new())),
        }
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
        let tests = self.tests.iter().filter(|(own, test)| own == language && Path::new(test).starts_with(folder));
        Project {
            root: self.workspace.root.clone(),
            folder: folder.clone(),
            sibling_checkouts: self.workspace.git.iter().filter_map(|git| git.main_worktree()).collect(),
            concerned: changed_files.clone(),
            changed_files,
            test_files: tests.map(|(_, test)| test.to_string()).collect(),
            packages: self.node_packages.iter().map(|folder| folder.to_path_buf()).collect(),
            command: self.command(*language).cloned(),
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
        Language::JavaScript => Box::new(Node::detect(project)?),
    })
}
