//! `undo`: an edit that no other operator tests goes back to its old text, and a deleted guard comes back.

mod guards;
mod headers;
mod respellings;
mod types;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use self::respellings::respells;
use super::replace;
use super::values::declines_equality;
use crate::changes::Changes;
use crate::extraction::Assigned;
use crate::language::Parsed;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::python::meaning::{meaning, significant_parts};
use crate::python::shapes::{
    NUMBERS, STRINGS, SUITES, argument_of, calls, enclosing_function, is_label, is_tested, last_name, root_name,
    unparenthesized,
};
use crate::rewrites::Rewrites;
use crate::slips::Uses;
use crate::syntax::Node;
use crate::undoing::{self, ItemEdit, Items};

const LISTS: &[&str] = &["argument_list", "list", "set", "tuple", "dictionary"];
/// Expressions that need no parentheses anywhere.
const ATOMS: &[&str] = &[
    "identifier",
    "attribute",
    "call",
    "subscript",
    "string",
    "integer",
    "float",
    "true",
    "false",
    "none",
    "list",
    "set",
    "tuple",
    "dictionary",
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
];
const COMPOUNDS: &[&str] = &[
    "concatenated_string",
    "binary_operator",
    "unary_operator",
    "boolean_operator",
    "not_operator",
    "await",
    "lambda",
    "comparison_operator",
    "conditional_expression",
    "expression_list",
];
const BUILTINS: &str = "NotImplemented StopIteration abs all any bool bytearray bytes callable chr complex dict divmod \
    enumerate filter float format frozenset getattr hasattr hash id int isinstance issubclass iter len list map max min \
    next object open ord pow print range repr reversed round set sorted str sum super tuple type vars zip";
/// How the names of the built-in exceptions end. An imported one that is gone only makes a mutant easy to catch.
const EXCEPTIONS: &[&str] = &["Error", "Exception"];
const ITEMS: Items = Items { meaning, label, is_flipped };

static FIXES: LazyLock<Rewrites> = LazyLock::new(|| Rewrites::parse(include_str!("fixes.txt")));

struct Undo<'a> {
    /// The words of the new file. Old text that needs another name could only raise `NameError`.
    words: HashSet<&'a str>,
    assigned: Assigned<'a>,
    uses: Uses<'a>,
    found: Vec<Candidate>,
}

pub(super) fn candidates(old: &Parsed, new: &Parsed, changes: &Changes) -> Vec<Candidate> {
    let (words, assigned) = (undoing::words(new, BUILTINS), Assigned::new(new, changes, meaning, respells));
    let mut undo = Undo { words, assigned, uses: Uses::new(old, new), found: Vec::new() };
    for (before, after) in &changes.edits {
        let (before, after) = (Node::at(old, before), Node::at(new, after));
        undo.align(before, after, false);
        undo.revert_types(before, after);
        let exit = undo.silenced_exit(before, after);
        undo.found.extend(exit);
    }
    for (deleted, next) in undoing::lost(&changes.deletions, old, new, changes) {
        let (deleted, node) = (Node::at(old, deleted), Node::at(new, next));
        let guard = undo.guard_before(deleted, node, next).or_else(|| undo.decorator(deleted, next, node));
        undo.found.extend(guard);
    }
    for (deleted, previous) in undoing::lost(&changes.final_deletions, old, new, changes) {
        let guard = undo.guard_after(Node::at(old, deleted), Node::at(new, previous));
        undo.found.extend(guard);
    }
    undo.found
}

