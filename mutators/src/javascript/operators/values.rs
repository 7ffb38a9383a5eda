//! `return-none`: a returned or assigned value, or a new function's whole body, becomes `undefined`.

use super::edits::{replace, untyped, watched};
use crate::javascript::definitions::definition;
use crate::javascript::effects::is_pure;
use crate::javascript::parse::is_typescript;
use crate::javascript::shapes::{
    CLASSES, FUNCTIONS, LINKS, TYPES, bare, binding, calls, has_keyword, is_blank, is_directive, is_nullish,
    lone_expression, statements,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, SWITCH, Watch, WatchKind, Wrap};
use crate::syntax::Node;

pub(super) const BINDINGS: &[&str] = &[
    "variable_declarator",
    "assignment_expression",
    "field_definition",
    "public_field_definition",
    "assignment_pattern",
    "object_assignment_pattern",
    "required_parameter",
    "optional_parameter",
];

pub(super) fn returned(node: Node) -> Option<Vec<Candidate>> {
    let value = node.field("body").or(node.first()).filter(|value| value.kind() != "statement_block")?;
    if has_keyword(node, "*") {
        return Some(vec![replace(Operator::EmptyReturn, value, "[]")]);
    }
    emptied(Operator::EmptyReturn, value)
}

pub(super) fn assigned(node: Node) -> Option<Vec<Candidate>> {
    let (name, value) = binding(node)?;
    let inner = bare(value);
    // A function's own mutants test it. A blank value is empty already: a reset to one is dropped instead.
    let is_start = is_blank(inner) && node.is(&["variable_declarator", "assignment_expression"]);
    if inner.is(FUNCTIONS) || inner.is(CLASSES) || is_start || inner.kind() == "assignment_expression" {
        return None;
    }
    // As a key, `undefined` serves as well as a private symbol.
    if inner.field_text("function") == "Symbol" && node.kind() == "variable_declarator" {
        return None;
    }
    // Taking `undefined` apart could only throw.
    let empty = match name.kind() {
        "object_pattern" if inner.text() != "{}" => "{}",
        "array_pattern" if inner.text() != "[]" => "[]",
        _ if name.text() == "module.exports" => return None,
        _ => return emptied(Operator::EmptyValue, value),
    };
    Some(vec![replace(Operator::EmptyValue, value, &untyped(empty, value))])
}

fn emptied(operator: Operator, value: Node) -> Option<Vec<Candidate>> {
    // `undefined` is as false as `false` and `0`, whose own operators say more, and awaits like an empty promise.
    let inner = bare(value);
    if is_nullish(inner) || inner.is(&["true", "false"]) || matches!(inner.text(), "0" | "Promise.resolve()") {
        return None;
    }
    let may_be_empty = inner.is(LINKS) || inner.is(&["identifier", "await_expression", "ternary_expression"]);
    let watch = may_be_empty.then(|| Watch { range: value.range(), kind: WatchKind::Value, exact: is_pure(value) });
    Some(vec![watched(operator, value, &untyped("undefined", value), watch)])
}

pub(super) fn body(function: Node) -> Option<Candidate> {
    let all = statements(function.field("body").filter(|body| body.kind() == "statement_block")?);
    let calls_super = |statement: Node| lone_expression(statement).is_some_and(|call| calls(call, &["super"]));
    let kept = match all.iter().position(|&statement| calls_super(statement)) {
        Some(at) => at + 1,
        None => all.iter().take_while(|&&statement| is_directive(statement)).count(),
    };
    let (first, last) = (*all.get(kept)?, *all.last()?);
    // The operators for a lone simple statement already empty it.
    if first == last && first.field("body").or(first.field("consequence")).is_none() {
        return None;
    }
    let gives_nothing = has_keyword(function, "set") || function.field_text("name") == "constructor";
    let (replacement, exit) = match is_typescript(function) && !gives_nothing {
        true => ("return undefined as any;", "return undefined as never;"),
        false => ("return;", "return;"),
    };
    let place = Place::Spliced(vec![Wrap::at(first.start(), format!("if ({SWITCH}) {exit} "))]);
    // A mutant belongs to the function that its focus starts in.
    let own = all[kept..].iter().find(|&&statement| definition(statement).is_none() && !statement.is(TYPES))?;
    let candidate = Candidate::new(Operator::EmptyBody, first.start()..last.end(), replacement, place);
    Some(candidate.focused(own.start()..last.end()))
}
