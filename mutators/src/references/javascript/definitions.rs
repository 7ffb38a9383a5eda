//! Functions, classes, objects and variables.

use super::{FUNCTIONS, Reader, bare, modules, spot, unquoted};
use crate::references::{Definition, Kind, Value};
use crate::syntax::Node;

impl Reader {
    fn open(&mut self, kind: Kind, node: Node, name: Option<Node>) -> usize {
        let opening = node.start()..node.source.text.ceil_char_boundary(node.start() + 1);
        self.out.define(Definition {
            kind,
            name: name.map_or("", unquoted).into(),
            range: name.map_or(node.start(), Node::start).min(node.start())..node.end(),
            header: name.map_or(opening, Node::range),
            anonymous: name.is_none(),
            public: !name.is_some_and(|name| name.text().starts_with(['#', '_'])),
            ..Definition::default()
        })
    }

    pub(super) fn function(&mut self, node: Node, name: Option<Node>) -> usize {
        let function = self.open(Kind::Function, node, name);
        let Some(body) = node.field("body") else { return function };
        self.out.definitions[function].spot = spot(body);
        self.out.definitions[function].abstracted = body.kind() == "statement_block" && body.first().is_none();
        self.inside(function, |reader| {
            let parameters = node.field("parameters").map(Node::children).unwrap_or_default();
            for parameter in parameters.into_iter().chain(node.field("parameter")) {
                reader.parameter(parameter, body);
            }
            reader.field(node, "return_type");
            let result = reader.value(body);
            reader.out.returns(result);
        });
        function
    }

    fn parameter(&mut self, parameter: Node, body: Node) {
        let pattern = parameter.field("pattern").or(parameter.field("left")).unwrap_or(parameter);
        if pattern.kind() != "identifier" {
            return self.statement(parameter);
        }
        let annotation = self.field(parameter, "type");
        let rest = parameter.children().into_iter().filter(|part| *part != pattern && part.kind() != "type_annotation");
        rest.for_each(|part| _ = self.value(part));
        self.out.bind(Kind::Parameter, pattern.text(), pattern.range(), body.range(), annotation);
    }

    /// A function or a class under the name that it is given; `None` for any other value.
    pub(super) fn named(&mut self, node: Node, name: Node) -> Option<usize> {
        match bare(node) {
            function if function.is(FUNCTIONS) || function.kind() == "method_definition" => {
                Some(self.function(function, Some(name)))
            }
            class if class.kind() == "class" => Some(self.class(class, Some(name))),
            _ => None,
        }
    }

    pub(super) fn decorators(&mut self, nodes: &[Node]) -> Vec<usize> {
        let read = |decorator: &Node| {
            let value = self.all(*decorator).pop().unwrap_or_default();
            self.out.decorator(value, decorator.range())
        };
        nodes.iter().filter(|node| node.kind() == "decorator").map(read).collect()
    }

    pub(super) fn class(&mut self, node: Node, name: Option<Node>) -> usize {
        let decorators = self.decorators(&node.children());
        let class = self.open(Kind::Type, node, name);
        self.out.decorate(class, decorators);
        self.inside(class, |reader| {
            for clause in
                node.children().into_iter().filter(|part| part.kind() == "class_heritage").flat_map(Node::children)
            {
                let is_list = clause.is(&["extends_clause", "implements_clause"]);
                let bases = if is_list { reader.all(clause) } else { vec![reader.value(clause)] };
                reader.out.definitions[class].values.extend(bases.into_iter().filter(|base| *base != Value::Other));
            }
            let mut before = Vec::new();
            for member in node.field("body").map(Node::children).unwrap_or_default() {
                before.push(member);
                if member.kind() != "decorator" {
                    let decorators = reader.decorators(&[std::mem::take(&mut before), member.children()].concat());
                    reader.member(member, decorators);
                }
            }
        });
        class
    }

    fn member(&mut self, member: Node, decorators: Vec<usize>) {
        let name =
            member.field("name").or(member.field("property")).filter(|name| name.kind() != "computed_property_name");
        let value = if member.kind() == "method_definition" { Some(member) } else { member.field("value") };
        match value.zip(name).and_then(|(value, name)| self.named(value, name)) {
            Some(method) => {
                let is_hidden = member
                    .children()
                    .iter()
                    .any(|part| part.kind() == "accessibility_modifier" && part.text() == "private");
                self.out.definitions[method].public &= !is_hidden;
                self.out.decorate(method, decorators);
            }
            None if member.kind() == "method_definition" => {
                self.field(member, "name");
                self.function(member, None);
            }
            None => member
                .children()
                .into_iter()
                .filter(|part| part.kind() != "decorator")
                .for_each(|part| _ = self.value(part)),
        }
    }

