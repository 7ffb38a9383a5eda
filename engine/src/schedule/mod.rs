//! The one scheduler. It knows sessions, tests and switches, and nothing of any language.
//!
//! 1. `baseline`: the workers share one run of the tests, which records what each test reaches.
//! 2. `judge`: each mutant meets the tests that reach it, the likeliest killers first. Idle workers start early.
//! 3. `wide`: survivors that other tests could still notice share runs of the whole suite.
//! 4. `confirm`: kills that a clash between workers could explain are repeated with no other worker running.
//! 5. `closing`: every killer must still pass without a mutant, or it loses its kills.

mod baseline;
mod closing;
mod confirm;
mod hints;
mod history;
mod judge;
mod ledger;
mod order;
mod subject;
mod suite;
mod trial;
mod wide;
mod worker;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use diffmut_runners::{Cache, Runner, Tree};

use self::baseline::Baseline;
pub(crate) use self::hints::Judgement;
pub(crate) use self::history::History;
use self::ledger::{Fate, Ledger};
use self::subject::{Subject, subjects};
use self::worker::{Worker, in_parallel};
use crate::change::File;
use crate::checks::Tests;
use crate::progress::{Progress, Report};
use crate::verify::{Options, explain};

/// One project's share of a run.
pub(crate) struct Task<'a> {
    pub runner: &'a dyn Runner,
    pub cache: &'a Cache,
    pub tree: &'a Arc<Tree>,
    /// The changed files that this project tests.
    pub files: &'a [&'a File],
    pub test_files: usize,
    pub options: &'a Options,
    pub report: Report<'a>,
}

pub(crate) struct Outcome {
    pub tests: Tests,
    /// By mutant id.
    pub judgements: HashMap<String, Judgement>,
    /// Changed files that the tests are known to have loaded.
    pub loaded: HashSet<String>,
    pub obstacles: Vec<String>,
    pub notes: Vec<String>,
}

/// What every worker of one attempt at a task shares.
struct Context<'a> {
    task: &'a Task<'a>,
    subjects: Vec<Subject<'a>>,
    history: &'a History,
    ledger: Ledger,
}

pub(crate) fn schedule(task: &Task, history: &mut History) -> Outcome {
    let mut outcome = None;
    if !task.options.reference {
        outcome = attempt(task, history, true);
    }
    let fell_back = outcome.is_none() && !task.options.reference;
    let mut outcome = outcome.or_else(|| attempt(task, history, false)).expect("the plain command is the last resort");
    if fell_back && matches!(outcome.tests, Tests::Passed { .. }) {
        outcome.notes.push("each mutant was judged as a plain edit under the whole test command, which is slow".into());
    }
    history.learn(&outcome.judgements);
    outcome
}

/// `None` if switches cannot be used on this project.
fn attempt(task: &Task, history: &History, switched: bool) -> Option<Outcome> {
    let (subjects, instrumented) = subjects(task.files, switched);
    let context = Context { task, ledger: Ledger::new(subjects.len()), subjects, history };
    (task.report)(Progress::Step("loading the tests"));
    let useful = context.subjects.len().max(if switched { task.test_files } else { 0 });
    let open = |_| Worker::open(task, instrumented.clone(), switched);
    let workers = (0..task.options.jobs.min(useful).max(1)).map(open).collect::<Result<Option<Vec<_>>>>();
    let (mut tests, mut obstacles) = (None, Vec::new());
    match workers.and_then(|workers| workers.map_or(Ok(false), |workers| run(&context, workers, &mut tests))) {
        Ok(true) => {}
        Ok(false) => return None,
        Err(error) => {
            tests = tests.or(context.ledger.lock().green()).or(Some(Tests::Unknown(explain(&error), None)));
            obstacles.push(explain(&error));
        }
    }
    let tests = tests.expect("a finished run has a baseline");
    let mut outcome =
        Outcome { tests, judgements: HashMap::new(), loaded: HashSet::new(), obstacles, notes: Vec::new() };
    if matches!(outcome.tests, Tests::Passed { .. }) {
        hints::describe(&context, &mut outcome);
    }
    Some(outcome)
}

fn run(context: &Context, mut workers: Vec<Worker>, tests: &mut Option<Tests>) -> Result<bool> {
    let ledger = &context.ledger;
    in_parallel(&mut workers, ledger, |worker| {
        baseline::take_part(context, worker)?;
        judge::work_through_queue(context, worker)
    })?;
    let green = ledger.lock().green();
    if green.is_none() {
        match baseline::investigate(context, &mut workers[0])? {
            Baseline::Green => in_parallel(&mut workers, ledger, |worker| judge::work_through_queue(context, worker))?,
            Baseline::Unusable => return Ok(false),
            Baseline::NotGreen(found) => {
                *tests = Some(found);
                return Ok(true);
            }
        }
    }
    *tests = ledger.lock().green();
    wide::settle(context, &mut workers)?;
    confirm::settle_deferred(context, &mut workers[0])?;
    closing::control_killers(context, &mut workers)?;
    debug_assert!(ledger.lock().fates.iter().all(Fate::is_settled));
    // Ending a worker takes a moment, so they end side by side.
    std::thread::scope(|scope| workers.into_iter().for_each(|worker| _ = scope.spawn(move || drop(worker))));
    Ok(true)
}
