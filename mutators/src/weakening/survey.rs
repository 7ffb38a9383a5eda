//! From losses to the earlier tests that they bear on, and from those to the functions that they call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::Role;
use super::losses::{Losses, Trail};
use super::sketch::{Piece, Sketch, Statement, address, is_string, names};

/// Bounds on the statements to mutate when tests changed alone: of the functions that they name, and with those that
/// these call in turn.
const MOST_DIRECT: usize = 2000;
const MOST_IN_ALL: usize = 120;
/// The same beside a change of the code: for tests that check less, and with those that only check otherwise.
const MOST_FOR_LOSSES: usize = 150;
const MOST_FOR_EDITS: usize = 40;

/// A file of the project, with the tests as they were and the code as it is.
pub struct Member {
    pub path: String,
    pub bytes: Vec<u8>,
    pub is_source: bool,
}

/// Files are parsed only once a name is looked for that they hold.
pub struct Survey {
    files: Vec<(Member, OnceLock<Option<Sketch>>)>,
}

/// Earlier tests that the new ones may not equal.
#[derive(Debug, Default)]
pub struct Doubted {
    /// By file. A file with no name is in doubt throughout.
    pub tests: BTreeMap<String, BTreeSet<String>>,
    /// For each, ever wider sets of its names, up to all.
    shrunk: Vec<Trail>,
    reworded: Vec<Trail>,
}

#[derive(Debug, Default)]
pub struct Reach {
    /// Qualified names, by file.
    pub functions: BTreeMap<String, BTreeSet<String>>,
    /// How many functions that the tests name were past the bound.
    pub left_out: usize,
    statements: usize,
}

impl Reach {
    /// Gives those that were new and within the bound, which the first is excused from.
    fn take<'a>(&mut self, functions: Vec<Found<'a>>, bound: usize) -> Vec<&'a Piece> {
        let mut taken = Vec::new();
        for (member, function) in functions {
            if self.functions.get(&member.path).is_some_and(|names| names.contains(&function.full_name)) {
                continue;
            }
            if self.statements + function.statements.len() > if self.statements == 0 { MOST_DIRECT } else { bound } {
                self.left_out += 1;
                continue;
            }
            self.functions.entry(member.path.clone()).or_default().insert(function.full_name.clone());
            self.statements += function.statements.len();
            taken.push(function);
        }
        taken
    }
}

type Found<'a> = (&'a Member, &'a Piece);

impl Survey {
    pub fn new(members: Vec<Member>) -> Self {
        Self { files: members.into_iter().map(|member| (member, OnceLock::new())).collect() }
    }

    fn sketches(&self, is_wanted: impl Fn(&Member) -> bool + Sync) -> Vec<(&Member, &Sketch)> {
        let wanted = self.files.par_iter().filter(|(member, _)| is_wanted(member));
        let sketches = wanted.filter_map(|(member, sketch)| {
            Some((member, sketch.get_or_init(|| Sketch::of(&member.path, &member.bytes, member.is_source)).as_ref()?))
        });
        sketches.collect()
    }

