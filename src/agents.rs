//! The commands that surround a run: evidence, the plan, reviews and installing the gate.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use diffmut_engine::{Declared, Kind, Misuse, Scope, Stop, Workspace, review};
use diffmut_gates::init::{self, Client};
use diffmut_gates::{Exit, rules, terminal};
use serde_json::json;

use crate::arguments::{Format, ScopeArguments};
use crate::{print, stoppable};

const INIT_EXAMPLES: &str = "\
Examples:
  diffmut init claude               hold an agent's turn until its change passes
  diffmut init github --shards 4    a workflow that shares each run between four machines
  diffmut init git                  a pre-push hook
  diffmut init git --remove         take it out again";

#[derive(Debug, Subcommand)]
pub enum AgentCommand {
    /// Say whether the stored evidence is fresh, and exit with its verdict if so
    Status,
    /// Show the checks that define "done", add one, or discover the project's own
    Plan(PlanArguments),
    /// Prove that new or edited tests fail on the earlier code and pass now
    Red {
        /// A test's file, its function, or FILE::FUNCTION [default: those that the change wrote or edited]
        #[arg(value_name = "TEST")]
        tests: Vec<String>,
        #[command(flatten)]
        scope: ScopeArguments,
        /// Take the code at the last `diffmut review mark` as the earlier code
        #[arg(long, conflicts_with = "ScopeArguments")]
        since_review: bool,
    },
    /// Show what is not reviewed yet, record a review, or read the project's rules
    #[command(subcommand)]
    Review(Review),
    /// Install the gate for a coding agent, a pipeline or `git push`, by merging into the files that are there
    #[command(after_help = INIT_EXAMPLES)]
    Init {
        client: Client,
        /// Say what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// For you alone, in files that git ignores
        #[arg(long)]
        local: bool,
        /// Take out what `init` put in
        #[arg(long)]
        remove: bool,
        /// For github and gitlab: spread the mutants over N machines
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=200))]
        shards: Option<u8>,
        /// For github and gitlab: the command that installs diffmut [default: unpack the archive at $DIFFMUT_URL]
        #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
        install: Option<String>,
    },
}

#[derive(Debug, Subcommand)]
pub enum Review {
    /// Print the diff since the last review
    Scope {
        /// Only these files or folders, from the repository's root, and in full
        paths: Vec<PathBuf>,
    },
    /// Record the working tree as reviewed
    Mark,
    /// Print whole sections of CLAUDE.md or AGENTS.md, or with no title list them
    Rules { titles: Vec<String> },
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("kind").args(["command", "file", "manual"]).requires("add"))]
pub struct PlanArguments {
    /// Also list the project's own test, typecheck, lint and build commands
    #[arg(long)]
    discover: bool,
    /// Add a check with this id; it cannot be taken back
    #[arg(long, value_name = "ID", requires = "kind")]
    add: Option<String>,
    /// A command that must exit with 0
    #[arg(long)]
    command: Option<String>,
    /// How long the command may take [default: 10m]
    #[arg(long, value_name = "TIME", requires = "command", conflicts_with_all = ["file", "manual"])]
    timeout: Option<String>,
    /// A file that must exist, from the repository's root
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// Text that the file must contain
    #[arg(long, value_name = "TEXT", requires = "file", conflicts_with_all = ["command", "manual"])]
    contains: Option<String>,
    /// A regular expression that the file must match
    #[arg(long, value_name = "REGEX", requires = "file", conflicts_with_all = ["command", "manual"])]
    matches: Option<String>,
    /// Something that only a person can confirm
    #[arg(long, value_name = "REQUIREMENT")]
    manual: Option<String>,
    /// Report the check, but leave it out of the verdict
    #[arg(long, requires = "add")]
    optional: bool,
}

impl PlanArguments {
    fn addition(self) -> Option<Declared> {
        let Self { add, command, timeout, file, contains, matches, manual, optional, .. } = self;
        let kind = (command.map(|command| Kind::Command { command, timeout }))
            .or(file.map(|path| Kind::File { path, contains, matches }))
            .or(manual.map(|requirement| Kind::Manual { requirement }));
        Some(Declared { id: add?, required: !optional, kind: kind? })
    }
}

/// No client can be told anything by an exit code, so this cannot fail.
pub fn hook() -> Exit {
    let _ = writeln!(std::io::stdout(), "{}", diffmut_gates::hook::answer());
    Exit::Pass
}

pub fn run(command: AgentCommand, workspace: &Workspace, format: Format) -> Result<Exit> {
    match command {
        AgentCommand::Status => {
            let standing = diffmut_engine::status(workspace)?;
            print(format, &terminal::status_document(&standing), || terminal::status(&standing))?;
            return Ok(standing.verdict().into());
        }
        AgentCommand::Plan(arguments) => {
            let discover = arguments.discover;
            let plan = diffmut_engine::plan(workspace, arguments.addition().into_iter().collect(), discover)?;
            print(format, &plan, || terminal::plan(&plan))?;
        }
        AgentCommand::Red { tests, scope, since_review } => {
            let scope = if since_review { Scope::Review } else { scope.resolve()? };
            let red = diffmut_engine::red::red(workspace, &scope, &tests, &stoppable(Stop::default())?)?;
            print(format, &red, || terminal::red(&red))?;
            return Ok(red.verdict.into());
        }
        AgentCommand::Review(step) => review(step, workspace, format)?,
        AgentCommand::Init { client, dry_run, local, remove, shards, install } => {
            let (shards, install) = (shards.map(usize::from), install.as_deref());
            let installation =
                init::init(workspace, init::Request { client, dry_run, local, remove, shards, install })?;
            print(format, &installation, || installation.text())?;
        }
    }
    Ok(Exit::Pass)
}

fn review(step: Review, workspace: &Workspace, format: Format) -> Result<()> {
    match step {
        Review::Scope { paths } => {
            let mut increment = review::increment(workspace)?;
            let is_under =
                |file: &str, path: &PathBuf| workspace.root.join(file).starts_with(workspace.root.join(path));
            if let Some(path) = paths.iter().find(|path| !increment.files.iter().any(|file| is_under(&file.path, path)))
            {
                return Err(
                    Misuse(format!("{} is not in the increment; give a path from the root", path.display())).into()
                );
            }
            increment.files.retain(|file| paths.is_empty() || paths.iter().any(|path| is_under(&file.path, path)));
            print(format, &increment, || terminal::increment(&increment, paths.is_empty()))
        }
        Review::Mark => {
            let tree = review::mark(workspace)?;
            print(format, &json!({ "fingerprint": tree }), || format!("marked the tree {tree:.12} as reviewed\n"))
        }
        Review::Rules { titles } if titles.is_empty() => {
            let sections = rules::all(&workspace.root);
            print(format, &sections, || terminal::titles(&sections))
        }
        Review::Rules { titles } => {
            let sections = rules::titled(&workspace.root, &titles)?;
            print(format, &sections, || terminal::sections(&sections))
        }
    }
}
