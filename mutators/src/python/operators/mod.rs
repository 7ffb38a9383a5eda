//! The table of Python's operators, and the walk that offers them the changed code.

mod branches;
mod constants;
mod logic;
mod statements;
mod swaps;
mod undo;
mod values;

use super::effects::lingers;
use super::shapes::{DEFINITIONS, SUITES, header};
use crate::changes::Changes;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::placement::{Place, Watch, contains};
use crate::syntax::Node;
use crate::undoing::additions;

type Propose = fn(Node) -> Option<Vec<Candidate>>;

/// Each operator, with the node kinds that it looks at.
const OPERATORS: &[(&[&str], Propose)] = &[
    (&["comparison_operator"], swaps::comparison),
    (&["binary_operator"], swaps::arithmetic),
    (&["augmented_assignment"], swaps::update),
    (&["call"], swaps::paired_call),
    (&["boolean_operator"], logic::chain),
    (&["not_operator", "unary_operator"], logic::negation),
    (&["true", "false"], constants::boolean),
    (&["integer", "float"], constants::number),
    (&["return_statement", "lambda", "yield"], values::returned),
    (&["assignment", "named_expression"], values::assigned),
    (&["if_statement", "elif_clause", "conditional_expression", "if_clause"], branches::condition),
    (&["while_statement", "for_statement"], branches::skipped_loop),
    (&["case_clause"], branches::case),
    (&["except_clause"], branches::handler),
    (statements::DROPPABLE, statements::dropped),
    (&["decorator"], statements::decorator),
    (&["with_item"], statements::context),
    (&["await"], statements::awaited),
];

pub(super) fn candidates(old: Option<&Parsed>, new: &Parsed, changes: &Changes) -> Vec<Candidate> {
    let mut found = Vec::new();
    for unit in &changes.units {
        let is_statement = |node: &Node| node.within(&["block", "module"]).is_some() || is_clause(*node);
        let Some(statement) = Node::at(new, unit).lineage().find(is_statement) else { continue };
        offer(statement, &mut found);
        for part in header(statement) {
            visit(part, changes, &mut found);
        }
    }
    found.extend(changes.new_functions.iter().filter_map(|range| values::body(Node::at(new, range))));
    if let Some(old) = old {
        found.extend(undo::candidates(old, new, changes));
        let statement = |unit| Node::at(new, unit).lineage().find(|node| node.within(&["block"]).is_some());
        found.extend(additions(new, changes).filter_map(statement).filter_map(statements::overwrite));
    }
    statements::remove_duplicates_of_branches(&mut found, new, changes);
    mark_lingering(&mut found, new);
    found
}

fn is_clause(node: Node) -> bool {
    (node.is(SUITES) && node.kind() != "block") || node.is(DEFINITIONS) || node.kind() == "decorator"
}

fn visit(part: Node, changes: &Changes, found: &mut Vec<Candidate>) {
    part.walk(&mut |node| {
        // Patterns and types are not evaluated like expressions, except for the calls that a type holds.
        if node.kind() == "type" {
            node.walk(&mut |inner| {
                if inner.kind() == "call" {
                    visit(inner, changes, found);
                }
                inner.kind() != "call"
            });
        }
        let evaluated = node.is_named() && !node.is(&["type", "case_pattern", "type_parameter"]);
        let enter = evaluated && changes.touch(node.source, &node.range());
        if enter {
            offer(node, found);
        }
        enter
    });
}

fn offer(node: Node, found: &mut Vec<Candidate>) {
    for (_, propose) in OPERATORS.iter().filter(|(kinds, _)| node.is(kinds)) {
        found.extend(propose(node).unwrap_or_default());
    }
}

fn mark_lingering(found: &mut [Candidate], file: &Parsed) {
    // Outer functions come first, so the innermost has the last word.
    for scope in &file.outline.scopes {
        let mut inside = found.iter_mut().filter(|candidate| contains(&scope.range, &candidate.focus)).peekable();
        let Some(body) = inside.peek().and_then(|_| Node::at(file, &scope.range).field("body")) else { continue };
        let lingering = lingers(body);
        inside.for_each(|candidate| candidate.lingers = lingering);
    }
}

/// An expression gives way to another.
fn replace(operator: Operator, node: Node, replacement: impl Into<String>) -> Candidate {
    watched(operator, node, replacement, None)
}

fn watched(operator: Operator, node: Node, replacement: impl Into<String>, watch: Option<Watch>) -> Candidate {
    let alternative: String = replacement.into();
    // Keeps `return(x)` and `if"a"in b` from fusing with their keyword.
    let text = &node.source.text;
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let gap = |tight: bool| if tight { " " } else { "" };
    let (before, after) = (gap(text[..node.start()].ends_with(is_word)), gap(text[node.end()..].starts_with(is_word)));
    let replacement = [before, &alternative, after].concat();
    Candidate::new(operator, node.range(), replacement, Place::Expression { site: node.range(), alternative, watch })
}

fn insertion(at: usize, before: impl Into<String>, after: impl Into<String>) -> Place {
    Place::Insertion { at, before: before.into(), after: after.into(), spare: None }
}
