//! A worker: one copy, with the session that runs tests in it.

use std::collections::VecDeque;
use std::time::Instant;

use anyhow::Result;
use diffmut_runners::{Code, Copy, Ending, Observer, Outcome, Overlay, PlainCommand, PlainSession, Run, Session};

use parking_lot::Mutex;

use super::ledger::{Ledger, Phase};
use super::{Context, Task};
use crate::progress::Progress;

pub(super) struct Worker {
    /// Before the copy, so that its processes end first.
    pub session: Box<dyn Session>,
    pub copy: Copy,
    pub command: PlainCommand,
    pub number: usize,
    /// Whether no other worker is running tests.
    pub alone: bool,
    /// Whether its session knows switches and single tests.
    pub switched: bool,
}

impl Worker {
    /// `None` if switches were asked for and the test command has no adapter.
    pub fn open(task: &Task, instrumented: Option<Overlay>) -> Result<Option<Self>> {
        let switched = instrumented.is_some();
        let mut copy = Copy::claim(task.cache, task.tree.clone(), instrumented.unwrap_or_default())?;
        let command = task.runner.prepare(&mut copy)?;
        let session: Option<Box<dyn Session>> = match switched {
            true => task.runner.session(&copy, &command),
            false => Some(Box::new(PlainSession(command.clone()))),
        };
        Ok(session.map(|session| Self { session, copy, command, number: 0, alone: true, switched }))
    }

    pub fn run(&mut self, task: &Task, subject: &str, run: &Run, observer: &mut dyn Observer) -> Result<Outcome> {
        let started = Instant::now();
        let outcome = self.session.run(&mut self.copy, run, observer, &task.options.stop)?;
        let last = outcome.results.last().map(|result| format!(", the last {:?}", result.outcome)).unwrap_or_default();
        let (ran, asked) = (outcome.results.len(), run.tests.len().max(outcome.results.len()));
        let mut remark = outcome.remark.as_ref().map(|remark| format!("; {remark}")).unwrap_or_default();
        // Without a mutant, a failure is news.
        if matches!(run.code, Code::Switched([])) {
            remark.extend(outcome.results.iter().find(|result| result.is_red()).map(|red| format!("; {}", red.detail)));
            remark.extend(
                matches!(outcome.ending, Ending::Crashed | Ending::Quit).then(|| format!("\n{}", outcome.output.text)),
            );
        }
        let description =
            format!("{subject}, {:?}: {:?} after {ran} of {asked} tests{last}", outcome.start, outcome.ending);
        (task.report)(Progress::Ran {
            worker: self.number,
            took: started.elapsed(),
            description: description.to_lowercase() + &remark,
        });
        Ok(outcome)
    }
}

/// Shares `items` out among the workers. The work on one may give more.
pub(super) fn drain<T: Send, More: IntoIterator<Item = T>>(
    context: &Context,
    workers: &mut [Worker],
    items: Vec<T>,
    work: impl Fn(&mut Worker, T) -> Result<More> + Sync,
) -> Result<()> {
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
    if queue.lock().0.is_empty() {
        return Ok(());
    }
    in_parallel(workers, ledger, |worker| {
        std::iter::from_fn(next).try_for_each(|item| {
            let more = work(worker, item)?;
            let (_state, (waiting, in_hand)) = (ledger.lock(), &mut *queue.lock());
            waiting.extend(more);
            *in_hand -= 1;
            ledger.changed.notify_all();
            Ok(())
        })
    })
}

/// Runs `work` on every worker at once. The first error halts the others at their next step.
pub(super) fn in_parallel(
    workers: &mut [Worker],
    ledger: &Ledger,
    work: impl Fn(&mut Worker) -> Result<()> + Sync,
) -> Result<()> {
    struct HaltUnlessDone<'a>(&'a Ledger, bool);
    impl Drop for HaltUnlessDone<'_> {
        fn drop(&mut self) {
            if !self.1 {
                self.0.halt();
            }
        }
    }
    let alone = workers.len() == 1;
    let run = |number: usize, worker: &mut Worker| {
        // Also on a panic, or the others would wait for this worker for ever.
        let mut guard = HaltUnlessDone(ledger, false);
        (worker.number, worker.alone) = (number, alone);
        let result = work(worker);
        (worker.alone, guard.1) = (true, result.is_ok());
        result
    };
    std::thread::scope(|scope| {
        let run = &run;
        let threads: Vec<_> =
            workers.iter_mut().enumerate().map(|(n, worker)| scope.spawn(move || run(n, worker))).collect();
        let results: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
        results
            .into_iter()
            .try_for_each(|result| result.unwrap_or_else(|_| anyhow::bail!("a worker crashed; please report it")))
    })
}
