//! Runs the earlier tests against the mutants of the unchanged code that they call.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use diffmut_mutators::weakening::{without_code_at, without_imports_of};
use diffmut_mutators::{Analysis, Mutant};
use diffmut_runners::{Complaint, Overlay};

use super::Doubts;
use super::runner::{EarlierRunner, Selection, Setback};
use super::suspicion::Suspicion;
use crate::change::{File, as_source};
use crate::checks::Tests;
use crate::evidence::{counted, some_of};
use crate::progress::Progress;
use crate::schedule::{History, Outcome, Task, schedule};
use crate::timings::Phase;
use crate::verify::tree;

/// Each leaves out more of the earlier tests that do not fit the present code.
const MOST_ATTEMPTS: usize = 5;

impl Suspicion<'_> {
    /// `task` is the one that the present tests will be given.
    pub(super) fn doubts(mut self, task: &Task, history: &mut History) -> Result<Doubts> {
        (task.report)(Progress::Entered(Phase::EarlierTests));
        (task.report)(Progress::Step("running the earlier tests"));
        let mut doubts = Doubts::default();
        if self.reach.left_out > 0 {
            let fact =
                format!("the edited tests call {} past what is compared", counted(self.reach.left_out, "function"));
            match self.share.is_strict() {
                true => doubts.obstacles.push(format!("{fact}; split the change")),
                false => doubts.notes.push(fact),
            }
        }
        let (all, mut outcome) = (self.doubted.tests.keys().cloned().collect::<Vec<_>>(), None);
        for _ in 0..MOST_ATTEMPTS {
            match self.attempt(task, history)? {
                Ok(found) => outcome = Some(found),
                Err(Setback::NonePasses) => return Ok(doubts),
                Err(setback) if self.retreat(&setback) && !self.doubted.tests.is_empty() => continue,
                Err(_) => {}
            }
            break;
        }
        let compared = outcome.as_ref().is_some_and(|outcome| matches!(outcome.tests, Tests::Passed { .. }));
        let skipped: Vec<_> =
            all.into_iter().filter(|path| !compared || !self.doubted.tests.contains_key(path)).collect();
        if !skipped.is_empty() && outcome.as_ref().is_none_or(|outcome| outcome.error.is_none()) {
            let files = some_of(&skipped);
            doubts
                .notes
                .push(format!("the earlier tests in {files} do not run on the present code, so were not compared"));
        }
        // An error of ours, such as a full disk, must not read as tests that were not weakened.
        doubts.obstacles.extend(outcome.iter().flat_map(|outcome| &outcome.error).cloned());
        let kills = outcome.into_iter().flat_map(|outcome| outcome.judgements);
        doubts.killers = kills.filter_map(|(id, judgement)| Some((id, judgement.killed_by?))).collect();
        for path in self.reach.functions.keys().filter(|_| !doubts.killers.is_empty()) {
            let content = std::fs::read(self.share.scene.workspace.root.join(path))?;
            let Some(mut analysis) = self.analysis(path, &content) else { continue };
            analysis.mutants.retain(|mutant| doubts.killers.contains_key(&mutant.id));
            if !analysis.mutants.is_empty() {
                let still_to_judge = task.files.iter().any(|file| file.changed.path == *path);
                analysis.mutants.extend(self.own_mutants(path).filter(|_| still_to_judge).cloned());
                analysis.mutants.sort_by_key(|m| (m.focus.start, std::cmp::Reverse(m.focus.end), m.operator));
                doubts.files.push(File::of_analysis(path, content, analysis));
            }
        }
        Ok(doubts)
    }

    /// The change's own, which are judged as ever.
    fn own_mutants(&self, path: &str) -> impl Iterator<Item = &Mutant> {
        self.share.scene.change.mutants().filter(move |(file, ..)| file.changed.path == path).map(|(.., mutant)| mutant)
    }

    fn analysis(&self, path: &str, content: &[u8]) -> Option<Analysis> {
        let mut analysis = Analysis::of_functions(path, content, &self.reach.functions[path])?;
        let own: HashSet<_> = self.own_mutants(path).map(|mutant| &mutant.id).collect();
        analysis.mutants.retain(|mutant| !own.contains(&mutant.id) && mutant.waiver.is_none());
        Some(analysis)
    }

    fn attempt(&self, task: &Task, history: &mut History) -> Result<Result<Outcome, Setback>> {
        let file = |path: &String| {
            let content = self.then.read(self.share.scene.workspace, path)?;
            let analysis = self.analysis(path, &content).filter(|analysis| !analysis.mutants.is_empty())?;
            Some(File::of_analysis(path, content, analysis))
        };
        let files: Vec<_> = self.reach.functions.keys().filter_map(file).collect();
        if files.is_empty() {
            return Ok(Err(Setback::NonePasses));
        }
        let mut tree = tree(self.share.scene.workspace, self.share.scene.snapshot, &self.share.scene.change.settings)?;
        self.then.apply(Arc::get_mut(&mut tree).expect("nothing shares it yet"));
        let selection = Arc::new(Selection {
            doubted: self.doubted.tests.clone(),
            by_case: self.share.is_strict(),
            passing: Default::default(),
            explored: Default::default(),
            setback: Default::default(),
        });
        let unwanted = self.test_files.iter().filter(|path| !self.doubted.tests.contains_key(*path));
        let focused = task.runner.without_files(&unwanted.collect::<Vec<_>>());
        let runner = EarlierRunner {
            inner: focused.as_deref().unwrap_or(task.runner),
            selection: selection.clone(),
            blames_tests: &|error, built| {
                error.places.first().is_some_and(|(path, _)| self.test_files.contains(path))
                    || self.without_faulty(std::slice::from_ref(error), built).next().is_some()
            },
        };
        let report = |progress| {
            if matches!(progress, Progress::Ran { .. }) {
                (task.report)(progress);
            }
        };
        let files: Vec<_> = files.iter().collect();
        let beacons = &Default::default();
        let task = Task {
            runner: &runner,
            tree: &tree,
            files: &files,
            beacons,
            test_files: 1,
            aside: true,
            report: &report,
            ..*task
        };
        let outcome = schedule(&task, history);
        task.runner.compiler().inspect(|compiler| compiler.release(false));
        Ok(selection.setback.lock().take().map_or(Ok(outcome), Err))
    }

    /// Leaves out what does not fit, and says whether there was anything to leave out.
    fn retreat(&mut self, setback: &Setback) -> bool {
        let mended: Vec<_> = match setback {
            Setback::DoesNotCompile(errors, built) => self.without_faulty(errors, built).collect(),
            _ => self.test_code().filter_map(|path| Some((path.clone(), self.without_imports(path)?))).collect(),
        };
        let before = self.doubted.tests.len();
        if let (Setback::DoesNotLoad(output), true) = (setback, mended.is_empty()) {
            self.doubted.tests.retain(|path, _| !output.contains(path.rsplit('/').next().unwrap_or(path)));
        }
        let changed = !mended.is_empty() || self.doubted.tests.len() < before;
        self.then.files.extend(mended);
        changed
    }

    fn test_code(&self) -> impl Iterator<Item = &String> {
        self.then.tests.iter().filter(|path| self.then.files.contains_key(*path))
    }

    fn without_imports(&self, path: &str) -> Option<Vec<u8>> {
        let sources = self.share.scene.change.files.iter().filter_map(|file| as_source(&file.changed));
        let sources = sources.filter(|file| file.language == self.language);
        without_imports_of(path, self.then.files.get(path)?, &sources.collect::<Vec<_>>())
    }

    /// The earlier files that a compiler complains of, without the tests or the imports at fault.
    fn without_faulty(&self, errors: &[Complaint], built: &Overlay) -> impl Iterator<Item = (String, Vec<u8>)> {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for (path, range) in errors.iter().filter_map(|error| error.places.first()) {
            places.entry(path).or_default().push(range.start);
        }
        places.into_iter().filter_map(move |(path, offsets)| {
            let content = self.then.files.get(path)?;
            let compiled = built.iter().find(|(other, _)| other == path).map_or(&content[..], |(_, bytes)| bytes);
            let is_source = !self.then.tests.contains(path);
            let mended = self.without_imports(path);
            Some((path.clone(), mended.or_else(|| without_code_at(path, content, is_source, compiled, &offsets))?))
        })
    }
}
