//! Annotations that a library reads at run time, to check or convert values: models' fields, routes' and commands'
//! parameters. All others only speak to a type checker.

use std::collections::BTreeSet;

use super::shapes::{decorators, last_name, receiver};
use crate::syntax::Node;

const MODEL_LIBRARIES: &[&str] =
    &["pydantic", "sqlmodel", "msgspec", "ninja", "mashumaro", "dataclasses_json", "strawberry"];
const MODEL_ENDINGS: &[&str] =
    &["BaseModel", "RootModel", "SQLModel", "BaseSettings", "Struct", "Schema", "CamelModel"];
const PLAIN_BASES: &[&str] = &["object", "Protocol", "Generic", "ABC", "TypedDict", "NamedTuple", "Enum", "Exception"];
/// A dataclass treats a field of these types otherwise.
const PSEUDO_FIELDS: &[&str] = &["ClassVar", "InitVar", "KW_ONLY"];
const CONVERTING: &[&str] = &["validate_call", "validate_arguments", "beartype", "typechecked"];
const ENTRIES: &[&str] =
    &["get", "post", "put", "patch", "delete", "api_route", "websocket", "command", "callback", "tool"];
const ENTRY_LIBRARIES: &[&str] = &["fastapi", "typer", "ninja", "litestar", "cyclopts", "FastMCP"];
/// These have decorators of the same names, and ignore annotations.
const OTHER_LIBRARIES: &[&str] = &["flask", "click", "quart", "sanic", "bottle", "aiohttp"];
const MARKERS: &[&str] = &["Depends", "Security", "Query", "Header", "Cookie", "Body", "Form"];

/// Whether the `type` node of a field, a parameter or a result is read at run time.
pub(super) fn acts(annotation: Node) -> bool {
    let Some(owner) = annotation.parent() else { return false };
    match owner.kind() {
        "assignment" => class_of(owner).is_some_and(|class| is_field(annotation, class)),
        "typed_parameter" | "typed_default_parameter" => owner.parent().and_then(Node::parent).is_some_and(converts),
        // FastAPI filters a result by its model.
        "function_definition" => names_model(annotation) && mentions(owner, &["fastapi"]) && converts(owner),
        _ => false,
    }
}

fn class_of(field: Node) -> Option<Node> {
    field.within(&["expression_statement"])?.within(&["block"])?.within(&["class_definition"])
}

fn mentions(node: Node, libraries: &[&str]) -> bool {
    let imports = node.lineage().last().map(Node::children).unwrap_or_default();
    let mut imports = imports.into_iter().filter(|statement| statement.kind().starts_with("import"));
    imports.any(|import| libraries.iter().any(|library| import.text().contains(library)))
}

fn is_field(annotation: Node, class: Node) -> bool {
    let kind = last_name(annotation);
    match decorators(class).iter().any(|name| ["dataclass", "define", "frozen"].contains(name)) {
        true => PSEUDO_FIELDS.contains(&kind) || mentions(class, &["pydantic.dataclasses", "dataclasses_json"]),
        false => kind == "Mapped" || kind != "ClassVar" && is_model(class, 0),
    }
}

fn is_model(class: Node, depth: usize) -> bool {
    let bases = class.field("superclasses").map(Node::children).unwrap_or_default();
    bases.into_iter().map(last_name).filter(|base| !base.is_empty() && !PLAIN_BASES.contains(base)).any(|base| {
        let siblings = class.lineage().last().map(Node::children).unwrap_or_default();
        let mut earlier = siblings.into_iter().map(|statement| statement.field("definition").unwrap_or(statement));
        match earlier.find(|other| other.field_text("name") == base && other.end() <= class.start()) {
            Some(parent) if parent.kind() == "class_definition" => depth < 20 && is_model(parent, depth + 1),
            _ => MODEL_ENDINGS.iter().any(|ending| base.ends_with(ending)) || mentions(class, MODEL_LIBRARIES),
        }
    })
}

fn converts(function: Node) -> bool {
    let all = function.within(&["decorated_definition"]).map(Node::children).unwrap_or_default();
    let is_entry = |decorator: &Node| {
        let owner = decorator.first().and_then(receiver).map_or("", last_name);
        let by_habit = || (owner.contains("router") || owner == "app") && !mentions(function, OTHER_LIBRARIES);
        ENTRIES.contains(&last_name(*decorator)) && (mentions(function, ENTRY_LIBRARIES) || by_habit())
    };
    let parameters = function.field_text("parameters");
    let is_marked =
        || parameters.contains("typer.") || MARKERS.iter().any(|name| parameters.contains(&format!("{name}(")));
    let is_run = || function.source.text.contains(&format!("typer.run({})", function.field_text("name")));
    all.iter().any(|decorator| CONVERTING.contains(&last_name(*decorator)) || is_entry(decorator))
        || parameters[1..].contains('(') && is_marked() && mentions(function, ENTRY_LIBRARIES)
        || function.within(&["module"]).is_some() && is_run()
}

fn names_model(annotation: Node) -> bool {
    canonical(annotation).split(|letter: char| !letter.is_alphanumeric()).any(|name| {
        name.starts_with(char::is_uppercase) && !["Any", "None"].contains(&name) && !name.ends_with("Response")
    })
}

/// The same for all spellings of one type, without the metadata of `Annotated`.
pub(super) fn canonical(node: Node) -> String {
    alternatives(node).into_iter().collect::<Vec<_>>().join("|")
}

fn alternatives(node: Node) -> BTreeSet<String> {
    let children = node.children();
    let arguments = || match node.kind() {
        "generic_type" => children.last().map(|list| list.children()).unwrap_or_default(),
        _ => children[1..].to_vec(),
    };
    let all_of = |nodes: Vec<Node>| nodes.into_iter().flat_map(alternatives).collect::<BTreeSet<_>>();
    match (node.kind(), last_name(node)) {
        ("type" | "parenthesized_expression" | "union_type" | "binary_operator", _) => all_of(children.clone()),
        ("generic_type" | "subscript", "Union") => all_of(arguments()),
        ("generic_type" | "subscript", "Optional") => all_of(arguments()).into_iter().chain(["None".into()]).collect(),
        ("generic_type" | "subscript", "Annotated") => all_of(arguments().into_iter().take(1).collect()),
        ("generic_type" | "subscript", "Literal") => {
            arguments().iter().map(|value| value.text().replace('\'', "\"")).collect()
        }
        ("generic_type" | "subscript", name) => {
            let inside: Vec<_> = arguments().into_iter().map(canonical).collect();
            [format!("{}[{}]", modern(name), inside.join(","))].into()
        }
        ("identifier" | "attribute", name) => [modern(name)].into(),
        _ => node.text().trim_matches(['"', '\'']).split('|').map(|name| name.split_whitespace().collect()).collect(),
    }
}

fn modern(name: &str) -> String {
    if ["List", "Dict", "Set", "FrozenSet", "Tuple", "Type"].contains(&name) {
        name.to_lowercase()
    } else {
        name.into()
    }
}
