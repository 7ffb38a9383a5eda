//! Spells switches in Rust, with the functions of `runners/shims/rust/runtime.rs`.
//!
//! A `const fn` cannot ask a switch, so the file's lose their `const`, except those that compile-time code needs.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::facts::Function;
use super::{Facts, facts};
use crate::language::{Parsed, Placed};
use crate::mutant::Mutant;
use crate::placement::{
    Keys, Place, Placement, Probe, Retreat, SWITCH, Switch, Watch, WatchKind, Wrap, contains, tagged,
};
use crate::switchboard::{Site, Switchboard};

const RUNTIME: &str = "diffmut_runtime";

struct Placer<'a> {
    board: Switchboard<'a>,
    /// On one range these nest in this order.
    outer: Vec<Wrap>,
    watches: Vec<Wrap>,
    /// The key of each constant.
    marks: BTreeMap<(usize, usize), u32>,
}

pub(super) fn place(file: &Parsed, mutants: &[&Mutant], retreat: &Retreat, keys: &mut Keys) -> Placed {
    let facts = facts(file);
    let constant = constant_functions(facts, retreat);
    let compile_time = |range: &Range<usize>| {
        let value = facts.constants.iter().find(|value| contains(value, range)).cloned();
        value.or(constant
            .iter()
            .find(|function| contains(&function.range, range))
            .map(|function| function.entry..function.entry))
    };
    let (outer, watches, marks) = Default::default();
    let mut placer = Placer { board: Switchboard::new(keys), outer, watches, marks };
    let loops = facts.loop_bodies.iter().filter(|&&at| compile_time(&(at..at)).is_none());
    placer.outer.extend(loops.map(|&at| Wrap::instead(at..at, format!("{RUNTIME}::round(); "))));
    let freed = facts.functions.iter().filter(|function| constant.iter().all(|kept| kept.range != function.range));
    placer
        .outer
        .extend(freed.filter_map(|function| Some(Wrap::instead(function.constant.as_ref()?.0.clone(), "     "))));
    let mut placement = |mutant: &&Mutant| {
        let condition =
            facts.conditional.iter().rfind(|(range, _)| contains(range, &mutant.focus)).map(|(_, text)| text.clone());
        match compile_time(&mutant.focus) {
            _ if retreat.withdrawn.contains(&mutant.id) => Placement::default(),
            Some(holder) => Placement { switch: None, mark: Some(placer.mark(holder)), condition, guards: Vec::new() },
            None => {
                let switch = placer.switch(mutant);
                Placement { switch, mark: switch.map(|switch| switch.site), condition, guards: Vec::new() }
            }
        }
    };
    let placements = mutants.iter().map(&mut placement).collect();
    let mut wraps = placer.outer;
    for Site { range, key, alternatives } in placer.board.into_sites() {
        let last = alternatives.len();
        let arm = |(text, variant): (String, usize)| {
            if variant == last { format!(", _ => {text}") } else { format!(", {variant} => {text}") }
        };
        let arms: String = alternatives.into_iter().zip(1..).map(arm).collect();
        // The original comes first, so that it keeps its lines and decides the type.
        wraps.push(Wrap::around(range, format!("(match {} {{ 0 => (", variant(key)), format!("){arms} }})")));
    }
    wraps.extend(placer.watches);
    (wraps, placements)
}

fn mark(key: u32) -> String {
    format!("option_env!(\"DIFFMUT_MARK_{key}\")")
}

fn variant(key: u32) -> String {
    format!("{RUNTIME}::at({key}, {})", mark(key))
}

/// The `const fn`s that constants here use, or that the compiler has asked for, with those that they call.
fn constant_functions<'a>(facts: &'a Facts, retreat: &Retreat) -> Vec<&'a Function> {
    let mut needed: HashSet<&str> = facts.constant_names.iter().chain(&retreat.constant).map(String::as_str).collect();
    let mut kept: Vec<&Function> = Vec::new();
    loop {
        let is_needed =
            |function: &&Function| function.name.rsplit('.').next().is_some_and(|name| needed.contains(name));
        let now: Vec<_> =
            facts.functions.iter().filter(|function| function.constant.is_some()).filter(is_needed).collect();
        if now.len() == kept.len() {
            return kept;
        }
        needed.extend(
            now.iter().flat_map(|function| &function.constant).flat_map(|(_, names)| names).map(String::as_str),
        );
        kept = now;
    }
}

impl Placer<'_> {
    fn mark(&mut self, holder: Range<usize>) -> u32 {
        *self.marks.entry((holder.start, holder.end)).or_insert_with(|| {
            let key = self.board.lone().site;
            let line = format!("let _ = {}; ", mark(key));
            self.outer.push(if holder.is_empty() {
                Wrap::instead(holder, line)
            } else {
                Wrap::around(holder, format!("{{ {line}"), " }")
            });
            key
        })
    }

    fn switch(&mut self, mutant: &Mutant) -> Option<Switch> {
        match &mutant.place {
            Place::Expression { site, alternative, watch } => {
                let alternative = on_one_line(alternative)?;
                let probe = watch.as_ref().map(|watch| self.probe(watch, &alternative));
                Some(self.board.alternative(site, tagged(&mutant.id, &format!("({alternative})")), probe))
            }
            Place::Spliced(pieces) => {
                let switch = self.board.lone();
                let spell =
                    |text: &str| tagged(&mutant.id, &text.replace(SWITCH, &format!("({} != 0)", variant(switch.site))));
                self.outer.extend(pieces.iter().map(|piece| piece.spelled(spell)));
                Some(switch)
            }
            _ => None,
        }
    }

    fn probe(&mut self, watch @ Watch { range, kind, .. }: &Watch, alternative: &str) -> Probe {
        let (probe, is_new) = self.board.probe(watch);
        let key = format!("{RUNTIME}::enter({})", probe.entered);
        match kind {
            _ if !is_new => {}
            // Outside any comparison that is watched on the same range.
            WatchKind::Truth(_) => {
                self.watches.insert(0, Wrap::around(range.clone(), format!("{RUNTIME}::truth({key}, "), ")"))
            }
            _ => self.watches.push(Wrap::around(
                range.clone(),
                format!("{RUNTIME}::differs({key}, "),
                format!(", {alternative})"),
            )),
        }
        probe
    }
}

/// Code without its comments and line breaks.
pub(super) fn on_one_line(code: &str) -> Option<String> {
    if !code.contains('\n') {
        return Some(code.to_owned());
    }
    code.parse::<proc_macro2::TokenStream>().ok().map(|tokens| tokens.to_string())
}
