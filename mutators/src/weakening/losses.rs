//! Compares test code with its earlier self. Additions, new names and moves are no loss.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::Role;
use super::sketch::{Piece, Sketch, Statement, names};
use crate::changes::diff;
use crate::placement::contains;

/// Stand-ins only silence the test that sets them up.
const MOCKING: &[&str] = &["patch", "mock", "spyOn", "setattr", "stub"];
const FOCUSING: &[&str] = &["only", "fit", "fdescribe"];

/// A changed file that holds, or held, test code.
pub struct TestChange<'a> {
    /// Where its earlier tests belong.
    pub old_path: &'a str,
    pub new_path: &'a str,
    pub old: Option<&'a [u8]>,
    pub new: Option<&'a [u8]>,
    /// Whether its tests lie among source code.
    pub is_source: bool,
}

/// A file, and a test in it.
pub type TestName = (String, String);
/// Ever wider sets of names, of which the first that holds a function says what a lost assertion was about.
pub(super) type Trail = Vec<BTreeSet<String>>;

/// What may check less than it did.
#[derive(Debug, Default)]
pub struct Losses {
    pub tests: BTreeMap<TestName, Trail>,
    /// Those of `tests` that have as many assertions and cases as before.
    pub reworded: BTreeSet<TestName>,
    /// Tests that have lost nothing if their heirs, named second, still run here.
    pub unless_run: Vec<(TestName, TestName)>,
    /// Helpers, tables, data files and modules, which bear on the tests that name them or are named so.
    pub names: BTreeSet<String>,
    /// Files and folders, all of whose tests are in doubt.
    pub places: BTreeSet<String>,
    /// Files that now single out some tests, for which some runners drop all other files.
    pub singled_out: BTreeSet<String>,
}

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.names.is_empty() && self.places.is_empty()
    }
}

struct Version<'a> {
    path: &'a str,
    sketch: Sketch,
}

/// Unless `strictly`, an edit counts only in an assertion or a table of cases.
pub fn losses(files: &[TestChange], strictly: bool) -> Losses {
    let version = |file: &TestChange, path, bytes: Option<&[u8]>| {
        let sketch = bytes.and_then(|bytes| Sketch::of(path, bytes, file.is_source));
        Version { path, sketch: sketch.unwrap_or_default() }
    };
    let versions: Vec<_> = (files.par_iter())
        .map(|file| rayon::join(|| version(file, file.old_path, file.old), || version(file, file.new_path, file.new)))
        .collect();
    let (mut bodies, mut loose) = (HashMap::<_, Vec<_>>::new(), HashMap::<&str, usize>::new());
    for (_, new) in &versions {
        live(&new.sketch).for_each(|piece| bodies.entry(piece.keys()).or_default().push((new, piece)));
        new.sketch.loose.iter().for_each(|statement| *loose.entry(&statement.key).or_default() += 1);
    }
    let mut losses = Losses::default();
    for (old, new) in &versions {
        let mut namesakes = HashMap::<_, Vec<_>>::new();
        live(&new.sketch).for_each(|piece| namesakes.entry(&piece.full_name).or_default().push((new, piece)));
        for piece in live(&old.sketch) {
            let twins = bodies.get(&piece.keys()).into_iter().flatten().copied();
            // Tests do not say which helper they mean, so a helper's heir has its name.
            let twins = twins.filter(|(_, twin)| piece.role == Role::Test || twin.name == piece.name);
            let heirs = namesakes.get(&piece.full_name).into_iter().flatten().copied().chain(twins);
            let (mut kept, mut conditionally, mut trail) = (false, None, Vec::new());
            for (version, heir) in heirs.filter(|(version, heir)| runs_alike((old, piece), (version, heir))) {
                let lost: Vec<_> = lost(piece, heir).filter(|old| strictly || old.checks() || old.is_table()).collect();
                let earlier = silencers(&old.sketch, piece);
                let gained = gained(silencers(&version.sketch, heir), &earlier);
                kept |= lost.is_empty() && gained.is_empty();
                if lost.is_empty() && piece.role == Role::Test && gained.iter().all(|new| new.only_skips_at_times()) {
                    conditionally = Some((version.path, heir));
                } else if gained.is_empty() && !strictly {
                    trail = sources_of(&lost, piece);
                    let test = (old.path.to_owned(), piece.name.clone());
                    losses.reworded.extend(checks_as_much(piece, heir).then_some(test));
                }
            }
            let test = (old.path.to_owned(), piece.name.clone());
            match conditionally {
                _ if kept => {}
                Some((path, heir)) => losses.unless_run.push((test, (path.into(), heir.name.clone()))),
                None if piece.role == Role::Test => {
                    _ = losses.tests.entry(test).and_modify(Vec::clear).or_insert(trail)
                }
                None => losses.add_helper(old, piece, strictly),
            }
        }
        for statement in &old.sketch.loose {
            let kept = loose.get_mut(&*statement.key).filter(|left| **left > 0).map(|left| *left -= 1).is_some();
            let grew = || {
                let mut later = new.sketch.loose.iter().filter(|later| !later.silences);
                later.any(|later| {
                    later.words.ends_with(&statement.words) || statement.defines && statement.grew_into(later)
                })
            };
            if !kept && !grew() && !statement.silences {
                losses.add_loose(old, statement, strictly);
            }
        }
        let all = 0..usize::MAX;
        let silenced = gained(surroundings(&new.sketch, &all), &surroundings(&old.sketch, &all));
        losses.singled_out.extend(silenced.iter().any(|statement| statement.has(FOCUSING)).then(|| new.path.into()));
        if is_shared(new.path) && !silenced.is_empty() {
            losses.add_place(new.path);
        }
    }
    losses
}