    /// Its functions are the methods of a type without a name.
    pub(super) fn object(&mut self, node: Node) -> Value {
        let (mut fields, mut holder) = (Vec::new(), None);
        for property in node.children() {
            let (key, value) = entry(property);
            let is_method = bare(value).is(FUNCTIONS) || value.kind() == "method_definition";
            if key.is_none() {
                self.field(property, "key");
                self.field(property, "name");
            }
            let read = match key {
                _ if !is_method => self.value(value),
                None => Value::Definition(self.function(bare(value), None)),
                Some(key) => {
                    let holder = *holder.get_or_insert_with(|| self.open(Kind::Type, node, None));
                    Value::Definition(self.inside(holder, |reader| reader.function(bare(value), Some(key))))
                }
            };
            fields.extend(key.map(|key| (unquoted(key).to_owned(), read)));
        }
        Value::Record(fields)
    }

    pub(super) fn declarator(&mut self, node: Node) {
        let Some(target) = node.field("name") else { return };
        self.field(node, "type");
        let written = node.field("value");
        if let Some(module) = written.and_then(modules::required_member) {
            return self.destructure(Kind::Import, target, module);
        }
        let named = written.filter(|_| target.kind() == "identifier").and_then(|value| self.named(value, target));
        if let Some(named) = named {
            self.out.definitions[named].visible = self.block.clone();
        } else if target.kind() == "identifier" && self.out.owner == 0 {
            // What is written in a variable's value is reached through that variable.
            let variable =
                self.out.bind(Kind::Variable, target.text(), target.range(), self.block.clone(), Value::Other);
            self.out.definitions[variable].range = node.range();
            self.out.definitions[variable].values = vec![self.inside(variable, |reader| reader.field(node, "value"))];
        } else {
            let value = self.field(node, "value");
            self.destructure(Kind::Variable, target, value);
        }
    }

    fn destructure(&mut self, kind: Kind, target: Node, value: Value) {
        if target.is(&["identifier", "shorthand_property_identifier_pattern"]) {
            self.out.bind(kind, target.text(), target.range(), self.block.clone(), value);
            return;
        }
        for part in target.children() {
            let inner = part.field("value").unwrap_or(part);
            self.field(inner, "right");
            let inner = inner.field("left").unwrap_or(inner);
            let key = part.field("key").unwrap_or(inner);
            if target.kind() != "object_pattern" || key.is(&["rest_pattern", "computed_property_name"]) {
                self.value(part);
                self.out.mention(value.clone(), part.start());
                continue;
            }
            let member = value.clone().member(unquoted(key));
            let member = if kind == Kind::Import { member } else { self.out.mention(member, key.start()) };
            self.destructure(kind, inner, member);
        }
    }

    pub(super) fn assignment(&mut self, node: Node) -> Value {
        let (Some(target), Some(written)) = (node.field("left"), node.field("right")) else { return Value::Other };
        if let Some(value) = self.assigned_export(target, written) {
            return value;
        }
        let object = target.field("object").filter(|_| bare(written).is(FUNCTIONS));
        let (Some(object), Some(name)) = (object, target.field("property")) else {
            self.value(target);
            return self.value(written);
        };
        // `Router.prototype.on = function …` gives a method to what stands before it.
        let owner = object.field("object").filter(|_| object.field_text("property") == "prototype").unwrap_or(object);
        let (subject, holder) = (self.value(owner), self.open(Kind::Type, node, None));
        self.out.definitions[holder].values.push(subject);
        Value::Definition(self.inside(holder, |reader| reader.function(bare(written), Some(name))))
    }
}

/// A property's key, unless it is computed or spread, and its value.
pub(super) fn entry(property: Node<'_>) -> (Option<Node<'_>>, Node<'_>) {
    let key = match property.kind() {
        "shorthand_property_identifier" => Some(property),
        _ => property.field("key").or(property.field("name")).filter(|key| key.kind() != "computed_property_name"),
    };
    (key, property.field("value").unwrap_or(property))
}
