//! Where a grammar rejects or misgroups valid code, it is shown a simpler text with the same offsets.

mod grouping;
mod guesses;
mod respellings;

use std::ops::Range;

pub(super) use self::grouping::regrouping;
use self::guesses::Guess;
use crate::analysis::Unreadable;
use crate::source::Source;
use crate::syntax::{self, Node};

/// The text that the grammar accepted, and its tree.
type Accepted = Result<(String, tree_sitter::Tree), Unreadable>;

/// Puts `start`, and then spaces, in the place of a range.
pub(super) fn overwrite(text: &mut String, range: &Range<usize>, start: &str) {
    text.replace_range(range.clone(), &[start, &" ".repeat(range.len() - start.len())].concat());
}

pub(super) fn accepted(grammar: &tree_sitter::Language, source: &Source, has_types: bool) -> Accepted {
    let plain = syntax::parse(grammar.clone(), &source.text).map(|tree| (source.text.clone(), tree));
    // Type arguments such as these may parse as comparisons and shifts.
    let may_mislead = || {
        let opens_twice = |(at, _)| source.text[at + 2..].starts_with(char::is_uppercase);
        has_types && (guesses::tags(&source.text).next().is_some() || source.text.match_indices("<<").any(opens_twice))
    };
    match plain {
        Err(Unreadable::Syntax { .. }) => mended(grammar, source, has_types),
        Ok(plain) if may_mislead() => mended(grammar, source, has_types).or(Ok(plain)),
        other => other,
    }
}

fn mended(grammar: &tree_sitter::Language, source: &Source, has_types: bool) -> Accepted {
    let text = respellings::respelled(&source.text);
    let typed = || guesses::signatures(&text).chain(guesses::tags(&text)).filter(|_| has_types);
    tried(grammar, source, &text, typed().collect()).or_else(|fault| {
        tried(grammar, source, &text, guesses::ampersands(&text).chain(typed()).collect()).or(Err(fault))
    })
}

/// Parses again without each guess that turns out to have changed other code.
fn tried(grammar: &tree_sitter::Language, source: &Source, text: &str, mut guesses: Vec<Guess>) -> Accepted {
    loop {
        let mut guessed = text.to_owned();
        guesses.iter().for_each(|guess| overwrite(&mut guessed, &guess.range, guess.stand_in));
        let tree = syntax::parse(grammar.clone(), &guessed)?;
        let (root, count) = (Node::root(&tree, source), guesses.len());
        guesses.retain(|guess| root.covering(&guess.range).is(guess.kinds));
        if guesses.len() == count {
            return Ok((guessed, tree));
        }
    }
}
