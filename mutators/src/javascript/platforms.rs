//! Checks of the system or of Node's version, and the code that runs only when they go one way.

use super::shapes::{JUMPS, arguments, bare, calls, condition, last_name, operator, receiver, statements};
use crate::confinement::Confined;
use crate::syntax::Node;

const FACTS: &[&str] =
    &["process.platform", "process.arch", "process.version", "os.platform()", "os.type()", "os.arch()"];
/// In lower case, without `is` or `on`.
const SYSTEMS: &[&str] = &["win", "win32", "windows", "linux", "mac", "macos", "osx", "darwin", "wsl", "bun", "deno"];

/// Whether a condition depends on nothing but where the code runs.
pub(super) fn is_check(node: Node) -> bool {
    let node = bare(node);
    let is_fact = |side: Node| FACTS.iter().any(|fact| side.text().starts_with(fact));
    let is_literal = |side: Node| !side.holds(&["identifier", "this"]);
    match operator(node) {
        "!" | "&&" | "||" => node.children().into_iter().all(is_check),
        "===" | "!==" | "==" | "!=" | "<" | "<=" | ">" | ">=" => {
            matches!(node.children()[..], [a, b] if (is_fact(a) && is_literal(b)) || (is_literal(a) && is_fact(b)))
        }
        _ if calls(node, &["startsWith"]) => {
            receiver(node).is_some_and(is_fact) && arguments(node).into_iter().all(is_literal)
        }
        _ => is_flag(node),
    }
}

/// Such as `isWindows` or `IS_MAC`. As a property, it more often describes a client or another machine.
fn is_flag(node: Node) -> bool {
    let name = last_name(node).to_lowercase().replace('_', "");
    let system = name.strip_prefix("is").or(name.strip_prefix("on"));
    system.is_some_and(|system| SYSTEMS.contains(&system))
        && (node.kind() == "identifier" || node.text() == format!("{}()", last_name(node)))
}

/// Outer code first. A condition's other operands belong to both of its ways.
pub(super) fn confined(root: Node<'_>) -> Vec<Confined<'_>> {
    let mut found = Vec::new();
    root.walk(&mut |node| {
        if let Some((taken, test)) = node.field("consequence").zip(condition(node)) {
            let leaves = statements(taken).last().is_some_and(|last| last.is(JUMPS));
            let end = node.within(&["statement_block"]).filter(|_| leaves).unwrap_or(node).end();
            let ways = [(test.start()..taken.end(), true), (test.range(), false), (taken.end()..end, false)];
            found.extend(ways.into_iter().flat_map(|(code, way)| Confined::all(code, test, way, is_check)));
        }
        true
    });
    found
}
