//! The run without mutants: the `tests` check, and the record of what each test reaches.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use diffmut_runners::{
    Code, Ending, Limits, Observer, OnFailure, Outcome, Overlay, PlainResult, Run, Start, TestOutcome, TestResult,
};

use super::ledger::{Fate, Phase, State};
use super::suite::{Needs, Suite, TestId, Trust};
use super::trial::{Manner, Variant};
use super::worker::Worker;
use super::{Context, explore, order};
use crate::checks::{ALL_SKIPPED, NO_TESTS, Tests};
use crate::progress::Progress;
use crate::timings;

/// A test that is silent for this long is taken to hang.
const TEST_LIMIT: Duration = Duration::from_secs(15 * 60);
const COMMAND_LIMIT: Duration = Duration::from_secs(6 * 3600);
const UNSTEADY: &str = "the test command failed once and then passed; mend the flaky test";

pub(super) enum Baseline {
    Green,
    NotGreen(Tests),
    /// The plain command passes, but the adapter cannot run these tests.
    Unusable,
}

/// Records results as they come, and feeds a shared run the next test file that nobody has taken.
struct Recorder<'a> {
    context: &'a Context<'a>,
    tests: Vec<TestId>,
    shared: bool,
}

pub(super) fn is_green(outcome: TestOutcome) -> bool {
    matches!(outcome, TestOutcome::Passed | TestOutcome::Skipped)
}

impl Observer for Recorder<'_> {
    fn finished(&mut self, position: usize, result: &TestResult) {
        let mut state = self.context.ledger.lock();
        state.suite.record(self.tests[position], result);
        state.tested += 1;
        if self.shared && !is_green(result.outcome) {
            state.phase = Phase::Halted;
        }
        (self.context.task.report)(Progress::Tested { done: state.tested, total: state.suite.tests.len() });
        if !result.hits.is_empty() {
            self.context.ledger.changed.notify_all();
        }
    }

    fn more(&mut self) -> Vec<String> {
        let mut state = self.context.ledger.lock();
        let next = claim(&mut state).unwrap_or_default();
        self.tests.extend(&next);
        next.into_iter().map(|test| state.suite.tests[test].id.clone()).collect()
    }
}

fn claim(state: &mut State) -> Option<Vec<TestId>> {
    if state.phase == Phase::Baseline { state.unclaimed.pop_front() } else { None }
}

impl Recorder<'_> {
    /// Whether every test that the run was given passed.
    fn run(&mut self, worker: &mut Worker) -> Result<(bool, Outcome)> {
        let all = self.context.ledger.lock().suite.tests.clone();
        let tests = self.tests.iter().map(|&test| &all[test]).collect();
        let run = match (self.shared, unhurried(worker, Code::Switched(&[]), Start::Fresh)) {
            (true, run) => Run { tests, start: Start::Warm, on_failure: OnFailure::Stop, open_ended: true, ..run },
            (false, run) => Run { tests, ..run },
        };
        let outcome = worker.run(self.context.task, "the baseline", &run, self)?;
        self.context.ledger.lock().suite.record_run(&outcome);
        let whole = outcome.ending == Ending::Finished && outcome.results.len() == self.tests.len();
        Ok((whole && outcome.results.iter().all(|result| is_green(result.outcome)), outcome))
    }
}

/// A run of no tests yet, with all the time that they may need.
pub(super) fn unhurried<'a>(worker: &Worker, code: Code<'a>, start: Start) -> Run<'a> {
    let test: &dyn Fn(usize) -> Duration = if worker.switched { &|_| TEST_LIMIT } else { &|_| COMMAND_LIMIT };
    let limits = Limits { load: test(0), test, rounds: None, memory: None };
    Run { on_failure: OnFailure::KeepGoing, ..Run::new(code, start, Vec::new(), limits) }
}

