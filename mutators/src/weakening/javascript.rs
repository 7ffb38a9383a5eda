//! How Vitest, Jest, Mocha and `node:test` declare, skip and surround tests.

use super::{Dialect, Role, Section};
use crate::javascript::shapes::{FUNCTIONS, STRINGS, arguments, callee};
use crate::language::Parsed;
use crate::outline::{Scope, ScopeKind};
use crate::placement::contains;
use crate::syntax::Node;

const ROLES: &[(Role, &[&str])] = &[
    (Role::Test, &["it", "test", "specify", "xit", "xtest", "fit"]),
    (Role::Group, &["describe", "suite", "context", "xdescribe", "fdescribe"]),
    (Role::Hook, &["before", "beforeEach", "beforeAll", "after", "afterEach", "afterAll", "setup", "teardown"]),
];
const SILENCING: &[&str] = &[
    "skip",
    "skipIf",
    "runIf",
    "todo",
    "only",
    "fails",
    "failing",
    "xit",
    "xtest",
    "xdescribe",
    "fit",
    "fdescribe",
    "mock",
    "spyOn",
    "stub",
];
/// A callback that defines this many functions is a module's factory.
const FACTORY: usize = 4;

pub(super) const DIALECT: Dialect = Dialect {
    sections,
    inline_tests: |_| Vec::new(),
    silences: |words| words == ["return"] || words.iter().any(|word| SILENCING.contains(word)),
    is_import: |file, range| {
        let text = &file.source.text[range.clone()];
        text.starts_with("import") || text.contains("= require(")
    },
    redefines: false,
};

fn sections(file: &Parsed) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    Node::top(file).walk(&mut |node| {
        let Some((role, name)) = declared(node) else { return true };
        let range = node.lineage().find(|outer| outer.kind().ends_with("_statement")).unwrap_or(node).range();
        let group = sections.iter().rfind(|outer| contains(&outer.range, &range)).map_or("", |outer| &outer.full_name);
        sections.push(Section { role, full_name: format!("{group} {name}"), name, range });
        role == Role::Group
    });
    let scopes = &file.outline.scopes[1..];
    let definition = |(at, scope): (usize, &Scope)| {
        let is_factory =
            scope.name.ends_with(')') && scopes.get(at + FACTORY).is_some_and(|s| contains(&scope.range, &s.range));
        let next = sections.partition_point(|section| section.range.start < scope.range.start);
        let declares_tests = sections.get(next).is_some_and(|section| contains(&scope.range, &section.range));
        let role = if scope.kind == ScopeKind::Type { Role::Group } else { Role::Function };
        let name = if scope.name.ends_with(')') { &scope.name } else { scope.short_name() };
        let range = scope.units.first()?.range.start.min(scope.range.start)..scope.range.end;
        (!is_factory && !declares_tests).then(|| Section {
            role,
            name: name.into(),
            full_name: scope.name.clone(),
            range,
        })
    };
    let definitions: Vec<_> = scopes.iter().enumerate().filter_map(definition).collect();
    sections.extend(definitions);
    sections.sort_by_key(|section| (section.range.start, std::cmp::Reverse(section.range.end)));
    sections
}

/// What a call such as `it.each(cases)("title", body)` declares. In a title, `$` starts what is not known.
fn declared(call: Node) -> Option<(Role, String)> {
    let chain = |link: &Node<'_>| link.is(&["call_expression", "member_expression"]);
    let links: Vec<_> = std::iter::successors(callee(call).filter(|_| call.kind() == "call_expression"), |link| {
        link.field("object").or_else(|| callee(*link)).filter(|_| chain(link))
    })
    .collect();
    let is_member = |name: &&str| links.iter().any(|link| link.field_text("property") == *name);
    let root = links.last()?.text();
    let by_member = ROLES.iter().find(|(_, names)| ["t", "tap", "test"].contains(&root) && names.iter().any(is_member));
    let (role, _) = by_member.or_else(|| ROLES.iter().find(|(_, names)| names.contains(&root)))?;
    let arguments = arguments(call);
    let title =
        arguments.first().filter(|first| first.is(STRINGS)).map(|title| &title.text()[1..title.text().len() - 1]);
    let has_body = arguments.iter().any(|argument| argument.is(FUNCTIONS)) || title.is_some() && arguments.len() > 1;
    has_body.then(|| (*role, title.unwrap_or("$").replace('\\', "$")))
}
