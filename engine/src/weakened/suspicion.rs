//! Whether a change may have weakened one project's tests, and where that would show. Runs nothing.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use diffmut_mutators::Language;
use diffmut_mutators::weakening::{Doubted, Losses, Member, Reach, Survey, TestChange, losses};
use diffmut_runners::Project;

use super::tests_then::{TestsThen, is_selecting};
use crate::change::{File, Scene};
use crate::projects::{Home, Projects};
use crate::scope::{ChangedFile, Class, Classifier, earlier_contents};

/// The options by which a runner's settings leave tests out.
const SELECTORS: &[&str] = &[
    "--deselect",
    "--ignore",
    "-k ",
    "-m ",
    "\"-k\"",
    "\"-m\"",
    "testpaths",
    "norecursedirs",
    "python_files",
    "python_classes",
    "python_functions",
    "test = false",
    "testMatch",
    "testRegex",
    "testPathIgnorePatterns",
    "testNamePattern",
    "--grep",
];

/// One project's share of a change.
#[derive(Clone, Copy)]
pub(crate) struct Share<'a> {
    pub scene: Scene<'a>,
    pub projects: &'a Projects<'a>,
    pub home: &'a Home,
    pub files: &'a [&'a File],
}

pub(super) struct Suspicion<'a> {
    pub share: Share<'a>,
    pub language: Language,
    pub then: TestsThen,
    pub test_files: Vec<String>,
    pub doubted: Doubted,
    pub reach: Reach,
}

impl<'a> Share<'a> {
    /// Whether the tests changed alone. Then any edit of theirs counts, and calls are followed further.
    pub(super) fn is_strict(&self) -> bool {
        self.files.iter().flat_map(|file| &file.analysis).all(|analysis| analysis.mutants.is_empty())
    }

    /// What the test code has lost.
    pub(super) fn losses(&self) -> Losses {
        let edits: Vec<_> = self.files.iter().filter_map(|file| as_test_change(&file.changed, self.home.0)).collect();
        losses(&edits, self.is_strict())
    }

    /// Adds what the tests' data and settings have lost.
    pub(super) fn suspicion(self, mut losses: Losses) -> Result<Option<Suspicion<'a>>> {
        let Self { scene: Scene { workspace, snapshot, change, scope }, projects, home, files } = self;
        let (language, strictly) = (home.0, self.is_strict());
        let classifier = Classifier::new(&workspace.root, &change.settings, snapshot);
        let files: Vec<_> = files.iter().map(|file| &file.changed).collect();
        let others = files.iter().filter(|file| file.existed && !matches!(file.class, Class::Test(Some(_))));
        let (settings, others): (Vec<&ChangedFile>, Vec<_>) = others.partition(|file| is_selecting(&file.path));
        let data = others.into_iter().filter(|file| strictly && classifier.in_test_folder(&file.path));
        losses.names.extend(data.flat_map(names_of_data));
        // Reading what a file that is no code held before takes calls to git.
        let may_select = |file: &&ChangedFile| {
            let text = crate::plain_text(&std::fs::read(workspace.root.join(&file.path)).unwrap_or_default());
            SELECTORS.iter().any(|selector| text.contains(selector))
        };
        let mut settings: Vec<_> = settings.into_iter().filter(may_select).collect();
        if losses.is_empty() && settings.is_empty() {
            return Ok(None);
        }
        let earlier = earlier_contents(workspace, scope, &change.base, snapshot)?;
        settings.retain(|file| {
            let old = earlier.get(&file.path).cloned().flatten().unwrap_or_default();
            let new = std::fs::read(workspace.root.join(&file.path)).unwrap_or_default();
            narrows(&crate::plain_text(&old), &crate::plain_text(&new), home, &mut losses)
        });
        if losses.is_empty() {
            return Ok(None);
        }
        let then = TestsThen::of(&files, &settings, earlier, &classifier);
        let member = |path: &String| {
            let is_source = match classifier.by_path(path) {
                Class::Source(own) if own == language => !then.tests.contains(path),
                Class::Test(Some(own)) if own == language => false,
                _ => return None,
            };
            let is_own = projects.owner(language, path) == *home && !then.absent.contains(path);
            Some(Member { path: path.clone(), bytes: is_own.then(|| then.read(workspace, path)).flatten()?, is_source })
        };
        let paths: BTreeSet<_> = snapshot.files.keys().chain(then.files.keys()).collect();
        let members: Vec<_> = paths.into_iter().filter_map(member).collect();
        let test_files = members.iter().filter(|member| !member.is_source).map(|member| member.path.clone()).collect();
        let survey = Survey::new(members);
        let doubted = survey.doubted(&losses);
        let mut reach = survey.reach(&doubted, strictly);
        reach.functions.retain(|path, _| {
            let content = std::fs::read(workspace.root.join(path)).ok();
            content.is_some() && classifier.of_version(path, content) == Class::Source(language)
        });
        let suspicion = Suspicion { share: self, language, then, test_files, doubted, reach };
        Ok(Some(suspicion).filter(|suspicion| !suspicion.reach.functions.is_empty()))
    }
}

