//! `undo`: an edit that no other operator tests goes back to its old text, and a deleted guard comes back.

mod guards;
mod markup;
mod names;
mod respellings;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use self::names::{is_stored, shared_names};
use self::respellings::respells;
use super::edits::replace;
use crate::changes::Changes;
use crate::extraction::Assigned;
use crate::javascript::definitions::definition;
use crate::javascript::meaning::{meaning, significant_parts};
use crate::javascript::shapes::{
    CALLS, CLASSES, ELEMENTS, FUNCTIONS, STRINGS, bare, binding, callee, enclosing_function, is_nullish, is_tested,
    last_name, operator, receiver,
};
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::rewrites::Rewrites;
use crate::slips::Uses;
use crate::syntax::Node;
use crate::undoing::{self, ItemEdit, Items};

/// Expressions that need no parentheses anywhere.
const ATOMS: &[&str] = &[
    "identifier",
    "member_expression",
    "subscript_expression",
    "call_expression",
    "string",
    "template_string",
    "regex",
    "array",
    "object",
    "this",
    "true",
    "false",
    "null",
    "undefined",
    "jsx_element",
    "jsx_self_closing_element",
];
const COMPOUNDS: &[&str] =
    &["number", "new_expression", "binary_expression", "unary_expression", "await_expression", "ternary_expression"];
/// These take any expression as it is.
const ROOMY: &[&str] = &[
    "arguments",
    "array",
    "pair",
    "variable_declarator",
    "return_statement",
    "throw_statement",
    "assignment_expression",
    "parenthesized_expression",
    "jsx_expression",
    "template_substitution",
    "enum_assignment",
];
/// Parts of a statement that have units, and so edits, of their own.
const APART: &[&str] =
    &["statement_block", "class_body", "switch_body", "else_clause", "catch_clause", "finally_clause", "decorator"];
const ITEMS: Items = Items { meaning, label, is_flipped };

static FIXES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::parse(include_str!("fixes.txt")));

struct Undo<'a> {
    /// The names that all of the new file can use.
    shared: HashSet<&'a str>,
    assigned: Assigned<'a>,
    uses: Uses<'a>,
    found: Vec<Candidate>,
}

pub(super) fn candidates(old: &Parsed, new: &Parsed, changes: &Changes) -> Vec<Candidate> {
    let (shared, assigned) = (shared_names(new), Assigned::new(new, changes, meaning, respells));
    let mut undo = Undo { shared, assigned, uses: Uses::new(old, new), found: Vec::new() };
    for (before, after) in &changes.edits {
        let (before, after) = (statement_at(old, before), statement_at(new, after));
        undo.align_statements(before, after);
        undo.found.extend(undo.silenced_exit(before, after));
    }
    for (deleted, next) in undoing::lost(&changes.deletions, old, new, changes) {
        undo.found.extend(undo.guard_before(statement_at(old, deleted), statement_at(new, next), next));
    }
    for (deleted, previous) in undoing::lost(&changes.final_deletions, old, new, changes) {
        undo.found.extend(undo.guard_after(statement_at(old, deleted), statement_at(new, previous), previous));
    }
    undo.found
}

/// The statement, clause or definition that a unit stands for.
pub(super) fn statement_at<'a>(file: &'a Parsed, unit: &Range<usize>) -> Node<'a> {
    let node = Node::at(file, unit);
    let is_part = |outer: &Node| outer.start() == unit.start && outer.kind() != "program";
    if node.kind() == "decorator" { node } else { node.lineage().take_while(is_part).last().unwrap_or(node) }
}

/// A statement without the words that leave its value as it is.
fn core(statement: Node) -> Node {
    let inner = match statement.kind() {
        "export_statement" => statement.field("declaration").or(statement.field("value")),
        "expression_statement" | "return_statement" | "else_clause" => statement.first(),
        _ => None,
    };
    inner.map_or(statement, core)
}

