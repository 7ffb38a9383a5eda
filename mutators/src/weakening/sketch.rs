//! A file as its tests, its functions and the statements outside them.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{Dialect, Role, Section, read};
use crate::language::Parsed;
use crate::outline::Unit;
use crate::placement::contains;

/// A longer string is data, and no route or command line.
const LONGEST_ADDRESS: usize = 120;
/// The starts of the words by which frameworks, and projects' own helpers, check something.
const CHECKING: &[&str] =
    &["assert", "expect", "raises", "warns", "should", "fail", "verify", "check", "ensure", "panic", "prop_assert"];
const TABLES: &[&str] = &["parametrize", "parameterized", "expand", "example", "each", "case", "test_case", "values"];
const CONDITIONAL_SKIPS: &[&str] = &["skipif", "skipIf", "skipUnless", "importorskip", "runIf"];
const KEYWORDS: &[&str] = &["assert", "in", "is", "not", "and", "or", "await", "let", "const", "mut", "true", "false"];
const DECLARING: &[&str] = &["const", "static", "let", "var", "mut", "pub", "export", "crate", "(", ")"];

#[derive(Default)]
pub(super) struct Sketch {
    pub pieces: Vec<Piece>,
    /// Test code outside all pieces, without imports.
    pub loose: Vec<Statement>,
    pub redefines: bool,
}

/// A test, a function or a hook, with all that is nested in it.
pub(super) struct Piece {
    pub role: Role,
    pub name: String,
    pub full_name: String,
    pub range: Range<usize>,
    pub is_test_code: bool,
    /// Where the innermost group around it starts, and what it is called.
    pub group: Option<(Range<usize>, String)>,
    pub statements: Vec<Statement>,
}

pub(super) struct Statement {
    /// Equal for two statements that mean the same. A header's leaves out the name.
    pub key: String,
    pub words: Vec<String>,
    pub defines: bool,
    pub silences: bool,
    /// The tests that a loose statement bears on.
    pub reach: Range<usize>,
}

impl Sketch {
    /// Of a source file, only the inline tests are test code.
    pub fn of(path: &str, bytes: &[u8], is_source: bool) -> Option<Self> {
        let (dialect, parsed) = read(path, bytes)?;
        Some(Self::of_parsed(dialect, &parsed, is_source))
    }

    pub fn of_parsed(dialect: &Dialect, parsed: &Parsed, is_source: bool) -> Self {
        let inline = (dialect.inline_tests)(parsed);
        let is_test_code = |range: &Range<usize>| !is_source || inline.iter().any(|(tests, _)| contains(tests, range));
        let (mut pieces, mut groups) = (Vec::<Piece>::new(), Vec::new());
        let group_at = |groups: &[(Range<usize>, String)], at: usize| {
            groups.iter().rfind(|(range, _)| range.contains(&at)).cloned()
        };
        for Section { role, name, full_name, range } in (dialect.sections)(parsed) {
            if pieces.last().is_some_and(|outer| contains(&outer.range, &range)) {
                continue;
            }
            let (is_test_code, group) = (is_test_code(&range), group_at(&groups, range.start));
            let role = if is_test_code || role == Role::Group { role } else { Role::Function };
            match role {
                Role::Group => groups.push((range, name)),
                _ => pieces.push(Piece { role, name, full_name, range, is_test_code, group, statements: Vec::new() }),
            }
        }
        let mut units: Vec<_> = parsed.outline.scopes.iter().flat_map(|scope| &scope.units).collect();
        units.sort_by_key(|unit| unit.range.start);
        let mut loose = Vec::new();
        for unit in units {
            let start = unit.range.start;
            let before = pieces.partition_point(|piece| piece.range.start <= start);
            if let Some(piece) = pieces[..before].last_mut().filter(|piece| piece.range.contains(&start)) {
                piece.statements.push(Statement::of(dialect, unit, &piece.name, piece.range.clone()));
                continue;
            }
            let group = group_at(&groups, start);
            // A module of tests whose condition was edited is test code no more.
            let shuts_group =
                || group.as_ref().is_some_and(|(range, _)| range.start == start) && (dialect.silences)(&unit.words());
            if (is_test_code(&unit.range) || shuts_group()) && !(dialect.is_import)(parsed, &unit.range) {
                let (reach, name) = group.unwrap_or((0..usize::MAX, String::new()));
                loose.push(Statement::of(dialect, unit, &name, reach));
            }
        }
        Self { pieces, loose, redefines: dialect.redefines }
    }

    pub fn tests(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|piece| piece.role == Role::Test)
    }
}

impl Piece {
    pub fn keys(&self) -> Vec<&str> {
        self.statements.iter().map(|statement| statement.key.as_str()).collect()
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.statements.iter().flat_map(|statement| &statement.words).map(String::as_str)
    }

