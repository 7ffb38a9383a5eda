//! Whether a test went in by an entry point. The baseline says which tests ran a handler; their source says whether
//! they called it themselves, or through an app of their own.

use std::collections::{HashMap, HashSet};

use diffmut_mutators::references::{Call, Kind, Value};
use diffmut_runners::Test;

use super::beacons::Sightings;
use super::chains::{Chain, steps};
use super::entry::{Entry, Origin};
use super::frameworks::{Holder, Role as Made, VERBS};
use super::graph::{Graph, Memo, Place};
use super::index::{File, Role, join, upwards};
use super::survey::Function;
use super::trace::Way;
use crate::evidence::{EntryKind, MutantRecord};

/// Parts of the names in a call that sends a request, and in one that hands a parser its words.
#[rustfmt::skip]
const REQUESTS: &[&str] = &[
    "client", "oneshot", "call_service", "call_and_read", "inject", "fetch", "supertest", "reqwest", "httpx", "urlopen",
    "send_request", "agent", "server",
];
const PARSINGS: &[&str] = &[
    "invoke",
    "parse",
    "main",
    "subprocess",
    "popen",
    "spawn",
    "exec",
    "cargo_bin",
    "get_matches",
    "runner",
    "cli",
    "output",
];
const MOCKS: &[&str] = &["mock", "Mock", "patch", "monkeypatch", "mocker", "spyOn", "stub"];
const MOST_HELPERS: usize = 40;
/// So many tests show how the others enter.
const MOST_TESTS: usize = 200;

pub(super) struct Witness<'w, 'a> {
    pub graph: &'w Graph<'a>,
    pub keys: &'w HashMap<Place<'a>, u32>,
    pub sightings: &'w [Sightings],
    pub mutants: &'w [MutantRecord],
    pub code: Memo<(String, String), Vec<Place<'a>>>,
}

pub(super) enum Entered {
    Yes,
    /// With what the tests do instead.
    No(&'static str),
    Unknown(&'static str),
}

#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Through,
    Direct,
    OwnApp,
}

impl<'w, 'a> Witness<'w, 'a> {
    fn sighting(&self, place: Place<'a>) -> Option<(&'w Sightings, u32)> {
        let key = *self.keys.get(&place)?;
        Some((self.sightings.iter().find(|seen| seen.placed.contains(&key))?, key))
    }

    pub fn is_watched(&self, place: Place<'a>) -> bool {
        self.sighting(place).is_some()
    }

    fn tests(&self, place: Place<'a>) -> &'w [Test] {
        self.sighting(place).and_then(|(seen, key)| seen.tests.get(&key)).map_or(&[], Vec::as_slice)
    }

    fn strayed(&self, place: Place<'a>) -> bool {
        self.sighting(place).is_some_and(|(seen, key)| seen.strays.contains(&key))
    }

    fn ran(&self, place: Place<'a>) -> bool {
        self.strayed(place) || !self.tests(place).is_empty()
    }

    /// The first way that a test took to a function.
    pub fn way_taken<'f>(&self, function: &'f Function<'a>) -> Option<&'f Way<'a>> {
        let running: HashSet<_> = self.tests(function.place).iter().map(|test| &test.id).collect();
        function.trace.ways.iter().find(|way| {
            let is_on_load = way.entry.kind == EntryKind::Export && way.steps[0].index == 0;
            let entering =
                way.doors().into_iter().flat_map(|door| self.tests(door)).filter(|test| running.contains(&test.id));
            is_on_load && self.ran(function.place)
                || way.doors().into_iter().any(|door| self.strayed(door)) && self.strayed(function.place)
                || entering.take(MOST_TESTS).any(|test| self.manner(test, &way.entry) == Manner::Through)
        })
    }

    /// A test that runs a function without naming it, or anything that uses it, has found a way that was missed.
    pub fn unnamed_run(&self, function: &Function<'a>) -> Option<String> {
        let names: Vec<_> = function.trace.visited.iter().flat_map(|place| place.lineage()).map(Place::name).collect();
        let is_named = |code: &[Place<'a>]| {
            let mut aliases =
                code.iter().flat_map(|part| part.file.top().children()).flat_map(|import| &import.get().values);
            let is_ours = |value: &Value| value.name().is_some_and(|name| names.contains(&name));
            mentions(&with_surroundings(code)).any(|(_, value)| is_ours(value)) || aliases.any(is_ours)
        };
        let tests = self.tests(function.place).iter().take(MOST_TESTS).filter(|_| function.trace.dead_link.is_none());
        let test = tests
            .into_iter()
            .find(|test| Some(self.code_of(test)).is_some_and(|code| !code.is_empty() && !is_named(&code)))?;
        Some(format!("{} runs it without naming it", test.name))
    }

