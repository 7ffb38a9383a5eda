//! `drop-branch`: a statement, a decorator, a context manager or an `await` is dropped.

use std::collections::HashSet;

use super::{insertion, replace};
use crate::changes::Changes;
use crate::derivation::refines;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::Place;
use crate::python::meaning::meaning;
use crate::python::shapes::{body, body_has, calls, enclosing_function, last_name, lone_expression, unparenthesized};
use crate::syntax::Node;

pub(super) const DROPPABLE: &[&str] = &[
    "expression_statement",
    "raise_statement",
    "delete_statement",
    "break_statement",
    "continue_statement",
    "return_statement",
    "assert_statement",
];

/// Decorators that shape a definition, describe it to tools or only buy speed. The rest may guard or register it.
const NOT_GUARDS: &[&str] = &[
    "abstractmethod",
    "asynccontextmanager",
    "cache",
    "cached_property",
    "classmethod",
    "contextmanager",
    "dataclass",
    "deleter",
    "final",
    "getter",
    "jit",
    "lru_cache",
    "njit",
    "no_type_check",
    "overload",
    "override",
    "property",
    "runtime_checkable",
    "setter",
    "staticmethod",
    "unique",
    "wraps",
];

pub(super) fn dropped(statement: Node) -> Option<Vec<Candidate>> {
    let expression = lone_expression(statement);
    let matters = match (statement.kind(), expression) {
        ("expression_statement", Some(assignment)) if assignment.kind() == "assignment" => {
            resets(assignment) || only_refines(assignment)
        }
        ("expression_statement", Some(call)) if starts_bare_object(call) => false,
        ("expression_statement", Some(inner)) => {
            // A bare `form.errors` is there for what its property does.
            inner.is(&["augmented_assignment", "attribute", "subscript"]) || inner.holds(&["call", "await"])
        }
        ("expression_statement", None) => statement.holds(&["call", "await"]),
        ("return_statement", _) => {
            statement.first().is_none_or(|value| value.kind() == "none") && !ends(statement, &["function_definition"])
        }
        ("continue_statement", _) => !ends(statement, &["for_statement", "while_statement"]),
        // Deleting a plain name only frees memory.
        ("delete_statement", _) => statement.holds(&["subscript", "attribute"]),
        _ => true,
    };
    Some(vec![without(statement).filter(|_| matters)?])
}

/// An assignment that was added to older code. `None` in its place may only crash, where the older value would pass.
pub(super) fn overwrite(statement: Node) -> Option<Candidate> {
    let assignment = lone_expression(statement).filter(|inner| inner.kind() == "assignment")?;
    let is_flipped = assignment.field("right")?.is(&["true", "false"]);
    // The only statement of a branch goes with that branch.
    let is_alone = statement.parent()?.children().len() == 1;
    let is_before = |other: Node| {
        let block = other.lineage().find(|outer| outer.kind() == "block");
        other.end() <= statement.start() && block.is_some_and(|block| block.end() >= statement.end())
    };
    without(statement)
        .filter(|_| !is_flipped && !is_alone && is_bound(assignment, &is_before) && !keeps_value(assignment))
}

fn without(statement: Node) -> Option<Candidate> {
    if statement.holds(&["yield", "named_expression"]) {
        return None;
    }
    let source = statement.source;
    let rest = source.text[statement.end()..].trim_start_matches([' ', '\t']);
    let place = if source.indent_before(statement.start()).is_some() && !rest.starts_with(';') {
        insertion(statement.start(), "if not ", ": ")
    } else if lone_expression(statement).is_some_and(|inner| inner.is(&["call", "await"])) {
        Place::Expression { site: statement.range(), alternative: "None".into(), watch: None }
    } else {
        Place::PlainEdit
    };
    Some(Candidate::new(Operator::DropStatement, statement.range(), "pass", place))
}

fn only_refines(assignment: Node) -> bool {
    let (Some(target), Some(value)) = (assignment.field("left"), assignment.field("right")) else { return false };
    !keeps_value(assignment) && refines(target, unparenthesized(value), meaning)
}

fn keeps_value(assignment: Node) -> bool {
    let is_idle = |value: Node| NOT_GUARDS.contains(&last_name(value)) || calls(value, &["cast", "intern"]);
    assignment.field("right").is_some_and(is_idle)
}

/// `x = None` has no value to empty, and `x = []` breaks when emptied even if it was empty before.
fn resets(assignment: Node) -> bool {
    let Some(value) = assignment.field("right").map(unparenthesized) else { return false };
    let clears = matches!(value.text(), "[]" | "{}" | "set()" | "\"\"" | "''")
        && enclosing_function(assignment).is_some_and(|function| function.field_text("name") != "__init__");
    (clears || value.kind() == "none") && is_bound(assignment, &|other| other.start() != assignment.start())
}

