//! Edits in JSX: an attribute that came, went or changed, and an edit inside a child. Text is wording, and stays.

use super::{ITEMS, Undo};
use crate::javascript::noise::is_styling;
use crate::javascript::operators::edits::replace;
use crate::operator::Operator;
use crate::syntax::Node;
use crate::undoing::ItemEdit;

impl Undo<'_> {
    pub(super) fn align_elements(&mut self, old: Node, new: Node) {
        let (old_tag, tag) = (old.field("open_tag").unwrap_or(old), new.field("open_tag").unwrap_or(new));
        if old_tag.field_text("name") != tag.field_text("name") {
            return;
        }
        let after = attributes(tag);
        for edit in ITEMS.edits(&attributes(old_tag), &after, false) {
            match edit {
                ItemEdit::Became(before, after) => self.align_attribute(new, before, after),
                ItemEdit::Replaced(indices, before) => self.revert_attributes(new, &after[indices], &before),
            }
        }
        for edit in ITEMS.edits(&content(old), &content(new), false) {
            if let ItemEdit::Became(before, after) = edit
                && before.kind() == after.kind()
            {
                self.align(before, after, false);
            }
        }
    }

    fn align_attribute(&mut self, element: Node, old: Node, new: Node) {
        let code =
            |attribute| Node::children(attribute).pop().filter(|value| value.kind() == "jsx_expression")?.first();
        match code(old).zip(code(new)) {
            Some((before, after)) => self.align(before, after, true),
            None if self.is_extracted(old, new) => {}
            None => self.revert_attributes(element, &[new], &[old]),
        }
    }

    fn revert_attributes(&mut self, element: Node, new: &[Node], old: &[Node]) {
        let Some(name) = element.field("open_tag").unwrap_or(element).field("name") else { return };
        let after_name = name.parent().and_then(|tag| tag.field("type_arguments")).unwrap_or(name).end();
        let focus = new.first().zip(new.last()).map(|(first, last)| first.start()..last.end());
        let texts = old.iter().map(|attribute| attribute.text()).collect::<Vec<_>>().join(" ");
        let text = match &focus {
            Some(range) => element.text_with(range, &texts),
            None => element.text_with(&(after_name..after_name), &format!(" {texts}")),
        };
        let only_styles = || old.iter().all(|&attribute| is_styling(attribute));
        if old.iter().all(|&attribute| self.can_return(attribute, element)) && (focus.is_some() || !only_styles()) {
            let whole_tag = element.field("open_tag").unwrap_or(element).range();
            self.found.push(replace(Operator::UndoEdit, element, &text).focused(focus.unwrap_or(whole_tag)));
        }
    }
}

fn attributes(tag: Node) -> Vec<Node> {
    tag.children().into_iter().filter(|child| child.is(&["jsx_attribute", "jsx_expression"])).collect()
}

fn content(element: Node) -> Vec<Node> {
    let is_code = |child: &Node| child.is(&["jsx_element", "jsx_self_closing_element", "jsx_expression"]);
    element.children().into_iter().filter(|child| element.kind() == "jsx_element" && is_code(child)).collect()
}
