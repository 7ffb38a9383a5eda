//! The languages that can be mutated, and what each must provide.

use std::ops::Range;

use crate::analysis::Unreadable;
use crate::changes::Changes;
use crate::mutant::{Candidate, Mutant};
use crate::outline::Outline;
use crate::placement::{Keys, Placement, Retreat, Wrap};
use crate::source::Source;
use crate::{javascript, python, rust};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Language {
    Python,
    Rust,
    /// With TypeScript and JSX.
    JavaScript,
}

/// One parsed version of a file.
pub(crate) struct Parsed {
    pub source: Source,
    pub outline: Outline,
    pub syntax: Syntax,
}

pub(crate) enum Syntax {
    Tree(tree_sitter::Tree),
    Rust(Box<rust::Facts>),
}

pub(crate) type Placed = (Vec<Wrap>, Vec<Placement>);

/// The part of the analysis that differs between languages.
pub(crate) struct Frontend {
    pub decode: fn(&[u8]) -> Option<Source>,
    /// Takes the file's path too, which tells dialects apart.
    pub parse: fn(&str, &[u8]) -> Result<Parsed, Unreadable>,
    pub candidates: fn(Option<&Parsed>, &Parsed, &Changes) -> Vec<Candidate>,
    /// The noise rule, if any, that covers a range.
    pub noise: fn(&Parsed, &Range<usize>) -> Option<&'static str>,
    pub place: fn(&Parsed, &[&Mutant], &Retreat, &mut Keys) -> Placed,
    /// Text to append that changes no behaviour, but that any linter or checksum would notice.
    pub harmless_edit: &'static str,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::Python, Self::Rust, Self::JavaScript];

    /// By a file's extension; Python for a file that has none, as only its scripts are recognised without one.
    pub fn of(path: &str) -> Self {
        match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "rs" => Self::Rust,
            extension if javascript::EXTENSIONS.contains(&extension) => Self::JavaScript,
            _ => Self::Python,
        }
    }

    pub fn decode(self, bytes: &[u8]) -> Option<Source> {
        (self.frontend().decode)(bytes)
    }

    pub(crate) fn frontend(self) -> &'static Frontend {
        match self {
            Self::Python => &python::FRONTEND,
            Self::Rust => &rust::FRONTEND,
            Self::JavaScript => &javascript::FRONTEND,
        }
    }
}
