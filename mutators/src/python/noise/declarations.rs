//! Code that declares and does not compute: imports, export lists, versions, types and the main guard.

use crate::conventions::{claims_unreachable, labels_release};
use crate::python::shapes::{
    argument_of, body, calls, decorators, enclosing_function, is_docstring, last_name, receiver, unparenthesized,
};
use crate::syntax::Node;

const IMPORTS: &[&str] = &["import_statement", "import_from_statement", "future_import_statement"];
const METADATA: &[&str] = &[
    "__author__",
    "__email__",
    "__license__",
    "__copyright__",
    "__url__",
    "__title__",
    "__credits__",
    "__maintainer__",
    "__status__",
    "__summary__",
    "__description__",
    "__uri__",
    "__author_email__",
];
const PYTHON_VERSIONS: &[&str] = &["sys.version_info", "sys.hexversion", "platform.python_version"];
const TYPE_FACTORIES: &[&str] = &["TypeVar", "ParamSpec", "TypeVarTuple", "NewType", "TypeAliasType"];
const TYPE_FORMS: &[&str] = &[
    "Union", "Optional", "Literal", "Callable", "Tuple", "List", "Dict", "Set", "Type", "Sequence", "Mapping",
    "Iterable", "Iterator", "tuple", "list", "dict", "set", "type",
];

fn assigned_name(node: Node<'_>) -> &str {
    if node.is(&["assignment", "augmented_assignment"]) { node.field_text("left") } else { "" }
}

/// An import, or the fallback for one that fails.
pub(super) fn import(node: Node) -> bool {
    let only_imports = |attempt| body(attempt).iter().any(|statement| statement.is(IMPORTS));
    let catches_failure = || matches!(node.field_text("value"), "ImportError" | "ModuleNotFoundError");
    let is_fallback = node.kind() == "except_clause" && catches_failure() && node.parent().is_some_and(only_imports);
    node.is(IMPORTS) || assigned_name(node) == "__lazy_modules__" || is_fallback
}

pub(super) fn export_list(node: Node) -> bool {
    let declares = |node: Node| matches!(assigned_name(node), "__all__" | "__slots__");
    let extends = || node.text().starts_with("__all__.");
    node.kind() == "expression_statement" && (node.first().is_some_and(declares) || extends())
}

pub(super) fn version(node: Node) -> bool {
    let name = assigned_name(node);
    let names_version = matches!(name, "__version__" | "__version_info__" | "__build__" | "VERSION" | "version_tuple")
        || labels_release(name, node.field_text("right"));
    let is_constant = || enclosing_function(node).is_none();
    let asks = |side: &Node| PYTHON_VERSIONS.iter().any(|name| side.text().contains(name));
    let checks_version = || node.children().iter().any(asks);
    ((names_version || METADATA.contains(&name)) && is_constant())
        || (node.kind() == "comparison_operator" && checks_version())
        || serves_version(node)
}

/// A module's `__getattr__` that gives nothing but its `__version__`.
fn serves_version(function: Node) -> bool {
    let is_version = |test: Node| test.kind() == "comparison_operator" && test.text().contains("__version__");
    let serves =
        |branch: &Node| branch.field("condition").is_some_and(is_version) && branch.field("alternative").is_none();
    function.field_text("name") == "__getattr__"
        && !function.field_text("parameters").contains("self")
        && matches!(&body(function)[..], [branch, last] if serves(branch) && last.kind() == "raise_statement")
}

/// The value of a member of an enumeration that only counts its members, from 0 or 1.
pub(super) fn numbering(node: Node) -> bool {
    let class = || node.within(&["assignment"])?.parent()?.within(&["block"])?.within(&["class_definition"]);
    let Some(class) = (node.kind() == "integer").then(class).flatten() else { return false };
    let members = body(class).into_iter().filter_map(|statement| statement.first()?.field("right"));
    let values: Vec<_> = members.map(|value| value.text().parse::<usize>().ok()).collect();
    let counts_from = |first: usize| values.iter().zip(first..).all(|(value, place)| *value == Some(place));
    class.field_text("superclasses").contains("Enum") && values.len() > 2 && (counts_from(0) || counts_from(1))
}

