//! What a file defines, imports, mentions and calls, in one form for every language. The entry-point check works on
//! this alone. Where a construct is not understood, its names are still mentioned, so a use is never lost.

mod beacon;
mod builder;
mod javascript;
mod python;
mod rust;

use std::collections::HashMap;
use std::ops::Range;

use encoding_rs::UTF_8;

pub use self::beacon::{Beacon, Spot};
use crate::analysis::Unreadable;
use crate::language::Language;
use crate::placement::{Wrap, contains};
use crate::source::Source;

#[derive(Debug)]
pub struct Skeleton {
    pub source: Source,
    /// The file itself comes first, and each definition before those inside it.
    pub definitions: Vec<Definition>,
    pub mentions: Vec<Mention>,
    pub calls: Vec<Call>,
    /// String literals, without docstrings.
    pub texts: Vec<Text>,
    pub lookups: Vec<Lookup>,
    by_name: HashMap<String, Vec<usize>>,
    children: Vec<Vec<usize>>,
    /// What the file needs before it can bear a beacon.
    preamble: Vec<Wrap>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// A file, or a Rust `mod` with a body.
    #[default]
    Module,
    /// A class, a Rust type, trait or `impl`, or a JavaScript object with methods.
    Type,
    Function,
    /// The code that runs when a value equals the branch's name: `if command == "quote"`, or a `match` arm.
    Branch,
    /// Also an enum's variant.
    Variable,
    Parameter,
    /// Named `*` where it brings in everything.
    Import,
    /// JavaScript's. Named `*` where it passes everything on, and [`WHOLE`] for `module.exports = …`.
    Export,
}

/// The name of the export that stands for a whole CommonJS module.
pub const WHOLE: &str = "=";

#[derive(Debug, Default)]
pub struct Definition {
    pub kind: Kind,
    /// An anonymous function has none, or the title that it is passed along with.
    pub name: String,
    pub parent: usize,
    pub range: Range<usize>,
    /// Its name, or else its start.
    pub header: Range<usize>,
    /// Where its bare name means it. Empty for what is anonymous, or only reached as a member.
    pub visible: Range<usize>,
    pub anonymous: bool,
    /// Whether the language lets other packages use it.
    pub public: bool,
    /// Whether it is only compiled into tests.
    pub test: bool,
    /// A function with no body of its own, or a type that only implements a trait.
    pub abstracted: bool,
    /// Decorators and attributes, as calls.
    pub decorators: Vec<usize>,
    /// What a name is given, a function returns, a type is built on, a parameter is typed as or a branch looks at.
    pub values: Vec<Value>,
    /// Where a function or a branch can report that it was entered.
    pub spot: Option<Spot>,
}

/// An expression, as far as wiring depends on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    /// With its offset, which decides what it means.
    Name(String, usize),
    /// `a.b`
    Member(Box<Value>, String),
    /// Rust's `a::b`
    Within(Box<Value>, String),
    /// A module, as an import spells it.
    Module(String),
    Text(String),
    /// The parts of a sum or a template.
    Joined(Vec<Value>),
    List(Vec<Value>),
    Record(Vec<(String, Value)>),
    Call(usize),
    /// A function or a class that is written in place.
    Definition(usize),
    #[default]
    Other,
}

/// One use of a name. `a.b` mentions `a` and `a.b`. Imports and exports mention nothing.
#[derive(Debug)]
pub struct Mention {
    pub value: Value,
    pub at: usize,
    /// The definition whose code it is part of.
    pub owner: usize,
    /// Whether the value itself is used, and not only a member of it.
    pub whole: bool,
}

#[derive(Debug, Default)]
pub struct Call {
    pub callee: Value,
    pub arguments: Vec<Value>,
    pub keywords: Vec<(String, Value)>,
    /// From the called name to the closing bracket, so without the receiver.
    pub range: Range<usize>,
    pub owner: usize,
    /// Whether nothing takes its result, or that of the chain of calls that it is in.
    pub discarded: bool,
    pub decorates: Option<usize>,
}

#[derive(Debug)]
pub struct Text {
    pub text: String,
    pub at: usize,
}

/// A member that is chosen by a computed name: `getattr(a, name)` or `a[name]()`.
#[derive(Debug)]
pub struct Lookup {
    pub subject: Value,
    /// How the name is known to start.
    pub prefix: String,
    pub owner: usize,
}

impl Value {
    /// The last name of a path.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name, _) | Self::Member(_, name) | Self::Within(_, name) => Some(name),
            _ => None,
        }
    }

    /// What the last name is a member of.
    pub fn base(&self) -> Option<&Self> {
        if let Self::Member(base, _) | Self::Within(base, _) = self { Some(base) } else { None }
    }

    /// The text that a string is known to start with.
    pub fn prefix(&self) -> &str {
        match self {
            Self::Text(text) => text.split(['{', '%']).next().unwrap_or_default(),
            Self::Joined(parts) => parts.first().map_or("", Self::prefix),
            _ => "",
        }
    }

    fn member(self, name: &str) -> Self {
        Self::Member(Box::new(self), name.into())
    }
}

impl Call {
    pub fn name(&self) -> &str {
        self.callee.name().unwrap_or_default()
    }

    pub fn keyword(&self, name: &str) -> Option<&Value> {
        self.keywords.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }
}

impl Skeleton {
    pub fn of(language: Language, path: &str, bytes: &[u8]) -> Result<Self, Unreadable> {
        match language {
            Language::Python => python::read(bytes),
            Language::Rust => rust::read(bytes),
            Language::JavaScript => javascript::read(path, bytes),
        }
    }

    /// Only the text, for a file that is no code or cannot be parsed.
    pub fn bare(bytes: &[u8]) -> Self {
        let source = Source::decode(String::from_utf8_lossy(bytes).as_bytes(), UTF_8).expect("it was made UTF-8");
        builder::Builder::new(&source).finish(source)
    }

    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// A definition, then each that holds it, out to the file.
    pub fn lineage(&self, definition: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(definition), |&inner| (inner > 0).then(|| self.definitions[inner].parent))
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        self.children[parent].iter().copied()
    }

    /// The definitions that a bare name may mean at an offset, with the imports of everything that may override them.
    pub fn visible(&self, name: &str, at: usize, accepts: impl Fn(&Definition) -> bool) -> Vec<usize> {
        let reach = |&index: &usize| &self.definitions[index].visible;
        let in_sight = |index: &usize| reach(index).contains(&at) && accepts(&self.definitions[*index]);
        let mut found: Vec<_> = self.named(name).iter().copied().filter(in_sight).collect();
        // A class's names are seen by its own statements but not by its methods, so they hide nothing.
        let hides = |index: &&usize| self.definitions[self.definitions[**index].parent].kind != Kind::Type;
        let nearest = found.iter().filter(hides).map(reach).min_by_key(|range| range.len()).cloned();
        found.extend(self.named("*").iter().copied().filter(in_sight));
        found.retain(|index| nearest.as_ref().is_none_or(|nearest| contains(nearest, reach(index))));
        found
    }

    /// `Order.fee`, without the names of branches and anonymous functions.
    pub fn qualified(&self, definition: usize) -> Vec<&str> {
        let named = self.lineage(definition).map(|index| &self.definitions[index]).filter(|outer| !outer.anonymous);
        let mut names: Vec<_> = named.map(|outer| outer.name.as_str()).filter(|name| !name.is_empty()).collect();
        names.reverse();
        names
    }
}
