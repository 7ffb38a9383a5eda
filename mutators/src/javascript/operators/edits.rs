//! Turns new text for an expression into an edit that parses where it stands, and a switch that means the same.

use std::ops::Range;

use crate::javascript::parse::is_typescript;
use crate::javascript::shapes::{BLOCKS, ELEMENTS};
use crate::javascript::sites::{is_rigid, site};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, Watch};
use crate::syntax::Node;

/// An expression gives way to another.
pub(super) fn replace(operator: Operator, node: Node, replacement: &str) -> Candidate {
    watched(operator, node, replacement, None)
}

pub(super) fn watched(operator: Operator, node: Node, replacement: &str, watch: Option<Watch>) -> Candidate {
    let site = site(node, replacement);
    // `(a || b.c)()` gains a receiver when `a` goes, whatever `a` was.
    let watch = watch.map(|watch| Watch { exact: watch.exact && site == node, ..watch });
    let place = match is_rigid(site) {
        true => Place::PlainEdit,
        false => Place::Expression { site: site.range(), alternative: with(site, &node.range(), replacement), watch },
    };
    let replacement = spaced(node, &node.range(), &fitted(node, replacement));
    Candidate::new(operator, node.range(), replacement, place)
}

/// A node's text with a range inside it replaced.
pub(super) fn with(node: Node, range: &Range<usize>, replacement: &str) -> String {
    node.text_with(range, &spaced(node, range, replacement)).trim().to_owned()
}

/// Keeps `return(x)` and `a+-b` from fusing with their neighbours.
fn spaced(file: Node, range: &Range<usize>, replacement: &str) -> String {
    let gap = |left: &str, right: &str| {
        let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
        let is_sign = |letter: char| "+-*/<>=&|".contains(letter);
        let fuses = |test: &dyn Fn(char) -> bool| left.ends_with(test) && right.starts_with(test);
        if fuses(&is_word) || fuses(&is_sign) { " " } else { "" }
    };
    let (before, after) = (&file.source.text[..range.start], &file.source.text[range.end..]);
    // Between JSX elements, a space is text.
    if file.is(ELEMENTS) && replacement.starts_with('<') {
        return replacement.to_owned();
    }
    [gap(before, replacement), replacement, gap(replacement, after)].concat()
}

/// Keeps the start of a statement from reading as a block, a declaration or more of the line above.
fn fitted(node: Node, replacement: &str) -> String {
    let leading: Vec<_> = node.lineage().take_while(|outer| outer.start() == node.start()).collect();
    let statement = leading.iter().find(|outer| outer.kind() == "expression_statement");
    let is_body =
        || leading.last().is_some_and(|outer| outer.within(&["arrow_function", "export_statement"]).is_some());
    let first_word = replacement.split(|letter: char| !letter.is_alphanumeric()).next();
    let declares = replacement.starts_with('{') || matches!(first_word, Some("function" | "class" | "async"));
    let text =
        if declares && (statement.is_some() || is_body()) { format!("({replacement})") } else { replacement.into() };
    let is_joining = |text: &str| text.starts_with(['(', '[', '`', '+', '-', '/', '<']);
    let follows_open_line = || !node.source.text[..node.start()].trim_end().ends_with([';', '{']);
    let in_block = statement.is_some_and(|statement| statement.within(BLOCKS).is_some());
    if in_block && is_joining(&text) && follows_open_line() { format!(";{text}") } else { text }
}

/// A value that a type checker accepts in place of any other.
pub(super) fn untyped(value: &str, file: Node) -> String {
    if is_typescript(file) { format!("{value} as any") } else { value.to_owned() }
}
