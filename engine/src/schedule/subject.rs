//! A mutant as the scheduler sees it.

use std::collections::BTreeMap;

use diffmut_mutators::{Analysis, Guard, Instrumented, Keys, Mutant, Placement, Retreat, Switch};
use diffmut_runners::Overlay;

use crate::change::File;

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
}

impl<'a> Instrumentation<'a> {
    /// Only the files that are `switchable` get switches.
    pub fn of(changed: &[&'a File], retreat: &Retreat, switchable: &dyn Fn(&str) -> bool) -> Self {
        let (mut subjects, mut files, mut keys) = (Vec::new(), BTreeMap::new(), Keys::default());
        for (path, analysis) in
            changed.iter().filter_map(|file| Some((file.changed.path.as_str(), file.analysis.as_ref()?)))
        {
            let mutants: Vec<_> = analysis.mutants.iter().filter(|mutant| mutant.waiver.is_none()).collect();
            let mut placements = vec![Placement::default(); mutants.len()];
            if !mutants.is_empty() && switchable(path) {
                let instrumented = analysis.instrument(&mutants, retreat, &mut keys);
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
        Self { subjects, files }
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

    /// Whether one would replace the other, or code that holds it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (a, b) = (&self.mutant.range, &other.mutant.range);
        let same_site = self.switch.zip(other.switch).is_some_and(|(a, b)| a.site == b.site);
        same_site || (self.path == other.path && a.start < b.end && b.start < a.end)
    }
}
