//! Styles, and the taming of text that came from the user's files.

use anstyle::{AnsiColor, Style};
use diffmut_engine::evidence::{MutantRecord, WaiverRecord};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();

const LONGEST_CODE: usize = 60;
/// What is kept of the unchanged text on each side of an edit.
const CONTEXT: usize = 16;

pub(super) fn styled(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

/// One line, without control characters.
pub(super) fn line(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() && letter != '\t' { '\u{fffd}' } else { letter }).collect()
}

/// Several lines, each behind a margin.
pub(super) fn block(text: &str, margin: &str) -> String {
    let plain = anstream::adapter::strip_str(text).to_string();
    plain.lines().map(|text| format!("{margin}{}", line(text)).trim_end().to_owned() + "\n").collect()
}

/// A message under a label, as rustc's `error: …`.
pub(super) fn labelled(style: Style, label: &str, message: &str) -> String {
    let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
    format!("{}: {}\n{}", styled(style, label), line(first), block(rest, "  "))
}

pub fn error(message: &str) -> String {
    labelled(RED, "error", message)
}

/// "`a >= b` → `a > b`", cut down to the part that differs if it is long.
pub(super) fn edit(mutant: &MutantRecord) -> String {
    let flat =
        |code: &str| -> Vec<char> { line(&code.split_whitespace().collect::<Vec<_>>().join(" ")).chars().collect() };
    let (old, new) = (flat(&mutant.original), flat(&mutant.replacement));
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let long = old.len().max(new.len()) > LONGEST_CODE;
    let (skipped_head, skipped_tail) =
        if long { (head.saturating_sub(CONTEXT), tail.saturating_sub(CONTEXT)) } else { (0, 0) };
    let show = |code: &[char]| {
        let kept = &code[skipped_head..code.len() - skipped_tail];
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        let text: String = kept.iter().take(LONGEST_CODE).collect();
        format!("`{}{text}{}`", ellipsis(skipped_head > 0), ellipsis(skipped_tail > 0 || kept.len() > LONGEST_CODE))
    };
    match mutant.replacement.as_str() {
        "" | "pass" => format!("without {}", show(&old)),
        _ => format!("{} → {}", show(&old), show(&new)),
    }
}

pub(super) fn waiver(waiver: &WaiverRecord) -> String {
    let place = format!("{}:{}", waiver.file, waiver.line);
    let operators =
        if waiver.operators.is_empty() { String::new() } else { format!(" [{}]", waiver.operators.join(", ")) };
    match (&waiver.fault, waiver.new) {
        (Some(fault), _) => labelled(YELLOW, "warning", &format!("the waiver at {place} has no effect: {fault}")),
        (None, true) => labelled(YELLOW, "new waiver", &format!("{place}{operators}: {}", waiver.reason)),
        (None, false) => labelled(CYAN, "waiver", &format!("{place}{operators}: {}", waiver.reason)),
    }
}
