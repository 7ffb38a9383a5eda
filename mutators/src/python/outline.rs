//! Reduces a Python tree to scopes and units.

use super::meaning::{describe, significant_parts};
use super::shapes::{SUITES, is_docstring, lone_expression};
use crate::outline::{Outline, Scope, ScopeKind, Unit};
use crate::syntax::Node;

pub(super) fn outline(root: Node) -> Outline {
    let top = Scope { kind: ScopeKind::File, name: String::new(), range: root.range(), header: 0, units: Vec::new() };
    let mut outline = Outline { scopes: vec![top], comments: Vec::new() };
    for statement in root.children() {
        add(statement, 0, "", &mut outline);
    }
    root.walk(&mut |node| {
        outline.comments.extend((node.kind() == "comment").then(|| node.range()));
        node.text().contains("diffmut:")
    });
    outline
}

fn add(statement: Node, scope: usize, nesting: &str, outline: &mut Outline) {
    let definition = statement.field("definition").unwrap_or(statement);
    let kind = match definition.kind() {
        "function_definition" => ScopeKind::Function,
        "class_definition" => ScopeKind::Type,
        _ if is_docstring(statement) => return,
        _ => return add_clause(statement, scope, nesting, outline),
    };
    let name = [&outline.scopes[scope].name, ".", definition.field_text("name")].concat();
    let decorators = statement.children().into_iter().filter(|child| child.kind() == "decorator");
    let units: Vec<_> = decorators.map(|decorator| unit(decorator, "")).collect();
    let name = name.trim_start_matches('.').to_owned();
    outline.scopes.push(Scope { kind, name, range: definition.range(), header: units.len(), units });
    add_clause(definition, outline.scopes.len() - 1, "", outline);
}

fn add_clause(clause: Node, scope: usize, nesting: &str, outline: &mut Outline) {
    outline.scopes[scope].units.push(unit(clause, nesting));
    for suite in clause.children().into_iter().filter(|child| child.is(SUITES)) {
        if suite.kind() != "block" {
            add_clause(suite, scope, nesting, outline);
            continue;
        }
        let kind = if clause.kind() == "elif_clause" { "if_statement" } else { clause.kind() };
        let inner = format!("{nesting}/{kind}");
        for statement in suite.children() {
            add(statement, scope, &inner, outline);
        }
    }
}

fn unit(statement: Node, nesting: &str) -> Unit {
    let (mut meaning, mut tokens, mut end) = (String::new(), Vec::new(), statement.start());
    for part in significant_parts(statement).into_iter().take_while(|part| !part.is(SUITES)) {
        describe(part, &mut meaning, &mut tokens);
        end = part.end();
    }
    let target = lone_expression(statement).filter(|inner| inner.kind() == "assignment").and_then(Node::first);
    let defines = target.is_some_and(|target| target.kind() == "identifier");
    Unit { range: statement.start()..end, nesting: nesting.to_owned(), meaning, tokens, defines }
}
