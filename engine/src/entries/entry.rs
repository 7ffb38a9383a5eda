//! A way into the project.

use std::ops::Range;

use diffmut_runners::Load;

use super::chains::Chain;
use super::graph::Place;
use super::index::File;
use crate::evidence::EntryKind;

#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub kind: EntryKind,
    pub name: String,
    /// Where it is declared.
    pub file: &'a File,
    pub at: Range<usize>,
    /// The code of which one piece runs when it is entered, where that is not the handlers themselves.
    pub inner_doors: Vec<Place<'a>>,
    /// What a test would name to run it directly.
    pub handlers: Vec<Place<'a>>,
    pub origin: Origin<'a>,
    /// Why it cannot work, where the source alone shows that.
    pub fault: Option<String>,
    /// The file whose imports have that fault.
    pub fault_in: Option<&'a File>,
    pub load: Option<Load>,
}

#[derive(Clone)]
pub(super) enum Origin<'a> {
    /// A program that a manifest declares.
    Program,
    /// A file that can be run, and that nothing declares.
    Script,
    Export,
    /// A command or a route of a framework, with its own word or path.
    Registered(Chain<'a>, String),
    /// A route that a file's place and name declare.
    FileRoute,
    /// In the settings.
    Declared,
}

impl<'a> Entry<'a> {
    pub fn new(kind: EntryKind, name: String, origin: Origin<'a>, file: &'a File, at: Range<usize>) -> Self {
        let (inner_doors, handlers, fault, fault_in, load) = Default::default();
        Self { kind, name, file, at, inner_doors, handlers, origin, fault, fault_in, load }
    }

    /// One that a definition is by itself.
    pub fn at(kind: EntryKind, name: String, origin: Origin<'a>, place: Place<'a>) -> Self {
        Self::new(kind, name, origin, place.file, place.header()).leading_to(vec![place])
    }

    pub fn leading_to(self, places: Vec<Place<'a>>) -> Self {
        Self { handlers: places, ..self }
    }

    /// Where a beacon shows that it was entered. Empty where that is not known.
    pub fn doors(&self) -> Vec<Place<'a>> {
        let doors = if self.inner_doors.is_empty() { &self.handlers } else { &self.inner_doors };
        doors.iter().copied().filter(|door| door.get().spot.is_some()).collect()
    }

    /// Where its name is unique: two apps may have the same route.
    pub fn scope(&self) -> &'a str {
        if self.kind == EntryKind::Export { "" } else { &self.file.path }
    }

    pub fn is(&self, other: &Entry) -> bool {
        self.kind == other.kind && self.name == other.name && self.scope() == other.scope()
    }

    pub fn line(&self) -> usize {
        self.file.line_of(self.at.start)
    }
}

/// Where a manifest holds one of `texts`, the likeliest first.
pub(super) fn find(file: &File, texts: &[&str]) -> Range<usize> {
    let whole = &file.skeleton().source.text;
    let found = texts.iter().filter(|text| !text.is_empty()).find_map(|text| Some((whole.find(text)?, text.len())));
    found.map_or(0..0, |(start, length)| start..start + length)
}
