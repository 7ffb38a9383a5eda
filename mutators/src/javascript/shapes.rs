//! Small questions about JavaScript syntax that several operators and rules ask.

use std::ops::Range;

use crate::syntax::Node;

pub(crate) const STRINGS: &[&str] = &["string", "template_string"];
pub(crate) const FUNCTIONS: &[&str] = &[
    "arrow_function",
    "function_expression",
    "function_declaration",
    "generator_function",
    "generator_function_declaration",
    "method_definition",
];
pub(crate) const CLASSES: &[&str] = &["class", "class_declaration", "abstract_class_declaration"];
pub(crate) const FIELDS: &[&str] = &["field_definition", "public_field_definition"];
pub(crate) const CALLS: &[&str] = &["call_expression", "new_expression"];
pub(super) const LOOPS: &[&str] = &["while_statement", "do_statement", "for_statement", "for_in_statement"];
pub(super) const JUMPS: &[&str] = &["return_statement", "throw_statement", "continue_statement", "break_statement"];
pub(super) const CASES: &[&str] = &["switch_case", "switch_default"];
/// The nodes that hold a list of statements.
pub(super) const BLOCKS: &[&str] = &["program", "statement_block", "switch_case", "switch_default"];
pub(super) const ELEMENTS: &[&str] = &["jsx_element", "jsx_self_closing_element"];
/// The links of `a.b[c]()`.
pub(super) const LINKS: &[&str] = &["member_expression", "subscript_expression", "call_expression"];
/// These leave a value as it is.
pub(super) const WRAPPERS: &[&str] = &[
    "parenthesized_expression",
    "as_expression",
    "satisfies_expression",
    "non_null_expression",
    "instantiation_expression",
];
/// What the compiler erases, within a statement or as one.
pub(crate) const TYPES: &[&str] = &[
    "type_annotation",
    "type_arguments",
    "type_parameters",
    "asserts_annotation",
    "type_predicate_annotation",
    "implements_clause",
    "accessibility_modifier",
    "override_modifier",
    "interface_declaration",
    "type_alias_declaration",
    "ambient_declaration",
    "function_signature",
    "method_signature",
    "abstract_method_signature",
    "index_signature",
];

/// The expression inside one pair of parentheses or one cast.
pub(super) fn wrapped(node: Node) -> Option<Node> {
    match node.kind() {
        _ if node.is(WRAPPERS) => node.first(),
        // Mending shows the grammar a sign in place of a cast or a space.
        "unary_expression" if node.text().starts_with(['<', ' ']) => node.field("argument"),
        _ => None,
    }
}

/// An expression without its parentheses and casts.
pub(crate) fn bare(node: Node) -> Node {
    wrapped(node).map_or(node, bare)
}

/// An expression with all its parentheses and casts.
pub(super) fn dressed(node: Node) -> Node {
    node.parent().filter(|&parent| wrapped(parent) == Some(node)).map_or(node, dressed)
}

/// The node that uses an expression's value.
pub(super) fn user(node: Node) -> Option<Node> {
    dressed(node).parent()
}

/// The user, if it is of one of `kinds` and has the expression as this field.
pub(super) fn used_as<'a>(node: Node<'a>, kinds: &[&str], field: &str) -> Option<Node<'a>> {
    let outer = dressed(node);
    outer.within(kinds).filter(|user| user.field(field) == Some(outer))
}

pub(super) fn operator(node: Node<'_>) -> &str {
    node.field_text("operator")
}

/// The statements of a block or a case; any other statement stands for itself.
pub(super) fn statements(body: Node) -> Vec<Node> {
    match body.kind() {
        "else_clause" => body.first().map(statements).unwrap_or_default(),
        _ if body.is(BLOCKS) => {
            let value = body.field("value");
            body.children()
                .into_iter()
                .filter(|&child| Some(child) != value && child.kind() != "empty_statement")
                .collect()
        }
        _ => vec![body],
    }
}

/// A statement without its semicolon, which may stand at the start of a later line.
pub(super) fn without_semicolon(statement: Node) -> Range<usize> {
    let last = statement.parts().into_iter().rfind(|part| part.kind() != ";");
    statement.start()..last.unwrap_or(statement).end()
}

/// The expression that is the whole of a statement.
pub(super) fn lone_expression(statement: Node) -> Option<Node> {
    statement.first().filter(|_| statement.kind() == "expression_statement").map(bare)
}

pub(super) fn is_directive(statement: Node) -> bool {
    lone_expression(statement).is_some_and(|only| only.kind() == "string")
}

/// What a branch or a loop tests, without the statement's own parentheses.
pub(super) fn condition(node: Node) -> Option<Node> {
    let condition = node.field("condition").filter(|found| found.is_named() && found.kind() != "empty_statement")?;
    if node.is(&["ternary_expression", "for_statement"]) { Some(condition) } else { condition.first() }
}

/// Whether an expression is all that a branch or a loop tests.
pub(super) fn is_condition(node: Node) -> bool {
    user(node).and_then(condition).is_some_and(|condition| bare(condition) == bare(node))
}

/// Whether other mutants force this expression's truth, as a condition or an operand. Inverting it would say no more.
pub(super) fn is_forced(node: Node) -> bool {
    is_condition(node) || user(node).is_some_and(|chain| matches!(operator(chain), "&&" | "||"))
}