/// The first worker to have loaded the tests says which there are.
fn load(context: &Context, worker: &mut Worker) -> Result<()> {
    worker.copy.fill()?;
    if context.ledger.lock().phase == Phase::Baseline {
        (context.task.report)(Progress::Entered(timings::Phase::Baseline));
    }
    let (ledger, started) = (&context.ledger, Instant::now());
    let collection = worker.load(context.task)?;
    if let Err(output) = &collection {
        let description = format!("loading the tests behind switches failed\n{}", output.text);
        (context.task.report)(Progress::Ran { worker: worker.number, took: started.elapsed(), description });
    }
    let Some(collection) = collection.ok().filter(|found| !found.tests.is_empty() || !found.realms.is_empty()) else {
        ledger.halt();
        return Ok(());
    };
    let mut state = ledger.lock();
    if !std::mem::replace(&mut state.collected, true) {
        state.unexplored = (0..collection.realms.len()).collect();
        state.suite = Suite::new(collection, started.elapsed());
        order::measure_distances(&mut state.suite, 0, context.task.files);
        state.unclaimed = state.suite.files(&state.suite.all()).into();
    }
    Ok(())
}

/// Runs test files until none is left to take.
pub(super) fn take_part(context: &Context, worker: &mut Worker) -> Result<()> {
    if !worker.is_loaded {
        load(context, worker)?;
    }
    let ledger = &context.ledger;
    let mut state = ledger.lock();
    if state.phase != Phase::Baseline || !state.has_unclaimed_work() {
        return Ok(());
    }
    let tests = claim(&mut state);
    state.baseline_runs += 1;
    state.baseline_shares += 1;
    drop(state);
    let green = match tests {
        Some(tests) => Recorder { context, tests, shared: true }.run(worker)?.0,
        None => explore::take_part(context, worker)?,
    };
    let mut state = ledger.lock();
    state.baseline_runs -= 1;
    let any_ran = state.suite.facts.iter().any(|facts| facts.outcome == Some(TestOutcome::Passed));
    match state.phase {
        Phase::Baseline if green && (state.baseline_runs > 0 || !state.unclaimed.is_empty()) => {}
        Phase::Baseline if green && any_ran => state.turn_green(),
        _ => state.phase = Phase::Halted,
    }
    ledger.changed.notify_all();
    Ok(())
}

/// The shared baseline did not pass. Only the plain command can say whether the tests or our way to run them is at fault.
pub(super) fn investigate(context: &Context, worker: &mut Worker) -> Result<Baseline> {
    let (task, ledger) = (context.task, &context.ledger);
    let outcomes: Vec<_> = ledger.lock().suite.facts.iter().map(|facts| facts.outcome).collect();
    if !outcomes.is_empty() && outcomes.iter().all(|&outcome| outcome == Some(TestOutcome::Skipped)) {
        return Ok(Baseline::NotGreen(Tests::Unknown(ALL_SKIPPED.into(), None)));
    }
    if let Some(tests) = plain_verdict(context, worker)? {
        return Ok(Baseline::NotGreen(tests));
    }
    let unsteady = |reason: &str| Ok(Baseline::NotGreen(Tests::Unknown(reason.into(), None)));
    if !worker.switched {
        return unsteady(UNSTEADY);
    }
    if outcomes.is_empty() {
        return Ok(Baseline::Unusable);
    }
    let all = {
        let mut state = ledger.lock();
        (state.tested, state.baseline_shares, state.queue) = (0, 1, (0..state.fates.len()).collect());
        state.fates.fill(Fate::Open);
        state.tried_early.clear();
        state.unmet.clear();
        state.controls.clear();
        state.suite.all()
    };
    let failures = |outcome: &Outcome, tests: &[TestId]| -> HashSet<TestId> {
        let results = tests.iter().zip(&outcome.results);
        results.filter(|(_, result)| !is_green(result.outcome)).map(|(test, _)| *test).collect()
    };
    let red = if ledger.lock().suite.reloads() {
        explore::despite_failures(context, worker)?
    } else {
        let (green, serial) = Recorder { context, tests: all.clone(), shared: false }.run(worker)?;
        if serial.ending == Ending::Quit {
            return unsteady("a test ends the process before the other tests have run; mend it");
        }
        let red = failures(&serial, &all);
        // A compiled language's session has no plain code to turn to.
        (green || (serial.ending == Ending::Finished && !red.is_empty() && task.runner.compiler().is_none()))
            .then_some(red)
    };
    let Some(red) = red else { return Ok(Baseline::Unusable) };
    let mut on_plain_code = |edits: &Overlay| {
        let state = ledger.lock();
        let (all, red) = (state.suite.tests.clone(), Vec::from_iter(red.iter().copied()));
        let chosen = state.suite.with_needs(&red, Needs::TheWholeSuite);
        drop(state);
        let tests = chosen.iter().map(|&test| &all[test]).collect();
        let run = Run { tests, ..unhurried(worker, Code::Plain(edits), Start::Fresh) };
        worker.run(task, "the baseline", &run, &mut ()).map(|outcome| failures(&outcome, &chosen))
    };
    let mut readers = HashSet::new();
    if !red.is_empty() {
        let mut edits: Overlay = context.subjects.iter().flat_map(|subject| subject.harmless_edit()).collect();
        edits.dedup_by(|a, b| a.0 == b.0);
        readers = on_plain_code(&edits)?;
        if !readers.is_empty() && !on_plain_code(&Vec::new())?.is_empty() {
            return Ok(Baseline::Unusable);
        }
    }
    let mut state = ledger.lock();
    for (test, facts) in state.suite.facts.iter_mut().enumerate() {
        facts.trust = match outcomes.get(test).copied().flatten() {
            _ if readers.contains(&test) => Trust::ReadsSource,
            _ if red.contains(&test) => Trust::NeedsPlainCode,
            Some(first) if !is_green(first) => Trust::Touchy,
            _ => Trust::Trusted,
        };
    }
    state.turn_green();
    Ok(Baseline::Green)
}

