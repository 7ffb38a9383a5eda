//! Each framework says which of its calls make an app, a router or a command, and which add something to one.

mod actix;
mod argparse;
mod axum;
mod clap;
mod click;
mod commander;
pub(super) mod django;
mod express;
mod fastapi;
mod fastify;
mod flask;
pub(super) mod next;

use diffmut_mutators::Language;
use diffmut_mutators::references::Value;

use super::graph::{CallSite, Graph, Place};
use super::index::File;
use super::links::Link;
use super::resolve::Thing;
use crate::evidence::EntryKind;

pub(super) static ALL: &[&Framework] = &[
    &argparse::ARGPARSE,
    &click::CLICK,
    &click::TYPER,
    &flask::FLASK,
    &fastapi::FASTAPI,
    &django::DJANGO,
    &clap::CLAP,
    &axum::AXUM,
    &actix::ACTIX,
    &commander::COMMANDER,
    &commander::YARGS,
    &express::EXPRESS,
    &express::HONO,
    &fastify::FASTIFY,
];

pub(super) const VERBS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options", "trace"];

pub(super) struct Framework {
    pub kind: EntryKind,
    pub language: Language,
    /// As they are imported.
    pub packages: &'static [&'static str],
    /// Names that a file may use without naming the package, as through a prelude.
    pub types: &'static [&'static str],
    /// The names of the calls that make an app.
    pub apps: &'static [&'static str],
    /// The methods that `read` knows, besides the HTTP verbs.
    pub methods: &'static [&'static str],
    /// The methods that run a parser or a server, and so show that their receiver is the outermost.
    pub starts: &'static [&'static str],
    /// The method that gives a holder its name or its prefix after it was made.
    pub namer: Option<&'static str>,
    /// The names and the types of parameters that are handed a holder.
    pub parameters: &'static [&'static str],
    /// What its package offers as a ready holder.
    pub singletons: &'static [&'static str],
    /// Whether the project's own code branches on the command's name.
    pub dispatches: bool,
    /// Whether a test can only get the real routes by handing a function of the project an app of its own.
    pub configures: bool,
    pub read: for<'a> fn(&Site<'_, 'a>) -> Option<Reading<'a>>,
    /// The links that no call makes, given those that calls do.
    pub more: for<'a> fn(&Graph<'a>, &'a File, &[Link<'a>]) -> Vec<Link<'a>>,
}

impl Framework {
    pub fn is_named_in(&self, file: &File) -> bool {
        file.has_any(self.packages) || file.has_any(self.types)
    }

    pub fn has_method(&self, name: &str) -> bool {
        self.methods.contains(&name) || self.kind == EntryKind::Http && VERBS.contains(&name)
    }
}

/// What a framework's row leaves out.
const PLAIN: Framework = Framework {
    kind: EntryKind::Http,
    language: Language::Python,
    packages: &[],
    types: &[],
    apps: &[],
    methods: &[],
    starts: &[],
    namer: None,
    parameters: &[],
    singletons: &[],
    dispatches: false,
    configures: false,
    read: |_| None,
    more: |_, _, _| Vec::new(),
};

