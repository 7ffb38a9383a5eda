//! `flip`: one operator or callee for its counterpart.

use super::{replace, watched};
use crate::conventions::reads_fine_clock;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::pairs::{Pairs, counterpart};
use crate::placement::{Place, Watch, WatchKind};
use crate::python::shapes::{is_text, last_name, unparenthesized};
use crate::syntax::Node;

const BOUNDARIES: Pairs = &[("<", "<="), (">", ">=")];
const OPPOSITES: Pairs = &[("==", "!="), ("in", "not in"), ("is", "is not"), ("<", ">="), (">", "<=")];
const ARITHMETIC: Pairs = &[
    ("+=", "-="),
    ("*=", "/="),
    ("<<=", ">>="),
    ("&=", "|="),
    ("//=", "*="),
    ("%=", "//="),
    ("**=", "*="),
    ("^=", "&="),
];
const FUNCTIONS: Pairs = &[("min", "max"), ("any", "all"), ("floor", "ceil")];
const METHODS: Pairs = &[
    ("startswith", "endswith"),
    ("lower", "upper"),
    ("lstrip", "rstrip"),
    ("ljust", "rjust"),
    ("floor", "ceil"),
    ("removeprefix", "removesuffix"),
    ("partition", "rpartition"),
    ("min", "max"),
    ("any", "all"),
];

pub(super) fn comparison(node: Node) -> Option<Vec<Candidate>> {
    let parts = node.parts();
    let mut found = Vec::new();
    for window in parts.windows(3).step_by(2) {
        let &[left, operator, right] = window else { continue };
        let focus = left.start()..right.end();
        let has_tie = !only_clamps(node, left, right) && ![left, right].into_iter().any(is_time_now);
        if let Some(other) = counterpart(BOUNDARIES, operator.kind()).filter(|_| has_tie) {
            let watch = (parts.len() == 3).then(|| Watch {
                range: node.range(),
                kind: WatchKind::Tie(operator.range()),
                exact: true,
            });
            let text = node.text_with(&operator.range(), other);
            found.push(watched(Operator::Boundary, node, text, watch).focused(focus.clone()));
        }
        if let Some(other) = counterpart(OPPOSITES, operator.kind()) {
            found.push(replace(Operator::Comparison, node, node.text_with(&operator.range(), other)).focused(focus));
        }
    }
    Some(found)
}

/// A reading of a fine clock, or the time since an earlier one.
fn is_time_now(side: Node) -> bool {
    let side = unparenthesized(side);
    reads_fine_clock(side.field("left").filter(|_| side.field_text("operator") == "-").unwrap_or(side).text())
}

/// In `a if a > b else b` and `if a > b: a = b`, a tie gives the same value either way.
fn only_clamps(comparison: Node, left: Node, right: Node) -> bool {
    let are_operands = |a: &str, b: &str| [[a, b], [b, a]].contains(&[left.text(), right.text()]);
    let Some(parent) = comparison.parent() else { return false };
    match (parent.kind(), &parent.children()[..]) {
        ("conditional_expression", &[a, _, b]) => are_operands(a.text(), b.text()),
        ("if_statement", &[_, block]) => match block.children()[..] {
            [only] => only
                .first()
                .filter(|inner| inner.kind() == "assignment")
                .is_some_and(|assignment| are_operands(assignment.field_text("left"), assignment.field_text("right"))),
            _ => false,
        },
        _ => false,
    }
}

/// The counterpart of a compound operator, unless the swap could only raise `TypeError` or change nothing.
fn arithmetic_counterpart(operator: &str, left: Node, right: Node) -> Option<&'static str> {
    let is_sequence = |node| is_text(node) || unparenthesized(node).is(&["list", "tuple", "list_comprehension"]);
    let neutral = matches!((operator, right.text()), ("+=" | "-=" | "<<=" | ">>=", "0") | ("*=" | "/=" | "**=", "1"));
    counterpart(ARITHMETIC, operator).filter(|_| !is_sequence(left) && !is_sequence(right) && !neutral)
}

pub(super) fn arithmetic(node: Node) -> Option<Vec<Candidate>> {
    let operator = node.field("operator")?;
    let compound = format!("{}=", operator.text());
    let other = arithmetic_counterpart(&compound, node.field("left")?, node.field("right")?)?;
    let text = node.text_with(&operator.range(), other.trim_end_matches('='));
    let binds_differently = matches!(operator.text(), "**" | "&" | "|" | "^");
    let nested = node.within(&["binary_operator", "unary_operator"]).is_some();
    Some(vec![replace(
        Operator::Arithmetic,
        node,
        if binds_differently && nested { format!("({text})") } else { text },
    )])
}

pub(super) fn update(node: Node) -> Option<Vec<Candidate>> {
    let (target, token, value) = (node.field("left")?, node.field("operator")?, node.field("right")?);
    let operator = arithmetic_counterpart(token.text(), target, value)?;
    // The placer evaluates the target a second time, after the value.
    let shallow = target.children().iter().all(|child| child.is(&["identifier", "string", "integer"]));
    let repeatable = !target.holds(&["call", "await"]) && (shallow || !value.holds(&["call", "await", "yield"]));
    let place = match repeatable && !target.text().contains('\n') {
        true => Place::Update { target: target.range(), token: token.range(), value: value.range(), operator },
        false => Place::PlainEdit,
    };
    Some(vec![Candidate::new(Operator::Arithmetic, node.range(), node.text_with(&token.range(), operator), place)])
}

pub(super) fn paired_call(call: Node) -> Option<Vec<Candidate>> {
    let callee = call.field("function")?;
    let name = callee.field("attribute").unwrap_or(callee);
    let other = counterpart(if name == callee { FUNCTIONS } else { METHODS }, last_name(name))?;
    Some(vec![replace(Operator::PairedCall, call, call.text_with(&name.range(), other))])
}
