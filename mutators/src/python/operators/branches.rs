//! `drop-branch`: a branch, loop, case or handler is never or always taken.

use super::{insertion, replace, watched};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Watch, WatchKind};
use crate::python::effects::is_pure;
use crate::python::shapes::{caught, pattern, unparenthesized};
use crate::syntax::Node;

pub(super) fn condition(node: Node) -> Option<Vec<Candidate>> {
    let condition = *node.children().get(usize::from(node.kind() == "conditional_expression"))?;
    let always = forced(Operator::AlwaysTaken, condition, true).filter(|_| only_converts(node).is_none());
    Some([forced(Operator::NeverTaken, condition, false)?].into_iter().chain(always).collect())
}

/// In `if not isinstance(x, str): x = str(x)`, the conversion leaves a value of that type as it is.
fn only_converts(branch: Node) -> Option<()> {
    let (name, kind) =
        branch.field_text("condition").strip_prefix("not isinstance(")?.strip_suffix(')')?.split_once(", ")?;
    let is_immutable = ["str", "int", "float", "bool", "tuple", "frozenset", "Path", "Decimal"].contains(&kind);
    let converts = branch.field_text("consequence") == format!("{name} = {kind}({name})");
    (is_immutable && converts && branch.kind() == "if_statement" && branch.field("alternative").is_none()).then_some(())
}

fn forced(operator: Operator, condition: Node, truth: bool) -> Option<Candidate> {
    if condition.holds(&["yield"]) {
        return None;
    }
    let literal = if truth { "True" } else { "False" };
    // A condition that binds a name still runs, or the mutant would only ever raise `NameError`.
    let binds = condition.holds(&["named_expression"]);
    let replacement = match binds {
        true => format!("({}) {} {literal}", condition.text(), if truth { "or" } else { "and" }),
        false => literal.to_owned(),
    };
    let watch = Watch { range: condition.range(), kind: WatchKind::Truth(!truth), exact: binds || is_pure(condition) };
    Some(watched(operator, condition, replacement, Some(watch)))
}

pub(super) fn skipped_loop(node: Node) -> Option<Vec<Candidate>> {
    if let Some(condition) = node.field("condition") {
        return Some(vec![forced(Operator::SkipLoop, condition, false)?]);
    }
    let items = node.field("right").filter(|items| !items.holds(&["yield"]))?;
    let nothing = if node.text().starts_with("async") { "(_ for _ in () if await _)" } else { "()" };
    Some(vec![replace(Operator::SkipLoop, items, nothing)])
}

/// A case with a guard is covered by its guard's condition, unless only its pattern changed.
pub(super) fn case(node: Node) -> Option<Vec<Candidate>> {
    let pattern = pattern(node)?;
    if let Some(guard) = node.field("guard") {
        return Some(vec![forced(Operator::NeverTaken, guard.first()?, false)?.focused(pattern)]);
    }
    let replacement = format!("{} if False", &node.source.text[pattern.clone()]);
    Some(vec![Candidate::new(
        Operator::NeverTaken,
        pattern.clone(),
        replacement,
        insertion(pattern.end, " if not ", ""),
    )])
}

pub(super) fn handler(node: Node) -> Option<Vec<Candidate>> {
    let Some(caught) = caught(node) else {
        let keyword = *node.parts().first()?;
        let place = insertion(keyword.end(), " (() if ", " else BaseException)");
        return Some(vec![Candidate::new(Operator::DropHandler, keyword.range(), "except ()", place)]);
    };
    (unparenthesized(caught).text() != "()").then(|| vec![replace(Operator::DropHandler, caught, "()")])
}
