//! Code that runs only when a check of the system or the interpreter goes one way.

use std::ops::Range;

use crate::placement::{Guard, Probe, Watch, WatchKind};
use crate::syntax::Node;

/// Code that runs only while `check` has this truth.
pub(crate) struct Confined<'a> {
    pub code: Range<usize>,
    pub check: Node<'a>,
    truth: bool,
}

impl<'a> Confined<'a> {
    /// One for each check that must have a certain truth for the condition to have this one.
    pub fn all(code: Range<usize>, condition: Node<'a>, truth: bool, is_check: fn(Node) -> bool) -> Vec<Self> {
        let operator = condition.field("operator").or(condition.parts().first().copied()).map_or("", Node::text);
        let needed = match (operator, truth) {
            _ if is_check(condition) => return vec![Self { code, check: condition, truth }],
            ("not" | "!", _) => !truth,
            ("and" | "&&", true) | ("or" | "||", false) => truth,
            _ if condition.kind() == "parenthesized_expression" => truth,
            _ => return Vec::new(),
        };
        condition.children().into_iter().flat_map(|part| Self::all(code.clone(), part, needed, is_check)).collect()
    }

    pub fn watch(&self) -> Watch {
        Watch { range: self.check.range(), kind: WatchKind::Truth(self.truth), exact: true }
    }

    pub fn guard(&self, probe: Probe) -> Guard {
        let check = self.check.text().split_whitespace().collect::<Vec<_>>().join(" ");
        let cause = format!("`{check}` {}", if self.truth { "does not hold" } else { "holds" });
        Guard { cause, opened: probe.differs, shut: probe.same }
    }
}