/// Test code that no later definition of the same name replaces.
fn live(sketch: &Sketch) -> impl Iterator<Item = &Piece> {
    let last: HashMap<_, _> = sketch.pieces.iter().map(|piece| (&piece.full_name, piece.range.start)).collect();
    let stands = move |piece: &&Piece| last[&piece.full_name] == piece.range.start || !sketch.redefines;
    sketch.pieces.iter().filter(|piece| piece.is_test_code).filter(stands)
}

fn runs_alike((old, piece): (&Version, &Piece), (new, heir): (&Version, &Piece)) -> bool {
    heir.role == piece.role && (piece.role == Role::Function || is_found_alike(old.path, new.path))
}

fn checks_as_much(piece: &Piece, heir: &Piece) -> bool {
    let checks = |piece: &Piece| piece.statements.iter().filter(|statement| statement.checks()).count();
    let cases = |piece: &Piece| -> usize {
        let tables = piece.statements.iter().filter(|statement| statement.is_table() && !statement.asserts());
        tables.map(|table| table.words.len()).sum()
    };
    checks(heir) >= checks(piece) && cases(heir) >= cases(piece)
}

fn silencers<'a>(sketch: &'a Sketch, piece: &'a Piece) -> Vec<&'a Statement> {
    let around = (piece.role == Role::Test).then(|| surroundings(sketch, &piece.range));
    piece.statements.iter().filter(|statement| statement.silences).chain(around.into_iter().flatten()).collect()
}

fn gained<'a>(mut present: Vec<&'a Statement>, earlier: &[&Statement]) -> Vec<&'a Statement> {
    for old in earlier {
        present.iter().position(|new| new.key == old.key).map(|at| present.remove(at));
    }
    present
}

/// The names in lost assertions and in the statements that share their variables, then in those one step further.
fn sources_of(lost: &[&Statement], test: &Piece) -> Trail {
    let mut trail = Trail::new();
    let mut taken = lost.to_vec();
    while !lost.iter().any(|statement| statement.is_table()) {
        let variables: BTreeSet<_> = taken.iter().flat_map(|statement| statement.variables()).collect();
        let shares = |other: &&Statement| other.variables().any(|name| variables.contains(name));
        taken = test.statements.iter().skip(1).filter(shares).chain(lost.iter().copied()).collect();
        let step = names(taken.iter().flat_map(|statement| &statement.words).map(String::as_str));
        if trail.last() == Some(&step) {
            break;
        }
        trail.push(step);
    }
    trail
}

