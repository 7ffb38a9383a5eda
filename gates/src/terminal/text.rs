//! Styles, and the taming of text that came from the user's files.

use anstyle::{AnsiColor, Style};
use diffmut_engine::Operator;
use diffmut_engine::evidence::{MutantRecord, Verdict, WaiverRecord};

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::BrightGreen.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const CYAN: Style = AnsiColor::BrightCyan.on_default().bold();

const LONGEST_CODE: usize = 50;
/// How many unchanged pieces are kept on each side of an edit.
const CONTEXT: usize = 5;

pub(super) fn styled(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(super) fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GREEN,
        Verdict::Fail => RED,
        Verdict::Incomplete => YELLOW,
    }
}

/// One line, without control characters.
pub(crate) fn line(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() && letter != '\t' { '\u{fffd}' } else { letter }).collect()
}

/// Several lines, each behind a margin.
pub(crate) fn block(text: &str, margin: &str) -> String {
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

/// Code on one line, as words and the single signs between them.
fn pieces(code: &str) -> Vec<String> {
    let flat: Vec<char> = line(&code.split_whitespace().collect::<Vec<_>>().join(" ")).chars().collect();
    let is_word = |letter: &char| letter.is_alphanumeric() || *letter == '_';
    flat.chunk_by(|a, b| is_word(a) && is_word(b)).map(String::from_iter).collect()
}

fn has_whole_brackets(code: &str) -> bool {
    let step = |depth: u32, sign| match sign {
        '(' | '[' | '{' => Some(depth + 1),
        ')' | ']' | '}' => depth.checked_sub(1),
        _ => Some(depth),
    };
    code.chars().try_fold(0, step) == Some(0)
}

fn quoted(code: &str) -> String {
    let cut = if code.chars().count() > LONGEST_CODE { "…" } else { "" };
    format!("`{}{cut}`", code.chars().take(LONGEST_CODE).collect::<String>())
}

/// "without `x`", or "with `a > b`" if `brief` and else "`a >= b` → `a > b`". Long code is cut to what differs.
pub(crate) fn edit(mutant: &MutantRecord, brief: bool) -> String {
    let (old, new) =
        (pieces(&mutant.original), pieces(if mutant.replacement == "pass" { "" } else { &mutant.replacement }));
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    if new.is_empty()
        || (mutant.operator == Operator::DropOperand || mutant.operator == Operator::UndoEdit)
            && head + tail == new.len()
    {
        // The same deletion can be read at several places. The best has whole brackets, and starts the earliest.
        let furthest = (1..=head).take_while(|back| old[head - back] == old[old.len() - tail - back]).count();
        let deleted = |slide: usize| old[head - slide..old.len() - tail - slide].concat();
        let best = (0..=furthest).rev().map(deleted).find(|code| has_whole_brackets(code));
        return format!("without {}", quoted(best.unwrap_or_else(|| deleted(0)).trim_matches([' ', ','])));
    }
    let long = old.concat().len().max(new.concat().len()) > LONGEST_CODE;
    let (head, tail) = if long { (head.saturating_sub(CONTEXT), tail.saturating_sub(CONTEXT)) } else { (0, 0) };
    let ellipsis = |cut: usize| if cut > 0 { "…" } else { "" };
    let show =
        |code: &[String]| quoted(&[ellipsis(head), &code[head..code.len() - tail].concat(), ellipsis(tail)].concat());
    if brief { format!("with {}", show(&new)) } else { format!("{} → {}", show(&old), show(&new)) }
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
