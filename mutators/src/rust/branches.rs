//! `drop-branch`: conditions, arms, loops, `let … else`, `?` and statements.

use std::ops::Range;

use syn::{Expr, Pat, Stmt};

use super::swaps::{binds, is_pure};
use super::walk::Walk;
use super::{last_name, names, span};
use crate::operator::Operator;
use crate::placement::{SWITCH, Watch, WatchKind, Wrap};

/// Macros whose type is `!`: the code after one may rely on its never returning.
const DIVERGING: &[&str] = &["panic", "unreachable", "unimplemented", "todo", "bail"];

/// An expression that names a place, which a tuple would move or copy from.
fn is_place(expression: &Expr) -> bool {
    matches!(expression, Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_))
}

fn diverges(expression: &Expr) -> bool {
    match expression {
        Expr::Macro(call) => DIVERGING.contains(&last_name(&call.mac.path).as_str()),
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(callee) if ["exit", "abort"].contains(&last_name(&callee.path).as_str()))
        }
        other => matches!(other, Expr::Return(_) | Expr::Break(_) | Expr::Continue(_)),
    }
}

fn is_action(expression: &Expr) -> bool {
    let acts = matches!(expression, Expr::Call(_) | Expr::MethodCall(_) | Expr::Assign(_) | Expr::Binary(_));
    // `drop` only makes happen now what would happen later.
    (acts || matches!(expression, Expr::Try(_) | Expr::Await(_) | Expr::Macro(_)))
        && !diverges(expression)
        && names(expression).first().is_none_or(|first| first != "drop")
}

