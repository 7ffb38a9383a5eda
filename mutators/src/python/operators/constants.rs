//! `flip`: boolean and number constants.

use super::replace;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::pairs::next_number;
use crate::syntax::Node;

pub(super) fn boolean(node: Node) -> Option<Vec<Candidate>> {
    // `while True` is skipped by the loop operator.
    if node.within(&["while_statement"]).is_some() {
        return None;
    }
    Some(vec![replace(Operator::Boolean, node, if node.kind() == "true" { "False" } else { "True" })])
}

pub(super) fn number(node: Node) -> Option<Vec<Candidate>> {
    // As a result or a default, -1 means "none" or "less", and so does -2.
    let holders = ["return_statement", "default_parameter", "typed_default_parameter"];
    if node.parent().is_some_and(|signed| signed.text() == "-1" && signed.within(&holders).is_some()) {
        return None;
    }
    Some(vec![replace(Operator::Number, node, next_number(node.text(), node.kind() == "float")?)])
}
