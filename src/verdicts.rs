//! The commands that end in evidence, and its reports.

use std::io::{IsTerminal, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use diffmut_engine::evidence::Evidence;
use diffmut_engine::{Misuse, Options, Scope, Stop, Store, Workspace};
use diffmut_gates::Exit;
use diffmut_gates::ci::{github, pre_push};
use diffmut_gates::report::{Format, Report};
use diffmut_gates::terminal::{self, ProgressDisplay};

use crate::arguments::RunArguments;
use crate::{complain, stoppable, write};

pub fn verify(workspace: &Workspace, scope: Scope, run: RunArguments, format: Format) -> Result<Exit> {
    if run.no_cache {
        workspace.cache.clean(Some(&workspace.root))?;
    }
    let options = Options {
        fail_fast: run.fail_fast,
        scope,
        jobs: run.jobs,
        reference: run.reference,
        test_arguments: run.test_arguments,
        shard: run.shard,
        may_reuse: !run.no_cache,
        stop: stoppable(Stop::after(run.budget))?,
    };
    let display = ProgressDisplay::new(run.verbose);
    let evidence = diffmut_engine::verify(workspace, &options, &|progress| display.show(progress))?;
    drop(display);
    if run.timings {
        let _ = std::io::Write::write_all(&mut std::io::stderr(), terminal::timings(&evidence).as_bytes());
    }
    present(workspace, &evidence, format)
}

pub fn merge(workspace: &Workspace, scope: Scope, files: &[PathBuf], format: Format) -> Result<Exit> {
    present(workspace, &diffmut_engine::merge(workspace, scope, files)?, format)
}

pub fn before_push(workspace: &Workspace, run: RunArguments, format: Format) -> Result<Exit> {
    ensure!(!std::io::stdin().is_terminal(), Misuse("git calls this command; run `diffmut init git`".into()));
    pre_push::scope(workspace)?.map_or(Ok(Exit::Pass), |scope| verify(workspace, scope, run, format))
}

fn present(workspace: &Workspace, evidence: &Evidence, format: Format) -> Result<Exit> {
    let report = Report::fresh(evidence);
    show(workspace, &report, format)?;
    // The merge speaks for its shards, and the demo's files are not the pull request's.
    if github::is_here() && workspace.in_ci && evidence.shard.is_none() {
        let annotations = github::annotations(&report);
        // The runner reads both streams, and a document must stay whole.
        let mut stream: Box<dyn Write> =
            if format == Format::Human { Box::new(std::io::stdout()) } else { Box::new(std::io::stderr()) };
        let _ = stream.write_all(annotations.as_bytes());
        github::write_summary(&report).unwrap_or_else(|error| complain(&error));
    }
    Ok(evidence.verdict.into())
}

/// A page is of no use on a terminal.
fn show(workspace: &Workspace, report: &Report, format: Format) -> Result<()> {
    match format == Format::Html && std::io::stdout().is_terminal() {
        true => save(workspace, report, format),
        false => write(format, &report.render(format)?),
    }
}

fn save(workspace: &Workspace, report: &Report, format: Format) -> Result<()> {
    let path = Store::of(&workspace.root).save_report(format.file_name(), &report.render(format)?)?;
    write(Format::Human, &format!("{}\n", path.display()))
}

pub fn report(workspace: &Workspace, format: Format, saving: bool) -> Result<Exit> {
    let output = std::io::stdout().as_fd().try_clone_to_owned().map(std::fs::File::from).and_then(|out| out.metadata());
    let standing = diffmut_engine::status_apart_from(workspace, output.ok())?;
    let report = Report::of(&standing)?;
    match (saving, format) {
        (false, _) => show(workspace, &report, format)?,
        (true, Format::Human) => {
            let mut formats = Format::value_variants().iter().filter(|format| **format != Format::Human);
            formats.try_for_each(|format| save(workspace, &report, *format)).context("not all reports were saved")?;
        }
        (true, _) => save(workspace, &report, format)?,
    }
    if standing.fresh().is_none() {
        let _ = write!(anstream::stderr(), "{}", terminal::status(&standing));
        return Ok(Exit::Incomplete);
    }
    Ok(Exit::Pass)
}
