//! `diffmut entries`.

use anyhow::Result;
use clap::Args;
use diffmut_engine::Workspace;
use diffmut_gates::{Exit, terminal};
use diffmut_runners::Stop;

use crate::arguments::{Format, ScopeArguments};
use crate::{print, stoppable};

#[derive(Debug, Args)]
pub struct EntriesArguments {
    #[command(flatten)]
    scope: ScopeArguments,
    /// Also import the entry points that the change puts at risk, in a copy
    #[arg(long)]
    load: bool,
}

pub fn run(workspace: &Workspace, arguments: &EntriesArguments, format: Format) -> Result<Exit> {
    let stop = arguments.load.then(|| stoppable(Stop::default())).transpose()?;
    let listing = diffmut_engine::list_entries(workspace, &arguments.scope.resolve()?, stop.as_ref())?;
    print(format, &listing, || terminal::entries(&listing))?;
    Ok(if listing.findings.is_empty() { Exit::Pass } else { Exit::Fail })
}
