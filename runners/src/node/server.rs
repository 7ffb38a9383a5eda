//! One running test runner, and the worker in which it loads test files.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::Pid;

use super::messages::{Event, Listed};
use crate::output::Captured;
use crate::process::{Heard, Launch, Supervised};
use crate::stop::Stop;

/// No runner takes this long to start, even with a global set-up.
const START_LIMIT: Duration = Duration::from_secs(30 * 60);
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Server {
    pub process: Supervised,
    pub realms: Vec<Listed>,
    pub checkers: Vec<serde_json::Value>,
    tidy: bool,
    wards: Vec<Pid>,
    worker: Option<Worker>,
    /// Whether the runner itself has ended.
    pub is_gone: bool,
}

struct Worker {
    pid: i32,
    kind: String,
    is_used: bool,
}

/// What came instead of an event.
pub(super) enum Silence {
    /// The worker has ended with this code.
    Ended(i32),
    Overran,
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.tidy && !self.is_gone {
            self.process.dismiss(GRACE);
        }
    }
}

impl Server {
    pub fn start(launch: &Launch, stop: &Stop) -> Result<Result<Self, Captured>> {
        let mut process = Supervised::start(launch, true)?;
        let Heard::Line(line) = process.listen(Instant::now() + START_LIMIT, None, stop)? else {
            process.end();
            return Ok(Err(process.take_output()));
        };
        let Event::Listed { realms, tidy, checkers } = parse(&line)? else { bail!("the shim listed no tests") };
        Ok(Ok(Self { wards: process.wards(), process, realms, checkers, tidy, worker: None, is_gone: false }))
    }

    pub fn listen(&mut self, deadline: Instant, memory: Option<u64>, stop: &Stop) -> Result<Result<Event, Silence>> {
        let code = match self.process.listen(deadline, memory, stop)? {
            Heard::Line(line) => match parse(&line)? {
                Event::Exit { code } => code,
                event => return Ok(Ok(event)),
            },
            Heard::Ended(code) => {
                self.is_gone = true;
                code
            }
            Heard::Overran => return Ok(Err(Silence::Overran)),
        };
        self.worker = None;
        self.process.end_wards_except(&self.wards);
        Ok(Err(Silence::Ended(code)))
    }

    /// Ends the worker, unless it can serve this realm.
    pub fn keep_worker_for(&mut self, realm: &Listed, fresh: bool, stop: &Stop) -> Result<()> {
        if self.worker.as_ref().is_some_and(|worker| worker.kind != realm.kind || (fresh && worker.is_used)) {
            self.retire_worker(stop)?;
        }
        Ok(())
    }

    pub fn retire_worker(&mut self, stop: &Stop) -> Result<()> {
        if self.worker.is_some() {
            self.process.send(&())?;
            self.await_exit(stop)?;
        }
        Ok(())
    }

    /// Has a worker wait for a request, and says whether it has had one before. `None` if none starts.
    pub fn engage(&mut self, realm: &Listed, stop: &Stop) -> Result<Option<bool>> {
        if self.worker.is_none() {
            self.process.send(realm)?;
            self.await_ready(&realm.kind, START_LIMIT, stop)?;
        }
        Ok(self.worker.as_mut().map(|worker| std::mem::replace(&mut worker.is_used, true)))
    }

    fn await_ready(&mut self, kind: &str, limit: Duration, stop: &Stop) -> Result<()> {
        match self.listen(Instant::now() + limit, None, stop)? {
            Ok(Event::Ready { pid }) => {
                self.worker.get_or_insert(Worker { pid, kind: kind.to_owned(), is_used: false });
            }
            Ok(event) => bail!("the shim sent {event:?} between runs"),
            Err(Silence::Overran) => self.end_worker(stop)?,
            Err(Silence::Ended(_)) => {}
        }
        Ok(())
    }

    /// Call this when a worker has said `done`.
    pub fn release(&mut self, reusable: bool, stop: &Stop) -> Result<()> {
        if !reusable {
            return self.await_exit(stop);
        }
        self.process.end_wards_except(&self.wards);
        self.await_ready("", GRACE, stop)
    }

    pub fn has_worker(&self) -> bool {
        self.worker.is_some()
    }

    /// Whether the worker is using the processor, and not waiting.
    pub fn is_busy(&self) -> bool {
        let status =
            self.worker.as_ref().and_then(|worker| std::fs::read_to_string(format!("/proc/{}/stat", worker.pid)).ok());
        status.is_some_and(|status| status.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('R')))
    }

    fn await_exit(&mut self, stop: &Stop) -> Result<()> {
        match self.listen(Instant::now() + GRACE, None, stop)? {
            Err(Silence::Ended(_)) => Ok(()),
            _ => self.end_worker(stop),
        }
    }

    /// For a worker that hangs. The runner goes too, unless it soon offers another.
    pub fn end_worker(&mut self, stop: &Stop) -> Result<()> {
        self.worker.take().inspect(|worker| self.process.end_descendant(worker.pid));
        let deadline = Instant::now() + GRACE;
        loop {
            match self.listen(deadline, None, stop) {
                Ok(Ok(_)) => {}
                Ok(Err(Silence::Ended(_))) => return Ok(()),
                // A line that the kill cut short runs into the next.
                Ok(Err(Silence::Overran)) | Err(_) => {
                    self.process.end();
                    self.is_gone = true;
                    return stop.check().map_err(Into::into);
                }
            }
        }
    }
}

pub(super) fn parse(line: &[u8]) -> Result<Event> {
    serde_json::from_slice(line).with_context(|| format!("the shim sent {:.200}", String::from_utf8_lossy(line)))
}
