//! Reads Python into a skeleton.

use std::ops::Range;

use super::builder::Builder;
use super::{Call, Definition, Kind, Skeleton, Spot, Value};
use crate::analysis::Unreadable;
use crate::placement::SWITCH;
use crate::python::parse::mended;
use crate::syntax::Node;

/// Decorators that hand a function's source to another compiler.
const COMPILERS: &[&str] = &["jit", "vectorize", "script", "kernel"];

pub(super) fn read(bytes: &[u8]) -> Result<Skeleton, Unreadable> {
    let (source, tree) = mended(bytes)?;
    let mut reader = Reader { out: Builder::new(&source), globals: Vec::new() };
    reader.all(Node::root(&tree, &source));
    Ok(reader.out.finish(source))
}

struct Reader {
    out: Builder,
    /// Each name that a function declares `global` or `nonlocal`.
    globals: Vec<(usize, String)>,
}

impl Reader {
    fn all(&mut self, node: Node) -> Vec<Value> {
        node.children().into_iter().map(|child| self.value(child)).collect()
    }

    fn field(&mut self, node: Node, name: &str) -> Value {
        node.field(name).map(|child| self.value(child)).unwrap_or_default()
    }

    fn value(&mut self, node: Node) -> Value {
        match node.kind() {
            "identifier" => self.out.mention(Value::Name(node.text().into(), node.start()), node.start()),
            "attribute" => {
                let name = node.field("attribute").unwrap_or(node);
                let value = self.field(node, "object").member(name.text());
                self.out.mention(value, name.start())
            }
            "dotted_name" => {
                let names = node.children();
                let first = self.value(names[0]);
                names[1..].iter().fold(first, |base, name| self.out.mention(base.member(name.text()), name.start()))
            }
            "call" => self.call(node),
            "string" => self.string(node),
            "concatenated_string" => Value::Joined(self.all(node)),
            "binary_operator" => Value::Joined(self.all(node)),
            "list" | "tuple" | "set" | "expression_list" => Value::List(self.all(node)),
            "await" | "parenthesized_expression" | "list_splat" | "type" => self.all(node).pop().unwrap_or_default(),
            "lambda" => Value::Definition(self.function(node)),
            _ => {
                self.statement(node);
                Value::Other
            }
        }
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "function_definition" | "class_definition" => _ = self.definition(node),
            "decorated_definition" => self.decorated(node),
            "import_statement" | "import_from_statement" => self.import(node),
            "assignment" | "augmented_assignment" => _ = self.assignment(node),
            "expression_statement" if is_docstring(node) => {}
            "expression_statement" => self.all(node).iter().for_each(|value| self.out.discard(value)),
            "return_statement" => self.all(node).into_iter().for_each(|value| self.out.returns(value)),
            "global_statement" | "nonlocal_statement" => {
                self.globals.extend(node.children().iter().map(|name| (self.out.scope(), name.text().into())));
            }
            "if_statement" | "elif_clause" => self.condition(node),
            "match_statement" => self.cases(node),
            "integer" | "float" | "true" | "false" | "none" | "future_import_statement" => {}
            _ => _ = self.all(node),
        }
    }

    fn call(&mut self, node: Node) -> Value {
        let function = node.field("function").unwrap_or(node);
        let start = function.field("attribute").unwrap_or(function).start();
        let mut call = Call { callee: self.field(node, "function"), range: start..node.end(), ..Call::default() };
        let list = node.field("arguments");
        let arguments = list.map(|list| if list.is(&["argument_list"]) { list.children() } else { vec![list] });
        for argument in arguments.unwrap_or_default() {
            match argument.kind() {
                "keyword_argument" => {
                    call.keywords.push((argument.field_text("name").into(), self.field(argument, "value")));
                }
                _ => call.arguments.push(self.value(argument)),
            }
        }
        match (call.name(), &call.arguments[..]) {
            ("getattr", [_, Value::Text(_), ..]) => {}
            ("getattr", [subject, name, ..]) => self.out.lookup(subject.clone(), name),
            ("getmembers" | "dir" | "vars" | "Fire", [subject, ..]) => self.out.lookup(subject.clone(), &Value::Other),
            ("methodcaller" | "attrgetter", [name, ..]) => self.out.lookup(Value::Other, name),
            _ => {}
        }
        self.out.call(call)
    }

    fn string(&mut self, node: Node) -> Value {
        let mut parts = Vec::new();
        for part in node.children() {
            match part.kind() {
                "string_content" => parts.push(self.out.text(part.text(), part.start())),
                "interpolation" => parts.extend(self.all(part).into_iter().take(1)),
                _ => {}
            }
        }
        match &parts[..] {
            [] => Value::Text(String::new()),
            [Value::Text(_)] => parts.remove(0),
            _ => Value::Joined(parts),
        }
    }

    fn sight(&self) -> Range<usize> {
        self.out.definitions[self.out.scope()].range.clone()
    }

    fn assignment(&mut self, node: Node) -> Value {
        self.field(node, "type");
        let value = match node.field("right") {
            Some(chained) if chained.kind() == "assignment" => self.assignment(chained),
            _ => self.field(node, "right"),
        };
        let Some(target) = node.field("left") else { return value };
        if target.kind() != "identifier" {
            self.value(target);
        } else if !self.globals.iter().any(|(scope, name)| *scope == self.out.scope() && name == target.text()) {
            self.out.bind(Kind::Variable, target.text(), target.range(), self.sight(), value.clone());
        }
        value
    }

    fn import(&mut self, node: Node) {
        let from = node.field("module_name");
        let module = |name: &str| Value::Module(name.split_whitespace().collect());
        for item in node.children().into_iter().filter(|&item| Some(item) != from) {
            let (path, alias) = (item.field("name").unwrap_or(item).text(), item.field("alias").map(Node::text));
            let top = path.split('.').next().unwrap_or(path);
            let value = match from {
                Some(from) if path == "*" => module(from.text()),
                Some(from) => module(from.text()).member(path),
                None if alias.is_some() || top == path => module(path),
                None => {
                    // `import a.b` loads `a.b`, and names `a`.
                    self.out.bind(Kind::Import, "", item.range(), 0..0, module(path));
                    module(top)
                }
            };
            let import = self.out.bind(Kind::Import, alias.unwrap_or(top), item.range(), self.sight(), value);
            self.out.definitions[import].public = from.is_some();
        }
    }

    fn decorated(&mut self, node: Node) {
        let written: Vec<_> = node.children().into_iter().filter(|child| child.kind() == "decorator").collect();
        let read = |decorator: &Node| {
            let value = self.all(*decorator).pop().unwrap_or_default();
            self.out.decorator(value, decorator.range())
        };
        let decorators: Vec<_> = written.iter().map(read).collect();
        let Some(definition) = node.field("definition").map(|inner| self.definition(inner)) else { return };
        let is_compiled = |&call: &usize| COMPILERS.iter().any(|end| self.out.calls[call].name().ends_with(end));
        if decorators.iter().any(is_compiled) {
            self.out.definitions[definition..].iter_mut().for_each(|inner| inner.spot = None);
        }
        self.out.definitions[definition].range.start = node.start();
        self.out.decorate(definition, decorators);
    }

    fn open(&mut self, kind: Kind, node: Node) -> usize {
        let name = node.field("name");
        self.out.define(Definition {
            kind,
            name: name.map_or("", Node::text).into(),
            range: node.range(),
            header: name.map_or(node.start()..node.start() + "lambda".len(), Node::range),
            visible: if name.is_some() { self.sight() } else { 0..0 },
            anonymous: name.is_none(),
            public: name.is_some_and(|name| !name.text().starts_with('_')),
            ..Definition::default()
        })
    }

    fn definition(&mut self, node: Node) -> usize {
        if node.kind() == "function_definition" {
            return self.function(node);
        }
        let class = self.open(Kind::Type, node);
        let outer = std::mem::replace(&mut self.out.owner, class);
        for base in node.field("superclasses").map(Node::children).unwrap_or_default() {
            // The value of `metaclass=…`, and the `Base` of `Base[T]`.
            let value = self.value(base.field("value").unwrap_or(base));
            self.field(base, "subscript");
            self.out.definitions[class].values.push(value);
        }
        self.field(node, "body");
        self.out.owner = outer;
        class
    }

    fn function(&mut self, node: Node) -> usize {
        let function = self.open(Kind::Function, node);
        let outer = std::mem::replace(&mut self.out.owner, function);
        let body = node.field("body").unwrap_or(node);
        for parameter in node.field("parameters").map(Node::children).unwrap_or_default() {
            let annotation = self.field(parameter, "type");
            self.field(parameter, "value");
            let name = std::iter::successors(Some(parameter), |outer| outer.first()).find(|n| n.is(&["identifier"]));
            if let Some(name) = name {
                self.out.bind(Kind::Parameter, name.text(), name.range(), body.range(), annotation);
            }
        }
        self.field(node, "return_type");
        let first = self.out.definitions.len();
        let result = self.field(node, "body");
        // A function's names are seen in its body, and not in its defaults.
        let inner = self.out.definitions[first..].iter_mut().filter(|inner| inner.parent == function);
        inner.filter(|inner| !inner.visible.is_empty()).for_each(|inner| inner.visible = body.range());
        let definition = &mut self.out.definitions[function];
        if node.kind() == "lambda" {
            definition.values.push(result);
            definition.spot = Some(around(body));
        } else {
            definition.abstracted = body.children().into_iter().all(is_placeholder);
            definition.spot = spot(body);
        }
        self.out.owner = outer;
        function
    }

    fn condition(&mut self, node: Node) {
        let (condition, body) = (node.field("condition"), node.field("consequence"));
        let test = condition.filter(|test| test.kind() == "comparison_operator");
        let sides = test.filter(|test| test.field_text("operators") == "==").map(|test| self.all(test));
        match (sides.as_deref(), condition.zip(body)) {
            (Some([subject, Value::Text(label)] | [Value::Text(label), subject]), Some((condition, body))) => {
                self.branch(label, condition, body, subject.clone());
            }
            _ => {
                condition.filter(|_| sides.is_none()).map(|condition| self.value(condition));
                self.field(node, "consequence");
            }
        }
        let rest = node.children().into_iter().filter(|child| child.is(&["elif_clause", "else_clause"]));
        rest.for_each(|clause| self.statement(clause));
    }

    fn cases(&mut self, node: Node) {
        let mut subject = Value::Other;
        for part in node.children().into_iter().filter(|part| part.kind() != "block") {
            subject = self.value(part);
        }
        for case in node.field("body").map(Node::children).unwrap_or_default() {
            let parts = case.children();
            let literal = parts.first().and_then(|pattern| pattern.first()).filter(|inner| inner.kind() == "string");
            match (literal.map(|literal| self.value(literal)), &parts[..]) {
                (Some(Value::Text(label)), [pattern, body]) => self.branch(&label, *pattern, *body, subject.clone()),
                _ => _ = self.all(case),
            }
        }
    }

    fn branch(&mut self, label: &str, header: Node, body: Node, subject: Value) {
        let branch = self.out.branch(label, header.range(), header.start()..body.end(), subject);
        self.out.definitions[branch].spot = spot(body);
        let outer = std::mem::replace(&mut self.out.owner, branch);
        self.all(body);
        self.out.owner = outer;
    }
}

