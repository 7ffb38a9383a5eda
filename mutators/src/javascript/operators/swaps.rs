//! `flip`: one operator or callee for its counterpart.

use super::edits::{replace, watched, with};
use crate::javascript::shapes::{
    bare, binding, callee, calls, enclosing_function, is_condition, is_forced, is_text, last_name, lone_expression,
    operator, statements, used_as, user,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::pairs::{Pairs, counterpart};
use crate::placement::{Watch, WatchKind};
use crate::syntax::Node;

const BOUNDARIES: Pairs = &[("<", "<="), (">", ">=")];
const OPPOSITES: Pairs = &[("===", "!=="), ("==", "!="), ("<", ">="), (">", "<=")];
const ARITHMETIC: Pairs =
    &[("+", "-"), ("*", "/"), ("<<", ">>"), ("&", "|"), ("%", "*"), ("**", "*"), ("^", "&"), (">>>", "<<")];
const METHODS: Pairs = &[
    ("min", "max"),
    ("floor", "ceil"),
    ("some", "every"),
    ("startsWith", "endsWith"),
    ("toLowerCase", "toUpperCase"),
    ("toLocaleLowerCase", "toLocaleUpperCase"),
    ("trimStart", "trimEnd"),
    ("padStart", "padEnd"),
];

pub(super) fn comparison(node: Node) -> Option<Vec<Candidate>> {
    let token = node.field("operator")?;
    let mut found = Vec::new();
    if let Some(other) = counterpart(BOUNDARIES, token.text()).filter(|_| !only_clamps(node) && !tests_emptiness(node))
    {
        let watch = Watch { range: node.range(), kind: WatchKind::Tie(token.range()), exact: true };
        found.push(watched(Operator::Boundary, node, &with(node, &token.range(), other), Some(watch)));
    }
    let opposite = match token.text() {
        _ if is_forced(node) => None,
        "instanceof" | "in" => Some(format!("!({})", node.text())),
        kind => counterpart(OPPOSITES, kind).map(|other| with(node, &token.range(), other)),
    };
    found.extend(opposite.map(|text| replace(Operator::Comparison, node, &text)));
    Some(found)
}

/// With its boundary moved, `list.length > 0` is always true, which other mutants of a condition already try.
fn tests_emptiness(comparison: Node) -> bool {
    let is_size = comparison.field("left").is_some_and(|left| matches!(last_name(left), "length" | "size"));
    let is_tried = is_condition(comparison) || user(comparison).is_some_and(|chain| operator(chain) == "&&");
    is_size && operator(comparison) == ">" && comparison.field_text("right") == "0" && is_tried
}

/// A loop's `i < text.length`. A round past the end reads only `undefined` or `NaN`, which most loops pass over.
pub(super) fn scans_to_end(comparison: Node) -> bool {
    let test = user(comparison).filter(|chain| operator(*chain) == "&&").unwrap_or(comparison);
    let repeats = user(test).filter(|outer| outer.is(&["for_statement", "while_statement"]) && is_condition(test));
    let is_length = |node: Node| node.field_text("property") == "length";
    let (index, end) = (comparison.field_text("left"), comparison.field_text("right"));
    let names_length = |node| binding(node).is_some_and(|(name, value)| name.text() == end && is_length(value));
    let reads = |node: Node| match node.kind() {
        "subscript_expression" => node.field_text("index") == index,
        _ => {
            calls(node, &["charAt", "charCodeAt", "codePointAt"])
                && node.field_text("arguments") == format!("({index})")
        }
    };
    let writes = |node: Node| node.kind() == "assignment_expression" && node.field("left").is_some_and(reads);
    operator(comparison) == "<"
        && repeats.is_some_and(|repeats| repeats.any(&reads) && !repeats.any(&writes))
        && (comparison.field("right").is_some_and(is_length)
            || enclosing_function(comparison).is_some_and(|function| function.any(&names_length)))
}

/// In `a > b ? a : b` and `if (a > b) a = b`, a tie gives the same value either way.
fn only_clamps(comparison: Node) -> bool {
    let sides = [comparison.field_text("left"), comparison.field_text("right")];
    let are_operands = |a: &str, b: &str| [[a, b], [b, a]].contains(&sides);
    let Some(branch) = user(comparison).filter(|_| is_condition(comparison)) else { return false };
    match (branch.kind(), branch.field("consequence").map(statements).as_deref()) {
        ("ternary_expression", _) => are_operands(branch.field_text("consequence"), branch.field_text("alternative")),
        ("if_statement", Some(&[only])) if branch.field("alternative").is_none() => {
            lone_expression(only).and_then(binding).is_some_and(|(name, value)| are_operands(name.text(), value.text()))
        }
        _ => false,
    }
}

/// `x + 0`, `x * 1`, and the likes of `x | 0`, which only convert.
pub(super) fn is_neutral(operation: Node) -> bool {
    matches!(
        (operator(operation).trim_end_matches('='), operation.field_text("right")),
        ("+" | "-" | "<<" | ">>" | ">>>" | "|", "0") | ("*" | "/" | "**", "1")
    )
}

pub(super) fn arithmetic(node: Node) -> Option<Vec<Candidate>> {
    let token = node.field("operator")?;
    let assigns = if node.kind() == "binary_expression" { "" } else { "=" };
    let other = counterpart(ARITHMETIC, token.text().strip_suffix(assigns)?)?;
    if is_neutral(node) || node.children().into_iter().any(is_text) {
        return None;
    }
    let text = with(node, &token.range(), &[other, assigns].concat());
    let regroups = matches!(token.text(), "**" | "&" | "|" | "^") && node.within(&["binary_expression"]).is_some();
    Some(vec![replace(Operator::Arithmetic, node, &if regroups { format!("({text})") } else { text })])
}

/// A step that is a statement is dropped instead, and one that drives a loop could only keep it from ending.
pub(super) fn step(node: Node) -> Option<Vec<Candidate>> {
    let whole = user(node).filter(|list| list.kind() == "sequence_expression").unwrap_or(node);
    if used_as(whole, &["for_statement"], "increment").is_some() || user(node)?.kind() == "expression_statement" {
        return None;
    }
    let token = node.field("operator")?;
    let other = counterpart(&[("++", "--")], token.text())?;
    Some(vec![replace(Operator::Arithmetic, node, &node.text_with(&token.range(), other))])
}

pub(super) fn paired_call(call: Node) -> Option<Vec<Candidate>> {
    let name = bare(callee(call)?).field("property")?;
    let other = counterpart(METHODS, name.text())?;
    Some(vec![replace(Operator::PairedCall, call, &call.text_with(&name.range(), other))])
}
