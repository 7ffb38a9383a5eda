//! A canonical form of Python code, equal for any two spellings that a formatter could produce.

use crate::outline::Token;
use crate::python::annotations::{acts, canonical};
use crate::python::shapes::STRINGS;
use crate::syntax::Node;

pub(super) fn meaning(node: Node) -> String {
    let mut out = String::new();
    describe(node, &mut out, &mut Vec::new());
    out
}

/// Appends the canonical form of `node` to `out`, and its tokens to `tokens`.
pub(super) fn describe(node: Node, out: &mut String, tokens: &mut Vec<Token>) {
    let kind = node.kind();
    if node.is(STRINGS) {
        let mut text = String::from('"');
        describe_string(node, &mut text);
        out.push_str(&text);
        out.push('"');
        return tokens.push(Token { text, range: node.range() });
    }
    if kind == "type" && !node.holds(&["call"]) && acts(node) {
        let text = canonical(node);
        out.push_str(&text);
        return tokens.push(Token { text, range: node.range() });
    }
    let parts = significant_parts(node);
    if parts.is_empty() {
        let text = match kind {
            "integer" | "float" => node.text().to_lowercase().replace('_', ""),
            _ => node.text().to_owned(),
        };
        // The tree's shape already says what parentheses would.
        if !matches!(kind, "(" | ")") {
            out.push_str(&text);
            out.push(' ');
        }
        return tokens.push(Token { text, range: node.range() });
    }
    let group = match kind {
        "parenthesized_expression" | "typed_parameter" => None,
        "typed_default_parameter" => Some("default_parameter"),
        "tuple" | "expression_list" | "pattern_list" | "tuple_pattern" => Some("tuple"),
        _ => Some(kind),
    };
    out.extend(group.iter().flat_map(|group| [group, "{"]));
    for part in parts {
        describe(part, out, tokens);
    }
    out.extend(group.map(|_| '}'));
}

/// Leaves out separators, and annotations that only a type checker reads.
pub(super) fn significant_parts(node: Node) -> Vec<Node> {
    let mut parts = node.parts();
    if let Some(at) = parts.iter().position(|part| part.kind() == "type" && !part.holds(&["call"]))
        && at > 0
        && parts[at - 1].is(&[":", "->"])
        && !acts(parts[at])
    {
        parts.drain(at - 1..=at);
    }
    parts.retain(|part| part.kind() != "," || node.kind() == "subscript");
    parts
}

fn describe_string(node: Node, out: &mut String) {
    let parts = node.parts();
    let opening = parts.first().filter(|part| part.kind() == "string_start").map_or("", |part| part.text());
    let has_prefix = |letter: char| opening.to_lowercase().contains(letter);
    out.extend(has_prefix('b').then_some('\u{1}'));
    for part in parts {
        match part.kind() {
            "string" => describe_string(part, out),
            "interpolation" => {
                describe(part, out, &mut Vec::new());
                out.push_str(part.field_text("format_specifier"));
            }
            "string_content" => {
                let text = part.text().replace("\r\n", "\n");
                let text = if has_prefix('r') { text.replace('\\', "\\\\") } else { plain_escapes(&text) };
                out.push_str(&if has_prefix('f') { text.replace("{{", "{").replace("}}", "}") } else { text });
            }
            // The grammar counts a raw string's last backslashes as part of its closing quote.
            "string_end" => out.push_str(&part.text().trim_end_matches(['"', '\'']).replace('\\', "\\\\")),
            _ => {}
        }
    }
}

/// Quotes lose their backslash, and one that starts no escape, as in `\d`, is doubled as a raw string's is.
fn plain_escapes(text: &str) -> String {
    let (mut out, mut letters) = (String::new(), text.chars());
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            None => out.push(letter),
            Some(quote @ ('\'' | '"')) => out.push(quote),
            Some(escape) if "\\\nabfnrtvxuUN01234567".contains(escape) => out.extend(['\\', escape]),
            Some(other) => out.extend(['\\', '\\', other]),
        }
    }
    out
}
