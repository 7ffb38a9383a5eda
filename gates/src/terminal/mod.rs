//! Output for a terminal. Every renderer returns styled text; `anstream` strips the styles where they are not wanted.

mod doctor;
mod finding;
mod listing;
mod mutant;
mod progress;
mod report;
mod text;

pub use self::doctor::diagnosis;
pub use self::listing::listing;
pub use self::mutant::{mutant, replayed};
pub use self::progress::ProgressDisplay;
pub use self::report::report;
pub use self::text::error;
