//! How a method may run without being named: as an override, through a protocol, or by a computed lookup.

use diffmut_mutators::references::{Kind, Lookup, Value};

use super::doubts::Doubt;
use super::graph::{CallSite, Graph, Place};
use super::index::File;
use super::resolve::Thing;
use super::uses::Use;

const VERBS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options", "dispatch"];
const MOST_ANCESTORS: usize = 32;

impl<'a> Graph<'a> {
    /// An object that is handed to another package, or whose methods nothing names, is there to be called from outside.
    pub fn duck_typing(&self, method: Place<'a>, class: Place<'a>) -> Option<Doubt<'a>> {
        if !class.file.dialect().is_dynamic()
            || class.get().anonymous
            || !method.get().public
            || self.is_view_method(method)
        {
            return None;
        }
        let is_outside = |found: &&Use<'a>| found.owner.lineage().all(|outer| outer != class);
        let is_named = |other: Place<'a>| self.uses(other).mentions.iter().filter(is_outside).any(|found| found.sure);
        let is_handed_over = |found: &Use<'a>| {
            let file = found.owner.file;
            let is_new = |value: &Value| matches!(value, Value::Call(at) if file.skeleton().calls[*at].callee == found.mention.value);
            let mut taking = file
                .calls()
                .map(CallSite::get)
                .filter(|call| call.arguments.iter().chain(call.keywords.iter().map(|(_, value)| value)).any(is_new));
            taking.any(|call| self.places(file, &call.callee).is_empty())
        };
        let mut family = self.ancestors(class).0.into_iter().flat_map(Place::children);
        let is_duck = self.uses(class).mentions.iter().any(is_handed_over)
            || !family.any(|other| other.is_method() && other.get().public && is_named(other));
        is_duck.then(|| (Some(class), format!("code that is handed a `{}` may call it", class.name())))
    }

    /// Computed lookups that may find a method.
    pub fn lookups(&self, method: Place<'a>, holder: Place<'a>) -> Vec<Doubt<'a>> {
        let (name, family) = (method.name(), self.ancestors(holder).0);
        let prefixes =
            name.match_indices(|c: char| c == '_' || c.is_uppercase()).map(|(at, _)| at).filter(|at| *at > 1);
        let mut files: Vec<_> = family.iter().map(|class| class.file).collect();
        let words = prefixes.flat_map(|at| [&name[..at], &name[..=at]]).chain([holder.name()]);
        for word in words.filter(|word| !word.is_empty()) {
            files.extend(self.holding(method.file, word).iter().filter(|file| file.dialect().may_look_up(file)));
        }
        let fits = |file: &'a File, lookup: &'a Lookup| {
            let subjects = self.evaluate(file, &lookup.subject);
            let is_unrelated = |thing: &Thing| matches!(thing, Thing::Foreign(_) | Thing::Literal(_, Value::List(_)));
            let is_field =
                lookup.subject.base().and_then(Value::name).is_some_and(|base| ["this", "self"].contains(&base));
            let knows_type = !is_field
                && (family.iter().any(|class| class.file == file)
                    || !holder.name().is_empty() && file.has(holder.name()));
            name.starts_with(&lookup.prefix)
                && (!lookup.prefix.is_empty() || knows_type && !subjects.iter().any(is_unrelated))
        };
        let (files, is_all) = self.affordable(&files, method.file);
        let mut doubts = Vec::from_iter((!is_all).then(|| (None, "too much code looks members up by name".to_owned())));
        for file in files {
            let found = file.skeleton().lookups.iter().filter(|lookup| fits(file, lookup));
            let reason = format!("{} looks members up by computed names", file.path);
            doubts.extend(found.map(|lookup| (Some(Place { file, index: lookup.owner }), reason.clone())));
        }
        let named = || self.in_text(holder.file, &format!(".{}", holder.name()), &|_| true, None);
        doubts.extend((doubts.is_empty() && !holder.name().is_empty()).then(named).flatten());
        doubts
    }

    /// A class with those that it extends in the project, and the names of its bases from elsewhere.
    fn ancestors(&self, class: Place<'a>) -> (Vec<Place<'a>>, Vec<String>) {
        let (mut own, mut foreign, mut next) = (vec![class], Vec::new(), 0);
        while let Some(&class) = own.get(next).filter(|_| class.file.dialect().is_dynamic() && next < MOST_ANCESTORS) {
            for base in &class.get().values {
                match &self.evaluate(class.file, base)[..] {
                    [Thing::Defined(base)] if base.kind() == Kind::Type => own.push(*base),
                    _ => foreign.push(base.name().unwrap_or("a computed base").to_owned()),
                }
            }
            next += 1;
        }
        foreign.retain(|name| !class.file.vocabulary().plain_bases.contains(&name.as_str()));
        (own, foreign)
    }

    /// A base may register its subclasses.
    pub fn inheritance(&self, place: Place<'a>) -> Option<String> {
        let (own, foreign) = self.ancestors(Some(place).filter(|place| place.kind() == Kind::Type)?);
        let registers =
            own.len() > 1 && own.iter().any(|class| class.file.has_any(&["__init_subclass__", "metaclass"]));
        let is_listed = || own.len() > 1 && !self.holding(place.file, "__subclasses__").is_empty();
        let base = foreign.iter().find(|name| !is_view(name)).map(String::as_str);
        let base = base.or_else(|| (registers || is_listed()).then(|| own[1].name()))?;
        Some(format!("`{}` extends `{base}`, which may register it", place.name()))
    }

    /// Views are only ever run by a route that names their class.
    pub fn is_view_method(&self, place: Place<'a>) -> bool {
        let is_verb = place.is_method() && VERBS.contains(&place.name());
        is_verb && self.ancestors(place.parent()).1.iter().any(|name| is_view(name))
    }

    /// What may run a method without naming it, or the file that runs a variable's value.
    pub fn implicit_caller(&self, method: Place<'a>) -> Option<(Place<'a>, Option<String>)> {
        if method.kind() == Kind::Variable && method.file.dialect().has_exports() {
            return Some((method.parent(), None));
        }
        let (holder, name) = (Some(method.parent()).filter(|holder| holder.kind() == Kind::Type)?, method.name());
        let known = method.file.vocabulary();
        let starts = |prefix: &&str| {
            name.strip_prefix(prefix).is_some_and(|rest| prefix.ends_with('_') || rest.starts_with(char::is_uppercase))
        };
        if known.constructors.contains(&name) || self.is_view_method(method) || method.kind() == Kind::Type {
            return Some((holder, None));
        }
        let reason = match self.ancestors(holder).1.first() {
            _ if holder.get().anonymous => format!("whatever is given its object may call `{name}`"),
            Some(base) => format!("`{name}` may override a method of `{base}`"),
            None if known.protocols.contains(&name) || known.protocol_prefixes.iter().any(starts) => {
                format!("`{name}` may be called through a protocol")
            }
            None => return None,
        };
        Some((holder, Some(reason)))
    }

    /// Whether it is a method of a changed file's type that nothing can get hold of. Its name then means nothing.
    pub fn is_of_unused_type(&self, method: Place<'a>) -> bool {
        let holder = method.parent();
        if !method.is_method() || !method.file.changed || holder.get().anonymous || holder.get().abstracted {
            return false;
        }
        let is_declared = |place: &Place| place.kind() == Kind::Type && !place.get().visible.is_empty();
        let Some(declared) = method.file.named(holder.name()).find(is_declared) else { return false };
        let is_inside =
            |owner: Place| owner.lineage().any(|outer| outer.kind() == Kind::Type && outer.name() == holder.name());
        self.uses(declared).mentions.iter().all(|found| is_inside(found.owner))
            && self.export(declared).is_none()
            && self.doubts(declared, false).is_empty()
    }
}

fn is_view(base: &str) -> bool {
    ["View", "ViewSet", "Endpoint"].iter().any(|ending| base.ends_with(ending))
}
