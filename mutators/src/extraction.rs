//! Tells code that an edit added or lost from code that only moved into a variable or another statement.

use std::collections::{HashMap, HashSet};

use crate::changes::Changes;
use crate::derivation::{is_derived, lost_test};
use crate::language::Parsed;
use crate::slips::rearrangement;
use crate::syntax::Node;
use crate::undoing::units;

/// How many statements away a part of one may have moved.
const NEAR: usize = 8;

fn names(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|name| !matches!(*name, "" | "not"))
}

/// Whether what the statement at `at` has lost is in another changed statement close by, negated or not.
pub(crate) fn has_moved(lost: &str, file: &Parsed, changes: &Changes, at: usize) -> bool {
    let scope = file.outline.scopes.iter().rfind(|scope| scope.range.contains(&at));
    let Some(scope) = scope.filter(|_| lost.contains(char::is_alphabetic)) else { return false };
    let (lost, index) = (Vec::from_iter(names(lost)), scope.units.partition_point(|unit| unit.range.end <= at));
    let near = scope.units.iter().take(index + 1 + NEAR).skip(index.saturating_sub(NEAR));
    let mut others = near.filter(|unit| !unit.range.contains(&at) && changes.units.contains(&unit.range));
    others.any(|unit| {
        let names = Vec::from_iter(names(&file.source.text[unit.range.clone()]));
        (0..names.len()).any(|start| names[start..].starts_with(&lost))
    })
}

/// The values that a change gives to names.
pub(crate) struct Assigned<'a> {
    file: &'a Parsed,
    changes: &'a Changes,
    values: HashMap<&'a str, Vec<Node<'a>>>,
    meaning: fn(Node) -> String,
    respells: fn(Node, Node) -> bool,
}

impl<'a> Assigned<'a> {
    pub fn new(
        file: &'a Parsed,
        changes: &'a Changes,
        meaning: fn(Node) -> String,
        respells: fn(Node, Node) -> bool,
    ) -> Self {
        let changed: HashSet<_> = changes.units.iter().collect();
        let mut values = HashMap::<_, Vec<_>>::new();
        for unit in units(file).filter(|unit| unit.defines && changed.contains(&unit.range)) {
            Node::at(file, &unit.range).walk(&mut |node| {
                let binds = node.is(&["assignment", "variable_declarator"]);
                if let Some(name) = node.first().filter(|_| binds) {
                    values.entry(name.text()).or_default().extend(node.field("right").or(node.field("value")));
                }
                !binds
            });
        }
        Self { file, changes, values, meaning, respells }
    }

    /// If one expression is the other rearranged, or with something added: whether that could show.
    pub fn slip(&self, old: Node, new: Node, is_tested: bool) -> Option<bool> {
        let lost = is_derived(old, new, self.meaning).then_some(old).or(lost_test(old, new, self.meaning, is_tested));
        match lost {
            Some(lost) => Some(!has_moved(lost.text(), self.file, self.changes, new.start())),
            None if is_derived(new, old, self.meaning) || self.names_derived(old, new) => Some(true),
            None => rearrangement(old, new, self.meaning, is_tested),
        }
    }

    fn names_derived(&self, old: Node, name: Node) -> bool {
        let mut values = self.values.get(name.text()).into_iter().flatten();
        values.any(|&value| is_derived(value, old, self.meaning) && !(self.respells)(old, value))
    }

    /// Whether a part of `old` may only have moved into an assignment, whose own mutants test it.
    pub fn took_part_of(&self, old: Node, new: Node, is_variable: fn(Node) -> bool) -> bool {
        let is_fresh = |name: &str| self.values.contains_key(name) && !old.any(&|other| other.text() == name);
        let [mut before, mut after] = [old, new].map(|node| names(node.text()));
        new.any(&|node| is_variable(node) && is_fresh(node.text()))
            && !(old.any(&is_variable) && before.all(|word| after.any(|kept| kept == word)))
            && !self.names_derived(old, new)
    }
}
