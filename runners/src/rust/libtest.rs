//! The shim for Rust: a diffmut process that speaks the protocol, and starts the built test programs.
//!
//! The baseline gives each test that reaches the change a process of its own, so that a static which one test fills
//! hides nothing from another. Later runs pass neighbouring tests to one process, and stop it at the first failure.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::helpers::session_variable;
use crate::confine::isolate_this_thread;
use crate::protocol::{Event, Greeting, MoreTests, Request};
use crate::run::{OnFailure, Test, TestOutcome, TestResult};

pub(super) const ARGUMENT: &str = "--serve-test-programs";
/// Keeps a command line well within every system's limit.
const LARGEST_BATCH: usize = 500;
/// In the baseline, twice as many tests share a process after each such time in which none reached the change.
const QUICK: Duration = Duration::from_millis(40);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Program {
    pub name: String,
    /// Its root source file; empty for a doctest.
    pub file: String,
    pub path: PathBuf,
    pub folder: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// Whether it has Rust's standard harness. Any other program is one test.
    pub lists_tests: bool,
    /// False for a doctest that should panic.
    pub succeeds: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Programs {
    pub state: PathBuf,
    /// The worker's copy.
    pub copy: PathBuf,
    pub programs: Vec<Program>,
}

/// A program's position, and a test's name in it.
type Case = (usize, String);
type Reaper = std::thread::JoinHandle<std::io::Result<ExitStatus>>;

struct Shim {
    channel: BufReader<UnixStream>,
    programs: Vec<Program>,
    copy: PathBuf,
    variable: (String, String),
    switch_file: PathBuf,
    report_file: PathBuf,
}

/// How a run must end, if not by going on.
enum Interruption {
    Failure,
    Exit(i32),
}

pub(super) fn serve() -> Result<()> {
    let mut channel = BufReader::new(UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?));
    let greeting: Greeting = receive(&mut channel)?.context("diffmut sent no request")?;
    let Programs { state, copy, programs } =
        serde_json::from_str(greeting.command.first().context("no programs were named")?)?;
    let session = rustix::process::getsid(None)?.as_raw_nonzero().to_string();
    let (switch_file, report_file) =
        (state.join(format!("{session}.switches")), state.join(format!("{session}.reports")));
    let mut shim =
        Shim { channel, programs, copy, variable: (session_variable(&state), session), switch_file, report_file };
    if let Some(request) = greeting.run {
        return shim.run(&request);
    }
    let tests = (0..shim.programs.len()).map(|program| shim.list(program)).collect::<Result<Vec<_>>>()?.concat();
    shim.send(&Event::Collected { tests, hits: Vec::new(), warm: true, load: false, tidy: false, isolated: true })?;
    while let Some(request) = receive(&mut shim.channel)? {
        shim.run(&request)?;
    }
    Ok(())
}

fn receive<T: DeserializeOwned>(channel: &mut impl BufRead) -> Result<Option<T>> {
    Ok(channel.lines().next().transpose()?.map(|line| serde_json::from_str(&line)).transpose()?)
}

fn case(id: &str) -> Result<Case> {
    let (program, name) = id.split_once(' ').context("a test id has two parts")?;
    Ok((program.parse()?, name.to_owned()))
}

impl Shim {
    fn send(&mut self, event: &Event) -> Result<()> {
        Ok(self.channel.get_mut().write_all((serde_json::to_string(event)? + "\n").as_bytes())?)
    }

    fn command(&self, program: usize) -> Command {
        let program = &self.programs[program];
        let mut command = Command::new(&program.path);
        command.current_dir(&program.folder).envs(program.environment.iter().chain([&self.variable]).cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).process_group(0);
        command
    }

    fn list(&self, index: usize) -> Result<Vec<Test>> {
        let program = &self.programs[index];
        let test = |inner: &str, name: String| Test {
            realm: 0,
            id: format!("{index} {inner}"),
            function: name.clone(),
            name,
            file: program.file.clone(),
        };
        if !program.lists_tests {
            return Ok(vec![Test { file: program.name.clone(), ..test("", program.name.clone()) }]);
        }
        let listing = self.command(index).args(&program.arguments).arg("--list").output()?;
        if !listing.status.success() {
            bail!("{} cannot list its tests", program.name);
        }
        let listing = String::from_utf8_lossy(&listing.stdout);
        let names = listing.lines().filter_map(|line| line.strip_suffix(": test").or(line.strip_suffix(": benchmark")));
        Ok(names.map(|name| test(name, format!("{}::{name}", program.name))).collect())
    }

