//! Listens to one load of a realm until it is done.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::messages::{Drain, Event, Reported};
use super::server::{Server, Silence};
use super::tools::Tools;
use crate::run::{Ending, Observer, OnFailure, Outcome, Run, Test, TestOutcome, TestResult};
use crate::stop::Stop;

/// A realm whose process would have ended this soon after its tests is waited for in later runs.
const PROMPT_END: Duration = Duration::from_millis(100);

/// A realm, and the positions in the run of the tests that it is loaded for.
pub(super) struct Load {
    pub realm: usize,
    pub positions: Option<Range<usize>>,
}

#[derive(PartialEq, Eq)]
pub(super) enum End {
    /// A process with these tests alone would have ended right after them.
    Prompt,
    /// A test was late and its process busy, so it was ended, for a load that watches regular expressions.
    Suspicious,
    Other,
}

pub(super) struct Follower<'a> {
    pub run: &'a Run<'a>,
    pub load: &'a Load,
    pub observer: &'a mut dyn Observer,
    pub outcome: &'a mut Outcome,
    pub tools: &'a Tools,
    pub switches: &'a [(u32, u32)],
}

impl Follower<'_> {
    pub fn follow(&mut self, server: &mut Server, drain: Drain, may_suspect: bool, stop: &Stop) -> Result<End> {
        let (run, mut since, mut limit) = (self.run, Instant::now(), self.run.limits.load);
        let (mut turns, mut late) = (Vec::new(), None);
        loop {
            let glance = late.take().filter(|late| may_suspect && *late < limit);
            let event = match server.listen(since + glance.unwrap_or(limit), run.limits.memory, stop)? {
                Ok(Event::Stuck { endless }) => {
                    self.break_off(server, Silence::Overran, &turns, stop)?;
                    self.outcome.ending = if endless { Ending::Endless } else { Ending::Overran };
                    return Ok(End::Other);
                }
                Ok(event) => event,
                Err(Silence::Overran) if glance.is_some() && server.is_busy() => {
                    return server.end_worker(stop).map(|()| End::Suspicious);
                }
                Err(Silence::Overran) if glance.is_some() => continue,
                Err(silence) => return self.break_off(server, silence, &turns, stop).map(|()| End::Other),
            };
            let waited = std::mem::replace(&mut since, Instant::now()).elapsed();
            match event {
                Event::Loaded { hits, micros } => {
                    self.observer.loaded(&hits, Duration::from_micros(micros));
                }
                Event::Test(reported) => {
                    turns.clear();
                    self.record(reported);
                }
                Event::Again { left } => {
                    let switches = self.observer.retry(self.outcome.results.len() - 1, &turns).filter(|_| left > 0);
                    self.tools.publish(switches.as_deref().unwrap_or(self.switches), run.limits.rounds)?;
                    server.process.send(&switches)?;
                    self.outcome.retries.clone_from(&turns);
                    limit = (run.limits.test)(self.outcome.results.len() - 1);
                    if switches.is_some() {
                        continue;
                    }
                }
                Event::Turn(Reported { result, .. }) => turns.push(result),
                Event::Done { failure, hits, shares, drained, spent } => {
                    self.outcome.stray_hits.extend(hits);
                    self.outcome.shares |= shares;
                    self.outcome.leaks |= drain == Drain::Briefly && !drained;
                    server.release(spent.is_none(), stop)?;
                    self.outcome.remark = spent.map(|why| format!("its process was ended, as {why}"));
                    failure.inspect(|failure| self.fail(failure));
                    return Ok(if drained && waited < PROMPT_END { End::Prompt } else { End::Other });
                }
                other => anyhow::bail!("the shim sent {other:?} during a run"),
            }
            // After the last test, its own limit holds.
            let last = self.load.positions.as_ref().map_or(usize::MAX, |positions| positions.end - 1);
            limit = (run.limits.test)(self.outcome.results.len().min(last));
            let is_green = !self.outcome.results.last().is_some_and(TestResult::is_red);
            late = run.prompt.get(self.outcome.results.len()).filter(|_| is_green).map(|prompt| *prompt * 2);
        }
    }

    fn record(&mut self, Reported { found, endless, micros, mut result }: Reported) {
        if let Some(found) = found {
            let name = format!("{} > {}", found.file, found.title);
            self.observer.found(Test {
                id: found.id,
                function: name.clone(),
                name,
                file: found.file,
                realm: self.load.realm,
            });
        }
        result.duration = Duration::from_micros(micros);
        if endless && !self.outcome.results.iter().any(TestResult::is_red) {
            self.outcome.ending = Ending::Endless;
        }
        self.observer.finished(self.outcome.results.len(), &result);
        self.outcome.results.push(result);
    }

    /// A failure that is no test's own goes to the test that would have been next, or else to the last.
    pub fn fail(&mut self, detail: &str) {
        let results = &mut self.outcome.results;
        match &self.load.positions {
            None => (self.outcome.ending, self.outcome.remark) = (Ending::Crashed, Some(detail.to_owned())),
            Some(positions) if results[positions.start..].iter().any(TestResult::is_red) => {}
            Some(positions) => {
                results.truncate(positions.end - 1);
                results.push(TestResult::bare(TestOutcome::Failed, detail));
            }
        }
        if let Some(positions) = self.load.positions.as_ref().filter(|_| self.run.on_failure == OnFailure::KeepGoing) {
            results.resize(positions.end, TestResult::bare(TestOutcome::Failed, detail));
        }
    }

    fn break_off(&mut self, server: &mut Server, silence: Silence, turns: &[TestResult], stop: &Stop) -> Result<()> {
        self.outcome.retries = turns.to_vec();
        self.outcome.shares = true;
        self.outcome.ending = match silence {
            Silence::Overran => server.end_worker(stop).map(|()| Ending::Overran)?,
            Silence::Ended(0) => Ending::Quit,
            Silence::Ended(_) => Ending::Crashed,
        };
        // Or the next load's first test would be taken for the one that was running.
        if let Some(positions) = self.load.positions.as_ref().filter(|_| turns.is_empty()) {
            let is_green = !self.outcome.results.iter().any(TestResult::is_red);
            self.outcome.results.truncate(positions.end - usize::from(is_green));
        }
        Ok(())
    }
}