impl Undo<'_> {
    fn align(&mut self, old: Node, new: Node, in_call: bool) {
        let (old, new) = (unparenthesized(old), unparenthesized(new));
        if new.is(&["type", "case_pattern", "import_statement", "import_from_statement"]) || same(old, new) {
            return;
        }
        if respells(old, new) {
            return;
        }
        if old.is(STRINGS) && new.is(STRINGS) {
            return self.revert(old, new);
        }
        match is_value(new).then(|| self.assigned.slip(old, new, is_tested(new))).flatten() {
            Some(true) => return self.revert(old, new),
            Some(false) => return,
            None => {}
        }
        match new.kind() {
            _ if old.kind() != new.kind() => {}
            "call" => return self.align_calls(old, new, in_call),
            _ if new.is(LISTS) => return self.align_items(old, new, in_call),
            "parameters" => return self.align_defaults(old, new),
            "except_clause" => return self.align_handlers(old, new),
            "class_definition" => return self.revert_bases(old, new).unwrap_or(()),
            "case_clause" if self.revert_pattern(old, new).is_some() => return,
            "comparison_operator" if widens(old, new) => return self.revert(old, new),
            "subscript" if bounds(old) != bounds(new) => return self.revert(old, new),
            "identifier" | "attribute" if self.trades_variable(old, new) => return self.revert(old, new),
            "identifier" | "attribute" => {}
            // The operator for constants tests a changed constant.
            _ if new.is(NUMBERS) => return,
            _ => {
                let (before, after) = (operands(old), operands(new));
                let punctuation_agrees =
                    |(a, b): (&Node, &Node)| (a.is_named() && b.is_named()) || a.kind() == b.kind();
                if before.len() == after.len() && before.iter().zip(&after).all(punctuation_agrees) {
                    return before.into_iter().zip(after).for_each(|(old, new)| self.align(old, new, in_call));
                }
            }
        }
        // No other operator applies to `None`, nor to the `NotImplemented` of `__eq__`.
        let is_fix = new.kind() == "none" || declines_equality(new) || FIXES.explain(old.text(), new.text());
        if (in_call || is_fix || names_another(old, new)) && !(old.is(&["true", "false"]) && new.is(&["true", "false"]))
        {
            self.revert(old, new);
        }
    }

    /// Also where both have the same attribute taken from them.
    fn trades_variable(&self, old: Node, new: Node) -> bool {
        let [was, is] = [old, new].map(|node| root_name(node));
        let rests_agree = old.text().strip_prefix(was) == new.text().strip_prefix(is);
        rests_agree && self.uses.trades_variable((was, old.start()), (is, new.start()))
    }

    fn align_calls(&mut self, old: Node, new: Node, in_call: bool) {
        let (&[old_callee, old_arguments], &[callee, arguments]) = (&old.children()[..], &new.children()[..]) else {
            return;
        };
        let same_method = old_callee.field_text("attribute") == callee.field_text("attribute");
        if let (true, Some(before), Some(after)) = (same_method, old_callee.field("object"), callee.field("object")) {
            self.align(before, after, true);
        } else if !same(old_callee, callee) {
            // With other arguments too it is a rewrite, which the other operators test.
            if in_call || same(old_arguments, arguments) {
                self.revert(old, new);
            }
            return;
        }
        if old_arguments.kind() == "argument_list" && arguments.kind() == "argument_list" {
            self.align_items(old_arguments, arguments, true);
        }
    }

    fn align_items(&mut self, old: Node, new: Node, in_call: bool) {
        let (before, after) = (old.children(), new.children());
        let ordered = new.is(&["list", "tuple"]) || after.iter().any(|item| label(*item).is_none());
        for edit in ITEMS.edits(&before, &after, ordered && !is_only_searched(new)) {
            match edit {
                ItemEdit::Became(old, new) => self.align(old, new, in_call),
                ItemEdit::Replaced(indices, old) => self.revert_items(new, indices, &old),
            }
        }
    }

    /// Puts `old` in the place of the items of `list` at `indices`.
    fn revert_items(&mut self, list: Node, indices: Range<usize>, old: &[Node]) {
        let items = list.children();
        let reverted: Vec<_> = [&items[..indices.start], old, &items[indices.end..]].concat();
        let Some(site) = (if list.kind() == "argument_list" { list.within(&["call"]) } else { Some(list) }) else {
            return;
        };
        if !old.iter().all(|&item| self.still_resolves(item, list)) || !is_well_formed(list, &reverted) {
            return;
        }
        let (range, text) = match list.kind() == "tuple" && reverted.len() == 1 {
            true => (list.start() + 1..list.end() - 1, undoing::joined(&reverted) + ","),
            false => undoing::with_items(list, &indices, old),
        };
        let candidate = replace(Operator::UndoEdit, site, site.text_with(&range, &text));
        self.found.push(candidate.focused(undoing::focus(list, indices)));
    }

    fn revert(&mut self, old: Node, new: Node) {
        // A call's own parentheses may be a generator's, and a name may be a target and no value.
        let is_arguments = new.within(&["call"]).is_some_and(|call| call.field("arguments") == Some(new));
        let is_target =
            new.is(&["identifier", "attribute", "subscript", "tuple", "list", "expression_list"]) && is_stored(new);
        if !is_value(old) || !is_value(new) || is_arguments || is_target || !self.still_resolves(old, new) {
            return;
        }
        let is_variable = |node: Node| node.kind() == "identifier" && !is_label(node);
        if self.assigned.took_part_of(old, new, is_variable) {
            return;
        }
        let bare = (old.is(ATOMS) && !old.is(NUMBERS)) || new.within(&["argument_list", "keyword_argument"]).is_some();
        let text =
            if bare && !old.is(&["concatenated_string"]) { old.text().into() } else { format!("({})", old.text()) };
        self.found.push(replace(Operator::UndoEdit, new, text));
    }

    fn still_resolves(&self, old: Node, place: Node) -> bool {
        let known = |name: &str| self.words.contains(name) || EXCEPTIONS.iter().any(|ending| name.ends_with(ending));
        let unknown = |node: Node| node.kind() == "identifier" && !known(node.text()) && !is_label(node);
        // Before Python 3.12, quotes and backslashes inside an f-string's braces are errors.
        let in_braces = place.lineage().any(|outer| outer.kind() == "interpolation");
        !old.any(&unknown) && !old.holds(&["yield", "await", "named_expression"]) && !in_braces
    }
}

