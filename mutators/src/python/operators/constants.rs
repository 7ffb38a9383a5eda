//! `flip`: boolean and number constants.

use super::replace;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::syntax::Node;

pub(super) fn boolean(node: Node) -> Option<Vec<Candidate>> {
    // `while True` is skipped by the loop operator.
    if node.within(&["while_statement"]).is_some() {
        return None;
    }
    Some(vec![replace(Operator::Boolean, node, if node.kind() == "true" { "False" } else { "True" })])
}

pub(super) fn number(node: Node) -> Option<Vec<Candidate>> {
    let text = node.text().to_lowercase().replace('_', "");
    let next = |digits, radix| u128::from_str_radix(digits, radix).ok()?.checked_add(1);
    let other = match (node.kind(), text.split_at_checked(2)) {
        ("float", _) => {
            let value: f64 = text.parse().ok()?;
            let other = if value + 1.0 == value { value / 2.0 } else { value + 1.0 };
            other.is_finite().then(|| format!("{other:?}"))?
        }
        (_, Some(("0x", digits))) => format!("{:#x}", next(digits, 16)?),
        (_, Some(("0o", digits))) => format!("{:#o}", next(digits, 8)?),
        (_, Some(("0b", digits))) => format!("{:#b}", next(digits, 2)?),
        _ => next(&text, 10)?.to_string(),
    };
    Some(vec![replace(Operator::Number, node, other)])
}