fn is_docstring(statement: Node) -> bool {
    let is_plain_string =
        |inner: Node| inner.is(&["string", "concatenated_string"]) && !inner.holds(&["interpolation"]);
    statement.kind() == "expression_statement" && matches!(statement.children()[..], [only] if is_plain_string(only))
}

fn is_placeholder(statement: Node) -> bool {
    let text = statement.text();
    is_docstring(statement) || text == "pass" || text == "..." || text.starts_with("raise NotImplementedError")
}

fn report() -> String {
    format!("_diffmut_[{SWITCH}]")
}

fn around(expression: Node) -> Spot {
    Spot::new(expression.range(), format!("({} or (", report()), "))")
}

/// No line may be added, and a compound statement cannot follow a `;`.
fn spot(block: Node) -> Option<Spot> {
    block.children().into_iter().find_map(|first| match first.kind() {
        _ if is_docstring(first) => Some(Spot::new(first.end()..first.end(), format!("; {}", report()), "")),
        "function_definition" | "class_definition" | "decorated_definition" => None,
        "if_statement" | "while_statement" => first.field("condition").map(around),
        "for_statement" => first.field("right").map(around),
        "match_statement" => first.field("subject").filter(|subject| subject.kind() != "list_splat").map(around),
        "try_statement" | "with_statement" => spot(first.field("body")?),
        _ => Some(Spot::new(first.start()..first.start(), format!("{}; ", report()), "")),
    })
}
