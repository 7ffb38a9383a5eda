//! Statements and expressions.

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Stmt};

use super::{Reader, extend, name, place};
use crate::references::{Call, Definition, Kind, Value};

impl<'ast> Visit<'ast> for Reader {
    fn visit_expr(&mut self, expression: &'ast Expr) {
        self.value(expression);
    }

    fn visit_block(&mut self, block: &'ast syn::Block) {
        self.statements(block);
    }

    fn visit_item(&mut self, item: &'ast syn::Item) {
        self.item(item);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.path(None, path.segments.iter().map(|segment| &segment.ident));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &'ast syn::Macro) {
        self.invocation(invocation);
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {}
}

impl Reader {
    /// Gives the block's value.
    pub(super) fn statements(&mut self, block: &syn::Block) -> Value {
        let outer = std::mem::replace(&mut self.block, block.brace_token.span.join().byte_range());
        let mut result = Value::Other;
        for statement in &block.stmts {
            result = Value::Other;
            match statement {
                Stmt::Local(local) => self.local(local),
                Stmt::Expr(expression, None) => result = self.value(expression),
                Stmt::Expr(expression, Some(_)) => {
                    let value = self.value(expression);
                    self.out.discard(&value);
                }
                other => self.visit_stmt(other),
            }
        }
        self.block = outer;
        result
    }

    fn local(&mut self, local: &syn::Local) {
        let value = local.init.as_ref().map(|init| self.value(&init.expr)).unwrap_or_default();
        local.init.iter().flat_map(|init| &init.diverge).for_each(|(_, otherwise)| _ = self.value(otherwise));
        self.visit_pat(&local.pat);
        if let Pat::Ident(plain) = if let Pat::Type(typed) = &local.pat { &typed.pat } else { &local.pat } {
            let visible = local.semi_token.span.byte_range().end..self.block.end;
            self.out.bind(Kind::Variable, &name(&plain.ident), place(&plain.ident), visible, value);
        }
    }

    pub(super) fn value(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::Path(written) => {
                let start = written.qself.as_ref().map(|own| self.types(&own.ty)).map(|_| Value::Other);
                let value = self.path(start, written.path.segments.iter().map(|segment| &segment.ident));
                visit::visit_path(self, &written.path);
                value
            }
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => {
                self.out.text(&text.value(), text.span().byte_range().start)
            }
            Expr::Call(call) => {
                let (callee, brackets) = (self.value(&call.func), call.paren_token.span.join().byte_range());
                let start = brackets.start.saturating_sub(callee.name().map_or(0, str::len));
                let arguments = call.args.iter().map(|argument| self.value(argument)).collect();
                self.out.call(Call { callee, arguments, range: start..brackets.end, ..Call::default() })
            }
            Expr::MethodCall(call) => {
                let (receiver, start) = (self.value(&call.receiver), place(&call.method).start);
                let callee = self.out.mention(receiver.member(&name(&call.method)), start);
                let arguments = call.args.iter().map(|argument| self.value(argument)).collect();
                let range = start..call.paren_token.span.close().byte_range().end;
                self.out.call(Call { callee, arguments, range, ..Call::default() })
            }
            Expr::Reference(syn::ExprReference { expr, .. })
            | Expr::Paren(syn::ExprParen { expr, .. })
            | Expr::Try(syn::ExprTry { expr, .. })
            | Expr::Await(syn::ExprAwait { base: expr, .. }) => self.value(expr),
            Expr::Array(array) => Value::List(array.elems.iter().map(|element| self.value(element)).collect()),
            Expr::Block(block) => self.statements(&block.block),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Macro(invocation) => self.invocation(&invocation.mac),
            _ => {
                self.control(expression);
                Value::Other
            }
        }
    }

    fn control(&mut self, expression: &Expr) {
        match expression {
            Expr::Return(syn::ExprReturn { expr: Some(result), .. }) => {
                let value = self.value(result);
                self.out.returns(value);
            }
            Expr::Match(choice) => {
                let subject = self.value(&choice.expr);
                for arm in &choice.arms {
                    let pattern = if let Pat::Guard(guarded) = &arm.pat { &guarded.pat } else { &arm.pat };
                    self.visit_pat(&arm.pat);
                    let body = || arm.body.span().byte_range();
                    self.arm(pattern, &subject, body, |reader| _ = reader.value(&arm.body));
                }
            }
            Expr::If(choice) if let Expr::Let(test) = &*choice.cond => {
                let (subject, start) = (self.value(&test.expr), choice.then_branch.brace_token.span.open());
                self.visit_pat(&test.pat);
                let body = || start.byte_range().end..start.byte_range().end;
                self.arm(&test.pat, &subject, body, |reader| _ = reader.statements(&choice.then_branch));
                choice.else_branch.iter().for_each(|(_, otherwise)| _ = self.value(otherwise));
            }
            _ => visit::visit_expr(self, expression),
        }
    }

    /// An arm for one variant or one string is a branch. It looks at the variant, or at the value that is matched.
    fn arm(
        &mut self,
        pattern: &Pat,
        subject: &Value,
        body: impl Fn() -> std::ops::Range<usize>,
        read: impl FnOnce(&mut Self),
    ) {
        let asked = match subject {
            Value::Call(call) if self.out.calls[*call].name() == "subcommand_matches" => {
                self.out.calls[*call].arguments.first().cloned()
            }
            _ => None,
        };
        let (label, looks_at) = match asked.or_else(|| label(pattern)) {
            Some(Value::Text(text)) => (text, subject.clone()),
            Some(path) => (path.name().unwrap_or_default().to_owned(), path),
            None => return read(self),
        };
        let (header, body) = (pattern.span().byte_range(), body());
        let branch = self.out.branch(&label, header.clone(), header.start..body.end, looks_at);
        self.out.definitions[branch].spot = self.spot(body);
        self.inside(branch, read);
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> Value {
        let (header, body) = (closure.inputs_begin.span.byte_range(), closure.body.span().byte_range());
        let inside = match &*closure.body {
            Expr::Block(syn::ExprBlock { block, .. }) | Expr::Async(syn::ExprAsync { block, .. }) => {
                let start = block.brace_token.span.open().byte_range().end;
                start..start
            }
            _ => body.clone(),
        };
        let function = self.out.define(Definition {
            kind: Kind::Function,
            range: header.start..body.end,
            header,
            anonymous: true,
            spot: self.spot(inside),
            ..Definition::default()
        });
        self.inside(function, |reader| {
            closure.inputs.iter().for_each(|input| reader.visit_pat(input));
            let result = reader.value(&closure.body);
            reader.out.returns(result);
        });
        Value::Definition(function)
    }
}

/// The variant or the string that a pattern asks for, inside any `Some(…)`, `&…` or tuple.
fn label(pattern: &Pat) -> Option<Value> {
    let path = match pattern {
        Pat::TupleStruct(wrapper) if wrapper.path.is_ident("Some") => return label(wrapper.elems.first()?),
        Pat::Tuple(tuple) => return label(tuple.elems.first()?),
        Pat::Reference(syn::PatReference { pat, .. }) | Pat::Paren(syn::PatParen { pat, .. }) => return label(pat),
        Pat::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => return Some(Value::Text(text.value())),
        Pat::TupleStruct(syn::PatTupleStruct { path, .. })
        | Pat::Struct(syn::PatStruct { path, .. })
        | Pat::Path(syn::PatPath { path, .. }) => path,
        _ => return None,
    };
    let value = path.segments.iter().fold(None, |base, segment| Some(extend(base, &segment.ident)));
    value.filter(|_| !path.is_ident("Ok") && !path.is_ident("Err"))
}
