//! JavaScript and TypeScript: what counts as a change, what is mutated, and what instrumented code means.

mod agreement;
mod changes;
mod grammar;
mod noise;
mod operators;
#[path = "../support/mod.rs"]
mod support;
mod undo;

use diffmut_mutators::Analysis;
use support::{change_in, described};

/// The mutants of the change that gives an existing function this body.
fn body_in(path: &str, code: &str) -> Analysis {
    change_in(path, "async function* f() {\n}\n", &format!("async function* f() {{\n{code}\n}}\n"))
}

fn mutants(code: &str) -> Vec<String> {
    described(&body_in("m.js", code))
}

#[track_caller]
fn assert_has(found: &[String], expected: &str) {
    assert!(found.iter().any(|mutant| mutant == expected), "no `{expected}` in {found:#?}");
}
