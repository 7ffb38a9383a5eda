//! A mutant as the scheduler sees it.

use std::collections::{BTreeMap, HashSet};

use diffmut_mutators::{Analysis, Guard, Instrumented, Keys, Mutant, Placement, Retreat, Switch};
use diffmut_runners::Overlay;

use super::Task;

#[derive(Clone)]
pub(super) struct Subject<'a> {
    pub path: &'a str,
    pub analysis: &'a Analysis,
    pub mutant: &'a Mutant,
    /// `None` if it can only be run as a plain edit.
    pub switch: Option<Switch>,
    /// The key by which a build says that it compiled this code, and the attribute that may keep it from doing so.
    pub mark: Option<u32>,
    pub condition: Option<String>,
    pub guards: Vec<Guard>,
}

/// The mutants to judge, and the files with their switches in place.
pub(super) struct Instrumentation<'a> {
    pub subjects: Vec<Subject<'a>>,
    pub files: BTreeMap<&'a str, Instrumented>,
    /// The keys of the beacons in those files.
    pub beacons: HashSet<u32>,
}

impl<'a> Instrumentation<'a> {
    /// Only the files that are `switchable` get switches.
    pub fn of(task: &Task<'a>, retreat: &Retreat, switchable: &dyn Fn(&str) -> bool) -> Self {
        let (mut subjects, mut files, mut keys) = (Vec::new(), BTreeMap::new(), Keys::starting_at(task.beacons.count));
        let lit = task.beacons.files.iter().filter(|(path, _)| !retreat.dark && switchable(path));
        let lit: BTreeMap<_, _> = lit.map(|(path, planted)| (path.as_str(), planted)).collect();
        for (path, analysis) in
            task.files.iter().filter_map(|file| Some((file.changed.path.as_str(), file.analysis.as_ref()?)))
        {
            let mutants: Vec<_> = analysis.mutants.iter().filter(|mutant| mutant.waiver.is_none()).collect();
            let mut placements = vec![Placement::default(); mutants.len()];
            if !mutants.is_empty() && switchable(path) {
                let beacons = lit.get(path).map_or(&[][..], |(beacons, _)| beacons);
                let instrumented = analysis.instrument(&mutants, beacons, retreat, &mut keys);
                placements.clone_from(&instrumented.placements);
                files.insert(path, instrumented);
            }
            let subject = |(mutant, Placement { switch, mark, condition, guards })| Subject {
                path,
                analysis,
                mutant,
                switch,
                mark,
                condition,
                guards,
            };
            subjects.extend(mutants.into_iter().zip(placements).map(subject));
        }
        lit.iter().for_each(|(path, (_, file))| _ = files.entry(*path).or_insert_with(|| file.clone()));
        let beacons = lit.values().flat_map(|(beacons, _)| beacons).map(|beacon| beacon.key).collect();
        Self { subjects, files, beacons }
    }

    pub fn overlay(&self) -> Overlay {
        self.files.iter().map(|(path, file)| (path.to_string(), file.bytes.as_slice().into())).collect()
    }
}

impl Subject<'_> {
    pub fn edit(&self) -> Overlay {
        vec![(self.path.to_owned(), self.analysis.edited(self.mutant).into())]
    }

    pub fn harmless_edit(&self) -> Overlay {
        vec![(self.path.to_owned(), self.analysis.harmlessly_edited().into())]
    }

    pub fn shares_function(&self, other: &Self) -> bool {
        self.path == other.path && self.mutant.function.is_some() && self.mutant.function == other.mutant.function
    }

    /// Whether one takes the number that the other gives up, or both leave the same one.
    pub fn keeps_step_with(&self, other: &Self) -> bool {
        let number = |text: &str| text.trim_matches(['(', ')']).parse::<i64>().ok();
        let step = |subject: &Self| {
            let original = &subject.analysis.source().text[subject.mutant.range.clone()];
            number(original).zip(number(&subject.mutant.replacement))
        };
        let in_step = |((from, to), (other_from, other_to))| {
            to == other_from || other_to == from || from == other_from && from > 1
        };
        self.path == other.path && step(self).zip(step(other)).is_some_and(in_step)
    }

    /// Whether one would replace the other, or code that holds it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (&self.mutant.range, &other.mutant.range);
        let same_site = self.switch.zip(other.switch).is_some_and(|(a, b)| a.site == b.site);
        same_site || (self.path == other.path && a.start < b.end && b.start < a.end)
    }
}
