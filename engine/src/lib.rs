//! Scope, settings, the scheduler, evidence and the verdict.
//!
//! Invariants:
//! - Knows nothing of syntax trees, terminals, agents or CI vendors.
//! - Writes only to `.diffmut/` and the cache folder: never to the user's files, index or branches.
//! - Whatever was not run, parsed or finished leaves a check `unknown` or `error`, so it can never be a `pass`.

mod change;
mod checks;
mod doctor;
pub mod evidence;
mod git;
mod progress;
mod projects;
mod replay;
mod schedule;
mod scope;
mod settings;
mod snapshot;
mod store;
mod verify;
mod workspace;

pub use change::{Listing, list};
pub use diffmut_mutators::{Account, Family, LineRange, Operator};
pub use doctor::{Diagnosis, diagnose};
pub use progress::{Progress, Report};
pub use replay::{Replay, patch, replay};
pub use scope::Scope;
pub use settings::Misuse;
pub use store::Store;
pub use verify::{Options, verify};
pub use workspace::Workspace;
