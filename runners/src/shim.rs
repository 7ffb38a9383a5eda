//! A session with a shim: keeps its collector alive, starts each run at the right point, and follows it to its end.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::Pid;

use crate::Session;
use crate::copy::Copy;
use crate::output::Captured;
use crate::process::{Heard, Launch, Supervised};
use crate::protocol::{Event, Greeting, MoreTests, Request, Retry};
use crate::run::{Code, Collection, Ending, Observer, Outcome, Run, Start, TestResult};
use crate::stop::Stop;

/// No suite takes this long to load.
const LOAD_LIMIT: Duration = Duration::from_secs(30 * 60);
const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct ShimSession {
    launch: Launch,
    /// The framework's own arguments.
    command: Vec<String>,
    /// The file from which child processes learn the active mutants, if it would outlast a run.
    switch_file: Option<PathBuf>,
    server: Option<Server>,
    /// Whether a collection has shown that no checkpoint is safe.
    only_fresh: bool,
}

/// A process that runs can be forked from.
struct Server {
    process: Supervised,
    warm: bool,
    load: bool,
    tidy: bool,
    /// Whether instrumented code ran while the tests loaded.
    hit_on_load: bool,
    wards: Vec<Pid>,
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.tidy {
            self.process.dismiss(GRACE);
        }
    }
}

impl ShimSession {
    pub fn new(launch: Launch, command: Vec<String>, switch_file: Option<PathBuf>) -> Self {
        Self { launch, command, switch_file, server: None, only_fresh: false }
    }

    fn spawn(&self, run: Option<Request>) -> Result<Supervised> {
        switch_off(&self.switch_file);
        let mut process = Supervised::start(&self.launch, true)?;
        process.send(&Greeting::new(&self.command, run))?;
        Ok(process)
    }

    fn start_for(&self, run: &Run) -> Start {
        match (&self.server, run.code, run.start) {
            (None, ..) | (_, Code::Plain(_), _) | (.., Start::Fresh) => Start::Fresh,
            (Some(server), _, wanted) if server.warm && (wanted == Start::Warm || !server.hit_on_load) => Start::Warm,
            (Some(server), ..) if server.load => Start::Load,
            _ => Start::Fresh,
        }
    }

    /// `None` where the shim asks for a lean run instead.
    fn attempt(
        &mut self,
        copy: &mut Copy,
        run: &Run,
        observer: &mut dyn Observer,
        stop: &Stop,
        lean: bool,
    ) -> Result<Option<Outcome>> {
        copy.reset(run.code)?;
        let start = self.start_for(run);
        let request = Request::new(run, start, lean);
        let Some(server) = self.server.as_mut().filter(|_| start != Start::Fresh) else {
            let outcome = follow(&mut self.spawn(Some(request))?, run, observer, stop, false);
            switch_off(&self.switch_file);
            return Ok(outcome?.0);
        };
        server.process.send(&request)?;
        let followed = follow(&mut server.process, run, observer, stop, true);
        switch_off(&self.switch_file);
        match &followed {
            Ok((_, true)) => server.process.end_wards_except(&server.wards),
            _ => {
                server.tidy = false;
                self.server = None;
            }
        }
        Ok(followed?.0.map(|outcome| Outcome { start, ..outcome }))
    }
}

impl Session for ShimSession {
    fn collect(&mut self, copy: &mut Copy, stop: &Stop) -> Result<Result<Collection, Captured>> {
        self.server = None;
        copy.disown();
        copy.reset(Code::Switched(&[]))?;
        let mut process = self.spawn(None)?;
        let Heard::Line(line) = process.listen(Instant::now() + LOAD_LIMIT, None, stop)? else {
            process.end();
            return Ok(Err(process.take_output()));
        };
        let Event::Collected { tests, hits, warm, load, tidy, isolated } = parse(&line)? else {
            bail!("the shim did not collect")
        };
        // A collector that cannot stay ends by itself, and the `load` checkpoint, if there is one, says so.
        let serves = warm || matches!(process.listen(Instant::now() + GRACE, None, stop)?, Heard::Line(_));
        self.only_fresh = !serves;
        if serves {
            copy.adopt()?;
            let wards = process.wards();
            self.server =
                Some(Server { process, warm, load, tidy: tidy && warm, hit_on_load: !hits.is_empty(), wards });
        }
        Ok(Ok(Collection { tests, hits, isolated, ..Collection::default() }))
    }

    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome> {
        let wants_server = matches!(run.code, Code::Switched(_)) && run.start != Start::Fresh;
        if wants_server && self.server.is_none() && !self.only_fresh {
            self.only_fresh = self.collect(copy, stop)?.is_err() || self.only_fresh;
        }
        match self.attempt(copy, run, observer, stop, false)? {
            Some(outcome) => Ok(outcome),
            None => self.attempt(copy, run, observer, stop, true)?.context("the shim gave up a lean run"),
        }
    }
}

