//! The wording of errors, warnings and help, and looks. Throwing at all is still mutated, and so is an error's code.

use crate::javascript::shapes::{
    CALLS, CLASSES, argument_of, arguments, bare, binding, bound_name, callee, calls, enclosing_function, is_text,
    last_name, root, user,
};
use crate::syntax::Node;

const PROSE_KEYS: &[&str] =
    &["message", "errorMessage", "description", "describe", "help", "usage", "displayName", "hint"];
const DESCRIBING: &[&str] =
    &["describe", "description", "summary", "usage", "epilog", "epilogue", "example", "addHelpText", "Symbol"];
const STYLE_SHEETS: &[&str] = &["styled", "css", "keyframes", "makeStyles", "createGlobalStyle", "StyleSheet"];
const SHAPES: &[&str] = &["svg", "g", "path", "circle", "rect", "line", "polygon", "polyline", "ellipse"];
const STYLES: &[&str] = &["className", "class", "style", "sx", "css", "tw", "width", "height"];

pub(super) fn message(node: Node) -> bool {
    if let Some((name, value)) = binding(node) {
        let is_prose = PROSE_KEYS.contains(&bound_name(value)) && node.kind() != "variable_declarator";
        return is_text(value) && (is_prose || only_complained_with(name.text(), node));
    }
    if node.kind() == "augmented_assignment_expression" {
        return node.field("right").is_some_and(is_text) && only_complained_with(node.field_text("left"), node);
    }
    is_text(node) && argument_of(node).is_some_and(|call| (complains(call) && !is_code(node)) || describes(call, node))
}

/// `'ERR_NOT_FOUND'` is read by a program.
fn is_code(text: Node) -> bool {
    let is_shouted =
        |word: &str| word.len() > 1 && word.chars().all(|c| c.is_ascii_uppercase() || c.is_numeric() || c == '_');
    bare(text).kind() == "string" && text.first().is_some_and(|word| is_shouted(word.text()))
}

fn complains(call: Node) -> bool {
    let names_error = |name: &str| ["Error", "Exception", "Warning"].iter().any(|ending| name.ends_with(ending));
    let builds_error = || {
        let class = call.lineage().find(|outer| outer.is(CLASSES));
        class.is_some_and(|class| {
            class.children().iter().any(|part| part.kind() == "class_heritage" && names_error(part.text()))
        })
    };
    user(call).is_some_and(|user| user.kind() == "throw_statement")
        || names_error(last_name(call))
        || calls(call, &["warn", "warnOnce", "deprecate", "fail"])
        || (calls(call, &["super"]) && builds_error())
}

/// The help of a command, an option or a schema.
fn describes(call: Node, text: Node) -> bool {
    let is_second = || arguments(call).get(1) == Some(&text);
    calls(call, DESCRIBING)
        || (calls(call, &["option", "requiredOption", "argument", "command", "Option"]) && is_second())
}

/// Whether the function uses a variable, and only as the text of an error.
fn only_complained_with(name: &str, assignment: Node) -> bool {
    let Some(function) = enclosing_function(assignment) else { return false };
    let (mut complaints, mut other_uses) = (0, 0);
    function.walk(&mut |node| {
        let is_assigned = || {
            node.parent().is_some_and(|it| {
                it.first() == Some(node)
                    && (it.kind().ends_with("assignment_expression") || it.kind() == "variable_declarator")
            })
        };
        if node.is(&["identifier", "shorthand_property_identifier"]) && node.text() == name && !is_assigned() {
            *if argument_of(node).is_some_and(complains) { &mut complaints } else { &mut other_uses } += 1;
        }
        node.text().contains(name)
    });
    complaints > 0 && other_uses == 0
}

/// Classes and styles in JSX, and style sheets.
pub(in crate::javascript) fn styling(node: Node) -> bool {
    let is_sheet = || callee(node).is_some_and(|maker| STYLE_SHEETS.contains(&root(maker).text()));
    match node.kind() {
        "jsx_attribute" => {
            // A shape's computed attributes may be a chart's whole logic.
            let is_drawn = node.parent().is_some_and(|tag| SHAPES.contains(&tag.field_text("name")))
                && !node.holds(&["identifier"]);
            is_drawn || node.first().is_some_and(|name| STYLES.contains(&name.text()))
        }
        _ => node.is(CALLS) && is_sheet(),
    }
}