    fn run(&mut self, request: &Request) -> Result<()> {
        let is_baseline = request.loop_budget.is_none();
        let switches = request.switches.iter().map(|(site, variant)| format!(" {site} {variant}")).collect::<String>();
        fs::write(
            &self.switch_file,
            format!("{} {}{switches}", request.loop_budget.unwrap_or(0), u8::from(is_baseline)),
        )?;
        fs::write(&self.report_file, "")?;
        self.send(&Event::Loaded { hits: Vec::new() })?;
        let mut queue: VecDeque<_> = request.tests.iter().map(|id| case(id)).collect::<Result<_>>()?;
        let shares = !request.watch || !self.passes_in_isolation(&queue)?;
        if !shares {
            queue.drain(..).try_for_each(|_| self.send_result(TestOutcome::Passed, ""))?;
        }
        let (mut singly, mut code) = (is_baseline || request.on_failure == OnFailure::KeepGoing, None);
        let (mut stride, mut has_more) = (1, request.more);
        while !queue.is_empty() && code.is_none() {
            // The harness runs tests in the order of their names, whatever order it is given.
            let ascending = queue.make_contiguous().chunk_by(|a, b| a.0 == b.0 && a.1 < b.1).next().unwrap_or_default();
            let batch = ascending[..ascending.len().min(if singly { stride } else { LARGEST_BATCH })].to_vec();
            let started = Instant::now();
            let (finished, interruption) =
                if singly && batch.len() > 1 { (self.run_if_aloof(&batch)?, None) } else { self.run_batch(&batch)? };
            let is_aloof = request.more && finished > 0 && started.elapsed() < QUICK && self.reports()?.is_empty();
            stride = if is_aloof { LARGEST_BATCH.min(stride * 2) } else { 1 };
            queue.drain(..finished);
            match interruption {
                Some(Interruption::Failure) if request.on_failure != OnFailure::KeepGoing => break,
                Some(Interruption::Exit(exit)) => code = Some(exit),
                // A batch that ended early does not say which test was to blame.
                _ => singly |= finished < batch.len(),
            }
            while has_more && code.is_none() && queue.len() < stride {
                self.send(&Event::More)?;
                let more: MoreTests = receive(&mut self.channel)?.context("diffmut went away")?;
                has_more = !more.tests.is_empty();
                queue.extend(more.tests.iter().map(|id| case(id)).collect::<Result<Vec<_>>>()?);
            }
        }
        if code.is_none() {
            self.send(&Event::Done { failed: false, hits: Vec::new(), shares })?;
        }
        self.send(&Event::Exit { code: code.unwrap_or(0) })
    }

    fn command_for(&self, batch: &[Case]) -> Command {
        let (program, mut command) = (&self.programs[batch[0].0], self.command(batch[0].0));
        if program.lists_tests {
            command.args(program.arguments.iter().filter(|argument| argument.ends_with("-ignored")));
            command.args(["--exact", "--test-threads=1", "--color=never"]).args(batch.iter().map(|(_, name)| name));
        } else {
            command.args(&program.arguments).stdout(Stdio::null());
        }
        command
    }

    /// A lone test that passes with no network, and nowhere to write but its own folders, can clash with no other.
    fn passes_in_isolation(&mut self, tests: &VecDeque<Case>) -> Result<bool> {
        let (Some(test), 1) = (tests.front(), tests.len()) else { return Ok(false) };
        let (mut command, succeeds) = (self.command_for(std::slice::from_ref(test)), self.programs[test.0].succeeds);
        let own = [self.copy.clone(), std::env::temp_dir(), "/dev/pts".into()];
        let start = move || {
            isolate_this_thread(&[&own[..], &["/dev/null".into(), "/dev/ptmx".into()]].concat()).ok()?;
            command.stdout(Stdio::null()).spawn().ok()
        };
        let Some(mut child) = std::thread::spawn(start).join().expect("spawning does not panic") else {
            return Ok(false);
        };
        let leader = Pid::from_child(&child);
        self.send(&Event::Started { pid: leader.as_raw_nonzero().get() })?;
        let status = child.wait()?;
        _ = kill_process_group(leader, Signal::KILL);
        Ok(status.success() == succeeds && status.signal().is_none())
    }

    fn reports(&self) -> Result<String> {
        Ok(fs::read_to_string(&self.report_file)?)
    }

    /// Gives the process's id, its lines of output, and a thread that waits for it.
    fn start(&mut self, batch: &[Case]) -> Result<(Pid, impl Iterator<Item = String> + use<>, Reaper)> {
        fs::write(&self.report_file, "")?;
        let name = &self.programs[batch[0].0].name;
        let mut child = self.command_for(batch).spawn().with_context(|| format!("cannot start {name}"))?;
        let leader = Pid::from_child(&child);
        self.send(&Event::Started { pid: leader.as_raw_nonzero().get() })?;
        let lines = child.stdout.take().into_iter().flat_map(|output| BufReader::new(output).split(b'\n'));
        // What a test leaves running may hold the pipe open, so it must end when the program does.
        let reaper = std::thread::spawn(move || child.wait().inspect(|_| _ = kill_process_group(leader, Signal::KILL)));
        Ok((leader, lines.map_while(Result::ok).map(|line| String::from_utf8_lossy(&line).into_owned()), reaper))
    }

