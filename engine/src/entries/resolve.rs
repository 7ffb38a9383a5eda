//! What a name or an expression stands for. An answer lists every candidate; an empty one means "cannot tell".

use diffmut_mutators::references::{Kind, Value, WHOLE};

use super::graph::{CallSite, Graph, Place};
use super::index::File;

/// The path of something that should be the project's own, but was not found.
pub(super) const LOST: &str = "?";
const MOST_CANDIDATES: usize = 24;
const DEEPEST_TEXT: usize = 8;

#[derive(Clone, PartialEq)]
pub(super) enum Thing<'a> {
    Defined(Place<'a>),
    Instance(Place<'a>),
    /// A Python package with no `__init__.py`.
    Folder(String),
    /// Something from outside the project, by its dotted path.
    Foreign(String),
    /// The result of a call that cannot be looked into.
    Call(CallSite<'a>),
    Literal(&'a File, &'a Value),
}

impl<'a> Thing<'a> {
    pub fn place(&self) -> Option<Place<'a>> {
        if let Self::Defined(place) = self { Some(*place) } else { None }
    }

    pub fn foreign(&self) -> Option<&str> {
        if let Self::Foreign(path) = self { Some(path) } else { None }
    }
}

fn distinct<'a>(things: impl Iterator<Item = Thing<'a>>) -> Vec<Thing<'a>> {
    let mut found = Vec::new();
    for thing in things {
        if found.len() == MOST_CANDIDATES {
            found.push(Thing::Foreign(LOST.into()));
            break;
        }
        found.extend((!found.contains(&thing)).then_some(thing));
    }
    found
}

