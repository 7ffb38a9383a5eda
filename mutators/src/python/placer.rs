//! Spells switches in Python. `runners/shims/python/_diffmut_switch.py` provides the two builtins that they use.
//! Indexing `_diffmut_` by a key reports that key, and gives the number of the site's active mutant, or 0.

use std::ops::Range;

use encoding_rs::UTF_8;

use super::loops;
use super::parse::tree;
use super::platforms;
use super::shapes::{STRINGS, decorators};
use crate::confinement::Confined;
use crate::language::{Parsed, Placed};
use crate::mutant::Mutant;
use crate::placement::{Guard, Keys, Place, Placement, Probe, Retreat, Switch, Watch, WatchKind, Wrap, contains};
use crate::source::Source;
use crate::switchboard::{Site, Switchboard};
use crate::syntax::Node;

const RUNTIME: &str = "_diffmut_";
pub(super) const HELPERS: &str = "_diffmut_do_";

/// The functions of Python's `operator` module that the runtime offers under the same names.
const FUNCTIONS: &[(&str, &str)] = &[
    ("<", "lt"),
    ("<=", "le"),
    (">", "gt"),
    (">=", "ge"),
    ("+=", "iadd"),
    ("-=", "isub"),
    ("*=", "imul"),
    ("/=", "itruediv"),
    ("//=", "ifloordiv"),
    ("%=", "imod"),
    ("**=", "ipow"),
    ("<<=", "ilshift"),
    (">>=", "irshift"),
    ("&=", "iand"),
    ("|=", "ior"),
    ("^=", "ixor"),
];

fn function(operator: &str) -> String {
    let (_, name) = FUNCTIONS.iter().find(|(text, _)| *text == operator).expect("operators come from this table");
    format!("{HELPERS}.{name}")
}

struct Placer<'a> {
    file: &'a Parsed,
    board: Switchboard<'a>,
    /// On one range these nest in this order: whole new lines, statements, sites, watches, ties.
    lines: Vec<Wrap>,
    statements: Vec<Wrap>,
    watches: Vec<Wrap>,
    ties: Vec<Wrap>,
}

pub(super) fn place(file: &Parsed, mutants: &[&Mutant], _: &Retreat, keys: &mut Keys) -> Placed {
    let (board, statements) = (Switchboard::new(keys), loops::counters(file));
    let (lines, watches, ties) = Default::default();
    let mut placer = Placer { file, board, lines, statements, watches, ties };
    let confined = platforms::confined(Node::top(file));
    let mut placement = |mutant: &&Mutant| {
        let around = confined.iter().filter(|confined| contains(&confined.code, &mutant.focus));
        let guards = around.filter_map(|confined| placer.guard(confined)).collect();
        Placement { switch: placer.switch(mutant, mutants), guards, ..Placement::default() }
    };
    let switches = mutants.iter().map(&mut placement).collect();
    let mut wraps = placer.lines;
    wraps.extend(placer.statements);
    wraps.extend(placer.board.into_sites().map(choice));
    wraps.extend(placer.watches.into_iter().chain(placer.ties));
    (wraps, switches)
}