/// An app, a router or a command: whatever handlers and other holders are added to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder<'a> {
    Made(CallSite<'a>),
    /// A function that is handed a holder, an enum of subcommands, or a module of URLs.
    Defined(Place<'a>),
    Singleton(&'a File),
}

impl<'a> Holder<'a> {
    pub fn file(self) -> &'a File {
        match self {
            Self::Made(site) => site.file,
            Self::Defined(place) => place.file,
            Self::Singleton(file) => file,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It serves without being mounted.
    App,
    Part,
}

/// What one call does. A holder that is made by a method of another is mounted on that one.
pub(super) struct Reading<'a> {
    pub makes: Option<Role>,
    /// The name or the prefix of what it makes; `None` if only known at run time.
    pub label: Option<String>,
    /// To what it makes, or else to its receiver.
    pub adds: Vec<Addition<'a>>,
}

pub(super) struct Addition<'a> {
    pub target: Target<'a>,
    pub label: Option<String>,
    pub replaces: bool,
    pub methods: Vec<String>,
    pub fault: Option<String>,
}

pub(super) enum Target<'a> {
    /// The function that the call decorates.
    Decorated,
    Handler(&'a File, &'a Value),
    Function(Place<'a>),
    Branches(Vec<Place<'a>>),
    /// One holder, or a list of them.
    Parts(&'a Value),
    Holder(Holder<'a>),
}

fn no_label() -> Option<String> {
    Some(String::new())
}

impl<'a> Reading<'a> {
    fn makes(role: Role, label: Option<String>) -> Self {
        Self { makes: Some(role), label, adds: Vec::new() }
    }

    fn adds(additions: impl IntoIterator<Item = Addition<'a>>) -> Self {
        Self { makes: None, label: no_label(), adds: additions.into_iter().collect() }
    }

    fn and(self, additions: impl IntoIterator<Item = Addition<'a>>) -> Self {
        Self { adds: additions.into_iter().collect(), ..self }
    }
}

impl<'a> Target<'a> {
    fn here(self) -> Addition<'a> {
        self.at(no_label())
    }

    fn at(self, label: Option<String>) -> Addition<'a> {
        Addition { target: self, label, replaces: false, methods: Vec::new(), fault: None }
    }

    /// A label that is given stands in for the target's own.
    fn renamed(self, label: Option<Option<String>>) -> Addition<'a> {
        Addition { replaces: label.is_some(), ..self.at(label.unwrap_or_else(no_label)) }
    }
}

impl Addition<'_> {
    /// `all` and `any` are no methods.
    fn by(self, methods: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let methods = methods.into_iter().map(Into::into).filter(|method| method != "all" && method != "any");
        Self { methods: methods.collect(), ..self }
    }
}

/// One call, as a framework's rules see it.
pub(super) struct Site<'s, 'a> {
    pub graph: &'s Graph<'a>,
    pub call: CallSite<'a>,
    /// A holder's method, or the dotted path within the package.
    pub path: String,
    pub on_holder: bool,
}

impl<'a> Site<'_, 'a> {
    fn name(&self) -> &str {
        self.path.rsplit('.').next().unwrap_or_default()
    }

    fn argument(&self, position: usize, keyword: &str) -> Option<&'a Value> {
        self.call.get().arguments.get(position).or_else(|| self.keyword(keyword))
    }

    fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.call.get().keyword(keyword)
    }

    fn text(&self, value: &'a Value) -> Option<String> {
        self.graph.text(self.call.file, value)
    }

    /// `None` if it is not given; inside, `None` if it is only known at run time.
    fn given(&self, position: usize, keyword: &str) -> Option<Option<String>> {
        self.argument(position, keyword).map(|value| self.text(value))
    }

    fn label(&self, position: usize, keyword: &str) -> Option<String> {
        self.given(position, keyword).unwrap_or_else(no_label)
    }

    /// A string, or those of a list.
    fn texts(&self, value: Option<&'a Value>) -> Vec<String> {
        let elements = value.map(|value| self.graph.elements(self.call.file, value)).unwrap_or_default();
        elements.into_iter().filter_map(|(file, value)| self.graph.text(file, value)).collect()
    }

    /// The function that the call decorates, or else the one that it is given.
    fn handler(&self, position: usize, keyword: &str) -> Option<Target<'a>> {
        match self.call.decorated() {
            Some(_) => Some(Target::Decorated),
            None => Some(Target::Handler(self.call.file, self.argument(position, keyword)?)),
        }
    }

    /// The calls of a chain such as `get(a).post(b)`, from the last to the first.
    fn chain(&self, value: &'a Value) -> Vec<CallSite<'a>> {
        let call = |(file, value): (&'a File, &'a Value)| {
            let mut things = self.graph.evaluate(file, value).into_iter();
            things.find_map(|thing| if let Thing::Call(site) = thing { Some(site) } else { None })
        };
        let inner = |site: &CallSite<'a>| call((site.file, site.get().callee.base()?));
        std::iter::successors(call((self.call.file, value)), inner).take(LONGEST_CHAIN).collect()
    }
}

/// A position that no argument has.
const BY_KEYWORD: usize = usize::MAX;
const LONGEST_CHAIN: usize = 32;
