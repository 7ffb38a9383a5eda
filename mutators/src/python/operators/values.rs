//! `return-none`: a returned or assigned value, or a new function's whole body, becomes `None`.

use super::{replace, watched};
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, Watch, WatchKind};
use crate::python::effects::is_pure;
use crate::python::shapes::{self, body_has, enclosing_function, is_docstring, unparenthesized};
use crate::syntax::Node;

pub(super) fn returned(node: Node) -> Option<Vec<Candidate>> {
    let value = if node.kind() == "lambda" { node.field("body") } else { node.first() }?;
    if node.parts().iter().any(|part| part.kind() == "from") {
        return Some(vec![replace(Operator::EmptyReturn, value, "()")]);
    }
    emptied(Operator::EmptyReturn, value).filter(|_| !declines_equality(value))
}

/// Either way, the two are not equal.
pub(super) fn declines_equality(value: Node) -> bool {
    value.text() == "NotImplemented" && enclosing_function(value).is_some_and(|it| it.field_text("name") == "__eq__")
}

pub(super) fn assigned(node: Node) -> Option<Vec<Candidate>> {
    // The grammar ends `name := a if b else c` after `a`.
    if node.kind() == "named_expression" && node.within(&["conditional_expression"]).is_some() {
        return None;
    }
    emptied(Operator::EmptyValue, node.field("right").or(node.field("value"))?)
}

fn emptied(operator: Operator, value: Node) -> Option<Vec<Candidate>> {
    // `None` is as false as `False` and `0`, whose own operators say more.
    let inner = unparenthesized(value);
    if inner.is(&["none", "true", "false", "ellipsis", "assignment"]) || inner.text() == "0" || value.holds(&["yield"])
    {
        return None;
    }
    let may_be_none = inner.is(&["identifier", "attribute", "subscript", "call", "await", "conditional_expression"]);
    let watch = may_be_none.then(|| Watch { range: value.range(), kind: WatchKind::Value, exact: is_pure(value) });
    Some(vec![watched(operator, value, "None", watch)])
}

pub(super) fn body(function: Node) -> Option<Candidate> {
    let statements: Vec<_> = shapes::body(function).into_iter().skip_while(|&first| is_docstring(first)).collect();
    let (first, last) = (*statements.first()?, *statements.last()?);
    // The operators for a lone simple statement already empty it.
    if first == last && first.field("body").or(first.field("consequence")).is_none() {
        return None;
    }
    let source = function.source;
    let (replacement, early_exit) = match body_has(function, &|node| node.kind() == "yield") {
        true => ("return; yield", "return"),
        false => ("return None", "return None"),
    };
    let place = source.indent_before(first.start()).map_or(Place::PlainEdit, |indent| {
        let above = source.line_of(function.within(&["decorated_definition"]).unwrap_or(function).start()) - 1;
        let blank = (above > 1 && source.line(above).trim().is_empty()).then(|| source.line_range(above));
        let after = format!(": {early_exit}{}{indent}", source.newline());
        let spare = blank.map(|blank| blank.start..source.line_range(above + 1).start);
        Place::Insertion { at: first.start(), before: "if ".into(), after, spare }
    });
    Some(Candidate::new(Operator::EmptyBody, first.start()..last.end(), replacement, place))
}