    /// Gives results only if all pass and none reaches the change, and says how many.
    fn run_if_aloof(&mut self, batch: &[Case]) -> Result<usize> {
        let ((_, lines, reaper), mut verdicts) = (self.start(batch)?, Verdicts::of(batch));
        lines.for_each(|line| verdicts.read(&line));
        let passed = reaper.join().expect("waiting does not panic")?.success() && verdicts.summarised;
        if !passed || verdicts.outcomes.len() < batch.len() || !self.reports()?.is_empty() {
            // So that the next test is not charged for it.
            return self.send(&Event::Busy).map(|()| 0);
        }
        verdicts.outcomes.iter().try_for_each(|&outcome| self.send_result(outcome, ""))?;
        Ok(batch.len())
    }

    /// Gives the number of tests that now have a result.
    fn run_batch(&mut self, batch: &[Case]) -> Result<(usize, Option<Interruption>)> {
        let program = self.programs[batch[0].0].clone();
        let ((leader, lines, reaper), mut verdicts) = (self.start(batch)?, Verdicts::of(batch));
        let mut sent = 0;
        for line in lines {
            verdicts.read(&line);
            // The last result waits for the exit, and for all reports to be in.
            while sent + 1 < batch.len() && verdicts.outcomes.get(sent).is_some_and(|&o| o != TestOutcome::Failed) {
                self.send_result(verdicts.outcomes[sent], "")?;
                sent += 1;
            }
            if verdicts.outcomes.last() == Some(&TestOutcome::Failed) && verdicts.outcomes.len() < batch.len() {
                _ = kill_process_group(leader, Signal::KILL);
            }
        }
        let status = reaper.join().expect("waiting does not panic")?;
        self.conclude(&program, batch.len(), &verdicts, sent, status)
    }

    fn conclude(
        &mut self,
        program: &Program,
        size: usize,
        verdicts: &Verdicts,
        sent: usize,
        status: ExitStatus,
    ) -> Result<(usize, Option<Interruption>)> {
        let mut outcomes = verdicts.outcomes.clone();
        let (failed, complete) =
            (outcomes.last() == Some(&TestOutcome::Failed), verdicts.summarised || !program.lists_tests);
        let endless = self.reports()?.contains("endless");
        let mut interruption = failed.then_some(Interruption::Failure);
        match status.success() == program.succeeds {
            _ if failed => {}
            _ if status.signal() == Some(Signal::KILL.as_raw()) => interruption = Some(Interruption::Exit(137)),
            true if complete && !endless && verdicts.ran_nothing => outcomes.resize(size, TestOutcome::Absent),
            true if complete && (program.succeeds || !endless) => outcomes.resize(size, TestOutcome::Passed),
            _ if endless => interruption = Some(Interruption::Exit(70)),
            _ if size > 1 => outcomes.truncate(sent),
            true => (outcomes, interruption) = (Vec::new(), Some(Interruption::Exit(0))),
            false => (outcomes, interruption) = (vec![TestOutcome::Failed], Some(Interruption::Failure)),
        }
        let detail = if failed { "the test failed".to_owned() } else { format!("it ended with {status}") };
        outcomes.iter().skip(sent).try_for_each(|&outcome| self.send_result(outcome, &detail))?;
        if endless && interruption.is_some() {
            self.send(&Event::Endless)?;
        }
        Ok((outcomes.len(), interruption))
    }

    fn send_result(&mut self, outcome: TestOutcome, detail: &str) -> Result<()> {
        let reports = self.reports()?;
        let hits = reports.split(' ').filter_map(|word| word.parse().ok()).collect();
        let rounds = reports.split(' ').filter_map(|word| word.strip_prefix('r')?.parse().ok()).max().unwrap_or(0);
        self.send(&Event::Test(TestResult { hits, rounds, ..TestResult::bare(outcome, detail) }))
    }
}

/// What the harness's output has said so far. After a line that a test's child wrote into, only the exit code tells.
#[derive(Default)]
struct Verdicts<'a> {
    positions: HashMap<&'a str, usize>,
    /// Whether it has said how many tests it will run.
    announced: bool,
    outcomes: Vec<TestOutcome>,
    summarised: bool,
    ran_nothing: bool,
}

impl<'a> Verdicts<'a> {
    fn of(batch: &'a [Case]) -> Self {
        Self {
            positions: batch.iter().zip(0..).map(|((_, name), at)| (name.as_str(), at)).collect(),
            ..Self::default()
        }
    }

    fn read(&mut self, line: &str) {
        if let Some((name, result)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... "))
            && self.positions.get(name.trim_end_matches(" - should panic")) == Some(&self.outcomes.len())
            && self.outcomes.last() != Some(&TestOutcome::Failed)
        {
            self.outcomes.extend(match result {
                "ok" => Some(TestOutcome::Passed),
                "FAILED" => Some(TestOutcome::Failed),
                _ => result.starts_with("ignored").then_some(TestOutcome::Skipped),
            });
        }
        self.ran_nothing |= line == "running 0 tests" && !std::mem::replace(&mut self.announced, true);
        self.announced |= line.starts_with("running ");
        self.summarised |= line.starts_with("test result: ");
    }
}
