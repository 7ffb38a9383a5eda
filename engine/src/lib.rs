//! Scope, settings, the scheduler, evidence and the verdict.
//!
//! Invariants:
//! - Knows nothing of syntax trees, terminals, agents or CI vendors.
//! - Writes only to the evidence folder, `diffmut/` in git's folder and the cache folder: never to the user's files, index or branches.
//! - Whatever was not run, parsed or finished leaves a check `unknown` or `error`, so it can never be a `pass`.

mod change;
mod checks;
mod declared;
mod doctor;
mod entries;
pub mod evidence;
pub mod gate;
mod git;
mod marks;
mod pipeline;
mod progress;
mod projects;
pub mod red;
mod replay;
mod reuse;
pub mod review;
mod schedule;
pub mod schema;
mod scope;
mod settings;
mod shard;
mod snapshot;
mod state;
mod status;
mod store;
mod timings;
mod verify;
mod weakened;
mod workspace;

pub use change::{Listing, list};
pub use declared::{Declared, Kind, Plan, plan, within};
pub use diffmut_mutators::{Account, Family, LineRange, Operator};
pub use diffmut_runners::{Cache, Stop};
pub use doctor::{Diagnosis, diagnose};
pub use entries::{EntryListing, list_entries};
pub use pipeline::{Event, Pipeline};
pub use progress::{Progress, Report};
pub use replay::{Replay, patch, replay};
pub use scope::Scope;
pub use settings::{FILE as SETTINGS_FILE, Misuse};
pub use shard::{Shard, merge};
pub use status::{Freshness, Standing, status, status_apart_from, uncommitted_code};
pub use store::{Store, write_atomically};
pub use timings::{Phase, Timings};
pub use verify::{Options, verify};
pub use workspace::Workspace;

/// A file's text, the same however an editor saved it.
pub fn plain_text(content: &[u8]) -> String {
    let encoding = encoding_rs::Encoding::for_bom(content).map_or(encoding_rs::UTF_8, |(encoding, _)| encoding);
    encoding.decode(content).0.replace("\r\n", "\n")
}
