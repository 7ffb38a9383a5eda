//! A file reduced to what change detection needs, in the same form for every language.

use std::ops::Range;

#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// The file's top level comes first.
    pub scopes: Vec<Scope>,
    /// At least those that may hold a waiver.
    pub comments: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ScopeKind {
    File,
    Type,
    Function,
}

/// A definition with its own statements, leaving out those of the definitions inside it.
#[derive(Debug)]
pub(crate) struct Scope {
    pub kind: ScopeKind,
    /// Qualified with dots; empty for the top level.
    pub name: String,
    pub range: Range<usize>,
    /// The index of the unit that declares the name. Decorators come before it, the body after.
    pub header: usize,
    pub units: Vec<Unit>,
}

/// A simple statement, or the header of a compound one.
#[derive(Debug)]
pub(crate) struct Unit {
    pub range: Range<usize>,
    /// The kinds of the blocks around it, within its scope.
    pub nesting: String,
    /// Its structure, free of layout, comments, quoting and type annotations.
    pub meaning: String,
    pub tokens: Vec<Token>,
    /// Whether it only gives a name its value.
    pub defines: bool,
}

#[derive(Debug)]
pub(crate) struct Token {
    pub text: String,
    pub range: Range<usize>,
}

impl Scope {
    pub fn short_name(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or_default()
    }
}

impl Unit {
    pub fn key(&self) -> (&str, &str) {
        (&self.nesting, &self.meaning)
    }

    /// The first token that ends after `offset`.
    pub fn token_after(&self, offset: usize) -> Option<&Token> {
        self.tokens.get(self.tokens.partition_point(|token| token.range.end <= offset))
    }

    pub fn words(&self) -> Vec<&str> {
        self.tokens.iter().map(|token| token.text.as_str()).collect()
    }
}

/// Finds the unit at an offset. Units nest where a statement holds a function.
pub(crate) struct UnitIndex<'a> {
    units: Vec<(&'a Scope, usize)>,
    /// For each unit, the position of the nearest one around it.
    outer: Vec<Option<usize>>,
}

impl<'a> UnitIndex<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut units: Vec<_> =
            outline.scopes.iter().flat_map(|scope| (0..scope.units.len()).map(move |unit| (scope, unit))).collect();
        units.sort_by_key(|&(scope, unit)| scope.units[unit].range.start);
        let mut index = Self { units, outer: Vec::new() };
        for at in 0..index.units.len() {
            let outer = at.checked_sub(1).and_then(|previous| index.holder(previous, index.unit(at).range.start));
            index.outer.push(outer);
        }
        index
    }

    fn unit(&self, at: usize) -> &'a Unit {
        let (scope, unit) = self.units[at];
        &scope.units[unit]
    }

    /// The unit at `from`, or the nearest around it, that goes on past `offset`.
    fn holder(&self, from: usize, offset: usize) -> Option<usize> {
        std::iter::successors(Some(from), |&at| self.outer[at]).find(|&at| self.unit(at).range.end > offset)
    }

    fn started(&self, offset: usize) -> usize {
        self.units.partition_point(|&(scope, unit)| scope.units[unit].range.start <= offset)
    }

    /// The innermost unit that holds `offset`, or else the last that starts before it, with its scope.
    pub fn at(&self, offset: usize) -> Option<(&'a Scope, usize)> {
        let last = self.started(offset).checked_sub(1)?;
        Some(self.units[self.holder(last, offset).unwrap_or(last)])
    }

    pub fn after(&self, offset: usize) -> Option<&'a Unit> {
        Some(self.started(offset)).filter(|&next| next < self.units.len()).map(|next| self.unit(next))
    }

    /// The first token in `range` of the last unit to start in or before it, or of one around that.
    pub fn token_in(&self, range: &Range<usize>) -> Option<&'a Token> {
        let last = self.started(range.end).checked_sub(1)?;
        std::iter::successors(Some(last), |&at| self.outer[at])
            .find_map(|at| self.unit(at).token_after(range.start).filter(|token| token.range.start < range.end))
    }
}
