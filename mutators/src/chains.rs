//! A chain of one logical operator, such as `a and b and c`: its operators flip together, and each operand can go.

use std::ops::Range;

use crate::placement::WatchKind;
use crate::presence::is_repeated;
use crate::syntax::Node;

pub(crate) struct Chain<'a> {
    node: Node<'a>,
    pub word: &'a str,
    /// From the last to the first.
    operators: Vec<Node<'a>>,
    pub operands: Vec<Node<'a>>,
}

impl<'a> Chain<'a> {
    /// `None` for a part of a longer chain.
    pub fn of(node: Node<'a>) -> Option<Self> {
        let word = node.field_text("operator");
        let is_link = |link: &Node| link.kind() == node.kind() && link.field_text("operator") == word;
        if node.parent().as_ref().is_some_and(is_link) {
            return None;
        }
        let links: Vec<_> = std::iter::successors(Some(node), |link| link.field("left")).take_while(is_link).collect();
        let rights = links.iter().rev().map(|link| link.field("right"));
        let operands = [links.last()?.field("left")].into_iter().chain(rights).collect::<Option<_>>()?;
        let operators = links.iter().map(|link| link.field("operator")).collect::<Option<_>>()?;
        Some(Self { node, word, operators, operands })
    }

    pub fn joined_by(&self, word: &str) -> String {
        let (mut text, start) = (self.node.text().to_owned(), self.node.start());
        self.operators.iter().for_each(|old| text.replace_range(old.start() - start..old.end() - start, word));
        text
    }

    pub fn without(&self, index: usize) -> String {
        let gap: Range<usize> = match self.operands.get(index + 1) {
            Some(next) => self.operands[index].start()..next.start(),
            None => self.operands[index - 1].end()..self.operands[index].end(),
        };
        self.node.text_with(&gap, "")
    }

    /// Whether the operand after this one asks all that it does.
    pub fn repeats(&self, index: usize) -> bool {
        let next = self.operands.get(index + 1).filter(|_| self.word != "??");
        next.is_some_and(|next| is_repeated(self.operands[index].text(), next.text(), matches!(self.word, "or" | "||")))
    }

    /// When the loss of an operand shows. An operand ends the chain when it has the truth `decides_when`.
    pub fn watch(&self, index: usize, is_tested: bool, decides_when: bool) -> WatchKind {
        match (is_tested, index + 1 == self.operands.len()) {
            (true, _) => WatchKind::Truth(decides_when),
            (false, false) => WatchKind::Operand(decides_when),
            (false, true) => WatchKind::Evaluated,
        }
    }
}
