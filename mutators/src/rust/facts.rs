//! One pass over a whole file: its functions, its noise, its loops and the code that runs at compile time.

use std::collections::HashSet;
use std::ops::Range;

use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, Item, Signature, Stmt};

use super::swaps::binds;
use super::{last_name, macros, names, span, squeezed};
use crate::conventions::{claims_unreachable, flushes_console, labels_release};

const LOGGING: &[&str] =
    &["trace", "debug", "info", "warn", "error", "log", "event", "dbg", "trace_span", "debug_span", "info_span"];
const MESSAGES: &[&str] = &["panic", "unreachable", "unimplemented", "todo", "anyhow", "bail", "eyre", "format_err"];

#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub functions: Vec<Function>,
    pub noise: Vec<(Range<usize>, &'static str)>,
    /// Code under a `cfg` attribute, with the attribute.
    pub conditional: Vec<(Range<usize>, String)>,
    /// The initialisers of constants and statics, and `const` blocks.
    pub constants: Vec<Range<usize>>,
    /// The names that those use.
    pub constant_names: HashSet<String>,
    /// Where each loop's first statement would go.
    pub loop_bodies: Vec<usize>,
    /// The types that this file defines, and those for which it provides `Default`.
    pub types: HashSet<String>,
    pub defaults: HashSet<String>,
    /// The outermost items that only tests compile, each with the module that holds it.
    pub test_items: Vec<(Range<usize>, String)>,
    /// Those that are written out here, with their names.
    pub modules: Vec<(Range<usize>, String)>,
    owners: Vec<String>,
    /// Where an `assert!` checks what a caller gave. Any other checks the function's own work.
    guards: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Function {
    /// Qualified with dots.
    pub name: String,
    pub range: Range<usize>,
    pub is_test: bool,
    /// Where a first statement would go.
    pub entry: usize,
    /// For a `const fn`: its keyword, and the names that its body uses.
    pub constant: Option<(Range<usize>, Vec<String>)>,
}

impl Facts {
    pub fn of(file: &syn::File) -> Self {
        let mut facts = Self::default();
        facts.attributes(&file.attrs, || 0..usize::MAX);
        facts.visit_file(file);
        facts
    }

    fn attributes(&mut self, attributes: &[Attribute], range: impl Fn() -> Range<usize>) {
        for attribute in attributes {
            if is_for_tests(attribute) {
                self.noise.push((range(), "test-code"));
            } else if attribute.path().is_ident("cfg") {
                self.conditional.push((range(), format!("#[{}]", spelled(attribute))));
            }
        }
    }

    fn test_item(&mut self, range: Range<usize>) {
        let is_inner = self.test_items.last().is_some_and(|(outer, _)| outer.end >= range.end);
        self.test_items.extend((!is_inner).then(|| (range, self.owners.join("."))));
    }

    fn function(
        &mut self,
        (attributes, signature): (&[Attribute], &Signature),
        body: &Block,
        range: Range<usize>,
        visit_inside: impl FnOnce(&mut Self),
    ) {
        self.owners.push(signature.ident.to_string());
        let is_promised = attributes.iter().any(|doc| spelled(doc).to_lowercase().contains("panic"));
        let outer = std::mem::replace(&mut self.guards, if is_promised { span(body) } else { opening_checks(body) });
        let constant = signature.constness.map(|keyword| (span(&keyword), names(body)));
        let is_test = attributes.iter().any(marks_test);
        self.functions.push(Function { name: self.owners.join("."), range, is_test, entry: entry(body), constant });
        visit_inside(self);
        self.guards = outer;
        self.owners.pop();
    }

    fn constant(&mut self, value: &impl ToTokens) {
        self.constants.push(span(value));
        self.constant_names.extend(names(value));
    }

    fn define(&mut self, name: &syn::Ident, attributes: &[Attribute]) {
        self.types.insert(name.to_string());
        if attributes
            .iter()
            .any(|attribute| !attribute.path().is_ident("doc") && names(attribute).contains(&"Default".into()))
        {
            self.defaults.insert(name.to_string());
        }
    }
}

fn spelled(attribute: &Attribute) -> String {
    attribute.meta.to_token_stream().to_string().replace(" (", "(")
}

fn marks_test(attribute: &Attribute) -> bool {
    ["test", "bench", "rstest", "quickcheck", "test_case", "proptest"].contains(&last_name(attribute.path()).as_str())
}

fn is_for_tests(attribute: &Attribute) -> bool {
    let conditions = ["cfg(test)", "cfg(all(test", "cfg(doctest)"];
    marks_test(attribute)
        || attribute.path().is_ident("cfg") && conditions.iter().any(|start| spelled(attribute).starts_with(start))
}

/// After any inner attributes.
fn entry(block: &Block) -> usize {
    block.stmts.first().map_or_else(|| block.brace_token.span.close().byte_range().start, |first| span(first).start)
}

/// The rule under which an expression does nothing but log or wait.
fn quiet(expression: &Expr) -> Option<&'static str> {
    match expression {
        Expr::Macro(call) => quiet_macro(&call.mac),
        Expr::Await(awaited) => quiet(&awaited.base),
        Expr::Call(call) => {
            matches!(&*call.func, Expr::Path(callee) if last_name(&callee.path) == "sleep").then_some("sleep")
        }
        Expr::Try(attempt) => quiet(&attempt.expr),
        Expr::MethodCall(call) if call.method == "unwrap" || call.method == "ok" => quiet(&call.receiver),
        Expr::MethodCall(call) => {
            let sizes = ["reserve", "reserve_exact", "shrink_to_fit"].iter().any(|name| call.method == name);
            (sizes || (call.method == "flush" && flushes_console(&squeezed(call)))).then_some("tuning")
        }
        Expr::Block(block) => quiet_block(&block.block),
        // `if let Err(error) = work()` still does the work.
        Expr::If(branch) if !matches!(*branch.cond, Expr::Let(_)) => quiet_block(&branch.then_branch)
            .filter(|_| branch.else_branch.as_ref().is_none_or(|(_, other)| quiet(other).is_some())),
        _ => None,
    }
}

