//! Which code defines a function or a class, and under what name.

use super::shapes::{
    CLASSES, FUNCTIONS, STRINGS, argument_of, arguments, bare, binding, bound_name, callee, last_name,
};
use crate::syntax::Node;

#[derive(Clone, Copy)]
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// The function or the class itself.
    pub value: Node<'a>,
}

/// What a declaration, a method, or a statement or property that only names a function or a class, defines.
pub(super) fn definition(node: Node) -> Option<Definition> {
    match node.kind() {
        "arrow_function" | "function_expression" | "generator_function" => None,
        _ if node.is(FUNCTIONS) || node.is(CLASSES) => {
            Some(Definition { name: node.field("name").map_or("class", Node::text), value: node })
        }
        "export_statement" => match node.field("value") {
            Some(value) => defined_as(bare(value).field("name").map_or("default", Node::text), value),
            None => definition(node.field("declaration")?),
        },
        "lexical_declaration" | "variable_declaration" | "expression_statement" => match node.children()[..] {
            [only] => definition(only),
            _ => None,
        },
        "assignment_pattern" | "object_assignment_pattern" | "required_parameter" | "optional_parameter" => None,
        _ => binding(node).and_then(|(name, value)| defined_as(name.text(), value)),
    }
}

fn defined_as<'a>(name: &'a str, value: Node<'a>) -> Option<Definition<'a>> {
    let value = bare(value);
    (value.is(FUNCTIONS) || value.is(CLASSES)).then_some(Definition { name, value })
}

impl Definition<'_> {
    /// The name as a reader would say it: `Queue.push` for `Queue.prototype.push`.
    pub fn spoken_name(self) -> String {
        let name: String = self.name.split_whitespace().collect();
        let words = name.trim_matches(['"', '\'']).split('.');
        let words: Vec<_> =
            words.filter(|word| !matches!(*word, "this" | "prototype" | "module" | "exports")).collect();
        match (words.is_empty(), self.value.field("name")) {
            (true, own) => own.map_or("default", Node::text).to_owned(),
            (false, _) => words.join("."),
        }
    }
}

/// A name for a function that has none: that of the value that is made from it, or of the call that takes it.
pub(super) fn callback_name(function: Node) -> String {
    let Some(call) = argument_of(function) else {
        return function.field("name").map_or("anonymous", Node::text).to_owned();
    };
    let owner = callee(call).and_then(|callee| callee.field("object")).filter(|owner| owner.kind() == "identifier");
    let owner = owner.map(|owner| format!("{}.", owner.text())).unwrap_or_default();
    let label = arguments(call).into_iter().find(|argument| argument.is(STRINGS) && !argument.text().contains('\n'));
    match (bound_name(call), label) {
        (name, _) if !name.is_empty() && !name.starts_with(['{', '[']) => name.to_owned(),
        (_, Some(label)) => format!("{owner}{}({})", last_name(call), label.text().trim_matches(['"', '\'', '`'])),
        (_, None) => format!("{owner}{}()", last_name(call)),
    }
}

/// The names that code declares, in any of its blocks. Of a node that `is_apart`, only its own name counts.
pub(super) fn declared_names<'a>(code: Node<'a>, is_apart: &dyn Fn(Node) -> bool) -> Vec<&'a str> {
    let mut names = Vec::new();
    code.walk(&mut |node| {
        let enters = node == code || !is_apart(node);
        let pattern = match node.kind() {
            "variable_declarator" => node.field("name"),
            "for_in_statement" => node.field("kind").and(node.field("left")),
            "catch_clause" => node.field("parameter"),
            _ => node.field("parameters").or(node.field("parameter")).filter(|_| enters && node.is(FUNCTIONS)),
        };
        pattern.into_iter().for_each(|pattern| names_in(pattern, &mut names));
        names.extend(node.field("name").filter(|_| node.kind().ends_with("_declaration")).map(Node::text));
        enters
    });
    names
}

pub(super) fn names_in<'a>(pattern: Node<'a>, names: &mut Vec<&'a str>) {
    if pattern.is(&["identifier", "shorthand_property_identifier_pattern"]) {
        return names.push(pattern.text());
    }
    let default = pattern.field("right").or(pattern.field("value").filter(|_| pattern.kind() != "pair_pattern"));
    pattern.children().into_iter().filter(|&part| Some(part) != default).for_each(|part| names_in(part, names));
}
