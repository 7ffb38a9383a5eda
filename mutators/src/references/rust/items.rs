//! Functions, types, modules and imports.

use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Attribute, Fields, Ident, ImplItem, Item, Signature, TraitItem, UseTree, Visibility};

use super::{Reader, extend, name, place};
use crate::references::{Call, Definition, Kind, Value};

/// `#[test]`, `#[tokio::test]`, `#[cfg(test)]` and the like.
pub(super) fn is_for_tests(attribute: &Attribute) -> bool {
    let condition = attribute.meta.require_list().ok().filter(|list| list.path.is_ident("cfg"));
    let condition = condition.map(|list| list.tokens.to_string().replace(' ', "")).unwrap_or_default();
    let last = attribute.path().segments.last().map(|segment| name(&segment.ident)).unwrap_or_default();
    let is_test = last.ends_with("test") || ["test_case", "bench", "quickcheck"].contains(&last.as_str());
    is_test || condition == "test" || condition.starts_with("all(test,")
}

fn is_public(visibility: &Visibility) -> bool {
    matches!(visibility, Visibility::Public(_))
}

fn braces(brace: &syn::token::Brace) -> Range<usize> {
    brace.span.open().byte_range().start..brace.span.close().byte_range().end
}

impl Reader {
    pub(super) fn item(&mut self, item: &Item) {
        match item {
            Item::Fn(function) => {
                let defined = self.function(&function.attrs, &function.sig, Some(&function.block));
                self.out.definitions[defined].public = is_public(&function.vis);
                self.out.definitions[defined].visible = self.block.clone();
            }
            Item::Mod(module) => self.module(module),
            Item::Use(import) => {
                let first = self.out.definitions.len();
                self.import(&import.tree, None);
                for defined in &mut self.out.definitions[first..] {
                    defined.public = is_public(&import.vis);
                    defined.test |= import.attrs.iter().any(is_for_tests);
                }
            }
            Item::Struct(record) => {
                let defined = self.open(Kind::Type, &record.attrs, &record.ident, Some(&record.vis));
                self.out.definitions[defined].values = self.inside(defined, |reader| reader.fields(&record.fields));
            }
            Item::Enum(choice) => {
                let defined = self.open(Kind::Type, &choice.attrs, &choice.ident, Some(&choice.vis));
                self.out.definitions[defined].range.end = braces(&choice.brace_token).end;
                self.inside(defined, |reader| choice.variants.iter().for_each(|variant| reader.variant(variant)));
            }
            Item::Impl(block) => self.implementation(block),
            Item::Trait(declared) => {
                let defined = self.open(Kind::Type, &declared.attrs, &declared.ident, Some(&declared.vis));
                let definition = &mut self.out.definitions[defined];
                (definition.range.end, definition.abstracted) = (braces(&declared.brace_token).end, true);
                self.inside(defined, |reader| declared.items.iter().for_each(|item| reader.trait_item(item)));
            }
            Item::Const(syn::ItemConst { attrs, vis, ident, expr, .. })
            | Item::Static(syn::ItemStatic { attrs, vis, ident, expr, .. }) => {
                let defined = self.open(Kind::Variable, attrs, ident, Some(vis));
                let outer = std::mem::replace(&mut self.constant, true);
                self.out.definitions[defined].values = vec![self.inside(defined, |reader| reader.value(expr))];
                self.constant = outer;
            }
            Item::Type(alias) => {
                let defined = self.open(Kind::Variable, &alias.attrs, &alias.ident, Some(&alias.vis));
                self.out.definitions[defined].values = self.inside(defined, |reader| reader.types(&alias.ty));
            }
            Item::Macro(invocation) if invocation.attrs.iter().any(is_for_tests) => {}
            Item::Macro(invocation) => self.item_macro(invocation),
            _ => visit::visit_item(self, item),
        }
    }

    /// What is declared with a visibility can be named by a bare name.
    fn open(&mut self, kind: Kind, attributes: &[Attribute], ident: &Ident, visibility: Option<&Visibility>) -> usize {
        let defined = self.out.define(Definition {
            kind,
            name: name(ident),
            range: attributes.first().map_or(place(ident), |first| first.pound_token.span.byte_range()),
            header: place(ident),
            visible: if visibility.is_some() { self.block.clone() } else { 0..0 },
            public: visibility.is_some_and(is_public),
            test: attributes.iter().any(is_for_tests),
            ..Definition::default()
        });
        let range = &mut self.out.definitions[defined].range;
        *range = range.start.min(place(ident).start)..place(ident).end;
        let decorators = self.inside(defined, |reader| reader.attributes(attributes));
        self.out.decorate(defined, decorators);
        defined
    }

