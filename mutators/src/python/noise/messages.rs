//! The wording of errors, warnings and help. Raising or warning at all is still mutated, and so is `print`.

use crate::python::shapes::{argument_of, calls, enclosing_function, is_text, last_name};
use crate::syntax::Node;

const PROSE_KEYWORDS: &[&str] =
    &["help", "short_help", "help_text", "epilog", "usage", "metavar", "verbose_name", "stacklevel", "doc"];

pub(super) fn message(node: Node) -> bool {
    match node.kind() {
        "keyword_argument" => {
            let keyword = node.field_text("name");
            let describes_parser = keyword == "description" && argument_of(node).is_some_and(declares_interface);
            PROSE_KEYWORDS.contains(&keyword) || describes_parser || node.field("value").is_some_and(is_complaint)
        }
        "assignment" | "augmented_assignment" => {
            node.field("right").is_some_and(is_text) && only_complained_with(node.field_text("left"), node)
        }
        _ => is_complaint(node),
    }
}

fn declares_interface(call: Node) -> bool {
    calls(call, &["ArgumentParser", "add_parser", "add_subparsers", "add_argument_group", "Field"])
}

fn is_complaint(node: Node) -> bool {
    is_text(node) && argument_of(node).is_some_and(complains)
}

fn complains(call: Node) -> bool {
    let name = last_name(call);
    let names_error = ["Error", "Exception", "Warning"].iter().any(|ending| name.ends_with(ending));
    call.within(&["raise_statement"]).is_some() || names_error || name == "warn"
}

/// Whether the function uses a variable, and only as the text of an error.
fn only_complained_with(name: &str, assignment: Node) -> bool {
    let Some(function) = enclosing_function(assignment) else { return false };
    let (mut complaints, mut other_uses) = (0, 0);
    function.walk(&mut |node| {
        let assigned = || node.within(&["assignment", "augmented_assignment"]).is_some_and(|a| a.first() == Some(node));
        if node.kind() == "identifier" && node.text() == name && !assigned() {
            *if argument_of(node).is_some_and(complains) { &mut complaints } else { &mut other_uses } += 1;
        }
        node.text().contains(name)
    });
    complaints > 0 && other_uses == 0
}
