//! Where a grammar rejects or misgroups valid code, it is shown a simpler text with the same offsets.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::FUNCTIONS;
use crate::analysis::Unreadable;
use crate::source::Source;
use crate::syntax::{self, Node};

/// Valid code that a grammar rejects, and how the text starts that stands in for the first group. A match inside a
/// string or a comment does no harm, since only the tree's shape is used.
const RESPELLINGS: &[(&str, &str)] = &[
    (r"[<,]\s*(?:(?s:/\*.*?\*/)\s*|//.*\n\s*)*(?:const\s+)?(in\s+out|in|out)\s+[\w$]+\s*(?:[,>=]|extends\b)", ""),
    (r"\bexport\s+(type)\s*\*", ""),
    (r#"\btypeof\s+(import\(\s*['"][^'"\n]*['"]\s*\))"#, "_"),
    (r#"\b(import\(\s*['"][^'"\n]*['"]\s*\))(?:\.[\w$]+)+\s*(?:[^\s\w$(.]|extends\b|\n)"#, "_"),
    (r#"\b(?:from|import)\s*['"][^'"\n]*['"][ \t]*((?:with|assert)\s*\{[^{}]*\})"#, ""),
    (r"\bimport\s+(defer)\s*\*", ""),
    (r"(?m)(?:^|[;{(])\s*((?:await\s+)?using)\s+[\w$]+\s*(?:[:=]|of\b)", "const"),
    (r"(?m)^[^'\x22`/\n]*\b(accessor)[ \t]+[#\w$]+\s*[!?]?\s*(?:[:=;]|$)", ""),
];

/// Expressions that end in an operand, which a postfix operator binds to before they do.
const OPEN_ENDED: &[&str] = &[
    "binary_expression",
    "unary_expression",
    "await_expression",
    "ternary_expression",
    "update_expression",
    "assignment_expression",
    "augmented_assignment_expression",
    "yield_expression",
    "type_assertion",
];
const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%", "**", "<<", ">>", ">>>"];

/// Puts `start`, and then spaces, in the place of a range.
pub(super) fn overwrite(text: &mut String, range: &Range<usize>, start: &str) {
    text.replace_range(range.clone(), &format!("{start:width$}", width = range.len()));
}

/// The text that the grammar accepted in place of the source, and its tree.
pub(super) fn respelled(
    grammar: &tree_sitter::Language,
    source: &Source,
) -> Result<(String, tree_sitter::Tree), Unreadable> {
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        RESPELLINGS.iter().map(|&(pattern, start)| (Regex::new(pattern).expect("a tested pattern"), start)).collect()
    });
    let mut text = source.text.clone();
    for (pattern, start) in RULES.iter() {
        let mut at = 0;
        while let Some(group) = pattern.captures_at(&text, at).and_then(|found| Some(found.get(1)?.range())) {
            overwrite(&mut text, &group, start);
            at = group.end;
        }
    }
    let tree = syntax::parse(grammar.clone(), &text)?;
    Ok((text, tree))
}

/// The range to overwrite, and how its stand-in starts, if the compilers group this node otherwise.
pub(super) fn regrouping(node: Node) -> Option<(Range<usize>, &'static str)> {
    match node.kind() {
        // A block takes in the comments after its brace, and so would the function that it ends.
        "statement_block" | "class_declaration" => {
            let end = node.parts().last()?.end();
            (end < node.end()).then_some((end..node.end(), ""))
        }
        "non_null_expression" | "instantiation_expression" | "as_expression" | "satisfies_expression" => {
            let inner = node.first()?;
            let is_cast = node.is(&["as_expression", "satisfies_expression"]);
            let is_right =
                is_cast && inner.kind() == "binary_expression" && ARITHMETIC.contains(&inner.field_text("operator"));
            // With nothing after it, either grouping runs the same.
            let goes_on = || node.parent().is_some_and(|parent| parent.start() == node.start() && continues(parent));
            (inner.is(OPEN_ENDED) && !is_right && goes_on()).then_some((inner.end()..node.end(), ""))
        }
        "call_expression" => {
            let types = node.field("type_arguments")?;
            node.field("function")?.is(OPEN_ENDED).then_some((types.range(), ""))
        }
        // A sign groups as a cast should, and no operator touches it.
        "type_assertion" => {
            let is_function = node.children().last()?.is(FUNCTIONS);
            Some((node.first()?.range(), "+")).filter(|_| !is_function)
        }
        "binary_expression" => type_arguments_taken_for_comparisons(node).map(|range| (range, "")),
        _ => None,
    }
}

fn continues(parent: Node) -> bool {
    parent.kind().ends_with("_expression") && parent.kind() != "sequence_expression"
}

/// `tag<T>` before a template or an argument list.
fn type_arguments_taken_for_comparisons(node: Node) -> Option<Range<usize>> {
    let closing = node.field("operator").filter(|operator| operator.kind() == ">")?;
    let opening = node.field("left")?.field("operator").filter(|operator| operator.kind() == "<")?;
    let is_call = node.field_text("right").starts_with(['`', '(']) && super::parse::is_typescript(node);
    is_call.then(|| opening.start()..closing.end())
}
