//! An expression that is another with something added: an operand, a step of a chain or a call around it.

use std::ops::Range;

use syn::Expr;

use super::hunks::{Hunk, is_name};
use super::span;
use super::walk::Walk;
use crate::extraction::has_moved;
use crate::language::Parsed;
use crate::operator::Operator;
use crate::outline::{Token, Unit};
use crate::placement::contains;

const SIGNS: &[&str] = &["+", "-", "*", "/", "%", "&", "|", "^"];
/// Functions that wrap a value in another type, so that the bare value would not compile.
const CONSTRUCTORS: &[&str] = &["from", "into", "new", "try_from"];
/// How the names of methods start that give their receiver's own type.
const REFINING: &[&str] = &["abs", "ceil", "clamp", "floor", "max", "min", "round", "saturating_", "trim"];

/// An operand with the sign that joins it to what comes before. A lone sign is a reference or a negation.
fn is_last_operand(part: &[Token]) -> bool {
    part.len() > 1
        && SIGNS.contains(&&*part[0].text)
        && part.iter().any(|it| !SIGNS.contains(&&*it.text) && it.text != "mut")
}

fn is_first_operand(part: &[Token]) -> bool {
    part.len() > 1 && SIGNS.contains(&&*part[part.len() - 1].text) && !SIGNS.contains(&&*part[0].text)
}

fn is_refining(method: &str) -> bool {
    REFINING.iter().any(|start| method.starts_with(start)) && !method.contains("_by")
}

fn is_call_around(opening: &[Token], closing: &[Token]) -> bool {
    matches!((opening, closing), ([.., name, open], [.., close]) if open.text == "(" && close.text == ")"
        && is_name(name)
        && name.text.starts_with(char::is_lowercase)
        && !CONSTRUCTORS.contains(&&*name.text)
        && opening[0].text != ".")
}

/// The old tokens and the new, with a kept one among them, if the hunks lose an operand or a step, or move a call.
fn extent(was: &Unit, is: &Unit, hunks: &[Hunk]) -> Option<[Range<usize>; 2]> {
    match hunks {
        [(_, lost, at)] if at.is_empty() => {
            let part = &was.tokens[lost.clone()];
            let is_step = matches!(part, [dot, method, ..] if dot.text == "." && is_refining(&method.text));
            if is_last_operand(part) || is_step {
                return Some([lost.start.checked_sub(1)?..lost.end, at.start.checked_sub(1)?..at.end]);
            }
            is_first_operand(part).then_some([lost.start..lost.end + 1, at.start..at.end + 1])
        }
        [(_, old_start, start), (_, old_end, end)] => {
            let wraps = |unit: &Unit, [start, end]: [&Range<usize>; 2], others: [&Range<usize>; 2]| {
                others.iter().all(|other| other.is_empty())
                    && is_call_around(&unit.tokens[start.clone()], &unit.tokens[end.clone()])
            };
            let (old, new) = ([old_start, old_end], [start, end]);
            (wraps(was, old, new) || wraps(is, new, old))
                .then_some([old_start.start..old_end.end, start.start..end.end])
        }
        _ => None,
    }
}

fn text_range(unit: &Unit, indices: Range<usize>) -> Option<Range<usize>> {
    let tokens = unit.tokens.get(indices)?;
    Some(tokens.first()?.range.start..tokens.last()?.range.end)
}

impl Walk<'_> {
    /// The site is the statement's whole expression, since what comes back may bind less tightly than its neighbours.
    pub(super) fn undo_derivation(
        &mut self,
        [old, new]: [&Parsed; 2],
        was: &Unit,
        is: &Unit,
        hunks: &[Hunk],
    ) -> Option<()> {
        let [before, after] = extent(was, is, hunks)?;
        let lost = text_range(was, hunks[0].1.clone()).map(|lost| &old.source.text[lost]);
        if lost.is_some_and(|lost| has_moved(lost, new, self.changes, is.range.start)) {
            return Some(());
        }
        let (old_text, edit) = (&old.source.text[text_range(was, before)?], text_range(is, after)?);
        let sites = self.undoable.values.iter().chain(&self.undoable.calls);
        let site = sites.filter(|site| contains(site, &edit) && contains(&is.range, site)).max_by_key(|it| it.len())?;
        let (text, site) = (self.text_with(site, &edit, old_text), site.clone());
        syn::parse_str::<Expr>(&text).ok()?;
        self.replace(Operator::UndoEdit, site, text, None).focus = edit;
        Some(())
    }

    /// `let name = name.trim();` keeps the name as it was.
    pub(super) fn drop_refinement(&mut self, name: &syn::Ident, value: &Expr) {
        let mut receiver = value;
        while let Expr::MethodCall(call) = receiver
            && is_refining(&call.method.to_string())
        {
            receiver = &call.receiver;
        }
        if matches!((value, receiver), (Expr::MethodCall(_), Expr::Path(root)) if root.path.is_ident(name)) {
            self.replace(Operator::DropStatement, span(value), name.to_string(), None);
        }
    }
}
