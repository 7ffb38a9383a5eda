//! A proposed edit, and the mutant that it becomes once it is selected and named.

use std::ops::Range;

use crate::operator::Operator;
use crate::placement::{Place, Watch, WatchKind};
use crate::source::Source;

/// What an operator proposes. Ranges are offsets into the decoded text.
#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    /// The code in question, which selection, noise rules and reports go by. The edit may be wider.
    pub focus: Range<usize>,
    pub place: Place,
    /// Whether the effect may outlive the test that runs it: a global, a cache, the process's own state.
    pub lingers: bool,
}

impl Candidate {
    pub fn new(operator: Operator, range: Range<usize>, replacement: impl Into<String>, place: Place) -> Self {
        Self { operator, focus: range.clone(), range, replacement: replacement.into(), place, lingers: false }
    }

    pub fn focused(self, focus: Range<usize>) -> Self {
        Self { focus, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Mutant {
    /// Made from content, so that it outlives edits elsewhere.
    pub id: String,
    pub operator: Operator,
    pub range: Range<usize>,
    pub replacement: String,
    pub focus: Range<usize>,
    /// The first line of the focus.
    pub line: usize,
    /// The first line of the statement or clause header that holds it.
    pub statement: usize,
    /// The qualified name and first line of the function that holds it.
    pub function: Option<(String, usize)>,
    /// The reason that a waiver gave.
    pub waiver: Option<String>,
    /// Whether its effect may outlive the test that runs it.
    pub lingers: bool,
    pub(crate) place: Place,
}

impl Mutant {
    /// For a boundary, the case that tells the mutant from the original, such as `total == 50`.
    pub fn tie(&self, source: &Source) -> Option<String> {
        let Place::Expression { watch: Some(Watch { range, kind: WatchKind::Tie(operator), .. }), .. } = &self.place
        else {
            return None;
        };
        let (left, right) = (&source.text[range.start..operator.start], &source.text[operator.end..range.end]);
        Some(format!("{left} == {right}").split_whitespace().collect::<Vec<_>>().join(" "))
    }
}
