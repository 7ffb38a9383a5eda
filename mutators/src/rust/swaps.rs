//! `flip`: operators, constants, ranges and paired calls.

use std::ops::Range;

use syn::{BinOp, Expr, Lit, UnOp};

use super::span;
use super::walk::Walk;
use crate::conventions::reads_fine_clock;
use crate::operator::Operator;
use crate::pairs::{Pairs, counterpart, next_number};
use crate::placement::{Watch, WatchKind};
use crate::presence::is_repeated;

const BOUNDARIES: Pairs = &[("<", "<="), (">", ">=")];
pub(super) const OPPOSITES: Pairs = &[("==", "!="), ("<", ">="), (">", "<=")];
const ARITHMETIC: Pairs = &[("+", "-"), ("*", "/"), ("<<", ">>"), ("&", "|"), ("%", "/"), ("^", "&")];
const METHODS: Pairs = &[
    ("min", "max"),
    ("any", "all"),
    ("starts_with", "ends_with"),
    ("is_some", "is_none"),
    ("is_ok", "is_err"),
    ("floor", "ceil"),
    ("trim_start", "trim_end"),
    ("strip_prefix", "strip_suffix"),
    ("to_lowercase", "to_uppercase"),
    ("to_ascii_lowercase", "to_ascii_uppercase"),
    ("checked_add", "checked_sub"),
    ("saturating_add", "saturating_sub"),
    ("wrapping_add", "wrapping_sub"),
    ("checked_mul", "checked_div"),
];

/// Whether evaluating it a second time, or not at all, could show only by a panic.
pub(super) fn is_pure(expression: &Expr) -> bool {
    match expression {
        Expr::Lit(_) | Expr::Path(_) => true,
        Expr::Field(syn::ExprField { base: inner, .. })
        | Expr::Paren(syn::ExprParen { expr: inner, .. })
        | Expr::Cast(syn::ExprCast { expr: inner, .. })
        | Expr::Reference(syn::ExprReference { expr: inner, .. })
        | Expr::Unary(syn::ExprUnary { expr: inner, .. }) => is_pure(inner),
        Expr::Binary(syn::ExprBinary { left, right, .. })
        | Expr::Index(syn::ExprIndex { expr: left, index: right, .. }) => is_pure(left) && is_pure(right),
        Expr::MethodCall(call) => {
            let name = call.method.to_string();
            let asks =
                name.starts_with("is_") || ["len", "starts_with", "ends_with", "contains"].contains(&name.as_str());
            asks && is_pure(&call.receiver) && call.args.iter().all(is_pure)
        }
        _ => false,
    }
}

/// The operands of `a && b && c`, or the expression alone.
pub(super) fn operands<'a>(expression: &'a Expr, joined_by: &BinOp) -> Vec<&'a Expr> {
    match expression {
        Expr::Binary(link) if std::mem::discriminant(&link.op) == std::mem::discriminant(joined_by) => {
            [operands(&link.left, joined_by), vec![&*link.right]].concat()
        }
        _ => vec![expression],
    }
}

pub(super) fn binds(condition: &Expr) -> bool {
    operands(condition, &BinOp::And(Default::default())).iter().any(|operand| matches!(operand, Expr::Let(_)))
}

