//! A mutant as the scheduler sees it.

use diffmut_mutators::{Analysis, Keys, Mutant, Switch};
use diffmut_runners::Overlay;

use crate::change::File;

pub(super) struct Subject<'a> {
    pub path: &'a str,
    pub analysis: &'a Analysis,
    pub mutant: &'a Mutant,
    /// `None` if it can only be run as a plain edit.
    pub switch: Option<Switch>,
}

/// The mutants to judge, and the files with their switches in place.
pub(super) fn subjects<'a>(files: &[&'a File], switched: bool) -> (Vec<Subject<'a>>, Overlay) {
    let (mut subjects, mut overlay, mut keys) = (Vec::new(), Vec::new(), Keys::default());
    for (path, analysis) in files.iter().filter_map(|file| Some((&file.changed.path, file.analysis.as_ref()?))) {
        let mutants: Vec<_> = analysis.mutants.iter().filter(|mutant| mutant.waiver.is_none()).collect();
        let mut switches = vec![None; mutants.len()];
        if switched && !mutants.is_empty() {
            let instrumented = analysis.instrument(&mutants, &mut keys);
            overlay.push((path.clone(), instrumented.bytes.into()));
            switches = instrumented.switches;
        }
        subjects.extend(mutants.into_iter().zip(switches).map(|(mutant, switch)| Subject {
            path,
            analysis,
            mutant,
            switch,
        }));
    }
    (subjects, overlay)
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
