//! Edits of annotations that are read at run time.

use super::Undo;
use crate::python::annotations::{acts, canonical};
use crate::python::shapes::lone_expression;
use crate::syntax::Node;

impl Undo<'_> {
    /// `old` and `new` are the two versions of a field or of a function.
    pub(super) fn revert_types(&mut self, old: Node, new: Node) {
        let earlier = declarations(old);
        for (name, holder, after) in declarations(new) {
            let before = earlier.iter().find(|(other, ..)| *other == name);
            let (Some(after), Some(&(_, _, before))) = (after, before) else { continue };
            if !acts(after) && !before.is_some_and(acts) {
                continue;
            }
            // A constraint that has only moved into the default value is still there.
            let lost_constraint = before.is_some_and(|old| old.holds(&["call"])) && !holder.holds(&["call"]);
            match before {
                Some(before)
                    if (canonical(before) != canonical(after) || lost_constraint)
                        && self.still_resolves(before, after) =>
                {
                    self.edit_plainly(after.range(), before.text().into());
                }
                // A parameter without a type is text.
                None if holder.kind().starts_with("typed_")
                    && canonical(after) != "str"
                    && !holder.holds(&["call"]) =>
                {
                    self.edit_plainly(after.range(), "str".into());
                }
                _ => {}
            }
        }
    }
}

/// Each name that is declared, with the node that declares it and its type.
fn declarations(node: Node<'_>) -> Vec<(&str, Node<'_>, Option<Node<'_>>)> {
    let node = lone_expression(node).unwrap_or(node);
    let holders = match node.kind() {
        "assignment" => vec![node],
        "function_definition" => node.field("parameters").map(Node::children).unwrap_or_default(),
        _ => Vec::new(),
    };
    let named =
        holders.into_iter().map(|holder| (holder.first().unwrap_or(holder).text(), holder, holder.field("type")));
    named.chain(node.field("return_type").map(|result| ("", node, Some(result)))).collect()
}