    pub fn entered(&self, entry: &Entry<'a>) -> Entered {
        let doors = entry.doors();
        let manners: Vec<_> = doors
            .iter()
            .flat_map(|door| self.tests(*door))
            .take(MOST_TESTS)
            .map(|test| self.manner(test, entry))
            .collect();
        let is_class = entry.handlers.iter().any(|handler| handler.kind() == Kind::Type);
        match entry.origin {
            _ if manners.contains(&Manner::Through) || doors.iter().any(|door| self.strayed(*door)) => Entered::Yes,
            Origin::Export | Origin::Declared => Entered::Yes,
            Origin::Program if doors.is_empty() => Entered::Yes,
            Origin::Script => Entered::Unknown("no test runs it"),
            _ if doors.is_empty() => Entered::Unknown("the code that handles it was not found"),
            _ if !doors.iter().all(|door| self.is_watched(*door)) => {
                Entered::Unknown("this run did not record what the tests enter")
            }
            Origin::FileRoute if !manners.is_empty() => {
                Entered::Unknown("tests call its handler, and none starts the framework")
            }
            _ if manners.contains(&Manner::OwnApp) => {
                Entered::No("tests only reach it through an app that they assemble")
            }
            _ if !manners.is_empty() => Entered::No("tests only call its handler directly"),
            _ if is_class && !doors.iter().any(|door| VERBS.contains(&door.name())) => {
                Entered::Unknown("its class inherits its handlers")
            }
            _ if doors.iter().any(|door| self.has_kill(*door)) => {
                Entered::Unknown("a test runs it in a process that reports nothing")
            }
            _ if self.is_bypassed(entry) => Entered::Unknown("a test may enter it with its handler replaced"),
            _ => Entered::No("no test runs its handler"),
        }
    }

    fn has_kill(&self, door: Place<'a>) -> bool {
        let lines = door.skeleton().source.lines_of(&door.get().range);
        let is_inside = |mutant: &&MutantRecord| {
            mutant.file == door.file.path && mutant.line > door.line() && lines.contains(&mutant.line)
        };
        door.index > 0 && self.mutants.iter().filter(is_inside).any(|mutant| mutant.status.is_caught())
    }

    /// Whether a test may use the real parser or router without running the door.
    fn is_bypassed(&self, entry: &Entry<'a>) -> bool {
        let Origin::Registered(_, label) = &entry.origin else {
            let tests = self.sightings.iter().flat_map(|seen| seen.tests.values().flatten()).take(MOST_TESTS);
            return entry.kind == EntryKind::Cli
                && tests.into_iter().any(|test| uses_way_in(&self.code_of(test), entry));
        };
        let word = label.split('/').rfind(|part| part.starts_with(char::is_alphabetic)).unwrap_or(label);
        let is_test = |file: &File| file.role == Role::Test && file.language == entry.file.language;
        let holds_word = |file: &File| {
            file.skeleton().texts.iter().any(|text| text.text.split([' ', '/', '?']).any(|part| part == word))
        };
        self.graph.index.holding(word, is_test).into_iter().any(|file| file.has_any(MOCKS) && holds_word(file))
    }

    fn manner(&self, test: &Test, entry: &Entry<'a>) -> Manner {
        if !matches!(entry.origin, Origin::Registered(..) | Origin::FileRoute) {
            return Manner::Through;
        }
        let code = self.code_of(test);
        match &entry.origin {
            Origin::Registered(chain, _) if self.assembles(&with_surroundings(&code), chain, entry) => Manner::OwnApp,
            _ if self.names_any(&code, &entry.handlers) && !uses_way_in(&code, entry) => Manner::Direct,
            _ => Manner::Through,
        }
    }

    fn names_any(&self, code: &[Place<'a>], wanted: &[Place<'a>]) -> bool {
        mentions(code).any(|(file, value)| self.graph.places(file, value).iter().any(|place| wanted.contains(place)))
    }

    /// Whether test code makes an app of the framework, gives it the route or a router of it, and never names the real one.
    fn assembles(&self, code: &[Place<'a>], chain: &Chain<'a>, entry: &Entry<'a>) -> bool {
        let makes = |site| {
            self.graph.read(site).is_some_and(|read| {
                std::ptr::eq(read.framework, chain.framework)
                    && read.made().is_some_and(|made| made.makes == Some(Made::App) || !chain.anchored)
            })
        };
        let calls = code.iter().flat_map(|part| part.file.calls().filter(move |site| site.owner() == *part));
        if entry.kind != EntryKind::Http || !calls.into_iter().any(makes) {
            return false;
        }
        let names = |holder: &Holder<'a>| {
            let around = if let Holder::Made(site) = holder {
                site.owner().lineage().filter(|it| it.index > 0).collect()
            } else {
                Vec::new()
            };
            [self.graph.names(*holder), around].concat()
        };
        let is_real = |(at, holder): &(usize, &Holder)| {
            *at == 0 || chain.framework.configures && matches!(holder, Holder::Defined(_))
        };
        let (real, parts): (Vec<_>, Vec<_>) = chain.holders.iter().enumerate().partition(is_real);
        let [real, parts] =
            [real, parts].map(|holders| holders.into_iter().flat_map(|(_, holder)| names(holder)).collect::<Vec<_>>());
        !self.names_any(code, &real) && self.names_any(code, &[parts, entry.handlers.clone()].concat())
    }

