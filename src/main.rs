//! Arguments and wiring only.

mod agents;
mod arguments;
mod demo;
mod entries;
mod verdicts;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use diffmut_engine::evidence::{Evidence, MutantRecord, counted};
use diffmut_engine::{Misuse, Progress, Store, Workspace, schema};
use diffmut_gates::Exit;
use diffmut_gates::ci::{self, github};
use diffmut_gates::report::Level;
use diffmut_gates::terminal::{self, ProgressDisplay};
use diffmut_runners::{Cache, Stop};
use serde_json::json;

use crate::arguments::{Arguments, Command, Document, Format};
use crate::verdicts::verify;

fn main() -> ExitCode {
    diffmut_runners::guard_if_asked();
    // A usage error's exit code would mean "hold the turn" to some clients.
    let is_hook = std::env::args_os().nth(1).is_some_and(|first| first == "hook");
    let arguments = Arguments::try_parse().unwrap_or_else(|error| match is_hook && error.use_stderr() {
        true => Arguments::parse_from(["diffmut", "hook"]),
        false => error.exit(),
    });
    let exit = dispatch(arguments).unwrap_or_else(|error| {
        complain(&error);
        if error.is::<Misuse>() { Exit::Misuse } else { Exit::Incomplete }
    });
    ExitCode::from(exit as u8)
}

fn dispatch(Arguments { command, run, format }: Arguments) -> Result<Exit> {
    let here = || ci::open(Path::new("."));
    match command {
        Some(Command::Hook) => Ok(agents::hook()),
        None => verify(&here()?, run.scope.resolve()?, run, format),
        Some(Command::Demo) => demo::run(|workspace, scope| verify(workspace, scope, run, format)),
        Some(Command::PrePush) => verdicts::before_push(&here()?, run, format),
        Some(Command::Merge { files, scope }) => verdicts::merge(&here()?, scope.resolve()?, &files, format),
        Some(Command::Report { save }) => verdicts::report(&here()?, format, save),
        _ if format.is_report() => {
            Err(Misuse("only a run, `merge` and `report` have that format; use human or json here".into()).into())
        }
        Some(Command::Schema { document }) => {
            let schema = if document == Document::Evidence { schema::evidence() } else { schema::settings() };
            print(Format::Json, &schema, String::new).map(|()| Exit::Pass)
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "diffmut", &mut script);
            write(Format::Json, &String::from_utf8(script)?).map(|()| Exit::Pass)
        }
        Some(Command::Mcp) => diffmut_gates::mcp::serve().map(|()| Exit::Pass),
        Some(Command::Agent(command)) => agents::run(command, &here()?, format),
        Some(Command::List(scope)) => {
            let listing = diffmut_engine::list(&here()?, &scope.resolve()?)?;
            print(format, &listing, || terminal::listing(&listing))?;
            Ok(if listing.obstacles.is_empty() { Exit::Pass } else { Exit::Incomplete })
        }
        Some(Command::Entries(arguments)) => entries::run(&here()?, &arguments, format),
        Some(Command::Doctor(scope)) => {
            let diagnosis = diffmut_engine::diagnose(&here()?, &scope.resolve()?)?;
            print(format, &diagnosis, || terminal::diagnosis(&diagnosis))?;
            Ok(if diagnosis.problems.is_empty() { Exit::Pass } else { Exit::Incomplete })
        }
        Some(Command::Show { id }) => show(&here()?, &id, format),
        Some(Command::Replay { id }) => replay(&here()?, &id, format),
        Some(Command::Clean { all }) => {
            let root = if all { None } else { Some(here()?.root) };
            let (bytes, busy) = Cache::locate()?.clean(root.as_deref())?;
            let left = if busy > 0 { format!("; left {} in use", counted(busy, "folder")) } else { String::new() };
            let text = || format!("removed {:.1} MB of copies{left}\n", bytes as f64 / 1e6);
            print(format, &json!({ "removedBytes": bytes, "inUse": busy }), text)?;
            Ok(Exit::Pass)
        }
    }
}

fn print(format: Format, document: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
    write(format, &if format == Format::Json { serde_json::to_string_pretty(document)? + "\n" } else { text() })
}

fn write(format: Format, text: &str) -> Result<()> {
    let written = match format {
        Format::Human => anstream::stdout().write_all(for_the_log(text).as_bytes()),
        _ => std::io::stdout().write_all(text.as_bytes()),
    };
    // A reader that has seen enough, such as `head`, changes no exit code.
    Ok(written.or_else(|error| if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })?)
}

fn for_the_log(text: &str) -> String {
    if github::is_here() { github::defused(text) } else { text.into() }
}

fn complain(error: &anyhow::Error) {
    let message = format!("{error:#}");
    let annotation = github::is_here().then(|| github::annotation(Level::Error, None, "diffmut", &message));
    let _ = write!(anstream::stderr(), "{}{}", for_the_log(&terminal::error(&message)), annotation.unwrap_or_default());
}

/// The first signal ends the run in good order; a second one ends it at once, and the guards clean up.
fn stoppable(stop: Stop) -> Result<Stop> {
    let (handle, mut asked) = (stop.clone(), false);
    ctrlc::set_handler(move || {
        if std::mem::replace(&mut asked, true) {
            std::process::exit(Exit::Incomplete as i32);
        }
        handle.interrupt();
    })?;
    Ok(stop)
}

fn find<'a>(evidence: &'a Evidence, id: &str) -> Result<&'a MutantRecord> {
    match evidence.mutants.iter().filter(|mutant| mutant.id.starts_with(id)).collect::<Vec<_>>()[..] {
        [mutant] => Ok(mutant),
        [] => Err(Misuse(format!("the latest run has no mutant `{id}`; `diffmut list` gives the ids")).into()),
        _ => Err(Misuse(format!("several mutants start with `{id}`; give more of the id")).into()),
    }
}

fn show(workspace: &Workspace, id: &str, format: Format) -> Result<Exit> {
    let evidence = Store::of(&workspace.root).latest()?;
    let mutant = find(&evidence, id)?;
    let patch = diffmut_engine::patch(workspace, mutant)?;
    print(format, &json!({ "mutant": mutant, "patch": patch }), || terminal::mutant(mutant, &patch))?;
    Ok(Exit::Pass)
}

fn replay(workspace: &Workspace, id: &str, format: Format) -> Result<Exit> {
    let evidence = Store::of(&workspace.root).latest()?;
    let mutant = find(&evidence, id)?;
    let display = ProgressDisplay::new(false);
    display.show(Progress::Step("running the tests without the mutant, then with it"));
    let replay = diffmut_engine::replay(workspace, &evidence, mutant, &stoppable(Stop::default())?)?;
    drop(display);
    let status = replay.status();
    let output = &replay.mutated.as_ref().unwrap_or(&replay.control).output.text;
    let document = json!({ "id": mutant.id, "status": status, "command": replay.command, "output": output });
    print(format, &document, || terminal::replayed(mutant, &replay))?;
    Ok(match status {
        status if status.is_caught() => Exit::Pass,
        status if status.is_missed() => Exit::Fail,
        _ => Exit::Incomplete,
    })
}
