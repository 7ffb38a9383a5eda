//! The one scheduler. It knows sessions, tests and switches, and nothing of any language.
//!
//! 1. `baseline`: the workers share one run of the tests, which records what each test reaches.
//! 2. `judge`: each mutant meets the tests that reach it, the likeliest killers first. Idle workers start early,
//!    and at the end take legs of a `relay`.
//!    Where test files load apart, `sweep` lets the mutants that are left share the loads.
//! 3. `wide`: survivors that other tests could still notice share runs of the whole suite.
//! 4. `confirm`: kills that a clash between workers could explain are repeated with no other worker running.
//! 5. `closing`: every killer must still pass without a mutant, or it loses its kills.

mod baseline;
mod closing;
mod compile;
mod confirm;
mod crew;
mod explore;
mod hints;
mod history;
mod judge;
mod ledger;
mod order;
mod realms;
mod relay;
mod subject;
mod suite;
mod sweep;
mod trial;
mod types;
mod wide;
mod worker;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use diffmut_mutators::Retreat;
use diffmut_runners::{Cache, Compiler, Overlay, Runner, Test, Tree};

use self::baseline::Baseline;
use self::crew::Crew;
pub(crate) use self::hints::Judgement;
pub(crate) use self::history::History;
use self::ledger::{Fate, Ledger, Phase, State};
use self::subject::{Instrumentation, Subject};
use self::worker::Worker;
use crate::change::File;
use crate::checks::Tests;
use crate::entries::{Beacons, Sightings};
use crate::evidence::Status;
use crate::progress::{Progress, Report};
use crate::timings;
use crate::verify::{Options, explain};

/// One project's share of a run.
pub(crate) struct Task<'a> {
    pub runner: &'a dyn Runner,
    pub cache: &'a Cache,
    pub tree: &'a Arc<Tree>,
    /// The changed files that this project tests.
    pub files: &'a [&'a File],
    pub beacons: &'a Beacons,
    pub test_files: usize,
    /// Whether the settings accept code that this configuration does not build.
    pub accepts_unbuilt: bool,
    /// Whether only kills matter, and none is worth a build of its own.
    pub aside: bool,
    pub options: &'a Options,
    pub report: Report<'a>,
}

pub(crate) struct Outcome {
    pub tests: Tests,
    /// By mutant id.
    pub judgements: HashMap<String, Judgement>,
    /// Each test, and whether it passed and was not skipped.
    pub ran: Vec<(Test, bool)>,
    /// Changed files that the tests are known to have loaded.
    pub loaded: HashSet<String>,
    pub sightings: Sightings,
    pub obstacles: Vec<String>,
    /// The obstacle, if any, that ended the run early.
    pub error: Option<String>,
    pub notes: Vec<String>,
}

impl Outcome {
    fn of(tests: Tests) -> Self {
        let (judgements, ran, loaded, sightings, obstacles, notes) = Default::default();
        Self { tests, judgements, ran, loaded, sightings, obstacles, error: None, notes }
    }

    fn cut_short(tests: Option<Tests>, error: &anyhow::Error) -> Self {
        let reason = explain(error);
        let tests = tests.unwrap_or_else(|| Tests::Unknown(reason.clone(), None));
        Self { obstacles: vec![reason.clone()], error: Some(reason), ..Self::of(tests) }
    }
}

/// Instrumented code: what goes into each copy, and the beacons that it carries.
struct Switched {
    overlay: Overlay,
    beacons: HashSet<u32>,
}

/// What every worker of one attempt at a task shares.
struct Context<'a> {
    task: &'a Task<'a>,
    subjects: Vec<Subject<'a>>,
    history: &'a History,
    ledger: Ledger,
}

pub(crate) fn schedule(task: &Task, history: &mut History) -> Outcome {
    let switched = match task.runner.compiler() {
        _ if task.options.reference => None,
        Some(compiler) => {
            compiled(task, history, compiler).unwrap_or_else(|error| Some(Outcome::cut_short(None, &error)))
        }
        None => {
            let instrumentation = Instrumentation::of(task, &Retreat::default(), &|_| true);
            let switched = Switched { overlay: instrumentation.overlay(), beacons: instrumentation.beacons };
            attempt(task, history, Some(switched), instrumentation.subjects, task.options.workers())
        }
    };
    let outcome = switched.unwrap_or_else(|| {
        task.runner.compiler().inspect(|compiler| compiler.release(false));
        let subjects = Instrumentation::of(task, &Retreat::default(), &|_| false).subjects;
        let mut outcome = plainly(task, history, subjects, task.options.workers());
        if !task.options.reference && matches!(outcome.tests, Tests::Passed { .. }) {
            outcome
                .notes
                .push("each mutant was judged as a plain edit under the whole test command, which is slow".into());
        }
        outcome
    });
    history.learn(&outcome.judgements);
    outcome
}

