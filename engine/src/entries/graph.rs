//! One version of the checkout as a graph of definitions, whose edges are worked out when first asked for.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;
use std::sync::Arc;

use diffmut_mutators::Language;
use diffmut_mutators::references::{Call, Definition, Kind, Skeleton};

use super::chains::Chain;
use super::entry::Entry;
use super::frameworks::{Framework, Holder};
use super::index::{File, Index, Role};
use super::languages::{Dialect, Package, Vocabulary, dialect, of_manifest};
use super::links::{Link, Read};
use super::resolve::Thing;
use super::settings::EntrySettings;
use super::trace::{Counted, Edges, Trace};
use super::uses::Uses;

/// A definition in a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place<'a> {
    pub file: &'a File,
    pub index: usize,
}

/// A call in a file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallSite<'a> {
    pub file: &'a File,
    pub index: usize,
}

/// Answers that are worked out once. A question that leads back to itself gets the default.
pub(super) struct Memo<K, V>(RefCell<HashMap<K, V>>);

pub(super) struct Graph<'a> {
    pub index: &'a Index,
    pub settings: &'a EntrySettings,
    /// The bytes that searches have had parsed.
    pub spent: Cell<u64>,
    pub memos: Memos<'a>,
}

#[derive(Default)]
pub(super) struct Memos<'a> {
    pub holding: Memo<(Language, String), Arc<Vec<&'a File>>>,
    pub packages: Memo<(Language, String), Option<Arc<Package<'a>>>>,
    pub all_packages: Memo<Language, Arc<Vec<Arc<Package<'a>>>>>,
    pub manifest_entries: Memo<(Language, String), Arc<Vec<Entry<'a>>>>,
    /// By where the import is, and its specifier.
    pub modules: Memo<(String, String), Vec<Thing<'a>>>,
    pub test_modules: Memo<&'a File, bool>,
    pub exposures: Memo<Place<'a>, Option<String>>,
    pub frameworks: Memo<Language, Vec<&'static Framework>>,
    pub followed: Memo<Place<'a>, Vec<Thing<'a>>>,
    pub worth: Memo<Place<'a>, Vec<Thing<'a>>>,
    pub members: Memo<(Place<'a>, String), Vec<Thing<'a>>>,
    pub declarations: Memo<&'a File, Vec<Place<'a>>>,
    pub applications: Memo<(String, String), bool>,
    pub apps: Memo<(Language, String), Vec<CallSite<'a>>>,
    pub uses: Memo<Place<'a>, Arc<Uses<'a>>>,
    pub reads: Memo<CallSite<'a>, Option<Arc<Read<'a>>>>,
    pub links: Memo<&'a File, Arc<Vec<Link<'a>>>>,
    pub chains: Memo<Holder<'a>, Vec<Chain<'a>>>,
    pub exports: Memo<Place<'a>, Option<Entry<'a>>>,
    pub edges: Memo<Place<'a>, Arc<Edges<'a>>>,
    pub file_doubts: Memo<&'a File, Option<String>>,
    pub traces: Memo<(Place<'a>, Counted), Option<Arc<Trace<'a>>>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone + Default> Memo<K, V> {
    pub fn get(&self, key: K, work_out: impl FnOnce() -> V) -> V {
        if let Some(known) = self.0.borrow().get(&key) {
            return known.clone();
        }
        self.0.borrow_mut().insert(key.clone(), V::default());
        let answer = work_out();
        self.0.borrow_mut().insert(key, answer.clone());
        answer
    }
}

impl<'a> Graph<'a> {
    pub fn new(index: &'a Index, settings: &'a EntrySettings) -> Self {
        Self { index, settings, spent: Cell::new(0), memos: Memos::default() }
    }

    /// The code, other than tests, that holds a name and is in the same language as `like`.
    pub fn holding(&self, like: &File, name: &str) -> Arc<Vec<&'a File>> {
        let wanted = |file: &File| file.language == like.language && file.role != Role::Test;
        self.memos.holding.get((like.spoken(), name.into()), || Arc::new(self.index.holding(name, wanted)))
    }

    pub fn is_test(&self, place: Place<'a>) -> bool {
        place.file.role == Role::Test || place.get().test || place.file.dialect().is_test_module(self, place.file)
    }

    /// With its module.
    pub fn name(&self, place: Place<'a>) -> String {
        place.file.dialect().qualified(self, place.file, &place.skeleton().qualified(place.index))
    }
}

impl File {
    pub(super) fn top(&self) -> Place<'_> {
        Place { file: self, index: 0 }
    }

    pub(super) fn spoken(&self) -> Language {
        self.language.or_else(|| of_manifest(&self.path)).unwrap_or(Language::of(&self.path))
    }

    pub(super) fn dialect(&self) -> &'static dyn Dialect {
        dialect(self.spoken())
    }

    pub(super) fn vocabulary(&self) -> &'static Vocabulary {
        self.dialect().vocabulary()
    }

    pub(super) fn places(&self) -> impl Iterator<Item = Place<'_>> {
        (1..self.skeleton().definitions.len()).map(|index| Place { file: self, index })
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = Place<'_>> + use<'_> {
        self.skeleton().named(name).iter().map(|&index| Place { file: self, index })
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = CallSite<'_>> {
        (0..self.skeleton().calls.len()).map(|index| CallSite { file: self, index })
    }

    /// The innermost definition around an offset that passes `wanted`.
    pub(super) fn around(&self, at: usize, wanted: impl Fn(&Definition) -> bool) -> Place<'_> {
        let definitions = &self.skeleton().definitions;
        let found = definitions.iter().rposition(|definition| definition.range.contains(&at) && wanted(definition));
        Place { file: self, index: found.unwrap_or(0) }
    }

    pub(super) fn line_of(&self, at: usize) -> usize {
        if at == 0 { 1 } else { self.skeleton().source.line_of(at) }
    }
}

impl<'a> Place<'a> {
    pub fn skeleton(self) -> &'a Skeleton {
        self.file.skeleton()
    }

    pub fn get(self) -> &'a Definition {
        &self.skeleton().definitions[self.index]
    }

    pub fn kind(self) -> Kind {
        if self.index == 0 { Kind::Module } else { self.get().kind }
    }

    pub fn name(self) -> &'a str {
        &self.get().name
    }

    pub fn header(self) -> Range<usize> {
        if self.index == 0 { 0..0 } else { self.get().header.clone() }
    }

    pub fn line(self) -> usize {
        self.file.line_of(self.get().header.start)
    }

    pub fn other(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn parent(self) -> Self {
        self.other(self.get().parent)
    }

    pub fn lineage(self) -> impl Iterator<Item = Self> {
        self.skeleton().lineage(self.index).map(move |index| self.other(index))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.skeleton().children(self.index).map(move |index| self.other(index))
    }

    pub fn decorators(self) -> impl Iterator<Item = CallSite<'a>> {
        self.get().decorators.iter().map(move |&index| CallSite { file: self.file, index })
    }

    pub fn is_method(self) -> bool {
        self.kind() == Kind::Function && self.parent().kind() == Kind::Type && !self.get().anonymous
    }

    /// Whether only the function around it can name it.
    pub fn is_local(self) -> bool {
        self.parent().kind() == Kind::Function
    }
}

impl<'a> CallSite<'a> {
    pub fn get(self) -> &'a Call {
        &self.file.skeleton().calls[self.index]
    }

    pub fn owner(self) -> Place<'a> {
        Place { file: self.file, index: self.get().owner }
    }

    pub fn decorated(self) -> Option<Place<'a>> {
        self.get().decorates.map(|index| Place { file: self.file, index })
    }
}
