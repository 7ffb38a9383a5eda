//! Edits that say the same in another way, as pyupgrade and linters make them. No test could notice their undoing.

use std::sync::LazyLock;

use super::same;
use crate::python::shapes::{STRINGS, calls, is_text, last_name, receiver};
use crate::rewrites::Rewrites;
use crate::syntax::Node;

const CONSTRUCTORS: &[(&str, &[&str])] = &[
    ("dict", &["dictionary", "dictionary_comprehension"]),
    ("list", &["list", "list_comprehension"]),
    ("set", &["set", "set_comprehension"]),
    ("tuple", &["tuple"]),
];

static REWRITES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::parse(include_str!("rewrites.txt")));

pub(super) fn respells(old: Node, new: Node) -> bool {
    let rules = [formats_anew, numbers_fields, builds_literally, drops_qualifier, joins_types, casts, formats_text];
    rules.iter().any(|rule| rule(old, new) || rule(new, old)) || REWRITES.explain(old.text(), new.text())
}

/// `%`, `+` or `format` for an f-string with the same letters in it, and `%` for `format`.
fn formats_anew(long: Node, short: Node) -> bool {
    let is_newer = match short.is(STRINGS) {
        true => short.holds(&["interpolation"]),
        false => calls(short, &["format"]) && long.field_text("operator") == "%" && have_same_values(long, short),
    };
    is_newer && !long.is(STRINGS) && is_text(long) && wording(long) == wording(short)
}

fn have_same_values(percent: Node, format: Node) -> bool {
    let values = |node: Node, field| node.field_text(field).replace(['(', ')', ',', ' ', '\n', '\r'], "");
    values(percent, "right") == values(format, "arguments")
}

/// `"{0}{1}"` for `"{}{}"`.
fn numbers_fields(long: Node, short: Node) -> bool {
    let unnumbered = || {
        let mut fields = long.text().split('{');
        let start = fields.next()?;
        let rests = fields.zip(0..).map(|(field, number): (_, usize)| field.strip_prefix(&number.to_string()));
        Some([Some(start)].into_iter().chain(rests).collect::<Option<Vec<_>>>()?.join("{").replace('\'', "\""))
    };
    long.kind() == "string" && unnumbered().is_some_and(|text| text == short.text().replace('\'', "\""))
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

/// `f"{str(x)}"` for `f"{x}"` or `f"{x!s}"`, and `f"{repr(x)}"` for `f"{x!r}"`.
fn formats_text(long: Node, short: Node) -> bool {
    let mut text = long.text().to_owned();
    let holes = long.children().into_iter().rev().filter(|part| part.kind() == "interpolation");
    for call in holes.filter_map(|hole| hole.first().filter(|value| calls(*value, &["str", "repr"]))) {
        let value = call.field_text("arguments");
        let converted = [&value[1..value.len() - 1], if calls(call, &["repr"]) { "!r" } else { "" }].concat();
        text.replace_range(call.start() - long.start()..call.end() - long.start(), &converted);
    }
    long.kind() == "string" && text == short.text().replace("!s}", "}")
}

fn builds_literally(call: Node, literal: Node) -> bool {
    CONSTRUCTORS.iter().any(|(name, kinds)| calls(call, &[name]) && literal.is(kinds))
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
