//! The table of JavaScript's operators, and the walk that offers them the changed code.

mod branches;
mod constants;
mod edits;
mod logic;
mod statements;
mod swaps;
mod undo;
mod values;

use std::collections::HashSet;

use super::definitions::definition;
use super::effects::lingers;
use super::shapes::{FUNCTIONS, LINKS, LOOPS, TYPES};
use crate::changes::Changes;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::outline::{ScopeKind, UnitIndex};
use crate::placement::contains;
use crate::syntax::Node;
use crate::undoing::additions;

type Propose = fn(Node) -> Option<Vec<Candidate>>;

/// Each operator, with the node kinds that it looks at.
const OPERATORS: &[(&[&str], Propose)] = &[
    (&["binary_expression"], swaps::comparison),
    (&["binary_expression", "augmented_assignment_expression"], swaps::arithmetic),
    (&["update_expression"], swaps::step),
    (&["call_expression"], swaps::paired_call),
    (&["binary_expression"], logic::chain),
    (&["unary_expression"], logic::negation),
    (LINKS, logic::optional),
    (&["true", "false"], constants::boolean),
    (&["number"], constants::number),
    (&["return_statement", "arrow_function", "yield_expression"], values::returned),
    (values::BINDINGS, values::assigned),
    (&["if_statement", "ternary_expression"], branches::branch),
    (&["arrow_function"], branches::filter),
    (LOOPS, branches::skipped_loop),
    (&["switch_case"], branches::case),
    (&["catch_clause"], branches::handler),
    (&["call_expression"], branches::rejection_handler),
    (statements::DROPPABLE, statements::dropped),
    (&["decorator"], statements::decorator),
    (&["await_expression"], statements::awaited),
];

pub(super) fn candidates(old: Option<&Parsed>, new: &Parsed, changes: &Changes) -> Vec<Candidate> {
    let mut found = Vec::new();
    visit(Node::top(new), changes, &mut found);
    // A statement has not changed just because a callback inside it has.
    let (units, changed) = (UnitIndex::new(&new.outline), changes.units.iter().collect::<HashSet<_>>());
    found.retain(|candidate| {
        units.at(candidate.focus.start).is_some_and(|(scope, unit)| changed.contains(&scope.units[unit].range))
    });
    // Where the loop's head was edited, its end may be the very fix.
    found.retain(|candidate| {
        let is_edited = || changes.edits.iter().any(|(_, edited)| contains(edited, &candidate.focus));
        candidate.operator != Operator::Boundary || is_edited() || !swaps::scans_to_end(Node::at(new, &candidate.focus))
    });
    found.extend(changes.new_functions.iter().filter_map(|range| values::body(function_in(Node::at(new, range))?)));
    if let Some(old) = old {
        found.extend(undo::candidates(old, new, changes));
        found.extend(additions(new, changes).filter_map(|unit| statements::overwrite(undo::statement_at(new, unit))));
    }
    mark_lingering(&mut found, new);
    found
}

fn visit(node: Node, changes: &Changes, found: &mut Vec<Candidate>) {
    if node.is(TYPES) || !changes.touch(node.source, &node.range()) {
        return;
    }
    for (_, propose) in OPERATORS.iter().filter(|(kinds, _)| node.is(kinds)) {
        found.extend(propose(node).unwrap_or_default());
    }
    let values = if node.is(&["as_expression", "satisfies_expression"]) { 1 } else { usize::MAX };
    node.children().into_iter().take(values).for_each(|child| visit(child, changes, found));
}

/// The function that a scope of the outline stands for.
fn function_in(scope: Node) -> Option<Node> {
    Some(definition(scope).map_or(scope, |found| found.value)).filter(|value| value.is(FUNCTIONS))
}

fn mark_lingering(found: &mut [Candidate], file: &Parsed) {
    // Outer functions come first, so the innermost has the last word.
    for scope in file.outline.scopes.iter().filter(|scope| scope.kind == ScopeKind::Function) {
        let mut inside = found.iter_mut().filter(|candidate| contains(&scope.range, &candidate.focus)).peekable();
        let Some(function) = inside.peek().and_then(|_| function_in(Node::at(file, &scope.range))) else { continue };
        let lingering = lingers(function);
        inside.for_each(|candidate| candidate.lingers = lingering);
    }
}
