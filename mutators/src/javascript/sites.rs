//! Where an expression can give way to a switch and still mean what it did.

use super::shapes::{CALLS, callee, links, next_link, operator, optional_mark, used_as, user};
use crate::syntax::Node;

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
