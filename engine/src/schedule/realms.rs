//! What is known of a suite whose files load apart from each other, and anew for each run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use diffmut_mutators::Switch;
use diffmut_runners::Test;

use super::suite::{Facts, Suite, TestId};

/// After this many failures that a new process did not have, a realm gets a new process for each load.
const MOST_STRIKES: u8 = 2;
const OWN_LOADS: usize = 2;
const LEAST_SHARE: Duration = Duration::from_millis(300);
const LEAST_LOAD: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default)]
pub(super) struct Realm {
    pub tests: Vec<TestId>,
    pub load: Duration,
    /// Every key that was reported in it.
    pub keys: HashSet<u32>,
    pub strikes: u8,
    pub is_green: bool,
}

impl Suite {
    /// Whether each run loads its tests again, in a process that earlier runs have used.
    pub fn reloads(&self) -> bool {
        !self.realms.is_empty()
    }

    /// Adds the test at a position of its realm, unless an earlier load has.
    pub fn admit(&mut self, position: usize, test: Test) -> TestId {
        let known = &mut self.realms[test.realm].tests;
        if position == known.len() {
            known.push(self.tests.len());
            Arc::make_mut(&mut self.tests).push(test);
            self.facts.push(Facts::default());
        }
        known[position]
    }

    /// The tests that share a module with the mutant's site, which are all that could notice it.
    pub fn exposed(&self, switch: Option<Switch>) -> Vec<TestId> {
        let Some(switch) = switch.filter(|_| self.reloads()) else { return self.all() };
        let mut tests = self.all();
        tests.retain(|&test| self.realms[self.tests[test].realm].keys.contains(&switch.site));
        tests
    }

    pub fn realms_apart(&self) -> Vec<usize> {
        (0..self.realms.len()).filter(|&realm| self.realms[realm].strikes >= MOST_STRIKES).collect()
    }

    pub fn load_of(&self, test: TestId) -> Duration {
        self.realms.get(self.tests[test].realm).map_or(Duration::ZERO, |realm| realm.load)
    }

    /// Splits tests, the likeliest first, into loads. A load runs its tests in their own order, so the first of a realm
    /// takes only as many as cost what it does, and each further one eight times more.
    pub fn loads(&self, tests: &[TestId]) -> Vec<Vec<TestId>> {
        let (mut loads, mut open) = (Vec::<Vec<_>>::new(), HashMap::<usize, (usize, Duration, Duration)>::new());
        for &test in tests {
            let (cost, next) = (self.facts[test].cost, loads.len());
            let first = (next, Duration::ZERO, self.load_of(test).max(LEAST_LOAD));
            let (at, spent, allowance) = open.entry(self.tests[test].realm).or_insert(first);
            if *at != next && *spent + cost > *allowance {
                (*at, *spent, *allowance) = (next, Duration::ZERO, *allowance * 8);
            }
            *spent += cost;
            loads.resize(loads.len().max(*at + 1), Vec::new());
            loads[*at].push(test);
        }
        loads.iter_mut().for_each(|load| load.sort_unstable());
        loads
    }

    /// The tests that a mutant is to meet by itself, and those that are left to loads which all mutants share.
    pub fn first_loads(&self, tests: &[TestId]) -> (Vec<TestId>, Vec<TestId>) {
        let loads = self.loads(tests);
        let realms: HashSet<_> = tests.iter().map(|&test| self.tests[test].realm).collect();
        let (own, shared) = loads.split_at(if realms.len() <= OWN_LOADS + 1 { loads.len() } else { OWN_LOADS });
        let own: HashSet<_> = own.iter().flatten().collect();
        (tests.iter().copied().filter(|test| own.contains(test)).collect(), shared.concat())
    }

    /// Splits dear tests into at most `count` stretches of about one cost.
    pub fn shares(&self, tests: &[TestId], count: usize) -> Vec<Vec<TestId>> {
        let loads = self.loads(tests);
        let cost = self.cost(tests) + loads.iter().map(|load| self.load_of(load[0])).sum::<Duration>();
        let (size, mut spent, mut shares) = (LEAST_SHARE.max(cost / count as u32), Duration::MAX, Vec::new());
        for (at, test) in loads.into_iter().flat_map(|load| load.into_iter().enumerate()) {
            if spent >= size && shares.len() < count {
                shares.push(Vec::new());
                spent = Duration::ZERO;
            }
            spent += self.facts[test].cost + if at == 0 { self.load_of(test) } else { Duration::ZERO };
            shares.last_mut().expect("the first test opens one").push(test);
        }
        shares
    }

    /// Where the load that holds a position of a run starts.
    pub fn start_of_load(&self, tests: &[TestId], position: usize) -> usize {
        let is_joined = |a: TestId, b: TestId| a < b && self.tests[a].realm == self.tests[b].realm;
        (1..=position).rfind(|&at| !is_joined(tests[at - 1], tests[at])).filter(|_| self.reloads()).unwrap_or(0)
    }
}
