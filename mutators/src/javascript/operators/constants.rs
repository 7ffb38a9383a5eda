//! `flip`: boolean and number constants.

use super::edits::replace;
use super::swaps::is_neutral;
use crate::javascript::shapes::{
    argument_of, bound_name, calls, enclosing_function, is_condition, is_forced, operator, user,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::pairs::next_number;
use crate::syntax::Node;

pub(super) fn boolean(node: Node) -> Option<Vec<Candidate>> {
    let other = if node.kind() == "true" { "false" } else { "true" };
    (!is_condition(node)).then(|| vec![replace(Operator::Boolean, node, other)])
}

pub(super) fn number(node: Node) -> Option<Vec<Candidate>> {
    let parent = user(node)?;
    let is_key = ["key", "name", "property"].iter().any(|field| parent.field(field) == Some(node));
    let coerces = matches!(operator(parent), "|" | ">>>" | ">>") && is_neutral(parent);
    if is_key || is_condition(node) || coerces || operator(parent) == "void" || only_orders(node) || means_absent(node)
    {
        return None;
    }
    let (digits, suffix) = node.text().strip_suffix('n').map_or((node.text(), ""), |digits| (digits, "n"));
    let is_decimal = !digits.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case("0x"));
    let is_old_octal = digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    let next = match is_old_octal {
        true => format!("0{:o}", u64::from_str_radix(digits, 8).ok()? + 1),
        false => next_number(digits, is_decimal && digits.contains(['.', 'e', 'E']))?,
    };
    // Past 2^53, the next integer is the same number.
    let is_same =
        suffix.is_empty() && next.parse::<f64>().is_ok_and(|next| digits.replace('_', "").parse() == Ok(next));
    (!is_same).then(|| vec![replace(Operator::Number, node, &(next + suffix))])
}

/// With another number, the test `at !== -1` is only forced once more. As a result, -2 means what -1 does.
fn means_absent(number: Node) -> bool {
    let test = user(number).filter(|sign| sign.text() == "-1").and_then(user);
    let is_result = |holder: Node| holder.is(&["return_statement", "arrow_function"]);
    test.is_some_and(|holder| match holder.kind() {
        "ternary_expression" => user(holder).is_some_and(is_result),
        _ => is_result(holder) || (matches!(operator(holder), "===" | "!==" | "==" | "!=" | ">") && is_forced(holder)),
    })
}

/// Only the sign of a comparator's result matters.
fn only_orders(number: Node) -> bool {
    let compares = |function: Node| {
        let name = function.field("name").map_or(bound_name(function), Node::text).to_lowercase();
        argument_of(function).is_some_and(|call| calls(call, &["sort", "toSorted"]))
            || ["compar", "cmp", "sort"].iter().any(|part| name.contains(part))
    };
    let passes_on = |outer: &Node| outer.is(&["unary_expression", "ternary_expression", "parenthesized_expression"]);
    let result = number.lineage().skip(1).find(|outer| !passes_on(outer));
    number.text() == "1"
        && result.is_some_and(|result| result.is(&["return_statement", "arrow_function"]))
        && enclosing_function(number).is_some_and(compares)
}
