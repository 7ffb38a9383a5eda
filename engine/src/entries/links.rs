//! Applies the frameworks' rules to a file's calls: which make an app, a router or a command, and what each adds to one.

use std::ops::Range;
use std::sync::Arc;

use diffmut_mutators::references::{Kind, Value};

use super::frameworks::{self, Addition, Framework, Holder, Reading, Site, Target};
use super::graph::{CallSite, Graph, Place};
use super::index::{File, Role};
use super::resolve::Thing;

const DEEPEST_WRAPPER: usize = 6;

/// A call that is made on one of a framework's objects, or to its package.
pub(super) struct Read<'a> {
    pub framework: &'static Framework,
    pub receiver: Option<Holder<'a>>,
    /// `None` for a call that its rules do not know.
    pub reading: Option<Reading<'a>>,
}

#[derive(Clone)]
pub(super) struct Link<'a> {
    pub framework: &'static Framework,
    pub parent: Holder<'a>,
    pub child: Child<'a>,
    pub label: Option<String>,
    /// Whether the label stands in for the child's own.
    pub replaces: bool,
    pub methods: Vec<String>,
    pub fault: Option<String>,
    /// The code that makes the link, and the bytes that do.
    pub owner: Place<'a>,
    pub span: Range<usize>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Child<'a> {
    Part(Holder<'a>),
    /// What is named as the handler, and the functions or branches that this stands for.
    Handler {
        named: Vec<Place<'a>>,
        doors: Vec<Place<'a>>,
    },
}

impl<'a> Link<'a> {
    pub fn new(
        framework: &'static Framework,
        parent: Holder<'a>,
        child: Child<'a>,
        owner: Place<'a>,
        span: Range<usize>,
    ) -> Self {
        let (label, methods) = (Some(String::new()), Vec::new());
        Self { framework, parent, child, label, replaces: false, methods, fault: None, owner, span }
    }

    pub fn handles(&self, place: Place<'a>) -> bool {
        matches!(&self.child, Child::Handler { named, doors } if named.contains(&place) || doors.contains(&place))
    }
}

impl<'a> Read<'a> {
    pub fn made(&self) -> Option<&Reading<'a>> {
        self.reading.as_ref().filter(|reading| reading.makes.is_some())
    }
}

