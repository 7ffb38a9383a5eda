//! A deleted guard comes back.

use std::ops::Range;

use super::Undo;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::Place;
use crate::python::operators::insertion;
use crate::python::shapes::{JUMPS, SUITES, body, last_name};
use crate::syntax::Node;
use crate::undoing::names_guard;

/// No test is expected to pin the absence of any other decorator or mixin.
pub(super) fn is_guarding(node: Node) -> bool {
    names_guard(last_name(node))
}

impl Undo<'_> {
    /// The guard as one line, without its `if`.
    fn guard_text(&self, old: Node, place: Node) -> Option<String> {
        let statements = body(old);
        let exit = statements.last().filter(|last| last.is(JUMPS) && !last.text().contains("yield"))?;
        let condition = old.field("condition").filter(|_| old.kind() == "if_statement")?;
        let leaves_loop = exit.is(&["break_statement", "continue_statement"]);
        let in_loop = place.lineage().skip(1).any(|outer| outer.is(&["for_statement", "while_statement"]));
        // What the guard did before its exit comes back with it, as long as that fits on its line.
        let simple = old.field("alternative").is_none() && statements.iter().all(|line| !line.holds(&["block"]));
        let suite = statements.iter().map(|statement| statement.text()).collect::<Vec<_>>().join("; ");
        (simple && self.still_resolves(old, place) && (in_loop || !leaves_loop))
            .then(|| format!("({}): {suite}", condition.text()))
    }

    pub(super) fn guard_before(&self, old: Node, next: Node, unit: &Range<usize>) -> Option<Candidate> {
        let starts_statement = next.lineage().any(|n| n.start() == unit.start && n.within(&["block"]).is_some());
        if !starts_statement || next.is(SUITES) || next.kind() == "case_clause" {
            return None;
        }
        let source = next.source;
        let rest = [&self.guard_text(old, next)?, source.newline(), source.indent_before(unit.start)?].concat();
        let replacement = format!("if {rest}{}", &source.text[unit.clone()]);
        let place = insertion(unit.start, "if ", format!(" and {rest}"));
        Some(Candidate::new(Operator::RestoreGuard, unit.clone(), replacement, place))
    }

    /// A guard that ended its block, where a bare `return` or `continue` may have changed nothing.
    pub(super) fn guard_after(&self, old: Node, previous: Node) -> Option<Candidate> {
        let exit = body(old).pop()?;
        let gives_value = exit.kind() == "return_statement" && exit.first().is_some_and(|value| value.kind() != "none");
        let previous = previous.lineage().find(|node| node.within(&["block"]).is_some())?;
        if !(gives_value || exit.is(&["raise_statement", "break_statement"])) || previous.is(JUMPS) {
            return None;
        }
        let (source, guard) = (previous.source, self.guard_text(old, previous)?);
        let inner = |node: &Node<'_>| node.is(SUITES) || node.field("body").is_some() || node.kind() == "if_statement";
        let last =
            std::iter::successors(Some(previous), |node| node.children().pop().filter(|_| inner(node))).last()?;
        let indent = source.indent_before(previous.start())?;
        let replacement = format!("{}{}{indent}if {guard}", last.text(), source.newline());
        Some(Candidate::new(Operator::RestoreGuard, last.range(), replacement, Place::PlainEdit))
    }

    /// A `raise` that gave way to a statement that does nothing, or only returns.
    pub(super) fn silenced_exit(&self, old: Node, new: Node) -> Option<Candidate> {
        let is_silent = matches!(new.text(), "pass" | "..." | "continue" | "return" | "return None");
        let is_stub = || old.first().map(last_name) == Some("NotImplementedError");
        if old.kind() != "raise_statement" || !is_silent || is_stub() || !self.still_resolves(old, new) {
            return None;
        }
        let source = new.source;
        let place = source.indent_before(new.start()).map_or(Place::PlainEdit, |indent| {
            insertion(new.start(), "if ", format!(": {}{}{indent}", old.text(), source.newline()))
        });
        Some(Candidate::new(Operator::RestoreGuard, new.range(), old.text(), place))
    }

    pub(super) fn decorator(&self, old: Node, unit: &Range<usize>, next: Node) -> Option<Candidate> {
        let expression = old.first().filter(|_| old.kind() == "decorator")?;
        if !is_guarding(expression) || !self.still_resolves(expression, next) {
            return None;
        }
        let (source, guard) = (next.source, expression.text());
        let gap = [source.newline(), source.indent_before(unit.start)?].concat();
        let place = insertion(unit.start, format!("@({guard} if "), format!(" else lambda f: f){gap}"));
        let replacement = format!("@{guard}{gap}{}", &source.text[unit.clone()]);
        Some(Candidate::new(Operator::RestoreGuard, unit.clone(), replacement, place))
    }
}