/// The statements at a body's own level, up to the first that does more than check or name something.
fn opening_checks(body: &Block) -> Range<usize> {
    let acts = |statement: &&Stmt| !matches!(statement, Stmt::Macro(_) | Stmt::Local(_) | Stmt::Item(_));
    span(body).start..body.stmts.iter().find(acts).map_or(span(body).end, |first| span(first).start)
}

fn is_dead_end(block: &Block) -> bool {
    matches!(&block.stmts[..], [only] if claims_unreachable(&squeezed(only)))
}

fn is_identity(condition: &Expr) -> bool {
    match condition {
        Expr::MethodCall(call) => call.method == "ptr_eq",
        Expr::Call(call) => names(&call.func).concat().replace('_', "").ends_with("ptreq"),
        _ => false,
    }
}

fn quiet_macro(call: &syn::Macro) -> Option<&'static str> {
    match last_name(&call.path).as_str() {
        name if LOGGING.contains(&name) => Some("logging"),
        name if name.starts_with("debug_assert") => Some("assertion"),
        _ => None,
    }
}

fn quiet_statement(statement: &Stmt) -> Option<&'static str> {
    match statement {
        Stmt::Expr(expression, _) => quiet(expression),
        Stmt::Macro(call) => quiet_macro(&call.mac),
        _ => None,
    }
}

fn quiet_block(block: &Block) -> Option<&'static str> {
    block.stmts.iter().try_fold(None, |_, statement| quiet_statement(statement).map(Some))?
}

fn item_attributes(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}