/// Whether the target is the same variable without this assignment, by way of another that `counts`.
fn is_bound<'a>(assignment: Node<'a>, counts: &dyn Fn(Node<'a>) -> bool) -> bool {
    let Some(target) = assignment.field("left") else { return false };
    let rebound = |function: Node<'a>| {
        let names_target = |name: Node| name.kind() == "identifier" && name.text() == target.text();
        function.field("parameters").is_some_and(|parameters| parameters.any(&names_target))
            || body_has(function, &|other| match other.kind() {
                "assignment" | "for_statement" => {
                    other.field_text("left") == target.text() && other.field("left").is_some_and(counts)
                }
                "global_statement" | "nonlocal_statement" => other.any(&names_target),
                _ => false,
            })
    };
    target.is(&["attribute", "subscript"]) || enclosing_function(assignment).is_some_and(rebound)
}

/// `super().__init__()` in a class whose ancestors are all in this file, and have no `__init__`.
fn starts_bare_object(call: Node) -> bool {
    let is_start = call.text().starts_with("super(") && call.text().ends_with(").__init__()");
    let Some(class) = call.lineage().find(|outer| is_start && outer.kind() == "class_definition") else { return false };
    let module = class.lineage().last().map(Node::children).unwrap_or_default();
    let earlier = |name: Node| {
        let named = |other: &Node| other.kind() == "class_definition" && other.field_text("name") == name.text();
        module.iter().copied().rfind(|other| other.end() <= name.start() && named(other))
    };
    let mut ancestor = class;
    loop {
        match ancestor.field("superclasses").map(Node::children).unwrap_or_default()[..] {
            // Without a base, the call is there for a class that mixes this one in.
            [] => return ancestor != class,
            [base] if base.text() == "object" => return ancestor != class,
            [base] if let Some(next) = earlier(base).filter(|next| !next.text().contains("__init__")) => {
                ancestor = next
            }
            _ => return false,
        }
    }
}

/// Whether nothing runs after this statement within the nearest statement of one of `kinds`.
fn ends(statement: Node, kinds: &[&str]) -> bool {
    let Some(block) = statement.within(&["block"]) else { return false };
    let Some(clause) = block.parent().filter(|_| block.children().last() == Some(&statement)) else { return false };
    let owner = match clause.kind() {
        _ if clause.is(kinds) => return true,
        "if_statement" | "with_statement" => Some(clause),
        "try_statement" => clause.children().iter().all(|part| part.kind() != "else_clause").then_some(clause),
        "elif_clause" | "else_clause" | "except_clause" => clause.parent(),
        "case_clause" => clause.parent().and_then(Node::parent),
        _ => None,
    };
    owner.is_some_and(|owner| ends(owner, kinds))
}

/// Dropping the only statement of a plain `if` is the same mutant as never taking that `if`.
pub(super) fn remove_duplicates_of_branches(found: &mut Vec<Candidate>, file: &Parsed, changes: &Changes) {
    let never_taken = found.iter().filter(|c| c.operator == Operator::NeverTaken);
    let conditions: HashSet<_> = never_taken.map(|candidate| candidate.range.clone()).collect();
    let duplicate = |statement: Node| {
        let branch = statement.lineage().find(|outer| outer.kind() == "block")?.within(&["if_statement"])?;
        let condition = branch.field("condition")?.range();
        let alone = branch.field("alternative").is_none() && body(branch).len() == 1;
        Some(alone && conditions.contains(&condition) && changes.touch(&file.source, &condition))
    };
    // A statement with a switch of its own stays, as the account of its line; a plain edit is not worth its cost.
    found.retain(|candidate| {
        let costly = candidate.operator == Operator::DropStatement && matches!(candidate.place, Place::PlainEdit);
        !costly || duplicate(Node::at(file, &candidate.range)) != Some(true)
    });
}

pub(super) fn decorator(node: Node) -> Option<Vec<Candidate>> {
    let expression = node.first().filter(|&expression| !NOT_GUARDS.contains(&last_name(expression)))?;
    let range = node.start()..expression.end();
    let place = Place::Expression { site: expression.range(), alternative: "lambda f: f".into(), watch: None };
    Some(vec![Candidate::new(Operator::DropDecorator, range, "", place)])
}

/// Only a manager whose value is not used can be missed by a test.
pub(super) fn context(item: Node) -> Option<Vec<Candidate>> {
    let manager = item.field("value").filter(|value| value.is(&["call", "identifier", "attribute"]))?;
    let statement = item.lineage().find(|outer| outer.kind() == "with_statement")?;
    let nothing = if statement.text().starts_with("async") { "AsyncExitStack" } else { "ExitStack" };
    Some(vec![replace(Operator::DropContext, manager, format!("__import__(\"contextlib\").{nothing}()"))])
}

pub(super) fn awaited(node: Node) -> Option<Vec<Candidate>> {
    // A statement that only awaits is dropped whole. Without its `await`, a generator would change its kind.
    let shapes_generator = node.lineage().any(|outer| outer.kind() == "generator_expression");
    if node.within(&["expression_statement"]).is_some() || shapes_generator {
        return None;
    }
    Some(vec![replace(Operator::DropAwait, node, node.first()?.text())])
}
