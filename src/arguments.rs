//! The command line.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum};
use diffmut_engine::{Misuse, Scope};

use crate::agents::AgentCommand;

const LARGEST_DIFF: u64 = 256 << 20;

const EXAMPLES: &str = "\
Examples:
  diffmut                      judge the working tree against the default branch
  diffmut --base HEAD          judge only what is not committed yet
  diffmut -- -m 'not slow'     pass arguments to the test command
  diffmut show 3fa85f64        print one mutant's patch

Exit codes: 0 pass, 1 fail, 2 wrong usage or settings, 3 incomplete.";

/// Breaks the changed lines, runs the tests against each break, and says whether the change is really verified.
#[derive(Debug, Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArguments,
    /// How to print the result; only `report` has markdown
    #[arg(long, value_enum, default_value_t, global = true)]
    pub format: Format,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the mutants and the account of each changed line, and run nothing
    List(ScopeArguments),
    /// Print one mutant of the latest run: its status, the tests that reached it and its patch
    Show {
        /// The mutant's id, or the start of it
        id: String,
    },
    /// Run the plain test command on one mutant of the latest run, as a plain edit in a copy
    Replay {
        /// The mutant's id, or the start of it
        id: String,
    },
    #[command(flatten)]
    Agent(AgentCommand),
    /// Answer a coding agent's hook: a JSON payload on standard input, one JSON object on standard output
    Hook,
    /// Serve plan, verify, status and report as MCP tools on standard input and output
    Mcp,
    /// Say what was detected here, and why
    Doctor(ScopeArguments),
    /// Remove this checkout's copies and caches
    Clean {
        /// Those of every checkout
        #[arg(long)]
        all: bool,
    },
    /// Judge a small built-in change that has one gap in its tests
    Demo,
}

#[derive(Debug, Default, Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub scope: ScopeArguments,
    /// How many copies to test in at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Stop after this long, such as 90s or 5m, with the results so far
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    pub budget: Option<Duration>,
    /// Start from new copies, with no memory of earlier runs
    #[arg(long)]
    pub no_cache: bool,
    /// Judge every mutant as a plain edit under the plain test command; slow
    #[arg(long)]
    pub reference: bool,
    /// Print a line for every run of tests
    #[arg(short, long)]
    pub verbose: bool,
    /// Arguments for the test command
    #[arg(last = true, value_name = "TEST ARGS")]
    pub test_arguments: Vec<String>,
}

#[derive(Debug, Default, Args)]
#[group(multiple = false)]
pub struct ScopeArguments {
    /// Compare with the merge base with REF [default: the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Take the change from a unified diff that the working tree already holds; `-` reads standard input
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Treat every line as changed
    #[arg(long)]
    all: bool,
    /// Compare with the gate's newest mark, or with that of SESSION, under the settings at the mark
    #[arg(long, value_name = "SESSION")]
    since_mark: Option<Option<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Markdown,
}

impl ScopeArguments {
    pub fn resolve(&self) -> Result<Scope> {
        Ok(match self {
            Self { base: Some(revision), .. } => Scope::Base(revision.clone()),
            Self { diff: Some(path), .. } => Scope::Patch(
                read_diff(path).with_context(|| Misuse(format!("cannot read the diff {}", path.display())))?,
            ),
            Self { all: true, .. } => Scope::All,
            Self { since_mark: Some(session), .. } => Scope::Mark(session.clone()),
            _ => Scope::Branch,
        })
    }
}

fn read_diff(path: &PathBuf) -> Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
    let mut diff = Vec::new();
    source.take(LARGEST_DIFF + 1).read_to_end(&mut diff)?;
    anyhow::ensure!(diff.len() as u64 <= LARGEST_DIFF, "it is over {} MiB; use --base", LARGEST_DIFF >> 20);
    Ok(diff)
}
