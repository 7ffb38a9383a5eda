//! The keys of the switches and probes in one file.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::placement::{Keys, Probe, Switch, Watch, WatchKind};

/// An expression and what it may give way to. Variants count from one.
pub(crate) struct Site {
    pub range: Range<usize>,
    pub key: u32,
    pub alternatives: Vec<String>,
}

pub(crate) struct Switchboard<'a> {
    keys: &'a mut Keys,
    sites: BTreeMap<(usize, usize), Site>,
    /// The first key of each watched condition.
    truths: BTreeMap<(usize, usize), u32>,
}

impl<'a> Switchboard<'a> {
    pub fn new(keys: &'a mut Keys) -> Self {
        Self { keys, sites: BTreeMap::new(), truths: BTreeMap::new() }
    }

    /// A switch that shares its key with no other.
    pub fn lone(&mut self) -> Switch {
        Switch { site: self.keys.take(1), variant: 1, probe: None }
    }

    pub fn alternative(&mut self, range: &Range<usize>, alternative: String, probe: Option<Probe>) -> Switch {
        let fresh = || Site { range: range.clone(), key: self.keys.take(1), alternatives: Vec::new() };
        let site = self.sites.entry((range.start, range.end)).or_insert_with(fresh);
        site.alternatives.push(alternative);
        Switch { site: site.key, variant: site.alternatives.len() as u32, probe }
    }

    /// A probe, and whether it is still to be written: the mutants of one condition share theirs. Its code reports
    /// `entered`, and then the next key for a true condition, a value or a tie, or else the key after that.
    pub fn probe(&mut self, Watch { range, kind, exact }: &Watch) -> (Probe, bool) {
        let fresh = self.keys.take(3);
        let entered = match kind {
            WatchKind::Truth(_) => *self.truths.entry((range.start, range.end)).or_insert(fresh),
            _ => fresh,
        };
        let (differs, same) = match kind {
            WatchKind::Truth(false) | WatchKind::Operand(false) => (entered + 2, entered + 1),
            WatchKind::Evaluated => (entered, entered + 2),
            _ => (entered + 1, entered + 2),
        };
        (Probe { entered, differs, same, exact: *exact }, entered == fresh)
    }

    pub fn into_sites(self) -> impl Iterator<Item = Site> {
        self.sites.into_values()
    }
}
