//! The guard: a second diffmut process that stands between us and each command.
//!
//! It outlives us by a moment however we end, and takes the command's whole tree with it. Its standard input is a
//! socket whose other end only we hold, so our death, even by `SIGKILL`, hangs it up.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use serde::{Deserialize, Serialize};

use crate::confine;

pub(crate) const ARGUMENT: &str = "--guard";
pub(crate) const CANNOT_START: i32 = 127;

#[derive(Serialize, Deserialize)]
pub(crate) struct Orders {
    /// Whether the command talks to us over the socket.
    pub speaks: bool,
    /// Where it may write; `None` leaves it unconfined.
    pub writable: Option<Vec<PathBuf>>,
}

/// Call this first in `main`. In a guard, or any other helper process, it does not return.
pub fn guard_if_asked() {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(result) = crate::rust::run_helper_if_asked(&arguments) {
        std::process::exit(result.inspect_err(|error| eprintln!("diffmut: {error:#}")).unwrap_or(CANNOT_START));
    }
    if let [_, flag, orders, program, rest @ ..] = &arguments[..]
        && flag == ARGUMENT
    {
        let status = guard(orders, program, rest).inspect_err(|error| eprintln!("diffmut: {error:#}"));
        let code = |status: ExitStatus| status.code().or(status.signal().map(|signal| 128 + signal));
        std::process::exit(status.ok().and_then(code).unwrap_or(CANNOT_START));
    }
}

fn guard(orders: &OsString, program: &OsString, arguments: &[OsString]) -> Result<ExitStatus> {
    let orders: Orders = serde_json::from_slice(orders.as_encoded_bytes())?;
    // Away from the terminal, so that Ctrl-C reaches diffmut alone and no test can prompt.
    process::setsid()?;
    process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    let mut command = Command::new(program);
    command.args(arguments).process_group(0).stdin(if orders.speaks { Stdio::inherit() } else { Stdio::null() });
    // Confinement holds for one thread and what it starts, which leaves the guard itself free.
    let start = move || {
        orders.writable.as_deref().map_or(Ok(()), confine::restrict_this_thread)?;
        Ok::<_, anyhow::Error>(command.spawn()?)
    };
    let child = std::thread::spawn(start).join().expect("spawning does not panic");
    let child = Pid::from_child(&child.with_context(|| format!("cannot start {}", program.display()))?);
    std::thread::spawn(move || {
        let stdin = std::io::stdin();
        while poll(&mut [PollFd::new(&stdin, PollFlags::HUP)], None).is_err() {}
        let _ = process::kill_process(child, Signal::KILL);
    });
    let status = loop {
        match process::wait(WaitOptions::empty())? {
            Some((ended, status)) if ended == child => break ExitStatus::from_raw(status.as_raw()),
            _ => continue,
        }
    };
    let _ = process::kill_process_group(child, Signal::KILL);
    end_orphans();
    Ok(status)
}

/// Each orphan becomes our child, and its own children follow as it dies.
fn end_orphans() {
    loop {
        let orphans = children(process::getpid());
        if orphans.is_empty() {
            return;
        }
        for orphan in orphans {
            let _ = process::kill_process(orphan, Signal::KILL);
            let _ = process::waitpid(Some(orphan), WaitOptions::empty());
        }
    }
}

/// Empty where there is no `/proc`.
pub(crate) fn children(parent: Pid) -> Vec<Pid> {
    let threads = std::fs::read_dir(format!("/proc/{}/task", parent.as_raw_nonzero())).into_iter().flatten().flatten();
    let lists = threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok());
    let parse = |list: String| list.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect();
    lists.flat_map::<Vec<_>, _>(parse).collect()
}
