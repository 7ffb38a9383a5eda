//! Imports and exports, of ES modules and of CommonJS.

use super::definitions::entry;
use super::{Reader, bare, unquoted};
use crate::references::{Kind, Value, WHOLE};
use crate::syntax::Node;

/// The module of `require('a')` or `import('a')`.
pub(super) fn required(node: Node) -> Option<Value> {
    let function = node.field("function").filter(|function| ["require", "import"].contains(&function.text()));
    let specifier = function.and(node.field("arguments"))?.first()?;
    let is_literal =
        specifier.kind() == "string" || specifier.kind() == "template_string" && !specifier.text().contains("${");
    is_literal.then(|| Value::Module(unquoted(specifier).into()))
}

/// The same, or a member of it. A promise of a module is neither.
pub(super) fn required_member(node: Node) -> Option<Value> {
    match bare(node) {
        member if member.kind() == "member_expression" => {
            Some(required_member(member.field("object")?)?.member(member.field_text("property")))
        }
        call => required(call).filter(|_| {
            call.field_text("function") == "require" || node.text().trim_start_matches('(').starts_with("await")
        }),
    }
}

impl Reader {
    pub(super) fn import(&mut self, node: Node) {
        let source = node.field("source").or_else(|| node.first()?.field("source"));
        let Some(module) = source.map(|source| Value::Module(unquoted(source).into())) else { return };
        self.out.bind(Kind::Import, "", node.range(), 0..0, module.clone());
        let clauses = node.children().into_iter().filter(|part| part.is(&["import_clause", "import_require_clause"]));
        for (clause, part) in clauses.flat_map(|clause| clause.children().into_iter().map(move |part| (clause, part))) {
            let mut bind = |name: Node, value| {
                _ = self.out.bind(Kind::Import, name.text(), name.range(), self.block.clone(), value)
            };
            match part.kind() {
                "identifier" if clause.kind() == "import_clause" => bind(part, module.clone().member("default")),
                "identifier" => bind(part, module.clone()),
                "namespace_import" => bind(part.first().unwrap_or(part), module.clone()),
                _ => {
                    for (name, alias) in specifiers(part) {
                        bind(alias, module.clone().member(unquoted(name)));
                    }
                }
            }
        }
    }

    fn offer(&mut self, name: &str, at: Node, value: Value) {
        if self.out.owner == 0 && self.block.start == 0 {
            self.out.bind(Kind::Export, name, at.range(), 0..0, value);
        } else {
            // A namespace's member is reached in ways that are not followed.
            self.out.mention(value, at.start());
        }
    }

    pub(super) fn export(&mut self, node: Node) {
        let parts = node.parts();
        let (default, source) = (parts.iter().find(|part| part.kind() == "default"), node.field("source"));
        let module = source.map(|source| Value::Module(unquoted(source).into()));
        if let Some(declaration) = node.field("declaration") {
            let (decorators, first, owner) = (self.decorators(&parts), self.out.definitions.len(), self.out.scope());
            self.statement(declaration);
            if !decorators.is_empty() && first < self.out.definitions.len() {
                self.out.decorate(first, decorators);
            }
            let is_declared = |&index: &usize| {
                let inner = &self.out.definitions[index];
                inner.parent == owner && inner.visible == self.block
            };
            for index in (first..self.out.definitions.len()).filter(is_declared).collect::<Vec<_>>() {
                let (name, at) = (self.out.definitions[index].name.clone(), self.out.definitions[index].header.start);
                self.offer(
                    if default.is_some() { "default" } else { &name },
                    declaration,
                    Value::Name(name.clone(), at),
                );
            }
        } else if let Some(clause) = parts.iter().find(|part| part.kind() == "export_clause") {
            for (name, alias) in specifiers(*clause) {
                let own = Value::Name(name.text().into(), name.start());
                self.offer(unquoted(alias), alias, module.clone().map_or(own, |module| module.member(unquoted(name))));
            }
        } else if let Some(module) = module {
            let name = parts.iter().find(|part| part.kind() == "namespace_export").and_then(|part| part.first());
            self.offer(name.map_or("*", unquoted), node, module);
        } else if let Some(written) = node.children().pop() {
            let keyword = default.copied().unwrap_or(node);
            let value = self.exported(written, bare(written).field("name").unwrap_or(keyword));
            self.offer(if default.is_some() { "default" } else { WHOLE }, keyword, value);
        }
    }

    /// A value that is exported, which is no use of it.
    fn exported(&mut self, written: Node, name: Node) -> Value {
        let inner = bare(written);
        if inner.is(&["identifier", "shorthand_property_identifier"]) {
            return Value::Name(inner.text().into(), inner.start());
        }
        if let Some(module) = required_member(written) {
            return module;
        }
        let Some(named) = self.named(written, name) else { return self.value(written) };
        if Some(name) == inner.field("name") && inner.kind() != "method_definition" {
            self.out.definitions[named].visible = inner.range();
        }
        Value::Definition(named)
    }

    /// `None` unless `target` is a CommonJS export at the top level.
    pub(super) fn assigned_export(&mut self, target: Node, written: Node) -> Option<Value> {
        let is_exports = |node: Node| ["exports", "module.exports"].contains(&node.text());
        let is_variable = self.out.definitions[self.out.owner].kind == Kind::Variable;
        let is_export = target.text() == "module.exports" || target.field("object").is_some_and(is_exports);
        if !is_export || self.block.start > 0 || self.out.owner > 0 && !is_variable {
            return None;
        }
        let (name, inner) = (target.field("property")?, bare(written));
        Some(self.inside(0, |reader| {
            if is_exports(target) && inner.kind() == "object" {
                inner.children().into_iter().for_each(|property| reader.exported_property(property));
                return Value::Name("exports".into(), target.start());
            }
            let own = inner.field("name").filter(|_| is_exports(target));
            let value = reader.exported(written, own.unwrap_or(name));
            reader.offer(if is_exports(target) { WHOLE } else { name.text() }, name, value.clone());
            value
        }))
    }

    fn exported_property(&mut self, property: Node) {
        match entry(property) {
            (Some(key), written) => {
                let value = self.exported(written, key);
                self.offer(unquoted(key), key, value);
            }
            (None, spread) if spread.kind() == "spread_element" => {
                let value = self.exported(spread.first().unwrap_or(spread), spread);
                self.offer("*", spread, value);
            }
            (None, method) if method.kind() == "method_definition" => _ = self.function(method, None),
            (None, _) => _ = self.all(property),
        }
    }
}

/// Each name in braces, with the name that it is given.
fn specifiers(list: Node<'_>) -> Vec<(Node<'_>, Node<'_>)> {
    let named = list.children().into_iter().filter_map(|item| Some((item.field("name")?, item.field("alias"))));
    named.map(|(name, alias)| (name, alias.unwrap_or(name))).collect()
}