impl<'a> Graph<'a> {
    /// Those that any source of a file's language names.
    pub fn frameworks(&self, like: &'a File) -> Vec<&'static Framework> {
        let is_named = |name: &&str| self.holding(like, name).iter().any(|file| file.role == Role::Source);
        let in_use = |known: &&Framework| known.language == like.spoken() && known.packages.iter().any(is_named);
        self.memos.frameworks.get(like.spoken(), || frameworks::ALL.iter().copied().filter(in_use).collect())
    }

    fn framework_of(&self, like: &'a File, path: &str) -> Option<&'static Framework> {
        let is_in =
            |name: &&str| path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '/']));
        self.frameworks(like).into_iter().find(|framework| framework.packages.iter().any(is_in))
    }

    pub fn read(&self, site: CallSite<'a>) -> Option<Arc<Read<'a>>> {
        self.memos.reads.get(site, || {
            let (file, callee) = (site.file, &site.get().callee);
            let on = match callee {
                Value::Member(base, _) => self.holder(file, base),
                _ => None,
            };
            // A package that is a holder itself still has its constructors.
            let makes = site.get().name().starts_with(char::is_uppercase) || site.get().name().starts_with("create");
            let on = on.filter(|(holder, _)| !makes || !matches!(holder, Holder::Singleton(_)));
            let (framework, name) = match on {
                Some((_, framework)) => (framework, site.get().name().to_owned()),
                None => self.denote(file, callee).iter().filter_map(Thing::foreign).find_map(|path| {
                    let (_, name) = path.split_once('.').unwrap_or_default();
                    Some((
                        self.framework_of(file, path)?,
                        name.trim_start_matches("default").trim_start_matches('.').into(),
                    ))
                })?,
            };
            let receiver = on.map(|(holder, _)| holder);
            let reading = (framework.read)(&Site { graph: self, call: site, path: name, on_holder: on.is_some() });
            Some(Arc::new(Read { framework, receiver, reading }))
        })
    }

    /// The app, router or command that an expression gives.
    pub fn holder(&self, file: &'a File, value: &'a Value) -> Option<(Holder<'a>, &'static Framework)> {
        self.evaluate(file, value).into_iter().find_map(|thing| self.holder_of(file, thing))
    }

    pub fn holder_of(&self, file: &'a File, thing: Thing<'a>) -> Option<(Holder<'a>, &'static Framework)> {
        let made =
            |site| self.read(site).filter(|read| read.made().is_some()).map(|r| (Holder::Made(site), r.framework));
        match thing {
            Thing::Call(site) => made(site).or_else(|| {
                let read = self.read(site)?;
                Some((read.receiver?, read.framework))
            }),
            Thing::Defined(place) if place.kind() == Kind::Function => place.decorators().find_map(made),
            Thing::Defined(place) if place.kind() == Kind::Parameter => {
                Some((Holder::Defined(place.parent()), self.framework_passed_as(place)?))
            }
            Thing::Foreign(path) => {
                let framework = self.framework_of(file, &path)?;
                framework.singletons.contains(&path.as_str()).then_some((Holder::Singleton(file), framework))
            }
            _ => None,
        }
    }

    /// By the parameter's type if it has one, and else by its name.
    fn framework_passed_as(&self, parameter: Place<'a>) -> Option<&'static Framework> {
        let frameworks = self.frameworks(parameter.file);
        let package = self.package(parameter.file);
        let is_known = |framework: &&Framework| match parameter.get().values.first().and_then(Value::name) {
            Some(written) => framework.parameters.contains(&written) && parameter.file.has_any(framework.packages),
            None => {
                let is_used = |name: &&str| self.holding(parameter.file, name).iter().any(|f| f.is_in(&package.folder));
                framework.parameters.contains(&parameter.name()) && framework.packages.iter().any(is_used)
            }
        };
        frameworks.into_iter().filter(is_known).min_by_key(|framework| !parameter.file.has_any(framework.packages))
    }

    /// What a file adds to apps, routers and commands, outside its tests.
    pub fn links(&self, file: &'a File) -> Arc<Vec<Link<'a>>> {
        self.memos.links.get(file, || {
            let frameworks = self.frameworks(file);
            let is_named = frameworks.iter().any(|framework| framework.is_named_in(file));
            let may_link = |site: &CallSite| {
                let is_method = matches!(site.get().callee, Value::Member(..));
                let is_known = frameworks.iter().any(|framework| framework.has_method(site.get().name()));
                let is_package = || {
                    site.get()
                        .callee
                        .base()
                        .and_then(Value::name)
                        .is_some_and(|base| file.named(base).any(|it| it.kind() == Kind::Import))
                };
                if is_method { is_known || is_named && is_package() } else { is_named }
            };
            let mut links: Vec<_> = file.calls().filter(may_link).flat_map(|site| self.links_of(site)).collect();
            for framework in frameworks.into_iter().filter(|framework| framework.is_named_in(file)) {
                let more = (framework.more)(self, file, &links);
                links.extend(more);
            }
            links.retain(|link| !self.is_test(link.owner));
            Arc::new(links)
        })
    }

    fn links_of(&self, site: CallSite<'a>) -> Vec<Link<'a>> {
        let Some(read) = self.read(site) else { return Vec::new() };
        let (Some(reading), made) = (&read.reading, Holder::Made(site)) else { return Vec::new() };
        let Some(parent) = reading.makes.map(|_| made).or(read.receiver) else { return Vec::new() };
        // A Rust attribute belongs to its function, but takes effect whether or not that runs.
        let owner = site.decorated().filter(|inner| *inner == site.owner()).map_or(site.owner(), Place::parent);
        let link = |parent, child| Link::new(read.framework, parent, child, owner, site.get().range.clone());
        let mut links = Vec::new();
        links.extend(read.receiver.filter(|_| parent == made).map(|outer| link(outer, Child::Part(made))));
        for Addition { target, label, replaces, methods, fault } in &reading.adds {
            for child in self.children(site, target) {
                let (label, methods, fault) = (label.clone(), methods.clone(), fault.clone());
                links.push(Link { label, methods, fault, replaces: *replaces, ..link(parent, child) });
            }
        }
        links
    }

    fn children(&self, site: CallSite<'a>, target: &Target<'a>) -> Vec<Child<'a>> {
        let handler = |named: Vec<Place<'a>>| {
            let doors = |place: &Place<'a>| match place.kind() {
                Kind::Type => place.children().filter(|inner| inner.is_method()).collect(),
                _ => vec![*place],
            };
            vec![Child::Handler { doors: named.iter().flat_map(doors).collect(), named }]
        };
        match target {
            Target::Decorated => site.decorated().map(|function| handler(vec![function])).unwrap_or_default(),
            Target::Handler(file, value) => handler(self.handlers(file, value)),
            Target::Function(function) => handler(vec![*function]),
            Target::Branches(doors) => vec![Child::Handler { named: Vec::new(), doors: doors.clone() }],
            Target::Holder(holder) => vec![Child::Part(*holder)],
            Target::Parts(value) => {
                let elements = self.elements(site.file, value).into_iter();
                elements.flat_map(|(file, value)| self.parts(file, value)).map(Child::Part).collect()
            }
        }
    }

    /// A holder, or a function that is handed one, as in `register(plugin)`.
    fn parts(&self, file: &'a File, value: &'a Value) -> Vec<Holder<'a>> {
        match self.holder(file, value) {
            Some((holder, _)) => vec![holder],
            None => self.handlers(file, value).into_iter().map(Holder::Defined).collect(),
        }
    }

    /// The functions and classes that an expression hands over, inside any wrappers: `cached(View.as_view())`.
    pub fn handlers(&self, file: &'a File, value: &'a Value) -> Vec<Place<'a>> {
        self.unwrapped(file, value, DEEPEST_WRAPPER)
    }

    fn unwrapped(&self, file: &'a File, value: &'a Value, depth: usize) -> Vec<Place<'a>> {
        let Some(depth) = depth.checked_sub(1) else { return Vec::new() };
        let within = |thing: Thing<'a>| match thing {
            Thing::Defined(place) if matches!(place.kind(), Kind::Function | Kind::Type) => vec![place],
            Thing::Defined(place) if place.kind() == Kind::Variable => {
                place.get().values.iter().flat_map(|value| self.unwrapped(place.file, value, depth)).collect()
            }
            Thing::Call(site) => {
                let is_on_handler = ["as_view", "bind", "layer"].contains(&site.get().name());
                let wrapped = if is_on_handler { site.get().callee.base() } else { site.get().arguments.first() };
                wrapped.map(|value| self.unwrapped(site.file, value, depth)).unwrap_or_default()
            }
            _ => Vec::new(),
        };
        self.denote(file, value).into_iter().flat_map(within).collect()
    }

    /// The branches in a package that run when a command is called `word`.
    pub fn branches(&self, near: &'a File, word: &str, fits: impl Fn(Place<'a>) -> bool) -> Vec<Place<'a>> {
        let package = self.package(near);
        let holding = self.holding(near, word);
        let files: Vec<_> = holding.iter().copied().filter(|file| file.is_in(&package.folder)).collect();
        let named = self.affordable(&files, near).0.into_iter().flat_map(|file| file.named(word));
        named.filter(|place| place.kind() == Kind::Branch && !self.is_test(*place) && fits(*place)).collect()
    }

    /// The calls that make a package's apps.
    pub fn apps(&self, near: &'a File) -> Vec<CallSite<'a>> {
        let package = self.package(near);
        self.memos.apps.get((near.spoken(), package.folder.clone()), || {
            let makers = self.frameworks(near).into_iter().flat_map(|framework| framework.apps);
            let mut files = Vec::new();
            for maker in makers {
                let is_called =
                    |file: &&File| memchr::memmem::find(file.bytes(), format!("{maker}(").as_bytes()).is_some();
                files.extend(self.holding(near, maker).iter().copied().filter(is_called));
            }
            files.retain(|file| file.role == Role::Source && self.package(file).folder == package.folder);
            let is_app = |site: &CallSite<'a>| {
                let is_made =
                    |read: Arc<Read>| read.made().is_some_and(|made| made.makes == Some(frameworks::Role::App));
                self.frameworks(near).iter().any(|framework| framework.apps.contains(&site.get().name()))
                    && !self.is_test(site.owner())
                    && self.read(*site).is_some_and(is_made)
            };
            self.affordable(&files, near).0.into_iter().flat_map(File::calls).filter(is_app).collect()
        })
    }
}