fn switch_off(file: &Option<PathBuf>) {
    file.iter().for_each(|file| _ = std::fs::remove_file(file));
}

fn parse(line: &[u8]) -> Result<Event> {
    serde_json::from_slice(line).with_context(|| format!("the shim sent {:.200}", String::from_utf8_lossy(line)))
}

/// Listens to one run until its process has ended. Also says whether the server that forked it is still there.
fn follow(
    process: &mut Supervised,
    run: &Run,
    observer: &mut dyn Observer,
    stop: &Stop,
    forked: bool,
) -> Result<(Option<Outcome>, bool)> {
    let mut outcome = Outcome::pending();
    let (mut leader, mut done, mut cause, mut again) = (None, None, None, false);
    let (mut since, mut retrying, mut given) = (Instant::now(), false, run.tests.len());
    let (code, alive) = loop {
        let limit = match cause {
            Some(_) => GRACE,
            None if outcome.loaded => (run.limits.test)(outcome.results.len()),
            None => run.limits.load,
        };
        let line = match process.listen(since + limit, run.limits.memory.filter(|_| cause.is_none()), stop)? {
            Heard::Line(line) => line,
            Heard::Ended(code) => break (code, false),
            Heard::Overran => {
                let Some(leader) = leader.take().filter(|_| forked) else {
                    cause.get_or_insert(Ending::Overran);
                    break (process.end(), false);
                };
                process.end_group(leader);
                (cause, since) = (cause.or(Some(Ending::Overran)), Instant::now());
                continue;
            }
        };
        match parse(&line)? {
            Event::Started { pid } => leader = Some(pid),
            Event::Loaded { hits } => {
                (outcome.loaded, since) = (true, Instant::now());
                outcome.stray_hits.extend(hits);
            }
            Event::More => {
                let tests = observer.more();
                given += tests.len();
                process.send(&MoreTests { tests })?;
            }
            Event::Retry => {
                retrying = true;
                let failed = outcome.results.len().saturating_sub(1);
                process.send(&Retry { switches: observer.retry(failed, &outcome.retries) })?;
            }
            Event::Test(result) if retrying => outcome.retries.push(result),
            Event::Test(_) if outcome.results.len() == given => bail!("the shim reported more tests than it was given"),
            Event::Test(mut result) => {
                result.duration = std::mem::replace(&mut since, Instant::now()).elapsed();
                observer.finished(outcome.results.len(), &result);
                outcome.results.push(result);
            }
            Event::Busy => since = Instant::now(),
            Event::Endless => (cause, since) = (cause.or(Some(Ending::Endless)), Instant::now()),
            Event::Again => again = true,
            Event::Stuck => (cause, since) = (cause.or(Some(Ending::Overran)), Instant::now()),
            Event::Done { failed, hits, shares } => {
                (done, outcome.shares) = (Some(failed), shares);
                outcome.stray_hits.extend(hits);
            }
            Event::Exit { code } => break (code, true),
            event @ (Event::Collected { .. } | Event::Ready) => bail!("the shim sent {event:?} during a run"),
        }
    };
    if leader.is_none() && cause.is_none() && !outcome.loaded {
        bail!("a test process ended before it started its run:\n{}", process.take_output().text);
    }
    let failed = outcome.results.iter().any(TestResult::is_red);
    outcome.ending = cause.unwrap_or(match done {
        Some(_) if failed => Ending::Finished,
        Some(false) if code == 0 => Ending::Finished,
        None if code == 0 => Ending::Quit,
        _ => Ending::Crashed,
    });
    (outcome.peak_memory, outcome.output) = (process.peak_memory, process.take_output());
    Ok(((!again).then_some(outcome), alive))
}
