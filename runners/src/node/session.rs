//! A session with a Node project's test runners. A run is a series of loads, each of one realm on fresh modules.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::follower::{End, Follower, Load};
use super::messages::{Drain, Event, Listed, Request, Wanted};
use super::script::{self, Adapter, Invocation};
use super::server::{Server, parse};
use super::tools::Tools;
use crate::Session;
use crate::copy::Copy;
use crate::output::Captured;
use crate::process::{Heard, Launch, Supervised};
use crate::run::{Code, Collection, Ending, Observer, OnFailure, Outcome, Overlay, Run, Start, Test, TestResult};
use crate::stop::Stop;

/// Each is a Node process of some hundred megabytes.
const MOST_SERVERS: usize = 3;
const CHECK_LIMIT: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
struct Realm {
    invocation: usize,
    listed: Listed,
    /// How many tests it has, if nothing that they leave behind keeps a process alive.
    ends_after: Option<usize>,
    /// Whether a mutant has kept one of its tests busy for long.
    was_late: bool,
}

pub(super) struct NodeSession {
    tools: Tools,
    script: Launch,
    invocations: Vec<Invocation>,
    realms: Vec<Realm>,
    checkers: Vec<serde_json::Value>,
    /// By invocation, the last used at the end.
    servers: Vec<(usize, Server)>,
    /// Whether the script writes files before its tests start.
    builds: bool,
    /// Whether the copy holds what the script makes of the instrumented code.
    is_staged: bool,
    /// Whether all realms are known. Another worker may have found them while this one failed to.
    is_collected: bool,
    /// Whether a runner's global set-up runs instrumented code, which only a new start can switch.
    restarts: bool,
    /// Whether a test has failed without a mutant.
    cautious: bool,
}

impl NodeSession {
    pub fn new(tools: Tools, script: Launch) -> Self {
        let (invocations, realms, checkers, servers) = Default::default();
        Self {
            tools,
            script,
            invocations,
            realms,
            checkers,
            servers,
            builds: true,
            is_staged: false,
            is_collected: false,
            restarts: false,
            cautious: false,
        }
    }

    /// Puts the code in the copy, and what the script builds from it.
    fn stage(&mut self, copy: &mut Copy, code: Code, stop: &Stop) -> Result<Result<Vec<Invocation>, Captured>> {
        self.servers.clear();
        copy.disown();
        copy.reset(code)?;
        let found = if self.builds {
            script::record(copy, &self.tools, &self.script, matches!(code, Code::Switched(_)), stop)?
        } else {
            Ok(Vec::new())
        };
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
        let Some(command) = self.invocations.get(invocation) else {
            anyhow::bail!("the test script did not start again")
        };
        match Server::start(&command.launch(&self.tools, &self.script), stop)? {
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
        let Realm { invocation, listed, ends_after, was_late } = self.realms[load.realm].clone();
        self.servers.retain(|_| !self.restarts);
        if let Some((_, server)) = self.servers.iter_mut().find(|(own, server)| *own == invocation && !server.is_gone) {
            server.keep_worker_for(&listed, run.start == Start::Fresh || run.apart.contains(&load.realm), stop)?;
        }
        self.tools.publish(switches, run.limits.rounds)?;
        self.tools.take_reports()?;
        (outcome.start, outcome.ended_process) = (Start::Warm, true);
        let mut follower = Follower { run, load, observer, outcome, tools: &self.tools.clone(), switches };
        if let Some(output) = self.serve(copy, invocation, run.code, stop)? {
            follower.outcome.output = output;
            follower.fail("the test runner failed to start");
            return Ok(());
        }
        let (_, server) = self.servers.last_mut().expect("it has just been served");
        let Some(was_used) = server.engage(&listed, stop)? else {
            follower.outcome.output = server.process.take_output();
            follower.fail("the test runner's worker failed to start");
            return Ok(());
        };
        let drain = match (&load.positions, ends_after) {
            (None, _) => Drain::Fully,
            (Some(positions), Some(count)) if positions.len() == count => Drain::Fully,
            (_, Some(_)) => Drain::Briefly,
            (_, None) => Drain::No,
        };
        let wanted = |at: usize| {
            let Test { id, file, .. } = run.tests[at];
            Wanted {
                id,
                file,
                spare: follower.observer.spare_turns(at),
                prompt_ms: run.prompt.get(at).map(|prompt| prompt.as_millis()),
            }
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
            watch_matches: was_late,
            cautious: self.cautious,
        })?;
        let end = follower.follow(server, drain, !was_late && !switches.is_empty(), stop)?;
        match &load.positions {
            None => self.realms[load.realm].ends_after = (end == End::Prompt).then_some(outcome.results.len()),
            Some(positions) if end == End::Suspicious => {
                self.realms[load.realm].was_late = true;
                outcome.results.truncate(positions.start);
                return self.load(copy, (run, load), observer, outcome, stop);
            }
            Some(_) => {}
        }
        outcome.start = if was_used { Start::Warm } else { Start::Fresh };
        outcome.ended_process = !server.has_worker() || self.restarts;
        outcome.peak_memory = outcome.peak_memory.max(server.process.peak_memory);
        outcome.output = server.process.take_output();
        Ok(())
    }
}

