//! What Python code may do besides giving a value.

use super::shapes::{body_has, calls, decorators, enclosing_function, last_name, lone_expression, receiver, root_name};
use crate::syntax::Node;

const PURE_CALLS: &[&str] = &[
    "abs",
    "callable",
    "endswith",
    "hasattr",
    "isalnum",
    "isalpha",
    "isdigit",
    "isinstance",
    "isspace",
    "issubclass",
    "len",
    "lower",
    "lstrip",
    "rstrip",
    "startswith",
    "strip",
    "type",
    "upper",
];

/// Methods that change a container or the process.
const WRITERS: &[&str] = &[
    "add",
    "append",
    "cache_clear",
    "chdir",
    "clear",
    "discard",
    "extend",
    "insert",
    "pop",
    "popitem",
    "register",
    "remove",
    "reset",
    "set",
    "setdefault",
    "setlocale",
    "umask",
    "unregister",
    "update",
];

pub(super) fn is_pure(expression: Node) -> bool {
    !expression.any(&|node| match node.kind() {
        "call" => !calls(node, PURE_CALLS),
        // Iterating may use up an iterator.
        "await" | "yield" | "named_expression" | "for_in_clause" | "list_splat" => true,
        _ => false,
    })
}

/// Whether the function around `node` keeps a cache or writes to something that is not its own.
pub(super) fn lingers(node: Node) -> bool {
    let Some(function) = enclosing_function(node) else { return false };
    let cached = decorators(function).iter().any(|name| name.contains("cache") || name.contains("memo"));
    cached || body_has(function, &|node| node.kind() == "global_statement" || writes_elsewhere(node, function))
}

fn writes_elsewhere(statement: Node, function: Node) -> bool {
    let expression = lone_expression(statement);
    let target = match expression {
        Some(call) if calls(call, WRITERS) => receiver(call),
        Some(call) if last_name(call) == "setattr" => return true,
        Some(assignment) => assignment.field("left").filter(|left| left.is(&["attribute", "subscript"])),
        None if statement.kind() == "delete_statement" => statement.first(),
        None => None,
    };
    target.map(root_name).is_some_and(|name| name == "cls" || !is_local(name, function))
}

fn is_local(name: &str, function: Node) -> bool {
    let mentions = |node: Option<Node>| node.is_some_and(|node| node.any(&|inner| inner.text() == name));
    let binds = |node: Node| match node.kind() {
        "assignment" | "for_statement" => mentions(node.field("left").filter(|l| !l.is(&["attribute", "subscript"]))),
        "as_pattern_target" => mentions(Some(node)),
        _ => false,
    };
    mentions(function.field("parameters")) || body_has(function, &binds)
}
