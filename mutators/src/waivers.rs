//! Waiver comments: `diffmut: ignore[OPERATOR] REASON`, at the end of a line or alone above a statement.

use std::ops::RangeInclusive;

use crate::language::Parsed;
use crate::operator::Operator;
use crate::outline::{Token, UnitIndex};

#[derive(Clone, Debug)]
pub struct Waiver {
    pub line: usize,
    /// Operators or families; none means all.
    pub operators: Vec<String>,
    pub reason: String,
    /// Why it has no effect.
    pub fault: Option<String>,
    /// Whether the change brought it, or moved it to other code.
    pub new: bool,
    covers: RangeInclusive<usize>,
}

impl Waiver {
    /// In a language that cannot be parsed here, a waiver with a reason on any line accepts the whole file.
    pub fn for_whole_file(old: &str, new: &str) -> Option<Self> {
        new.lines().zip(1..).find_map(|(text, line)| {
            let (operators, reason) = parse(text).filter(|(_, reason)| reason.contains(char::is_alphanumeric))?;
            Some(Self { line, operators, reason, fault: None, new: !old.contains(text), covers: line..=line })
        })
    }

    pub(crate) fn applies(&self, line: usize, operator: Operator) -> bool {
        let named = self.operators.is_empty() || self.operators.iter().any(|name| names(name, operator));
        self.fault.is_none() && self.covers.contains(&line) && named
    }

    pub fn covers_all_of(&self, line: usize) -> bool {
        self.fault.is_none() && self.covers.contains(&line) && self.operators.is_empty()
    }

    fn identity(&self, file: &Parsed) -> (Vec<String>, String, String) {
        let code = self.covers.clone().flat_map(|line| file.source.line(line).split_whitespace()).collect();
        (self.operators.clone(), self.reason.clone(), code)
    }
}

fn names(name: &str, operator: Operator) -> bool {
    name == operator.name() || name == operator.family().name()
}

pub(crate) fn find(old: Option<&Parsed>, new: &Parsed) -> Vec<Waiver> {
    let mut earlier: Vec<_> = old.iter().flat_map(|old| read(old).into_iter().map(|w| w.identity(old))).collect();
    let mut waivers = read(new);
    for waiver in &mut waivers {
        let identity = waiver.identity(new);
        waiver.new = earlier.iter().position(|old| *old == identity).map(|at| earlier.swap_remove(at)).is_none();
    }
    waivers
}

fn read(file: &Parsed) -> Vec<Waiver> {
    let source = &file.source;
    let units = UnitIndex::new(&file.outline);
    let waiver = |comment: &std::ops::Range<usize>| {
        let (operators, reason) = parse(&source.text[comment.clone()])?;
        let line = source.line_of(comment.start);
        let next = units.after(comment.start);
        let inside_statement = units.at(comment.start).is_some_and(|(scope, unit)| {
            let unit = &scope.units[unit];
            // A comment in a statement's callback stands above the callback's next statement.
            let goes_on = |token: &Token| next.is_none_or(|next| token.range.start < next.range.start);
            unit.range.end > comment.start && unit.token_after(comment.start).is_some_and(goes_on)
        });
        let covers = match (source.indent_before(comment.start), next) {
            (Some(_), _) if inside_statement => line + 1..=line + 1,
            (Some(_), Some(next)) => source.lines_of(&next.range),
            _ => line..=line,
        };
        let unknown = operators.iter().find(|name| !Operator::ALL.iter().any(|&operator| names(name, operator)));
        let fault = match unknown {
            Some(name) => Some(format!("`{name}` is no operator or family")),
            None => (!reason.contains(char::is_alphanumeric)).then(|| "it gives no reason".to_owned()),
        };
        Some(Waiver { line, operators, reason, fault, new: true, covers })
    };
    file.outline.comments.iter().filter_map(waiver).collect()
}

fn parse(comment: &str) -> Option<(Vec<String>, String)> {
    let rest = comment.split_once("diffmut:")?.1.trim_start().strip_prefix("ignore")?;
    let (operators, reason) = match rest.trim_start().strip_prefix('[') {
        Some(list) => list.split_once(']').unwrap_or((list, "")),
        None if rest.starts_with(char::is_alphanumeric) => return None,
        None => ("", rest),
    };
    let operators = operators.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect();
    let reason = reason.trim_end().trim_end_matches("*/").trim().trim_start_matches([':', '-', ' ']);
    Some((operators, reason.to_owned()))
}
