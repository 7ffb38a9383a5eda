//! Attributes and macros, whose contents are tokens that need not be Rust.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Meta, Token};

use super::{Reader, extend, name, place};
use crate::references::{Call, Kind, Value};

fn expressions(tokens: &TokenStream) -> Option<Punctuated<Expr, Token![,]>> {
    Punctuated::parse_terminated.parse2(tokens.clone()).ok()
}

impl Reader {
    /// Each but the doc comments, as a call.
    pub(super) fn attributes(&mut self, attributes: &[Attribute]) -> Vec<usize> {
        let read = |attribute: &Attribute| {
            let callee = attribute.path().segments.iter().fold(None, |base, step| Some(extend(base, &step.ident)));
            let range = attribute.bracket_token.span.join().byte_range();
            let mut call = Call { callee: callee.unwrap_or_default(), range: range.clone(), ..Call::default() };
            match &attribute.meta {
                Meta::NameValue(pair) => call.arguments.push(self.value(&pair.value)),
                Meta::List(list) => self.arguments(&list.tokens, &mut call),
                Meta::Path(_) => {}
            }
            let call = self.out.call(call);
            self.out.decorator(call, range)
        };
        attributes.iter().filter(|attribute| !attribute.path().is_ident("doc")).map(read).collect()
    }

    fn arguments(&mut self, tokens: &TokenStream, call: &mut Call) {
        let Some(arguments) = expressions(tokens) else { return self.loose(tokens.clone()) };
        for argument in &arguments {
            match argument {
                Expr::Assign(pair)
                    if let Expr::Path(key) = &*pair.left
                        && let Some(key) = key.path.get_ident() =>
                {
                    call.keywords.push((name(key), self.value(&pair.right)));
                }
                other => call.arguments.push(self.value(other)),
            }
        }
    }

    pub(super) fn invocation(&mut self, invocation: &syn::Macro) -> Value {
        let callee = self.path(None, invocation.path.segments.iter().map(|segment| &segment.ident));
        let range = invocation.path.span().byte_range().start..invocation.delimiter.span().close().byte_range().end;
        let mut call = Call { callee, range, ..Call::default() };
        // Names in quoted code are looked up where it ends up.
        match call.name().contains("quote") {
            true => self.loose(invocation.tokens.clone()),
            false => self.arguments(&invocation.tokens, &mut call),
        }
        self.out.call(call)
    }

    /// Items in a macro, as in `cfg_io! { … }`, are read as if they stood alone, and bear it as an attribute.
    pub(super) fn item_macro(&mut self, item: &syn::ItemMacro) {
        let file = syn::parse2::<syn::File>(item.mac.tokens.clone()).ok().filter(|_| item.ident.is_none());
        let Some(file) = file else {
            match item.ident {
                Some(_) => self.loose(item.mac.tokens.clone()),
                None => _ = self.invocation(&item.mac),
            }
            return;
        };
        let (first, owner) = (self.out.definitions.len(), self.out.owner);
        let outer = std::mem::replace(&mut self.constant, true);
        file.items.iter().for_each(|inner| self.item(inner));
        self.constant = outer;
        let callee = self.path(None, item.mac.path.segments.iter().map(|segment| &segment.ident));
        let wrapper = self.out.decorator(callee, item.mac.path.span().byte_range());
        for inner in &mut self.out.definitions[first..] {
            inner.decorators.extend((inner.parent == owner).then_some(wrapper));
            inner.spot = None;
        }
    }

    /// Every name is mentioned as a member of nothing known, and so may mean anything that bears it.
    fn loose(&mut self, tokens: TokenStream) {
        let tokens: Vec<_> = tokens.into_iter().collect();
        for (at, token) in tokens.iter().enumerate() {
            match token {
                TokenTree::Group(group) => self.loose(group.stream()),
                TokenTree::Ident(ident) if at > 0 && matches!(&tokens[at - 1], TokenTree::Ident(k) if k == "mod") => {
                    let (module, visible) = (Value::Module(name(ident)), self.block.clone());
                    let declared = self.out.bind(Kind::Import, &name(ident), place(ident), visible, module);
                    self.out.definitions[declared].public = true;
                }
                TokenTree::Ident(ident) => _ = self.path(Some(Value::Other), [ident].into_iter()),
                TokenTree::Literal(literal) => {
                    if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                        self.out.text(&text.value(), literal.span().byte_range().start);
                    }
                }
                TokenTree::Punct(_) => {}
            }
        }
    }
}
