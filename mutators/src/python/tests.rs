//! How pytest and unittest find, skip and surround tests.

use super::shapes::decorators;
use crate::language::Parsed;
use crate::outline::{Scope, ScopeKind};
use crate::syntax::Node;
use crate::weakening::{Dialect, Role, Section};

const SILENCING: &[&str] = &[
    "skip",
    "skipif",
    "skipIf",
    "skipUnless",
    "skipTest",
    "SkipTest",
    "importorskip",
    "xfail",
    "expectedFailure",
    "__test__",
    "collect_ignore",
    "collect_ignore_glob",
    "pytest_collection_modifyitems",
    "pytest_ignore_collect",
    "pytest_runtest_makereport",
    "patch",
    "setattr",
];
const HOOKS: &[&str] = &["setup", "teardown", "asyncsetup", "asyncteardown", "pytest_"];

pub(crate) const DIALECT: Dialect = Dialect {
    sections: |file| file.outline.scopes.iter().skip(1).map(|scope| section(file, scope)).collect(),
    inline_tests: |_| Vec::new(),
    silences,
    is_import: |file, range| ["import ", "from "].iter().any(|word| file.source.text[range.start..].starts_with(word)),
    redefines: true,
};

fn section(file: &Parsed, scope: &Scope) -> Section {
    let (name, definition) = (scope.short_name(), Node::at(file, &scope.range));
    let is_autouse = scope.units[..scope.header].iter().any(|decorator| decorator.words().contains(&"autouse"));
    let is_fixture = decorators(definition).contains(&"fixture");
    let role = match scope.kind {
        ScopeKind::Function if name.starts_with("test") && !is_fixture && is_collected(definition) => Role::Test,
        ScopeKind::Function if is_autouse => Role::Hook,
        ScopeKind::Function if !is_fixture && HOOKS.iter().any(|hook| is_hook(name, hook)) => Role::Hook,
        ScopeKind::Function => Role::Function,
        ScopeKind::Type | ScopeKind::File => Role::Group,
    };
    let range = scope.units[0].range.start..scope.range.end;
    Section { role, name: name.into(), full_name: scope.name.clone(), range }
}

fn is_hook(name: &str, start: &str) -> bool {
    let ends = ["", "class", "module", "method", "function", "testdata"];
    let rest = name.to_lowercase().strip_prefix(start).map(|rest| rest.replace('_', ""));
    rest.is_some_and(|rest| start.ends_with('_') || ends.contains(&rest.as_str()))
}

/// A class is collected by its name or by its bases; a mixin's tests run in its heirs.
fn is_collected(function: Node) -> bool {
    function.lineage().filter(|outer| outer.kind() == "class_definition").all(|class| {
        let name = class.field_text("name");
        name.starts_with("Test")
            || name.contains("Mixin")
            || name.contains("Base")
            || class.field("superclasses").is_some()
    })
}

fn silences(words: &[&str]) -> bool {
    // The settings may deselect any mark.
    let is_mark =
        |pair: &[&str]| pair[0] == "mark" && !["parametrize", "asyncio", "anyio", "usefixtures"].contains(&pair[2]);
    matches!(words, ["return"] | ["return", "None"])
        || words.iter().any(|word| SILENCING.contains(word))
        || words.windows(3).any(is_mark)
}
