//! What `undo` does in the same way for every language that tree-sitter parses.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use crate::changes::{Changes, diff};
use crate::language::Parsed;
use crate::outline::{ScopeKind, Unit};
use crate::syntax::Node;

/// Parts of the names of decorators, mixins and functions that refuse a call.
const GUARDING: &[&str] = &[
    "atomic",
    "auth",
    "csrf",
    "guard",
    "limit",
    "login",
    "permission",
    "protect",
    "requir",
    "role",
    "throttl",
    "transactional",
    "validat",
];
/// More items than this, edited side by side, are undone as one.
const LONGEST_RUN: usize = 8;

pub(crate) fn names_guard(name: &str) -> bool {
    let name = name.to_lowercase();
    GUARDING.iter().any(|part| name.contains(part))
}

pub(crate) fn units(file: &Parsed) -> impl Iterator<Item = &Unit> {
    file.outline.scopes.iter().flat_map(|scope| &scope.units)
}

/// The words of a file, with the names that its language provides.
pub(crate) fn words<'a>(file: &'a Parsed, builtins: &'a str) -> HashSet<&'a str> {
    units(file).flat_map(Unit::words).chain(builtins.split(' ')).collect()
}

/// The statements that a change adds to functions that it keeps. What a constructor leaves out is as good as empty.
pub(crate) fn additions<'a>(file: &'a Parsed, changes: &'a Changes) -> impl Iterator<Item = &'a Range<usize>> {
    let mut added: HashSet<_> = changes.units.iter().collect();
    changes.edits.iter().for_each(|(_, edited)| _ = added.remove(edited));
    let new: HashSet<_> = changes.new_functions.iter().collect();
    let kept = file.outline.scopes.iter().filter(move |scope| {
        scope.kind == ScopeKind::Function
            && !new.contains(&scope.range)
            && !matches!(scope.short_name(), "__init__" | "constructor")
    });
    kept.flat_map(|scope| &scope.units).map(|unit| &unit.range).filter(move |range| added.contains(range))
}

type Deletion = (Range<usize>, Range<usize>);

/// Leaves out deletions whose text is still there, as when a guard moved into a helper.
pub(crate) fn lost<'a>(deletions: &'a [Deletion], old: &Parsed, new: &Parsed, changes: &Changes) -> Vec<&'a Deletion> {
    let added: HashSet<_> = changes.units.iter().map(|unit| &new.source.text[unit.clone()]).collect();
    deletions.iter().filter(|(deleted, _)| !added.contains(&old.source.text[deleted.clone()])).collect()
}

/// How a language tells the items of a list apart.
pub(crate) struct Items {
    pub meaning: fn(Node) -> String,
    /// The keyword or key by which an item goes.
    pub label: fn(Node) -> Option<String>,
    /// Whether the operators for constants test an added item.
    pub is_flipped: fn(Node) -> bool,
}

pub(crate) enum ItemEdit<'a> {
    /// An old item became this new one.
    Became(Node<'a>, Node<'a>),
    /// The new items at these indices stand where these old ones did.
    Replaced(Range<usize>, Vec<Node<'a>>),
}

impl Items {
    pub fn edits<'a>(&self, before: &[Node<'a>], after: &[Node<'a>], ordered: bool) -> Vec<ItemEdit<'a>> {
        let label = self.label;
        let meanings = |items: &[Node]| items.iter().map(|&item| (self.meaning)(item)).collect::<Vec<_>>();
        let (old_meanings, new_meanings) = (meanings(before), meanings(after));
        let sorted = |meanings: &[String]| meanings.iter().cloned().collect::<BTreeSet<_>>();
        if sorted(&old_meanings) == sorted(&new_meanings) && before.len() == after.len() {
            let moved = ordered && old_meanings != new_meanings;
            return Vec::from_iter(moved.then(|| ItemEdit::Replaced(0..after.len(), before.to_vec())));
        }
        let mut edits = Vec::new();
        for (_, removed, added) in diff(&old_meanings, &new_meanings) {
            let mut removed = before[removed].to_vec();
            if added.len() > LONGEST_RUN {
                edits.push(ItemEdit::Replaced(added, removed));
                continue;
            }
            for index in added.clone() {
                let item = after[index];
                match removed.iter().position(|&old| label(old) == label(item)) {
                    Some(earlier) => edits.push(ItemEdit::Became(removed.remove(earlier), item)),
                    // An item that only moved has not been added.
                    None if old_meanings.contains(&new_meanings[index]) || (self.is_flipped)(item) => {}
                    None => edits.push(ItemEdit::Replaced(index..index + 1, Vec::new())),
                }
            }
            removed.retain(|&old| label(old).is_none() || after.iter().all(|&item| label(item) != label(old)));
            if !removed.is_empty() && added.is_empty() {
                edits.push(ItemEdit::Replaced(added, removed));
            }
        }
        edits
    }
}

pub(crate) fn joined(items: &[Node]) -> String {
    items.iter().map(|item| item.text()).collect::<Vec<_>>().join(", ")
}

/// The edit that puts `old` in the place of the items at `indices` of a list in brackets.
pub(crate) fn with_items(list: Node, indices: &Range<usize>, old: &[Node]) -> (Range<usize>, String) {
    let items = list.children();
    let separator = if old.is_empty() { "" } else { ", " };
    match (items.get(indices.end), indices.start.checked_sub(1).map(|before| items[before])) {
        (Some(next), _) => (items[indices.start].start()..next.start(), joined(old) + separator),
        (None, Some(previous)) => (previous.end()..items[items.len() - 1].end(), [separator, &joined(old)].concat()),
        (None, None) => (list.start() + 1..list.end() - 1, joined(old)),
    }
}

/// The items at `indices`, or the whole list if there are none.
pub(crate) fn focus(list: Node, indices: Range<usize>) -> Range<usize> {
    match &list.children()[indices] {
        [] => list.range(),
        edited => edited[0].start()..edited[edited.len() - 1].end(),
    }
}
