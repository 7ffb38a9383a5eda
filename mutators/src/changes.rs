//! What changed in meaning between two versions of a file. Layout, comments and moved definitions are no change.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, diff_ratio};

use crate::language::Parsed;
use crate::matching::Origin;
use crate::outline::{Outline, Scope, ScopeKind, Unit};
use crate::source::Source;

/// Two statements that share less than this are a deletion and an addition, not an edit.
const LEAST_LIKENESS: f32 = 0.5;
/// How far ahead to look for a statement's earlier self, which keeps a rewrite's cost linear.
const PAIRING_WINDOW: usize = 40;

#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub lines: BTreeSet<usize>,
    pub units: Vec<Range<usize>>,
    /// The old and the new range of each statement that was edited in place.
    pub edits: Vec<(Range<usize>, Range<usize>)>,
    /// A statement that was deleted with nothing in its place, and the one that follows it now.
    pub deletions: Vec<(Range<usize>, Range<usize>)>,
    /// The same at the end of a block, with the statement that ends the block now.
    pub final_deletions: Vec<(Range<usize>, Range<usize>)>,
    pub new_functions: Vec<Range<usize>>,
}

/// Top-level definitions of values that left their place, and so may arrive elsewhere in the change for free.
pub(crate) type Departed<'a> = HashMap<(&'a str, &'a str), usize>;

pub(crate) fn departed<'a>(files: &[(Option<&'a Outline>, Option<&'a Outline>)]) -> Departed<'a> {
    let top = |outline: Option<&'a Outline>| outline.map_or(&[][..], |outline| &outline.scopes[0].units);
    let keys = |units: &'a [Unit]| units.iter().map(Unit::key).collect::<Vec<_>>();
    let mut departed = Departed::new();
    for &(old, new) in files {
        let removed = diff(&keys(top(old)), &keys(top(new))).into_iter().flat_map(|(_, removed, _)| &top(old)[removed]);
        removed.filter(|unit| unit.defines).for_each(|unit| *departed.entry(unit.key()).or_default() += 1);
    }
    departed
}

impl Changes {
    pub fn between<'a>(new: &'a Parsed, origins: &[Option<Origin>], departed: &mut Departed<'a>) -> Self {
        let mut changes = Self::default();
        for (scope, origin) in new.outline.scopes.iter().zip(origins) {
            if origin.is_none() && scope.kind == ScopeKind::Function {
                changes.new_functions.push(scope.range.clone());
            }
            changes.compare(&new.source, scope, *origin, departed);
        }
        changes
    }

    pub fn touch(&self, source: &Source, range: &Range<usize>) -> bool {
        self.lines.range(source.lines_of(range)).next().is_some()
    }

    fn compare<'a>(&mut self, source: &Source, scope: &'a Scope, origin: Option<Origin>, departed: &mut Departed<'a>) {
        let old = origin.map_or(&[][..], |origin| &origin.scope.units);
        let same_file = origin.is_some_and(|origin| origin.same_file);
        let old_keys: Vec<_> = old.iter().map(Unit::key).collect();
        let new_keys: Vec<_> = scope.units.iter().map(Unit::key).collect();
        for (_, removed, added) in diff(&old_keys, &new_keys) {
            let mut removed = &old[removed];
            // New or longer statements may have taken over the work of those that went.
            let (mut gaps, mut grew) = (Vec::new(), false);
            for (unit, at) in scope.units[added.clone()].iter().zip(added.start..) {
                if scope.kind == ScopeKind::File && unit.nesting.is_empty() && claim(departed, unit) {
                    continue;
                }
                self.units.push(unit.range.clone());
                let Some(index) = earlier_self(removed, unit, at + 1 == added.end) else {
                    self.lines.extend(source.lines_of(&unit.range));
                    grew = true;
                    continue;
                };
                grew |= unit.tokens.len() > removed[index].tokens.len();
                gaps.push((&removed[..index], at));
                self.note_edit(source, &removed[index], unit);
                if same_file {
                    self.edits.push((removed[index].range.clone(), unit.range.clone()));
                }
                removed = &removed[index + 1..];
            }
            if !grew && same_file && scope.kind == ScopeKind::Function {
                gaps.push((removed, added.end));
                gaps.into_iter().for_each(|(removed, next)| self.note_deletions(removed, scope, next));
            }
        }
    }

    fn note_deletions(&mut self, removed: &[Unit], scope: &Scope, next: usize) {
        let (before, after) = scope.units.split_at(next);
        // Only the outermost of the deleted statements have a place to come back to.
        let Some(nesting) = removed.iter().map(|unit| &unit.nesting).min_by_key(|nesting| nesting.len()) else {
            return;
        };
        let gone =
            |unit: &&Unit| unit.nesting == *nesting && scope.units.iter().all(|kept| kept.meaning != unit.meaning);
        let previous = before.iter().rfind(|unit| unit.nesting.len() <= nesting.len());
        let (list, neighbour) = match after.first() {
            Some(next) if next.nesting == *nesting => (&mut self.deletions, next),
            _ => match previous.filter(|previous| previous.nesting == *nesting) {
                Some(previous) => (&mut self.final_deletions, previous),
                None => return,
            },
        };
        list.extend(removed.iter().filter(gone).map(|unit| (unit.range.clone(), neighbour.range.clone())));
    }

    fn note_edit(&mut self, source: &Source, old: &Unit, new: &Unit) {
        let hunks = diff(&old.words(), &new.words());
        if hunks.is_empty() || old.nesting != new.nesting {
            self.lines.extend(source.lines_of(&new.range));
        }
        for (_, _, added) in hunks {
            // A deletion leaves no token of its own, so it marks the one before it.
            let marked = if added.is_empty() { added.start.saturating_sub(1)..added.start.max(1) } else { added };
            let tokens = new.tokens.get(marked).unwrap_or_default();
            self.lines.extend(tokens.iter().flat_map(|token| source.lines_of(&token.range)));
        }
    }
}

fn claim<'a>(departed: &mut Departed<'a>, unit: &'a Unit) -> bool {
    departed.get_mut(&unit.key()).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}

fn earlier_self(removed: &[Unit], unit: &Unit, is_last: bool) -> Option<usize> {
    let words = unit.words();
    let likeness = |old: &Unit| {
        let old = old.words();
        diff_ratio(&capture_diff_slices(Algorithm::Myers, &old, &words), old.len(), words.len())
    };
    let scored = removed.iter().take(PAIRING_WINDOW).map(likeness).enumerate().rev();
    // A statement that starts as the old one did, as `name = …` does, is an edit however much else differs.
    let same_start = || removed.iter().take(PAIRING_WINDOW).position(|old| old.words().get(..2) == words.get(..2));
    let best = scored.filter(|&(_, score)| score >= LEAST_LIKENESS).max_by(|a, b| a.1.total_cmp(&b.1));
    // A word or two, such as `pass`, is too short to look like the one statement that it replaced.
    let stands_in =
        || (is_last && words.len() <= 2 && matches!(removed, [old] if old.nesting == unit.nesting)).then_some(0);
    best.map(|(index, _)| index).or_else(same_start).or_else(stands_in)
}

/// The hunks in which two sequences differ, as ranges of each.
pub(crate) fn diff<T: Eq + std::hash::Hash + Ord>(old: &[T], new: &[T]) -> Vec<(DiffTag, Range<usize>, Range<usize>)> {
    let hunks = capture_diff_slices(Algorithm::Myers, old, new);
    hunks.iter().map(DiffOp::as_tag_tuple).filter(|(tag, ..)| *tag != DiffTag::Equal).collect()
}
