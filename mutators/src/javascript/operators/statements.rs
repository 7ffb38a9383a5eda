//! `drop-branch`: a statement, a decorator or an `await` is dropped.

use super::branches::work;
use super::edits::{replace, untyped};
use crate::derivation::refines;
use crate::javascript::effects::is_pure;
use crate::javascript::meaning::meaning;
use crate::javascript::parse::is_typescript;
use crate::javascript::shapes::{
    BLOCKS, CASES, FUNCTIONS, LOOPS, bare, binding, calls, is_blank, is_nullish, last_name, lone_expression,
    statements, user, without_semicolon,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, SWITCH, Wrap};
use crate::syntax::Node;
use crate::undoing::names_guard;

pub(super) const DROPPABLE: &[&str] =
    &["expression_statement", "throw_statement", "break_statement", "continue_statement", "return_statement"];
/// Decorators that route a request, or check a value under a name that does not say so.
const REGISTERING: &[&str] = &[
    "All",
    "Delete",
    "Get",
    "Head",
    "HttpCode",
    "Length",
    "Matches",
    "Max",
    "MaxLength",
    "Min",
    "MinLength",
    "Patch",
    "Post",
    "Put",
    "UseFilters",
    "UseInterceptors",
    "UsePipes",
];

pub(super) fn dropped(statement: Node) -> Option<Vec<Candidate>> {
    let is_plain = statement.first().is_none();
    let matters = match statement.kind() {
        "expression_statement" => has_effect(lone_expression(statement)?),
        "return_statement" => statement.first().is_none_or(is_nullish) && !ends(statement, FUNCTIONS),
        "continue_statement" => !(is_plain && ends(statement, LOOPS)),
        "break_statement" => !(is_plain && leaves_idle_cases(statement)),
        _ => true,
    };
    (matters && !repeats_branch(statement)).then(|| vec![without(statement)])
}

/// An assignment that was added to older code. `undefined` may only crash, where the older value would pass.
pub(super) fn overwrite(statement: Node) -> Option<Candidate> {
    let (_, value) = binding(lone_expression(statement)?)?;
    // The only statement of a branch goes with that branch.
    let has_company = statement.within(BLOCKS).is_some_and(|block| statements(block).len() > 1);
    (has_company && !value.is(&["true", "false"]) && !value.is(FUNCTIONS)).then(|| without(statement))
}

fn without(statement: Node) -> Candidate {
    // Unlike `if (!…)`, this leaves no room for a later `else` to attach to.
    let place = Place::Spliced(vec![Wrap::around(statement.range(), format!("if ({SWITCH}) {{}} else "), "")]);
    Candidate::new(Operator::DropStatement, statement.range(), "{}", place).focused(without_semicolon(statement))
}

fn has_effect(expression: Node) -> bool {
    match binding(expression) {
        // Any other value is emptied or flipped instead.
        Some((target, value)) => is_nullish(value) || is_blank(value) || refines(target, bare(value), meaning),
        // A constructor without `super()` could only throw.
        None => !is_pure(expression) && !calls(expression, &["super"]) && expression.kind() != "internal_module",
    }
}

/// Dropping the statement of `if (a) f()` repeats never taking it. On a line of its own, it accounts for that line.
fn repeats_branch(statement: Node) -> bool {
    let body = statement.within(&["statement_block"]).unwrap_or(statement);
    let line = |node: Node| node.source.line_of(node.start());
    body.within(&["if_statement"]).is_some_and(|branch| {
        branch.field("alternative").is_none() && statements(body).len() == 1 && line(branch) == line(statement)
    })
}

/// Whether nothing runs after this statement within the nearest node of one of `kinds`.
fn ends(statement: Node, kinds: &[&str]) -> bool {
    let Some(parent) = statement.parent() else { return false };
    let is_last = || statements(parent).last() == Some(&statement);
    match parent.kind() {
        _ if parent.is(kinds) => true,
        "if_statement" | "else_clause" | "try_statement" | "catch_clause" | "switch_statement" => ends(parent, kinds),
        "switch_body" => parent.children().last() == Some(&statement) && ends(parent, kinds),
        _ => parent.is(BLOCKS) && is_last() && ends(parent, kinds),
    }
}

/// Whether a `break` ends its case, and the cases that follow would do nothing.
fn leaves_idle_cases(jump: Node) -> bool {
    let Some(case) = jump.lineage().find(|outer| outer.is(CASES) || outer.is(LOOPS)) else { return false };
    let is_last =
        |inner: Node| inner.parent().is_some_and(|outer| !outer.is(BLOCKS) || statements(outer).last() == Some(&inner));
    let clauses = case.parent().map(Node::children).unwrap_or_default();
    let next = clauses.iter().find(|clause| clause.start() > case.start());
    case.is(CASES)
        && jump.lineage().take_while(|&inner| inner != case).all(is_last)
        && next.is_none_or(|&next| work(next, &clauses).is_empty())
}

/// Most decorators describe a class to a framework. Those that guard, validate or route are dropped.
pub(super) fn decorator(node: Node) -> Option<Vec<Candidate>> {
    let (expression, name) = (node.first()?, last_name(node));
    let validates = name.strip_prefix("Is").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let guards = (names_guard(name) && !name.starts_with("Api")) || validates || REGISTERING.contains(&name);
    let place = Place::Expression { site: expression.range(), alternative: "() => {}".into(), watch: None };
    guards.then(|| vec![Candidate::new(Operator::DropDecorator, node.range(), "", place)])
}

pub(super) fn awaited(node: Node) -> Option<Vec<Candidate>> {
    let user = user(node)?;
    let mut within_function = node.lineage().take_while(|outer| !outer.is(FUNCTIONS));
    let is_guarded = within_function.any(|outer| outer.kind() == "try_statement");
    // A statement that only awaits is dropped whole, and a promise that is returned is awaited anyway.
    if user.kind() == "expression_statement" || (user.is(&["return_statement", "arrow_function"]) && !is_guarded) {
        return None;
    }
    let promise = untyped(node.first()?.text().trim_start(), node);
    let is_operand =
        node.parent()?.kind().ends_with("_expression") && node.within(&["parenthesized_expression"]).is_none();
    Some(vec![replace(
        Operator::DropAwait,
        node,
        &if is_typescript(node) && is_operand { format!("({promise})") } else { promise },
    )])
}