impl Visit<'_> for Facts {
    fn visit_item(&mut self, item: &Item) {
        self.attributes(item_attributes(item), || span(item));
        if item_attributes(item).iter().any(is_for_tests) {
            self.test_item(span(item));
        }
        if let Item::Mod(syn::ItemMod { ident, content: Some(_), .. }) = item {
            self.modules.push((span(item), ident.to_string()));
        }
        let mut owner = None;
        match item {
            Item::Use(_) | Item::ExternCrate(_) => self.noise.push((span(item), "import")),
            Item::Type(_) => self.noise.push((span(item), "type-only")),
            Item::Const(syn::ItemConst { ident, expr, .. })
                if ident == "VERSION" || labels_release(&ident.to_string(), &squeezed(expr)) =>
            {
                self.noise.push((span(item), "version"))
            }
            Item::Const(syn::ItemConst { expr, .. }) | Item::Static(syn::ItemStatic { expr, .. }) => {
                self.constant(expr)
            }
            Item::Struct(syn::ItemStruct { ident, attrs, .. }) | Item::Enum(syn::ItemEnum { ident, attrs, .. }) => {
                self.define(ident, attrs)
            }
            Item::Macro(call) if last_name(&call.mac.path) == "proptest" => self.noise.push((span(item), "test-code")),
            Item::Mod(syn::ItemMod { ident, .. }) | Item::Trait(syn::ItemTrait { ident, .. }) => {
                owner = Some(ident.to_string())
            }
            Item::Impl(block) => {
                let name = if let syn::Type::Path(path) = &*block.self_ty {
                    last_name(&path.path)
                } else {
                    names(&block.self_ty).concat()
                };
                match block.trait_.as_ref().map(|(path, _)| last_name(path)).as_deref() {
                    Some("Default") => _ = self.defaults.insert(name.clone()),
                    Some("Display" | "Debug") if name.ends_with("Error") => self.noise.push((span(item), "message")),
                    _ => {}
                }
                owner = Some(name);
            }
            Item::Fn(function) => {
                return self.function((&function.attrs, &function.sig), &function.block, span(item), |facts| {
                    visit::visit_item(facts, item)
                });
            }
            _ => {}
        }
        let depth = self.owners.len();
        self.owners.extend(owner);
        visit::visit_item(self, item);
        self.owners.truncate(depth);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.attributes(&function.attrs, || span(function));
        self.function((&function.attrs, &function.sig), &function.block, span(function), |facts| {
            visit::visit_impl_item_fn(facts, function)
        });
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        self.attributes(&function.attrs, || span(function));
        if let Some(body) = &function.default {
            self.function((&function.attrs, &function.sig), body, span(function), |facts| {
                visit::visit_trait_item_fn(facts, function)
            });
        }
    }

    fn visit_impl_item_const(&mut self, constant: &syn::ImplItemConst) {
        self.attributes(&constant.attrs, || span(constant));
        self.constant(&constant.expr);
    }

    fn visit_trait_item_const(&mut self, constant: &syn::TraitItemConst) {
        constant.default.iter().for_each(|(_, value)| self.constant(value));
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        variant.discriminant.iter().for_each(|(_, value)| self.constant(value));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.attributes(&arm.attrs, || span(arm));
        visit::visit_arm(self, arm);
    }

    fn visit_stmt(&mut self, statement: &Stmt) {
        self.noise.extend(quiet_statement(statement).map(|rule| (span(statement), rule)));
        if let Stmt::Macro(call) = statement
            && last_name(&call.mac.path).starts_with("assert")
            && !self.guards.contains(&span(call).start)
        {
            self.noise.push((span(call), "assertion"));
        }
        // Every kind of statement starts with its attributes.
        if let Ok(attributes) = syn::parse::Parser::parse2(leading_attributes, statement.to_token_stream()) {
            self.attributes(&attributes, || span(statement));
        }
        visit::visit_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::While(syn::ExprWhile { body, .. }) | Expr::Loop(syn::ExprLoop { body, .. }) => {
                self.loop_bodies.push(entry(body))
            }
            Expr::ForLoop(repetition) => self.loop_bodies.push(entry(&repetition.body)),
            // A shortcut for a value that is compared with itself.
            Expr::If(branch)
                if branch.else_branch.is_none()
                    && is_identity(&branch.cond)
                    && names(&branch.then_branch).iter().any(|name| name == "Equal" || name == "true") =>
            {
                self.noise.push((span(branch), "tuning"));
            }
            // The condition before an `else` that cannot be reached is always true.
            Expr::If(syn::ExprIf { cond, else_branch: Some((_, other)), .. })
                if !binds(cond) && matches!(&**other, Expr::Block(rest) if is_dead_end(&rest.block)) =>
            {
                self.noise.extend([(span(cond), "assertion"), (span(other), "assertion")]);
            }
            Expr::Const(block) => self.constant(block),
            Expr::Macro(call) => self.noise.extend(quiet_macro(&call.mac).map(|rule| (span(call), rule))),
            Expr::Call(call) if matches!(&*call.func, Expr::Path(callee) if last_name(&callee.path) == "with_capacity") =>
            {
                self.noise.push((span(&call.args), "tuning"));
            }
            Expr::MethodCall(call)
                if ["expect", "context", "with_context", "wrap_err"].iter().any(|name| call.method == name) =>
            {
                self.noise.push((span(&call.args), "message"));
            }
            _ => {}
        }
        visit::visit_expr(self, expression);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = last_name(&call.path);
        if MESSAGES.contains(&name.as_str()) || name.starts_with("assert") {
            self.noise.push((span(&call.tokens), if name.starts_with("assert") { "assertion" } else { "message" }));
        }
        macros::arguments(call).iter().flatten().for_each(|argument| self.visit_expr(argument));
    }
}

fn leading_attributes(input: syn::parse::ParseStream) -> syn::Result<Vec<Attribute>> {
    let attributes = input.call(Attribute::parse_outer)?;
    input.parse::<proc_macro2::TokenStream>()?;
    Ok(attributes)
}
