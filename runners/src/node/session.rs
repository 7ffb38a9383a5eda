//! A session with a Node project's test runners. A run is a series of loads, each of one realm on fresh modules.

use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::messages::{Drain, Event, Listed, Reported, Request, Wanted};
use super::script::{self, Adapter, Invocation};
use super::server::{Server, Silence};
use super::tools::Tools;
use crate::Session;
use crate::copy::Copy;
use crate::output::Captured;
use crate::process::Launch;
use crate::run::{Code, Collection, Ending, Observer, OnFailure, Outcome, Run, Start, Test, TestOutcome, TestResult};
use crate::stop::Stop;

/// Each is a Node process of some hundred megabytes.
const MOST_SERVERS: usize = 3;
/// A realm whose process would have ended this soon after its tests is waited for in later runs.
const PROMPT_END: Duration = Duration::from_millis(100);

struct Realm {
    invocation: usize,
    listed: Listed,
    /// How many tests it has, if nothing that they leave behind keeps a process alive.
    ends_after: Option<usize>,
}

pub(super) struct NodeSession {
    tools: Tools,
    script: Launch,
    invocations: Vec<Invocation>,
    realms: Vec<Realm>,
    /// By invocation, the last used at the end.
    servers: Vec<(usize, Server)>,
    /// Whether the script writes files before its tests start.
    builds: bool,
    /// Whether the copy holds what the script makes of the instrumented code.
    is_staged: bool,
    /// Whether a runner's global set-up runs instrumented code, which only a new start can switch.
    restarts: bool,
}

/// One load: a realm, and the positions in the run of the tests that it is for.
struct Load {
    realm: usize,
    positions: Option<Range<usize>>,
}

impl NodeSession {
    pub fn new(tools: Tools, script: Launch) -> Self {
        let (invocations, realms, servers) = Default::default();
        Self { tools, script, invocations, realms, servers, builds: true, is_staged: false, restarts: false }
    }

    /// Puts the code in the copy, and what the script builds from it.
    fn stage(&mut self, copy: &mut Copy, code: Code, stop: &Stop) -> Result<Result<Vec<Invocation>, Captured>> {
        self.servers.clear();
        copy.disown();
        copy.reset(code)?;
        let found = if self.builds { script::record(copy, &self.tools, &self.script, stop)? } else { Ok(Vec::new()) };
        self.builds &= copy.adopt()? || found.is_err();
        self.is_staged = found.is_ok() && matches!(code, Code::Switched(_));
        Ok(found)
    }

    /// Makes an invocation's server the last in the list.
    fn serve(&mut self, copy: &mut Copy, invocation: usize, code: Code, stop: &Stop) -> Result<Option<Captured>> {
        self.servers.retain(|(_, server)| !server.is_gone);
        if let Some(at) = self.servers.iter().position(|(own, _)| *own == invocation) {
            self.servers[at..].rotate_left(1);
            return Ok(None);
        }
        self.servers.drain(..(self.servers.len() + 1).saturating_sub(MOST_SERVERS));
        copy.reset(code)?;
        match Server::start(&self.invocations[invocation].launch(&self.tools, &self.script), stop)? {
            Ok(server) => self.servers.push((invocation, server)),
            Err(output) => return Ok(Some(output)),
        }
        if !self.restarts {
            copy.adopt()?;
        }
        Ok(None)
    }

    fn load(
        &mut self,
        copy: &mut Copy,
        (run, load): (&Run, &Load),
        observer: &mut dyn Observer,
        outcome: &mut Outcome,
        stop: &Stop,
    ) -> Result<()> {
        let switches = if let Code::Switched(switches) = run.code { switches } else { &[] };
        let Realm { invocation, listed, ends_after } = &self.realms[load.realm];
        let (invocation, listed, ends_after) = (*invocation, listed.clone(), *ends_after);
        self.servers.retain(|_| !self.restarts);
        if let Some((_, server)) = self.servers.iter_mut().find(|(own, server)| *own == invocation && !server.is_gone) {
            server.keep_worker_for(&listed, run.start == Start::Fresh || run.apart.contains(&load.realm), stop)?;
        }
        self.tools.publish(switches, run.limits.rounds)?;
        self.tools.take_reports()?;
        let mut follower = Follower { run, load, observer, outcome, tools: &self.tools.clone(), switches };
        if let Some(output) = self.serve(copy, invocation, run.code, stop)? {
            follower.outcome.output = output;
            follower.fail("the test runner failed to start");
            return Ok(());
        }
        let (_, server) = self.servers.last_mut().expect("it has just been served");
        if !server.engage(&listed, stop)? {
            follower.outcome.output = server.process.take_output();
            follower.fail("the test runner's worker failed to start");
            return Ok(());
        }
        let drain = match (&load.positions, ends_after) {
            (None, _) => Drain::Fully,
            (Some(positions), Some(count)) if positions.len() == count => Drain::Fully,
            (_, Some(_)) => Drain::Briefly,
            (_, None) => Drain::No,
        };
        let wanted = |at: usize| {
            let Test { id, file, .. } = run.tests[at];
            Wanted { id, file, spare: follower.observer.spare_turns(at) }
        };
        server.process.send(&Request {
            root: copy.root(),
            file: listed.file.strip_prefix(copy.root()).unwrap_or(&listed.file),
            project: &listed.project,
            switches,
            loop_budget: run.limits.rounds,
            tests: load.positions.clone().map(|positions| positions.map(wanted).collect()),
            on_failure: run.on_failure,
            narrow: run.narrow && run.start != Start::Fresh,
            drain,
        })?;
        let ended_promptly = follower.follow(server, drain, stop)?;
        if load.positions.is_none() {
            self.realms[load.realm].ends_after = ended_promptly.then_some(outcome.results.len());
        }
        outcome.peak_memory = outcome.peak_memory.max(server.process.peak_memory);
        outcome.output = server.process.take_output();
        Ok(())
    }
}

