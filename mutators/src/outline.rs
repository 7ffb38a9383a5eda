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

    pub fn words(&self) -> Vec<&str> {
        self.tokens.iter().map(|token| token.text.as_str()).collect()
    }
}

/// Finds the unit at an offset.
pub(crate) struct UnitIndex<'a>(Vec<(&'a Scope, usize)>);

impl<'a> UnitIndex<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        let mut units: Vec<_> =
            outline.scopes.iter().flat_map(|scope| (0..scope.units.len()).map(move |unit| (scope, unit))).collect();
        units.sort_by_key(|&(scope, unit)| scope.units[unit].range.start);
        Self(units)
    }

    /// The last unit that starts at or before `offset`, with its scope.
    pub fn at(&self, offset: usize) -> Option<(&'a Scope, usize)> {
        let after = self.0.partition_point(|&(scope, unit)| scope.units[unit].range.start <= offset);
        after.checked_sub(1).map(|last| self.0[last])
    }

    pub fn after(&self, offset: usize) -> Option<&'a Unit> {
        let after = self.0.partition_point(|&(scope, unit)| scope.units[unit].range.start <= offset);
        self.0.get(after).map(|&(scope, unit)| &scope.units[unit])
    }
}
