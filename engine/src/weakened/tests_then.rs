//! The checkout with its code as it is and its tests as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use diffmut_mutators::Language;
use diffmut_mutators::weakening::with_earlier_tests;
use diffmut_runners::Tree;

use crate::scope::{ChangedFile, Class, Classifier};
use crate::workspace::Workspace;

const SETTINGS: &[&str] = &[
    "pytest.",
    ".pytest.",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "Cargo.toml",
    "package.json",
    "jest.config.",
    ".mocharc",
];

/// A file in which a runner's settings may say which tests run.
pub(super) fn is_selecting(path: &str) -> bool {
    SETTINGS.iter().any(|start| path.rsplit('/').next().is_some_and(|name| name.starts_with(start)))
}

/// Where it differs from the checkout.
#[derive(Clone, Default)]
pub(super) struct TestsThen {
    pub files: BTreeMap<String, Vec<u8>>,
    pub absent: BTreeSet<String>,
    /// Those of `files` that are test code throughout.
    pub tests: BTreeSet<String>,
}

impl TestsThen {
    /// `settings` are the files of a runner's settings that go back too.
    pub fn of(
        changed: &[&ChangedFile],
        settings: &[&ChangedFile],
        mut earlier: BTreeMap<String, Option<Vec<u8>>>,
        classifier: &Classifier,
    ) -> Self {
        let mut then = Self::default();
        for file in changed {
            let is_test = matches!(file.class, Class::Test(_)) || Self::was_test_file(file);
            let is_data = !file.class.is_code() && classifier.in_test_folder(&file.path);
            if is_test || is_data || settings.iter().any(|other| other.path == file.path) {
                for path in file.renamed_from.iter().chain([&file.path]) {
                    match earlier.remove(path).flatten() {
                        Some(content) => _ = then.files.insert(path.clone(), content),
                        None => _ = then.absent.insert(path.clone()),
                    }
                    then.tests.extend(is_test.then(|| path.clone()));
                }
            } else if let (Class::Source(Language::Rust), Some(new)) = (file.class, &file.new) {
                let grafted = with_earlier_tests(&file.path, file.old.as_deref().unwrap_or_default(), new);
                then.files.extend(grafted.map(|content| (file.path.clone(), content)));
            }
        }
        then
    }

    /// Outside a folder of tests, a file is told by its name and its present content.
    pub fn was_test_file(file: &ChangedFile) -> bool {
        let name = file.path.rsplit('/').next().unwrap_or_default();
        let defined_tests = || crate::change::text(&file.old).contains("def test");
        (name.starts_with("test") || name.ends_with("_test.py")) && name.ends_with(".py") && defined_tests()
    }

    pub fn read(&self, workspace: &Workspace, path: &str) -> Option<Vec<u8>> {
        self.files.get(path).cloned().or_else(|| std::fs::read(workspace.root.join(path)).ok())
    }

    pub fn apply(&self, tree: &mut Tree) {
        self.absent.iter().for_each(|path| tree.omit(Path::new(path)));
        self.files.iter().for_each(|(path, content)| tree.add(path, content.clone()));
    }
}
