//! The one place that starts test processes.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde::Serialize;

use crate::guard::{self, Orders, children};
use crate::output::{Captured, Drain};
use crate::stop::{GLANCE, Stop};

/// A program, and the surroundings in which to start it.
#[derive(Clone, Debug)]
pub(crate) struct Launch {
    pub words: Vec<PathBuf>,
    pub folder: PathBuf,
    /// `None` removes a variable.
    pub environment: Vec<(String, Option<std::ffi::OsString>)>,
    pub writable: Option<Vec<PathBuf>>,
}

pub(crate) enum Heard {
    Line(Vec<u8>),
    /// The command has ended with this code; 128 and above stand for signals.
    Ended(i32),
    /// The time or the memory limit was passed.
    Overran,
}

/// A running command. Dropping it ends the command and everything that it started.
pub(crate) struct Supervised {
    guard: Child,
    socket: BufReader<UnixStream>,
    partial_line: Vec<u8>,
    output: Drain,
    last_weighed: Instant,
    pub peak_memory: u64,
}

impl Supervised {
    pub fn start(launch: &Launch, speaks: bool) -> Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_read_timeout(Some(GLANCE))?;
        let (output, sink) = std::io::pipe()?;
        let orders = serde_json::to_string(&Orders { speaks, writable: launch.writable.clone() })?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args([guard::ARGUMENT, &orders]).args(&launch.words).current_dir(&launch.folder);
        for (name, value) in &launch.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command.stdin(OwnedFd::from(theirs)).stdout(sink.try_clone()?).stderr(sink);
        let guard = command.spawn().context("cannot start a test process")?;
        let (socket, output) = (BufReader::new(ours), Drain::start(output));
        Ok(Self { guard, socket, partial_line: Vec::new(), output, last_weighed: Instant::now(), peak_memory: 0 })
    }

    /// A command that has gone away is noticed by the next `listen`.
    pub fn send(&mut self, message: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let _ = self.socket.get_mut().write_all(&line);
        Ok(())
    }

    pub fn listen(&mut self, deadline: Instant, memory: Option<u64>, stop: &Stop) -> Result<Heard> {
        loop {
            stop.check()?;
            match self.socket.read_until(b'\n', &mut self.partial_line) {
                Ok(_) if self.partial_line.ends_with(b"\n") => {
                    return Ok(Heard::Line(std::mem::take(&mut self.partial_line)));
                }
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
                Ok(_) | Err(_) => return Ok(Heard::Ended(self.end())),
            }
            let weight = self.weigh();
            if Instant::now() >= deadline || memory.is_some_and(|limit| weight > limit) {
                return Ok(Heard::Overran);
            }
        }
    }

    /// The resident memory of the whole tree, in bytes.
    fn weigh(&mut self) -> u64 {
        if self.last_weighed.elapsed() < GLANCE * 2 {
            return 0;
        }
        self.last_weighed = Instant::now();
        let resident = |id: Pid| {
            let fields = std::fs::read_to_string(format!("/proc/{}/statm", id.as_raw_nonzero())).ok()?;
            fields.split(' ').nth(1)?.parse::<u64>().ok()
        };
        let weight = self.descendants().into_iter().filter_map(resident).sum::<u64>() * 4096;
        self.peak_memory = self.peak_memory.max(weight);
        weight
    }

    fn descendants(&self) -> Vec<Pid> {
        let mut found = self.wards();
        let mut next = 0;
        while let Some(&parent) = found.get(next) {
            found.extend(children(parent));
            next += 1;
        }
        found
    }

    /// The command, and the orphans that the guard has taken in.
    pub fn wards(&self) -> Vec<Pid> {
        children(Pid::from_child(&self.guard))
    }

    /// Ends the daemons that a run left behind.
    pub fn end_wards_except(&self, kept: &[Pid]) {
        for _ in 0..100 {
            let strays: Vec<_> = self.wards().into_iter().filter(|ward| !kept.contains(ward)).collect();
            if strays.is_empty() {
                return;
            }
            strays.into_iter().for_each(|stray| _ = kill_process(stray, Signal::KILL));
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Ends one forked run, which the shim has made the leader of a group.
    pub fn end_group(&self, leader: i32) {
        // The group 1 stands for every process.
        if let Some(leader) = (leader > 1).then(|| Pid::from_raw(leader)).flatten() {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }

    pub fn end_descendant(&self, id: i32) {
        let found = self.descendants().into_iter().find(|descendant| descendant.as_raw_nonzero().get() == id);
        found.inspect(|&descendant| _ = kill_process(descendant, Signal::KILL));
    }

    /// Tells the command that no request will follow, and gives it a moment to clean up.
    pub fn dismiss(&mut self, grace: Duration) {
        let _ = self.socket.get_ref().shutdown(Shutdown::Write);
        let _ = self.listen(Instant::now() + grace, None, &Stop::default());
    }

    pub fn end(&mut self) -> i32 {
        let _ = self.socket.get_ref().shutdown(Shutdown::Both);
        let code = self.guard.wait().ok().and_then(|status| status.code());
        self.output.settle();
        code.unwrap_or(guard::CANNOT_START)
    }

    pub fn take_output(&self) -> Captured {
        self.output.take()
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        self.end();
    }
}