/// `''`, `[]` or `{}`.
pub(super) fn is_blank(node: Node) -> bool {
    let node = bare(node);
    (node.is(STRINGS) || node.is(&["array", "object"])) && node.first().is_none()
}

/// Whether only the truth of this expression is used.
pub(super) fn is_tested(node: Node) -> bool {
    is_condition(node)
        || user(node)
            .is_some_and(|user| operator(user) == "!" || (matches!(operator(user), "&&" | "||") && is_tested(user)))
}

pub(crate) fn callee(call: Node) -> Option<Node> {
    call.field("function").or(call.field("constructor")).filter(|_| call.is(CALLS)).map(bare)
}

pub(crate) fn arguments(call: Node) -> Vec<Node> {
    call.field("arguments").filter(|list| list.kind() == "arguments").map(Node::children).unwrap_or_default()
}

/// The `a.b` of a call `a.b.c()`.
pub(crate) fn receiver(call: Node) -> Option<Node> {
    callee(call)?.field("object").map(bare)
}

/// The call of which `node` is a direct argument.
pub(super) fn argument_of(node: Node) -> Option<Node> {
    dressed(node).within(&["arguments"])?.parent()
}

/// The last name of `a.b.c`, or of a call to it.
pub(crate) fn last_name(node: Node<'_>) -> &str {
    let node = bare(node);
    match node.kind() {
        "identifier" | "property_identifier" | "private_property_identifier" | "super" | "import" => node.text(),
        "member_expression" => node.field_text("property"),
        "call_expression" | "new_expression" => callee(node).filter(|callee| !callee.is(CALLS)).map_or("", last_name),
        "decorator" => node.first().map_or("", last_name),
        _ => "",
    }
}

/// The first part of `a.b[0].c()`.
pub(crate) fn root(node: Node) -> Node {
    let node = bare(node);
    node.first().filter(|_| node.is(LINKS)).map_or(node, root)
}

pub(super) fn calls(node: Node, names: &[&str]) -> bool {
    node.is(CALLS) && names.contains(&last_name(node))
}

/// The name that a declarator, an assignment, a field, a property or a default gives a value to, and that value.
pub(super) fn binding(node: Node) -> Option<(Node, Node)> {
    let (name, value) = match node.kind() {
        "variable_declarator" | "public_field_definition" | "enum_assignment" => ("name", "value"),
        "field_definition" => ("property", "value"),
        "pair" => ("key", "value"),
        "required_parameter" | "optional_parameter" => ("pattern", "value"),
        "assignment_expression" | "assignment_pattern" | "object_assignment_pattern" => ("left", "right"),
        _ => return None,
    };
    node.field(name).zip(node.field(value))
}

/// The last word of the name that an expression is the value of.
pub(super) fn bound_name(value: Node<'_>) -> &str {
    let bound = user(value).and_then(binding).filter(|(_, found)| *found == dressed(value));
    bound.map_or("", |(name, _)| name.field("property").unwrap_or(name).text().trim_matches(['"', '\'']))
}

pub(super) fn enclosing_function(node: Node) -> Option<Node> {
    node.lineage().skip(1).find(|outer| outer.is(FUNCTIONS))
}

pub(super) fn has_keyword(node: Node, keyword: &str) -> bool {
    node.parts().iter().any(|part| !part.is_named() && part.kind() == keyword)
}

/// Whether a node that passes `test` runs as part of this one, and not later, in a function that it defines.
pub(super) fn runs<'a>(code: Node<'a>, test: &dyn Fn(Node<'a>) -> bool) -> bool {
    test(code) || (!code.is(FUNCTIONS) && code.children().into_iter().any(|child| runs(child, test)))
}

pub(super) fn is_nullish(node: Node) -> bool {
    let node = bare(node);
    node.is(&["null", "undefined"]) || (operator(node) == "void" && !node.holds(CALLS))
}

/// Text by its looks: a literal, or one that is joined or chosen from literals.
pub(super) fn is_text(node: Node) -> bool {
    let node = bare(node);
    match node.kind() {
        "binary_expression" => matches!(operator(node), "+" | "||" | "??") && node.children().into_iter().any(is_text),
        "ternary_expression" => node.children().into_iter().skip(1).any(is_text),
        "call_expression" if calls(node, &["join"]) => {
            receiver(node).is_some_and(|list| list.kind() == "array" && list.first().is_some_and(is_text))
        }
        "call_expression" => calls(node, &["format", "t", "gettext", "__"]) && arguments(node).into_iter().any(is_text),
        _ => node.is(STRINGS),
    }
}

/// The `?.` of one link of a chain.
pub(super) fn optional_mark(link: Node) -> Option<Node> {
    link.parts().into_iter().find(|part| part.is(&["optional_chain", "?."]))
}

/// A chain's links, from its last to its first. Parentheses end a chain.
pub(super) fn links(chain: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(chain), |link| link.first()).take_while(|&link| is_link(link))
}

fn is_link(node: Node) -> bool {
    node.is(LINKS) || node.kind() == "non_null_expression"
}

/// The link that follows this expression in a chain.
pub(super) fn next_link(node: Node) -> Option<Node> {
    node.parent().filter(|&parent| is_link(parent) && parent.first() == Some(node))
}
