//! Output for a terminal. Every renderer returns styled text; `anstream` strips the styles where they are not wanted.

mod doctor;
mod entries;
mod finding;
mod listing;
mod mutant;
mod progress;
mod report;
mod review;
mod standing;
pub(crate) mod text;
mod timings;

pub use self::doctor::diagnosis;
pub use self::entries::entries;
pub(crate) use self::finding::{gap_in_a_line, proof};
pub use self::listing::listing;
pub use self::mutant::{mutant, replayed};
pub use self::progress::ProgressDisplay;
pub(crate) use self::progress::activity;
pub(crate) use self::report::not_mutated;
pub use self::report::report;
pub use self::review::{increment, red, sections, titles};
pub use self::standing::{plan, status, status_document};
pub use self::text::error;
pub use timings::timings;