    /// The name by which others use it. A constructor or an operator goes by its type's.
    pub fn handle(&self) -> &str {
        let implied = ["constructor", "fmt", "from_str", "from", "eq", "cmp", "partial_cmp", "add", "sub", "next"];
        let is_implied = self.name.starts_with("__") || implied.contains(&self.name.as_str());
        self.full_name.rsplit('.').nth(1).filter(|_| is_implied).unwrap_or(&self.name)
    }
}

impl Statement {
    fn of(dialect: &Dialect, unit: &Unit, owner: &str, reach: Range<usize>) -> Self {
        let words = unit.words();
        let is_own_name = |word: &&str| !owner.is_empty() && word.trim_matches(['"', '\'', '`']) == owner;
        let meaning = match words.iter().any(is_own_name) {
            true => words.iter().copied().filter(|word| !is_own_name(word)).collect::<Vec<_>>().join(" "),
            false => unit.meaning.clone(),
        };
        Self {
            key: format!("{} {meaning}", unit.nesting),
            silences: (dialect.silences)(&words),
            words: words.into_iter().map(String::from).collect(),
            defines: unit.defines,
            reach,
        }
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(&word.as_str()))
    }

    /// An assertion, or a bare call, which may be to a helper that asserts.
    pub fn checks(&self) -> bool {
        let mut words = self.words.iter().skip_while(|word| *word == "await");
        let is_bare_call = words.next().is_some_and(|name| !name.contains("print"))
            && words.next().is_some_and(|next| next == "(" || next == "!");
        is_bare_call || self.asserts()
    }

    pub fn asserts(&self) -> bool {
        let words: Vec<_> = self.words.iter().map(String::as_str).skip_while(|word| *word == "await").collect();
        let calls_check = |pair: &[&str]| {
            ["(", "!", "."].contains(&pair[1])
                && CHECKING.iter().any(|start| pair[0].trim_matches('_').starts_with(start))
        };
        matches!(words[..], ["t", next, ..] if next != "=")
            || self.has(&["assert", "should"])
            || words.windows(2).any(calls_check)
    }

    /// Whether it silences a test only on some condition, and by keeping it from running.
    pub fn only_skips_at_times(&self) -> bool {
        let in_branch = self.key.split(' ').next().is_some_and(|nesting| nesting.contains("if"));
        let by_attribute = self.has(&["cfg", "cfg_attr"]) && self.has(&["fn", "mod"]) && !self.has(&["should_panic"]);
        let by_mark = self.has(&["mark"]) && !self.has(&["skip", "xfail"]);
        self.has(CONDITIONAL_SKIPS)
            || by_attribute
            || by_mark
            || in_branch && self.has(&["skip", "skipTest", "SkipTest"])
    }

    /// The names that are neither called, nor attributes, nor keywords.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let word = |at: usize| self.words.get(at).map_or("", String::as_str);
        let stands_alone =
            move |&at: &usize| (at == 0 || word(at - 1) != ".") && !["(", "!", ":"].contains(&word(at + 1));
        let names = (0..self.words.len()).filter(stands_alone).map(word);
        names.filter(|name| name.starts_with(char::is_lowercase) && !is_string(name) && !KEYWORDS.contains(name))
    }

    /// Whether it may list a test's cases.
    pub fn is_table(&self) -> bool {
        let names_cases = self.defined_name().is_some_and(|name| name.to_lowercase().contains("case"));
        self.has(TABLES) || names_cases || self.words.first().is_some_and(|word| word == "for") && self.has(&["[", "("])
    }

    pub fn defined_name(&self) -> Option<&str> {
        let mut words = self.words.iter().map(String::as_str).skip_while(|word| DECLARING.contains(word));
        words.next().filter(|_| matches!(words.next(), Some("=" | ":")))
    }

    /// Whether `later` is this list with more entries.
    pub fn grew_into(&self, later: &Self) -> bool {
        let mut rest = later.words.iter();
        self.words.first() == later.words.first() && self.words.iter().all(|word| rest.any(|other| other == word))
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(super) fn is_string(word: &str) -> bool {
    word.contains(is_word) && !word.chars().all(is_word)
}

/// The words of a short string, such as a route or a command's name.
pub(super) fn address(string: &str) -> impl Iterator<Item = String> {
    let short = if string.len() <= LONGEST_ADDRESS { string } else { "" };
    let parts = short.split(|letter| !is_word(letter) && letter != '-').map(|part| part.trim_matches('-'));
    parts.filter(|part| !part.is_empty()).map(|part| part.replace('-', "_"))
}

/// The names in some code, and those in its short strings.
pub(super) fn names<'a>(words: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for word in words {
        match is_string(word) {
            true => names.extend(address(word)),
            false => {
                names.extend(word.starts_with(|first: char| is_word(first) && !first.is_numeric()).then(|| word.into()))
            }
        }
    }
    names.retain(|name| !name.starts_with(char::is_numeric));
    names
}
