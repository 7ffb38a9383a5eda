//! Spells switches in Python. `_diffmut_` is a builtin that `runners/shims/python/_diffmut_switch.py` provides:
//! indexing it by a key reports that key, and gives the number of the site's active mutant, or 0.

use std::collections::BTreeMap;
use std::ops::Range;

use encoding_rs::UTF_8;

use super::parse::tree;
use super::shapes::{STRINGS, decorators};
use crate::language::{Parsed, Placed};
use crate::mutant::Mutant;
use crate::placement::{Keys, Place, Probe, Switch, Watch, WatchKind, Wrap, contains};
use crate::source::Source;
use crate::syntax::Node;

pub(super) const RUNTIME: &str = "_diffmut_";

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
    format!("{RUNTIME}.{name}")
}

#[derive(Default)]
struct Site {
    key: u32,
    alternatives: Vec<String>,
}

struct Placer<'a> {
    file: &'a Parsed,
    keys: &'a mut Keys,
    /// On one range these nest in this order: statements, then sites, then watches.
    statements: Vec<Wrap>,
    sites: BTreeMap<(usize, usize), Site>,
    watches: Vec<Wrap>,
    truths: BTreeMap<(usize, usize), u32>,
}

pub(super) fn place(file: &Parsed, mutants: &[&Mutant], keys: &mut Keys) -> Placed {
    let (sites, truths) = Default::default();
    let mut placer = Placer { file, keys, statements: loop_counters(file), sites, watches: Vec::new(), truths };
    let switches = mutants.iter().map(|mutant| placer.switch(mutant, mutants)).collect();
    let mut wraps = placer.statements;
    wraps.extend(placer.sites.into_iter().map(|((start, end), site)| site.wrap(start..end)));
    wraps.extend(placer.watches);
    (wraps, switches)
}

impl Placer<'_> {
    fn switch(&mut self, mutant: &Mutant, all: &[&Mutant]) -> Option<Switch> {
        if must_stay_literal(Node::at(self.file, &mutant.range)) {
            return None;
        }
        let text = &self.file.source.text;
        let site = match &mutant.place {
            Place::PlainEdit => return None,
            Place::Expression { site, alternative, watch } => {
                return self.expression(site, on_one_line(alternative)?, watch.as_ref());
            }
            Place::Insertion { at, before, after, spare } => {
                let key = self.keys.take(1);
                self.statements.push(Wrap::instead(*at..*at, format!("{before}{RUNTIME}[{key}]{after}")));
                self.statements.extend(spare.clone().map(|blank| Wrap::instead(blank, "")));
                key
            }
            // The target is written out twice, and a switch inside it would reach only one of the two.
            Place::Update { target, .. } if all.iter().any(|other| contains(target, &other.range)) => return None,
            Place::Update { target, token, value, operator } => {
                let key = self.keys.take(1);
                let (mutated, original) = (function(operator), function(&text[token.clone()]));
                let call = format!("= ({mutated} if {RUNTIME}[{key}] else {original})({},", &text[target.clone()]);
                self.statements.push(Wrap::instead(token.clone(), call));
                self.statements.push(Wrap::around(value.clone(), "(", "))"));
                key
            }
        };
        Some(Switch { site, variant: 1, probe: None })
    }

    fn expression(&mut self, range: &Range<usize>, alternative: String, watch: Option<&Watch>) -> Option<Switch> {
        if is_misgrouped(Node::at(self.file, range)) {
            return None;
        }
        let probe = watch.and_then(|watch| self.probe(watch));
        let fresh = || Site { key: self.keys.take(1), alternatives: Vec::new() };
        let site = self.sites.entry((range.start, range.end)).or_insert_with(fresh);
        site.alternatives.push(alternative);
        Some(Switch { site: site.key, variant: site.alternatives.len() as u32, probe })
    }

    fn probe(&mut self, Watch { range, kind, exact }: &Watch) -> Option<Probe> {
        if is_misgrouped(Node::at(self.file, range)) {
            return None;
        }
        let (differs, same) = match kind {
            WatchKind::Truth(differs_when) => {
                let truth = self.truth(range);
                if *differs_when { (truth, truth + 1) } else { (truth + 1, truth) }
            }
            WatchKind::Value => {
                let key = self.keys.take(2);
                self.watches.push(Wrap::around(range.clone(), format!("{RUNTIME}.value({key}, ("), "))"));
                (key, key + 1)
            }
            WatchKind::Tie(operator) => {
                let key = self.keys.take(2);
                let compare = function(&self.file.source.text[operator.clone()]);
                self.watches.push(Wrap::around(range.clone(), format!("{compare}({key}, "), ")"));
                self.watches.push(Wrap::instead(operator.clone(), ","));
                (key, key + 1)
            }
        };
        Some(Probe { differs, same, exact: *exact })
    }

    /// The key that a condition reports when it holds; it reports the next one when it does not.
    fn truth(&mut self, range: &Range<usize>) -> u32 {
        *self.truths.entry((range.start, range.end)).or_insert_with(|| {
            let key = self.keys.take(2);
            let (before, after) = (format!("(not {RUNTIME}[{key}] if ("), format!(") else {RUNTIME}[{}])", key + 1));
            // First, since a tie on the same range replaces an operator, and so must be the innermost wrap.
            self.watches.insert(0, Wrap::around(range.clone(), before, after));
            key
        })
    }
}

impl Site {
    /// The original comes first, so that it keeps its lines.
    fn wrap(self, range: Range<usize>) -> Wrap {
        let Self { key, alternatives } = self;
        let mut after = format!(") if not {RUNTIME}[{key}] else ");
        for (alternative, variant) in alternatives.iter().zip(1..) {
            after += &format!("({alternative})");
            if variant < alternatives.len() {
                after += &format!(" if {RUNTIME}[{key}] == {variant} else ");
            }
        }
        Wrap::around(range, "((", after + ")")
    }
}

/// Every `while` in the file counts its rounds, since a mutant can also keep its caller's loop from ending.
fn loop_counters(file: &Parsed) -> Vec<Wrap> {
    let mut counters = Vec::new();
    Node::root(&file.tree, &file.source).walk(&mut |node| {
        if let Some(condition) = node.field("condition").filter(|_| node.kind() == "while_statement")
            && !must_stay_literal(node)
        {
            counters.push(Wrap::around(condition.range(), format!(" {RUNTIME}.round() and ("), ")"));
        }
        node.text().contains("while")
    });
    counters
}

/// Code that is printed as text (`f"{x=}"`), or read by a compiler other than Python's.
fn must_stay_literal(node: Node) -> bool {
    node.lineage().any(|outer| match outer.kind() {
        "interpolation" => outer.parts().iter().any(|part| part.kind() == "="),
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
