//! A deleted guard comes back.

use std::ops::Range;

use super::Undo;
use crate::javascript::flatten;
use crate::javascript::shapes::{
    BLOCKS, CALLS, CASES, FUNCTIONS, JUMPS, LOOPS, bare, is_nullish, last_name, lone_expression, statements,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, SWITCH, Wrap};
use crate::syntax::Node;
use crate::undoing::names_guard;

/// How the names of functions start that throw when something is amiss.
const CHECKS: &[&str] = &["assert", "authenticate", "authori", "check", "ensure", "require", "validate", "verify"];

impl Undo<'_> {
    /// The text of an `if` that left, or of a call that checked, on one line.
    fn guard_text(&self, old: Node, place: Node) -> Option<String> {
        let is_guard = match old.field("consequence") {
            Some(body) => old.field("alternative").is_none() && statements(body).last()?.is(JUMPS),
            None => lone_expression(old).is_some_and(is_check),
        };
        let within = |kinds: &[&str]| {
            place.lineage().skip(1).take_while(|outer| !outer.is(FUNCTIONS)).any(|outer| outer.is(kinds))
        };
        let can_jump = within(LOOPS)
            || (!old.holds(&["continue_statement"]) && (within(CASES) || !old.holds(&["break_statement"])));
        // A `var` would hide a name from the whole function, even with its switch off.
        let fits = is_guard && can_jump && !old.holds(&["variable_declaration", "function_declaration"]);
        flatten::statement(old.text(), place).filter(|_| fits && self.still_resolves(old, place))
    }

    pub(super) fn guard_before(&self, old: Node, next: Node, unit: &Range<usize>) -> Option<Candidate> {
        if old.kind() == "decorator" {
            return self.decorator(old, next, unit);
        }
        let guard = self.guard_text(old, next)?;
        let (before, after) = match next.parent()?.kind() {
            "arrow_function" => ("return (", "); }"),
            _ if !next.kind().ends_with("_statement") && !next.kind().ends_with("_declaration") => return None,
            _ if next.within(BLOCKS).is_none() => ("", " }"),
            _ => {
                let gap = next
                    .source
                    .indent_before(next.start())
                    .map_or(" ".into(), |indent| [next.source.newline(), indent].concat());
                let replacement = [&guard, &gap, &next.source.text[unit.clone()]].concat();
                let place = Place::Spliced(vec![Wrap::at(unit.start, format!("if ({SWITCH}) {{ {guard} }} "))]);
                return Some(Candidate::new(Operator::RestoreGuard, unit.clone(), replacement, place));
            }
        };
        let place =
            Place::Spliced(vec![Wrap::around(next.range(), format!("{{ if ({SWITCH}) {{ {guard} }} {before}"), after)]);
        let replacement = format!("{{ {guard} {before}{}{after}", next.text());
        Some(Candidate::new(Operator::RestoreGuard, next.range(), replacement, place).focused(unit.clone()))
    }

    /// A guard that ended its block, where a bare `return` or `continue` may have changed nothing.
    pub(super) fn guard_after(&self, old: Node, previous: Node, unit: &Range<usize>) -> Option<Candidate> {
        let exit = statements(old.field("consequence").unwrap_or(old)).pop()?;
        let is_idle = exit.is(&["return_statement", "continue_statement"]) && exit.first().is_none_or(is_nullish);
        let is_clause = |node: &Node| node.kind().ends_with("_clause") || node.within(&["else_clause"]).is_some();
        let previous = previous.lineage().find(|node| !is_clause(node))?;
        if is_idle || previous.is(JUMPS) || previous.within(BLOCKS).is_none() {
            return None;
        }
        let (source, guard) = (previous.source, self.guard_text(old, previous)?);
        let gap =
            source.indent_before(previous.start()).map_or("; ".into(), |indent| [source.newline(), indent].concat());
        let place = Place::Spliced(vec![Wrap::at(previous.end(), format!("; if ({SWITCH}) {{ {guard} }}"))]);
        let replacement = [previous.text(), &gap, &guard].concat();
        Some(Candidate::new(Operator::RestoreGuard, previous.range(), replacement, place).focused(unit.clone()))
    }

    /// A `throw` that gave way to a statement that only leaves.
    pub(super) fn silenced_exit(&self, old: Node, new: Node) -> Option<Candidate> {
        let is_silent = new.is(JUMPS) && new.kind() != "throw_statement" && new.first().is_none_or(is_nullish);
        if old.kind() != "throw_statement" || !is_silent || !self.can_return(old, new) {
            return None;
        }
        let exit = flatten::statement(old.text(), new)?;
        let place = Place::Spliced(vec![Wrap::around(new.range(), format!("if ({SWITCH}) {{ {exit} }} else "), "")]);
        Some(Candidate::new(Operator::RestoreGuard, new.range(), exit, place))
    }

    fn decorator(&self, old: Node, next: Node, unit: &Range<usize>) -> Option<Candidate> {
        if !names_guard(last_name(old)) || !self.can_return(old, next) {
            return None;
        }
        let guard = flatten::expression(old.first()?.text(), next)?;
        let place = Place::Spliced(vec![Wrap::at(unit.start, format!("@({SWITCH} ? {guard} : () => {{}}) "))]);
        let replacement = format!("@{guard} {}", &next.source.text[unit.clone()]);
        Some(Candidate::new(Operator::RestoreGuard, unit.clone(), replacement, place))
    }
}

fn is_check(expression: Node) -> bool {
    let call = expression.first().filter(|_| expression.kind() == "await_expression").map_or(expression, bare);
    let name = last_name(call).trim_start_matches(['_', '#']);
    // A plain `assert` is noise, and a plain `require` an import.
    call.is(CALLS) && CHECKS.iter().any(|start| name.starts_with(start)) && !matches!(name, "assert" | "require")
}
