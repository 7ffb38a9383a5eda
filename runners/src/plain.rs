//! The project's plain test command, run as it is: the judge of a red baseline, and the way to run any other command.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::Session;
use crate::copy::Copy;
use crate::guard::CANNOT_START;
use crate::output::Captured;
use crate::process::{Heard, Launch, Supervised};
use crate::run::{Code, Collection, Ending, Observer, Outcome, Overlay, Run, Test, TestOutcome, TestResult};
use crate::stop::Stop;

#[derive(Clone)]
pub struct PlainCommand {
    /// As the user would type it.
    pub display: String,
    pub(crate) launch: Launch,
    /// Whether an exit code and output mean that there were no tests to run.
    pub(crate) found_no_tests: fn(i32, &str) -> bool,
    pub(crate) did_not_compile: fn(&str) -> bool,
    /// Preparation that is too dear to do for a command that may never run.
    pub(crate) set_up: Option<Arc<dyn Fn() -> Result<()> + Send + Sync>>,
}

#[derive(Debug)]
pub struct PlainResult {
    /// `None` if it passed its limit.
    pub code: Option<i32>,
    pub no_tests: bool,
    pub output: Captured,
    pub duration: Duration,
    peak_memory: u64,
}

impl PlainResult {
    pub fn could_not_start(&self) -> bool {
        matches!(self.code, Some(126 | CANNOT_START))
    }
}

impl PlainCommand {
    pub fn run(&self, copy: &mut Copy, edits: &Overlay, limit: Duration, stop: &Stop) -> Result<PlainResult> {
        self.run_within(copy, Code::Plain(edits), (limit, None), stop)
    }

    fn run_within(
        &self,
        copy: &mut Copy,
        code: Code,
        limits: (Duration, Option<u64>),
        stop: &Stop,
    ) -> Result<PlainResult> {
        copy.reset(code)?;
        self.set_up.iter().try_for_each(|set_up| set_up())?;
        let started = Instant::now();
        let mut process = Supervised::start(&self.launch, false)?;
        let heard = process.listen(started + limits.0, limits.1, stop)?;
        process.end();
        let (code, output) = (if let Heard::Ended(code) = heard { Some(code) } else { None }, process.take_output());
        let no_tests = code.is_some_and(|code| (self.found_no_tests)(code, &output.text));
        Ok(PlainResult { code, no_tests, output, duration: started.elapsed(), peak_memory: process.peak_memory })
    }
}

/// A session whose only test is the whole command.
pub struct PlainSession(pub PlainCommand);

impl Session for PlainSession {
    fn collect(&mut self, _: &mut Copy, _: &Stop) -> Result<Result<Collection, Captured>> {
        let name = self.0.display.clone();
        let test = Test { id: name.clone(), function: name.clone(), name, file: String::new(), realm: 0 };
        Ok(Ok(Collection { tests: vec![test], ..Collection::default() }))
    }

    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome> {
        let plain = self.0.run_within(copy, run.code, ((run.limits.test)(0), run.limits.memory), stop)?;
        let mut outcome = Outcome { ending: Ending::Overran, loaded: true, ..Outcome::pending() };
        if plain.code.is_some_and(|code| code != 0) && (self.0.did_not_compile)(&plain.output.text) {
            outcome.ending = Ending::Unviable;
        } else if let Some(code) = plain.code {
            let verdict = match code {
                _ if plain.no_tests => TestOutcome::Absent,
                0 => TestOutcome::Passed,
                _ => TestOutcome::Failed,
            };
            let result =
                TestResult { duration: plain.duration, ..TestResult::bare(verdict, &format!("exit code {code}")) };
            observer.finished(0, &result);
            (outcome.ending, outcome.results) = (Ending::Finished, vec![result]);
        }
        Ok(Outcome { peak_memory: plain.peak_memory, output: plain.output, ..outcome })
    }
}
