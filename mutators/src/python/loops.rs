//! Makes each `while` count its rounds, and tells the runtime which names could prove one endless.

use std::collections::BTreeSet;

use super::placer::{HELPERS, must_stay_literal};
use super::shapes::{DEFINITIONS, calls, is_label, lone_expression, receiver};
use crate::language::Parsed;
use crate::placement::Wrap;
use crate::syntax::Node;

/// Every loop in the file counts, since a mutant can also keep its caller's loop from ending.
pub(super) fn counters(file: &Parsed) -> Vec<Wrap> {
    let mut counters = Vec::new();
    Node::top(file).walk(&mut |node| {
        if let Some(condition) = node.field("condition").filter(|_| node.kind() == "while_statement")
            && !must_stay_literal(node)
        {
            let names = state(node).unwrap_or_default();
            let before = format!(" ({HELPERS}.round() or {HELPERS}.look(\"{names}\")) and (");
            counters.push(Wrap::around(condition.range(), before, ")"));
        }
        node.text().contains("while")
    });
    counters
}

/// The names that hold all of a loop's state, with `+` before those that it only adds to. If their values repeat
/// from one round to a later one, so will everything else. `None` where control could leave and come back unseen.
fn state(repetition: Node) -> Option<String> {
    let outside = repetition.lineage().skip(1).take_while(|outer| !outer.is(DEFINITIONS));
    let opaque = ["yield", "await", "lambda", "import_statement", "import_from_statement"];
    if outside.into_iter().any(|outer| outer.is(&["for_statement", "while_statement"]))
        || repetition.holds(&opaque)
        || repetition.holds(DEFINITIONS)
    {
        return None;
    }
    let (mut used, mut appended) = (BTreeSet::new(), BTreeSet::new());
    repetition.walk(&mut |node| {
        if node.kind() == "identifier" && !is_label(node) {
            if is_added_to(node) { &mut appended } else { &mut used }.insert(node.text());
        }
        true
    });
    // A class renames its private names, and the runtime would look for them in vain.
    if used.iter().chain(&appended).any(|name| name.starts_with("__")) {
        return None;
    }
    let sinks = appended.difference(&used).map(|name| format!("+{name}"));
    Some(used.iter().map(|name| name.to_string()).chain(sinks).collect::<Vec<_>>().join(" "))
}

fn is_added_to(name: Node) -> bool {
    let call = name.lineage().nth(3).and_then(lone_expression);
    let adds =
        |update: Node| update.field("left") == Some(name) && matches!(update.field_text("operator"), "+=" | "-=");
    call.is_some_and(|call| calls(call, &["append"]) && receiver(call) == Some(name)) || name.parent().is_some_and(adds)
}
