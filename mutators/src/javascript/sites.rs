//! Where an expression can give way to a switch and still mean what it did.

use super::shapes::{
    CALLS, FUNCTIONS, argument_of, callee, calls, dressed, is_directive, last_name, links, next_link, operator,
    optional_mark, statements, used_as, user,
};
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

/// The smallest expression around `node` that parentheses and a choice leave as it is, whichever text `node` has.
pub(super) fn site<'a>(node: Node<'a>, replacement: &str) -> Node<'a> {
    let may_skip = replacement.contains("?.") || links(node).any(|link| optional_mark(link).is_some());
    // A method needs its receiver, and `delete` and `typeof` need more than a value.
    let needs_reference = used_as(node, CALLS, "function")
        .or_else(|| user(node).filter(|&user| matches!(operator(user), "delete" | "typeof")));
    let wider = needs_reference
        .or_else(|| next_link(node).filter(|_| may_skip))
        .or_else(|| node.within(&["as_expression"]).filter(|&cast| cast.text().ends_with("const")));
    wider.map_or(node, |wider| site(wider, replacement))
}

/// Whether this very expression must keep its form, though those inside it need not.
pub(super) fn is_rigid(site: Node) -> bool {
    let calls_super = callee(site).is_some_and(|callee| callee.kind() == "super");
    // JSX reads a string in an attribute by other rules.
    let is_markup = site.kind() == "string" && site.within(&["jsx_attribute"]).is_some();
    calls_super || is_markup || shapes_exports(site)
}

/// Node finds the names in `module.exports = { a, b: c }` by their looks, as far as each value starts with a word.
fn shapes_exports(site: Node) -> bool {
    let is_exported = |object: Node| {
        used_as(object, &["assignment_expression"], "right")
            .is_some_and(|all| all.field_text("left") == "module.exports")
    };
    let value = site.lineage().take_while(|outer| outer.start() == site.start()).last().unwrap_or(site);
    let is_word = site.text().starts_with(|letter: char| letter.is_alphabetic() || matches!(letter, '_' | '$'));
    (site.kind() == "object" && is_exported(site))
        || (is_word && value.within(&["pair"]).and_then(Node::parent).is_some_and(is_exported))
}

/// Code that a compiler or a bundler evaluates, or that runs elsewhere as text.
pub(super) fn must_stay_literal(node: Node) -> bool {
    node.lineage().any(|outer| match outer.kind() {
        "enum_body" => true,
        "arguments" => outer.parent().is_some_and(is_macro),
        _ => outer.is(FUNCTIONS) && is_shipped(outer),
    })
}

fn is_macro(call: Node) -> bool {
    let is_url = calls(call, &["URL"]) && call.text().contains("import.meta.url");
    let is_bundlers = call.text().starts_with("import.meta.") && last_name(call) != "accept";
    calls(call, MACROS) || is_url || is_bundlers
}

fn is_shipped(function: Node) -> bool {
    let first = function.field("body").and_then(|body| statements(body).first().copied());
    let is_worklet = first.is_some_and(|first| is_directive(first) && first.text().contains("worklet"));
    let is_printed = dressed(function).parent().is_some_and(|user| {
        user.field_text("property") == "toString" || user.kind() == "template_substitution" && !is_styled(user)
    });
    is_worklet || is_printed || argument_of(function).is_some_and(|call| calls(call, SHIPPERS))
}

/// A tag is handed the function itself.
fn is_styled(substitution: Node) -> bool {
    substitution.parent().and_then(Node::parent).is_some_and(|call| call.kind() == "call_expression")
}