impl Suspicion<'_> {
    /// Tells a runner of the further files that will be mutated, and of tests that are all gone now.
    pub fn widen(&self, project: &mut Project) {
        project.changed_files.extend(self.reach.functions.keys().cloned());
        if project.test_files.is_empty() && self.language != Language::Rust {
            project.test_files.clone_from(&self.test_files);
        }
    }
}

fn as_test_change(file: &ChangedFile, language: Language) -> Option<TestChange<'_>> {
    let had_tests =
        || file.old.as_deref().is_some_and(|old| old.windows(5).any(|text| text == b"test]" || text == b"test)"));
    let has_tests = || file.new.as_deref().is_some_and(|new| new.windows(5).any(|text| text == b"test]"));
    let is_source = match file.class {
        Class::Test(Some(own)) if own == language => false,
        // A test file that has lost all its tests looks like source.
        Class::Source(own) if own == language && TestsThen::was_test_file(file) => false,
        Class::Source(Language::Rust) if language == Language::Rust && (had_tests() || has_tests()) => true,
        _ => return None,
    };
    let old_path = file.renamed_from.as_ref().filter(|_| !is_source).unwrap_or(&file.path);
    Some(TestChange { old_path, new_path: &file.path, old: file.old.as_deref(), new: file.new.as_deref(), is_source })
}

/// How tests would name a data file: by itself, or by the folder that they list.
fn names_of_data(file: &ChangedFile) -> Vec<String> {
    let path = Path::new(&file.path);
    let folder = path.parent().and_then(Path::file_name).filter(|name| *name != "tests" && *name != "test");
    let names = [path.file_prefix(), folder].into_iter().flatten();
    names.map(|name| name.to_string_lossy().replace('-', "_")).collect()
}

/// Adds what an edit of a runner's settings may have left out, and says whether there is any.
fn narrows(old: &str, new: &str, (_, folder): &Home, losses: &mut Losses) -> bool {
    let (old, new): (BTreeSet<_>, BTreeSet<_>) = (old.lines().collect(), new.lines().collect());
    let selects =
        |line: &&&str| SELECTORS.iter().any(|selector| line.contains(selector)) && !line.contains("python -m ");
    let edited = new.difference(&old).filter(selects).collect::<Vec<_>>();
    let words = edited.iter().flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'));
    let named: Vec<_> = words.filter(|word| word.starts_with("test_") || word.ends_with("_test")).collect();
    let only_names = edited.iter().all(|line| line.contains("--deselect") || line.contains("--ignore"));
    match (edited.is_empty(), only_names && !named.is_empty()) {
        (true, _) => return false,
        (false, true) => losses.names.extend(named.into_iter().map(String::from)),
        (false, false) => _ = losses.places.insert(folder.to_string_lossy().into_owned()),
    }
    true
}