impl Session for NodeSession {
    fn collect(&mut self, copy: &mut Copy, stop: &Stop) -> Result<Result<Collection, Captured>> {
        (self.builds, self.realms, self.checkers) = (true, Vec::new(), Vec::new());
        self.invocations = match self.stage(copy, Code::Switched(&[]), stop)? {
            Ok(found) => found,
            Err(output) => return Ok(Err(output)),
        };
        let mut collection = Collection::default();
        for invocation in 0..self.invocations.len() {
            let Invocation { adapter, files, .. } = &self.invocations[invocation];
            let listed = |file| Listed { file, kind: String::new(), project: String::new() };
            let mut realms: Vec<_> = files.iter().cloned().map(listed).collect();
            self.checkers.extend(self.invocations[invocation].checker());
            if !matches!(adapter, Adapter::NodeTest | Adapter::Tsc) {
                if let Some(output) = self.serve(copy, invocation, Code::Switched(&[]), stop)? {
                    return Ok(Err(output));
                }
                let (_, server) = self.servers.last().expect("it has just been served");
                self.checkers.extend(server.checkers.iter().cloned());
                realms.clone_from(&server.realms);
                collection.hits.extend(self.tools.take_reports()?);
            }
            // The largest first, so that the workers end the baseline together.
            let size = |realm: &Listed| std::cmp::Reverse(realm.file.metadata().map_or(0, |file| file.len()));
            realms.sort_by_cached_key(|realm| (realm.kind.clone(), size(realm), realm.clone()));
            self.realms.extend(realms.into_iter().map(|listed| Realm {
                invocation,
                listed,
                ends_after: None,
                was_late: false,
            }));
        }
        (self.restarts, self.is_collected) = (!collection.hits.is_empty(), true);
        let realms = self.realms.iter().map(|realm| realm.listed.file.clone()).collect();
        Ok(Ok(Collection { realms, checks_types: !self.checkers.is_empty(), ..collection }))
    }

    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome> {
        let is_ready = self.is_collected || self.collect(copy, stop)?.is_ok();
        anyhow::ensure!(is_ready, "one worker could not load the tests; run diffmut again");
        if (!self.is_staged || matches!(run.code, Code::Plain(_)))
            && let Err(output) = self.stage(copy, run.code, stop)?
        {
            return Ok(Outcome { output, ..Outcome::pending() });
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
        self.cautious |= matches!(run.code, Code::Switched([]))
            && run.on_failure != OnFailure::Revisit
            && (outcome.ending == Ending::Crashed || outcome.results.iter().any(TestResult::is_red));
        // A new process was asked for because of what a mutant may leave in one.
        if run.start == Start::Fresh && outcome.results.iter().any(TestResult::is_red) {
            self.servers.last_mut().map_or(Ok(()), |(_, server)| server.retire_worker(stop))?;
        }
        self.tools.switch_off()?;
        Ok(outcome)
    }

    fn type_errors(&mut self, copy: &mut Copy, edits: &Overlay, stop: &Stop) -> Result<Vec<Option<String>>> {
        copy.reset(Code::Plain(&Vec::new()))?;
        let words =
            script::ON_DESCRIPTOR_9.iter().chain(&["node"]).map(Into::into).chain([self.tools.shim("types.cjs")]);
        let mut process = Supervised::start(&Launch { words: words.collect(), ..self.script.clone() }, true)?;
        let texts = edits.iter().map(|(path, content)| (copy.root().join(path), String::from_utf8_lossy(content)));
        process.send(&json!({ "checkers": self.checkers, "edits": texts.collect::<Vec<_>>() }))?;
        // A checker that fails refuses nothing, and so the gaps stand.
        Ok(match process.listen(Instant::now() + CHECK_LIMIT, None, stop)? {
            Heard::Line(line) if let Event::Checked { errors } = parse(&line)? => errors,
            _ => Vec::new(),
        })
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
