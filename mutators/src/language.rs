//! The languages that can be mutated, and what each must provide.

use std::ops::Range;

use crate::analysis::Unreadable;
use crate::changes::Changes;
use crate::mutant::{Candidate, Mutant};
use crate::outline::Outline;
use crate::placement::{Keys, Switch, Wrap};
use crate::python;
use crate::source::Source;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    Python,
}

/// One parsed version of a file.
pub(crate) struct Parsed {
    pub source: Source,
    pub outline: Outline,
    pub tree: tree_sitter::Tree,
}

pub(crate) type Placed = (Vec<Wrap>, Vec<Option<Switch>>);

/// The part of the analysis that differs between languages.
pub(crate) struct Frontend {
    pub decode: fn(&[u8]) -> Option<Source>,
    pub parse: fn(&[u8]) -> Result<Parsed, Unreadable>,
    pub candidates: fn(Option<&Parsed>, &Parsed, &Changes) -> Vec<Candidate>,
    /// The noise rule, if any, that covers a range.
    pub noise: fn(&Parsed, &Range<usize>) -> Option<&'static str>,
    pub place: fn(&Parsed, &[&Mutant], &mut Keys) -> Placed,
    /// Text to append that changes no behaviour, but that any linter or checksum would notice.
    pub harmless_edit: &'static str,
}

impl Language {
    pub fn decode(self, bytes: &[u8]) -> Option<Source> {
        (self.frontend().decode)(bytes)
    }

    pub(crate) fn frontend(self) -> &'static Frontend {
        match self {
            Self::Python => &python::FRONTEND,
        }
    }
}