impl Session for NodeSession {
    fn collect(&mut self, copy: &mut Copy, stop: &Stop) -> Result<Result<Collection, Captured>> {
        self.builds = true;
        self.invocations = match self.stage(copy, Code::Switched(&[]), stop)? {
            Ok(found) => found,
            Err(output) => return Ok(Err(output)),
        };
        let mut collection = Collection::default();
        for invocation in 0..self.invocations.len() {
            let Invocation { adapter, files, .. } = &self.invocations[invocation];
            let listed = |file| Listed { file, kind: String::new(), project: String::new() };
            let mut realms: Vec<_> = files.iter().cloned().map(listed).collect();
            collection.checks_types |= *adapter == Adapter::Tsc;
            if !matches!(adapter, Adapter::NodeTest | Adapter::Tsc) {
                if let Some(output) = self.serve(copy, invocation, Code::Switched(&[]), stop)? {
                    return Ok(Err(output));
                }
                let (_, server) = self.servers.last().expect("it has just been served");
                collection.checks_types |= server.checks_types;
                realms.clone_from(&server.realms);
                collection.hits.extend(self.tools.take_reports()?);
            }
            // The largest first, so that the workers end the baseline together.
            let size = |realm: &Listed| std::cmp::Reverse(realm.file.metadata().map_or(0, |file| file.len()));
            realms.sort_by_cached_key(|realm| (realm.kind.clone(), size(realm), realm.clone()));
            self.realms.extend(realms.into_iter().map(|listed| Realm { invocation, listed, ends_after: None }));
        }
        self.restarts = !collection.hits.is_empty();
        Ok(Ok(Collection { realms: self.realms.len(), ..collection }))
    }

    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome> {
        if !self.is_staged || matches!(run.code, Code::Plain(_)) {
            if let Err(output) = self.stage(copy, run.code, stop)? {
                return Ok(Outcome { output, ..Outcome::pending() });
            }
        }
        copy.reset(run.code)?;
        let mut outcome =
            Outcome { ending: Ending::Finished, loaded: true, shares: false, start: run.start, ..Outcome::pending() };
        for load in loads(run) {
            self.load(copy, (run, &load), observer, &mut outcome, stop)?;
            let stopped = run.on_failure != OnFailure::KeepGoing && outcome.results.iter().any(TestResult::is_red);
            if stopped || outcome.ending != Ending::Finished {
                break;
            }
        }
        self.tools.switch_off()?;
        Ok(outcome)
    }
}

/// A runner keeps its own order, so a load can take only neighbours that are in that order.
fn loads(run: &Run) -> Vec<Load> {
    if let Some(realm) = run.explores {
        return vec![Load { realm, positions: None }];
    }
    let place = |test: &Test| test.id.split(':').next().and_then(|number| number.parse::<usize>().ok());
    let mut start = 0;
    let load = |tests: &[&Test]| {
        start += tests.len();
        Load { realm: tests[0].realm, positions: Some(start - tests.len()..start) }
    };
    run.tests.chunk_by(|a, b| a.realm == b.realm && place(a) < place(b)).map(load).collect()
}

/// Listens to one load until it is done.
struct Follower<'a> {
    run: &'a Run<'a>,
    load: &'a Load,
    observer: &'a mut dyn Observer,
    outcome: &'a mut Outcome,
    tools: &'a Tools,
    switches: &'a [(u32, u32)],
}

impl Follower<'_> {
    /// Says whether a process with these tests alone would have ended right after them.
    fn follow(&mut self, server: &mut Server, drain: Drain, stop: &Stop) -> Result<bool> {
        let (run, mut since, mut limit) = (self.run, Instant::now(), self.run.limits.load);
        let mut turns = Vec::new();
        loop {
            let event = match server.listen(since + limit, run.limits.memory, stop)? {
                Ok(event) => event,
                Err(silence) => return self.break_off(server, silence, &turns, stop).map(|()| false),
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
                    failure.inspect(|failure| self.fail(failure));
                    server.release(spent.is_none(), stop)?;
                    self.outcome.remark = spent.map(|why| format!("its process was ended, as {why}"));
                    return Ok(drained && waited < PROMPT_END);
                }
                other => anyhow::bail!("the shim sent {other:?} during a run"),
            }
            // After the last test, its own limit holds.
            let last = self.load.positions.as_ref().map_or(usize::MAX, |positions| positions.end - 1);
            limit = (run.limits.test)(self.outcome.results.len().min(last));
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
    fn fail(&mut self, detail: &str) {
        let results = &mut self.outcome.results;
        match &self.load.positions {
            None => self.outcome.ending = Ending::Crashed,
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
