//! A tree-sitter node together with its text: the one view that operators and noise rules work on.

use std::ops::Range;

use crate::analysis::Unreadable;
use crate::language::{Parsed, Syntax};
use crate::source::Source;

/// Our walks recurse, and no compiler takes much more than this.
const DEEPEST: usize = 500;

pub(crate) fn parse(grammar: tree_sitter::Language, text: &str) -> Result<tree_sitter::Tree, Unreadable> {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&grammar).expect("the grammar is built for this tree-sitter");
    let tree = parser.parse(text, None).expect("a parser with a language and no deadline returns a tree");
    if let Some(error) = first_error(tree.root_node()) {
        return Err(Unreadable::Syntax { line: error.start_position().row + 1 });
    }
    if too_deep(tree.root_node(), DEEPEST) {
        return Err(Unreadable::TooDeep { limit: DEEPEST });
    }
    Ok(tree)
}

fn first_error(root: tree_sitter::Node) -> Option<tree_sitter::Node> {
    let faulty_child = |node: &tree_sitter::Node<'_>| {
        (0..node.child_count()).find(|&index| node.child(index).is_some_and(|child| child.has_error()))
    };
    let mut node = Some(root).filter(|root| root.has_error())?;
    while let Some(index) = faulty_child(&node).filter(|_| !node.is_error()) {
        node = node.child(index)?;
    }
    Some(node)
}

fn too_deep(node: tree_sitter::Node, room: usize) -> bool {
    node.descendant_count() > room
        && (room == 0 || node.children(&mut node.walk()).any(|child| too_deep(child, room - 1)))
}

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    raw: tree_sitter::Node<'a>,
    pub source: &'a Source,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<'a> Node<'a> {
    pub fn root(tree: &'a tree_sitter::Tree, source: &'a Source) -> Self {
        Self { raw: tree.root_node(), source }
    }

    pub fn top(file: &'a Parsed) -> Self {
        let Syntax::Tree(tree) = &file.syntax else { unreachable!("only tree-sitter's languages use nodes") };
        Self::root(tree, &file.source)
    }

    /// The smallest named node that covers `range`.
    pub fn at(file: &'a Parsed, range: &Range<usize>) -> Self {
        Self::top(file).covering(range)
    }

    pub fn covering(self, range: &Range<usize>) -> Self {
        self.raw.named_descendant_for_byte_range(range.start, range.end).map_or(self, |raw| self.other(raw))
    }

    fn other(self, raw: tree_sitter::Node<'a>) -> Self {
        Self { raw, ..self }
    }

    pub fn kind(self) -> &'a str {
        self.raw.kind()
    }

    pub fn is(self, kinds: &[&str]) -> bool {
        kinds.contains(&self.kind())
    }

    pub fn is_named(self) -> bool {
        self.raw.is_named()
    }

    pub fn is_leaf(self) -> bool {
        self.raw.child_count() == 0
    }

    pub fn grammar(self) -> tree_sitter::Language {
        self.raw.language().to_owned()
    }

    /// A comment or a line continuation.
    pub fn is_extra(self) -> bool {
        self.raw.is_extra()
    }

    pub fn range(self) -> Range<usize> {
        self.raw.byte_range()
    }

    pub fn start(self) -> usize {
        self.raw.start_byte()
    }

    pub fn end(self) -> usize {
        self.raw.end_byte()
    }

    pub fn text(self) -> &'a str {
        &self.source.text[self.range()]
    }

    /// This node's text with a range inside it replaced.
    pub fn text_with(self, range: &Range<usize>, replacement: &str) -> String {
        let text = &self.source.text;
        [&text[self.start()..range.start], replacement, &text[range.end..self.end()]].concat()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.raw.child_by_field_name(name).map(|raw| self.other(raw))
    }

    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    pub fn parent(self) -> Option<Self> {
        self.raw.parent().map(|raw| self.other(raw))
    }

    /// The parent, if it is of one of `kinds`.
    pub fn within(self, kinds: &[&str]) -> Option<Self> {
        self.parent().filter(|parent| parent.is(kinds))
    }

    /// This node, then each that holds it, outwards.
    pub fn lineage(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// This node, then each inside it that holds `inner`, down to `inner`. Far quicker than a deep `lineage`.
    pub fn path_to(self, inner: Self) -> Vec<Self> {
        let step = |outer: &Self| outer.raw.child_with_descendant(inner.raw).filter(|_| *outer != inner);
        std::iter::successors(Some(self), |outer| step(outer).map(|raw| self.other(raw))).collect()
    }

    pub fn all_children(self) -> Vec<Self> {
        if self.is_leaf() {
            return Vec::new();
        }
        self.raw.children(&mut self.raw.walk()).map(|raw| self.other(raw)).collect()
    }

    /// Named children and punctuation, without comments.
    pub fn parts(self) -> Vec<Self> {
        let mut parts = self.all_children();
        parts.retain(|part| !part.is_extra());
        parts
    }

    /// Named children, without comments.
    pub fn children(self) -> Vec<Self> {
        let mut children = self.parts();
        children.retain(|child| child.is_named());
        children
    }

    pub fn first(self) -> Option<Self> {
        self.children().first().copied()
    }

    /// Whether this node or any inside it passes `test`.
    pub fn any(self, test: &dyn Fn(Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    pub fn holds(self, kinds: &[&str]) -> bool {
        self.any(&|node| node.is(kinds))
    }

    /// Visits this node and those inside it in source order, entering a node only where `visit` says so.
    pub fn walk(self, visit: &mut dyn FnMut(Self) -> bool) {
        if visit(self) {
            for child in self.all_children() {
                child.walk(visit);
            }
        }
    }
}
