//! Named rules for code that no reasonable test would pin. Each says whether a node, with all inside it, is noise.

mod declarations;
mod messages;
mod platform;
mod telemetry;
mod tuning;

use std::ops::Range;

pub(super) use self::messages::styling as is_styling;
use super::shapes::{FUNCTIONS, operator, statements, wrapped};
use crate::language::Parsed;
use crate::rules::{Rule, all_quiet, first_match, noise_around};
use crate::syntax::Node;

/// Calls that are noise together with the statement, and the block, that holds nothing else.
const QUIET_CALLS: &[Rule] = &[
    ("logging", telemetry::logging),
    ("metrics", telemetry::metrics),
    ("sleep", tuning::sleep),
    ("tuning", tuning::housekeeping),
    ("type-only", declarations::exhaustiveness),
    ("assertion", declarations::assertion),
];

const RULES: &[Rule] = &[
    ("logging", telemetry::logger),
    ("message", messages::message),
    ("styling", messages::styling),
    ("tuning", tuning::limit),
    ("import", declarations::import),
    ("export-list", declarations::export_list),
    ("version", platform::version),
    ("platform", platform::detection),
    ("type-only", declarations::type_only),
    ("main-guard", platform::main_guard),
    ("test-code", declarations::in_source_tests),
];

pub(super) fn rule(file: &Parsed, range: &Range<usize>) -> Option<&'static str> {
    noise_around(file, range, RULES, quiet)
}

pub(super) fn is_quiet(statement: Node) -> bool {
    quiet(statement).is_some()
}

/// The rule under which code does nothing but log, count or wait.
fn quiet(node: Node) -> Option<&'static str> {
    match node.kind() {
        "call_expression" | "new_expression" => first_match(QUIET_CALLS, node),
        "await_expression" | "expression_statement" | "else_clause" => quiet(node.first()?),
        "unary_expression" if operator(node) == "void" => quiet(node.first()?),
        "binary_expression"
            if matches!(operator(node), "&&" | "||") && node.within(&["expression_statement"]).is_some() =>
        {
            quiet(node.field("right")?)
        }
        "statement_block" => all_quiet(statements(node), quiet),
        "if_statement" => all_quiet(node.field("consequence").into_iter().chain(node.field("alternative")), quiet),
        "for_in_statement" => quiet(node.field("body")?),
        _ if node.is(FUNCTIONS) => None,
        _ => quiet(wrapped(node)?),
    }
}
