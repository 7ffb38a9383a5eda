//! Copies of the checkout, supervised processes, and one thin adapter for each test framework.
//!
//! Invariants:
//! - Knows nothing of syntax trees or verdicts, and decides nothing: it starts, switches, runs and reports.
//! - Tests run only in a copy, under a guard process that ends all they started, even if we are killed.
//! - Every run finds its copy as the checkout was, whatever the run before it did.

mod cache;
mod confine;
mod copy;
mod entries;
mod guard;
mod in_place;
mod mirror;
mod node;
mod notices;
mod omit;
mod output;
mod plain;
mod process;
mod protocol;
mod python;
mod run;
mod rust;
mod seal;
mod shim;
mod stop;
mod tree;

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;

pub use cache::Cache;
pub use confine::confinement_available;
pub use copy::Copy;
pub use entries::{Answer, Load, Loaded, Loader, Request, Route, Server, Stage};
pub use guard::guard_if_asked;
pub use in_place::InPlace;
pub use mirror::Stamp;
pub use node::{Node, node_home};
pub use output::Captured;
pub use plain::{PlainCommand, PlainResult, PlainSession};
pub use python::Python;
pub use run::{
    Code, Collection, Ending, Limits, Observer, OnFailure, Outcome, Overlay, Run, Start, Test, TestOutcome, TestResult,
};
pub use rust::{Rust, module_attributes};
pub use stop::{Stop, Stopped};
pub use tree::{Tree, is_store};

pub const NO_TESTS: &str = "no tests were found; add some, or set `test_command` in diffmut.toml";

/// What a runner is told of the project that it will test. Paths are relative to the checkout's root.
#[derive(Clone, Debug, Default)]
pub struct Project {
    pub root: PathBuf,
    pub folder: PathBuf,
    /// Other checkouts of the same repository, which a shared environment may point at.
    pub sibling_checkouts: Vec<PathBuf>,
    pub changed_files: Vec<String>,
    /// Every changed file that concerns the project, source or not.
    pub concerned: Vec<String>,
    pub test_files: Vec<String>,
    /// The folders of the checkout's Node packages.
    pub packages: Vec<PathBuf>,
    /// The test command from the settings, if any.
    pub command: Option<String>,
    pub interpreter: Option<PathBuf>,
    /// Arguments for the test command.
    pub arguments: Vec<String>,
}

/// A project's way to run its tests.
pub trait Runner: Sync {
    /// What was detected, each with the reason.
    fn findings(&self) -> Vec<(&'static str, String)>;

    /// Makes a copy ready, and gives the project's plain test command for it.
    fn prepare(&self, copy: &mut Copy) -> Result<PlainCommand>;

    /// A session that understands switches and single tests, where the test framework has an adapter.
    fn session(&self, copy: &Copy, command: &PlainCommand) -> Option<Box<dyn Session>>;

    /// A runner that spends no time on loading these test files, where the framework allows.
    fn without_files(&self, _files: &[&String]) -> Option<Box<dyn Runner>> {
        None
    }

    /// The files and folders, beside the checkout's own, that decide how the tests go; `None` if they are not known.
    fn inputs(&self) -> Option<Vec<PathBuf>> {
        None
    }

    /// Why the language's own compiler rejects a file's content, if it does.
    fn rejects(&self, source: &[u8]) -> Result<Option<String>>;

    /// For a language whose code must be built before a session can run it.
    fn compiler(&self) -> Option<&dyn Compiler> {
        None
    }
}

/// Builds a project in one copy, whose result all sessions share.
pub trait Compiler: Sync {
    /// Whether a file's code is out of a switch's reach.
    fn runs_at_build_time(&self, file: &str) -> bool;

    /// Builds the checkout with `overlay`, in the copy that `claim` gives the first time. Sessions run the last build
    /// that was made `for_tests`.
    fn build(&self, claim: &dyn Fn() -> Result<Copy>, overlay: &Overlay, for_tests: bool, stop: &Stop)
    -> Result<Build>;

    /// Gives the copy back, for plain edits to be built in while it is warm.
    fn release(&self, tests_passed: bool);
}

#[derive(Debug, Default)]
pub struct Build {
    pub succeeded: bool,
    pub errors: Vec<Complaint>,
    /// What the build tool said besides.
    pub output: String,
    /// The marks and the files that were compiled.
    pub marks: HashSet<u32>,
    pub files: HashSet<String>,
}

/// A compiler's error.
#[derive(Debug)]
pub struct Complaint {
    pub message: String,
    /// Files and bytes, the most to the point first.
    pub places: Vec<(String, Range<usize>)>,
    /// Whether it is about which paths reach a move, a borrow or an assignment.
    pub about_flow: bool,
    /// The name of a function that compile-time code calls.
    pub needs_const: Option<String>,
}

/// The test processes of one copy.
pub trait Session: Send {
    /// Loads the instrumented tests and runs none. `Err` holds the output of a load that failed.
    fn collect(&mut self, copy: &mut Copy, stop: &Stop) -> Result<Result<Collection, Captured>>;

    /// Runs tests on fresh state.
    fn run(&mut self, copy: &mut Copy, run: &Run, observer: &mut dyn Observer, stop: &Stop) -> Result<Outcome>;

    /// For each edit by itself, the type error at which the plain command would stop, if any.
    fn type_errors(&mut self, _copy: &mut Copy, _edits: &Overlay, _stop: &Stop) -> Result<Vec<Option<String>>> {
        Ok(Vec::new())
    }
}