impl Walk<'_> {
    pub(super) fn branch(&mut self, expression: &Expr) {
        if let Expr::While(syn::ExprWhile { body, .. })
        | Expr::ForLoop(syn::ExprForLoop { body, .. })
        | Expr::Loop(syn::ExprLoop { body, .. }) = expression
            && let Some(Stmt::Expr(last, None)) = body.stmts.last()
        {
            self.drop_unit_results(last);
        }
        match expression {
            Expr::If(branch) => {
                match &*branch.cond {
                    Expr::Let(test) => self.if_let(branch, test),
                    condition => self.condition(condition),
                }
                // Without an `else`, the block's value is `()`.
                if let (None, Some(Stmt::Expr(last, end))) = (&branch.else_branch, branch.then_branch.stmts.last()) {
                    match end {
                        None => self.drop_unit_results(last),
                        Some(_) if diverges(last) && branch.then_branch.stmts.len() > 1 => {
                            self.drop_code(last, span(last))
                        }
                        Some(_) => {}
                    }
                }
            }
            Expr::While(repetition) if !binds(&repetition.cond) => {
                self.force(Operator::SkipLoop, &repetition.cond, false)
            }
            Expr::While(syn::ExprWhile { cond: head, body, .. })
            | Expr::ForLoop(syn::ExprForLoop { expr: head, body, .. }) => {
                let brace = body.brace_token.span.open().byte_range();
                let pieces = vec![Wrap::at(brace.end, format!(" if {SWITCH} {{ break; }}"))];
                self.splice(Operator::SkipLoop, brace, "{ break;".into(), pieces).focus = span(head);
            }
            Expr::Match(choice) => self.arms(choice),
            Expr::Try(attempt) => self.attempt(attempt),
            _ => {}
        }
    }

    fn condition(&mut self, condition: &Expr) {
        if !binds(condition) {
            self.force(Operator::NeverTaken, condition, false);
            return self.force(Operator::AlwaysTaken, condition, true);
        }
        let range = span(condition);
        let pieces = vec![Wrap::at(range.start, format!("!{SWITCH} && "))];
        self.splice(Operator::NeverTaken, range, format!("false && {}", self.text(condition)), pieces);
    }

    fn force(&mut self, operator: Operator, condition: &Expr, truth: bool) {
        let text = match (self.guides_inference(condition), truth) {
            (false, _) => truth.to_string(),
            (true, true) => format!("true || {}", self.text(condition)),
            (true, false) => format!("false && ({})", self.text(condition)),
        };
        let watch = Watch { range: span(condition), kind: WatchKind::Truth(!truth), exact: is_pure(condition) };
        self.replace(operator, span(condition), text, Some(watch));
    }

    /// `let (pattern, true) = (value, false)` never matches, in any edition.
    fn never_matches(&mut self, operator: Operator, pattern: &Pat, value: &Expr) {
        let (left, right) = (span(pattern), span(value));
        let between = &self.source.text[left.end..right.start];
        let text = format!("({}, true){between}({}, false)", self.text(pattern), self.text(value));
        let pieces =
            vec![Wrap::around(left.clone(), "(", ", true)"), Wrap::around(right.clone(), "(", format!(", !{SWITCH})"))];
        self.splice(operator, left.start..right.end, text, pieces);
    }

    fn if_let(&mut self, branch: &syn::ExprIf, test: &syn::ExprLet) {
        if !is_place(&test.expr) {
            return self.never_matches(Operator::NeverTaken, &test.pat, &test.expr);
        }
        // As a `match`, which leaves the place where it is and can have a guard.
        let (head, block) = (span(&branch.if_token).start..span(&test.expr).start, span(&branch.then_branch));
        let whole = head.start..span(branch).end;
        let pattern = super::placer::on_one_line(self.text(&test.pat)).unwrap_or_default();
        let (open, close) =
            if self.source.text[..head.start].trim_end().ends_with("else") { ("{ ", " }") } else { ("", "") };
        let other = branch.else_branch.as_ref().map_or("{}", |(_, other)| self.text(other));
        let (value, taken) = (self.text(&test.expr), &self.source.text[block.clone()]);
        let text = format!("{open}match {value} {{ {pattern} if false => {taken} _ => {other} }}{close}");
        let rest = match &branch.else_branch {
            Some((keyword, _)) => Wrap::instead(span(keyword), "_ =>"),
            None => Wrap::around(block.clone(), "", " _ => {}"),
        };
        let lines_lost = "\n".repeat(self.source.text[head.clone()].matches('\n').count());
        let pieces = vec![
            Wrap::around(whole.clone(), open, format!(" }}{close}")),
            Wrap::instead(head, format!("match {lines_lost}")),
            Wrap::at(block.start, format!("{{ {pattern} if !{SWITCH} => ")),
            rest,
        ];
        self.splice(Operator::NeverTaken, whole, text, pieces).focus = span(test);
    }

    fn arms(&mut self, choice: &syn::ExprMatch) {
        let catches_all = |arm: &syn::Arm| {
            let is_binding = matches!(&arm.pat, Pat::Ident(name) if name.subpat.is_none() && self.text(name).starts_with(char::is_lowercase));
            is_binding || matches!(arm.pat, Pat::Wild(_))
        };
        // Without a later arm that takes anything, a guard would leave the `match` with a hole.
        let covered = choice.arms.iter().position(catches_all).unwrap_or(0);
        for (index, arm) in choice.arms.iter().enumerate() {
            let pattern = span(&arm.pat);
            match &arm.pat {
                Pat::Guard(syn::PatGuard { guard, .. }) => {
                    let first = self.found.len();
                    self.condition(guard);
                    self.found[first].focus.start = pattern.start;
                }
                _ if index < covered => {
                    let pieces = vec![Wrap::at(pattern.end, format!(" if !{SWITCH}"))];
                    self.splice(Operator::NeverTaken, pattern, format!("{} if false", self.text(&arm.pat)), pieces);
                }
                _ => {}
            }
        }
    }

    /// The error is no longer handed on.
    fn attempt(&mut self, attempt: &syn::ExprTry) {
        // A formatter's writes cannot be made to fail.
        let writes = matches!(&*attempt.expr, Expr::Macro(call) if last_name(&call.mac.path).starts_with("write"));
        if self.frame.formats || writes {
            return;
        }
        let (mark, value) = (span(&attempt.question_token), span(&attempt.expr));
        // Both an `Option` and a `Result` have this, whatever the error's type.
        let unwrap = self.frame.unwrap.unwrap_or(".into_iter().next().unwrap()");
        let choice = format!(" {{ tried => if {SWITCH} {{ tried{unwrap} }} else {{ tried? }} }})");
        let pieces = vec![Wrap::around(value.clone(), "(match (", ")"), Wrap::instead(mark.clone(), choice)];
        let last_line = self.source.line_range(self.source.line_of(mark.start)).start;
        let start = value.start.max(mark.start - self.source.text[last_line..mark.start].trim_start().len());
        self.splice(Operator::DropHandler, mark.clone(), unwrap.into(), pieces).focus = start..mark.end;
    }

    pub(super) fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expression, Some(_)) if is_action(expression) => self.drop_code(expression, span(expression)),
            Stmt::Expr(expression @ (Expr::Match(_) | Expr::If(_)), Some(_)) => self.drop_unit_results(expression),
            Stmt::Macro(syn::StmtMacro { attrs, mac, semi_token: Some(_) })
                if attrs.is_empty() && !DIVERGING.contains(&last_name(&mac.path).as_str()) =>
            {
                self.drop_code(mac, span(mac));
            }
            Stmt::Local(syn::Local { pat, init: Some(init), .. }) => match (pat, &init.diverge) {
                (Pat::Type(typed), None) => self.empty_value(&typed.ty, &init.expr),
                (Pat::Type(_), _) => {}
                (Pat::Ident(binding), None) => self.drop_refinement(&binding.ident, &init.expr),
                (_, Some(_)) if !names(pat).contains(&"ref".into()) => {
                    self.never_matches(Operator::AlwaysTaken, pat, &init.expr)
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// Drops each call that ends a branch of an expression whose value is `()`.
    pub(super) fn drop_unit_results(&mut self, expression: &Expr) {
        super::empties::results(expression).into_iter().for_each(|result| self.drop_action(result));
    }

    fn drop_action(&mut self, expression: &Expr) {
        if is_action(expression) {
            self.drop_code(expression, span(expression));
        }
    }

    fn drop_code(&mut self, code: &impl quote::ToTokens, range: Range<usize>) {
        let text = &self.source.text[range.clone()];
        if text.starts_with('#') {
            return;
        }
        let replacement = if self.guides_inference(code) { format!("if false {{ {text}; }}") } else { "{}".to_owned() };
        let pieces = vec![Wrap::around(range.clone(), format!("if !{SWITCH} {{ "), "; }")];
        self.splice(Operator::DropStatement, range, replacement, pieces);
    }
}
