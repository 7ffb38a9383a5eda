//! The walk that offers changed code to Rust's operators, and what they share.

use std::collections::HashSet;
use std::ops::Range;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Block, Expr, ReturnType, Signature, Stmt};

use super::empties::Empty;
use super::swaps::binds;
use super::{Facts, facts, macros, names, span, squeezed, with_tree};
use crate::changes::Changes;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, Watch, Wrap};
use crate::source::Source;

/// Code in a `let`, without its spaces, that leaves the type to be inferred from later uses.
const OPEN_TYPES: &[&str] = &[
    "::new()",
    "::default()",
    "::with_capacity(",
    ".collect()",
    ".parse()",
    ".into()",
    ".try_into()",
    "from_str(",
    ".sum()",
    ".product()",
    "None",
    "vec![]",
    "channel(",
    "from_iter(",
    "from_slice(",
    "from_value(",
];

pub(super) struct Walk<'a> {
    pub source: &'a Source,
    pub facts: &'a Facts,
    pub changes: &'a Changes,
    pub found: Vec<Candidate>,
    pub undoable: Undoable,
    pub frame: Frame,
    /// The type of the `impl` block that is being walked.
    pub own_type: Option<syn::Type>,
}

/// The places that an edit could be undone in.
#[derive(Default)]
pub(super) struct Undoable {
    /// Literals, calls and macro calls.
    pub calls: Vec<Range<usize>>,
    /// Other expressions whose value is taken, so that another can stand in their place.
    pub values: Vec<Range<usize>>,
    pub patterns: Vec<Range<usize>>,
}

/// What holds for the function or closure that is being walked.
#[derive(Default)]
pub(super) struct Frame {
    pub empty: Option<Empty>,
    /// How to take the value of what `?` is applied to, where the function's own type says.
    pub unwrap: Option<&'static str>,
    pub formats: bool,
    /// Variables whose type may depend on code that a mutant removes.
    open_variables: HashSet<String>,
}

pub(super) fn candidates(old: Option<&Parsed>, new: &Parsed, changes: &Changes) -> Vec<Candidate> {
    let propose = |file: &syn::File, _| {
        let (found, undoable, frame, own_type) = Default::default();
        let mut walk = Walk { source: &new.source, facts: facts(new), changes, found, undoable, frame, own_type };
        walk.visit_file(file);
        old.into_iter().for_each(|old| walk.undo(old, new));
        walk.found
    };
    with_tree(&new.source, propose).expect("it has parsed before")
}

impl<'a> Walk<'a> {
    pub fn text(&self, node: &impl syn::spanned::Spanned) -> &'a str {
        &self.source.text[span(node)]
    }

    /// The text of `whole` with `part` replaced.
    pub fn text_with(&self, whole: &Range<usize>, part: &Range<usize>, replacement: &str) -> String {
        [&self.source.text[whole.start..part.start], replacement, &self.source.text[part.end..whole.end]].concat()
    }

    /// An expression gives way to another.
    pub fn replace(
        &mut self,
        operator: Operator,
        site: Range<usize>,
        alternative: impl Into<String>,
        watch: Option<Watch>,
    ) -> &mut Candidate {
        let alternative: String = alternative.into();
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
        let gap = if self.source.text[..site.start].ends_with(is_word) { " " } else { "" };
        let replacement = format!("{gap}{alternative}");
        self.found.push_mut(Candidate::new(
            operator,
            site.clone(),
            replacement,
            Place::Expression { site, alternative, watch },
        ))
    }

    pub fn splice(
        &mut self,
        operator: Operator,
        range: Range<usize>,
        replacement: String,
        pieces: Vec<Wrap>,
    ) -> &mut Candidate {
        self.found.push_mut(Candidate::new(operator, range, replacement, Place::Spliced(pieces)))
    }

    /// Whether the compiler may need this code to infer a type. A plain edit then keeps it, as dead code.
    pub fn guides_inference(&self, code: &impl ToTokens) -> bool {
        names(code).iter().any(|name| self.frame.open_variables.contains(name))
    }

    fn is_changed(&self, range: &Range<usize>) -> bool {
        let deletion_inside = || self.changes.deletions.iter().any(|(_, next)| range.contains(&next.start));
        self.changes.touch(self.source, range) || deletion_inside()
    }

    fn function(&mut self, signature: &Signature, body: &Block, whole: Range<usize>) {
        if !self.is_changed(&whole) {
            return;
        }
        let returned = if let ReturnType::Type(_, returned) = &signature.output { names(returned) } else { Vec::new() };
        let mut variables = OpenVariables { body: squeezed(body), found: HashSet::new() };
        variables.visit_block(body);
        let frame = Frame {
            empty: self.empty_result(signature),
            unwrap: returned
                .iter()
                .find_map(|name| match name.as_str() {
                    "Option" => Some(".unwrap()"),
                    "Result" => Some(".ok().unwrap()"),
                    _ => None,
                })
                .filter(|_| !returned.contains(&"Poll".into())),
            formats: signature.ident == "fmt",
            open_variables: variables.found,
        };
        let outer = std::mem::replace(&mut self.frame, frame);
        if self.changes.new_functions.contains(&whole) {
            self.empty_body(body);
        }
        self.results_of_block(body);
        self.visit_block(body);
        self.frame = outer;
    }
}