/// One build judges the mutants that have a switch. Each of the rest needs a build of its own.
fn compiled(task: &Task, history: &History, compiler: &dyn Compiler) -> Result<Option<Outcome>> {
    let mut retreat = Retreat::default();
    let Some((instrumentation, build)) = compile::build(task, compiler, &mut retreat)? else { return Ok(None) };
    let (mut subjects, mut unbuilt) = (instrumentation.subjects, Vec::new());
    subjects.retain(|subject| {
        let judgement =
            compile::not_built(task, subject, &build).filter(|_| !compiler.runs_at_build_time(subject.path));
        judgement.map(|judgement| unbuilt.push((subject.mutant.id.clone(), judgement))).is_none()
    });
    let (switched, mut edits): (Vec<_>, Vec<_>) = subjects.into_iter().partition(|subject| subject.switch.is_some());
    // The workers' own copies keep the source as it is, for tests that read it.
    let built = Switched { overlay: Vec::new(), beacons: &instrumentation.beacons & &build.marks };
    let Some(mut outcome) = attempt(task, history, Some(built), switched, task.options.workers()) else {
        return Ok(None);
    };
    if task.aside || !matches!(outcome.tests, Tests::Passed { .. }) {
        return Ok(Some(outcome));
    }
    outcome.obstacles.extend(
        unbuilt.iter().filter(|(_, found)| found.status == Status::Unknown).map(|(_, found)| found.hint.clone()),
    );
    outcome.obstacles.dedup();
    outcome.judgements.extend(unbuilt);
    let withdrawn = edits.iter().filter(|subject| retreat.withdrawn.contains(&subject.mutant.id)).collect();
    let unviable =
        compile::unviable(task, compiler, withdrawn).inspect_err(|error| outcome.obstacles.push(explain(error)));
    compiler.release(true);
    let Ok(unviable) = unviable else { return Ok(Some(outcome)) };
    edits.retain(|subject| !unviable.contains_key(&subject.mutant.id));
    outcome.judgements.extend(unviable.into_iter().map(|(id, error)| (id, Judgement::bare(Status::Unviable, error))));
    // The plain command's baseline is also what shows, before a pass, that the tests can share a process.
    if !edits.is_empty() || !outcome.judgements.values().any(|judgement| judgement.status.is_missed()) {
        // One worker, in the copy that is warm. The compiler uses the other cores.
        let rest = plainly(task, history, edits, 1);
        outcome.judgements.extend(rest.judgements);
        outcome.obstacles.extend(rest.obstacles);
        if matches!(rest.tests, Tests::Failed { .. }) {
            outcome.tests = rest.tests;
        } else if let Tests::Unknown(reason, _) | Tests::Error(reason) = rest.tests {
            outcome.obstacles.push(reason);
        }
    }
    Ok(Some(outcome))
}

fn plainly<'a>(task: &'a Task<'a>, history: &'a History, subjects: Vec<Subject<'a>>, jobs: usize) -> Outcome {
    attempt(task, history, None, subjects, jobs).expect("the plain command is the last resort")
}

/// With no `instrumented` files, every subject is a plain edit. `None` if switches cannot be used on this project.
fn attempt<'a>(
    task: &'a Task<'a>,
    history: &'a History,
    instrumented: Option<Switched>,
    subjects: Vec<Subject<'a>>,
    jobs: usize,
) -> Option<Outcome> {
    let context = Context { task, ledger: Ledger::new(subjects.len()), subjects, history };
    (task.report)(Progress::Entered(timings::Phase::Copies));
    (task.report)(Progress::Step("loading the tests"));
    let useful = context.subjects.len().max(if instrumented.is_some() { task.test_files } else { 0 });
    let crew = Crew::open(task, instrumented.as_ref().map(|code| &code.overlay), jobs.min(useful).max(1));
    let mut tests = None;
    let ran = crew.and_then(|crew| crew.map_or(Ok(false), |crew| run(&context, crew, &mut tests)));
    types::settle(&context);
    let mut outcome = match ran {
        Ok(true) => Outcome::of(tests.expect("a finished run has a baseline")),
        Ok(false) => return None,
        Err(error) => Outcome::cut_short(tests.or(context.ledger.lock().green()), &error),
    };
    if matches!(outcome.tests, Tests::Passed { .. }) {
        hints::describe(&context, &mut outcome);
        outcome.sightings =
            context.ledger.lock().suite.sightings(instrumented.map(|code| code.beacons).unwrap_or_default());
    }
    Some(outcome)
}

fn run(context: &Context, mut crew: Crew, tests: &mut Option<Tests>) -> Result<bool> {
    let ledger = &context.ledger;
    let step = |worker: &mut Worker| {
        baseline::take_part(context, worker)?;
        judge::take_next(context, worker)
    };
    crew.share(context, &step, &State::has_unclaimed_work)?;
    let green = ledger.lock().green();
    if green.is_none() {
        match baseline::investigate(context, &mut crew.workers[0])? {
            Baseline::Green => crew.share(context, &step, &State::has_unclaimed_work)?,
            Baseline::Unusable => return Ok(false),
            Baseline::NotGreen(found) => {
                *tests = Some(found);
                return Ok(true);
            }
        }
    }
    *tests = ledger.lock().green();
    anyhow::ensure!(ledger.lock().phase != Phase::Halted, "one worker could not load the tests; run diffmut again");
    sweep::settle(context, &mut crew)?;
    wide::settle(context, &mut crew)?;
    (context.task.report)(Progress::Entered(timings::Phase::Confirmation));
    confirm::settle_deferred(context, &mut crew.workers[0])?;
    closing::control_killers(context, &mut crew)?;
    types::settle(context);
    *tests = baseline::in_one_piece(context, &mut crew.workers[0])?.or(tests.take());
    debug_assert!(ledger.lock().fates.iter().all(Fate::is_settled));
    // Ending a worker takes a moment, so they end side by side.
    std::thread::scope(|scope| crew.workers.into_iter().for_each(|worker| _ = scope.spawn(move || drop(worker))));
    Ok(true)
}
