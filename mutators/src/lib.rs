//! Source and its earlier version in; mutants, an account of each changed line and instrumented source out.
//!
//! Invariants:
//! - Pure: no git, no processes, no files.
//! - Deterministic: the mutants depend on the two versions of the source alone, never on the tests.
//! - With every switch off, instrumented source means what the original did. With one on, it means what that
//!   mutant's plain edit does. A mutant that cannot be placed so has no switch, and is run as a plain edit.

mod accounting;
mod analysis;
mod chains;
mod changes;
mod confinement;
mod conventions;
mod derivation;
mod extraction;
mod javascript;
mod language;
mod matching;
mod mutant;
mod operator;
mod outline;
mod pairs;
mod placement;
mod presence;
mod python;
pub mod references;
mod rewrites;
mod rules;
mod rust;
mod slips;
mod source;
mod switchboard;
mod syntax;
mod undoing;
mod waivers;
pub mod weakening;

pub use accounting::{Account, LineRange};
pub use analysis::{Analysis, FileChange, Unreadable, analyse};
pub use language::Language;
pub use mutant::Mutant;
pub use operator::{Family, Operator};
pub use placement::{Guard, Instrumented, Keys, Placement, Probe, Retreat, Switch};
pub use source::Source;
pub use waivers::Waiver;
