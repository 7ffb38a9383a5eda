//! `flip` and `drop-branch` on `&&`, `||`, `??`, `?.`, `!` and signs.

use super::edits::{replace, watched};
use crate::chains::Chain;
use crate::javascript::effects::is_pure;
use crate::javascript::parse::is_typescript;
use crate::javascript::shapes::{
    bare, is_blank, is_condition, is_forced, is_tested, links, next_link, operator, optional_mark, used_as, user,
};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::pairs::counterpart;
use crate::placement::{Watch, WatchKind};
use crate::syntax::Node;

const COMPARISONS: &[&str] = &["===", "!==", "==", "!=", "<", "<=", ">", ">=", "in", "instanceof", "!"];

pub(super) fn chain(node: Node) -> Option<Vec<Candidate>> {
    let chain = Chain::of(node).filter(|chain| matches!(chain.word, "&&" | "||" | "??"))?;
    let tested = is_tested(node);
    // In a whole condition, or a default such as `name || 'none'`, a flip says no more than the other mutants do.
    let is_logic = tested || chain.operands.iter().all(|&operand| COMPARISONS.contains(&operator(bare(operand))));
    let flipped = counterpart(&[("&&", "||")], chain.word).filter(|_| is_logic && !is_condition(node));
    let mut found = Vec::from_iter(flipped.map(|word| replace(Operator::Logic, node, &chain.joined_by(word))));
    for (index, &operand) in chain.operands.iter().enumerate() {
        let is_last = index + 1 == chain.operands.len();
        // Without its last operand `ready && run()` does nothing, as when the statement is dropped.
        let drops_statement = is_last && user(node)?.kind() == "expression_statement";
        // Nor does a loop over `items ?? []` without its first.
        let leaves_blank = matches!(chain.operands[..], [_, last] if !is_last && is_blank(last));
        // A last `?? undefined`, `|| null` or `|| false` mostly serves the type checker.
        let only_casts = is_last && chain.word != "&&" && operand.is(&["undefined", "null", "false"]);
        let empty_loop = leaves_blank && used_as(node, &["for_in_statement"], "right").is_some();
        if drops_statement || only_casts || empty_loop || (tested && chain.repeats(index)) {
            continue;
        }
        let kind = match (chain.word, is_last) {
            ("??", false) => WatchKind::Value,
            ("??", true) => WatchKind::Evaluated,
            (word, _) => chain.watch(index, tested, word == "||"),
        };
        let watch = Watch { range: operand.range(), kind, exact: is_pure(operand) };
        found.push(watched(Operator::DropOperand, node, &chain.without(index), Some(watch)).focused(operand.range()));
    }
    Some(found)
}

pub(super) fn negation(node: Node) -> Option<Vec<Candidate>> {
    let argument = node.field("argument")?;
    let applies = match operator(node) {
        // `!!x` has one mutant.
        "!" => !is_forced(node) && operator(user(node)?) != "!",
        // A signed literal is one number, which the number operator changes.
        "-" | "~" => argument.kind() != "number" && operator(user(node)?) != "~" && operator(argument) != "~",
        _ => false,
    };
    applies.then(|| vec![replace(Operator::Negation, node, argument.text())])
}

/// A chain loses every `?.` at once, since the later ones often guard against nothing but the first.
pub(super) fn optional(chain: Node) -> Option<Vec<Candidate>> {
    let guarded: Vec<_> = links(chain).filter_map(|link| Some((link, link.first()?, optional_mark(link)?))).collect();
    let &(first, object, _) = guarded.last().filter(|_| next_link(chain).is_none())?;
    let mut text = chain.text().to_owned();
    for &(link, object, mark) in &guarded {
        let dot = if link.kind() == "member_expression" { "." } else { "" };
        text.replace_range(mark.start() - chain.start()..mark.end() - chain.start(), dot);
        text.insert_str(object.end() - chain.start(), if is_typescript(chain) { "!" } else { "" });
    }
    // Watching the `a.b` of `a.b?.()` would cost the call its receiver.
    let watch = (guarded.len() == 1 && first.kind() != "call_expression" && object.kind() != "super").then(|| Watch {
        range: object.range(),
        kind: WatchKind::Operand(false),
        exact: true,
    });
    let focus = chain.start()..guarded[0].2.end();
    (object.kind() != "number").then(|| vec![watched(Operator::DropOptional, chain, &text, watch).focused(focus)])
}
