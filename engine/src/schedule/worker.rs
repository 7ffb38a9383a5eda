//! A worker: one copy, with the session that runs tests in it.

use std::time::Instant;

use anyhow::Result;
use diffmut_runners::{
    Captured, Code, Collection, Copy, Ending, Observer, Outcome, Overlay, PlainCommand, PlainSession, Run, Session,
};

use super::Task;
use crate::progress::Progress;

pub(super) struct Worker {
    /// Before the copy, so that its processes end first.
    pub session: Box<dyn Session>,
    pub copy: Copy,
    pub command: PlainCommand,
    pub number: usize,
    /// Whether no other worker is running tests.
    pub alone: bool,
    /// Whether its session knows switches and single tests.
    pub switched: bool,
    pub is_loaded: bool,
}

impl Worker {
    /// `None` if switches were asked for and the test command has no adapter.
    pub fn open(task: &Task, instrumented: Option<Overlay>, number: usize) -> Result<Option<Self>> {
        let switched = instrumented.is_some();
        let mut copy = Copy::claim(task.cache, task.tree.clone(), instrumented.unwrap_or_default())?;
        let command = task.runner.prepare(&mut copy)?;
        let session: Option<Box<dyn Session>> = match switched {
            true => task.runner.session(&copy, &command),
            false => Some(Box::new(PlainSession(command.clone()))),
        };
        Ok(session.map(|session| Self { session, copy, command, number, alone: true, switched, is_loaded: false }))
    }

    /// The inner `Err` holds the output of a load that failed.
    pub fn load(&mut self, task: &Task) -> Result<Result<Collection, Captured>> {
        self.is_loaded = true;
        self.session.collect(&mut self.copy, &task.options.stop)
    }

    pub fn run(&mut self, task: &Task, subject: &str, run: &Run, observer: &mut dyn Observer) -> Result<Outcome> {
        let started = Instant::now();
        let outcome = self.session.run(&mut self.copy, run, observer, &task.options.stop)?;
        let last = outcome.results.last().map(|result| format!(", the last {:?}", result.outcome)).unwrap_or_default();
        let (ran, asked) = (outcome.results.len(), run.tests.len().max(outcome.results.len()));
        let mut remark = outcome.remark.as_ref().map(|remark| format!("; {remark}")).unwrap_or_default();
        // Without a mutant, a failure is news.
        if matches!(run.code, Code::Switched([])) {
            remark.extend(outcome.results.iter().find(|result| result.is_red()).map(|red| format!("; {}", red.detail)));
            remark.extend(
                matches!(outcome.ending, Ending::Crashed | Ending::Quit).then(|| format!("\n{}", outcome.output.text)),
            );
        }
        let description =
            format!("{subject}, {:?}: {:?} after {ran} of {asked} tests{last}", outcome.start, outcome.ending);
        (task.report)(Progress::Ran {
            worker: self.number,
            took: started.elapsed(),
            description: description.to_lowercase() + &remark,
        });
        Ok(outcome)
    }
}
