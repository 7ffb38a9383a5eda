//! Functions that the change does not edit, and leaves without a way in.

use std::collections::{HashMap, HashSet};

use diffmut_mutators::references::{Kind, Value};

use super::graph::Place;
use super::index::{File, Role};
use super::resolve::Thing;
use super::survey::Survey;
use crate::evidence::Reach;

/// More than this are a rewrite, whose remains are a linter's to find.
const MOST_CANDIDATES: usize = 400;

impl<'a> Survey<'a> {
    pub fn add_cut_off(&mut self) {
        let mut olds: Vec<_> = self.former.iter().flat_map(|entry| entry.handlers.clone()).collect();
        let mut moved = Vec::new();
        for (file, old) in self.versions() {
            olds.extend(old.into_iter().flat_map(|old| self.no_longer_named(old, file)));
            let has_moved =
                |place: &Place<'a>| self.earlier(*place).is_some_and(|old| old.file.path != place.file.path);
            moved.extend(file.into_iter().flat_map(File::places).filter(|it| self.stands_alone(*it)).filter(has_moved));
        }
        for manifest in self.change.files.iter().filter_map(|file| self.base.index.get(&file.changed.path)) {
            let declared = super::languages::of_manifest(&manifest.path).map(|_| self.base.manifest_entries(manifest));
            olds.extend(
                declared
                    .iter()
                    .flat_map(|entries| entries.iter())
                    .flat_map(|it| it.handlers.clone())
                    .filter(|it| it.index > 0),
            );
        }
        let with_methods = |old: Place<'a>| {
            [old].into_iter().chain((old.kind() == Kind::Type).then(|| old.children()).into_iter().flatten())
        };
        let candidates: Vec<_> =
            olds.into_iter().flat_map(with_methods).filter_map(|old| self.later(old)).chain(moved).collect();
        let mut seen: HashSet<_> = self.functions.iter().map(|function| function.place).collect();
        for place in candidates
            .into_iter()
            .filter(|place| place.file.role == Role::Source && seen.insert(*place))
            .take(MOST_CANDIDATES)
        {
            let function = self.stands_alone(place).then(|| self.judge(place, self.earlier(place)));
            self.functions.extend(function.filter(|function| function.reach == Reach::Unwired));
        }
    }

    /// What the names stood for that a file now holds fewer times.
    fn no_longer_named(&self, old: &'a File, file: Option<&'a File>) -> Vec<Place<'a>> {
        let mut surplus: HashMap<_, i32> = HashMap::new();
        names(old).for_each(|(name, _)| *surplus.entry(name).or_default() += 1);
        file.into_iter().flat_map(names).for_each(|(name, _)| *surplus.entry(name).or_default() -= 1);
        let (mut found, mut methods) = (Vec::new(), HashSet::new());
        for (name, value) in names(old).filter(|(name, _)| surplus[name] > 0) {
            let things = self.base.denote(old, value);
            for place in things.iter().filter_map(Thing::place) {
                found.extend(if place.index == 0 { self.lost_with(place.file, value) } else { vec![place] });
            }
            if things.is_empty() && matches!(value, Value::Member(..)) && methods.insert(name) {
                let holding = self.base.holding(old, name);
                let is_near = |file: &&File| file.is_in(&self.base.package(old).folder) && defines(file, name);
                let near: Vec<_> = holding.iter().copied().filter(is_near).collect();
                let files = self.base.affordable(&near, old).0;
                found.extend(files.into_iter().flat_map(|file| file.named(name)).filter(|place| place.is_method()));
            }
        }
        found
    }

    /// What a module may lose when it is no longer imported or declared.
    fn lost_with(&self, module: &'a File, import: &Value) -> Vec<Place<'a>> {
        let is_whole =
            matches!(import, Value::Module(_)) || self.later_file(module).is_some_and(|it| !self.head.is_loaded(it));
        module.places().filter(|place| is_whole && place.kind() == Kind::Function).collect()
    }
}

/// Each mention, import and export, by its last name or its specifier.
fn names(file: &File) -> impl Iterator<Item = (&str, &Value)> {
    let links = file.places().filter(|place| matches!(place.kind(), Kind::Import | Kind::Export));
    let mentions = file.skeleton().mentions.iter().filter(|mention| !file.skeleton().definitions[mention.owner].test);
    let values = links.flat_map(|place| &place.get().values).chain(mentions.map(|mention| &mention.value));
    values
        .filter_map(|value| Some((if let Value::Module(specifier) = value { specifier } else { value.name()? }, value)))
}

/// Whether the text may define a method, and not only call it.
fn defines(file: &File, name: &str) -> bool {
    let text = file.bytes();
    super::index::occurrences(text, name)
        .any(|at| !text[..at].ends_with(b".") && text[at + name.len()..].starts_with(b"("))
}
