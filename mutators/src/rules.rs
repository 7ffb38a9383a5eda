//! How the named noise rules of a language that tree-sitter parses are applied.

use std::ops::Range;

use crate::language::Parsed;
use crate::placement::contains;
use crate::syntax::Node;

/// A name, and whether a node, with all inside it, is that kind of noise.
pub(crate) type Rule = (&'static str, fn(Node) -> bool);
/// The rule under which code does nothing but log, count or wait.
type Quiet = fn(Node) -> Option<&'static str>;

/// The rule for the innermost node around `range` that has one.
pub(crate) fn noise_around(file: &Parsed, range: &Range<usize>, rules: &[Rule], quiet: Quiet) -> Option<&'static str> {
    let mut path = Node::top(file).path_to(Node::at(file, range));
    path.retain(|node| contains(&node.range(), range));
    // A long `a + b + c` is judged once, and not for each of its beginnings.
    let innermost = path.last().copied();
    path.dedup_by(|inner, outer| {
        let operator = inner.field_text("operator");
        let is_link =
            !operator.is_empty() && inner.start() == outer.start() && operator == outer.field_text("operator");
        is_link && inner.kind() == outer.kind() && Some(*inner) != innermost
    });
    path.into_iter().rev().find_map(|node| first_match(rules, node).or_else(|| quiet(node)))
}

pub(crate) fn first_match(rules: &[Rule], node: Node) -> Option<&'static str> {
    rules.iter().find(|(_, applies)| applies(node)).map(|&(name, _)| name)
}

/// The last node's rule, if there are nodes and each has one.
pub(crate) fn all_quiet<'a>(nodes: impl IntoIterator<Item = Node<'a>>, quiet: Quiet) -> Option<&'static str> {
    nodes.into_iter().try_fold(None, |_, node| quiet(node).map(Some))?
}
