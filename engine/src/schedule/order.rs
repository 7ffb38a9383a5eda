//! Which test to try first. Nothing here can change an answer, only how soon it comes.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::Context;
use super::ledger::{Fate, MutantId, State};
use super::suite::{Suite, TestId};
use crate::change::{File, text};

const NEW_TEST: u8 = 0;
const IN_CHANGED_FILE: u8 = 1;
const UNCHANGED: u8 = 2;

/// A change's own tests are the likeliest to notice a fault in it.
pub(super) fn measure_distances(suite: &mut Suite, first: TestId, files: &[&File]) {
    let old_texts: HashMap<_, _> = files.iter().map(|file| (&file.changed.path, text(&file.changed.old))).collect();
    let mut known = HashMap::new();
    for (test, facts) in suite.tests.iter().zip(&mut suite.facts).skip(first) {
        let title = test.function.rsplit_once(" > ").map(|(_, title)| title);
        let name = title.or(test.function.rsplit([':', '.']).next()).unwrap_or_default();
        facts.distance = *known.entry(&test.function).or_insert_with(|| match old_texts.get(&test.file) {
            Some(old) if old.contains(name) => IN_CHANGED_FILE,
            Some(_) => NEW_TEST,
            None => UNCHANGED,
        });
    }
}

impl Context<'_> {
    /// The last killer, then the killers of neighbours, then the change's own tests, the cheapest first.
    pub(super) fn likeliest_first(&self, state: &State, mutant: MutantId, mut tests: Vec<TestId>) -> Vec<TestId> {
        let (suite, subject) = (&state.suite, &self.subjects[mutant]);
        let last_killer = self.history.killer(&subject.mutant.id);
        let mut nearness: HashMap<TestId, usize> = HashMap::new();
        for other in mutant.saturating_sub(16)..(mutant + 16).min(self.subjects.len()) {
            if let (Fate::Killed(kill), true) = (&state.fates[other], self.subjects[other].path == subject.path) {
                nearness.extend(kill.test.map(|test| (test, other.abs_diff(mutant))));
            }
        }
        tests.sort_by_cached_key(|&test| {
            let facts = &suite.facts[test];
            // Tests of about one cost keep their order, and so their shared set-up.
            let weight = (facts.cost.as_millis() / 8 + 1).ilog(3) as usize;
            let same = subject.switch.is_some_and(|switch| !suite.may_differ(switch, test));
            let promise = if nearness.contains_key(&test) { 0 } else { usize::from(facts.distance) + 1 };
            (last_killer != Some(&suite.tests[test].name), same, promise + weight, nearness.get(&test).copied(), test)
        });
        tests
    }

    /// For code that runs on load, whose reach says nothing: tests that seem to use it, for about what a load costs.
    pub(super) fn probable_killers(&self, state: &State, mutant: MutantId) -> Vec<TestId> {
        let (suite, subject) = (&state.suite, &self.subjects[mutant]);
        let stem = subject.path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
        let stem = stem.trim_matches('_');
        let in_file = self.subjects.iter().filter(|other| other.path == subject.path);
        let (near, far): (Vec<_>, Vec<_>) = in_file.partition(|other| other.shares_function(subject));
        let reaching = |subjects: Vec<&super::Subject>| -> HashSet<TestId> {
            let sites: HashSet<_> = subjects.iter().filter_map(|other| Some(other.switch?.site)).collect();
            sites.into_iter().flat_map(|site| suite.reaching(site)).collect()
        };
        let (near, far) = (reaching(near), reaching(far));
        let named = |test: &TestId| suite.tests[*test].file.rsplit('/').next().is_some_and(|name| name.contains(stem));
        let last_killer = self.history.killer(&subject.mutant.id);
        let tier = |test: &TestId| match () {
            () if last_killer == Some(&suite.tests[*test].name) || near.contains(test) => 0,
            () if far.contains(test) || named(test) => 1,
            () => 2,
        };
        let mut tests = self.likeliest_first(state, mutant, suite.exposed(subject.switch));
        tests.sort_by_key(tier);
        let closest = tests.first().map_or(0, tier).max(1);
        let (mut spent, mut files) = (Duration::ZERO, HashSet::new());
        let allowance = (suite.load_time / 4).max(suite.cost(&tests) / 20);
        let affordable = |test: &TestId| {
            let within = spent < allowance && tier(test) <= closest;
            spent += suite.facts[*test].cost;
            within
        };
        // Each further file must be loaded too.
        let few_files = |test: &TestId| {
            let file = &suite.tests[*test].file;
            files.contains(file) || (files.len() < 3 && files.insert(file))
        };
        tests.into_iter().filter(few_files).take_while(affordable).collect()
    }
}