fn lost<'a>(piece: &'a Piece, heir: &'a Piece) -> impl Iterator<Item = &'a Statement> {
    diff(&piece.keys(), &heir.keys()).into_iter().flat_map(move |(_, removed, added)| {
        let grew = move |old: &Statement| heir.statements[added.clone()].iter().any(|later| old.grew_into(later));
        piece.statements[removed].iter().filter(move |old| old.asserts() || !old.is_table() || !grew(old))
    })
}

/// What may silence the tests in a range from outside them.
fn surroundings<'a>(sketch: &'a Sketch, range: &Range<usize>) -> Vec<&'a Statement> {
    let hooks = sketch.pieces.iter().filter(|piece| piece.role == Role::Hook);
    let hooks = hooks.filter(|hook| hook.group.as_ref().is_none_or(|(group, _)| contains(group, range)));
    let loose = sketch.loose.iter().filter(|statement| contains(&statement.reach, range));
    let near = loose.chain(hooks.flat_map(|hook| &hook.statements));
    let near = near.filter(|statement| statement.silences && !statement.has(MOCKING));
    // To single out some tests silences all others.
    let everywhere = sketch.tests().flat_map(|test| test.statements.first()).chain(&sketch.loose);
    let focused = everywhere.filter(|statement| statement.silences && statement.has(FOCUSING));
    near.chain(focused).collect()
}

/// Whether a runner that finds one file's tests is sure to find the other's.
fn is_found_alike(old: &str, new: &str) -> bool {
    let form = |path: &str| {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let marks = ["_test.", ".test.", ".spec."].map(|mark| name.contains(mark));
        // A module is found by its declaration, and a hidden or private file not at all.
        let by_place = !folder.split('/').any(|part| part == "src") || marks.contains(&true);
        by_place.then(|| (folder.to_owned(), name.starts_with("test_"), name.starts_with(['_', '.']), marks))
    };
    old == new || form(old).is_some() && form(old) == form(new)
}

/// A file whose hooks bear on all the tests in its folder.
fn is_shared(path: &str) -> bool {
    Path::new(path).ends_with("conftest.py")
}

impl Losses {
    fn add_helper(&mut self, file: &Version, piece: &Piece, strictly: bool) {
        let asserts = strictly || piece.statements.iter().any(Statement::checks);
        match piece.role {
            Role::Hook if asserts && is_shared(file.path) => self.add_place(file.path),
            Role::Hook if asserts => self.add_within(file, &piece.group.clone().map_or(0..usize::MAX, |(all, _)| all)),
            Role::Function if asserts => _ = self.names.insert(piece.handle().into()),
            _ => {}
        }
    }

    fn add_loose(&mut self, file: &Version, statement: &Statement, strictly: bool) {
        let declared =
            statement.words.iter().skip_while(|word| *word != "mod").nth(1).filter(|_| statement.has(&[";"]));
        match (declared, statement.defined_name()) {
            (Some(module), _) => _ = self.names.insert(module.clone()),
            (_, Some(name)) if strictly || statement.has(&["["]) => _ = self.names.insert(name.into()),
            (_, Some(_)) => {}
            // A macro or a loop may have declared tests that have no definition of their own.
            _ if (strictly || statement.checks()) && (statement.reach.end == usize::MAX || statement.has(&["!"])) => {
                _ = self.places.insert(file.path.into())
            }
            _ if strictly || statement.checks() || statement.has(&["class"]) => self.add_within(file, &statement.reach),
            _ => {}
        }
    }

    fn add_within(&mut self, file: &Version, range: &Range<usize>) {
        let tests = file.sketch.tests().filter(|test| contains(range, &test.range));
        self.tests.extend(tests.map(|test| ((file.path.to_owned(), test.name.clone()), Trail::new())));
    }

    fn add_place(&mut self, shared_file: &str) {
        self.places.insert(shared_file.rsplit_once('/').map_or("", |(folder, _)| folder).into());
    }
}
