//! Whether old text still finds its names in the place that it would return to.

use std::collections::HashSet;

use super::Undo;
use crate::javascript::definitions::{declared_names, names_in};
use crate::javascript::shapes::{FUNCTIONS, dressed, enclosing_function, has_keyword, runs, user};
use crate::language::Parsed;
use crate::syntax::Node;

const GLOBALS: &str = "AbortController Array ArrayBuffer BigInt Boolean Buffer Date Error Infinity Intl JSON Map \
    Math NaN Number Object Promise RangeError Reflect RegExp Set String Symbol SyntaxError TextDecoder TextEncoder \
    TypeError URL URLSearchParams Uint8Array WeakMap WeakSet atob btoa clearInterval clearTimeout console decodeURI \
    decodeURIComponent document encodeURI encodeURIComponent escape fetch globalThis isFinite isNaN parseFloat \
    parseInt process queueMicrotask setImmediate setInterval setTimeout structuredClone unescape window";

pub(super) fn shared_names(file: &Parsed) -> HashSet<&str> {
    let mut names = declared_names(Node::top(file), &|node| node.is(FUNCTIONS));
    let imports = Node::top(file).children().into_iter().filter(|statement| statement.kind() == "import_statement");
    imports.for_each(|import| names_in(import, &mut names));
    names.into_iter().chain(GLOBALS.split(' ')).collect()
}

impl Undo<'_> {
    /// Whether the new text only starts to use a name that the change assigns.
    pub(super) fn is_extracted(&self, old: Node, new: Node) -> bool {
        self.assigned.took_part_of(old, new, is_variable)
    }

    /// Old callbacks stay out: to bring one back is a rewrite.
    pub(super) fn can_return(&self, old: Node, place: Node) -> bool {
        !old.holds(&["statement_block", "class_body"]) && self.still_resolves(old, place)
    }

    /// A lost variable only makes a mutant pointless. The other losses would keep the instrumented file from parsing.
    pub(super) fn still_resolves(&self, old: Node, place: Node) -> bool {
        let functions: Vec<_> = place.lineage().skip(1).filter(|outer| outer.is(FUNCTIONS)).collect();
        let mut locals = declared_names(old, &|_| false);
        locals.extend(functions.iter().flat_map(|&function| declared_names(function, &|node| node.is(FUNCTIONS))));
        let owner = functions.iter().find(|function| function.kind() != "arrow_function");
        // A global that is not listed shows by its use.
        let is_known = |name: &str| {
            let is_used = |function: &Node| function.any(&|node| is_variable(node) && node.text() == name);
            self.shared.contains(name) || locals.contains(&name) || functions.first().is_some_and(is_used)
        };
        let is_lost = |node: Node| match node.kind() {
            "private_property_identifier" => !is_member(node.text(), place),
            "super" => !owner.is_some_and(|method| method.holds(&["super"])),
            "yield_expression" | "statement_identifier" | "meta_property" => !place.holds(&[node.kind()]),
            "identifier" if node.text() == "arguments" => owner.is_none(),
            _ => is_variable(node) && !is_known(node.text()),
        };
        let may_await = enclosing_function(place).is_some_and(|function| has_keyword(function, "async"));
        !old.any(&is_lost) && (may_await || !runs(old, &|node| node.kind() == "await_expression"))
    }
}

fn is_member(name: &str, place: Node) -> bool {
    let is_named = |member: Node| [member.field_text("name"), member.field_text("property")].contains(&name);
    place.lineage().filter(|outer| outer.kind() == "class_body").flat_map(Node::children).any(is_named)
}

fn is_variable(node: Node) -> bool {
    let is_in_tag =
        || node.parent().is_some_and(|tag| tag.kind().ends_with("_element") && tag.kind().starts_with("jsx"));
    node.is(&["identifier", "shorthand_property_identifier"])
        && !(node.text().starts_with(char::is_lowercase) && is_in_tag())
}

/// Whether this is where a value goes, or a name is declared.
pub(super) fn is_stored(node: Node) -> bool {
    let (outer, Some(user)) = (dressed(node), user(node)) else { return false };
    let assigns = user.kind().contains("assignment") || user.kind() == "for_in_statement";
    let declares =
        ["name", "key", "pattern", "parameter", "alias"].iter().any(|field| user.field(field) == Some(outer));
    (assigns && user.field("left") == Some(outer))
        || declares
        || (user.kind().ends_with("_pattern") && user.field("right") != Some(outer))
        || user.is(&["update_expression", "formal_parameters"])
}
