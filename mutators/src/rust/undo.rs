//! `undo`: an edited literal, callee, argument, member, list or pattern goes back to its old tokens, and a deleted
//! guard comes back.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use super::hunks::{
    bracket_around, has_one_more_word, is_item, is_joined_by, is_name, is_path, is_reordered, is_text, is_variable,
    literal_type, methods, place, reordering,
};
use super::placer::on_one_line;
use super::walk::Walk;
use crate::changes::diff;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::outline::{Token, Unit, UnitIndex};
use crate::placement::{Place, SWITCH, Wrap, contains};
use crate::rewrites::Rewrites;
use crate::slips::Uses;
use crate::undoing::{units, words};

/// With more hunks a statement was rewritten, and one hunk alone would hardly compile.
const MOST_HUNKS: usize = 2;

/// Keys of attributes, such as serde's and clap's, whose text changes behaviour.
const SETTINGS: &[&str] = &["alias", "default", "default_value", "env", "long", "rename", "rename_all", "short", "tag"];

/// Where two of these compile in one place, they give the same value.
const CONVERSIONS: &[&str] = &["clone", "cloned", "copied", "into", "to_owned", "to_string", "to_vec"];

static REWRITES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::parse(include_str!("rewrites.txt")));

impl Walk<'_> {
    /// Code that moved and was edited on the way has no old statement. A method that gave way to a like one shows.
    fn undo_moved_calls(&mut self, old: &Parsed, new: &Parsed, settled: &HashSet<usize>) {
        let (old_words, new_words) = (words(old, ""), words(new, ""));
        let gone: Vec<_> = units(old).flat_map(methods).filter(|(_, name)| !new_words.contains(&*name.text)).collect();
        let changed: HashSet<_> = self.changes.units.iter().filter(|unit| !settled.contains(&unit.start)).collect();
        for unit in units(new).filter(|unit| changed.contains(&unit.range)) {
            for (at, is) in methods(unit).filter(|(_, name)| !old_words.contains(&*name.text)) {
                let is_like =
                    |was: &Token| has_one_more_word(&was.text, &is.text) || has_one_more_word(&is.text, &was.text);
                if let Some(&(_, was)) = gone.iter().find(|(_, was)| is_like(was)) {
                    self.revert(std::slice::from_ref(was), &was.text, unit, at..at + 1);
                }
            }
        }
    }

    pub(super) fn undo(&mut self, old: &Parsed, new: &Parsed) {
        let (before, after) = (UnitIndex::new(&old.outline), UnitIndex::new(&new.outline));
        let (words, uses, mut settled) = (words(new, ""), Uses::new(old, new), HashSet::new());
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
                settled.insert(new_range.start);
                continue;
            }
            let earlier = self.found.len();
            let mut hunks = diff(&was.words(), &is.words());
            let names_own_type = |old: &Token, new: &Token| {
                new.text == "Self"
                    && scope.name.split(|letter: char| !letter.is_alphanumeric()).any(|it| it == old.text)
            };
            hunks.retain(|(_, removed, added)| {
                !matches!((&was.tokens[removed.clone()], &is.tokens[added.clone()]), ([old], [new]) if names_own_type(old, new))
            });
            if let Some(reordered) = reordering(was, is, &hunks) {
                hunks = vec![reordered];
            }
            let is_known = hunks.iter().all(|(_, removed, _)| removed.clone().all(|at| resolves(&was.tokens, at)));
            if is_known && self.undo_derivation([old, new], was, is, &hunks).is_some() {
                hunks.clear();
            }
            let few = hunks.len() <= MOST_HUNKS;
            for (_, removed, added) in
                hunks.into_iter().filter(|(_, removed, _)| few && removed.clone().all(|at| resolves(&was.tokens, at)))
            {
                let trades_variable = (removed.len(), added.len()) == (1, 1)
                    && is_variable(was, removed.start)
                    && is_variable(is, added.start)
                    && uses.trades_variable(
                        (&was.tokens[removed.start].text, old_range.start),
                        (&is.tokens[added.start].text, new_range.start),
                    );
                let removed = &was.tokens[removed];
                let text = removed
                    .first()
                    .zip(removed.last())
                    .map_or("", |(a, b)| &old.source.text[a.range.start..b.range.end]);
                let still_exists = removed.iter().all(|token| words.contains(&*token.text));
                self.revert_outside_calls(removed, text, is, added.clone(), still_exists, trades_variable)
                    .unwrap_or_else(|| self.revert(removed, text, is, added));
            }
            settled.extend((self.found.len() > earlier).then_some(new_range.start));
        }
        self.undo_moved_calls(old, new, &settled);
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

    /// An edited pattern, list, order, variable or name of a member. `None` leaves the edit to the call around it.
    fn revert_outside_calls(
        &mut self,
        removed: &[Token],
        old_text: &str,
        unit: &Unit,
        added: Range<usize>,
        still_exists: bool,
        trades_variable: bool,
    ) -> Option<()> {
        let (tokens, (edit, focus)) = (&unit.tokens[added.clone()], place(unit, &added)?);
        let around = |places: &[Range<usize>]| {
            let end = |site: &Range<usize>| site.end + self.source.text[site.end..].find(|it| it != ' ').unwrap_or(0);
            places
                .iter()
                .filter(|site| contains(&(site.start..end(site)), &edit))
                .min_by_key(|site| site.len())
                .cloned()
        };
        let is_member = matches!((removed, tokens), ([was], [is]) if is_name(was) && is_name(is))
            && still_exists
            && matches!(&unit.tokens[..added.start], [.., mark] if mark.text == "." || mark.text == ":" && is_path(unit, added.start));
        let is_swap = is_reordered(removed, tokens)
            && (tokens.iter().all(|token| token.text != ",") || bracket_around(unit, added.start).is_some());
        let lone = [removed, tokens].into_iter().find(|part| part.len() == removed.len() + tokens.len());
        let is_plain = if around(&self.undoable.patterns).is_some() {
            let is_literal = |token: &Token| is_text(token) || token.text.starts_with(|it: char| it.is_ascii_digit());
            let is_value = matches!((removed, tokens), ([was], [is]) if is_literal(was) && is_literal(is));
            is_member || is_value || lone.is_some_and(|part| is_joined_by("|", part))
        } else if around(&self.undoable.calls).is_some() {
            return None;
        } else if let Some(site) = around(&self.undoable.values).filter(|_| is_member || trades_variable || is_swap) {
            let text = self.text_with(&site, &edit, old_text);
            self.replace(Operator::UndoEdit, site, text, None).focus = focus;
            return Some(());
        } else {
            // An array's length is part of its type, which no switch can change.
            lone.is_some_and(|part| is_item(part, unit, added.start))
        };
        let trailing_comma = tokens.is_empty() && self.source.text[..edit.start].trim_end().ends_with(',');
        let text = old_text.strip_prefix(',').filter(|_| trailing_comma).unwrap_or(old_text);
        let text = if tokens.is_empty() { format!("{text} ") } else { text.to_owned() };
        is_plain
            .then(|| self.found.push(Candidate::new(Operator::UndoEdit, edit, text, Place::PlainEdit).focused(focus)))
    }

    fn revert(&mut self, removed: &[Token], old_text: &str, unit: &Unit, added: Range<usize>) {
        let tokens = &unit.tokens[added.clone()];
        let Some((edit, focus)) = place(unit, &added) else { return };
        if let ([was], [is], [.., key, equals]) = (removed, tokens, &unit.tokens[..added.start])
            && is_text(was)
            && is_text(is)
            && equals.text == "="
            && SETTINGS.contains(&&*key.text)
            && unit.tokens[0].text == "#"
        {
            return self.found.push(Candidate::new(Operator::UndoEdit, edit, old_text, Place::PlainEdit));
        }
        let holders = self.undoable.calls.iter().filter(|site| contains(site, &edit));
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
            (part, []) | ([], part) => {
                let is_step = [".", "(", ")"].iter().all(|sign| part.iter().any(|token| token.text == *sign))
                    && !matches!(part, [_, name, _, _] if CONVERSIONS.contains(&&*name.text));
                let is_choice = is_joined_by("|", part) && self.source.text[step.clone()].starts_with("matches!");
                is_step || is_choice || is_item(part, unit, added.start)
            }
            // One step of a chain for two, as `len()` for `chars().count()`.
            ([one], two) | (two, [one]) if let [_, open, close, dot, _] = two => {
                is_name(one) && [open, close, dot].map(|token| &*token.text) == ["(", ")", "."]
            }
            _ if is_reordered(removed, tokens) => true,
            _ => false,
        };
        let text = self.text_with(&site, &edit, old_text);
        if worthwhile && syn::parse_str::<syn::Expr>(&text).is_ok() {
            self.replace(Operator::UndoEdit, site, text, None).focus = focus;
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