impl Placer<'_> {
    fn switch(&mut self, mutant: &Mutant, all: &[&Mutant]) -> Option<Switch> {
        if must_stay_literal(Node::at(self.file, &mutant.range)) {
            return None;
        }
        let text = &self.file.source.text;
        let site = match &mutant.place {
            Place::PlainEdit | Place::Spliced(_) => return None,
            Place::Expression { site, alternative, watch } => {
                return self.expression(site, on_one_line(alternative)?, watch.as_ref());
            }
            Place::Insertion { at, before, after, spare } => {
                let key = self.board.lone().site;
                let list = if after.contains('\n') { &mut self.lines } else { &mut self.statements };
                list.push(Wrap::instead(*at..*at, format!("{before}{RUNTIME}[{key}]{after}")));
                self.statements.extend(spare.clone().map(|blank| Wrap::instead(blank, "")));
                key
            }
            // The target is written out twice, and a switch inside it would reach only one of the two.
            Place::Update { target, .. } if all.iter().any(|other| contains(target, &other.range)) => return None,
            Place::Update { target, token, value, operator } => {
                let key = self.board.lone().site;
                let (mutated, original) = (function(operator), function(&text[token.clone()]));
                let call = format!("= ({mutated} if {RUNTIME}[{key}] else {original})({},", &text[target.clone()]);
                self.statements.push(Wrap::instead(token.clone(), call));
                self.statements.push(Wrap::around(value.clone(), "(", "))"));
                key
            }
        };
        Some(Switch { site, variant: 1, probe: None })
    }

    fn guard(&mut self, confined: &Confined) -> Option<Guard> {
        let probe = (!must_stay_literal(confined.check)).then(|| self.probe(&confined.watch()))??;
        Some(confined.guard(probe))
    }

    fn expression(&mut self, range: &Range<usize>, alternative: String, watch: Option<&Watch>) -> Option<Switch> {
        if is_misgrouped(Node::at(self.file, range)) {
            return None;
        }
        let probe = watch.and_then(|watch| self.probe(watch));
        Some(self.board.alternative(range, alternative, probe))
    }

    fn probe(&mut self, watch: &Watch) -> Option<Probe> {
        let range = &watch.range;
        if is_misgrouped(Node::at(self.file, range)) {
            return None;
        }
        let (probe, is_new) = self.board.probe(watch);
        let (entered, first, second) = (probe.entered, probe.entered + 1, probe.entered + 2);
        let mut around = |before: String, after: &str| self.watches.push(Wrap::around(range.clone(), before, after));
        match &watch.kind {
            _ if !is_new => {}
            WatchKind::Truth(_) => {
                let before = format!("(not {RUNTIME}[{first}] if {RUNTIME}[{entered}] or (");
                around(before, &format!(") else {RUNTIME}[{second}])"));
            }
            WatchKind::Operand(_) => around(format!("{HELPERS}.truth({RUNTIME}[{entered}] or {first}, ("), "))"),
            WatchKind::Evaluated => around(format!("({RUNTIME}[{entered}] or ("), "))"),
            WatchKind::Value => around(format!("{HELPERS}.value({RUNTIME}[{entered}] or {first}, ("), "))"),
            WatchKind::Tie(operator) => {
                let compare = function(&self.file.source.text[operator.clone()]);
                let before = format!("{compare}[{RUNTIME}[{entered}] or {first}](");
                self.ties.extend([Wrap::around(range.clone(), before, ")"), Wrap::instead(operator.clone(), ",")]);
            }
        }
        Some(probe)
    }
}

/// The original comes first, so that it keeps its lines.
fn choice(Site { range, key, alternatives }: Site) -> Wrap {
    let mut after = format!(") if not {RUNTIME}[{key}] else ");
    for (alternative, variant) in alternatives.iter().zip(1..) {
        after += &format!("({alternative})");
        if variant < alternatives.len() {
            after += &format!(" if {RUNTIME}[{key}] == {variant} else ");
        }
    }
    Wrap::around(range, "((", after + ")")
}

/// Code that is printed as text (`f"{x=}"`), a format that the grammar takes for code (`f"{x:=9}"`), or code that is
/// read by a compiler other than Python's.
pub(super) fn must_stay_literal(node: Node) -> bool {
    node.lineage().any(|outer| match outer.kind() {
        "interpolation" => outer.parts().iter().any(|part| part.is(&["=", "named_expression"])),
        "function_definition" => decorators(outer).iter().any(|name| name.ends_with("jit") || *name == "vectorize"),
        _ => false,
    })
}

/// Where the grammar's tree is not Python's, parentheses around a node would change the meaning.
fn is_misgrouped(node: Node) -> bool {
    let operator = |node: Option<Node<'_>>| node.map(|node| node.field_text("operator").to_owned()).unwrap_or_default();
    let (own, outer) = (operator(Some(node)), operator(node.parent()));
    let swallows_alias = std::iter::successors(Some(node), |node| node.parts().pop()).any(|n| n.kind() == "as_pattern");
    node.text().starts_with('*')
        || swallows_alias
        || (own == "^" && outer == "&")
        || (own == "**" && node.within(&["await"]).is_some())
        || (node.kind() == "await" && operator(node.first()) == "**")
}

/// An expression without its comments and line breaks; `None` if it does not parse.
fn on_one_line(expression: &str) -> Option<String> {
    if !expression.contains('\n') {
        return Some(expression.to_owned());
    }
    let source = Source::decode(format!("({expression}\n)").as_bytes(), UTF_8)?;
    let tree = tree(&source.text).ok()?;
    let mut words = Vec::new();
    Node::root(&tree, &source).walk(&mut |node| {
        let atomic = node.kind() == STRINGS[0] || node.all_children().is_empty();
        words.extend((atomic && !node.is_extra()).then(|| node.text()));
        !atomic
    });
    Some(words.join(" "))
}
