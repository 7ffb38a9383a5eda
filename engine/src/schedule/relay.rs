//! A mutant with many tests to meet meets them in legs, so that workers with nothing else to do can take some.

use std::collections::VecDeque;
use std::time::Duration;

use anyhow::Result;
use diffmut_runners::Start;
use parking_lot::MutexGuard;

use super::Context;
use super::judge::Pursuit;
use super::ledger::{Fate, MutantId, Phase, State};
use super::suite::{Suite, TestId};
use super::trial::Variant;
use super::worker::Worker;

const SHORTEST_LEG: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub(super) struct Relay {
    /// The likeliest killers first.
    left: VecDeque<TestId>,
    /// Whether the first leg is over. Most mutants end in it, so until then nobody helps.
    is_open: bool,
    running: usize,
    missed_site: bool,
    fate: Option<Fate>,
}

impl Relay {
    pub fn has_legs(&self) -> bool {
        !self.left.is_empty()
    }

    pub fn wants_help(&self) -> bool {
        self.is_open && self.has_legs()
    }

    /// Legs shrink as the tests run out, so that they are few and still end together.
    fn take_leg(&mut self, suite: &Suite, workers: usize) -> Vec<TestId> {
        let share =
            if self.is_open { suite.cost(self.left.make_contiguous()) / workers as u32 } else { Duration::ZERO };
        let (wanted, mut cost) = (share.max(shortest_leg(suite)), Duration::ZERO);
        let is_needed = |test: &&TestId| {
            let before = cost;
            cost += suite.facts[**test].cost;
            before < wanted
        };
        let count = self.left.iter().take_while(is_needed).count();
        self.running += 1;
        self.left.drain(..count).collect()
    }

    fn record(&mut self, pursuit: Pursuit) {
        (self.running, self.is_open) = (self.running - 1, true);
        match pursuit {
            Pursuit::Passed { missed_site } => self.missed_site |= missed_site,
            // Another leg may still kill it.
            Pursuit::Ended(doubt @ Fate::Unknown(_)) => _ = self.fate.get_or_insert(doubt),
            Pursuit::Ended(_) if matches!(self.fate, Some(Fate::Killed(_))) => {}
            Pursuit::Ended(fate) => (self.fate, self.left) = (Some(fate), VecDeque::new()),
        }
    }

    fn is_over(&self) -> bool {
        matches!(self.fate, Some(Fate::Killed(_))) || self.running == 0 && !self.has_legs()
    }
}

/// Each leg repeats the set-up that tests share.
fn shortest_leg(suite: &Suite) -> Duration {
    SHORTEST_LEG.max(suite.setup * 10)
}

impl Context<'_> {
    /// As `pursue`, for a mutant behind its switch.
    pub(super) fn relay(
        &self,
        worker: &mut Worker,
        mutant: MutantId,
        start: Start,
        tests: &[TestId],
    ) -> Result<Pursuit> {
        let mut state = self.ledger.lock();
        let suite = &state.suite;
        // What one test leaves behind for another shows only if they share a process.
        let may_part = suite.isolated || !suite.reloads() && !self.subjects[mutant].mutant.lingers;
        if worker.alone || start != Start::Warm || !may_part || suite.cost(tests) < shortest_leg(suite) * 3 {
            drop(state);
            return self.pursue(worker, mutant, &Variant::Switched(vec![mutant]), start, tests);
        }
        state.relays.insert(mutant, Relay { left: tests.iter().copied().collect(), ..Relay::default() });
        while !state.relays[&mutant].is_over() {
            if state.phase == Phase::Halted {
                return Ok(Pursuit::Ended(Fate::Open));
            } else if state.relays[&mutant].has_legs() {
                self.run_leg(worker, mutant, &mut state)?;
            } else {
                self.ledger.changed.wait(&mut state);
            }
        }
        let Relay { fate, missed_site, .. } = state.relays.remove(&mutant).expect("only its first worker ends it");
        Ok(fate.map_or(Pursuit::Passed { missed_site }, Pursuit::Ended))
    }

    /// The ledger is unlocked while the tests run.
    pub(super) fn run_leg(&self, worker: &mut Worker, mutant: MutantId, state: &mut MutexGuard<State>) -> Result<()> {
        let State { relays, suite, .. } = &mut **state;
        let leg = relays.get_mut(&mutant).expect("it has legs").take_leg(suite, self.task.options.workers());
        let variant = Variant::Switched(vec![mutant]);
        let pursuit = MutexGuard::unlocked(state, || self.pursue(worker, mutant, &variant, Start::Warm, &leg))?;
        if let Some(relay) = state.relays.get_mut(&mutant) {
            relay.record(pursuit);
        }
        self.ledger.changed.notify_all();
        Ok(())
    }
}
