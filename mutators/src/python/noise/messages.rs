//! The wording of errors, warnings and help. Raising or warning at all is still mutated, and so is `print`.

use super::telemetry::logging;
use crate::python::shapes::{argument_of, calls, enclosing_function, is_text, last_name, receiver};
use crate::syntax::Node;

const PROSE_KEYWORDS: &[&str] =
    &["help", "short_help", "help_text", "epilog", "metavar", "verbose_name", "verbose_name_plural", "stacklevel"];
/// These are prose in the declaration of a command, a route or a field.
const DESCRIBING: &[&str] = &["description", "summary", "title", "tags", "example", "examples", "response_description"];
/// These hold data as often as prose.
const TEXT_KEYWORDS: &[&str] = &["usage", "doc"];
/// In a call that is raised, these say what happens next, or are read by a program.
const DATA_KEYWORDS: &[&str] = &["code", "error_code", "location", "url"];

pub(super) fn message(node: Node) -> bool {
    match node.kind() {
        "keyword_argument" => {
            let keyword = node.field_text("name");
            let describes_parser = DESCRIBING.contains(&keyword) && argument_of(node).is_some_and(declares_interface);
            let is_prose = |value| is_complaint(value) || (is_text(value) && TEXT_KEYWORDS.contains(&keyword));
            PROSE_KEYWORDS.contains(&keyword) || describes_parser || node.field("value").is_some_and(is_prose)
        }
        "assignment" | "augmented_assignment" => {
            node.field("right").is_some_and(is_text) && only_complained_with(node.field_text("left"), node)
        }
        _ => is_complaint(node),
    }
}

fn declares_interface(call: Node) -> bool {
    let parsers = ["ArgumentParser", "add_parser", "add_subparsers", "add_argument_group"];
    let schemas = ["Field", "FastAPI", "APIRouter", "include_router", "Query", "Path", "Body", "Header"];
    calls(call, &parsers) || calls(call, &schemas) || call.within(&["decorator"]).is_some()
}

fn is_complaint(node: Node) -> bool {
    let is_data = || node.parent().is_some_and(|parent| DATA_KEYWORDS.contains(&parent.field_text("name")));
    is_text(node) && argument_of(node).is_some_and(complains) && !is_data()
}

fn complains(call: Node) -> bool {
    let name = last_name(call);
    let names_error = ["Error", "Exception", "Warning"].iter().any(|ending| name.ends_with(ending));
    let gives_up = match (receiver(call).map_or("", last_name), name) {
        ("sys", "exit") | ("ctx" | "self", "fail") | (_, "warn") => true,
        (receiver, name) => receiver.ends_with("parser") && name == "error",
    };
    call.within(&["raise_statement"]).is_some() || names_error || gives_up
}

/// Whether the function uses a variable, and only as the text of an error or a log.
fn only_complained_with(name: &str, assignment: Node) -> bool {
    let Some(function) = enclosing_function(assignment) else { return false };
    let (mut complaints, mut other_uses) = (0, 0);
    function.walk(&mut |node| {
        let assigned = || node.within(&["assignment", "augmented_assignment"]).is_some_and(|a| a.first() == Some(node));
        if node.kind() == "identifier" && node.text() == name && !assigned() {
            let is_reported = argument_of(node).is_some_and(|call| complains(call) || logging(call));
            *if is_reported { &mut complaints } else { &mut other_uses } += 1;
        }
        node.text().contains(name)
    });
    complaints > 0 && other_uses == 0
}