/// One test can break another that ran in a different share of the baseline. So before all may pass, the suite runs
/// once more, whole and in its own order. `None` if it passes that way too.
pub(super) fn in_one_piece(context: &Context, worker: &mut Worker) -> Result<Option<Tests>> {
    let state = context.ledger.lock();
    let has_gap = state.fates.iter().any(|fate| matches!(fate, Fate::Survived | Fate::Uncovered));
    // Only the plain command has the project's own isolation, builds and type checks.
    if state.suite.reloads() {
        drop(state);
        if has_gap || context.task.aside {
            return Ok(None);
        }
        // The tests have just passed, so one failure may be an accident, such as a process that was killed.
        return Ok(match plain_verdict(context, worker)? {
            Some(Tests::Failed { .. }) => {
                plain_verdict(context, worker)?.or(Some(Tests::Unknown(UNSTEADY.into(), None)))
            }
            other => other,
        });
    }
    let (needed, all) =
        (state.baseline_shares > 1 && !has_gap && context.task.runner.compiler().is_none(), state.suite.all());
    drop(state);
    if !needed
        || context
            .trial(worker, &Variant::Switched(Vec::new()), Start::Warm, &all, Manner::default())?
            .failure
            .is_none()
    {
        return Ok(None);
    }
    plain_verdict(context, worker)
}

/// `None` if the plain command passes.
fn plain_verdict(context: &Context, worker: &mut Worker) -> Result<Option<Tests>> {
    let task = context.task;
    (task.report)(Progress::Step("running the plain test command"));
    let plain = worker.command.run(&mut worker.copy, &Vec::new(), COMMAND_LIMIT, &task.options.stop)?;
    Ok(not_green(worker.command.display.clone(), plain, task.tree.writable.is_some()))
}

fn not_green(command: String, result: PlainResult, confined: bool) -> Option<Tests> {
    let denial = result.output.text.lines().find(|line| line.contains("Permission denied")).filter(|_| confined);
    let reason = match (result.code, denial) {
        _ if result.no_tests => return Some(Tests::Unknown(NO_TESTS.into(), None)),
        (Some(0), _) => return None,
        (None, _) => "the tests did not end; run them yourself to see where they hang".into(),
        _ if ["No space left on device", "Disk quota exceeded", "ENOSPC"]
            .iter()
            .any(|sign| result.output.text.contains(sign)) =>
        {
            "the disk is full; make room, or set DIFFMUT_CACHE_DIR to a folder on another".into()
        }
        _ if result.could_not_start() => format!("`{command}` cannot be started; check `test_command` in diffmut.toml"),
        (_, Some(line)) if diffmut_runners::confinement_available() => format!(
            "a test may have been refused a write outside its copy (`{}`); if so, add that path to `writable` in diffmut.toml",
            line.trim_start_matches('E').trim()
        ),
        _ => return Some(Tests::Failed { command, result }),
    };
    Some(Tests::Unknown(reason, Some((command, result))))
}
