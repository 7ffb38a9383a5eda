//! Small questions about the tokens that an edit of a statement removed or added.

use std::ops::Range;

use similar::DiffTag;

use crate::outline::{Token, Unit};
use crate::slips::has_order;

pub(super) fn is_name(token: &Token) -> bool {
    token.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') && !is_text(token)
}

pub(super) fn is_text(token: &Token) -> bool {
    token.text.len() > 1 && token.text.ends_with(['"', '\'', '#'])
}

/// Whether it is made of bytes, and whether it is a single one or a single character.
pub(super) fn literal_type(token: &Token) -> (bool, bool) {
    (token.text.starts_with('b'), token.text.ends_with('\''))
}

/// The text of some of a unit's tokens, and what to show of it: the next token, if there are none.
pub(super) fn place(unit: &Unit, indices: &Range<usize>) -> Option<(Range<usize>, Range<usize>)> {
    let anchor = &unit.tokens.get(indices.start)?.range;
    let end = unit.tokens[indices.clone()].last().map_or(anchor.start, |last| last.range.end);
    Some((anchor.start..end, anchor.start..end.max(anchor.end)))
}

pub(super) fn is_path(unit: &Unit, at: usize) -> bool {
    at >= 2 && unit.tokens[at - 2].text == ":"
}

pub(super) fn is_joined_by(sign: &str, part: &[Token]) -> bool {
    matches!(part, [first, .., last] if first.text == sign || last.text == sign)
}

/// Whether `part` is whole items of a list in square brackets, at this index of the unit.
pub(super) fn is_item(part: &[Token], unit: &Unit, at: usize) -> bool {
    is_joined_by(",", part) && bracket_around(unit, at) == Some("[")
}

pub(super) fn bracket_around(unit: &Unit, at: usize) -> Option<&str> {
    let mut depth = 0;
    let open = unit.tokens[..at].iter().rev().find(|token| {
        depth += i32::from(matches!(&*token.text, ")" | "]")) - i32::from(matches!(&*token.text, "(" | "["));
        depth < 0
    });
    open.map(|bracket| &*bracket.text)
}

/// Whether this token of the unit is a value's own name: no keyword, member, path, label or callee.
pub(super) fn is_variable(unit: &Unit, at: usize) -> bool {
    let word = |at: usize| unit.tokens.get(at).map_or("", |token| &token.text);
    let is_member = at > 0 && word(at - 1) == "." && (at < 2 || word(at - 2) != ".");
    let is_callee_or_label = matches!(word(at + 1), "(" | ":") || (word(at + 1) == "!" && word(at + 2) != "=");
    (word(at) == "self" || syn::parse_str::<syn::Ident>(word(at)).is_ok())
        && !is_member
        && !is_path(unit, at)
        && !is_callee_or_label
}

/// Whether arguments, or the operands of one sign that minds their order, only changed places.
pub(super) fn is_reordered(old: &[Token], new: &[Token]) -> bool {
    let sorted = |tokens: &[Token]| {
        let mut words: Vec<_> = tokens.iter().map(|token| token.text.clone()).collect();
        words.sort_unstable();
        words
    };
    let has = |sign: &str| new.iter().any(|token| token.text == sign);
    let marks = new.iter().map(|token| &*token.text).filter(|word| word.len() == 1 && "+-*/%<>=!&|^,".contains(word));
    // Only numbers are added in either order.
    let is_ordered = || !has("+") && has_order(&marks.collect::<String>(), true);
    ((has(",") && !has("(")) || is_ordered()) && sorted(old) == sorted(new)
}

pub(super) type Hunk = (DiffTag, Range<usize>, Range<usize>);

/// All hunks as one, where they only reorder.
pub(super) fn reordering(was: &Unit, is: &Unit, hunks: &[Hunk]) -> Option<Hunk> {
    let (first, last) = (hunks.first()?, hunks.last()?);
    let (old, new) = (first.1.start..last.1.end, first.2.start..last.2.end);
    is_reordered(&was.tokens[old.clone()], &is.tokens[new.clone()]).then_some((DiffTag::Replace, old, new))
}

/// Each method that a unit calls, with the index of its token.
pub(super) fn methods(unit: &Unit) -> impl Iterator<Item = (usize, &Token)> {
    let calls = unit.tokens.windows(3).enumerate().filter(|(_, it)| it[0].text == "." && it[2].text == "(");
    calls.map(|(at, tokens)| (at + 1, &tokens[1]))
}

/// Like `is_alphabetic` and `is_ascii_alphabetic`.
pub(super) fn has_one_more_word(long: &str, short: &str) -> bool {
    let words: Vec<_> = long.split('_').collect();
    short.contains('_') && (0..words.len()).any(|at| [&words[..at], &words[at + 1..]].concat().join("_") == short)
}
