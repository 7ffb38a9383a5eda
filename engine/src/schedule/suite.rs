//! What is known of the tests: what each reaches, what it costs, and how far it can be trusted.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use diffmut_mutators::{Probe, Switch};
use diffmut_runners::{Collection, Outcome, Start, Test, TestOutcome, TestResult};

use super::realms::Realm;
use crate::entries::Sightings;

/// A position in the framework's own order.
pub(super) type TestId = usize;

/// The least that a test needs around it to pass. Each is dearer than the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Needs {
    #[default]
    Nothing,
    ItsFile,
    ItsFileInANewProcess,
    TheWholeSuite,
}

impl Needs {
    pub const ALL: [Self; 4] = [Self::Nothing, Self::ItsFile, Self::ItsFileInANewProcess, Self::TheWholeSuite];

    pub fn start(self, wanted: Start) -> Start {
        if self >= Self::ItsFileInANewProcess { Start::Fresh } else { wanted }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Trust {
    #[default]
    Trusted,
    /// It failed in the shared baseline and passed in a serial one.
    Touchy,
    /// It disagreed with itself, so it kills nothing.
    Flaky,
    /// It fails on any edit of the source, so it kills nothing.
    ReadsSource,
    /// It fails on instrumented code alone, so it meets mutants as plain edits.
    NeedsPlainCode,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Facts {
    pub outcome: Option<TestOutcome>,
    /// Without the set-up that it shares.
    pub cost: Duration,
    pub rounds: u64,
    pub needs: Needs,
    pub trust: Trust,
    /// How closely the change's own edits to the tests point at this one; lower is closer.
    pub distance: u8,
    /// The keys that it reports when it runs a second time in one process.
    pub echo: Option<HashSet<u32>>,
}

#[derive(Debug, Default)]
pub(super) struct Suite {
    pub tests: Arc<Vec<Test>>,
    /// Empty where the tests were listed before they ran.
    pub realms: Vec<Realm>,
    pub checks_types: bool,
    pub facts: Vec<Facts>,
    /// Whether each test had a process of its own in the baseline, so that its reach is all that it can notice.
    pub isolated: bool,
    reach: HashMap<u32, HashSet<TestId>>,
    /// Keys reported while the tests loaded.
    on_load: HashSet<u32>,
    /// Keys reported in set-up or teardown that several tests share.
    shared: HashSet<u32>,
    /// The most that one process of the baseline spent on shared set-up.
    pub setup: Duration,
    pub load_time: Duration,
    pub peak_memory: u64,
}

impl Suite {
    pub fn new(collection: Collection, load_time: Duration) -> Self {
        let facts = vec![Facts::default(); collection.tests.len()];
        let everywhere = Realm { keys: collection.hits.iter().copied().collect(), ..Realm::default() };
        Self {
            realms: vec![everywhere; collection.realms.len()],
            checks_types: collection.checks_types,
            tests: collection.tests.into(),
            isolated: collection.isolated,
            facts,
            on_load: collection.hits.into_iter().collect(),
            load_time,
            ..Self::default()
        }
    }

    pub fn record(&mut self, test: TestId, result: &TestResult) {
        let facts = &mut self.facts[test];
        facts.cost = result.duration.saturating_sub(Duration::from_millis(result.shared_ms));
        (facts.outcome, facts.rounds) = (Some(result.outcome), result.rounds);
        result.hits.iter().for_each(|&key| _ = self.reach.entry(key).or_default().insert(test));
        self.shared.extend(&result.shared_hits);
        self.realms.get_mut(self.tests[test].realm).into_iter().for_each(|realm| realm.keys.extend(&result.hits));
    }

    pub fn record_load(&mut self, realm: usize, keys: &[u32], took: Duration) {
        self.on_load.extend(keys);
        self.realms[realm].keys.extend(keys);
        self.realms[realm].load = took;
        self.load_time = self.load_time.max(took);
    }

    pub fn record_run(&mut self, outcome: &Outcome) {
        self.shared.extend(&outcome.stray_hits);
        self.setup = self.setup.max(Duration::from_millis(outcome.results.iter().map(|result| result.shared_ms).sum()));
        self.peak_memory = self.peak_memory.max(outcome.peak_memory);
    }

    pub fn all(&self) -> Vec<TestId> {
        (0..self.tests.len()).collect()
    }

    pub fn cost(&self, tests: &[TestId]) -> Duration {
        tests.iter().map(|&test| self.facts[test].cost).sum()
    }

    pub fn reaching(&self, key: u32) -> Vec<TestId> {
        let mut tests: Vec<_> = self.reach.get(&key).into_iter().flatten().copied().collect();
        tests.sort_unstable();
        tests
    }

    fn reports(&self, test: TestId, key: u32) -> bool {
        self.reach.get(&key).is_some_and(|tests| tests.contains(&test))
    }

    pub fn runs_on_load(&self, switch: Switch) -> bool {
        self.on_load.contains(&switch.site)
    }

    pub fn is_shared(&self, switch: Switch) -> bool {
        self.shared.contains(&switch.site)
    }

    pub fn was_reported(&self, key: u32) -> bool {
        self.reach.contains_key(&key) || self.on_load.contains(&key) || self.shared.contains(&key)
    }

    pub fn sightings(&self, placed: HashSet<u32>) -> Sightings {
        // A test that fails on instrumented code stops short of what it would have entered.
        if self.facts.iter().any(|facts| facts.trust == Trust::NeedsPlainCode) {
            return Sightings::default();
        }
        let tests = |key: &u32| self.reaching(*key).into_iter().map(|test| self.tests[test].clone()).collect();
        Sightings {
            tests: placed.iter().filter(|key| self.reach.contains_key(key)).map(|key| (*key, tests(key))).collect(),
            strays: &(&self.on_load | &self.shared) & &placed,
            placed,
        }
    }

    /// Whether the mutant might have given another value in this test.
    pub fn may_differ(&self, switch: Switch, test: TestId) -> bool {
        switch.probe.is_none_or(|probe| {
            self.reports(test, probe.differs) || (self.reports(test, probe.entered) && !self.reports(test, probe.same))
        })
    }

    pub fn never_differed(&self, switch: Switch) -> bool {
        let only_raised = |probe: Probe| self.was_reported(probe.entered) && !self.was_reported(probe.same);
        let unseen = switch.probe.is_some_and(|probe| !self.was_reported(probe.differs) && !only_raised(probe));
        unseen && !self.reaching(switch.site).into_iter().any(|test| self.may_differ(switch, test))
    }

    /// The tests that the mutant could affect directly.
    pub fn affected(&self, switch: Switch) -> Vec<TestId> {
        let Some(probe) = switch.probe else { return self.reaching(switch.site) };
        self.reaching(probe.entered).into_iter().filter(|&test| !probe.exact || self.may_differ(switch, test)).collect()
    }

    /// As many of `tests` as fit the allowance, and at least one: a case of each function first, the cheapest first.
    pub fn sample(&self, tests: &[TestId], allowance: Duration) -> Vec<TestId> {
        let mut functions = HashSet::new();
        let mut ranked: Vec<_> = tests
            .iter()
            .map(|&test| (!functions.insert(&self.tests[test].function), self.facts[test].cost, test))
            .collect();
        ranked.sort_unstable();
        let (mut spent, mut realms) = (Duration::ZERO, HashSet::new());
        let affordable = ranked.into_iter().filter(|&(_, cost, test)| {
            let realm = self.tests[test].realm;
            let load = if realms.is_empty() || realms.contains(&realm) { Duration::ZERO } else { self.load_of(test) };
            let fits = realms.is_empty() || spent + cost + load <= allowance;
            if fits {
                spent += cost + load;
                realms.insert(realm);
            }
            fits
        });
        affordable.map(|(.., test)| test).collect()
    }

    /// `tests` with what they need around them, in the framework's own order.
    pub fn with_needs(&self, tests: &[TestId], needs: Needs) -> Vec<TestId> {
        let files: HashSet<_> = tests.iter().map(|&test| &self.tests[test].file).collect();
        match needs {
            Needs::Nothing if self.reloads() => self.loads(tests).concat(),
            Needs::Nothing => tests.to_vec(),
            Needs::TheWholeSuite => {
                let realms: HashSet<_> = tests.iter().map(|&test| self.tests[test].realm).collect();
                self.all().into_iter().filter(|&test| realms.contains(&self.tests[test].realm)).collect()
            }
            _ => self.all().into_iter().filter(|&test| files.contains(&self.tests[test].file)).collect(),
        }
    }

    /// Runs of neighbouring tests from one file, which is as finely as a suite that shares processes can be split.
    pub fn files(&self, tests: &[TestId]) -> Vec<Vec<TestId>> {
        let files = tests.chunk_by(|&a, &b| self.tests[a].file == self.tests[b].file);
        files.flat_map(|file| file.chunks(if self.isolated { 1 } else { usize::MAX })).map(<[TestId]>::to_vec).collect()
    }

    pub fn with_trust(&self, trust: Trust) -> Vec<String> {
        let found = self.tests.iter().zip(&self.facts).filter(|(_, facts)| facts.trust == trust);
        found.map(|(test, _)| test.name.clone()).collect()
    }
}
