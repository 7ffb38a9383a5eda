//! A project's runner, as the scheduler should see it for the earlier tests: with only those in doubt that still pass.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use diffmut_runners::{
    Build, Captured, Code, Collection, Compiler, Complaint, Copy, Ending, Limits, Observer, OnFailure, Outcome,
    Overlay, PlainCommand, Run, Runner, Session, Start, Stop, Test, TestOutcome, TestResult,
};
use parking_lot::Mutex;

/// An earlier test that takes longer may have been deleted for hanging.
const LONGEST_TEST: Duration = Duration::from_secs(60);
const LIMITS: Limits = Limits { load: Duration::from_secs(600), test: &|_| LONGEST_TEST, rounds: None, memory: None };

/// Why no earlier test met a mutant.
pub(super) enum Setback {
    NonePasses,
    /// With the runner's output.
    DoesNotLoad(String),
    /// With what was built.
    DoesNotCompile(Vec<Complaint>, Overlay),
}

pub(super) struct Selection {
    /// Names by file; a file with none is in doubt throughout.
    pub doubted: BTreeMap<String, BTreeSet<String>>,
    /// Whether a test still counts when only some of its cases pass.
    pub by_case: bool,
    /// The ids of the tests that pass, once a worker has found out.
    pub passing: Mutex<Option<HashSet<String>>>,
    /// The realms that have been explored, each with whether a test in it counts.
    pub explored: Mutex<BTreeMap<usize, bool>>,
    pub setback: Mutex<Option<Setback>>,
}

pub(super) struct EarlierRunner<'a> {
    pub inner: &'a dyn Runner,
    pub selection: Arc<Selection>,
    /// Whether a compiler's complaint is about test code.
    pub blames_tests: &'a (dyn Fn(&Complaint, &Overlay) -> bool + Sync),
}

impl Runner for EarlierRunner<'_> {
    fn findings(&self) -> Vec<(&'static str, String)> {
        self.inner.findings()
    }

    fn prepare(&self, copy: &mut Copy) -> Result<PlainCommand> {
        self.inner.prepare(copy)
    }

    fn session(&self, copy: &Copy, command: &PlainCommand) -> Option<Box<dyn Session>> {
        Some(Box::new(EarlierSession {
            inner: self.inner.session(copy, command)?,
            selection: self.selection.clone(),
            realm_files: Vec::new(),
        }))
    }

    fn rejects(&self, source: &[u8]) -> Result<Option<String>> {
        self.inner.rejects(source)
    }

    fn compiler(&self) -> Option<&dyn Compiler> {
        self.inner.compiler().map(|_| self as &dyn Compiler)
    }
}

impl Compiler for EarlierRunner<'_> {
    fn runs_at_build_time(&self, file: &str) -> bool {
        self.inner.compiler().is_some_and(|compiler| compiler.runs_at_build_time(file))
    }

    fn build(
        &self,
        claim: &dyn Fn() -> Result<Copy>,
        overlay: &Overlay,
        for_tests: bool,
        stop: &Stop,
    ) -> Result<Build> {
        let build =
            self.inner.compiler().expect("it is a compiler only if that is").build(claim, overlay, for_tests, stop)?;
        if build.errors.iter().any(|error| error.needs_const.is_none() && (self.blames_tests)(error, overlay)) {
            return self.selection.give_up(Setback::DoesNotCompile(build.errors, overlay.clone()));
        }
        Ok(build)
    }

    fn release(&self, tests_passed: bool) {
        self.inner.compiler().inspect(|compiler| compiler.release(tests_passed));
    }
}

impl Selection {
    /// An error ends the scheduler's run before it turns to the plain command.
    fn give_up<T>(&self, setback: Setback) -> Result<T> {
        *self.setback.lock() = Some(setback);
        bail!("no earlier test can be run")
    }

    fn is_doubted(&self, test: &Test) -> bool {
        self.doubted.iter().any(|(file, names)| match names.is_empty() {
            true => is_in(test, file),
            false => names.iter().any(|name| is_named(test, file, name)),
        })
    }
}

const SEPARATORS: [char; 4] = [':', '.', '/', ' '];

/// A built program names only its root file.
pub(super) fn is_in(test: &Test, file: &str) -> bool {
    let mut module = Path::new(file).with_extension("");
    _ = module.ends_with("mod") && module.pop();
    test.file == file || test.function.split(SEPARATORS).any(|part| !part.is_empty() && module.ends_with(part))
}

/// A method may be inherited in another file, and a title may be a template.
pub(super) fn is_named(test: &Test, file: &str, name: &str) -> bool {
    match name.contains(SEPARATORS) || name.contains(['%', '$']) {
        true => test.file == file && test.name.contains(name.split(['%', '$']).next().unwrap_or_default()),
        false => test.function.split(SEPARATORS).any(|part| part == name),
    }
}

struct EarlierSession {
    inner: Box<dyn Session>,
    selection: Arc<Selection>,
    realm_files: Vec<PathBuf>,
}

