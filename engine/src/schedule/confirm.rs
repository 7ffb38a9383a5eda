//! A failure becomes a kill only if the same tests pass without the mutant, and the failure repeats.

use anyhow::Result;
use diffmut_runners::{Start, TestOutcome};

use super::Context;
use super::ledger::{Control, ControlKey, Fate, Kill, MutantId};
use super::suite::{Needs, TestId, Trust};
use super::trial::{Failure, How, Manner, Variant};
use super::worker::Worker;

/// A failure that has been seen once.
#[derive(Clone, Debug)]
pub(super) struct Suspicion {
    pub variant: Variant,
    pub start: Start,
    /// What the tests were given around them.
    pub needs: Needs,
    pub tests: Vec<TestId>,
    pub failure: Failure,
    /// Whether its own process has already shown it go away with the switch and come back.
    pub follows_switch: bool,
    /// Whether no other worker was running.
    pub alone: bool,
}

pub(super) enum Finding {
    Fate(Fate),
    /// This test passes with the mutant after all: it only clashed with another worker.
    Passes(TestId),
    /// The test fails by itself. The suite now knows what it needs, or that it cannot be trusted.
    TestIsToBlame,
    /// What earlier runs left in the process could be the cause, so only a new one can tell.
    ProcessInDoubt,
}

enum Repeat {
    Fails(Failure),
    Passes,
    ControlFails,
    /// Other workers could be the cause.
    Crowded,
}

impl Suspicion {
    fn test(&self) -> Option<TestId> {
        self.failure.position.map(|position| self.tests[position])
    }

    /// The failing test alone, then with all that ran before it.
    pub fn selections(&self) -> Vec<&[TestId]> {
        let mut selections = match self.failure.position {
            Some(position) => vec![&self.tests[position..=position], &self.tests[..=position]],
            None => vec![&self.tests[..1], &self.tests[..]],
        };
        selections.dedup();
        selections
    }
}