/// The last condition of a chain whose `else` cannot be reached is always true.
pub(super) fn assertion(node: Node) -> bool {
    let is_last_resort = |clause: Node| {
        let clauses = clause.within(&["if_statement"]).map(Node::children).unwrap_or_default();
        let gives_up = |rest| matches!(&body(rest)[..], [only] if claims_unreachable(only.text()));
        matches!(clauses[..], [.., last, rest] if last == clause && rest.kind() == "else_clause" && gives_up(rest))
    };
    let tested_by = node.within(&["elif_clause"]).filter(|clause| clause.field("condition") == Some(node));
    node.kind() == "assert_statement"
        || (node.kind() == "raise_statement" && node.within(&["block"]).is_some_and(is_dead_end))
        || tested_by.is_some_and(is_last_resort)
}

fn is_dead_end(block: Node) -> bool {
    block.within(&["else_clause"]).is_some() && claims_unreachable(block.text())
}

pub(super) fn type_only(node: Node) -> bool {
    let is_flag = |node| last_name(unparenthesized(node)) == "TYPE_CHECKING" && !node.is(&["call"]);
    match node.kind() {
        "type_alias_statement" => node.field("left").is_some_and(|name| !name.text().starts_with('(')),
        "identifier" | "attribute" if is_flag(node) => true,
        "not_operator" => node.first().is_some_and(is_flag),
        "block" => {
            let guarded = node.within(&["if_statement"]).and_then(|branch| branch.field("condition"));
            guarded.is_some_and(is_flag) || is_stub(node)
        }
        "assignment" => assigned_name(node) == "TYPE_CHECKING" || is_alias(node),
        "parameters" => node.parent().is_some_and(only_declares),
        _ => argument_of(node).is_some_and(|call| is_typings_cast(call) && is_first_argument(node, call)),
    }
}

/// SQLAlchemy's and ctypes' take the value first.
fn is_typings_cast(call: Node) -> bool {
    let from_typing = |module: Node| matches!(module.text(), "t" | "tp" | "typing" | "_t" | "typing_extensions");
    let computes = |node: Node| node.kind() == "call" || matches!(node.field_text("operator"), "+" | "-" | "*" | "/");
    let first = || call.field("arguments").and_then(Node::first);
    calls(call, &["cast"]) && receiver(call).is_none_or(from_typing) && first().is_some_and(|kind| !kind.any(&computes))
}

/// An overload, or a method of a protocol or an abstract class: nothing reads its defaults.
fn only_declares(function: Node) -> bool {
    let shapes = |name: &&str| ["overload", "abstractmethod", "classmethod", "staticmethod"].contains(name);
    let is_empty = |statement: Node| is_docstring(statement) || matches!(statement.text(), "..." | "pass");
    let abstains = || function.field("body").is_some_and(is_stub);
    (body(function).into_iter().all(is_empty) || abstains()) && decorators(function).iter().all(shapes)
}

fn is_first_argument(node: Node, call: Node) -> bool {
    call.field("arguments").and_then(Node::first) == Some(node)
}

fn is_alias(assignment: Node) -> bool {
    let Some(value) = assignment.field("right").map(unparenthesized) else { return false };
    let declared = assignment.field("type").is_some_and(|annotation| last_name(annotation) == "TypeAlias");
    declared || calls(value, TYPE_FACTORIES) || (is_type(value) && enclosing_function(assignment).is_none())
}

fn is_type(node: Node) -> bool {
    match node.kind() {
        "subscript" => TYPE_FORMS.contains(&last_name(node)),
        "binary_operator" if node.field_text("operator") == "|" => node
            .children()
            .into_iter()
            .any(|side| matches!(side.text(), "None" | "str" | "int" | "float" | "bytes" | "bool") || is_type(side)),
        _ => false,
    }
}

/// The body of a method that only says that a subclass must write it.
fn is_stub(block: Node) -> bool {
    let abstains = |statement: &Node| {
        statement.kind() == "raise_statement" && statement.first().map(last_name) == Some("NotImplementedError")
    };
    let parameters = || block.within(&["function_definition"]).map_or("", |function| function.field_text("parameters"));
    let is_method = || parameters().contains("self") || parameters().starts_with("(cls");
    block.text().contains("NotImplementedError")
        && block.children().iter().all(|statement| is_docstring(*statement) || abstains(statement))
        && is_method()
}

/// The test itself, and the calls under it. Logic under the guard is still mutated.
pub(super) fn main_guard(node: Node) -> bool {
    let is_guard =
        |test: Node| test.text().replace('\'', "\"").split_whitespace().eq(["__name__", "==", "\"__main__\""]);
    let guarded = || node.within(&["block"])?.within(&["if_statement"])?.field("condition");
    match node.kind() {
        "comparison_operator" => is_guard(node),
        "expression_statement" | "raise_statement" => guarded().is_some_and(is_guard),
        _ => false,
    }
}
