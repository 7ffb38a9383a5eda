//! Code that declares and does not compute: imports, export lists, types, assertions and tests.

use crate::javascript::shapes::{
    TYPES, arguments, bare, binding, calls, condition, has_keyword, is_text, last_name, lone_expression, receiver,
    root, statements,
};
use crate::syntax::Node;

const NEVER_CALLED: &[&str] = &[
    "absurd",
    "assertExhaustive",
    "assertNever",
    "assertUnreachable",
    "exhaustiveCheck",
    "exhaustiveSwitchError",
    "unreachable",
];

/// An import in any form, or the fallback for one that fails.
pub(super) fn import(node: Node) -> bool {
    let loads = |statement: &Node| {
        let values = statement.children().into_iter().map(|part| binding(part).map_or(part, |(_, value)| value));
        values.into_iter().any(is_module)
    };
    let is_fallback = || {
        let attempt = node.parent().and_then(|attempt| attempt.field("body")).map(statements).unwrap_or_default();
        matches!(&attempt[..], [only] if loads(only))
    };
    match node.kind() {
        "import_statement" | "import_alias" => true,
        "catch_clause" => is_fallback(),
        "expression_statement" => lone_expression(node).is_some_and(is_module),
        _ => is_module(node),
    }
}

/// `require('a').b`, `await import('a')` and the like, but not a call to what they give.
fn is_module(node: Node) -> bool {
    let node = bare(node);
    match node.kind() {
        "member_expression" | "await_expression" => node.first().is_some_and(is_module),
        "call_expression" => match receiver(node).map(Node::text) {
            None => {
                let is_named = || arguments(node).first().is_some_and(|name| !name.holds(&["identifier"]));
                (calls(node, &["require", "import"]) && is_named()) || calls(node, &["createRequire"])
            }
            Some("vi" | "jest") => true,
            Some(_) => false,
        },
        _ => false,
    }
}

pub(super) fn export_list(node: Node) -> bool {
    let is_exports = |target: Node| target.text().starts_with("module.exports") || root(target).text() == "exports";
    match node.kind() {
        "export_statement" => node.field("declaration").is_none() && node.field("value").is_none_or(only_names),
        "assignment_expression" => binding(node).is_some_and(|(target, value)| is_exports(target) && only_names(value)),
        "pair" | "shorthand_property_identifier" | "spread_element" => {
            let target = node.lineage().nth(2).and_then(binding).map(|(target, _)| target);
            target.is_some_and(|target| target.text() == "module.exports") && only_names(node)
        }
        "expression_statement" => node.text().starts_with("Object.defineProperty(exports,"),
        _ => false,
    }
}

fn only_names(value: Node) -> bool {
    let value = bare(value);
    match value.kind() {
        "identifier" | "shorthand_property_identifier" => true,
        "member_expression" | "spread_element" => value.first().is_some_and(only_names),
        "object" => value.children().into_iter().all(only_names),
        _ => binding(value).map_or(is_module(value), |(_, value)| only_names(value)),
    }
}

pub(super) fn type_only(node: Node) -> bool {
    match node.kind() {
        "public_field_definition" => has_keyword(node, "declare"),
        "switch_default" | "else_clause" => {
            statements(node).into_iter().flat_map(statements).next().is_some_and(proves_exhaustive)
        }
        "statement_block" => node.within(&["method_definition"]).is_some() && is_stub(node),
        _ => node.is(TYPES),
    }
}

/// A statement that the type checker accepts only where no value can come.
fn proves_exhaustive(statement: Node) -> bool {
    let is_proof = |node: Node| match node.kind() {
        "type_annotation" | "satisfies_expression" => node.children().last().is_some_and(|kind| kind.text() == "never"),
        _ => exhaustiveness(node),
    };
    statement.field("body").or(statement.field("consequence")).is_none() && statement.any(&is_proof)
}

pub(super) fn exhaustiveness(call: Node) -> bool {
    calls(call, NEVER_CALLED)
}

/// The body of a method that only says that a subclass must write it.
fn is_stub(body: Node) -> bool {
    let abstains = |only: &Node| {
        let says = |words| only.any(&|text| is_text(text) && text.text().to_lowercase().contains(words));
        only.kind() == "throw_statement"
            && ["not implemented", "must implement", "must be implemented", "abstract"].into_iter().any(says)
    };
    matches!(&statements(body)[..], [only] if abstains(only))
}

pub(super) fn assertion(call: Node) -> bool {
    let owner = receiver(call).map_or(last_name(call), Node::text);
    let is_statement = || call.within(&["expression_statement"]).is_some();
    matches!(owner, "assert" | "invariant") && is_statement()
}

/// `if (import.meta.vitest) { … }`
pub(super) fn in_source_tests(node: Node) -> bool {
    node.kind() == "if_statement" && condition(node).is_some_and(|test| test.text() == "import.meta.vitest")
}
