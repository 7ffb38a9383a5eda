//! A canonical form of JavaScript, equal for any two spellings that a formatter could produce, whatever their types.

use super::shapes::{FIELDS, STRINGS, TYPES, links, next_link, optional_mark, wrapped};
use crate::outline::Token;
use crate::syntax::Node;

/// Punctuation that the tree's shape makes needless, and words that only speak to a checker.
const SILENT: &[&str] = &[";", ",", ".", "readonly", "abstract", "declare", "export"];

#[derive(Default)]
pub(super) struct Description<'a> {
    pub meaning: String,
    pub tokens: Vec<Token>,
    /// The parts that were left out, to be described on their own.
    pub holes: Vec<Node<'a>>,
}

pub(super) fn meaning(node: Node) -> String {
    let mut description = Description::default();
    description.add(node, &|_, _| false);
    description.meaning
}

impl<'a> Description<'a> {
    /// `is_hole` is asked of each part, with the node that holds it.
    pub fn add(&mut self, node: Node<'a>, is_hole: &dyn Fn(Node<'a>, Node<'a>) -> bool) {
        if let Some(text) = atom(node) {
            return self.token(text, node);
        }
        let parts = significant_parts(node);
        let group = match node.kind() {
            "parenthesized_expression" if ends_optional_chain(node) => Some("chain"),
            _ if wrapped(node).is_some() => None,
            // A function means the same in all its forms, as does a parameter with or without a type.
            "formal_parameters" | "required_parameter" | "optional_parameter" | "assignment_pattern" => None,
            "export_statement" | "expression_statement" | "return_statement" => None,
            "variable_declaration" => Some("lexical_declaration"),
            "public_field_definition" => Some("field_definition"),
            "string" => Some("template_string"),
            kind => Some(kind),
        };
        self.meaning.extend(group.iter().flat_map(|group| [group, "{"]));
        for part in parts {
            if part.is_named() && is_hole(part, node) { self.holes.push(part) } else { self.add(part, is_hole) }
        }
        self.meaning.extend(group.map(|_| '}'));
    }

    pub fn token(&mut self, text: String, node: Node) {
        if !text.is_empty() {
            self.meaning.extend([&text, " "]);
            self.tokens.push(Token { text, range: node.range() });
        }
    }
}

/// The canonical text of a node that counts as one token.
fn atom(node: Node) -> Option<String> {
    let text = node.text();
    Some(match node.kind() {
        _ if node.is(STRINGS) && node.children().iter().all(|part| part.kind() != "template_substitution") => {
            let content = plain_escapes(&text[1..text.len() - 1]);
            let is_key = || node.parent().is_some_and(|pair| pair.field("key") == Some(node));
            if is_word(&content) && is_key() { content } else { format!("\"{content}") }
        }
        "string_fragment" | "escape_sequence" => plain_escapes(text),
        "number" => {
            let text = text.to_lowercase().replace('_', "");
            text.parse::<f64>().map_or(text, |value| value.to_string())
        }
        "regex" => text.to_owned(),
        "jsx_text" => text.split_whitespace().collect::<Vec<_>>().join(" "),
        "jsx_expression" if matches!(text, "{\" \"}" | "{' '}") || node.first().is_none() => String::new(),
        "let" | "var" => "const".to_owned(),
        "pair" if is_shorthand(node) => node.field_text("value").to_owned(),
        _ => return node.is_leaf().then(|| text.to_owned()),
    })
}

/// `(a?.b).c` throws where `a?.b.c` does not.
fn ends_optional_chain(parentheses: Node) -> bool {
    let is_optional = |chain| links(chain).any(|link| optional_mark(link).is_some());
    parentheses.first().is_some_and(is_optional) && next_link(parentheses).is_some()
}

fn is_shorthand(pair: Node) -> bool {
    let key = pair.field_text("key").trim_matches(['"', '\'']);
    pair.field("value").is_some_and(|value| value.kind() == "identifier" && value.text() == key)
}

fn is_word(text: &str) -> bool {
    text.starts_with(|letter: char| !letter.is_numeric())
        && text.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$'))
}

/// Leaves out separators, types, and the parentheses that a formatter may add or take.
pub(super) fn significant_parts(node: Node) -> Vec<Node> {
    if let Some(inner) = wrapped(node) {
        return vec![inner];
    }
    let all = node.parts();
    let marks_type = node.is(FIELDS) || node.is(&["optional_parameter", "variable_declarator", "method_definition"]);
    let is_significant = |at: usize, part: Node| match part.kind() {
        "," if node.is(&["array", "array_pattern"]) => all[at - 1].is(&["[", ","]),
        "(" | ")" => node.kind() != "formal_parameters",
        "?" | "!" => !marks_type,
        "arguments" => node.kind() != "new_expression" || part.first().is_some(),
        _ if part.is_named() => !part.is(TYPES),
        _ => !part.is(SILENT),
    };
    all.iter().enumerate().filter(|&(at, &part)| is_significant(at, part)).map(|(_, &part)| part).collect()
}

/// Quotes lose their backslash.
fn plain_escapes(text: &str) -> String {
    let (mut out, mut letters) = (String::new(), text.chars().filter(|&letter| letter != '\r'));
    while let Some(letter) = letters.next() {
        match (letter == '\\').then(|| letters.next()).flatten() {
            None => out.push(letter),
            Some(quote @ ('\'' | '"' | '`')) => out.push(quote),
            Some(other) => out.extend(['\\', other]),
        }
    }
    out
}
