//! Runs chosen tests on one version of the code, in a copy, and says how each ended.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use diffmut_runners::{
    Code, Copy, Ending, Limits, OnFailure, Overlay, Run, Runner, Session, Start, Stop, Test, TestOutcome, TestResult,
    Tree,
};
use serde::Serialize;

use crate::workspace::Workspace;

const LONGEST_TEST: Duration = Duration::from_secs(15 * 60);
/// Parts of the names that runners give to a failure to find or read code.
const LOAD_FAILURES: &[&str] = &["ImportError", "ModuleNotFound", "MODULE_NOT_FOUND", "SyntaxError"];
const SHOWN_LINES: usize = 15;

/// In rising order of weight among the cases of one test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shown {
    NotRun,
    Passed,
    /// It failed to import or compile.
    NotLoaded,
    Hang,
    /// It failed by an exception or a crash.
    Error,
    Assertion,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Showing {
    pub outcome: Shown,
    pub detail: String,
}

pub(super) struct Bench<'a> {
    /// Before the copy, so that its processes end first.
    session: Box<dyn Session>,
    copy: Copy,
    code: Overlay,
    stop: &'a Stop,
    opened: Instant,
    limit: Duration,
}

fn last_lines(output: &str) -> String {
    let lines: Vec<_> = output.lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n")
}

fn showing(result: &TestResult) -> Showing {
    let outcome = match result.outcome {
        TestOutcome::Passed => Shown::Passed,
        TestOutcome::Skipped | TestOutcome::Refused => Shown::NotRun,
        TestOutcome::Absent => Shown::NotLoaded,
        TestOutcome::Failed if LOAD_FAILURES.iter().any(|name| result.detail.contains(name)) => Shown::NotLoaded,
        TestOutcome::Failed if result.detail.to_lowercase().contains("assert") => Shown::Assertion,
        TestOutcome::Failed => Shown::Error,
    };
    Showing { outcome, detail: result.detail.clone() }
}

pub(super) fn not_loaded(tests: &[Test], detail: &str) -> BTreeMap<String, Showing> {
    let showing = Showing { outcome: Shown::NotLoaded, detail: detail.into() };
    tests.iter().map(|test| (test.function.clone(), showing.clone())).collect()
}

impl<'a> Bench<'a> {
    /// `Err` holds the complaints of a build that failed.
    pub fn open(
        workspace: &Workspace,
        runner: &dyn Runner,
        tree: Arc<Tree>,
        code: Overlay,
        stop: &'a Stop,
    ) -> Result<Result<Self, String>> {
        let claim = || Copy::claim(&workspace.cache, tree.clone(), code.clone());
        if let Some(compiler) = runner.compiler() {
            // The last build's copy is of another tree.
            compiler.release(false);
            let build = compiler.build(&claim, &code, true, stop)?;
            if !build.succeeded {
                let errors = build.errors.iter().map(|error| format!("{}\n", error.message));
                return Ok(Err(last_lines(&(build.output + &errors.collect::<String>()))));
            }
        }
        let mut copy = claim()?;
        let command = runner.prepare(&mut copy)?;
        let unknown =
            || format!("`{}` gives no result for each test; name a known runner in `test_command`", command.display);
        let session = runner.session(&copy, &command).with_context(unknown)?;
        Ok(Ok(Self { session, copy, code, stop, opened: Instant::now(), limit: LONGEST_TEST }))
    }

    /// Far more time than everything here has needed.
    pub fn patience(&self) -> Duration {
        Duration::from_secs(10) + self.opened.elapsed() * 6
    }

    pub fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    pub fn collect(&mut self) -> Result<Result<Vec<Test>, String>> {
        let collected = self.session.collect(&mut self.copy, self.stop)?;
        Ok(collected.map(|collection| collection.tests).map_err(|output| last_lines(&output.text)))
    }

    /// Runs the tests that have these names here, since ids hold for one build only.
    pub fn run_namesakes(&mut self, tests: &[Test]) -> Result<BTreeMap<String, Showing>> {
        let mut own = self.collect()?.unwrap_or_default();
        own.retain(|test| tests.iter().any(|wanted| wanted.function == test.function));
        let mut shown = not_loaded(tests, "the earlier code has no such test");
        shown.extend(self.run(&own)?);
        Ok(shown)
    }

    /// By test function. Each file runs apart, so that one that cannot load hides no other.
    pub fn run(&mut self, tests: &[Test]) -> Result<BTreeMap<String, Showing>> {
        let mut functions = BTreeMap::<String, Showing>::new();
        for mut rest in tests.chunk_by(|a, b| a.file == b.file) {
            while !rest.is_empty() {
                let shown = self.attempt(rest)?;
                let (done, left) = rest.split_at(shown.len());
                for (test, shown) in done.iter().zip(shown) {
                    let known = functions.entry(test.function.clone()).or_insert(shown.clone());
                    *known = shown.max(known.clone());
                }
                rest = left;
            }
        }
        Ok(functions)
    }

    /// Answers for the first test at least.
    fn attempt(&mut self, tests: &[Test]) -> Result<Vec<Showing>> {
        let limit = self.limit;
        let run = Run {
            code: Code::Plain(&self.code),
            start: Start::Fresh,
            tests: tests.iter().collect(),
            limits: Limits { load: LONGEST_TEST, test: &|_| limit, rounds: None, memory: None },
            on_failure: OnFailure::KeepGoing,
            watch: false,
            open_ended: false,
            narrow: true,
            explores: None,
            apart: Vec::new(),
            prompt: Vec::new(),
        };
        let outcome = self.session.run(&mut self.copy, &run, &mut (), self.stop)?;
        let detail = last_lines(&outcome.output.text);
        if !outcome.loaded {
            return Ok(vec![Showing { outcome: Shown::NotLoaded, detail }; tests.len()]);
        }
        let mut shown: Vec<_> = outcome.results.iter().map(showing).collect();
        let outcome = match outcome.ending {
            Ending::Endless | Ending::Overran => Shown::Hang,
            Ending::Unviable => Shown::NotLoaded,
            Ending::Crashed => Shown::Error,
            Ending::Finished | Ending::Quit => Shown::NotRun,
        };
        shown.push(Showing { outcome, detail });
        shown.truncate(tests.len());
        Ok(shown)
    }
}
