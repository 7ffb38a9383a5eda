//! Valid code that a grammar rejects, and that only looks like other code until it is parsed.

use std::ops::Range;

/// An edit that holds only if the tree then has it directly inside a node of one of `kinds`.
pub(super) struct Guess {
    pub range: Range<usize>,
    pub stand_in: &'static str,
    pub kinds: &'static [&'static str],
}

/// Type arguments longer than this, in bytes, are not looked for.
const LONGEST_TYPES: usize = 4000;

/// The grammar ends no member of a type at a line break if the next starts with `<`, as a generic call signature does.
pub(super) fn signatures(text: &str) -> impl Iterator<Item = Guess> {
    let starts_member = |&at: &usize| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        let opens_types =
            text[at + 1..].starts_with(|next: char| next.is_alphabetic() || matches!(next, '_' | '\r' | '\n'));
        before.ends_with('\n') && opens_types && ends_type(without_last_comments(before))
    };
    let starts = text.match_indices('<').map(|(at, _)| at).filter(starts_member);
    starts.map(|at| Guess { range: at - 1..at, stand_in: ";", kinds: &["object_type", "interface_body"] })
}

fn ends_type(code: &str) -> bool {
    let word = code.rsplit(|letter: char| !letter.is_alphanumeric()).next();
    code.ends_with(|letter: char| letter.is_alphanumeric() || ">)]}'\"`".contains(letter))
        && !code.ends_with("=>")
        && !matches!(word, Some("extends" | "new" | "as" | "default"))
}

fn without_last_comments(text: &str) -> &str {
    let text = text.trim_end();
    let line = text.rfind('\n').unwrap_or(0);
    let comment = match text.ends_with("*/") {
        true => text.rfind("/**").filter(|&at| !text[at..text.len() - 2].contains("*/")).or(text.rfind("/*")),
        false => text[line..].find("// ").map(|at| line + at),
    };
    comment.map_or(text, |at| without_last_comments(&text[..at]))
}

/// The grammar knows no type arguments between a tag and its template.
pub(super) fn tags(text: &str) -> impl Iterator<Item = Guess> {
    let types = text.match_indices(">`").filter_map(|(at, _)| Some(opening_bracket(text, at)?..at + 1));
    let follows_tag = |types: &Range<usize>| {
        text[..types.start].ends_with(|letter: char| letter.is_alphanumeric() || matches!(letter, ')' | '_' | '$'))
            && !text[types.clone()].starts_with("</")
            && !text[types.clone()].contains("${")
    };
    types.filter(follows_tag).map(|range| Guess { range, stand_in: "", kinds: &["call_expression"] })
}

fn opening_bracket(text: &str, closing: usize) -> Option<usize> {
    let (bytes, mut depth) = (text.as_bytes(), 0);
    (closing.saturating_sub(LONGEST_TYPES).max(1)..=closing).rev().take_while(|&at| bytes[at] != b'`').find(|&at| {
        depth += i32::from(bytes[at] == b'>' && bytes[at - 1] != b'=') - i32::from(bytes[at] == b'<');
        depth == 0 && bytes[at] == b'<'
    })
}

/// In JSX, the grammar takes every `&` for the start of an entity.
pub(super) fn ampersands(text: &str) -> impl Iterator<Item = Guess> {
    let kinds = &["jsx_text", "string_fragment"];
    text.match_indices('&').map(|(at, _)| Guess { range: at..at + 1, stand_in: "|", kinds })
}
