//! Progress on standard error: a bar on a terminal, and a plain line now and then anywhere else.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use diffmut_engine::Progress;
use indicatif::{ProgressBar, ProgressStyle};

const PLAIN_INTERVAL: Duration = Duration::from_secs(5);

pub struct ProgressDisplay {
    bar: ProgressBar,
    /// Whether to print a line for every run of tests.
    verbose: bool,
    /// When the last plain line was printed, and whether the bar is counting.
    state: Mutex<(Instant, bool)>,
}

fn style(counting: bool) -> ProgressStyle {
    let middle = if counting { " [{bar:28}] {pos}/{len}" } else { "" };
    let template = format!("{{spinner:.cyan}} {{msg:.bold}}{middle} {{elapsed:.dim}}");
    ProgressStyle::with_template(&template).expect("the template is valid").progress_chars("=> ")
}

fn step(progress: &Progress) -> Option<(&'static str, Option<(usize, usize)>)> {
    match *progress {
        Progress::Step(step) => Some((step, None)),
        Progress::Tested { done, total } => Some(("running the tests", Some((done, total)))),
        Progress::Judged { done, total } => Some(("judging mutants", Some((done, total)))),
        Progress::Entered(_) | Progress::Ran { .. } => None,
    }
}

/// What the run is doing, in a line.
pub(crate) fn activity(progress: &Progress) -> Option<String> {
    let (step, count) = step(progress)?;
    Some(count.map_or(step.into(), |(done, total)| format!("{step}: {done} of {total}")))
}

impl ProgressDisplay {
    pub fn new(verbose: bool) -> Self {
        let bar = if std::io::stderr().is_terminal() { ProgressBar::no_length() } else { ProgressBar::hidden() };
        bar.set_style(style(false));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        Self { bar, verbose, state: Mutex::new((Instant::now(), false)) }
    }

    pub fn show(&self, progress: Progress) {
        if let (Progress::Ran { worker, took, description }, true) = (&progress, self.verbose) {
            let (now, took) = (self.bar.elapsed().as_secs_f64(), took.as_millis());
            self.bar
                .suspend(|| _ = writeln!(std::io::stderr(), "{now:7.3} s  worker {worker} {took:5} ms  {description}"));
        }
        let Some((step, count)) = step(&progress) else { return };
        let (last_line, counting) = &mut *self.state.lock().expect("showing does not panic");
        if self.bar.is_hidden() {
            if last_line.elapsed() >= PLAIN_INTERVAL {
                *last_line = Instant::now();
                let _ = writeln!(std::io::stderr(), "diffmut: {}", activity(&progress).unwrap_or_default());
            }
            return;
        }
        if std::mem::replace(counting, count.is_some()) != *counting {
            self.bar.set_style(style(*counting));
        }
        if let Some((done, total)) = count {
            self.bar.update(|bar| {
                bar.set_len(total as u64);
                bar.set_pos(done as u64);
            });
        }
        self.bar.set_message(step);
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