impl Undo<'_> {
    fn align_statements(&mut self, old: Node, new: Node) {
        match definition(old).zip(definition(new)) {
            Some((old, new)) if new.value.is(CLASSES) => self.align_bases(old.value, new.value).unwrap_or(()),
            Some((old, new)) => self.align_defaults(old.value, new.value),
            None if new.kind() == "decorator" => self.align_parts(old, new, false),
            None => self.align(core(old), core(new), false),
        }
    }

    fn align(&mut self, old: Node, new: Node, in_call: bool) {
        let (old, new) = (bare(old), bare(new));
        let is_apart = new.is(APART) || new.kind() == "import_statement" || definition(new).is_some();
        if is_apart || same(old, new) || respells(old, new) {
            return;
        }
        if old.is(FUNCTIONS) && new.is(FUNCTIONS) {
            self.align_defaults(old, new);
            return old.field("body").zip(new.field("body")).map_or((), |(old, new)| self.align(old, new, false));
        }
        let are = |kinds: &[&str]| old.is(kinds) && new.is(kinds);
        if are(STRINGS) || are(&["regex"]) || keeps_falsy_values(old, new) {
            return self.revert(old, new);
        }
        match is_value(new).then(|| self.assigned.slip(old, new, is_tested(new))).flatten() {
            Some(true) => return self.revert(old, new),
            Some(false) => return,
            None => {}
        }
        match new.kind() {
            "lexical_declaration" | "variable_declaration" => return self.align_declarations(old, new),
            _ if are(ELEMENTS) => return self.align_elements(old, new),
            _ if old.kind() != new.kind() => {}
            _ if new.is(CALLS) => return self.align_calls(old, new, in_call),
            // No other operator applies to the value that is switched on.
            "switch_statement" => return self.align_parts(old, new, true),
            "array" | "object" => return self.align_items(old, new, in_call),
            "member_expression" if old.field_text("property") == new.field_text("property") => {
                return old.first().zip(new.first()).map_or((), |(old, new)| self.align(old, new, in_call));
            }
            "identifier" if self.uses.trades_variable((old.text(), old.start()), (new.text(), new.start())) => {
                return self.revert(old, new);
            }
            "identifier" | "member_expression" => {}
            // The operator for constants tests a changed constant.
            "number" => return,
            _ if have_one_shape(old, new) => return self.align_parts(old, new, in_call),
            _ => {}
        }
        // No other operator applies to `null`.
        let is_fix = FIXES.explain(old.text(), new.text()) || now_waits(old, new);
        if (in_call || is_nullish(new) || names_another(old, new) || is_fix) && !are(&["true", "false"]) {
            self.revert(old, new);
        }
    }

    fn align_parts(&mut self, old: Node, new: Node, in_call: bool) {
        operands(old).into_iter().zip(operands(new)).for_each(|(old, new)| self.align(old, new, in_call));
    }

    fn align_declarations(&mut self, old: Node, new: Node) {
        let values = |declaration| Node::children(declaration).into_iter().filter_map(binding).map(|(_, value)| value);
        if values(old).count() == values(new).count() {
            values(old).zip(values(new)).for_each(|(old, new)| self.align(old, new, false));
        }
    }

    fn align_defaults(&mut self, old: Node, new: Node) {
        let earlier = defaults(old);
        for (name, after) in defaults(new) {
            if let Some(&(_, before)) = earlier.iter().find(|(old, _)| old.text() == name.text()) {
                // A literal that gives way to a name has most likely only been named.
                self.align(before, after, !after.is(&["identifier", "member_expression"]));
            }
        }
    }

    fn align_bases(&mut self, old: Node, new: Node) -> Option<()> {
        let (before, after) = (base(old)?, base(new)?);
        (last_name(before) != last_name(after)).then(|| self.revert(before, after))
    }

    fn align_calls(&mut self, old: Node, new: Node, in_call: bool) {
        let Some((old_callee, callee)) = callee(old).zip(callee(new)) else { return };
        let lists = old.field("arguments").zip(new.field("arguments"));
        let same_method = callee.kind() == "member_expression" && last_name(old_callee) == last_name(callee);
        if let Some((before, after)) = receiver(old).zip(receiver(new)).filter(|_| same_method) {
            self.align(before, after, true);
        } else if old_callee.is(FUNCTIONS) || old_callee.is(CALLS) {
            self.align(old_callee, callee, in_call);
        } else if !same(old_callee, callee) {
            // With other arguments too it is a rewrite, which the other operators test.
            if in_call || lists.is_none_or(|(before, after)| same(before, after)) {
                self.revert(old, new);
            }
            return;
        }
        match lists {
            Some((before, after)) if before.kind() == "arguments" && after.kind() == "arguments" => {
                self.align_items(before, after, true);
            }
            Some((before, after)) if !same(before, after) => self.revert(old, new),
            _ => {}
        }
    }

    fn align_items(&mut self, old: Node, new: Node, in_call: bool) {
        let ordered = new.kind() != "object" || new.children().iter().any(|item| item.kind() == "spread_element");
        let mut edits = ITEMS.edits(&old.children(), &new.children(), ordered);
        // Without the first of two new arguments, the second would only land in the wrong place.
        edits.dedup_by(|next, kept| match (kept, next) {
            (ItemEdit::Replaced(kept, _), ItemEdit::Replaced(next, old))
                if new.kind() == "arguments" && kept.end == next.start && old.is_empty() =>
            {
                kept.end = next.end;
                true
            }
            _ => false,
        });
        for edit in edits {
            match edit {
                ItemEdit::Became(old, new) => self.align_item(old, new, in_call),
                ItemEdit::Replaced(indices, old) => self.revert_items(new, indices, &old),
            }
        }
    }

    /// A shorthand property is no expression, so it is edited as a part of its object.
    fn align_item(&mut self, old: Node, new: Node, in_call: bool) {
        let is_short = |item: Node| item.kind() == "shorthand_property_identifier";
        match new.parent().filter(|_| is_short(old) != is_short(new)) {
            Some(list) if in_call && definition(new).is_none() && !self.is_extracted(old, new) => {
                let at = list.children().partition_point(|item| item.start() < new.start());
                self.revert_items(list, at..at + 1, &[old]);
            }
            Some(_) => {}
            None => self.align(old, new, in_call),
        }
    }

    /// Puts `old` in the place of the items of `list` at `indices`.
    fn revert_items(&mut self, list: Node, indices: Range<usize>, old: &[Node]) {
        let Some(site) = (if list.kind() == "arguments" { list.parent() } else { Some(list) }) else { return };
        // A new method or callback has mutants of its own.
        let is_function = |&item: &Node| definition(item).is_some() || bare(item).field("body").is_some();
        let only_functions = old.is_empty() && list.children()[indices.clone()].iter().all(is_function);
        if only_functions || !old.iter().all(|&item| self.can_return(item, list)) {
            return;
        }
        let (range, text) = undoing::with_items(list, &indices, old);
        let candidate = replace(Operator::UndoEdit, site, &site.text_with(&range, &text));
        self.found.push(candidate.focused(undoing::focus(list, indices)));
    }

    fn revert(&mut self, old: Node, new: Node) {
        if !is_value(old)
            || !is_value(new)
            || is_stored(new)
            || !self.can_return(old, new)
            || self.is_extracted(old, new)
        {
            return;
        }
        // `new` takes the first argument list for its own, and a decorator takes only names and calls.
        let is_constructor = new.lineage().take_while(|outer| outer.start() == new.start()).any(|outer| {
            outer.within(&["new_expression"]).is_some_and(|call| call.field("constructor") == Some(outer))
        });
        let is_atom = old.is(ATOMS) || (old.kind() == "new_expression" && old.field("arguments").is_some());
        let fits = (is_atom && !is_constructor) || new.within(ROOMY).is_some();
        let text = if fits { old.text().to_owned() } else { format!("({})", old.text()) };
        self.found.push(replace(Operator::UndoEdit, new, &text));
    }
}

