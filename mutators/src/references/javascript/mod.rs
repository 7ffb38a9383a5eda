//! Reads JavaScript and TypeScript into a skeleton.

mod definitions;
mod modules;

use std::ops::Range;

use super::builder::Builder;
use super::{Call, Skeleton, Spot, Value};
use crate::analysis::Unreadable;
use crate::javascript::parse::{is_typescript, mended};
use crate::javascript::pragma;
use crate::placement::SWITCH;
use crate::syntax::Node;

const FUNCTIONS: &[&str] = &["arrow_function", "function_expression", "generator_function"];
/// They only say something of a value's type, or of when it is there.
const TRANSPARENT: &[&str] = &[
    "as_expression",
    "await_expression",
    "instantiation_expression",
    "non_null_expression",
    "parenthesized_expression",
    "satisfies_expression",
];

pub(super) fn read(path: &str, bytes: &[u8]) -> Result<Skeleton, Unreadable> {
    let (source, tree) = mended(path, bytes)?;
    let root = Node::root(&tree, &source);
    let mut reader = Reader { out: Builder::new(&source), block: 0..source.text.len() };
    reader.out.definitions[0].spot = spot(root);
    reader.all(root);
    let preamble = if is_typescript(root) { pragma::unchecked(root) } else { Vec::new() };
    Ok(Skeleton { preamble, ..reader.out.finish(source) })
}

struct Reader {
    out: Builder,
    /// The innermost block.
    block: Range<usize>,
}

impl Reader {
    fn all(&mut self, node: Node) -> Vec<Value> {
        node.children().into_iter().map(|child| self.value(child)).collect()
    }

    fn field(&mut self, node: Node, name: &str) -> Value {
        node.field(name).map(|child| self.value(child)).unwrap_or_default()
    }

    fn inside<T>(&mut self, definition: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.out.owner, definition);
        let result = read(self);
        self.out.owner = outer;
        result
    }

    fn value(&mut self, node: Node) -> Value {
        match node.kind() {
            "identifier" | "shorthand_property_identifier" | "type_identifier" | "this" => {
                self.out.mention(Value::Name(node.text().into(), node.start()), node.start())
            }
            "member_expression" if node.text() == "module.exports" => Value::Name("exports".into(), node.start()),
            "member_expression" => {
                let name = node.field("property").unwrap_or(node);
                let value = self.field(node, "object").member(name.text());
                self.out.mention(value, name.start())
            }
            "subscript_expression" => self.subscript(node),
            "await_expression" if let Some(module) = node.first().and_then(modules::required) => {
                self.out.mention(module, node.start())
            }
            "call_expression" | "new_expression" => match modules::required(node) {
                Some(module) => {
                    let module = self.out.mention(module, node.start());
                    // What `import()` gives is a promise.
                    if node.field_text("function") == "require" { module } else { Value::Other }
                }
                None => self.call(node),
            },
            "string" => self.out.text(unquoted(node), node.start()),
            "template_string" => Value::Joined(self.all(node)),
            "string_fragment" => self.out.text(node.text(), node.start()),
            "binary_expression" if node.field_text("operator") == "+" => Value::Joined(self.all(node)),
            "array" => Value::List(self.all(node)),
            "object" => self.object(node),
            "assignment_expression" => self.assignment(node),
            "class" => Value::Definition(self.class(node, None)),
            "template_substitution" | "spread_element" | "type_annotation" | "generic_type" => {
                self.all(node).into_iter().next().unwrap_or_default()
            }
            "nested_type_identifier" => self.field(node, "module").member(node.field_text("name")),
            _ if node.is(TRANSPARENT) => self.all(node).into_iter().next().unwrap_or_default(),
            _ if node.is(FUNCTIONS) => Value::Definition(self.function(node, None)),
            _ => {
                self.statement(node);
                Value::Other
            }
        }
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "import_statement" => self.import(node),
            "export_statement" => self.export(node),
            "function_declaration" | "generator_function_declaration" => {
                let function = self.function(node, node.field("name"));
                self.out.definitions[function].visible = self.block.clone();
            }
            "class_declaration" | "abstract_class_declaration" => {
                let class = self.class(node, node.field("name"));
                self.out.definitions[class].visible = self.block.clone();
            }
            "variable_declarator" => self.declarator(node),
            "expression_statement" => self.all(node).iter().for_each(|value| self.out.discard(value)),
            "return_statement" => self.all(node).into_iter().for_each(|value| self.out.returns(value)),
            "statement_block" | "for_statement" | "switch_body" => {
                let outer = std::mem::replace(&mut self.block, node.range());
                self.all(node);
                self.block = outer;
            }
            "function_signature" | "ambient_declaration" | "number" | "regex" | "jsx_closing_element" => {}
            _ => _ = self.all(node),
        }
    }

    fn call(&mut self, node: Node) -> Value {
        let function = node.field("function").or(node.field("constructor")).unwrap_or(node);
        let start = function.field("property").unwrap_or(function).start();
        let callee =
            if function.kind() == "import" { Value::Name("import".into(), start) } else { self.value(function) };
        self.field(node, "type_arguments");
        let arguments = node.field("arguments").map(|list| self.all(list)).unwrap_or_default();
        for argument in &arguments {
            if let (Some(Value::Text(title)), Value::Definition(callback)) = (arguments.first(), argument) {
                self.out.definitions[*callback].name.clone_from(title);
            }
        }
        let options =
            arguments.iter().filter_map(|value| if let Value::Record(all) = value { Some(all) } else { None });
        let keywords = options.flatten().cloned().collect();
        self.out.call(Call { callee, arguments, keywords, range: start..node.end(), ..Call::default() })
    }

    fn subscript(&mut self, node: Node) -> Value {
        let subject = self.field(node, "object");
        let Some(index) = node.field("index") else { return Value::Other };
        if index.kind() == "string" {
            return self.out.mention(subject.member(unquoted(index)), index.start());
        }
        let name = self.value(index);
        let is_position = index.text().len() == 1 || index.text().to_lowercase().contains("index");
        if !is_position && !index.is(&["number", "update_expression"]) {
            self.out.lookup(subject, &name);
        }
        Value::Other
    }
}

fn unquoted(node: Node<'_>) -> &str {
    node.text().trim_matches(['"', '\'', '`'])
}

fn bare(node: Node) -> Node {
    std::iter::successors(Some(node), |outer| outer.first().filter(|_| outer.is(TRANSPARENT))).last().unwrap_or(node)
}

/// A function's text may be sent to run where there is no runtime.
fn report() -> String {
    format!("typeof _diffmut_ === \"function\" && _diffmut_().on({SWITCH})")
}

/// After a block's directives, or around an expression.
fn spot(body: Node) -> Option<Spot> {
    if !body.is(&["statement_block", "program"]) {
        return Some(Spot::new(body.range(), format!("({}, (", report()), "))"));
    }
    let is_directive = |statement: &Node| {
        statement.kind() == "hash_bang_line"
            || statement.kind() == "expression_statement" && statement.first().is_some_and(|it| it.kind() == "string")
    };
    let first = body.children().into_iter().find(|statement| !is_directive(statement)).map(Node::start);
    let at = first.or((body.kind() != "program").then(|| body.end() - 1))?;
    Some(Spot::new(at..at, format!(";{}; ", report()), ""))
}
