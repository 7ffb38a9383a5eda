//! `diffmut show` and `diffmut replay`: one mutant.

use anstyle::AnsiColor;
use diffmut_engine::Replay;
use diffmut_engine::evidence::{MutantRecord, Status, counted};

use super::text::{BOLD, GREEN, RED, YELLOW, block, edit, labelled, line, styled};

/// Ends with the patch, so that the whole can be piped to `git apply`.
pub fn mutant(mutant: &MutantRecord, patch: &str) -> String {
    let MutantRecord { id, file, operator, status, .. } = mutant;
    let place = format!("{}:{}", line(file), mutant.line);
    let mut out = format!("{} {place} {} ({})\n", styled(BOLD, id), operator.name(), mutant.family.name());
    let killer = mutant.killed_by.as_ref().map(|test| format!(" by {}", line(test))).unwrap_or_default();
    out += &format!("{}{killer}: {}\n", styled(BOLD, status.name()), line(&mutant.hint));
    if status.is_missed() {
        out += &format!("to catch it, {}\n", operator.advice());
    }
    if mutant.test_count > 0 {
        out += &format!("reached by {}:\n", counted(mutant.test_count, "test"));
        out.extend(mutant.tests.iter().map(|test| format!("  {}\n", line(test))));
        out.extend((mutant.test_count > mutant.tests.len()).then(|| "  …\n".to_owned()));
    }
    out += "\n";
    for text in patch.split_inclusive('\n') {
        let (text, ending) = text.split_at(text.trim_end_matches(['\r', '\n']).len());
        let colour = match text.as_bytes().first() {
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'+') => AnsiColor::Green.on_default(),
            _ => anstyle::Style::new(),
        };
        out += &(styled(colour, line(text)) + ending);
    }
    out
}

pub fn replayed(mutant: &MutantRecord, replay: &Replay) -> String {
    let command = &replay.command;
    let Some(mutated) = &replay.mutated else {
        let message = format!("`{command}` does not pass even without the mutant; mend that first");
        return block(&replay.control.output.text, "  | ") + &labelled(YELLOW, "incomplete", &message);
    };
    let (style, effect) = match replay.status() {
        Status::Survived => (RED, "still passes"),
        Status::Timeout => (GREEN, "does not end"),
        _ => (GREEN, "fails"),
    };
    let message = format!("`{command}` {effect} {} at {}:{}", edit(mutant, true), mutant.file, mutant.line);
    block(&mutated.output.text, "  | ") + &labelled(style, replay.status().name(), &message)
}
