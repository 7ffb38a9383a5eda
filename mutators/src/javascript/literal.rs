//! Code that must keep its text: a compiler or a bundler evaluates it, or it runs where there is no runtime.

use std::ops::Range;

use super::shapes::{FUNCTIONS, argument_of, bound_name, calls, is_directive, last_name, receiver, statements, user};
use crate::syntax::Node;

/// Calls that send their callback's text to a browser, where there is no runtime.
const SHIPPERS: &[&str] = &[
    "$$eval",
    "$eval",
    "addInitScript",
    "evaluate",
    "evaluateAll",
    "evaluateHandle",
    "evaluateOnNewDocument",
    "executeAsyncScript",
    "executeScript",
    "waitForFunction",
];
/// A compiler reads the arguments of these.
const MACROS: &[&str] = &["Component", "Directive", "NgModule", "Pipe", "defineProps", "defineEmits", "defineOptions"];

pub(super) fn ranges(root: Node) -> Vec<Range<usize>> {
    let text = &root.source.text;
    let name_before = |(at, _)| text[..at].rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next();
    let printed: Vec<_> =
        text.match_indices(".toString()").filter_map(name_before).filter(|name| !name.is_empty()).collect();
    let mut ranges = Vec::new();
    root.walk(&mut |node| {
        let literal = match node.kind() {
            "enum_body" => Some(node),
            "call_expression" | "new_expression" if is_macro(node) => node.field("arguments"),
            _ if node.is(FUNCTIONS) && is_shipped(node, &printed) => node.field("body"),
            _ => None,
        };
        ranges.extend(literal.map(Node::range));
        true
    });
    ranges
}

fn is_macro(call: Node) -> bool {
    match receiver(call).map(Node::text) {
        Some("import.meta") => last_name(call).starts_with("glob"),
        // Their factories are hoisted, and may name nothing outside them.
        Some("jest" | "vi") => calls(call, &["mock", "hoisted"]),
        _ => calls(call, MACROS) || (calls(call, &["URL"]) && call.text().contains("import.meta.url")),
    }
}

/// `printed` holds the names whose text the file asks for.
fn is_shipped(function: Node, printed: &[&str]) -> bool {
    let first = function.field("body").and_then(|body| statements(body).first().copied());
    let is_worklet = first.is_some_and(|first| is_directive(first) && first.text().contains("worklet"));
    let is_printed = user(function).is_some_and(|user| {
        // A template's tag is handed the function itself.
        let is_tagged = || user.lineage().nth(2).is_some_and(|call| call.kind() == "call_expression");
        user.field_text("property") == "toString" || (user.kind() == "template_substitution" && !is_tagged())
    });
    let name = function.field("name").map_or(bound_name(function), Node::text);
    // A module that can print itself for a worker still does most of its work in place.
    let is_part = function.range().len() * 2 < function.source.text.len() && function.kind() != "method_definition";
    is_worklet
        || is_printed
        || (is_part && printed.contains(&name))
        || argument_of(function).is_some_and(|call| calls(call, SHIPPERS))
}
