//! `undo`: an edited literal, callee or argument goes back to its old tokens, and a deleted guard comes back.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::placer::on_one_line;
use super::walk::Walk;
use crate::changes::diff;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::outline::{Token, Unit, UnitIndex};
use crate::placement::{Place, SWITCH, Wrap, contains};
use crate::rewrites::Rewrites;

/// With more hunks a statement was rewritten, and one hunk alone would hardly compile.
const MOST_HUNKS: usize = 2;

/// Keys of attributes, such as serde's and clap's, whose text changes behaviour.
const SETTINGS: &[&str] = &["alias", "default", "default_value", "env", "long", "rename", "rename_all", "short", "tag"];

/// Where two of these compile in one place, they give the same value.
const CONVERSIONS: &[&str] = &["clone", "cloned", "copied", "into", "to_owned", "to_string", "to_vec"];

static REWRITES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::parse(include_str!("rewrites.txt")));

fn is_name(token: &Token) -> bool {
    token.text.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') && !is_text(token)
}

fn is_text(token: &Token) -> bool {
    token.text.len() > 1 && token.text.ends_with(['"', '\'', '#'])
}

/// Whether it is made of bytes, and whether it is a single one or a single character.
fn literal_type(token: &Token) -> (bool, bool) {
    (token.text.starts_with('b'), token.text.ends_with('\''))
}

impl Walk<'_> {
    pub(super) fn undo(&mut self, old: &Parsed, new: &Parsed) {
        let (before, after) = (UnitIndex::new(&old.outline), UnitIndex::new(&new.outline));
        let words: HashSet<_> =
            new.outline.scopes.iter().flat_map(|scope| &scope.units).flat_map(Unit::words).collect();
        let resolves = |tokens: &[Token], at: usize| {
            !is_name(&tokens[at]) || words.contains(&*tokens[at].text) || (at > 0 && tokens[at - 1].text == ".")
        };
        for (old_range, new_range) in &self.changes.edits {
            let (Some((old_scope, was)), Some((scope, is))) = (before.at(old_range.start), after.at(new_range.start))
            else {
                continue;
            };
            let (was, is) = (&old_scope.units[was], &scope.units[is]);
            if REWRITES.explain(&was.words().join(" "), &is.words().join(" ")) {
                continue;
            }
            let mut hunks = diff(&was.words(), &is.words());
            let names_own_type = |old: &Token, new: &Token| {
                new.text == "Self"
                    && scope.name.split(|letter: char| !letter.is_alphanumeric()).any(|it| it == old.text)
            };
            hunks.retain(|(_, removed, added)| {
                !matches!((&was.tokens[removed.clone()], &is.tokens[added.clone()]), ([old], [new]) if names_own_type(old, new))
            });
            let few = hunks.len() <= MOST_HUNKS;
            for (_, removed, added) in
                hunks.into_iter().filter(|(_, removed, _)| few && removed.clone().all(|at| resolves(&was.tokens, at)))
            {
                let removed = &was.tokens[removed];
                let text = removed
                    .first()
                    .zip(removed.last())
                    .map_or("", |(a, b)| &old.source.text[a.range.start..b.range.end]);
                self.revert(removed, text, is, added);
            }
        }
        for (deleted, next) in &self.changes.deletions {
            let Some((scope, index)) = before.at(deleted.start) else { continue };
            let (head, rest) = (&scope.units[index], &scope.units[index + 1..]);
            let body: Vec<_> = rest.iter().take_while(|unit| unit.nesting.len() > head.nesting.len()).collect();
            let leaves = body
                .last()
                .is_some_and(|last| ["return", "continue", "break", "panic", "bail"].contains(&last.words()[0]));
            let known = body
                .iter()
                .copied()
                .chain([head])
                .all(|unit| (0..unit.tokens.len()).all(|at| resolves(&unit.tokens, at)));
            let moved =
                self.changes.units.iter().any(|unit| new.source.text[unit.clone()] == old.source.text[deleted.clone()]);
            if leaves && known && !moved && rest.get(body.len()).is_none_or(|unit| unit.words()[0] != "else") {
                self.restore_guard(
                    &old.source.text[deleted.start..],
                    body[body.len() - 1].range.end - deleted.start,
                    next,
                );
            }
        }
    }

    fn revert(&mut self, removed: &[Token], old_text: &str, unit: &Unit, added: Range<usize>) {
        let (tokens, next) = (&unit.tokens[added.clone()], unit.tokens.get(added.end));
        let Some(anchor) = tokens.first().or(next) else { return };
        let edit = anchor.range.start..tokens.last().map_or(anchor.range.start, |last| last.range.end);
        if let ([was], [is], [.., key, equals]) = (removed, tokens, &unit.tokens[..added.start])
            && is_text(was)
            && is_text(is)
            && equals.text == "="
            && SETTINGS.contains(&&*key.text)
            && unit.tokens[0].text == "#"
        {
            return self.found.push(Candidate::new(Operator::UndoEdit, edit, old_text, Place::PlainEdit));
        }
        let holders = self.undoable.iter().filter(|site| contains(site, &edit));
        let Some(step) = holders.clone().min_by_key(|site| site.len()) else { return };
        // One step of a chain of calls may change its type on the way, and still leave the whole chain's as it is.
        let is_chain =
            |site: &&Range<usize>| site.start == step.start && (*site == step || !tokens.iter().any(is_text));
        let site = holders.filter(is_chain).max_by_key(|site| site.len()).unwrap_or(step).clone();
        let worthwhile = match (removed, tokens) {
            ([was], [is]) if is_text(was) && is_text(is) => {
                literal_type(was) == literal_type(is) && was.text.replace('#', "") != is.text.replace('#', "")
            }
            ([was], [is]) if [was, is].iter().all(|name| CONVERSIONS.contains(&&*name.text)) => false,
            // A callee, or an argument that is a plain name.
            ([was], [is]) => is_name(was) && is_name(is) && !["true", "false"].contains(&&*is.text),
            // A step of a chain that was added or taken away.
            (step, []) | ([], step) => [".", "(", ")"].iter().all(|sign| step.iter().any(|token| token.text == *sign)),
            _ => false,
        };
        let text = self.text_with(&site, &edit, old_text);
        if worthwhile && syn::parse_str::<syn::Expr>(&text).is_ok() {
            self.replace(Operator::UndoEdit, site, text, None).focus =
                anchor.range.start..edit.end.max(anchor.range.end);
        }
    }

    /// `old` starts with the guard, whose last statement ends at `body_end`.
    fn restore_guard(&mut self, old: &str, body_end: usize, next: &Range<usize>) {
        let guard = old[body_end..].find('}').and_then(|brace| on_one_line(&old[..=body_end + brace]));
        let Some(guard) = guard.filter(|guard| syn::parse_str::<syn::ExprIf>(guard).is_ok()) else { return };
        let text = &self.source.text[next.clone()];
        if !text.starts_with("else") && self.source.indent_before(next.start).is_some() {
            let pieces = vec![Wrap::at(next.start, format!("if {SWITCH} {{ {guard} }} "))];
            self.splice(Operator::RestoreGuard, next.clone(), format!("{guard} {text}"), pieces);
        }
    }
}
