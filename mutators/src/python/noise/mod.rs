//! Named rules for code that no reasonable test would pin. Each says whether a node, with all inside it, is noise.

mod declarations;
mod messages;
mod telemetry;
mod tuning;

use std::ops::Range;

use super::platforms::is_check;
use super::shapes::{SUITES, is_tested, lone_expression};
use crate::language::Parsed;
use crate::rules::{Rule, all_quiet, first_match, noise_around};
use crate::syntax::Node;

/// Calls that are noise together with the statement, and the block, that holds nothing else.
const QUIET_CALLS: &[Rule] = &[
    ("logging", telemetry::logging),
    ("metrics", telemetry::metrics),
    ("sleep", tuning::sleep),
    ("tuning", tuning::flush),
];

const RULES: &[Rule] = &[
    ("logging", telemetry::logger),
    ("message", messages::message),
    ("tuning", tuning::limit),
    ("tuning", tuning::temporary_name),
    ("lock", tuning::lock),
    ("import", declarations::import),
    ("export-list", declarations::export_list),
    ("version", declarations::version),
    ("platform", |node| is_check(node) && (is_tested(node) || !node.is(&["identifier", "attribute", "call"]))),
    ("numbering", declarations::numbering),
    ("type-only", declarations::type_only),
    ("main-guard", declarations::main_guard),
    ("assertion", declarations::assertion),
];

pub(super) fn rule(file: &Parsed, range: &Range<usize>) -> Option<&'static str> {
    noise_around(file, range, RULES, quiet)
}

/// The rule under which a statement does nothing but log, count or wait.
fn quiet(node: Node) -> Option<&'static str> {
    match node.kind() {
        "call" => first_match(QUIET_CALLS, node),
        "await" => quiet(node.first()?),
        "expression_statement" => quiet(lone_expression(node)?),
        "block" => all_quiet(node.children(), quiet),
        "if_statement" | "else_clause" | "for_statement" => all_quiet(suites(node), quiet),
        // Its condition also decides whether the clauses after it run.
        "elif_clause" => {
            let later = suites(node.parent()?).filter(|clause| clause.start() > node.start());
            all_quiet(suites(node).chain(later.flat_map(suites)), quiet)
        }
        _ => None,
    }
}

fn suites(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.children().into_iter().filter(|child| child.is(SUITES))
}
