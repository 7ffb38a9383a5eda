//! Edits that say the same in another way, as pyupgrade and linters make them. No test could notice their undoing.

use super::same;
use crate::python::shapes::{STRINGS, calls, is_text, last_name, receiver};
use crate::syntax::Node;

const CONSTRUCTORS: &[(&str, &[&str])] = &[
    ("dict", &["dictionary", "dictionary_comprehension"]),
    ("list", &["list", "list_comprehension"]),
    ("set", &["set", "set_comprehension"]),
    ("tuple", &["tuple"]),
];
/// A callee, and the position and text of an argument that it would assume anyway.
const DEFAULTS: &[(&str, usize, &[&str])] = &[
    ("get", 1, &["None"]),
    ("range", 0, &["0"]),
    ("open", 1, &["'r'", "\"r\""]),
    ("encode", 0, &["'utf-8'", "\"utf-8\""]),
];

pub(super) fn respells(old: Node, new: Node) -> bool {
    let rules =
        [formats_anew, builds_literally, omits_default, drops_qualifier, drops_keys, joins_types, casts, formats_text];
    rules.iter().any(|rule| rule(old, new) || rule(new, old))
}

/// `%`, `+` or `format` for an f-string with the same letters in it.
fn formats_anew(long: Node, short: Node) -> bool {
    short.is(STRINGS)
        && short.holds(&["interpolation"])
        && !long.is(STRINGS)
        && is_text(long)
        && wording(long) == wording(short)
}

fn wording(text: Node) -> String {
    let mut literal = String::new();
    text.walk(&mut |node| {
        literal.extend((node.kind() == "string_content").then(|| node.text()));
        !node.is(&["interpolation", "argument_list"])
    });
    // What ends the placeholder that is being skipped.
    let mut until: Option<fn(char) -> bool> = None;
    literal.retain(|letter| {
        let outside = until.is_none() && !matches!(letter, '%' | '{' | '}');
        until = match (until, letter) {
            (Some(ends), _) => until.filter(|_| !ends(letter)),
            (None, '%') => Some(|letter| letter.is_alphabetic() || letter == '%'),
            (None, '{') => Some(|letter| letter == '}'),
            _ => None,
        };
        outside
    });
    literal
}

/// `f"{str(x)}"` for `f"{x}"`.
fn formats_text(long: Node, short: Node) -> bool {
    let mut text = long.text().to_owned();
    let holes = long.children().into_iter().rev().filter(|part| part.kind() == "interpolation");
    for call in holes.filter_map(|hole| hole.first().filter(|value| calls(*value, &["str"]))) {
        let value = call.field_text("arguments");
        text.replace_range(call.start() - long.start()..call.end() - long.start(), &value[1..value.len() - 1]);
    }
    long.kind() == "string" && text == short.text()
}

fn builds_literally(call: Node, literal: Node) -> bool {
    CONSTRUCTORS.iter().any(|(name, kinds)| calls(call, &[name]) && literal.is(kinds))
}

fn omits_default(long: Node, short: Node) -> bool {
    let same_callee = long.field("function").zip(short.field("function")).is_some_and(|(a, b)| same(a, b));
    let (Some(all), Some(fewer), true) = (long.field("arguments"), short.field("arguments"), same_callee) else {
        return false;
    };
    let is_default = |&(name, at, texts): &(&str, usize, &[&str])| {
        let mut rest = all.children();
        let omitted = calls(long, &[name]) && at < rest.len() && texts.contains(&rest.remove(at).text());
        omitted
            && rest.len() == fewer.children().len()
            && rest.into_iter().zip(fewer.children()).all(|(a, b)| same(a, b))
    };
    (calls(long, &["super"]) && fewer.first().is_none()) || DEFAULTS.iter().any(is_default)
}

/// `math.floor(x)` for `floor(x)`, imported from the same module.
fn drops_qualifier(long: Node, short: Node) -> bool {
    let same_arguments = long.field("arguments").zip(short.field("arguments")).is_some_and(|(a, b)| same(a, b));
    let bare = short.field("function").is_some_and(|callee| callee.text() == last_name(long));
    same_arguments && bare && receiver(long).is_some_and(|module| is_taken_from(module, short))
}

fn is_taken_from(module: Node, call: Node) -> bool {
    call.source.text.contains(&format!("from {} import", module.text()))
}

fn drops_keys(long: Node, short: Node) -> bool {
    calls(long, &["keys"]) && receiver(long).is_some_and(|mapping| same(mapping, short))
}

/// `typing.cast` hands its value on as it is.
fn casts(long: Node, short: Node) -> bool {
    let arguments = long.field("arguments").map(Node::children).unwrap_or_default();
    calls(long, &["cast"]) && matches!(arguments[..], [_, value] if same(value, short))
}

/// `(A, B)` for `A | B`.
fn joins_types(tuple: Node, union: Node) -> bool {
    let members = || tuple.children().into_iter().map(Node::text);
    tuple.kind() == "tuple" && union.kind() == "binary_operator" && members().eq(union.text().split('|').map(str::trim))
}