    /// A test's function with the helpers and fixtures that it uses; nothing if it was not found.
    fn code_of(&self, test: &Test) -> Vec<Place<'a>> {
        self.code.get((test.file.clone(), test.function.clone()), || {
            let mut code = Vec::from_iter(self.function_of(test));
            let mut next = 0;
            while let Some(&part) = code.get(next).filter(|_| next < MOST_HELPERS) {
                next += 1;
                let named =
                    mentions(&[part]).flat_map(|(file, value)| self.graph.places(file, value)).collect::<Vec<_>>();
                let inner = part.children().flat_map(|child| match child.kind() {
                    Kind::Parameter => self.fixtures(child),
                    Kind::Function | Kind::Branch | Kind::Type => vec![child],
                    _ => Vec::new(),
                });
                for more in
                    named.into_iter().filter(|it| it.kind() == Kind::Function && self.graph.is_test(*it)).chain(inner)
                {
                    code.extend((!code.contains(&more)).then_some(more));
                }
            }
            code
        })
    }

    fn fixtures(&self, parameter: Place<'a>) -> Vec<Place<'a>> {
        let shared =
            upwards(parameter.file.folder()).filter_map(|folder| self.graph.index.get(&join(folder, "conftest.py")));
        let files = [parameter.file].into_iter().chain(shared).filter(|file| file.language == parameter.file.language);
        let mut found = files.flat_map(|file| file.named(parameter.name()));
        found.find(|place| place.kind() == Kind::Function && place.decorators().next().is_some()).into_iter().collect()
    }

    /// The function whose name or title ends the test's name.
    fn function_of(&self, test: &Test) -> Option<Place<'a>> {
        let own = self.graph.index.get(&test.file)?;
        // A Rust test gives the file at which its crate starts.
        let last = test.function.rsplit([':', ' ']).next()?;
        let others = if own.dialect().is_dynamic() {
            Vec::new()
        } else {
            self.graph.index.holding(last, |file| file.language == own.language && file.is_in(own.folder()))
        };
        let fit = |place: &Place<'a>| {
            let outer = place.lineage().map(Place::name).chain([place.file.import_name()]);
            (place.name().len(), outer.filter(|name| test.function.contains(name)).count())
        };
        let is_it = |place: &Place<'a>| {
            let is_whole = |before: &str| !before.ends_with(|letter: char| letter.is_alphanumeric() || letter == '_');
            place.kind() == Kind::Function
                && !place.name().is_empty()
                && test.function.strip_suffix(place.name()).is_some_and(is_whole)
        };
        [own]
            .into_iter()
            .chain(others)
            .flat_map(File::places)
            .filter(is_it)
            .filter(|place| self.graph.is_test(*place))
            .max_by_key(fit)
    }
}

/// With the code that sets a test up without being named: what holds it, and hooks such as `setUp` and `beforeEach`.
fn with_surroundings<'a>(code: &[Place<'a>]) -> Vec<Place<'a>> {
    let mut all = code.to_vec();
    for outer in code
        .iter()
        .flat_map(|part| part.lineage().skip(1))
        .filter(|outer| outer.file.role == Role::Test || outer.get().test)
    {
        let is_set_up = |inner: &Place| {
            let is_hook = inner.name().is_empty() || inner.name().to_lowercase().replace('_', "").starts_with("setup");
            inner.kind() == Kind::Variable || inner.kind() == Kind::Function && is_hook
        };
        for more in [outer].into_iter().chain(outer.children().filter(is_set_up)) {
            all.extend((!all.contains(&more)).then_some(more));
        }
    }
    all
}

fn mentions<'c, 'a>(code: &'c [Place<'a>]) -> impl Iterator<Item = (&'a File, &'a Value)> + use<'c, 'a> {
    let own = |part: Place<'a>| part.skeleton().mentions.iter().filter(move |mention| mention.owner == part.index);
    code.iter().flat_map(move |part| own(*part).map(|mention| (part.file, &mention.value)))
}

/// Whether test code sends a request, or hands a parser its words.
fn uses_way_in(code: &[Place], entry: &Entry) -> bool {
    let is_way_in = |file: &File, call: &Call| {
        let names: Vec<_> = steps(file, &call.callee).filter_map(Value::name).map(str::to_lowercase).collect();
        let has = |parts: &[&str]| names.iter().any(|name| parts.iter().any(|part| name.contains(part)));
        let is_handler = entry.handlers.iter().any(|handler| handler.name() == call.name());
        let takes_path = call
            .arguments
            .first()
            .is_some_and(|first| first.prefix().starts_with('/') || first.prefix().starts_with("http"));
        match entry.kind {
            EntryKind::Cli => {
                // `Namespace(…)` and `Cli::Quote(…)` make what a parser would have.
                let makes_value = call.name().starts_with(char::is_uppercase) && call.name() != "Popen";
                has(PARSINGS) && !is_handler && !makes_value && call.name() != "callback"
            }
            _ => {
                has(REQUESTS)
                    || takes_path
                        && (VERBS.contains(&call.name()) || call.name() == "request")
                        && !has(&["factory", "rf"])
            }
        }
    };
    code.iter()
        .any(|part| part.skeleton().calls.iter().any(|call| call.owner == part.index && is_way_in(part.file, call)))
}
