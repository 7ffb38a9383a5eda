//! What a change took from the tests, and which functions those tests called.
//!
//! All of it goes by names and statements, and errs towards doubt: only running the earlier tests shows a loss.

mod graft;
mod javascript;
mod losses;
mod sketch;
mod survey;

use std::collections::BTreeSet;
use std::ops::Range;

pub use self::graft::{with_earlier_tests, without_code_at, without_imports_of};
pub use self::losses::{Losses, TestChange, TestName, losses};
pub use self::survey::{Doubted, Member, Reach, Survey};
use crate::analysis::{Analysis, FileChange, LARGEST_FILE};
use crate::changes::Changes;
use crate::language::{Language, Parsed};
use crate::matching::Origin;
use crate::{python, rust};

/// How one language writes its tests.
pub(crate) struct Dialect {
    /// Outermost first.
    pub sections: fn(&Parsed) -> Vec<Section>,
    pub inline_tests: fn(&Parsed) -> Vec<InlineTests>,
    /// Whether a statement, by its words, may keep a test from running or from failing.
    pub silences: fn(&[&str]) -> bool,
    pub is_import: fn(&Parsed, &Range<usize>) -> bool,
    /// Whether a second definition of a name replaces the first.
    pub redefines: bool,
}

/// Test code inside a source file, with the name of the module that holds it.
type InlineTests = (Range<usize>, String);

/// A definition, or a call that declares tests.
pub(crate) struct Section {
    pub role: Role,
    pub name: String,
    /// Qualified as a mutant's function is.
    pub full_name: String,
    /// With its decorators.
    pub range: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Test,
    /// It runs where it is named.
    Function,
    /// It runs around tests that do not name it.
    Hook,
    /// A class, or a block of tests.
    Group,
}

fn read(path: &str, bytes: &[u8]) -> Option<(&'static Dialect, Parsed)> {
    let language = Language::of(path);
    let dialect = match language {
        Language::Python => &python::DIALECT,
        Language::Rust => &rust::DIALECT,
        Language::JavaScript => &javascript::DIALECT,
    };
    Some((dialect, (bytes.len() <= LARGEST_FILE).then(|| (language.frontend().parse)(path, bytes).ok())??))
}

impl Analysis {
    /// The mutants of whole functions, by qualified name, in a file that need not have changed.
    pub fn of_functions(path: &str, bytes: &[u8], names: &BTreeSet<String>) -> Option<Self> {
        let (language, (_, parsed)) = (Language::of(path), read(path, bytes)?);
        let is_wanted = |name: &str| {
            names.contains(name) || name.match_indices('.').any(|(outer, _)| names.contains(&name[..outer]))
        };
        let origin = |scope| Some(Origin { scope, same_file: true }).filter(|own| !is_wanted(&own.scope.name));
        let origins: Vec<_> = parsed.outline.scopes.iter().map(origin).collect();
        let changes = Changes::between(&parsed, &origins, &mut Default::default());
        Some(Self::new(&FileChange { path, language, old: None, new: Some(bytes) }, None, parsed, &changes))
    }
}
