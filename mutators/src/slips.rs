//! Slips that a small fix mends and that only `undo` can imitate: the wrong variable, order or grouping.

use std::collections::HashMap;
use std::ops::Range;

use crate::language::Parsed;
use crate::syntax::Node;

/// Signs, and the words of a conditional, whose operands cannot change places.
const ORDERED: &[&str] =
    &["+", "-", "/", "//", "%", "**", "<<", ">>", "<", "<=", ">", ">=", "in", "not in", "??", "if", "else", "?", ":"];
/// These choose between their operands, which shows only where the value is used.
const CHOOSING: &[&str] = &["or", "||"];
/// After the first sign of a family, brackets around more of that family change nothing.
const FAMILIES: &[&[&str]] = &[&["+", "-"], &["*", "/"], &["and", "&&"], CHOOSING, &["??"], &["&"], &["|"], &["^"]];
const OPERATIONS: &[&str] = &[
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "conditional_expression",
    "expression_list",
    "not_operator",
    "unary_operator",
    "binary_expression",
    "ternary_expression",
    "unary_expression",
];

/// For each word of the old file and of the new, the scopes that use it.
pub(crate) struct Uses<'a>([HashMap<&'a str, Vec<&'a Range<usize>>>; 2]);

impl<'a> Uses<'a> {
    pub fn new(old: &'a Parsed, new: &'a Parsed) -> Self {
        Self([old, new].map(|file| {
            let mut uses = HashMap::<_, Vec<_>>::new();
            for scope in &file.outline.scopes {
                for token in scope.units.iter().flat_map(|unit| &unit.tokens) {
                    let scopes = uses.entry(token.text.as_str()).or_default();
                    scopes.extend((scopes.last() != Some(&&scope.range)).then_some(&scope.range));
                }
            }
            uses
        }))
    }

    /// Whether one variable gave way to another, each at its offset. After a renaming, one of them is out of use.
    pub fn trades_variable(&self, (was, old_at): (&str, usize), (is, at): (&str, usize)) -> bool {
        let is_used = |version: usize, name: &str, at: usize| {
            self.0[version].get(name).is_some_and(|scopes| scopes.iter().any(|scope| scope.contains(&at)))
        };
        let [old_word, word] = [was, is].map(|name| name.trim_matches('_'));
        old_word != word && !old_word.is_empty() && !word.is_empty() && is_used(0, is, old_at) && is_used(1, was, at)
    }
}

pub(crate) fn has_order(sign: &str, only_truth_counts: bool) -> bool {
    ORDERED.contains(&sign) || (CHOOSING.contains(&sign) && !only_truth_counts)
}

/// If two expressions differ only in the order or the grouping of their operands: whether that could show.
pub(crate) fn rearrangement(old: Node, new: Node, meaning: fn(Node) -> String, is_tested: bool) -> Option<bool> {
    let are_operations = old.is(OPERATIONS) && new.is(OPERATIONS);
    let sorted = |node: Node| {
        let mut parts: Vec<_> = node.parts().into_iter().map(meaning).collect();
        parts.sort_unstable();
        parts
    };
    if are_operations && old.kind() == new.kind() && sorted(old) == sorted(new) {
        let adds_number = sign(new) == "+" && new.children().iter().any(|it| it.is(&["integer", "float", "number"]));
        let mut signs = new.parts().into_iter().filter(|part| !part.is_named() && part.kind() != ",");
        // Python's `|` merges dictionaries, where the later one wins. Flags and types are named in capitals.
        let merges = new.kind() == "binary_operator" && sign(new) == "|" && !new.text().contains(char::is_uppercase);
        return Some(merges || (!adds_number && signs.all(|sign| has_order(sign.kind(), is_tested))));
    }
    let ((old_words, old_brackets), (words, brackets)) = (leaves(old), leaves(new));
    // Brackets that only appear, as in `raise Error()`, are no grouping.
    let regrouped = old_words == words && (are_operations || old_brackets == brackets);
    regrouped.then(|| grouping(old, &[]) != grouping(new, &[]))
}

fn sign(node: Node<'_>) -> &str {
    if node.field("left").is_some() { node.field_text("operator") } else { "" }
}

/// The words of an expression but for its round brackets, and the number of those.
fn leaves(expression: Node<'_>) -> (Vec<&str>, usize) {
    let mut words = Vec::new();
    expression.walk(&mut |node| {
        let is_word = node.is_leaf() || node.is(&["string", "template_string"]);
        words.extend((is_word && !node.is_extra()).then(|| node.text()));
        !is_word
    });
    let brackets = words.extract_if(.., |word| matches!(*word, "(" | ")")).count();
    (words, brackets)
}

/// The nesting of an expression's parts. A chain with a sign of `open` joins the chain around it.
fn grouping(node: Node, open: &[&str]) -> String {
    if let (true, Some(inner)) = (node.kind() == "parenthesized_expression", node.first()) {
        return grouping(inner, open);
    }
    let family = FAMILIES.iter().copied().find(|family| family.contains(&sign(node))).unwrap_or_default();
    let is_open = |at: usize| at == 0 || !matches!(sign(node), "-" | "/");
    let parts = node.children().into_iter().enumerate();
    let inner: String = parts.map(|(at, part)| grouping(part, if is_open(at) { family } else { &[] })).collect();
    if open.contains(&sign(node)) { inner } else { format!("({inner})") }
}
