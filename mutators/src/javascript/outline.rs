//! Reduces a JavaScript tree to scopes and units. A statement's unit leaves out the blocks and definitions inside it,
//! which have units of their own, so units nest.

use super::definitions::{callback_name, definition};
use super::meaning::Description;
use super::shapes::{CASES, CLASSES, FUNCTIONS, LOOPS, TYPES, bound_name, is_directive};
use crate::outline::{Outline, Scope, ScopeKind, Unit};
use crate::syntax::Node;

const BODIES: &[&str] = &["statement_block", "class_body", "switch_body"];
const CLAUSES: &[&str] = &["else_clause", "catch_clause", "finally_clause"];
const CLOSERS: &[&str] = &[")", "]", "}"];

#[derive(Clone, Copy)]
struct Place<'a> {
    scope: usize,
    /// Qualifies the names that are defined here.
    prefix: &'a str,
    nesting: &'a str,
}

pub(super) fn outline(root: Node) -> Outline {
    let top = Scope { kind: ScopeKind::File, name: String::new(), range: root.range(), header: 0, units: Vec::new() };
    let mut outline = Outline { scopes: vec![top], comments: Vec::new() };
    add_all(root, Place { scope: 0, prefix: "", nesting: "" }, &mut outline);
    outline
}

fn add_all(body: Node, place: Place, outline: &mut Outline) {
    // TypeScript's grammar puts a method's decorators beside it.
    let mut decorators = Vec::new();
    for statement in body.children() {
        match statement.kind() {
            "decorator" => decorators.push(statement),
            _ => add(statement, std::mem::take(&mut decorators), place, outline),
        }
    }
}

fn add<'a>(statement: Node<'a>, decorators: Vec<Node<'a>>, place: Place, outline: &mut Outline) {
    let is_erased = statement.field("declaration").unwrap_or(statement).is(TYPES);
    if is_erased || statement.is(&["empty_statement", "hash_bang_line"]) || is_directive(statement) {
        return;
    }
    match definition(statement) {
        Some(found) => {
            let owner = statement.within(&["object"]).map(bound_name).filter(|name| !name.starts_with(['{', '[']));
            let owner = owner.filter(|&name| name != "exports").unwrap_or_default();
            let name = qualified(&[place.prefix, owner, &found.spoken_name()]);
            add_scope(statement, found.value, decorators, (&name, &name), outline);
        }
        None if statement.is(BODIES) => add_all(statement, place, outline),
        None => add_unit(statement, None, place, outline),
    }
}

fn qualified(names: &[&str]) -> String {
    names.iter().copied().filter(|name| !name.is_empty()).collect::<Vec<_>>().join(".")
}

/// `whole` is the code that defines the function or class `value`.
fn add_scope<'a>(
    whole: Node<'a>,
    value: Node<'a>,
    mut decorators: Vec<Node<'a>>,
    (name, prefix): (&str, &str),
    outline: &mut Outline,
) {
    let kind = if value.is(CLASSES) { ScopeKind::Type } else { ScopeKind::Function };
    let holders = if whole == value { vec![whole] } else { vec![whole, value] };
    decorators.extend(holders.into_iter().flat_map(Node::children).filter(|child| child.kind() == "decorator"));
    let scope = outline.scopes.len();
    outline.scopes.push(Scope { kind, name: name.to_owned(), range: whole.range(), header: 0, units: Vec::new() });
    let place = Place { scope, prefix, nesting: "" };
    decorators.into_iter().for_each(|decorator| add_unit(decorator, None, place, outline));
    outline.scopes[scope].header = outline.scopes[scope].units.len();
    add_unit(whole, Some(value), place, outline);
}

/// `own` is the function or class that the statement defines, whose header this unit is.
fn add_unit<'a>(statement: Node<'a>, own: Option<Node<'a>>, place: Place, outline: &mut Outline) {
    // Outside functions, a callback is all that there is to name: a route's handler, or a module's factory.
    let names_callbacks = outline.scopes[place.scope].kind != ScopeKind::Function;
    let is_hole = |part: Node<'a>, parent: Node<'a>| match definition(part) {
        Some(found) => Some(found.value) != own,
        None if part.kind() == "decorator" => own.is_some() && (parent == statement || Some(parent) == own),
        None if Some(parent) == own && parent.field("body") == Some(part) => true,
        None if part.is(FUNCTIONS) => names_callbacks && part.field("body").is_some_and(|body| body.is(BODIES)),
        None => is_body(part, parent),
    };
    let mut description = Description::default();
    description.add(statement, &is_hole);
    let defines = statement.field("declaration").unwrap_or(statement).kind().ends_with("_declaration");
    let holes = push(description, statement, defines, place, outline);
    for hole in holes.into_iter().filter(|hole| hole.kind() != "decorator") {
        let parent = hole.parent().expect("a hole lies inside its statement");
        let kind = if parent.is(FUNCTIONS) { "function" } else { parent.kind() };
        let nesting = if hole.is(CLAUSES) { place.nesting.to_owned() } else { format!("{}/{kind}", place.nesting) };
        let inner = Place { nesting: &nesting, ..place };
        if definition(hole).is_some() || hole.is(BODIES) {
            add(hole, Vec::new(), inner, outline);
        } else if Some(parent) == own {
            add_result(hole, inner, outline);
        } else if hole.is(FUNCTIONS) {
            let name = qualified(&[place.prefix, &callback_name(hole)]);
            add_scope(hole, hole, Vec::new(), (&name, place.prefix), outline);
        } else {
            add(hole, Vec::new(), inner, outline);
        }
    }
}

/// An arrow function's expression, as the `return` statement that it stands for.
fn add_result(value: Node, place: Place, outline: &mut Outline) {
    let at = outline.scopes[place.scope].units.len();
    add_unit(value, None, place, outline);
    if let Some(unit) = outline.scopes[place.scope].units.get_mut(at) {
        unit.meaning.insert_str(0, "return ");
    }
}

/// Whether a part of a statement is a statement or a clause of its own. `else if` is one clause.
fn is_body(part: Node, parent: Node) -> bool {
    part.is(BODIES)
        || part.is(CLAUSES)
        || match parent.kind() {
            "if_statement" => parent.field("consequence") == Some(part),
            "else_clause" => part.kind() != "if_statement",
            "labeled_statement" | "with_statement" => parent.field("body") == Some(part),
            _ if parent.is(LOOPS) => parent.field("body") == Some(part),
            _ => parent.is(CASES) && parent.field("value") != Some(part),
        }
}

/// Adds the unit, and hands back its holes.
fn push<'a>(
    description: Description<'a>,
    statement: Node,
    defines: bool,
    place: Place,
    outline: &mut Outline,
) -> Vec<Node<'a>> {
    let Description { meaning, tokens, holes } = description;
    // A callback at the end of a statement is no part of its unit's range.
    let last_hole = holes.last().map_or(statement.end(), |hole| hole.start());
    let last = tokens.iter().rfind(|token| token.range.start < last_hole || !CLOSERS.contains(&token.text.as_str()));
    let after_decorators =
        statement.parts().into_iter().find(|part| part.kind() != "decorator" || !holes.contains(part));
    let start = after_decorators.unwrap_or(statement).start();
    let range = start..last.map_or(start, |token| token.range.end.max(start));
    outline.scopes[place.scope].units.push(Unit { range, nesting: place.nesting.to_owned(), meaning, tokens, defines });
    holes
}
