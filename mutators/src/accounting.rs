//! Says what became of every changed line.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::changes::{Changes, diff};
use crate::language::{Frontend, Parsed};
use crate::mutant::Mutant;
use crate::operator::Operator;
use crate::outline::UnitIndex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Account {
    Mutated,
    Inert,
    Suppressed,
    Waived,
    Excluded,
    Unsupported,
}

/// Consecutive changed lines with one account.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LineRange {
    pub first: usize,
    pub last: usize,
    pub account: Account,
    /// The noise rule's name, or the cause.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
}

impl LineRange {
    /// Gives all lines that differ between two texts the same account.
    pub fn all_changed(old: &str, new: &str, account: Account, reason: &str) -> Vec<Self> {
        let lines = changed_lines(&old.lines().collect::<Vec<_>>(), &new.lines().collect::<Vec<_>>());
        runs(lines.into_iter().map(|line| (line, account, reason)))
    }
}

fn changed_lines(old: &[&str], new: &[&str]) -> BTreeSet<usize> {
    diff(old, new).into_iter().flat_map(|(_, _, added)| added).map(|index| index + 1).collect()
}

fn runs<'a>(lines: impl Iterator<Item = (usize, Account, &'a str)>) -> Vec<LineRange> {
    let mut ranges: Vec<LineRange> = Vec::new();
    for (line, account, reason) in lines {
        match ranges.last_mut() {
            Some(run) if run.last + 1 == line && run.account == account && run.reason == reason => run.last = line,
            _ => ranges.push(LineRange { first: line, last: line, account, reason: reason.to_owned() }),
        }
    }
    ranges
}

pub(crate) fn account(
    frontend: &Frontend,
    old: Option<&Parsed>,
    new: &Parsed,
    changes: &Changes,
    mutants: &[Mutant],
    suppressed: &[(usize, &'static str)],
) -> Vec<LineRange> {
    let source = &new.source;
    let old_lines = old.map(|old| old.source.trimmed_lines()).unwrap_or_default();
    let mut lines = changed_lines(&old_lines, &source.trimmed_lines());
    lines.extend(&changes.lines);
    let covered = |waived: bool| -> BTreeSet<usize> {
        let chosen = mutants.iter().filter(|m| m.waiver.is_some() == waived && m.operator != Operator::EmptyBody);
        chosen.flat_map(|mutant| source.lines_of(&mutant.focus)).collect()
    };
    let (mutated, waived) = (covered(false), covered(true));
    let units = UnitIndex::new(&new.outline);
    let classify = |line: usize| {
        let Some(token) = units.token_in(&source.line_range(line)) else {
            return (Account::Inert, "no code");
        };
        let rule = || suppressed.iter().find(|&&(at, _)| at == line).map(|&(_, rule)| rule);
        if !changes.lines.contains(&line) {
            (Account::Inert, "same meaning")
        } else if mutated.contains(&line) {
            (Account::Mutated, "")
        } else if waived.contains(&line) {
            (Account::Waived, "")
        } else if let Some(rule) = rule().or_else(|| (frontend.noise)(new, &token.range)) {
            (Account::Suppressed, rule)
        } else {
            (Account::Inert, "no operator applies")
        }
    };
    runs(lines.into_iter().map(|line| {
        let (account, reason) = classify(line);
        (line, account, reason)
    }))
}