impl Walk<'_> {
    /// Says whether to go on into the expression.
    pub(super) fn swap(&mut self, expression: &Expr, range: Range<usize>) -> bool {
        match expression {
            Expr::Lit(literal) => self.constant(&literal.lit, range),
            // `-128` is one number: its digits alone may not fit the type.
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) if matches!(**expr, Expr::Lit(_)) => {
                self.constant(if let Expr::Lit(literal) = &**expr { &literal.lit } else { return false }, range);
                return false;
            }
            Expr::Unary(syn::ExprUnary { op: UnOp::Neg(_) | UnOp::Not(_), expr, .. }) => {
                self.replace(Operator::Negation, range, self.text(expr), None);
            }
            Expr::Binary(binary) if matches!(binary.op, BinOp::And(_) | BinOp::Or(_)) => {
                self.chain(expression, &binary.op, range);
                operands(expression, &binary.op)
                    .into_iter()
                    .for_each(|operand| syn::visit::Visit::visit_expr(self, operand));
                return false;
            }
            Expr::Binary(binary) => self.binary(binary, range),
            Expr::Range(syn::ExprRange { end: Some(end), limits, .. }) if !matches!(**end, Expr::Lit(_)) => {
                let step = if matches!(limits, syn::RangeLimits::Closed(_)) { "- 1" } else { "+ 1" };
                let tight = matches!(
                    **end,
                    Expr::Path(_) | Expr::Field(_) | Expr::MethodCall(_) | Expr::Call(_) | Expr::Paren(_)
                );
                let moved =
                    if tight { format!("{} {step}", self.text(end)) } else { format!("({}) {step}", self.text(end)) };
                self.replace(Operator::Boundary, span(end), moved, None).focus = range;
            }
            Expr::MethodCall(call) => {
                if let Some(other) = counterpart(METHODS, &call.method.to_string()) {
                    let text = self.text_with(&range, &span(&call.method), other);
                    self.replace(Operator::PairedCall, range.clone(), text, None).focus =
                        span(&call.method).start..range.end;
                }
            }
            _ => {}
        }
        true
    }

    fn constant(&mut self, literal: &Lit, range: Range<usize>) {
        let (operator, other) = match literal {
            Lit::Bool(flag) => (Operator::Boolean, Some((!flag.value).to_string())),
            Lit::Int(_) | Lit::Float(_) => {
                let digits = self.text(literal).strip_suffix(literal.suffix()).unwrap_or_default();
                (
                    Operator::Number,
                    next_number(digits, matches!(literal, Lit::Float(_))).map(|next| next + literal.suffix()),
                )
            }
            _ => return,
        };
        if let Some(other) = other {
            let text = self.text_with(&range, &span(literal), &other);
            self.replace(operator, range, text, None);
        }
    }

    fn binary(&mut self, binary: &syn::ExprBinary, range: Range<usize>) {
        let (sign, at) = (self.text(&binary.op), span(&binary.op));
        // After a cast, `<` would open the type's arguments.
        let ends_in_type = self.text(&binary.left).rsplit(' ').nth(1) == Some("as");
        let with = |walk: &Self, other: &str| match ends_in_type && other.starts_with('<') {
            true => format!("({}) {other} {}", walk.text(&binary.left), walk.text(&binary.right)),
            false => walk.text_with(&range, &at, other),
        };
        let has_tie = ![&binary.left, &binary.right].iter().any(|side| reads_fine_clock(self.text(side)));
        if let Some(other) = counterpart(BOUNDARIES, sign).filter(|_| has_tie) {
            let pure = is_pure(&binary.left) && is_pure(&binary.right);
            let watch = pure.then(|| Watch { range: range.clone(), kind: WatchKind::Tie(at.clone()), exact: true });
            self.replace(Operator::Boundary, range.clone(), with(self, other), watch);
        }
        if let Some(other) = counterpart(OPPOSITES, sign) {
            self.replace(Operator::Comparison, range.clone(), with(self, other), None);
            return;
        }
        let (bare, assigns) = (sign.trim_end_matches('='), if sign.ends_with('=') { "=" } else { "" });
        let right = self.text(&binary.right);
        // Text can only be added, and some operands leave both operators without effect.
        let pointless =
            right.starts_with(['"', '&']) || matches!((bare, right), ("+" | "-" | "<<" | ">>", "0") | ("*" | "/", "1"));
        if let Some(other) = counterpart(ARITHMETIC, bare).filter(|_| !pointless) {
            let text = with(self, &format!("{other}{assigns}"));
            let binds_differently = assigns.is_empty() && ["&", "|", "^"].contains(&bare);
            self.replace(Operator::Arithmetic, range, if binds_differently { format!("({text})") } else { text }, None);
        }
    }

    fn chain(&mut self, expression: &Expr, sign: &BinOp, range: Range<usize>) {
        let (parts, any) = (operands(expression, sign), matches!(sign, BinOp::Or(_)));
        let watch =
            |operand: &Expr| Some(Watch { range: span(operand), kind: WatchKind::Truth(any), exact: is_pure(operand) });
        if !binds(expression) {
            let flipped =
                parts.iter().map(|part| self.text(part)).collect::<Vec<_>>().join(if any { " && " } else { " || " });
            self.replace(Operator::Logic, range.clone(), flipped, None);
        }
        for (index, &operand) in parts.iter().enumerate().filter(|(_, operand)| !matches!(operand, Expr::Let(_))) {
            if parts.get(index + 1).is_some_and(|next| is_repeated(self.text(operand), self.text(next), any)) {
                continue;
            }
            if binds(expression) || self.guides_inference(operand) {
                let neutral = if any {
                    format!("(false && {})", self.text(operand))
                } else {
                    format!("(true || {})", self.text(operand))
                };
                self.replace(Operator::DropOperand, span(operand), neutral, watch(operand));
                continue;
            }
            let gap = match parts.get(index + 1) {
                Some(next) => span(operand).start..span(next).start,
                None => span(parts[index - 1]).end..range.end,
            };
            let text = self.text_with(&range, &gap, "");
            self.replace(Operator::DropOperand, range.clone(), text, watch(operand)).focus = span(operand);
        }
    }
}
