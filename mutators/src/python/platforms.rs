//! Checks of the system or the interpreter, and the code that runs only when they go one way.

use std::ops::Range;

use super::shapes::{JUMPS, body};
use crate::confinement::Confined;
use crate::syntax::Node;

const FACTS: &[&str] = &[
    "sys.platform",
    "sys.version_info",
    "sys.hexversion",
    "sys.implementation.name",
    "sys.byteorder",
    "os.name",
    "platform.system()",
    "platform.machine()",
    "platform.python_implementation()",
];
const SYSTEMS: &[&str] = &[
    "win", "win32", "windows", "linux", "mac", "macos", "osx", "darwin", "posix", "unix", "cygwin", "freebsd", "wsl",
    "pypy", "cpython",
];
const FILLERS: &[&str] =
    &["", "is", "on", "os", "platform", "plus", "or", "later", "newer", "greater", "ge", "gte", "lt", "min"];

/// Whether a condition depends on nothing but where the code runs.
pub(super) fn is_check(node: Node) -> bool {
    let is_fact = |node: Node| FACTS.iter().any(|fact| node.text().starts_with(fact));
    let is_literal = |node: Node| !node.holds(&["identifier"]);
    match node.kind() {
        "parenthesized_expression" | "not_operator" | "boolean_operator" => node.children().into_iter().all(is_check),
        "comparison_operator" => {
            let sides = node.children();
            sides.iter().any(|&side| is_fact(side)) && sides.iter().all(|&side| is_fact(side) || is_literal(side))
        }
        "call" if is_fact(node) => {
            node.field_text("function").ends_with("with") && node.field("arguments").is_some_and(is_literal)
        }
        "call" => {
            let callee = node.field_text("function");
            node.field_text("arguments") == "()" && callee != "is_win" && is_flag(callee) && callee.contains("is_")
        }
        "identifier" | "attribute" => {
            let name = node.text().rsplit('.').next().unwrap_or_default();
            name == name.to_uppercase()
                && is_flag(name)
                && (node.kind() == "identifier" || node.text().contains("compat"))
        }
        _ => false,
    }
}

/// Such as `IS_WINDOWS` or `PY311_PLUS`.
fn is_flag(name: &str) -> bool {
    let is_number = |word: &str| !word.is_empty() && word.chars().all(|digit| digit.is_ascii_digit());
    let name = name.to_lowercase();
    let mut telling = name.split('_').filter(|word| !FILLERS.contains(word));
    match telling.next() {
        Some("py" | "python") => telling.next().is_some_and(is_number) && telling.all(is_number),
        Some(word) => {
            (SYSTEMS.contains(&word) || word.strip_prefix("py").is_some_and(is_number)) && telling.all(is_number)
        }
        None => false,
    }
}

/// Outer code first.
pub(super) fn confined(root: Node<'_>) -> Vec<Confined<'_>> {
    let mut found = Vec::new();
    root.walk(&mut |node| {
        let (condition, ways) = match (node.kind(), &node.children()[..]) {
            ("if_statement" | "elif_clause", &[condition, block, ..]) => (condition, branches(node, condition, block)),
            ("conditional_expression", &[yes, condition, no]) => {
                (condition, vec![(yes.start()..condition.end(), true), (condition.start()..no.end(), false)])
            }
            _ => return true,
        };
        found.extend(ways.into_iter().flat_map(|(code, way)| Confined::all(code, condition, way, is_check)));
        true
    });
    found
}

/// The code that each truth of the condition leads to. The condition's other operands are part of both.
fn branches(clause: Node, condition: Node, block: Node) -> Vec<(Range<usize>, bool)> {
    let statement = clause.lineage().find(|outer| outer.kind() == "if_statement").unwrap_or(clause);
    let leaves = clause == statement && body(clause).last().is_some_and(|last| last.is(JUMPS));
    let end = statement.parent().filter(|_| leaves).unwrap_or(statement).end();
    vec![(condition.start()..block.end(), true), (condition.range(), false), (block.end()..end, false)]
}
