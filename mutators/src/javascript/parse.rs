//! Bytes to a tree that groups code as the compilers do.

use std::collections::BTreeSet;
use std::path::Path;

use encoding_rs::UTF_8;

use super::mending;
use super::outline::outline;
use crate::analysis::Unreadable;
use crate::language::{Parsed, Syntax};
use crate::source::Source;
use crate::syntax::{self, Node};

/// Mending one grouping can bring another to light, but not many times over.
const MOST_ROUNDS: usize = 8;

pub(super) fn decode(bytes: &[u8]) -> Option<Source> {
    Source::decode(bytes, UTF_8)
}

/// The path chooses the grammar. Nodes give the file's own text, also where the grammar was shown another.
pub(crate) fn parse(path: &str, bytes: &[u8]) -> Result<Parsed, Unreadable> {
    let source = decode(bytes).ok_or(Unreadable::Encoding)?;
    let tree = tree(&grammar(path, &source), &source)?;
    let mut outline = outline(Node::root(&tree.syntax, &source));
    // Among JSX's children a comment needs braces, which do not keep it from standing alone.
    let is_braced = |start, end| source.text[..start].ends_with('{') && source.text[end..].starts_with('}');
    let whole = |(start, end): (usize, usize)| start - usize::from(is_braced(start, end))..end;
    outline.comments = tree.comments.into_iter().map(whole).collect();
    Ok(Parsed { source, outline, syntax: Syntax::Tree(tree.syntax) })
}

/// The tree alone, which costs less than an outline.
pub(crate) fn mended(path: &str, bytes: &[u8]) -> Result<(Source, tree_sitter::Tree), Unreadable> {
    let source = decode(bytes).ok_or(Unreadable::Encoding)?;
    let tree = tree(&grammar(path, &source), &source)?;
    Ok((source, tree.syntax))
}

fn grammar(path: &str, source: &Source) -> tree_sitter::Language {
    match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        Some("ts" | "mts" | "cts") => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        Some("tsx") => tree_sitter_typescript::LANGUAGE_TSX.into(),
        // That grammar knows most of Flow's annotations.
        _ if is_flow(source) => tree_sitter_typescript::LANGUAGE_TSX.into(),
        _ => tree_sitter_javascript::LANGUAGE.into(),
    }
}

fn is_flow(source: &Source) -> bool {
    let lines = source.text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    let head = lines.take_while(|line| line.is_empty() || line.starts_with(['/', '*', '#']));
    head.flat_map(str::split_whitespace).any(|word| word == "@flow")
}

fn has_types(grammar: &tree_sitter::Language) -> bool {
    grammar.id_for_node_kind("type_annotation", true) != 0
}

pub(crate) fn is_typescript(node: Node) -> bool {
    has_types(&node.grammar()) && !is_flow(node.source)
}

pub(super) struct Tree {
    pub syntax: tree_sitter::Tree,
    /// Mending hides some of them from the tree.
    pub comments: BTreeSet<(usize, usize)>,
}

pub(super) fn tree(grammar: &tree_sitter::Language, source: &Source) -> Result<Tree, Unreadable> {
    let (mut text, mut syntax) = mending::accepted(grammar, source, has_types(grammar))?;
    let mut comments = BTreeSet::new();
    for _ in 0..MOST_ROUNDS {
        let mut patches = Vec::new();
        Node::root(&syntax, source).walk(&mut |node| {
            comments.extend(node.is_extra().then(|| (node.start(), node.end())));
            patches.extend(mending::regrouping(node));
            true
        });
        if patches.is_empty() {
            break;
        }
        patches.iter().for_each(|(range, start)| mending::overwrite(&mut text, range, start));
        // A tree takes a hundred times its text.
        drop(syntax);
        syntax = syntax::parse(grammar.clone(), &text)?;
    }
    Ok(Tree { syntax, comments })
}
