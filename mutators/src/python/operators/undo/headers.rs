//! Edits in the header of a function, a class, a handler or a case, which the tests of the old header still pass.

use std::ops::Range;

use super::guards::is_guarding;
use super::{Undo, same};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::Place;
use crate::python::meaning::meaning;
use crate::python::shapes::{caught, last_name, pattern, unparenthesized};
use crate::syntax::Node;

/// Bases that speak to a type checker or a subclass's author.
const DECLARATIVE: &[&str] = &["object", "Generic", "Protocol", "ABC", "ABCMeta"];
/// Old names of `OSError` and `TimeoutError`.
const ALIASES: &[&str] =
    &["IOError", "EnvironmentError", "socket.error", "select.error", "socket.timeout", "asyncio.TimeoutError"];

impl Undo<'_> {
    pub(super) fn align_defaults(&mut self, old: Node, new: Node) {
        for parameter in new.children() {
            let earlier = old.children().into_iter().find(|old| old.field_text("name") == parameter.field_text("name"));
            if let Some((before, after)) = earlier.and_then(|old| old.field("value")).zip(parameter.field("value")) {
                // A literal that gives way to a name has most likely only been named.
                self.align(before, after, !after.is(&["identifier", "attribute"]));
            }
        }
    }

    pub(super) fn align_handlers(&mut self, old: Node, new: Node) {
        let Some((before, after)) = caught(old).zip(caught(new)) else { return };
        let lone = |node| match unparenthesized(node) {
            tuple if tuple.kind() == "tuple" && tuple.children().len() == 1 => tuple.children()[0],
            other => other,
        };
        if !before.any(&|name| ALIASES.contains(&name.text())) {
            self.align(lone(before), lone(after), true);
        }
    }

    pub(super) fn revert_bases(&mut self, old: Node, new: Node) -> Option<()> {
        let (before, after) = (bases(old), bases(new));
        if before.len() == after.len() {
            let swapped = before.into_iter().zip(after).filter(|&(old, new)| last_name(old) != last_name(new));
            swapped.for_each(|(old, new)| self.revert(old, new));
            return None;
        }
        // No test is expected to pin the absence of a base that only added something.
        let lost_guard = |&base: &Node| is_guarding(base) && after.iter().all(|&kept| !same(kept, base));
        let matters = before.len() < after.len() || before.iter().any(lost_guard);
        if !matters || old.field("superclasses").is_some_and(|list| !self.still_resolves(list, new)) {
            return None;
        }
        let first = new.field("type_parameters").or(new.field("name"))?;
        let range = first.start()..new.field("superclasses").unwrap_or(first).end();
        self.edit_plainly(range, [first.text(), old.field_text("superclasses")].concat());
        Some(())
    }

    pub(super) fn revert_pattern(&mut self, old: Node, new: Node) -> Option<()> {
        // The body needs the names that a pattern binds.
        let binds = |node: Node| node.is(&["splat_pattern", "as_pattern"]) || is_capture(node);
        let patterns = [old, new].map(|case| case.children().into_iter().filter(|part| part.kind() == "case_pattern"));
        let [before, after] = patterns.map(Iterator::collect::<Vec<_>>);
        let meanings = |patterns: &[Node]| patterns.iter().map(|&part| meaning(part)).collect::<Vec<_>>();
        let is_plain = |part: &Node| !part.any(&binds) && part.text() != "_";
        if meanings(&before) == meanings(&after) || !before.iter().chain(&after).all(is_plain) {
            return None;
        }
        self.edit_plainly(pattern(new)?, old.source.text[pattern(old)?].to_owned());
        Some(())
    }

    pub(super) fn edit_plainly(&mut self, range: Range<usize>, text: String) {
        self.found.push(Candidate::new(Operator::UndoEdit, range, text, Place::PlainEdit));
    }
}

fn bases(class: Node) -> Vec<Node> {
    let all = class.field("superclasses").map(Node::children).unwrap_or_default();
    let values =
        all.into_iter().map(|base| base.field("value").filter(|_| base.kind() == "keyword_argument").unwrap_or(base));
    values.filter(|&base| !DECLARATIVE.contains(&last_name(base))).collect()
}

fn is_capture(node: Node) -> bool {
    node.kind() == "dotted_name" && node.children().len() == 1 && node.within(&["class_pattern"]).is_none()
}