/// A statement that has gained its `await`, which no other operator drops.
fn now_waits(old: Node, new: Node) -> bool {
    let is_statement = new.kind() == "await_expression" && new.within(&["expression_statement"]).is_some();
    is_statement && new.first().is_some_and(|awaited| same(old, awaited))
}

fn is_value(node: Node) -> bool {
    node.is(ATOMS) || node.is(COMPOUNDS)
}

fn same(a: Node, b: Node) -> bool {
    meaning(a) == meaning(b)
}

/// The parts of a statement or an expression that belong to its own unit.
fn operands(node: Node) -> Vec<Node> {
    let mut parts = significant_parts(node);
    let is_statement = |part: &Node| {
        part.kind().ends_with("_statement") || (part.kind().ends_with("_declaration") && node.kind() != "for_statement")
    };
    parts.retain(|part| !part.is(APART) && !is_statement(part));
    parts
}

fn have_one_shape(old: Node, new: Node) -> bool {
    let (before, after) = (operands(old), operands(new));
    let agree = |(a, b): (&Node, &Node)| {
        (a.is_named() && b.is_named()) || respellings::plain(a.kind()) == respellings::plain(b.kind())
    };
    before.len() == after.len() && before.iter().zip(&after).all(agree)
}

fn defaults(function: Node) -> Vec<(Node, Node)> {
    let mut found = Vec::new();
    function.field("parameters").into_iter().for_each(|parameters| {
        parameters.walk(&mut |node| {
            found.extend(binding(node).filter(|_| node.kind() != "pair"));
            !node.is(FUNCTIONS)
        });
    });
    found
}

fn base(class: Node) -> Option<Node> {
    let first = class.children().into_iter().find(|child| child.kind() == "class_heritage")?.first()?;
    if first.kind() == "extends_clause" { first.first() } else { Some(first) }
}

/// Whether `size || 10` became `size ?? 10`, or the reverse, which only a `0`, `''` or `false` can tell.
fn keeps_falsy_values(old: Node, new: Node) -> bool {
    let is_truthy =
        |fallback: Node| fallback.is(&["number", "string", "true"]) && !matches!(fallback.text(), "0" | "''" | "\"\"");
    matches!((operator(old), operator(new)), ("||", "??") | ("??", "||")) && new.field("right").is_some_and(is_truthy)
}

/// Whether a name now points at something else. A local variable's new name is more often a refactoring.
fn names_another(old: Node, new: Node) -> bool {
    let names = [old, new].iter().all(|node| node.is(&["identifier", "member_expression"]));
    let siblings = || old.field("object").zip(new.field("object")).is_some_and(|(a, b)| same(a, b));
    let word = |node| last_name(node).trim_matches(['_', '#']);
    names && word(old) != word(new) && (siblings() || enclosing_function(new).is_none())
}

fn label(item: Node) -> Option<String> {
    let key = match item.kind() {
        "pair" => item.field("key"),
        "method_definition" => item.field("name"),
        "jsx_attribute" => item.first(),
        _ => Some(item).filter(|item| item.kind() == "shorthand_property_identifier"),
    };
    key.map(meaning)
}

fn is_flipped(item: Node) -> bool {
    let value = item.field("value").filter(|_| item.kind() == "pair").unwrap_or(item);
    value.is(&["true", "false"]) || (value != item && value.kind() == "number")
}
