//! Whether one expression is another with something added: `x.strip()`, `int(x)` or `x + 1` for `x`.

use crate::presence::is_repeated;
use crate::syntax::Node;

const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "//", "%", "**", "<<", ">>", "&", "|", "^"];
const CALLS: &[&str] = &["call", "call_expression", "new_expression"];
const MEMBERS: &[&str] = &["attribute", "member_expression"];
const INDEXES: &[&str] = &["subscript", "subscript_expression"];
/// These hand on a value, and do nothing to it.
const CARRIERS: &[&str] = &[
    "argument_list",
    "arguments",
    "as_expression",
    "await",
    "await_expression",
    "keyword_argument",
    "non_null_expression",
    "parenthesized_expression",
];
/// What lies deeper is one part of a new computation.
const DEEPEST: usize = 6;

/// Whether calls, members, indexes and arithmetic make `outer` out of `inner`.
pub(crate) fn is_derived(outer: Node, inner: Node, meaning: fn(Node) -> String) -> bool {
    let (wanted, mut level) = (meaning(inner), vec![outer]);
    !outer.is(CARRIERS)
        && (0..DEEPEST).any(|_| {
            level = level.iter().flat_map(|&node| inputs(node)).collect();
            level.iter().any(|&node| !is_callee(node) && meaning(node) == wanted)
        })
}

fn inputs(node: Node) -> Vec<Node> {
    match node.kind() {
        "keyword_argument" => Vec::from_iter(node.field("value")),
        _ if node.is(MEMBERS) => Vec::from_iter(node.field("object")),
        _ if node.is(CALLS) || node.is(INDEXES) || node.is(CARRIERS) => node.children(),
        _ if node.field("left").is_some() && ARITHMETIC.contains(&node.field_text("operator")) => node.children(),
        _ => Vec::new(),
    }
}

fn is_callee(node: Node) -> bool {
    node.within(CALLS).is_some_and(|call| call.first() == Some(node))
}

/// The operand or condition that `old` has lost, if `new` is its other operand, one of its branches or all its items.
pub(crate) fn lost_test<'a>(
    old: Node<'a>,
    new: Node,
    meaning: fn(Node) -> String,
    is_tested: bool,
) -> Option<Node<'a>> {
    let is_left = |node: Node| meaning(node) == meaning(new);
    match (old.kind(), old.field_text("operator"), &old.children()[..]) {
        (_, word @ ("and" | "or" | "&&" | "||" | "??"), &[first, second]) => {
            let was_idle = is_tested && is_repeated(first.text(), second.text(), matches!(word, "or" | "||"));
            // Where the next operand was rewritten, it may have taken this one in.
            let next = |link: Node| {
                let chain = link.parent().filter(|chain| chain.field_text("operator") == word);
                chain.and_then(|chain| chain.children().into_iter().find(|&other| other != link)).map(meaning)
            };
            let lost = is_left(first).then_some(second).or((is_left(second) && !was_idle).then_some(first));
            lost.filter(|_| next(old) == next(new))
        }
        ("conditional_expression", _, &[one, test, other]) | ("ternary_expression", _, &[test, one, other]) => {
            (is_left(one) || is_left(other)).then_some(test)
        }
        (kind, _, [rest @ .., filter]) if kind == new.kind() && filter.kind() == "if_clause" => {
            let is_all = rest.iter().copied().map(meaning).eq(new.children().into_iter().map(meaning));
            filter.first().filter(|_| is_all)
        }
        _ => None,
    }
}

/// Whether `value` is made out of the `target` that it is assigned to, as in `name = name.strip()`. A test may see the
/// value, and still not need the statement. Without the step of a `while`, the loop would only never end.
pub(crate) fn refines(target: Node, value: Node, meaning: fn(Node) -> String) -> bool {
    let conditions = target.lineage().filter(|outer| outer.is(&["while_statement", "for_statement"]));
    let mut conditions = conditions.filter_map(|repetition| repetition.field("condition"));
    is_derived(value, target, meaning) && !conditions.any(|test| test.any(&|node| node.text() == target.text()))
}
