//! The workers of one attempt: one for each core, and spare ones for the cores that waiting tests leave idle.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use diffmut_runners::Overlay;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::ledger::{Ledger, Phase, State};
use super::worker::Worker;
use super::{Context, Task};

const MOST_SPARES: usize = 6;
const GLANCE: Duration = Duration::from_millis(20);
/// A spare worker costs a load of the tests, so a core must first have been idle for that long, and at least this.
const LEAST_IDLE: Duration = Duration::from_millis(200);

pub(super) struct Crew {
    /// By number, with the spare ones last.
    pub workers: Vec<Worker>,
    pub regulars: usize,
    /// What a further spare worker's copy would hold; `None` if there is to be none.
    spare_code: Option<Overlay>,
}

/// Does one piece of work, and says whether there may be more.
type Step<'a> = &'a (dyn Fn(&mut Worker) -> Result<bool> + Sync);

/// The threads of the whole system that want a core, besides this one; `None` where the system does not tell.
fn runnable() -> Option<usize> {
    let load = std::fs::read_to_string("/proc/loadavg").ok()?;
    load.split([' ', '/']).nth(3)?.parse::<usize>().ok()?.checked_sub(1)
}

impl Crew {
    /// `None` if switches were asked for and the test command has no adapter.
    pub fn open(task: &Task, code: Option<&Overlay>, size: usize) -> Result<Option<Self>> {
        let open = |number| Worker::open(task, code.cloned(), number);
        let workers = (0..size).into_par_iter().map(open).collect::<Result<Option<Vec<_>>>>()?;
        let spare_code = code.filter(|_| size > 1 && task.options.jobs.is_none()).cloned();
        Ok(workers.map(|workers| Self { workers, regulars: size, spare_code }))
    }

    /// Runs `work` once on every worker, all at once.
    pub fn each(&mut self, context: &Context, work: impl Fn(&mut Worker) -> Result<()> + Sync) -> Result<()> {
        self.run(context, self.workers.len(), &|worker| work(worker).map(|()| false), &|_| false)
    }

    /// Has the workers take steps until none is left. `is_waiting` says whether one more worker would find work.
    pub fn share(&mut self, context: &Context, step: Step, is_waiting: &dyn Fn(&State) -> bool) -> Result<()> {
        self.run(context, self.regulars, step, is_waiting)
    }

    /// Shares `items` out. The work on one may give more.
    pub fn drain<T: Send, More: IntoIterator<Item = T>>(
        &mut self,
        context: &Context,
        items: Vec<T>,
        work: impl Fn(&mut Worker, T) -> Result<More> + Sync,
    ) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        let ledger = &context.ledger;
        // With the number of items in hand. It is locked only while the ledger is.
        let queue = Mutex::new((VecDeque::from(items), 0));
        let next = || {
            let mut state = ledger.lock();
            while state.phase != Phase::Halted {
                if let (waiting, in_hand) = &mut *queue.lock()
                    && (!waiting.is_empty() || *in_hand == 0)
                {
                    return waiting.pop_front().inspect(|_| *in_hand += 1);
                }
                ledger.changed.wait(&mut state);
            }
            None
        };
        let step = |worker: &mut Worker| {
            let Some(item) = next() else { return Ok(false) };
            let more = work(worker, item)?;
            let (_state, (waiting, in_hand)) = (ledger.lock(), &mut *queue.lock());
            waiting.extend(more);
            *in_hand -= 1;
            ledger.changed.notify_all();
            Ok(true)
        };
        self.share(context, &step, &|_| !queue.lock().0.is_empty())
    }

    /// The first `starters` start at once. The first error halts the others at their next step.
    fn run(
        &mut self,
        context: &Context,
        starters: usize,
        step: Step,
        is_waiting: &dyn Fn(&State) -> bool,
    ) -> Result<()> {
        let (regulars, mut count) = (self.regulars, self.workers.len());
        let (sender, returns) = mpsc::channel();
        let mut resting = self.workers.split_off(starters);
        let (mut busy, mut result) = (starters, Ok(()));
        std::thread::scope(|scope| {
            let start = |mut worker: Worker| {
                let sender = sender.clone();
                scope.spawn(move || {
                    let result = take_steps(&context.ledger, &mut worker, step, regulars);
                    _ = sender.send((worker, result));
                });
            };
            self.workers.drain(..).for_each(start);
            let mut idle = Duration::ZERO;
            while busy > 0 {
                let since = Instant::now();
                if let Ok((worker, ending)) = returns.recv_timeout(GLANCE) {
                    if worker.number < regulars { &mut self.workers } else { &mut resting }.push(worker);
                    (busy, result) = (busy - 1, std::mem::replace(&mut result, Ok(())).and(ending));
                    continue;
                }
                let state = context.ledger.lock();
                let (is_needed, load_time) =
                    (state.phase != Phase::Halted && is_waiting(&state), state.suite.load_time);
                drop(state);
                idle = match is_needed && runnable().is_some_and(|threads| threads < regulars) {
                    true => idle + since.elapsed(),
                    false => idle.saturating_sub(since.elapsed()),
                };
                let may_hire = idle > LEAST_IDLE.max(load_time) && count < regulars + MOST_SPARES;
                let spare = match resting.pop_if(|_| idle > GLANCE * 2) {
                    None if may_hire => hire(context.task, &mut self.spare_code, count).inspect(|_| count += 1),
                    rested => rested,
                };
                if let Some(spare) = spare {
                    (busy, idle) = (busy + 1, Duration::ZERO);
                    start(spare);
                }
            }
        });
        self.workers.append(&mut resting);
        self.workers.sort_by_key(|worker| worker.number);
        result
    }
}

/// The run does not depend on a spare worker, so one that cannot load the tests is only the last.
fn hire(task: &Task, code: &mut Option<Overlay>, number: usize) -> Option<Worker> {
    let held = code.take()?;
    let mut worker = Worker::open(task, Some(held.clone()), number).ok()??;
    worker.load(task).ok()?.ok()?;
    *code = Some(held);
    Some(worker)
}

fn take_steps(ledger: &Ledger, worker: &mut Worker, step: Step, regulars: usize) -> Result<()> {
    worker.alone = regulars == 1;
    let steps = std::panic::AssertUnwindSafe(|| {
        // A spare one rests as soon as the cores are full without it.
        while step(worker)? && (worker.number < regulars || runnable().is_some_and(|threads| threads < regulars)) {}
        Ok(())
    });
    let result = std::panic::catch_unwind(steps).unwrap_or_else(|_| Err(anyhow!("a worker crashed; please report it")));
    worker.alone = true;
    // Or the others would wait for this worker for ever.
    result.inspect_err(|_| ledger.halt())
}
