//! The command line.

use std::io::Read;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand, ValueEnum};
use diffmut_engine::{Misuse, Scope, Shard};
pub use diffmut_gates::report::Format;

use crate::agents::AgentCommand;
use crate::entries::EntriesArguments;

const LARGEST_DIFF: u64 = 256 << 20;

const EXAMPLES: &str = "\
Examples:
  diffmut                         judge the working tree against the default branch
  diffmut --base HEAD             judge only what is not committed yet
  diffmut -- -m 'not slow'        pass arguments to the test command
  diffmut show 3fa85f64           print one mutant's patch
  diffmut report --format html    make a page of the latest run
  diffmut init github             make this a check on every pull request

Exit codes: 0 pass, 1 fail, 2 wrong usage or settings, 3 incomplete.";

const REPORT_EXAMPLES: &str = "\
Examples:
  diffmut report --format markdown        text for a pull request's comment
  diffmut report --format html --save     one page to open in a browser
  diffmut report --save                   every format

Exits with 0 if the evidence is of the tree as it is, and else with 3.";

const MERGE_EXAMPLES: &str = "\
Example, with the first two on a machine each:
  diffmut --shard 1/2 --format json > 1.json
  diffmut --shard 2/2 --format json > 2.json
  diffmut merge 1.json 2.json";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  diffmut completions bash > ~/.local/share/bash-completion/completions/diffmut
  diffmut completions fish > ~/.config/fish/completions/diffmut.fish";

/// Breaks the changed lines, runs the tests against each break, and says whether the change is really verified.
#[derive(Debug, Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArguments,
    /// How to print the result; only a run, `merge` and `report` have more than human and json
    #[arg(long, value_enum, default_value_t, global = true)]
    pub format: Format,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the mutants and the account of each changed line, and run nothing
    List(ScopeArguments),
    /// List the entry points, and the paths from them to the change
    Entries(EntriesArguments),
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
    /// Print the stored evidence, in any format
    #[command(after_help = REPORT_EXAMPLES)]
    Report {
        /// Write to .diffmut/reports, and print the path; with no --format, write every format
        #[arg(long)]
        save: bool,
    },
    /// Join the shards of one run into its verdict, in a checkout of the same tree
    #[command(after_help = MERGE_EXAMPLES)]
    Merge {
        /// What each shard printed with --format json
        #[arg(value_name = "FILE", required = true)]
        files: Vec<PathBuf>,
        #[command(flatten)]
        scope: ScopeArguments,
    },
    #[command(flatten)]
    Agent(AgentCommand),
    /// Answer a coding agent's hook: a JSON payload on standard input, one JSON object on standard output
    Hook,
    /// Answer git's pre-push hook: judge the branch that is being pushed
    PrePush,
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
    /// Print the JSON Schema of the evidence, or of diffmut.toml
    Schema { document: Document },
    /// Print a shell's completion script
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Default, Args)]
pub struct RunArguments {
    #[command(flatten)]
    pub scope: ScopeArguments,
    /// How many copies to test in at once [default: one for each core, and more while tests wait]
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
    /// Judge only the Kth of N shares of the mutants; `diffmut merge` joins them
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
    /// Stop at the first confirmed gap
    #[arg(long)]
    pub fail_fast: bool,
    /// Print where the time went, on standard error
    #[arg(long)]
    pub timings: bool,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Document {
    Evidence,
    Settings,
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
