//! Spells switches in JavaScript. The runner adds the hoisted function `_diffmut_`, which gives the runtime.
//! `on(key)` reports that key, and gives the number of the site's active mutant, or 0.

use std::collections::BTreeSet;
use std::ops::Range;

use super::parse::is_typescript;
use super::shapes::{LOOPS, enclosing_function};
use super::{flatten, literal, platforms, pragma};
use crate::language::{Parsed, Placed};
use crate::mutant::Mutant;
use crate::pairs::{Pairs, counterpart};
use crate::placement::{Keys, Place, Placement, Probe, Retreat, SWITCH, Switch, Watch, WatchKind, Wrap, contains};
use crate::switchboard::{Site, Switchboard};
use crate::syntax::Node;

const RUNTIME: &str = "_diffmut_()";
const COMPARISONS: Pairs = &[("<", "lt"), ("<=", "le"), (">", "gt"), (">=", "ge")];

struct Placer<'a> {
    file: &'a Parsed,
    board: Switchboard<'a>,
    /// On one range these nest in this order: statements, then sites, then watches, then ties.
    statements: Vec<Wrap>,
    watches: Vec<Wrap>,
    ties: Vec<Wrap>,
    /// The expressions that gain parentheses.
    wrapped: Vec<Range<usize>>,
}

pub(super) fn place(file: &Parsed, mutants: &[&Mutant], _: &Retreat, keys: &mut Keys) -> Placed {
    let root = Node::top(file);
    let mut statements = if is_typescript(root) { pragma::unchecked(root) } else { Vec::new() };
    let literal = literal::ranges(root);
    let is_free = |range: &Range<usize>| !literal.iter().any(|literal| contains(literal, range));
    statements.extend(counters(root, mutants, &is_free));
    let (watches, ties, wrapped) = Default::default();
    let mut placer = Placer { file, board: Switchboard::new(keys), statements, watches, ties, wrapped };
    let mut confined = platforms::confined(root);
    confined.retain(|confined| is_free(&confined.check.range()));
    let mut placement = |mutant: &&Mutant| {
        let around = confined.iter().filter(|confined| contains(&confined.code, &mutant.focus));
        let guards = around.map(|confined| confined.guard(placer.probe(&confined.watch()))).collect();
        let switch = is_free(&mutant.range).then(|| placer.switch(mutant)).flatten();
        Placement { switch, guards, ..Placement::default() }
    };
    let switches = mutants.iter().map(&mut placement).collect();
    let mut wraps = placer.statements;
    wraps.extend(separators(file, &placer.wrapped));
    wraps.extend(placer.board.into_sites().map(|site| choice(file, site)));
    wraps.extend(placer.watches.into_iter().chain(placer.ties));
    (wraps, switches)
}

impl Placer<'_> {
    fn switch(&mut self, mutant: &Mutant) -> Option<Switch> {
        match &mutant.place {
            Place::Expression { site, alternative, watch } => {
                let alternative = flatten::expression(alternative, Node::top(self.file))?;
                let probe = watch.as_ref().map(|watch| self.probe(watch));
                self.wrapped.push(site.clone());
                Some(self.board.alternative(site, alternative, probe))
            }
            Place::Spliced(wraps) => {
                let switch = self.board.lone();
                let on = format!("{RUNTIME}.on({})", switch.site);
                self.statements.extend(wraps.iter().map(|wrap| wrap.spelled(|text| text.replacen(SWITCH, &on, 1))));
                Some(switch)
            }
            Place::PlainEdit | Place::Insertion { .. } | Place::Update { .. } => None,
        }
    }

    fn probe(&mut self, watch: &Watch) -> Probe {
        let (probe, is_new) = self.board.probe(watch);
        let (range, enter) = (watch.range.clone(), format!("{RUNTIME}.enter({})", probe.entered));
        self.wrapped.push(range.clone());
        let through = |helper: &str| Wrap::around(range.clone(), format!("({RUNTIME}.{helper}({enter}, ("), ")))");
        match &watch.kind {
            _ if !is_new => {}
            WatchKind::Truth(_) | WatchKind::Operand(_) => self.watches.push(through("truth")),
            WatchKind::Value => self.watches.push(through("value")),
            WatchKind::Evaluated => self.watches.push(Wrap::around(range, format!("({enter}, ("), "))")),
            WatchKind::Tie(operator) => {
                let compare = counterpart(COMPARISONS, &self.file.source.text[operator.clone()]);
                let before = format!("({RUNTIME}.{}({enter}, ", compare.expect("only these have a tie"));
                self.ties.extend([Wrap::around(range, before, "))"), Wrap::instead(operator.clone(), ",")]);
            }
        }
        probe
    }
}

/// The original comes first, so that it keeps its lines and the switch is read once while it is off.
fn choice(file: &Parsed, Site { range, key, alternatives }: Site) -> Wrap {
    let node = Node::at(file, &range);
    // A choice between a type and `never` has that type.
    let cast = if is_typescript(node) { " as never" } else { "" };
    let mut after = ") : ".to_owned();
    for (alternative, variant) in alternatives.iter().zip(1..) {
        after += &match variant < alternatives.len() {
            true => format!("{RUNTIME}.on({key}) === {variant} ? (({alternative}){cast}) : "),
            false => format!("(({alternative}){cast})"),
        };
    }
    let (open, close) = if node.within(&["jsx_element", "jsx_attribute"]).is_some() { ("{", "}") } else { ("(", ")") };
    Wrap::around(range, format!("{open}!{RUNTIME}.on({key}) ? ("), after + close)
}

/// Where semicolons are missing, a new parenthesis could join a statement to the one before or after it.
fn separators(file: &Parsed, wrapped: &[Range<usize>]) -> Vec<Wrap> {
    let (mut opened, mut closed) = (BTreeSet::new(), BTreeSet::new());
    for range in wrapped {
        let is_statement =
            |outer: &Node| outer.kind().ends_with("_statement") || outer.kind().ends_with("_declaration");
        let holder = Node::at(file, range)
            .lineage()
            .find(|outer| is_statement(outer) || outer.kind().ends_with("field_definition"));
        let Some(holder) = holder else { continue };
        opened.extend((holder.start() == range.start && is_statement(&holder)).then(|| (holder.start(), holder.end())));
        let next = file.source.text[holder.end()..].trim_start();
        let could_go_on = holder.end() == range.end && next.starts_with(['(', '[', '`', '+', '-', '*', '/', '<']);
        closed.extend(could_go_on.then(|| (holder.start(), holder.end())));
    }
    let opened = opened.into_iter().map(|(start, end)| Wrap::around(start..end, "void 0, ", ""));
    opened.chain(closed.into_iter().map(|(start, end)| Wrap::around(start..end, "", ";"))).collect()
}

/// Makes loops count their rounds. A mutant can keep its caller's loop from ending too, unless that walks a collection.
fn counters(root: Node, mutants: &[&Mutant], is_free: &dyn Fn(&Range<usize>) -> bool) -> Vec<Wrap> {
    let mut counters = Vec::new();
    root.walk(&mut |node| {
        let near_mutant = || {
            let function = enclosing_function(node).unwrap_or(node).range();
            mutants.iter().any(|mutant| contains(&function, &mutant.range))
        };
        if let Some(body) = node.field("body").filter(|_| node.is(LOOPS))
            && (node.kind() != "for_in_statement" || near_mutant())
            && is_free(&node.range())
        {
            counters.push(Wrap::around(body.range(), format!(" if (!{RUNTIME}.round()) {{}} else "), ""));
        }
        true
    });
    counters
}