fn is_value(node: Node) -> bool {
    node.is(ATOMS) || node.is(COMPOUNDS)
}

fn same(a: Node, b: Node) -> bool {
    meaning(a) == meaning(b)
}

fn operands(node: Node) -> Vec<Node> {
    significant_parts(node).into_iter().take_while(|part| !part.is(SUITES)).collect()
}

/// Whether `x == a` became `x in (a, b)`, where the tests of `a` alone catch every flip.
fn widens(old: Node, new: Node) -> bool {
    let (&[left, operator, _], &[new_left, new_operator, items]) = (&old.parts()[..], &new.parts()[..]) else {
        return false;
    };
    let several = items.is(LISTS) && items.children().len() > 1;
    operator.is(&["==", "!=", "is", "is not"]) && new_operator.is(&["in", "not in"]) && several && same(left, new_left)
}

/// Which bounds a subscript's slice has.
fn bounds(subscript: Node) -> Option<Vec<bool>> {
    let slice = subscript.field("subscript").filter(|index| index.kind() == "slice")?;
    let is_given = |part: &Node| part.is_named() && !matches!(part.text(), "0" | "None");
    Some(slice.parts().split(|part| part.kind() == ":").map(|bound| bound.iter().any(is_given)).collect())
}

/// Whether a name now points at something else. A local variable's new name is more often a refactoring.
fn names_another(old: Node, new: Node) -> bool {
    let names = [old, new].iter().all(|node| node.is(&["identifier", "attribute"]));
    let siblings = || old.field("object").zip(new.field("object")).is_some_and(|(a, b)| same(a, b));
    let declared = || enclosing_function(new).is_none() && !new.lineage().any(|outer| outer.kind() == "lambda");
    names && last_name(old).trim_matches('_') != last_name(new).trim_matches('_') && (siblings() || declared())
}

/// A set, or the tuple of `x in (a, b)`, `isinstance(x, (A, B))` or `except (A, B)`.
fn is_only_searched(list: Node) -> bool {
    let follows_in =
        |test: Node| test.parts().iter().any(|part| part.is(&["in", "not in"])) && test.end() == list.end();
    list.kind() == "set"
        || list.within(&["comparison_operator"]).is_some_and(follows_in)
        || argument_of(list).is_some_and(|call| calls(call, &["isinstance", "issubclass", "startswith", "endswith"]))
        || list.lineage().nth(1).into_iter().chain(list.lineage().nth(2)).any(|it| it.kind() == "except_clause")
}

/// The keyword or key by which an item goes.
fn label(item: Node) -> Option<String> {
    item.field("name").or(item.field("key")).filter(|_| item.is(&["keyword_argument", "pair"])).map(meaning)
}

fn is_flipped(item: Node) -> bool {
    item.field("value").is_some_and(|value| value.is(NUMBERS) || value.is(&["true", "false"]))
}

fn is_stored(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let binds = parent.is(&["assignment", "augmented_assignment", "for_statement", "for_in_clause"]);
    (binds && parent.field("left") == Some(node))
        || parent.field("name") == Some(node)
        || parent.is(&["pattern_list", "tuple_pattern", "list_pattern", "as_pattern_target", "delete_statement"])
        || (parent.is(&["tuple", "list", "expression_list", "parenthesized_expression", "list_splat"])
            && is_stored(parent))
        || parent.is(&["global_statement", "nonlocal_statement"])
        || parent.is(&["lambda_parameters", "parameters", "list_splat_pattern", "dictionary_splat_pattern"])
}

fn is_well_formed(list: Node, items: &[Node]) -> bool {
    let is_keyword = |item: &&Node| item.is(&["keyword_argument", "dictionary_splat"]);
    let keywords: Vec<_> = items.iter().filter(|item| item.kind() == "keyword_argument").map(|&i| label(i)).collect();
    let unique = keywords.iter().collect::<HashSet<_>>().len() == keywords.len();
    let keywords_last = items.iter().skip_while(|item| !is_keyword(item)).all(|item| is_keyword(&item));
    let aliased = items.iter().any(|item| item.kind() == "as_pattern");
    unique
        && (keywords_last || list.kind() != "argument_list")
        && !(items.is_empty() && list.kind() == "set")
        && !aliased
}
