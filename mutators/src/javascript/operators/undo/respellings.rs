//! Edits that say the same in another way, as linters and codemods make them. No test could notice their undoing.

use std::sync::LazyLock;

use super::same;
use crate::javascript::meaning::meaning;
use crate::javascript::shapes::{
    STRINGS, arguments, bare, calls, is_nullish, is_text, last_name, links, operator, optional_mark, receiver,
};
use crate::rewrites::Rewrites;
use crate::syntax::Node;

/// An old way, and the way that took its place.
const MODERNISED: &[(&str, &[&str])] = &[
    ("substr", &["slice", "substring"]),
    ("substring", &["slice"]),
    ("trimLeft", &["trimStart"]),
    ("trimRight", &["trimEnd"]),
    ("replace", &["replaceAll"]),
    ("hasOwnProperty", &["hasOwn", "call"]),
    ("call", &["hasOwn"]),
    ("getTime", &["now"]),
    ("Buffer", &["from", "alloc"]),
    ("charCodeAt", &["codePointAt"]),
];
/// A call, and the syntax that does its work.
const SYNTAX: &[(&str, &[&str])] = &[
    ("assign", &["object"]),
    ("concat", &["array", "template_string"]),
    ("from", &["array"]),
    ("Array", &["array"]),
    ("Object", &["object"]),
    ("RegExp", &["regex"]),
    ("pow", &["binary_expression"]),
    ("includes", &["binary_expression"]),
    ("startsWith", &["binary_expression"]),
    ("at", &["subscript_expression"]),
    ("charAt", &["subscript_expression"]),
];

static REWRITES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::parse(include_str!("rewrites.txt")));

pub(super) fn respells(old: Node, new: Node) -> bool {
    let rules = [
        formats_anew,
        modernises,
        has_syntax,
        drops_qualifier,
        omits_default,
        names_key,
        chains_optionally,
        drops_typeof,
    ];
    (is_nullish(old) && is_nullish(new))
        || rules.iter().any(|rule| rule(old, new) || rule(new, old))
        || REWRITES.explain(old.text(), new.text())
}

/// One spelling for operators that a linter trades for each other.
pub(super) fn plain(operator: &str) -> &str {
    match operator {
        "==" => "===",
        "!=" => "!==",
        "??" => "||",
        "let" | "var" => "const",
        _ => operator,
    }
}

/// `+` for a template with the same letters in it.
fn formats_anew(long: Node, short: Node) -> bool {
    short.is(STRINGS) && !long.is(STRINGS) && is_text(long) && wording(long) == wording(short)
}

fn wording(text: Node) -> String {
    let mut letters = String::new();
    text.walk(&mut |node| {
        letters.extend(node.is(&["string_fragment", "escape_sequence"]).then(|| meaning(node).trim().to_owned()));
        !node.is(&["template_substitution", "arguments", "subscript_expression"])
    });
    letters.replace(' ', "")
}

fn modernises(old: Node, new: Node) -> bool {
    // Without a global pattern, `replace` stops at the first match.
    let is_global = || arguments(old).first().is_some_and(|pattern| pattern.field_text("flags").contains('g'));
    let keeps_arguments = || arguments(old).len() == 1 || last_name(old) != "substr";
    MODERNISED.iter().any(|(name, others)| calls(old, &[name]) && calls(new, others))
        && (last_name(old) != "replace" || is_global())
        && keeps_arguments()
}

fn has_syntax(call: Node, literal: Node) -> bool {
    let is_operand = || receiver(call).into_iter().chain(arguments(call)).any(|operand| same(operand, literal));
    SYNTAX.iter().any(|(name, kinds)| calls(call, &[name]) && literal.is(kinds)) && !is_operand()
}

/// `Number.parseInt(x)` for `parseInt(x)`, `path.join(x)` for an imported `join(x)`, and `new Error()` for `Error()`.
fn drops_qualifier(long: Node, short: Node) -> bool {
    let same_arguments = long.field("arguments").zip(short.field("arguments")).is_some_and(|(a, b)| same(a, b));
    let is_global_test = matches!(last_name(long), "isNaN" | "isFinite");
    let is_module = |owner: Node| owner.kind() == "identifier" && !is_global_test;
    let is_qualified =
        receiver(long).map_or(long.kind() == "new_expression" && last_name(long).ends_with("Error"), is_module);
    same_arguments && is_qualified && short.field_text("function") == last_name(long)
}

fn omits_default(long: Node, short: Node) -> bool {
    let (all, fewer) = (arguments(long), arguments(short));
    let Some((last, rest)) = all.split_last() else { return false };
    let is_default = match last.text().trim_matches(['"', '\'']) {
        "undefined" => true,
        "10" => calls(long, &["parseInt", "toString"]),
        "utf8" | "utf-8" => calls(long, &["toString", "from", "writeFile", "writeFileSync", "TextDecoder"]),
        _ => false,
    };
    is_default
        && last_name(long) == last_name(short)
        && short.field("arguments").is_some()
        && rest.len() == fewer.len()
        && rest.iter().zip(fewer).all(|(&a, b)| same(a, b))
}

/// `a['b']` for `a.b`.
fn names_key(long: Node, short: Node) -> bool {
    let key = long.field("index").filter(|index| index.kind() == "string").and_then(Node::first);
    key.is_some_and(|key| key.text() == short.field_text("property"))
}

/// `a && a.b` for `a?.b`.
fn chains_optionally(long: Node, short: Node) -> bool {
    let letters = |node: Node| node.text().replace(['?', '.', '!'], "");
    operator(long) == "&&"
        && links(short).any(|link| optional_mark(link).is_some())
        && long.field("right").is_some_and(|last| letters(bare(last)) == letters(short))
}

/// `typeof a === 'undefined'` for `a === undefined`.
fn drops_typeof(long: Node, short: Node) -> bool {
    long.field("left").is_some_and(|left| operator(left) == "typeof")
        && long.field_text("right").contains("undefined")
        && short.field("right").is_some_and(is_nullish)
}
