//! Black-box tests of the binary, on real git repositories with real test runners.

mod checks;
mod commands;
mod environments;
mod faults;
mod fence;
mod fuzz;
mod gate;
mod init;
mod limits;
mod marks;
mod mcp;
mod node;
mod pipelines;
mod pitfalls;
mod project;
mod reports;
mod reuse;
mod review;
mod rust;
mod safety;
mod samples;
mod scope;
mod session;
mod shards;
mod weakened;
