//! Black-box tests of the binary, on real git repositories with real test runners.

mod commands;
mod environments;
mod project;
mod rust;
mod safety;
mod samples;
mod scope;
