//! Who, outside tests, names a definition.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use diffmut_mutators::references::{Kind, Mention, Value, WHOLE};
use rayon::prelude::*;

use super::graph::{Graph, Place};
use super::index::{File, nearness, parent};
use super::resolve::{LOST, Thing};

/// How much one name, and all names together, may have parsed. Past that a name is not followed to its end.
const BYTES_FOR_A_NAME: u64 = 512 << 10;
const BYTES_FOR_ALL: u64 = 1536 << 10;
/// What a name may still have parsed after that.
const LAST_ALLOWANCE: u64 = 64 << 10;
/// A method with a shorter name of one word is easily taken for another.
const DISTINCT_LENGTH: usize = 9;

#[derive(Default)]
pub(super) struct Uses<'a> {
    pub mentions: Vec<Use<'a>>,
    /// The imports and exports that lead to it.
    pub aliases: Vec<Place<'a>>,
    /// Why there may be more.
    pub gap: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub owner: Place<'a>,
    pub mention: &'a Mention,
    /// Whether it is known to mean this definition, and not merely to bear its name.
    pub sure: bool,
}

struct Search<'s, 'a> {
    graph: &'s Graph<'a>,
    target: Place<'a>,
    /// A file, and the name to look for in it; with none, its imports of whole modules.
    open: Vec<(&'a File, Option<&'a str>)>,
    done: HashSet<(&'a File, Option<&'a str>)>,
    found: Uses<'a>,
}

