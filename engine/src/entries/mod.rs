//! The entry-point check: is the change wired in, does the way in work, and did a test use it?
//!
//! 1. `index`, `resolve`, `uses`: who names a definition. Files are parsed only when they hold a name in question.
//! 2. `frameworks`, `links`, `chains`: which calls register commands and routes, and under which names.
//! 3. `trace`, `doubts`, `methods`: back from each changed function to the entry points, or to a reason not to accuse it.
//! 4. `beacons`, `exercise`: what the baseline saw of those functions and entry points.
//! 5. `works`, `probes`: loading them in a copy, and running what the settings declare.
//!
//! Invariant: only what is certain is a finding. Whatever cannot be followed ends as `unknown`, which passes.

#![expect(clippy::mutable_key_type, reason = "a file is hashed by its address, and not by what it has cached")]

mod assessment;
mod beacons;
mod chains;
mod cut_off;
mod doubts;
mod entry;
mod exercise;
mod frameworks;
mod graph;
mod index;
mod languages;
mod links;
mod listing;
mod methods;
mod probes;
mod resolve;
mod settings;
mod survey;
mod trace;
mod uses;
mod works;

use std::collections::HashSet;
use std::sync::{OnceLock, mpsc};
use std::thread;

use anyhow::{Result, anyhow};
use diffmut_runners::Stop;

use self::assessment::{Assessment, Observed};
pub(crate) use self::beacons::{Beacons, Sightings};
use self::exercise::Witness;
use self::graph::Graph;
use self::index::{File, Index};
pub use self::listing::{EntryListing, list_entries};
pub(crate) use self::settings::EntrySettings;
use self::settings::Mode;
use self::survey::Survey;
use crate::change::Scene;
use crate::evidence::{Check, CheckStatus, ENTRY_POINTS, Evidence, MutantRecord};
use crate::scope::earlier_contents;
use crate::verify::explain;

/// Following a name recurses once for each import, variable and call on the way.
const STACK: usize = 256 << 20;

/// What the tests' runs tell the check.
#[derive(Default)]
pub(crate) struct Seen {
    pub sightings: Vec<Sightings>,
    /// Files that the tests are known to have loaded.
    pub loaded: HashSet<String>,
}

/// The beacons, which are worked out while the tests are still being found.
#[derive(Default)]
pub(crate) struct Pending(OnceLock<Beacons>);

impl Pending {
    pub fn wait(&self) -> &Beacons {
        self.0.wait()
    }
}

/// Also after a panic, or the tests would wait for ever.
struct Settles<'a>(&'a Pending);

impl Drop for Settles<'_> {
    fn drop(&mut self) {
        self.0.0.get_or_init(Beacons::default);
    }
}

/// Starts `work`, and gives the function that waits for it.
fn with_deep_stack<'s, T: Send + 's>(
    threads: &'s thread::Scope<'s, '_>,
    work: impl FnOnce() -> Result<T> + Send + 's,
) -> impl FnOnce() -> Result<T> {
    let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(threads, work).expect("a thread can be started");
    || {
        thread.join().unwrap_or_else(|_| {
            Err(anyhow!("it crashed; please report that, and set `[entries] mode = \"off\"` for now"))
        })
    }
}

impl<'a> Scene<'a> {
    /// Adds the check to the evidence that `run` makes, and reads the source while that runs the tests.
    pub fn check_beside(
        self,
        is_wanted: bool,
        stop: &Stop,
        run: impl FnOnce(&Pending) -> (Evidence, Seen),
    ) -> Evidence {
        let (mode, pending) = (self.change.settings.entries.mode, &Pending::default());
        if mode == Mode::Off || !is_wanted {
            drop(Settles(pending));
            return run(pending).0;
        }
        let (mut evidence, found) = thread::scope(|threads| {
            let (sender, receiver) = mpsc::channel();
            let finish = with_deep_stack(threads, move || self.check(Settles(pending), || Ok(receiver.recv()?), stop));
            let (evidence, seen) = run(pending);
            let _ = sender.send((seen, evidence.mutants.clone()));
            (evidence, finish())
        });
        match found {
            Ok(found) => {
                evidence.checks.push(found.check(mode));
                evidence.notes.extend(found.notes());
                evidence.findings.splice(0..0, found.findings);
                (evidence.functions, evidence.entry_points) = (found.functions, found.entries);
                evidence.counts.findings = evidence.findings.len();
            }
            Err(error) => evidence.checks.push(Check {
                required: mode == Mode::Required,
                reasons: vec![format!("the entry-point check gave no answer: {}", explain(&error))],
                ..Check::built_in(ENTRY_POINTS, CheckStatus::Error, "the entry points gave no answer")
            }),
        }
        evidence
    }

    fn check(
        self,
        pending: Settles,
        tested: impl FnOnce() -> Result<(Seen, Vec<MutantRecord>)>,
        stop: &Stop,
    ) -> Result<Assessment> {
        let versions = self.versions()?;
        let mut survey = self.survey(&versions);
        let (beacons, keys) = survey.beacons();
        pending.0.0.get_or_init(|| beacons);
        survey.add_cut_off();
        let (seen, mutants) = tested()?;
        let reported: HashSet<_> = seen.sightings.iter().flat_map(|it| it.tests.keys().chain(&it.strays)).collect();
        let ran = keys.iter().filter(|(_, key)| reported.contains(key)).map(|(place, _)| &place.file.path);
        let loaded: HashSet<_> = ran.chain(&seen.loaded).collect();
        // Python loads a package's `__init__.py` before anything inside it.
        let was_loaded = |file: &File| {
            loaded.contains(&file.path)
                || file.stem() == "__init__"
                    && loaded.iter().any(|path| path.starts_with(&format!("{}/", file.folder())))
        };
        let mut reasons = Vec::new();
        let mut unless_cut_short = |error: anyhow::Error| reasons.push(explain(&error));
        let attempts = survey.load(&self, &was_loaded, stop).map_err(&mut unless_cut_short).unwrap_or_default();
        let probed = self.probe(stop).map_err(&mut unless_cut_short).unwrap_or_default();
        let (sightings, code) = (&seen.sightings, Default::default());
        let witness = Some(Witness { graph: &survey.head, keys: &keys, sightings, mutants: &mutants, code });
        let mut found = survey.assess(&Observed { witness, attempts: &attempts, probed: &probed });
        found.reasons.extend(reasons);
        Ok(found)
    }

    /// The tree as it is, and as it was.
    fn versions(self) -> Result<[Index; 2]> {
        let head = Index::of_head(&self.workspace.root, self.snapshot, self.change);
        let is_manifest = |file: &crate::change::File| languages::of_manifest(&file.changed.path).is_some();
        let earlier = match self.change.files.iter().any(is_manifest) {
            true => earlier_contents(self.workspace, self.scope, &self.change.base, self.snapshot)?,
            false => Default::default(),
        };
        let base = head.at_base(self.change, &earlier);
        Ok([head, base])
    }

    fn survey(self, [head, base]: &'a [Index; 2]) -> Survey<'a> {
        let settings = &self.change.settings.entries;
        Survey::of(Graph::new(head, settings), Graph::new(base, settings), self.change)
    }
}
