//! Keeps the verifier to writing tests and running diffmut.

use anyhow::{Context, Result, ensure};
use diffmut_engine::gate::{Gate, MOST_VERIFIER_RUNS, is_test_path};

use super::payload::Payload;
use super::project;

const WRITERS: &[&str] = &["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// Those that neither install anything nor run a command of the caller's choosing.
const COMMANDS: &[&str] = &["red", "review", "status", "report", "list", "show", "replay", "entries", "doctor"];

/// Why this tool call is denied. What cannot be checked is denied too.
pub(super) fn objection(payload: &Payload) -> Option<String> {
    check(payload).err().map(|error| format!("{error:#}"))
}

fn check(payload: &Payload) -> Result<()> {
    let (tool, input) = (payload.text(&["tool_name"]).unwrap_or_default(), &payload.0["tool_input"]);
    let folder = payload.folders().remove(0);
    let workspace = project(&folder)?.context("this folder is no project; report that you could not verify it")?;
    let mut runs = 0;
    if WRITERS.contains(&tool) {
        let path = input["file_path"].as_str().or(input["notebook_path"].as_str()).context("name the file to write")?;
        ensure!(
            is_test_path(&workspace, &folder.canonicalize()?.join(path))?,
            "the verifier may write only tests, and {path} is not one. Prove the defect with a test, and report it."
        );
    } else if tool == "Bash" {
        let words = input["command"].as_str().and_then(diffmut_arguments);
        let words = words.context("the verifier runs only `diffmut`, alone on its line and with no test arguments")?;
        runs = usize::from(words != ["review", "mark"]);
    }
    let spent = Gate::open(&workspace, payload.session())?.verifier_seen(payload.agent(), runs)?;
    ensure!(runs == 0 || spent <= MOST_VERIFIER_RUNS, "all {MOST_VERIFIER_RUNS} runs are spent; write your report now");
    Ok(())
}

fn diffmut_arguments(line: &str) -> Option<Vec<String>> {
    let line = line.trim().trim_end_matches(" 2>&1");
    let words = shlex::split(line).filter(|_| !line.contains(['|', '&', ';', '<', '>', '$', '`', '(', '\n']))?;
    let (program, arguments) = words.split_first()?;
    // A flag's value could be mistaken for a command, so any later word must be harmless too.
    let is_other = |word: &String| ["--", "init", "plan", "hook", "mcp", "clean", "merge"].contains(&word.as_str());
    let allowed = match arguments.first() {
        Some(first) if !first.starts_with('-') => COMMANDS.contains(&first.as_str()),
        _ => !arguments.iter().any(is_other),
    };
    (program == "diffmut" && allowed).then(|| arguments.to_vec())
}