/// Hides the tests that do not count from one who explores a realm.
struct Sieve<'a> {
    inner: &'a mut dyn Observer,
    selection: &'a Selection,
    found: Option<Test>,
    kept: Vec<TestResult>,
}

impl Observer for Sieve<'_> {
    fn loaded(&mut self, hits: &[u32], took: Duration) {
        self.inner.loaded(hits, took);
    }

    fn found(&mut self, test: Test) {
        self.found = Some(test).filter(|test| self.selection.is_doubted(test));
    }

    fn finished(&mut self, _: usize, result: &TestResult) {
        if let Some(test) = self.found.take().filter(|_| result.outcome == TestOutcome::Passed) {
            self.inner.found(test);
            self.inner.finished(self.kept.len(), result);
            self.kept.push(result.clone());
        }
    }
}

impl EarlierSession {
    fn explore(
        &mut self,
        copy: &mut Copy,
        realm: usize,
        start: Start,
        observer: &mut dyn Observer,
        stop: &Stop,
    ) -> Result<Outcome> {
        let selection = &*self.selection;
        let file = self.realm_files[realm].strip_prefix(copy.root()).unwrap_or(Path::new("")).to_owned();
        let mut outcome = Outcome { ending: Ending::Finished, loaded: true, shares: false, ..Outcome::pending() };
        if selection.doubted.keys().any(|doubted| Path::new(doubted).starts_with(&file)) {
            let whole = Run::new(Code::Switched(&[]), start, Vec::new(), LIMITS);
            let run = Run { on_failure: OnFailure::KeepGoing, explores: Some(realm), ..whole };
            let mut sieve = Sieve { inner: observer, selection, found: None, kept: Vec::new() };
            outcome = self.inner.run(copy, &run, &mut sieve, stop)?;
            if outcome.ending != Ending::Finished && sieve.kept.is_empty() {
                let remark = outcome.remark.unwrap_or_default();
                return selection.give_up(Setback::DoesNotLoad(format!(
                    "{} {remark} {}",
                    file.display(),
                    outcome.output.text
                )));
            }
            (outcome.ending, outcome.results) = (Ending::Finished, sieve.kept);
        }
        let mut explored = selection.explored.lock();
        explored.insert(realm, !outcome.results.is_empty());
        let is_in_vain = explored.len() == self.realm_files.len() && !explored.values().any(|counts| *counts);
        if is_in_vain { selection.give_up(Setback::NonePasses) } else { Ok(outcome) }
    }

    fn passing(&mut self, copy: &mut Copy, tests: &[Test], stop: &Stop) -> Result<HashSet<String>> {
        let mut outcomes = Vec::new();
        while outcomes.len() < tests.len() {
            let rest = Run::new(Code::Switched(&[]), Start::Warm, tests[outcomes.len()..].iter().collect(), LIMITS);
            let run = Run { on_failure: OnFailure::KeepGoing, narrow: true, ..rest };
            let results = self.inner.run(copy, &run, &mut (), stop)?.results;
            // The test after the last result, if there is one, ended the process.
            outcomes.extend(results.iter().map(|result| result.outcome).chain([TestOutcome::Failed]));
        }
        let judged = || tests.iter().zip(&outcomes);
        let outdated = judged().filter(|(_, outcome)| !self.selection.by_case && **outcome == TestOutcome::Failed);
        let outdated: HashSet<_> = outdated.map(|(test, _)| &test.function).collect();
        let passing =
            judged().filter(|(test, outcome)| **outcome == TestOutcome::Passed && !outdated.contains(&test.function));
        Ok(passing.map(|(test, _)| test.id.clone()).collect())
    }
}

impl Session for EarlierSession {
    fn collect(&mut self, copy: &mut Copy, stop: &Stop) -> Result<Result<Collection, Captured>> {
        let selection = self.selection.clone();
        let mut collection = match self.inner.collect(copy, stop)? {
            Ok(collection) => collection,
            Err(output) => return selection.give_up(Setback::DoesNotLoad(output.text)),
        };
        if !collection.realms.is_empty() {
            self.realm_files.clone_from(&collection.realms);
            // Only kills matter here, so no survivor needs a type checker.
            return Ok(Ok(Collection { checks_types: false, ..collection }));
        }
        collection.tests.retain(|test| selection.is_doubted(test));
        let mut passing = selection.passing.lock();
        if passing.is_none() {
            *passing = Some(self.passing(copy, &collection.tests, stop)?);
        }
        collection.tests.retain(|test| passing.as_ref().is_some_and(|ids| ids.contains(&test.id)));
        if collection.tests.is_empty() { selection.give_up(Setback::NonePasses) } else { Ok(Ok(collection)) }
    }

    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome> {
        match run.explores {
            Some(realm) => self.explore(copy, realm, run.start, observer, stop),
            None => self.inner.run(copy, run, observer, stop),
        }
    }
}
