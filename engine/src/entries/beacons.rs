//! The beacons that the baseline is asked to carry, and what it saw of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use diffmut_mutators::Instrumented;
use diffmut_mutators::references::Beacon;
use diffmut_runners::Test;

use super::graph::Place;
use super::survey::Survey;
use crate::evidence::EntryKind;

/// A beacon for a further export would only instrument another file.
const MOST_EXPORTS: usize = 3;

/// Their keys count from zero, and those of the switches follow.
#[derive(Clone, Default)]
pub(crate) struct Beacons {
    pub count: u32,
    /// By path, with the file as it is if it has no switches.
    pub files: BTreeMap<String, (Vec<Beacon>, Instrumented)>,
}

/// What one project's green baseline reported.
#[derive(Debug, Default)]
pub(crate) struct Sightings {
    /// The beacons that were in the code that ran.
    pub placed: HashSet<u32>,
    pub tests: HashMap<u32, Vec<Test>>,
    /// Reported while the tests loaded, or by no test in particular.
    pub strays: HashSet<u32>,
}

impl Beacons {
    pub fn only(&self, is_own: impl Fn(&str) -> bool) -> Self {
        let files = self.files.iter().filter(|(path, _)| is_own(path));
        Self { count: self.count, files: files.map(|(path, file)| (path.clone(), file.clone())).collect() }
    }
}

impl<'a> Survey<'a> {
    /// One in each changed function, and one at each door that leads to it or that is new.
    pub fn beacons(&self) -> (Beacons, HashMap<Place<'a>, u32>) {
        let mut places: Vec<_> = self.functions.iter().map(|function| function.place).collect();
        for function in &self.functions {
            let (exports, others): (Vec<_>, Vec<_>) =
                function.trace.ways.iter().partition(|way| way.entry.kind == EntryKind::Export);
            places.extend(exports.into_iter().take(MOST_EXPORTS).chain(others).flat_map(|way| way.doors()));
        }
        let new = self.entries.iter().filter(|touched| touched.is_new && touched.entry.kind != EntryKind::Export);
        places.extend(new.flat_map(|touched| touched.entry.doors()));
        let (mut keys, mut files) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for place in places {
            if let (Some(spot), false) = (&place.get().spot, keys.contains_key(&place)) {
                let key = keys.len() as u32;
                keys.insert(place, key);
                files.entry(place.file).or_default().push(Beacon { spot: spot.clone(), key });
            }
        }
        let planted =
            files.into_iter().map(|(file, all)| (file.path.clone(), (all.clone(), file.skeleton().with_beacons(&all))));
        (Beacons { count: keys.len() as u32, files: planted.collect() }, keys)
    }
}