impl Visit<'_> for Walk<'_> {
    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.function(&function.sig, &function.block, span(function));
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.function(&function.sig, &function.block, span(function));
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.function(&function.sig, body, span(function)));
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let outer = self.own_type.replace((*block.self_ty).clone());
        visit::visit_item_impl(self, block);
        self.own_type = outer;
    }

    // These hold no code that runs.
    fn visit_attribute(&mut self, _: &syn::Attribute) {}
    fn visit_type(&mut self, _: &syn::Type) {}
    fn visit_pat(&mut self, pattern: &syn::Pat) {
        if let syn::Pat::Guard(guarded) = pattern {
            self.visit_expr(&guarded.guard);
        }
    }
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_expr_repeat(&mut self, array: &syn::ExprRepeat) {
        self.visit_expr(&array.expr);
    }

    fn visit_block(&mut self, block: &Block) {
        // Only what has the value `()` can stand before another statement with no semicolon.
        for statement in block.stmts.split_last().map_or(&[][..], |(_, before)| before) {
            if let Stmt::Expr(expression, None) = statement {
                self.drop_unit_results(expression);
            }
        }
        visit::visit_block(self, block);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        if self.is_changed(&span(statement)) {
            if let Stmt::Local(syn::Local { pat, init: Some(init), .. }) = statement {
                match pat {
                    _ if init.diverge.is_some() => self.undoable.patterns.push(span(pat)),
                    syn::Pat::Ident(syn::PatIdent { by_ref: None, .. }) | syn::Pat::Type(_) => {
                        self.undoable.values.push(span(&init.expr))
                    }
                    _ => {}
                }
            }
            self.statement(statement);
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let range = span(expression);
        if !self.is_changed(&range) {
            return;
        }
        let Undoable { calls, values, patterns } = &mut self.undoable;
        match expression {
            Expr::Call(_) | Expr::MethodCall(_) | Expr::Lit(_) => calls.push(range.clone()),
            Expr::Binary(_) | Expr::Range(_) | Expr::Struct(_) | Expr::Assign(_) if !binds(expression) => {
                values.push(range.clone())
            }
            Expr::If(syn::ExprIf { cond, .. }) | Expr::While(syn::ExprWhile { cond, .. }) if !binds(cond) => {
                values.push(span(cond))
            }
            Expr::Let(test) => patterns.push(span(&test.pat)),
            Expr::Match(choice) => patterns.extend(choice.arms.iter().map(|arm| match &arm.pat {
                syn::Pat::Guard(guarded) => span(&guarded.pat),
                pattern => span(pattern),
            })),
            _ => {}
        }
        self.branch(expression);
        if !self.swap(expression, range) {
            return;
        }
        match expression {
            Expr::Return(syn::ExprReturn { expr: Some(value), .. }) => self.results_of(value),
            // What these return is not the function's result.
            Expr::Closure(_) | Expr::Async(_) => {
                let outer = (self.frame.empty.take(), self.frame.unwrap.take());
                visit::visit_expr(self, expression);
                (self.frame.empty, self.frame.unwrap) = outer;
                return;
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
        self.bare_branches(expression);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if !self.is_changed(&span(call)) {
            return;
        }
        let Some(arguments) = macros::arguments(call) else { return self.swap_tokens(call.tokens.clone()) };
        let known = self.undoable.calls.len();
        arguments.iter().for_each(|argument| self.visit_expr(argument));
        // A format string must stay a literal, so its edit is undone in the whole call.
        let direct: Vec<_> = arguments.iter().filter(|argument| matches!(argument, Expr::Lit(_))).map(span).collect();
        let inner = self.undoable.calls.split_off(known);
        self.undoable.calls.extend(inner.into_iter().filter(|range| !direct.contains(range)).chain([span(call)]));
    }
}

struct OpenVariables {
    /// The function's body without its spaces.
    body: String,
    found: HashSet<String>,
}

impl Visit<'_> for OpenVariables {
    fn visit_local(&mut self, local: &syn::Local) {
        let typed = matches!(&local.pat, syn::Pat::Type(typed) if !names(&typed.ty).contains(&"_".into()));
        let variables: Vec<_> = names(&local.pat).into_iter().filter(|name| name != "mut").collect();
        let open = local.init.as_ref().is_none_or(|init| match &*init.expr {
            Expr::Closure(_) => true,
            // A number falls back to `i32`, but not in time for a method to be called on it.
            Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(_) | syn::Lit::Float(_), .. }) | Expr::Repeat(_) => {
                variables.iter().any(|name| self.body.contains(&format!("{name}.")))
            }
            value => OPEN_TYPES.iter().any(|open| squeezed(value).replace("String::", "").contains(open)),
        });
        if open && !typed {
            self.found.extend(variables);
        }
        visit::visit_local(self, local);
    }
}
