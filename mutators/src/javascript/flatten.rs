//! Puts code on one line, so that a copy of it can join a file without moving the file's lines.

use std::ops::Range;

use super::parse::{decode, tree};
use super::shapes::FIELDS;
use crate::placement::{Wrap, contains, splice};
use crate::syntax::Node;

const BREAKS: [char; 4] = ['\n', '\r', '\u{2028}', '\u{2029}'];
/// These may end at a line break in place of a semicolon.
const TERMINATED: &[&str] = &[
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
    "using_declaration",
    "return_statement",
    "throw_statement",
    "break_statement",
    "continue_statement",
    "debugger_statement",
    "do_statement",
    "type_alias_declaration",
    "function_signature",
    "property_signature",
    "method_signature",
    "abstract_method_signature",
    "call_signature",
    "construct_signature",
    "index_signature",
];

/// `None` if it does not parse in the grammar of `file`, or has a line break that must stay.
pub(super) fn expression(text: &str, file: Node) -> Option<String> {
    if !text.contains(BREAKS) {
        return Some(text.to_owned());
    }
    let flat = statement(&format!("({text});"), file)?;
    Some(flat[1..flat.len() - 2].to_owned())
}

pub(super) fn statement(text: &str, file: Node) -> Option<String> {
    let source = decode(text.as_bytes())?;
    let tree = tree(&file.grammar(), &source).ok()?;
    let mut edits: Vec<_> = tree.comments.iter().map(|&(start, end)| (start..end, " ".to_owned())).collect();
    let mut possible = true;
    Node::root(&tree.syntax, &source).walk(&mut |node| {
        match node.kind() {
            "string" => possible &= !node.text().contains(BREAKS),
            "template_string" => possible &= escape_breaks(node, &mut edits),
            "jsx_element" => join_text(node, &mut edits),
            _ if (node.is(TERMINATED) || node.is(FIELDS)) && !is_terminated(node) => {
                edits.push((node.end()..node.end(), ";".to_owned()));
            }
            _ => {}
        }
        true
    });
    // In JSX, text that looks like a comment is text.
    let nested = |range: &Range<usize>| {
        edits.iter().any(|(outer, _)| outer != range && !range.is_empty() && contains(outer, range))
    };
    let wraps =
        edits.iter().filter(|(range, _)| !nested(range)).map(|(range, text)| Wrap::instead(range.clone(), text));
    possible.then(|| splice(text, wraps.collect()).0.replace(BREAKS, " "))
}

fn is_terminated(node: Node) -> bool {
    let siblings = node.parent().map(Node::parts).unwrap_or_default();
    let next = siblings.into_iter().find(|sibling| sibling.start() >= node.end());
    node.text().ends_with(';') || next.is_some_and(|next| next.is(&[";", ","]))
}

/// False for a template whose tag could tell an escape from a line break.
fn escape_breaks(template: Node, edits: &mut Vec<(Range<usize>, String)>) -> bool {
    let is_tagged = || template.parent().is_some_and(|call| call.field("arguments") == Some(template));
    let mut pieces = template.children();
    pieces.retain(|piece| piece.kind() != "template_substitution" && piece.text().contains(BREAKS));
    let escaped = |piece: &Node| (piece.range(), piece.text().replace("\r\n", "\n").replace('\n', "\\n"));
    edits.extend(pieces.iter().map(escaped));
    let is_plain = |piece: &Node| piece.kind() == "string_fragment" && !escaped(piece).1.contains(BREAKS);
    pieces.is_empty() || (!is_tagged() && pieces.iter().all(is_plain))
}

/// JSX drops the space around each line break in text, and joins what is left with single spaces.
fn join_text(element: Node, edits: &mut Vec<(Range<usize>, String)>) {
    let mut tags = element.children();
    tags.retain(|child| !child.is(&["jsx_text", "html_character_reference"]));
    for pair in tags.windows(2) {
        let range = pair[0].end()..pair[1].start();
        let lines: Vec<_> = element.source.text[range.clone()].split(BREAKS).collect();
        let trimmed = lines.iter().enumerate().map(|(at, line)| {
            let line = if at > 0 { line.trim_start_matches([' ', '\t']) } else { line };
            if at + 1 < lines.len() { line.trim_end_matches([' ', '\t']) } else { line }
        });
        if lines.len() > 1 {
            edits.push((range, trimmed.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")));
        }
    }
}
