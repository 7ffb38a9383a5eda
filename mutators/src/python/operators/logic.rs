//! `flip` and `drop-branch` on `and`, `or`, `not` and signs.

use super::{replace, watched};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Watch, WatchKind};
use crate::python::effects::is_pure;
use crate::python::shapes::{NUMBERS, is_tested};
use crate::syntax::Node;

/// `a and b and c` is one chain: its operators flip together, and each operand can be dropped.
pub(super) fn chain(node: Node) -> Option<Vec<Candidate>> {
    let word = node.field_text("operator");
    if node.within(&["boolean_operator"]).is_some_and(|outer| outer.field_text("operator") == word) {
        return None;
    }
    let links: Vec<_> = std::iter::successors(Some(node), |link| link.field("left"))
        .take_while(|link| link.kind() == "boolean_operator" && link.field_text("operator") == word)
        .collect();
    let mut flipped = node.text().to_owned();
    let mut operands = Vec::new();
    for link in &links {
        let operator = link.field("operator")?;
        let at = operator.start() - node.start();
        flipped.replace_range(at..at + word.len(), if word == "and" { "or" } else { "and" });
        operands.push(link.field("right")?);
    }
    operands.push(links.last()?.field("left")?);
    operands.reverse();
    let mut found = vec![replace(Operator::Logic, node, flipped)];
    found.extend((0..operands.len()).filter_map(|index| without_operand(node, &operands, index, word == "or")));
    Some(found)
}

fn without_operand(chain: Node, operands: &[Node], index: usize, decides_when: bool) -> Option<Candidate> {
    let operand = operands[index];
    // Later code may need the name that it binds.
    if operand.holds(&["named_expression", "yield"]) {
        return None;
    }
    let gap = match operands.get(index + 1) {
        Some(next) => operand.start()..next.start(),
        None => operands[index - 1].end()..operand.end(),
    };
    let kind = match (is_tested(chain), index + 1 == operands.len()) {
        (true, _) => WatchKind::Truth(decides_when),
        (false, false) => WatchKind::Operand(decides_when),
        (false, true) => WatchKind::Evaluated,
    };
    let watch = Watch { range: operand.range(), kind, exact: is_pure(operand) };
    Some(watched(Operator::DropOperand, chain, chain.text_with(&gap, ""), Some(watch)).focused(operand.range()))
}

pub(super) fn negation(node: Node) -> Option<Vec<Candidate>> {
    let argument = node.field("argument")?;
    // A signed literal is one number, which the number operator changes.
    if argument.is(NUMBERS) || node.field_text("operator") == "+" {
        return None;
    }
    Some(vec![replace(Operator::Negation, node, argument.text())])
}
