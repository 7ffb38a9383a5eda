//! How Rust marks, ignores and places tests.

use super::facts;
use super::facts::Function;
use crate::language::Parsed;
use crate::placement::contains;
use crate::weakening::{Dialect, Role, Section};

pub(crate) const DIALECT: Dialect = Dialect {
    sections,
    inline_tests: |file| facts(file).test_items.clone(),
    silences,
    is_import: |file, range| facts(file).noise.iter().any(|(item, rule)| *rule == "import" && contains(item, range)),
    redefines: false,
};

fn sections(file: &Parsed) -> Vec<Section> {
    let module = |(range, name): (_, String)| Section { role: Role::Group, full_name: name.clone(), name, range };
    let modules = facts(file).modules.iter().cloned().map(module);
    let mut sections: Vec<_> = facts(file).functions.iter().map(section).chain(modules).collect();
    sections.sort_by_key(|section| section.range.start);
    sections
}

fn section(function: &Function) -> Section {
    let name = function.name.rsplit('.').next().unwrap_or_default();
    let role = match () {
        () if function.is_test => Role::Test,
        // A test program with a harness of its own.
        () if function.name == "main" => Role::Hook,
        () => Role::Function,
    };
    Section { role, name: name.into(), full_name: function.name.clone(), range: function.range.clone() }
}

fn silences(words: &[&str]) -> bool {
    let is_attribute = |attribute: &[&str]| match attribute {
        ["[", "cfg", "(", "test", ")", ..] => false,
        ["[", name, ..] => ["ignore", "cfg", "cfg_attr", "should_panic"].contains(name),
        _ => false,
    };
    matches!(words, ["return"] | ["return", ";"] | ["return", "Ok", "(", "(", ")", ")", ..])
        || (1..words.len()).any(|at| ["#", "!"].contains(&words[at - 1]) && is_attribute(&words[at..]))
}