impl<'a> Graph<'a> {
    /// Follows imports and exports, and stops at a variable.
    pub fn denote(&self, file: &'a File, value: &'a Value) -> Vec<Thing<'a>> {
        match value {
            Value::Name(name, at) => self.named(file, name, *at, false),
            Value::Member(base, name) => self.members(self.evaluate(file, base), name),
            Value::Within(base, name) => {
                let bases = match &**base {
                    Value::Name(first, at) => self.named(file, first, *at, true),
                    longer => self.denote(file, longer),
                };
                self.members(bases.into_iter().flat_map(|base| self.expand(base)).collect(), name)
            }
            Value::Module(specifier) => {
                let modules = file.dialect().module(self, file.top(), specifier);
                let wholes: Vec<_> = modules.iter().filter_map(Thing::place).flat_map(|m| self.whole(m)).collect();
                [modules, wholes].concat()
            }
            Value::Definition(index) => vec![Thing::Defined(Place { file, index: *index })],
            Value::Call(index) => vec![Thing::Call(CallSite { file, index: *index })],
            Value::Other => Vec::new(),
            Value::Text(_) | Value::Joined(_) | Value::List(_) | Value::Record(_) => vec![Thing::Literal(file, value)],
        }
    }

    pub fn places(&self, file: &'a File, value: &'a Value) -> Vec<Place<'a>> {
        self.denote(file, value).iter().filter_map(Thing::place).collect()
    }

    /// Also follows variables, and calls of the project's own functions.
    pub fn evaluate(&self, file: &'a File, value: &'a Value) -> Vec<Thing<'a>> {
        distinct(self.denote(file, value).into_iter().flat_map(|thing| self.expand(thing)))
    }

    pub fn expand(&self, thing: Thing<'a>) -> Vec<Thing<'a>> {
        match thing {
            Thing::Defined(place) if place.kind() == Kind::Variable => self.worth(place),
            Thing::Call(site) => {
                let result = |callee: Place<'a>| match callee.kind() {
                    Kind::Function => self.worth(callee),
                    Kind::Type => vec![Thing::Instance(callee)],
                    _ => Vec::new(),
                };
                let results = distinct(self.places(site.file, &site.get().callee).into_iter().flat_map(result));
                if results.is_empty() { vec![thing] } else { results }
            }
            other => vec![other],
        }
    }

    /// What a variable holds, or a function returns.
    pub fn worth(&self, place: Place<'a>) -> Vec<Thing<'a>> {
        let values = place.get().values.iter();
        self.memos.worth.get(place, || distinct(values.flat_map(|value| self.evaluate(place.file, value))))
    }

    /// What `module.exports = …` makes a module stand for.
    pub fn whole(&self, module: Place<'a>) -> Vec<Thing<'a>> {
        match module.file.dialect().has_exports() {
            true => module.file.named(WHOLE).flat_map(|export| self.follow(export)).collect(),
            false => Vec::new(),
        }
    }

    /// `in_path`: it comes before a `::`, where no local variable can be meant.
    fn named(&self, file: &'a File, name: &str, at: usize, in_path: bool) -> Vec<Thing<'a>> {
        if let Some(special) = file.dialect().keyword(self, file, name, at, in_path) {
            return special;
        }
        let visible = file.skeleton().visible(name, at, |definition| {
            let is_local = matches!(file.skeleton().definitions[definition.parent].kind, Kind::Function);
            let is_value = matches!(definition.kind, Kind::Function | Kind::Parameter)
                || is_local && definition.kind == Kind::Variable;
            !(in_path && is_value)
        });
        let (stars, plain): (Vec<_>, Vec<_>) =
            visible.into_iter().map(|index| Place { file, index }).partition(|place| place.name() == "*");
        let mut found: Vec<_> = plain.into_iter().flat_map(|place| self.follow(place)).collect();
        let starred = stars.into_iter().flat_map(|star| self.follow(star)).flat_map(|from| self.member(from, name));
        let (guessed, own): (Vec<_>, Vec<_>) = starred.partition(|thing| thing.foreign().is_some());
        found.extend(own);
        if found.is_empty() {
            found = [file.dialect().unbound(self, file, name), guessed].concat();
        }
        distinct(found.into_iter())
    }

    /// What an import or an export leads to; any other definition is itself.
    pub fn follow(&self, place: Place<'a>) -> Vec<Thing<'a>> {
        if !matches!(place.kind(), Kind::Import | Kind::Export) {
            return vec![Thing::Defined(place)];
        }
        let target = |value: &'a Value| match value {
            // Where a Rust module's file is depends on the `mod` around its declaration.
            Value::Module(specifier) if !place.file.dialect().has_exports() => {
                place.file.dialect().module(self, place.parent(), specifier)
            }
            _ => self.denote(place.file, value),
        };
        self.memos.followed.get(place, || distinct(place.get().values.iter().flat_map(target)))
    }

    fn members(&self, bases: Vec<Thing<'a>>, name: &str) -> Vec<Thing<'a>> {
        let is_module =
            |base: &Thing| matches!(base, Thing::Folder(_)) || base.place().is_some_and(|p| p.kind() == Kind::Module);
        let of_module = bases.iter().any(is_module);
        let found = distinct(bases.into_iter().flat_map(|base| self.member(base, name)));
        if found.is_empty() && of_module { vec![Thing::Foreign(LOST.into())] } else { found }
    }

    pub fn member(&self, base: Thing<'a>, name: &str) -> Vec<Thing<'a>> {
        match base {
            Thing::Defined(place) | Thing::Instance(place) => {
                self.memos.members.get((place, name.into()), || distinct(self.member_of(place, name).into_iter()))
            }
            Thing::Folder(folder) => super::languages::python::in_folder(self, &folder, name).into_iter().collect(),
            Thing::Foreign(path) => vec![Thing::Foreign(format!("{path}.{name}"))],
            Thing::Literal(file, Value::Record(fields)) => {
                fields.iter().filter(|(key, _)| key == name).flat_map(|(_, value)| self.denote(file, value)).collect()
            }
            Thing::Literal(..) | Thing::Call(_) => Vec::new(),
        }
    }

    fn member_of(&self, place: Place<'a>, name: &str) -> Vec<Thing<'a>> {
        let (file, dialect) = (place.file, place.file.dialect());
        let inherited = |bases: Vec<Thing<'a>>| -> Vec<_> {
            let own = bases.into_iter().filter(|base| base.foreign().is_none());
            own.flat_map(|base| self.member(base, name)).collect()
        };
        match place.kind() {
            Kind::Module => {
                let is_offered = |inner: &Place| match dialect.has_exports() {
                    true => inner.kind() == Kind::Export,
                    // An `impl` bears its type's name, and defines none.
                    false => inner.parent() == place && !inner.get().visible.is_empty(),
                };
                let mut found: Vec<_> = file.named(name).filter(is_offered).flat_map(|p| self.follow(p)).collect();
                let passed_on = file.named("*").chain(file.named(WHOLE)).filter(is_offered);
                let sources = passed_on.flat_map(|star| self.follow(star)).flat_map(|from| self.expand(from));
                found.extend(inherited(sources.collect()));
                let implied = dialect.implied_member(self, place, name, found.is_empty());
                [found, implied].concat()
            }
            Kind::Type => {
                // A Rust type's methods are in blocks that bear its name.
                let is_own = |inner: &Place| {
                    let holder = inner.parent();
                    holder == place
                        || holder.kind() == Kind::Type && !place.name().is_empty() && holder.name() == place.name()
                };
                let own: Vec<_> = file.named(name).filter(is_own).map(Thing::Defined).collect();
                if own.is_empty() && dialect.is_dynamic() { inherited(self.worth(place)) } else { own }
            }
            Kind::Parameter if ["self", "cls"].contains(&place.name()) => {
                self.member(Thing::Instance(place.parent().parent()), name)
            }
            Kind::Parameter => inherited(self.worth(place)),
            _ => Vec::new(),
        }
    }

    /// A string's value, if it is the same on every run.
    pub fn text(&self, file: &'a File, value: &'a Value) -> Option<String> {
        self.text_within(file, value, DEEPEST_TEXT)
    }

    fn text_within(&self, file: &'a File, value: &'a Value, depth: usize) -> Option<String> {
        match &self.evaluate(file, value)[..] {
            [Thing::Literal(_, Value::Text(text))] => Some(text.clone()),
            [Thing::Literal(file, Value::Joined(parts))] if depth > 0 => {
                parts.iter().map(|part| self.text_within(file, part, depth - 1)).collect()
            }
            _ => None,
        }
    }

    /// The elements of a list or a sum of lists; any other value is its own only element.
    pub fn elements(&self, file: &'a File, value: &'a Value) -> Vec<(&'a File, &'a Value)> {
        let (mut found, mut open, mut seen) = (Vec::new(), vec![(file, value)], Vec::new());
        while let Some((file, value)) = open.pop() {
            let lists = self.evaluate(file, value).into_iter().filter_map(|thing| match thing {
                Thing::Literal(file, Value::List(parts) | Value::Joined(parts)) => Some((file, parts)),
                _ => None,
            });
            let lists: Vec<_> = lists.collect();
            found.extend(lists.is_empty().then_some((file, value)));
            for (file, parts) in lists {
                if !seen.contains(&parts.as_ptr()) {
                    seen.push(parts.as_ptr());
                    open.extend(parts.iter().rev().map(|part| (file, part)));
                }
            }
        }
        found
    }
}
