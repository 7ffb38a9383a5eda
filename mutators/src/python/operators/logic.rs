//! `flip` and `drop-branch` on `and`, `or`, `not` and signs.

use super::{replace, watched};
use crate::chains::Chain;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::Watch;
use crate::python::effects::is_pure;
use crate::python::shapes::{NUMBERS, is_tested};
use crate::syntax::Node;

pub(super) fn chain(node: Node) -> Option<Vec<Candidate>> {
    let chain = Chain::of(node)?;
    let mut found =
        vec![replace(Operator::Logic, node, chain.joined_by(if chain.word == "and" { "or" } else { "and" }))];
    // Later code may need the name that an operand binds.
    let droppable = chain.operands.iter().enumerate().filter(|(_, it)| !it.holds(&["named_expression", "yield"]));
    let droppable = droppable.filter(|&(index, _)| !(is_tested(node) && chain.repeats(index)));
    found.extend(droppable.map(|(index, &operand)| {
        let kind = chain.watch(index, is_tested(node), chain.word == "or");
        let watch = Watch { range: operand.range(), kind, exact: is_pure(operand) };
        watched(Operator::DropOperand, node, chain.without(index), Some(watch)).focused(operand.range())
    }));
    Some(found)
}

pub(super) fn negation(node: Node) -> Option<Vec<Candidate>> {
    let argument = node.field("argument")?;
    // A signed literal is one number, which the number operator changes.
    if argument.is(NUMBERS) || node.field_text("operator") == "+" {
        return None;
    }
    Some(vec![replace(Operator::Negation, node, argument.text())])
}
