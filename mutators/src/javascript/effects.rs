//! What JavaScript code may do besides giving a value.

use super::definitions::{declared_names, definition};
use super::shapes::{
    FUNCTIONS, argument_of, arguments, bare, calls, has_keyword, last_name, operator, receiver, root, runs,
};
use crate::syntax::Node;

const PURE_CALLS: &[&str] = &[
    "Boolean",
    "abs",
    "charAt",
    "charCodeAt",
    "endsWith",
    "isArray",
    "isFinite",
    "isInteger",
    "isNaN",
    "startsWith",
    "toLowerCase",
    "toUpperCase",
    "trim",
];

/// Methods that change their receiver.
const WRITERS: &[&str] = &[
    "add",
    "addEventListener",
    "chdir",
    "clear",
    "delete",
    "on",
    "once",
    "pop",
    "push",
    "register",
    "reset",
    "set",
    "setItem",
    "shift",
    "splice",
    "umask",
    "unregister",
    "unshift",
];
/// Functions that change their first argument.
const ASSIGNERS: &[&str] = &["assign", "defineProperty", "defineProperties", "setPrototypeOf"];
/// Parts of the names of functions that keep another's result.
const CACHING: &[&str] = &["cache", "memo", "once", "lazy"];

pub(super) fn is_pure(expression: Node) -> bool {
    !runs(expression, &|node| match node.kind() {
        "call_expression" => !calls(node, PURE_CALLS),
        "unary_expression" => operator(node) == "delete",
        // Spreading may use up an iterator.
        "new_expression" | "await_expression" | "yield_expression" | "spread_element" | "class" => true,
        "assignment_expression" | "augmented_assignment_expression" | "update_expression" => true,
        _ => false,
    })
}

/// Whether a function, with its callbacks, keeps a cache or writes to something that is not its own.
pub(super) fn lingers(function: Node) -> bool {
    let caches = |wrapper: Node| CACHING.iter().any(|part| last_name(wrapper).to_lowercase().contains(part));
    // What a named function declares lasts as an object's fields do. A module's nameless wrapper runs only once.
    let named = function.lineage().filter_map(definition).map(|found| found.value).filter(|it| it.is(FUNCTIONS));
    let mut owners: Vec<_> = [function].into_iter().chain(named).collect();
    owners.dedup();
    let is_apart = |node: Node| definition(node).is_some();
    let locals: Vec<_> = owners.into_iter().flat_map(|owner| declared_names(owner, &is_apart)).collect();
    let mut targets = Vec::new();
    function.walk(&mut |node| {
        targets.extend(written(node).map(root));
        node == function || !is_apart(node)
    });
    let is_foreign = |target: &Node| match target.kind() {
        "identifier" => !locals.contains(&target.text()),
        "this" => has_keyword(function, "static"),
        _ => false,
    };
    argument_of(function).is_some_and(caches) || targets.iter().any(is_foreign)
}

fn written(node: Node) -> Option<Node> {
    match node.kind() {
        "assignment_expression" | "augmented_assignment_expression" => node.field("left"),
        "update_expression" => node.field("argument"),
        "unary_expression" if operator(node) == "delete" => node.field("argument"),
        "call_expression" if calls(node, ASSIGNERS) && receiver(node).is_some_and(|owner| owner.text() == "Object") => {
            arguments(node).first().copied().map(bare)
        }
        "call_expression" if calls(node, WRITERS) => receiver(node),
        _ => None,
    }
}