    fn pieces(&self, is_wanted: impl Fn(&Member) -> bool + Sync) -> Vec<Found<'_>> {
        let sketches = self.sketches(is_wanted).into_iter();
        sketches.flat_map(|(member, sketch)| sketch.pieces.iter().map(move |piece| (member, piece))).collect()
    }

    pub fn doubted(&self, losses: &Losses) -> Doubted {
        let mut lost = losses.names.clone();
        let users = |lost: &BTreeSet<String>| -> Vec<Found> {
            let uses = |(_, piece): &Found| piece.is_test_code && !names(piece.words()).is_disjoint(lost);
            self.pieces(|member| mentions(member, lost)).into_iter().filter(uses).collect()
        };
        let mut found = users(&lost);
        while extended(
            &mut lost,
            found.iter().filter(|(_, piece)| piece.role == Role::Function).map(|(_, p)| p.handle()),
        ) {
            found = users(&lost);
        }
        let hooked: BTreeSet<_> =
            found.iter().filter(|(_, piece)| piece.role == Role::Hook).map(|(member, _)| &member.path).collect();
        let is_whole = |member: &Member| {
            let path = Path::new(&member.path);
            let is_named = path.with_extension("").iter().any(|part| losses.names.contains(&*part.to_string_lossy()));
            is_named || hooked.contains(&member.path) || losses.places.iter().any(|place| path.starts_with(place))
        };
        let has_lost = |member: &Member| losses.tests.keys().any(|(path, _)| *path == member.path);
        let trail_of = |(member, test): Found| losses.tests.get(&(member.path.clone(), test.name.clone()));
        let lost = self.pieces(has_lost).into_iter().filter_map(|test| Some((test, &trail_of(test)?[..])));
        let mut doubted = Doubted::default();
        for ((member, test), trail) in found.into_iter().map(|test| (test, &[][..])).chain(lost) {
            if test.role == Role::Test {
                doubted.tests.entry(member.path.clone()).or_default().insert(test.name.clone());
                let is_reworded = losses.reworded.contains(&(member.path.clone(), test.name.clone()));
                let trails = if is_reworded { &mut doubted.reworded } else { &mut doubted.shrunk };
                trails.push([trail, &[names(test.words())]].concat());
            }
        }
        for (member, sketch) in self.sketches(is_whole) {
            let pieces = sketch.pieces.iter().filter(|piece| piece.is_test_code).flat_map(Piece::words);
            let loose = sketch.loose.iter().flat_map(|statement| &statement.words).map(String::as_str);
            if sketch.tests().next().is_some() || sketch.loose.iter().any(Statement::checks) {
                doubted.tests.insert(member.path.clone(), BTreeSet::new());
                doubted.shrunk.push(vec![names(pieces.chain(loose))]);
            }
        }
        doubted
    }

    /// The functions to mutate. `deeply` is for tests that changed alone.
    pub fn reach(&self, doubted: &Doubted, deeply: bool) -> Reach {
        let mut reach = Reach::default();
        let mut ring = self.named_by(&doubted.shrunk, doubted);
        if !deeply {
            reach.take(ring, MOST_FOR_LOSSES);
            reach.take(self.named_by(&doubted.reworded, doubted), MOST_FOR_EDITS);
            return reach;
        }
        if ring.is_empty() && !doubted.tests.is_empty() {
            // Tests that start the program name none of it.
            ring = self.called(&BTreeSet::from(["main".to_owned()]));
        }
        let (mut taken, left_out) = (reach.take(ring, MOST_DIRECT), reach.left_out);
        while !taken.is_empty() && reach.statements < MOST_IN_ALL {
            let words = taken.into_iter().flat_map(Piece::words).filter(|word| !is_string(word));
            taken = reach.take(self.called(&names(words)), MOST_IN_ALL);
        }
        Reach { left_out, ..reach }
    }

    /// The functions that these tests name, themselves or through their helpers.
    fn named_by(&self, trails: &[Trail], doubted: &Doubted) -> Vec<Found<'_>> {
        let within_sight = self.called(&trails.iter().flatten().flatten().cloned().collect());
        let mut known = BTreeSet::new();
        for trail in trails {
            let telling = trail.iter().find(|names| within_sight.iter().any(|(_, piece)| is_called(piece, names)));
            known.extend(telling.or(trail.last()).into_iter().flatten().cloned());
        }
        loop {
            let helpers = self.pieces(|member| mentions(member, &known)).into_iter().filter(|(member, piece)| {
                let is_near = || doubted.tests.contains_key(&member.path) || !member.is_source;
                piece.is_test_code && piece.role == Role::Function && known.contains(piece.handle()) && is_near()
            });
            let more = names(helpers.flat_map(|(_, helper)| helper.words()));
            if !extended(&mut known, more.iter().map(String::as_str)) {
                let mut functions = self.called(&known);
                // A constructor is named by most tests, and is the subject of few.
                functions.sort_by_key(|(_, function)| function.handle() != function.name);
                return functions;
            }
        }
    }

    fn called(&self, names: &BTreeSet<String>) -> Vec<Found<'_>> {
        let pieces = self.pieces(|member| member.is_source && mentions(member, names));
        pieces.into_iter().filter(|(_, piece)| is_called(piece, names)).collect()
    }
}

fn is_called(piece: &Piece, names: &BTreeSet<String>) -> bool {
    !piece.is_test_code && (names.contains(piece.handle()) || names.contains(&piece.name) || is_routed(piece, names))
}

/// Whether any of `more` was new.
fn extended<'a>(names: &mut BTreeSet<String>, more: impl Iterator<Item = &'a str>) -> bool {
    let before = names.len();
    names.extend(more.map(String::from));
    names.len() > before
}

fn mentions(member: &Member, names: &BTreeSet<String>) -> bool {
    let words = member.bytes.split(|&byte| byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'_');
    !names.is_empty() && words.filter_map(|word| str::from_utf8(word).ok()).any(|word| names.contains(word))
}

/// Whether the function has a route or a command's name that the tests spell.
fn is_routed(function: &Piece, names: &BTreeSet<String>) -> bool {
    let is_spelled = |route: &str, method_is_named: bool| {
        let fixed = route.split('/').filter(|part| !part.contains(['{', '<', ':']));
        let words: Vec<_> = fixed.flat_map(address).collect();
        // A route that is all parameters is told by its method.
        if words.is_empty() {
            route.contains('/') && method_is_named
        } else {
            words.iter().all(|word| names.contains(word))
        }
    };
    let is_named = |word: &str| names.contains(word);
    let decorators =
        function.statements.iter().take_while(|line| line.words.first().is_some_and(|w| w == "@" || w == "#"));
    let by_decorator = decorators.filter(|line| !line.has(&["cfg", "doc", "cfg_attr", "deprecated"])).any(|line| {
        let route = line.words.iter().find(|word| is_string(word));
        route.is_some_and(|route| is_spelled(route, line.words.iter().any(|word| is_named(word))))
    });
    // A callback goes by the call that takes it, such as `app.get(/fee)`.
    let call = function.name.split_once('(');
    by_decorator || call.is_some_and(|(method, route)| is_spelled(route, method.split('.').any(is_named)))
}
