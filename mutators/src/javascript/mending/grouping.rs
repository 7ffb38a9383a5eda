//! Valid code that a grammar accepts, but groups unlike the compilers.

use std::ops::Range;

use crate::javascript::parse::is_typescript;
use crate::javascript::shapes::{FUNCTIONS, has_keyword, next_link, operator};
use crate::syntax::Node;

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
const RELATIONS: &[&str] = &["<", "<=", ">", ">=", "in", "instanceof"];
const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%", "**", "<<", ">>", ">>>"];

/// The range to overwrite, and how its stand-in starts, if the compilers group this node otherwise.
pub(in crate::javascript) fn regrouping(node: Node) -> Option<(Range<usize>, &'static str)> {
    match node.kind() {
        // A block takes in the comments after its brace, and so would the function that it ends.
        "statement_block" | "class_declaration" => {
            let end = node.parts().last()?.end();
            (end < node.end()).then_some((end..node.end(), ""))
        }
        "non_null_expression" | "instantiation_expression" | "as_expression" | "satisfies_expression" => {
            let inner = node.first()?;
            let is_cast = node.is(&["as_expression", "satisfies_expression"]);
            let is_right = is_cast && inner.kind() == "binary_expression" && ARITHMETIC.contains(&operator(inner));
            // With nothing after it, either grouping runs the same.
            let goes_on = || node.parent().is_some_and(|parent| parent.start() == node.start() && continues(parent));
            (inner.is(OPEN_ENDED) && !is_right && goes_on()).then_some((inner.end()..node.end(), ""))
        }
        "assignment_expression" if has_keyword(node, "using") => {
            let start = node.within(&["await_expression"]).unwrap_or(node).start();
            Some((start..node.parts().first()?.end(), "const"))
        }
        // `await (a)(b)` is no call to a function named `await`. A sign in the space says so.
        "identifier" if node.text() == "await" && next_link(node).is_some() => {
            node.source.text[node.end()..].starts_with(' ').then(|| (node.end()..node.end() + 1, "~"))
        }
        "call_expression" => {
            let types = node.field("type_arguments")?;
            node.field("function")?.is(OPEN_ENDED).then_some((types.range(), ""))
        }
        // A sign groups as a cast should, and no operator touches it.
        "type_assertion" => {
            let is_function = node.children().last()?.is(FUNCTIONS);
            (!is_function).then_some((node.first()?.range(), "+"))
        }
        // While it tries `< c` as type arguments, the grammar lets the later comparison of `a < b < c` bind first.
        "binary_expression" if RELATIONS.contains(&operator(node)) && operator(node.field("right")?) == "<" => {
            Some((node.field("right")?.field("operator")?.range(), ">"))
        }
        "binary_expression" => type_arguments_taken_for_comparisons(node).map(|range| (range, "")),
        _ => None,
    }
}

fn continues(parent: Node) -> bool {
    parent.kind().ends_with("_expression") && parent.kind() != "sequence_expression"
}

/// `f<T>` before an argument list.
fn type_arguments_taken_for_comparisons(node: Node) -> Option<Range<usize>> {
    let closing = node.field("operator").filter(|token| token.text() == ">")?;
    let opening = node.field("left")?.field("operator").filter(|token| token.text() == "<")?;
    let is_call = node.field_text("right").starts_with('(') && is_typescript(node);
    is_call.then(|| opening.start()..closing.end())
}
