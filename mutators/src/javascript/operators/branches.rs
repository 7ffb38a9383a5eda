//! `drop-branch`: a branch, loop, case or handler is never or always taken.

use super::edits::{replace, untyped, watched};
use crate::javascript::effects::is_pure;
use crate::javascript::noise::is_quiet;
use crate::javascript::shapes::{
    CASES, argument_of, arguments, bare, callee, calls, condition, operator, optional_mark, statements,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, SWITCH, Watch, WatchKind, Wrap};
use crate::syntax::Node;

/// The name under which a handler that has none for its error throws it on.
const ERROR: &str = "unhandled";

pub(super) fn branch(node: Node) -> Option<Vec<Candidate>> {
    let condition = condition(node)?;
    Some(vec![forced(Operator::NeverTaken, condition, false), forced(Operator::AlwaysTaken, condition, true)])
}

fn forced(operator: Operator, condition: Node, truth: bool) -> Candidate {
    let watch = Watch { range: condition.range(), kind: WatchKind::Truth(!truth), exact: is_pure(condition) };
    watched(operator, condition, if truth { "true" } else { "false" }, Some(watch))
}

/// A filter keeps everything. With its result emptied, it keeps nothing.
pub(super) fn filter(function: Node) -> Option<Vec<Candidate>> {
    let test = function.field("body").filter(|body| body.kind() != "statement_block")?;
    calls(argument_of(function)?, &["filter"]).then(|| vec![forced(Operator::AlwaysTaken, test, true)])
}

pub(super) fn skipped_loop(node: Node) -> Option<Vec<Candidate>> {
    let Some(items) = node.field("right") else {
        return Some(vec![forced(Operator::SkipLoop, condition(node)?, false)]);
    };
    let nothing = if operator(node) == "in" { "{}" } else { "[]" };
    Some(vec![replace(Operator::SkipLoop, items, &untyped(nothing, items))])
}

pub(super) fn case(node: Node) -> Option<Vec<Candidate>> {
    let mut clauses = node.parent()?.children();
    clauses.retain(|clause| clause.is(CASES));
    let default = clauses.iter().copied().find(|clause| clause.kind() == "switch_default");
    let texts = |clause: Option<Node>| clause.map(|clause| work(clause, &clauses)).unwrap_or_default();
    // Without the case, its value would go to the default.
    if texts(Some(node)) == texts(default) {
        return None;
    }
    let value = node.field("value")?;
    Some(vec![replace(Operator::NeverTaken, value, &untyped("NaN", value))])
}

/// The text of the statements that run from a clause on, up to the first `break`.
pub(super) fn work(clause: Node, clauses: &[Node]) -> Vec<String> {
    let later = clauses.iter().filter(|other| other.start() >= clause.start());
    let mut texts = Vec::new();
    for statement in later.flat_map(|&clause| statements(clause)).flat_map(statements) {
        if statement.kind() == "break_statement" && statement.first().is_none() {
            break;
        }
        texts.push(statement.text().trim_end_matches(';').to_owned());
        if statement.is(&["return_statement", "throw_statement", "continue_statement"]) {
            break;
        }
    }
    texts
}

pub(super) fn handler(node: Node) -> Option<Vec<Candidate>> {
    let (keyword, body, parameter) = (*node.parts().first()?, node.field("body")?, node.field("parameter"));
    let name = parameter.filter(|name| name.kind() == "identifier").map_or(ERROR, Node::text);
    let rethrows = |last: Node| last.kind() == "throw_statement" && last.first().is_some_and(|it| it.text() == name);
    if statements(body).split_last().is_some_and(|(&last, rest)| rethrows(last) && rest.iter().all(|&it| is_quiet(it)))
    {
        return None;
    }
    let throw_on = |name: &str| Wrap::at(body.start() + 1, format!(" if ({SWITCH}) throw {name};"));
    let place = match parameter {
        None => Place::Spliced(vec![Wrap::at(keyword.end(), " (_diffmut_error)"), throw_on("_diffmut_error")]),
        Some(parameter) if parameter.kind() == "identifier" => Place::Spliced(vec![throw_on(name)]),
        Some(_) => Place::PlainEdit,
    };
    let header = node.start()..node.parts().into_iter().rfind(|&part| part != body)?.end();
    let replacement = format!("catch ({name}) {{ throw {name}; }}");
    Some(vec![Candidate::new(Operator::DropHandler, node.range(), replacement, place).focused(header)])
}

/// `promise.catch(handler)` becomes `promise`.
pub(super) fn rejection_handler(call: Node) -> Option<Vec<Candidate>> {
    let method = callee(call).filter(|method| method.field_text("property") == "catch")?;
    let (promise, name) = (method.field("object")?, method.field("property")?);
    if arguments(call).len() != 1 || optional_mark(method).is_some() || bare(promise).kind() == "super" {
        return None;
    }
    Some(vec![replace(Operator::DropHandler, call, promise.text()).focused(name.range())])
}
