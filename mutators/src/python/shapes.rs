//! Small questions about Python syntax that several operators and rules ask.

use std::ops::Range;

use crate::syntax::Node;

pub(super) const STRINGS: &[&str] = &["string", "concatenated_string"];
pub(super) const NUMBERS: &[&str] = &["integer", "float"];
pub(super) const DEFINITIONS: &[&str] = &["function_definition", "class_definition", "decorated_definition"];
/// The children of a compound statement that are not its header.
pub(super) const SUITES: &[&str] = &["block", "elif_clause", "else_clause", "except_clause", "finally_clause"];
pub(super) const JUMPS: &[&str] = &["return_statement", "raise_statement", "continue_statement", "break_statement"];

pub(super) fn unparenthesized(node: Node) -> Node {
    if node.kind() == "parenthesized_expression" { node.first().map_or(node, unparenthesized) } else { node }
}

/// The outermost parentheses around a node, or the node itself.
pub(super) fn with_parentheses(node: Node) -> Node {
    node.within(&["parenthesized_expression"]).map_or(node, with_parentheses)
}

pub(super) fn header(statement: Node) -> Vec<Node> {
    statement.parts().into_iter().take_while(|part| !part.is(SUITES)).collect()
}

/// The statements of a clause's own block.
pub(super) fn body(clause: Node) -> Vec<Node> {
    clause.children().into_iter().find(|child| child.kind() == "block").map(Node::children).unwrap_or_default()
}

/// What an `except` clause catches, without its `as`.
pub(super) fn caught(handler: Node) -> Option<Node> {
    handler.field("value").and_then(|value| if value.kind() == "as_pattern" { value.first() } else { Some(value) })
}

/// Where a `case` clause has its pattern.
pub(super) fn pattern(case: Node) -> Option<Range<usize>> {
    let parts = case.parts();
    let end = parts.iter().position(|part| part.is(&[":", "if_clause"]))?;
    Some(parts.get(1)?.start()..parts[end - 1].end())
}

/// The expression that is the whole of a statement.
pub(super) fn lone_expression(statement: Node) -> Option<Node> {
    match (statement.kind(), &statement.children()[..]) {
        ("expression_statement", &[only]) => Some(unparenthesized(only)),
        _ => None,
    }
}

pub(super) fn is_docstring(statement: Node) -> bool {
    lone_expression(statement).is_some_and(|only| only.is(STRINGS) && !only.holds(&["interpolation"]))
}

/// The last name of `a.b.c`, of a call to it, or of a subscript of it.
pub(super) fn last_name(node: Node<'_>) -> &str {
    match node.kind() {
        "identifier" => node.text(),
        "attribute" => node.field_text("attribute"),
        "call" | "subscript" | "decorator" | "type" | "generic_type" | "await" => node.first().map_or("", last_name),
        _ => "",
    }
}

/// The first name of `a.b[0].c()`.
pub(super) fn root_name(node: Node<'_>) -> &str {
    match node.kind() {
        "identifier" => node.text(),
        "attribute" | "call" | "subscript" | "await" | "parenthesized_expression" => node.first().map_or("", root_name),
        _ => "",
    }
}

/// The `a.b` of a call `a.b.c()`.
pub(super) fn receiver(call: Node) -> Option<Node> {
    call.field("function")?.field("object")
}

pub(super) fn calls(node: Node, names: &[&str]) -> bool {
    node.kind() == "call" && names.contains(&last_name(node))
}

/// The call of which `node` is a direct argument.
pub(super) fn argument_of(node: Node) -> Option<Node> {
    let argument = with_parentheses(node);
    argument.within(&["keyword_argument"]).unwrap_or(argument).within(&["argument_list"])?.within(&["call"])
}

pub(super) fn enclosing_function(node: Node) -> Option<Node> {
    let runs_in = |function: &Node| function.field("body").is_some_and(|body| body.start() <= node.start());
    node.lineage().filter(|outer| outer.kind() == "function_definition").find(runs_in)
}

pub(super) fn decorators(definition: Node<'_>) -> Vec<&str> {
    let all = definition.within(&["decorated_definition"]).map(Node::children).unwrap_or_default();
    all.into_iter().filter(|child| child.kind() == "decorator").map(last_name).collect()
}

/// Whether a function's own body, leaving out inner functions, has a node that passes `test`.
pub(super) fn body_has<'a>(function: Node<'a>, test: &dyn Fn(Node<'a>) -> bool) -> bool {
    let mut found = false;
    for statement in body(function) {
        statement.walk(&mut |node| {
            found |= test(node);
            !found && !node.is(DEFINITIONS) && node.kind() != "lambda"
        });
    }
    found
}

/// Whether only the truth of this expression is used.
pub(super) fn is_tested(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match parent.kind() {
        "if_statement" | "elif_clause" | "while_statement" | "if_clause" | "not_operator" => true,
        "conditional_expression" => parent.children().get(1) == Some(&node),
        "boolean_operator" | "parenthesized_expression" => is_tested(parent),
        _ => false,
    }
}

/// Text by its looks: a literal, or one that is formatted, joined or chosen from literals.
pub(super) fn is_text(node: Node) -> bool {
    let node = unparenthesized(node);
    match node.kind() {
        "binary_operator" if node.field_text("operator") == "+" => node.children().into_iter().any(is_text),
        "binary_operator" | "conditional_expression" => node.first().is_some_and(is_text),
        "call" if calls(node, &["format", "join"]) => receiver(node).is_some_and(is_text),
        "call" => calls(node, &["_", "gettext", "gettext_lazy", "ngettext"]),
        _ => node.is(STRINGS),
    }
}

/// The `b` of `a.b` or of `f(b=1)`.
pub(super) fn is_label(name: Node) -> bool {
    let labels = |parent: Node| parent.field("attribute").or(parent.field("name")) == Some(name);
    name.within(&["attribute", "keyword_argument"]).is_some_and(labels)
}