impl<'a> Graph<'a> {
    pub fn uses(&self, target: Place<'a>) -> Arc<Uses<'a>> {
        self.memos.uses.get(target, || {
            let (open, done, found) = Default::default();
            let mut search = Search { graph: self, target, open, done, found };
            match target.index {
                0 => search.importers_of(target.file),
                _ => search.look_for(target),
            }
            while let Some(next) = search.open.pop() {
                if search.done.insert(next) {
                    search.scan(next.0, next.1);
                }
            }
            Arc::new(search.found)
        })
    }

    pub fn is_spent(&self) -> bool {
        self.spent.get() >= BYTES_FOR_ALL
    }

    /// Parses the nearest of `files`, as far as the allowance goes, and says whether that is all of them.
    pub fn affordable(&self, files: &[&'a File], near: &File) -> (Vec<&'a File>, bool) {
        let mut ranked = files.to_vec();
        ranked.sort_by_cached_key(|file| {
            (Reverse(file.has(near.import_name())), Reverse(nearness(&file.path, &near.path)))
        });
        let mut left = if self.is_spent() { LAST_ALLOWANCE } else { BYTES_FOR_A_NAME };
        ranked.retain(|file| {
            let cost = if file.is_parsed() || file.changed { 0 } else { file.size };
            left.checked_sub(cost).map(|rest| (left, _) = (rest, self.spent.replace(self.spent.get() + cost))).is_some()
        });
        let unparsed: Vec<_> = ranked.iter().filter(|file| !file.is_parsed()).collect();
        unparsed.par_iter().for_each(|file| _ = file.skeleton());
        let is_all = ranked.len() == files.len();
        (ranked, is_all)
    }

    /// The files that may import `module`.
    fn near_imports(&self, module: &'a File) -> Vec<&'a File> {
        let mut files = self.holding(module, module.import_name()).to_vec();
        for name in module.dialect().other_import_names(self, module) {
            files.extend(self.holding(module, &name).iter());
        }
        if module.is_index() {
            // `from . import x` and `require('..')` name nothing.
            let is_close = |file: &&File| file.folder() == module.folder() || parent(file.folder()) == module.folder();
            files.extend(self.index.under(module.folder()).filter(is_close).filter(|f| f.language == module.language));
        }
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert(*file));
        files
    }

    /// Whether an import or an export loads `module`.
    fn loads(&self, place: Place<'a>, value: &'a Value, module: &'a File) -> bool {
        let top = Thing::Defined(module.top());
        std::iter::successors(Some(value), |value| value.base()).any(|step| match step {
            Value::Module(specifier) => place.file.dialect().module(self, place.parent(), specifier).contains(&top),
            _ => step.name() == Some(module.import_name()) && self.denote(place.file, step).contains(&top),
        })
    }

    /// The code outside tests that loads a file, and whether that is all of it.
    pub fn importers(&self, module: &'a File) -> (Vec<Place<'a>>, bool) {
        let (files, is_all) = self.affordable(&self.near_imports(module), module);
        let mut found = Vec::new();
        for file in files.iter().filter(|file| **file != module) {
            let imports = file.places().filter(|place| matches!(place.kind(), Kind::Import | Kind::Export));
            let loading = imports.filter(|place| place.get().values.iter().any(|v| self.loads(*place, v, module)));
            found.extend(loading.filter(|import| !self.is_test(*import)).map(Place::parent));
            let inline = file.skeleton().mentions.iter().filter(|mention| matches!(mention.value, Value::Module(_)));
            let loading = inline.filter(|mention| self.loads(file.top(), &mention.value, module));
            found.extend(loading.map(|mention| file.top().other(mention.owner)).filter(|owner| !self.is_test(*owner)));
        }
        found.dedup();
        (found, is_all && files.iter().all(|file| file.is_readable()))
    }
}

impl<'a> Search<'_, 'a> {
    /// Looks for a name of the target wherever that name can be seen.
    fn look_for(&mut self, place: Place<'a>) {
        let (file, name) = (place.file, place.name());
        let is_member = place.parent().kind() == Kind::Type;
        let stays_in_file = place.is_local() || file.dialect().has_exports() && place.kind() != Kind::Export;
        match name {
            "*" => {}
            "default" | WHOLE if place.kind() == Kind::Export => self.importers_of(file),
            _ if stays_in_file && !is_member => self.open.push((file, Some(name))),
            _ if self.done.contains(&(file, Some(name))) && place.kind() != Kind::Export => {}
            _ => self.among(&self.graph.holding(file, name), Some(name)),
        }
    }

    fn importers_of(&mut self, module: &'a File) {
        let files = self.graph.near_imports(module);
        self.among(&files, None);
        self.among(&files, Some(if module.dialect().has_exports() { "default" } else { module.import_name() }));
    }

    fn among(&mut self, files: &[&'a File], name: Option<&'a str>) {
        let (files, is_all) = self.graph.affordable(files, self.target.file);
        let name_in_gap = name.unwrap_or(self.target.file.import_name());
        if !is_all {
            self.found.gap = Some(format!("`{name_in_gap}` is too common a name to follow"));
        }
        if let Some(unread) = files.iter().find(|file| !file.is_readable()) {
            self.found.gap = Some(format!("{} holds the name `{name_in_gap}`, and cannot be parsed", unread.path));
        }
        self.open.extend(files.into_iter().rev().map(|file| (file, name)));
    }

    fn scan(&mut self, file: &'a File, name: Option<&'a str>) {
        let (graph, target) = (self.graph, Thing::Defined(self.target));
        let may_lead = |value: &Value| match (value, name) {
            (Value::Module(_), None) | (Value::Definition(_), _) => true,
            _ => name.is_some() && value.name() == name,
        };
        for alias in file.places().filter(|place| matches!(place.kind(), Kind::Import | Kind::Export)) {
            let leads = alias.get().values.iter().any(may_lead) && graph.follow(alias).contains(&target);
            if leads && !self.found.aliases.contains(&alias) && !graph.is_test(alias) {
                self.found.aliases.push(alias);
                self.look_for(alias);
                self.open.push((file, Some(alias.name())));
            }
        }
        for mention in file.skeleton().mentions.iter().filter(|mention| may_lead(&mention.value)) {
            let owner = Place { file, index: mention.owner };
            if !graph.is_test(owner) {
                let things = graph.denote(file, &mention.value);
                let sure = if things.contains(&target) { Some(true) } else { self.guess(file, mention, &things) };
                self.found.mentions.extend(sure.map(|sure| Use { owner, mention, sure }));
            }
        }
    }

    /// For a mention that does not resolve to the target: `None` if it cannot mean it, else whether it likely does.
    fn guess(&self, file: &'a File, mention: &Mention, things: &[Thing<'a>]) -> Option<bool> {
        let (target, value) = (self.target, &mention.value);
        let mut foreign = things.iter().filter_map(Thing::foreign);
        if target.index == 0 || value.name() != Some(target.name()) {
            return None;
        }
        if target.parent().kind() != Kind::Type {
            let may_be_ours = |path: &str| path.contains(LOST) || path.contains(target.file.import_name());
            let is_open = match value {
                Value::Member(..) => foreign.any(may_be_ours),
                Value::Within(..) => things.is_empty() || foreign.any(may_be_ours),
                _ => things.is_empty() || foreign.next().is_some(),
            };
            return is_open.then_some(false);
        }
        let owner = target.parent();
        let is_of_other_type = |base: &Value| base.name().is_some_and(|name| name != owner.name() && name != "Self");
        match value {
            Value::Name(..) => None,
            Value::Within(base, _) if !owner.get().abstracted && !things.is_empty() && is_of_other_type(base) => None,
            _ if !things.is_empty() => Some(false),
            _ => {
                let name = target.name();
                let is_distinct =
                    name.len() >= DISTINCT_LENGTH || name.contains(|c: char| c == '_' || c.is_uppercase());
                Some(is_distinct || !owner.name().is_empty() && file.has(owner.name()))
            }
        }
    }
}