    fn function(&mut self, attributes: &[Attribute], signature: &Signature, body: Option<&syn::Block>) -> usize {
        let function = self.open(Kind::Function, attributes, &signature.ident, None);
        if signature.abi.is_some() {
            let foreign = self.out.decorator(Value::Name("extern".into(), 0), place(&signature.ident));
            self.out.definitions[function].decorators.push(foreign);
        }
        let Some(body) = body else {
            self.out.definitions[function].abstracted = true;
            return function;
        };
        let (range, outer) = (braces(&body.brace_token), self.constant);
        self.constant = signature.constness.is_some();
        let has_inner = attributes.iter().any(|attribute| matches!(attribute.style, syn::AttrStyle::Inner(_)));
        self.out.definitions[function].spot = self.spot(range.start + 1..range.start + 1).filter(|_| !has_inner);
        self.out.definitions[function].range.end = range.end;
        self.inside(function, |reader| {
            for input in &signature.inputs {
                let syn::FnArg::Typed(input) = input else { continue };
                let annotation = reader.types(&input.ty).into_iter().next().unwrap_or_default();
                match &*input.pat {
                    syn::Pat::Ident(plain) => {
                        let ident = &plain.ident;
                        reader.out.bind(Kind::Parameter, &name(ident), place(ident), range.clone(), annotation);
                    }
                    other => reader.visit_pat(other),
                }
            }
            reader.visit_return_type(&signature.output);
            let result = reader.statements(body);
            reader.out.returns(result);
        });
        self.constant = outer;
        function
    }

    fn module(&mut self, module: &syn::ItemMod) {
        let kind = if module.content.is_some() { Kind::Module } else { Kind::Import };
        let defined = self.open(kind, &module.attrs, &module.ident, Some(&module.vis));
        let Some((brace, items)) = &module.content else {
            let calls = self.out.definitions[defined].decorators.iter().map(|&call| &self.out.calls[call]);
            let file = |call: &Call| match (call.name(), call.arguments.first(), call.keyword("path")) {
                ("path", Some(Value::Text(file)), _) | ("cfg_attr", _, Some(Value::Text(file))) => Some(file.clone()),
                _ => None,
            };
            let files: Vec<_> = calls.filter_map(file).chain([name(&module.ident)]).map(Value::Module).collect();
            self.out.definitions[defined].values = files;
            return;
        };
        self.out.definitions[defined].range.end = braces(brace).end;
        let outer = std::mem::replace(&mut self.block, braces(brace));
        self.inside(defined, |reader| items.iter().for_each(|item| reader.item(item)));
        self.block = outer;
    }

    fn import(&mut self, tree: &UseTree, base: Option<Value>) {
        let (ident, alias) = match tree {
            UseTree::Path(path) => return self.import(&path.tree, Some(extend(base, &path.ident))),
            UseTree::Group(group) => return group.items.iter().for_each(|item| self.import(item, base.clone())),
            UseTree::Glob(glob) => {
                let (header, value) = (glob.star_token.span.byte_range(), base.unwrap_or_default());
                self.out.bind(Kind::Import, "*", header, self.block.clone(), value);
                return;
            }
            UseTree::Name(plain) => (&plain.ident, None),
            UseTree::Rename(renamed) => (&renamed.ident, Some(name(&renamed.rename))),
        };
        let value = if ident == "self" { base.unwrap_or_default() } else { extend(base, ident) };
        let alias = alias.or(value.name().map(String::from)).unwrap_or_default();
        self.out.bind(Kind::Import, &alias, place(ident), self.block.clone(), value);
    }

    fn fields(&mut self, fields: &Fields) -> Vec<Value> {
        let of_field = |field: &syn::Field| {
            self.attributes(&field.attrs);
            self.types(&field.ty)
        };
        fields.iter().flat_map(of_field).collect()
    }

    fn variant(&mut self, variant: &syn::Variant) {
        let defined = self.open(Kind::Variable, &variant.attrs, &variant.ident, None);
        self.out.definitions[defined].values = self.fields(&variant.fields);
        variant.discriminant.iter().for_each(|(_, value)| _ = self.value(value));
    }

    /// The paths in a type, the outermost first: `Option<Command>` has two.
    pub(super) fn types(&mut self, written: &syn::Type) -> Vec<Value> {
        struct Paths<'a>(&'a mut Reader, Vec<Value>);
        impl<'ast> Visit<'ast> for Paths<'_> {
            fn visit_path(&mut self, path: &'ast syn::Path) {
                self.1.push(self.0.path(None, path.segments.iter().map(|segment| &segment.ident)));
                visit::visit_path(self, path);
            }
        }
        let mut paths = Paths(self, Vec::new());
        paths.visit_type(written);
        paths.1
    }

    fn implementation(&mut self, block: &syn::ItemImpl) {
        let header = block.impl_token.span.byte_range();
        let defined = self.out.define(Definition {
            kind: Kind::Type,
            range: header.start..braces(&block.brace_token).end,
            header,
            test: block.attrs.iter().any(is_for_tests),
            abstracted: block.trait_.is_some(),
            ..Definition::default()
        });
        self.inside(defined, |reader| {
            let decorators = reader.attributes(&block.attrs);
            reader.out.decorate(defined, decorators);
            let subject = reader.types(&block.self_ty).into_iter().next().unwrap_or_default();
            let definition = &mut reader.out.definitions[defined];
            (definition.name, definition.values) = (subject.name().unwrap_or_default().into(), vec![subject]);
            for item in &block.items {
                match item {
                    ImplItem::Fn(method) => {
                        let function = reader.function(&method.attrs, &method.sig, Some(&method.block));
                        reader.out.definitions[function].public = is_public(&method.vis);
                    }
                    other => reader.visit_impl_item(other),
                }
            }
        });
    }

    fn trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(method) => {
                let function = self.function(&method.attrs, &method.sig, method.default.as_ref());
                self.out.definitions[function].public = true;
            }
            other => self.visit_trait_item(other),
        }
    }
}