impl Context<'_> {
    pub(super) fn confirm(&self, worker: &mut Worker, mutant: MutantId, suspicion: &Suspicion) -> Result<Finding> {
        let unknown = |reason: &str| Ok(Finding::Fate(Fate::Unknown(reason.into())));
        let mut last = Repeat::ControlFails;
        for (rank, tests) in suspicion.selections().into_iter().enumerate() {
            let edited = matches!(suspicion.variant, Variant::Edited(_)).then(|| self.subjects[mutant].path.to_owned());
            let key = ControlKey { start: suspicion.start, tests: tests.to_vec(), edited };
            last = self.repeat(worker, suspicion, &key, rank > 0 && suspicion.test().is_some())?;
            match last {
                Repeat::Crowded => return Ok(Finding::Fate(Fate::Deferred(suspicion.clone()))),
                Repeat::Fails(Failure { how: How::Refused, .. }) => {
                    return unknown(
                        "a mutant tried to write outside its copy, and was refused; waive it, or add the path to `writable`",
                    );
                }
                Repeat::Fails(Failure { how: How::Quit, .. }) => {
                    return unknown(
                        "a mutant ends the test process early and without an error; waive it, or test it in a child process",
                    );
                }
                Repeat::Fails(Failure { how, detail, .. }) => {
                    let kill = Kill {
                        test: suspicion.test(),
                        hang: how != How::Failed,
                        detail,
                        control: key,
                        worker: worker.number,
                    };
                    return Ok(Finding::Fate(Fate::Killed(kill)));
                }
                Repeat::Passes | Repeat::ControlFails => {}
            }
        }

        match (last, suspicion.test()) {
            _ if self.reuses_process(suspicion.start) => Ok(Finding::ProcessInDoubt),
            // No other worker can be ruled out yet, so it is all gone through again alone.
            (Repeat::Passes, _) | (_, None) if !worker.alone => Ok(Finding::Fate(Fate::Deferred(suspicion.clone()))),
            (Repeat::Passes, Some(test)) if !suspicion.alone => Ok(Finding::Passes(test)),
            (Repeat::Passes, Some(test)) => Ok(self.distrust(test, Trust::Flaky)),
            (_, Some(test)) => self.blame(worker, suspicion, test),
            (_, None) if suspicion.needs == Needs::TheWholeSuite => {
                unknown("the tests do not load reliably; run diffmut again")
            }
            (_, None) => {
                let suite = &mut self.ledger.lock().suite;
                let next = Needs::ALL[suspicion.needs as usize + 1];
                suspicion.tests.iter().for_each(|&test| suite.facts[test].needs = suite.facts[test].needs.max(next));
                Ok(Finding::TestIsToBlame)
            }
        }
    }

    fn repeat(
        &self,
        worker: &mut Worker,
        suspicion: &Suspicion,
        key: &ControlKey,
        needs_company: bool,
    ) -> Result<Repeat> {
        let touchy = suspicion.test().is_some_and(|test| self.ledger.lock().suite.facts[test].trust == Trust::Touchy);
        if suspicion.follows_switch && suspicion.needs == Needs::Nothing && !touchy {
            return Ok(Repeat::Fails(suspicion.failure.clone()));
        }
        if suspicion.failure.slow && suspicion.alone == worker.alone && !touchy && !needs_company {
            return self.repeat_slow(worker, suspicion, key);
        }
        let control = self.control(worker, key)?;
        if (control.shares || touchy) && !worker.alone {
            return Ok(Repeat::Crowded);
        }
        if !control.passed {
            return Ok(Repeat::ControlFails);
        }
        // A count is exact, so it needs no second look unless something outside the copy may have held the loop.
        let native = self.ledger.lock().suite.isolated;
        if suspicion.failure.how == How::Endless && (native || !control.shares) && !touchy {
            return Ok(Repeat::Fails(suspicion.failure.clone()));
        }
        // A failure that only shows in company, or in a test that has failed by itself before, may be chance.
        let repeats = if needs_company || touchy { 3 } else { 1 };
        for _ in 0..repeats {
            if !self.fails_again(worker, suspicion, key, false)? {
                return Ok(Repeat::Passes);
            }
        }
        Ok(Repeat::Fails(suspicion.failure.clone()))
    }

    /// What was slow has had its full time once, so it is enough that it is slow again. But a clock proves nothing
    /// unless the same tests are prompt without the mutant, right after.
    fn repeat_slow(&self, worker: &mut Worker, suspicion: &Suspicion, key: &ControlKey) -> Result<Repeat> {
        if !self.fails_again(worker, suspicion, key, true)? {
            return Ok(Repeat::Passes);
        }
        let prompt = self.run_control(worker, key, true)?;
        if prompt.shares && !worker.alone {
            return Ok(Repeat::Crowded);
        }
        if !prompt.passed {
            return Ok(if self.control(worker, key)?.passed { Repeat::Passes } else { Repeat::ControlFails });
        }
        self.ledger.lock().controls.entry(key.clone()).or_insert(prompt);
        Ok(Repeat::Fails(suspicion.failure.clone()))
    }

    fn fails_again(&self, worker: &mut Worker, suspicion: &Suspicion, key: &ControlKey, hurried: bool) -> Result<bool> {
        let manner = Manner { hurried, ..Manner::default() };
        let again = self.trial(worker, &suspicion.variant, key.start, &key.tests, manner)?.failure;
        Ok(again.is_some_and(|again| again.position.map(|position| key.tests[position]) == suspicion.test()))
    }

    pub(super) fn reuses_process(&self, start: Start) -> bool {
        start != Start::Fresh && self.ledger.lock().suite.reloads()
    }

    fn control(&self, worker: &mut Worker, key: &ControlKey) -> Result<Control> {
        // An earlier control says nothing of what the process has been through since.
        if self.reuses_process(key.start) {
            let control = self.run_control(worker, key, false)?;
            self.ledger.lock().controls.insert(key.clone(), control);
            return Ok(control);
        }
        let known = self.ledger.lock().controls.get(key).copied();
        if let Some(known) = known.filter(|known| known.passed || known.alone || !known.shares || !worker.alone) {
            return Ok(known);
        }
        let mut control = self.run_control(worker, key, false)?;
        // One failure may be chance, and two runs that disagree show it.
        if !control.passed && (worker.alone || !control.shares) && self.run_control(worker, key, false)?.passed {
            match key.tests.last().filter(|_| worker.alone) {
                Some(&test) => _ = self.distrust(test, Trust::Flaky),
                None => control.shares = true,
            }
        }
        self.ledger.lock().controls.insert(key.clone(), control);
        Ok(control)
    }

    pub(super) fn run_control(&self, worker: &mut Worker, key: &ControlKey, hurried: bool) -> Result<Control> {
        let edited = key.edited.as_ref().and_then(|path| self.subjects.iter().find(|subject| subject.path == path));
        let variant = edited.map_or(Variant::Switched(Vec::new()), |subject| Variant::Edited(subject.harmless_edit()));
        let trial =
            self.trial(worker, &variant, key.start, &key.tests, Manner { hurried, watch: true, ..Manner::default() })?;
        let all_ran = trial.outcome.results.iter().all(|result| result.outcome != TestOutcome::Absent);
        Ok(Control { passed: trial.failure.is_none() && all_ran, shares: trial.outcome.shares, alone: worker.alone })
    }

    /// Finds out why a test fails without the mutant.
    fn blame(&self, worker: &mut Worker, suspicion: &Suspicion, test: TestId) -> Result<Finding> {
        if self.ledger.lock().suite.facts[test].trust == Trust::Flaky {
            return Ok(Finding::TestIsToBlame);
        }
        if let (Variant::Edited(_), Some(tests)) = (&suspicion.variant, suspicion.selections().pop()) {
            let unedited =
                self.trial(worker, &Variant::Edited(Vec::new()), suspicion.start, tests, Manner::default())?;
            if unedited.failure.is_none() {
                return Ok(self.distrust(test, Trust::ReadsSource));
            }
        }
        let Some(&next) = Needs::ALL.get(suspicion.needs as usize + 1).filter(|_| worker.switched) else {
            return Ok(self.distrust(test, Trust::Flaky));
        };
        let facts = &mut self.ledger.lock().suite.facts[test];
        facts.needs = facts.needs.max(next);
        Ok(Finding::TestIsToBlame)
    }

    pub(super) fn distrust(&self, test: TestId, trust: Trust) -> Finding {
        self.ledger.lock().suite.facts[test].trust = trust;
        Finding::TestIsToBlame
    }

    /// Judges a mutant from the start with no other worker running, so nothing is left to defer or share.
    pub(super) fn judge_alone(&self, worker: &mut Worker, mutant: MutantId) -> Result<Fate> {
        match self.judge(worker, mutant)? {
            Fate::Wide => self.judge_widely(worker, mutant),
            fate => Ok(fate),
        }
    }
}

pub(super) fn settle_deferred(context: &Context, worker: &mut Worker) -> Result<()> {
    for mutant in 0..context.subjects.len() {
        let Fate::Deferred(suspicion) = context.ledger.lock().fates[mutant].clone() else { continue };
        let fate = match context.confirm(worker, mutant, &suspicion)? {
            Finding::Fate(fate) => fate,
            Finding::Passes(_) | Finding::TestIsToBlame | Finding::ProcessInDoubt => {
                context.judge_alone(worker, mutant)?
            }
        };
        context.settle(mutant, fate);
    }
    Ok(())
}
