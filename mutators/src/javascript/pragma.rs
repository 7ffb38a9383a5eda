//! Tells TypeScript not to check an instrumented file. Only a line comment before the first token can.

use std::ops::Range;

use super::shapes::STRINGS;
use crate::placement::Wrap;
use crate::syntax::Node;

const PRAGMA: &str = "// @ts-nocheck";

pub(crate) fn unchecked(root: Node) -> Vec<Wrap> {
    let source = root.source;
    let first = root.children().into_iter().find(|first| first.kind() != "hash_bang_line").unwrap_or(root);
    let comments: Vec<_> = root.all_children().into_iter().filter(|part| part.is_extra()).collect();
    let top = 1 + usize::from(source.line(1).starts_with("#!"));
    // The end of a line that lies in no comment, or the start of a comment that means nothing to the compiler.
    let room = (top..source.line_of(first.start())).find_map(|line| {
        let end = source.line_range(line).end;
        match comments.iter().find(|comment| comment.start() < end && end <= comment.end()) {
            Some(comment) if comment.text().starts_with("//") => {
                (!comment.text().starts_with("///")).then(|| comment.start())
            }
            Some(comment) if end < comment.end() => None,
            _ => Some(end),
        }
    });
    if let Some(at) = room {
        return vec![Wrap::at(at, format!("{PRAGMA} "))];
    }
    let at = source.line_range(top.min(source.line_of(first.start()))).start;
    let joined = spare_break(root).map(|(range, separator)| Wrap::instead(range, separator));
    [Wrap::at(at, [PRAGMA, source.newline()].concat())].into_iter().chain(joined).collect()
}

/// The first line break that code can do without, and what must stand in for it.
fn spare_break(root: Node) -> Option<(Range<usize>, &'static str)> {
    let break_at = |at: usize| {
        let length = ["\r\n", "\n"].into_iter().find(|&end| root.source.text[at..].starts_with(end))?.len();
        Some(at..at + length)
    };
    root.children().into_iter().filter(|statement| statement.kind() != "hash_bang_line").find_map(|statement| {
        let mut found = None;
        statement.walk(&mut |node| {
            if found.is_none() && node.is(&["{", "(", "[", ",", ";"]) {
                found = break_at(node.end()).map(|range| (range, " "));
            }
            found.is_none() && !node.is(STRINGS)
        });
        found.or_else(|| break_at(statement.end()).map(|range| (range, ";")))
    })
}
