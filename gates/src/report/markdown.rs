//! Markdown, for a pull request's comment, a job's summary or a hand-over.

use diffmut_engine::evidence::{Check, CheckStatus, Finding, FunctionRecord, WaiverRecord};

use super::{Report, cut, setting_change, tail};
use crate::terminal::text::{block, line};

/// GitHub refuses a comment of over 65,536 characters.
const LARGEST_COMMENT: usize = 65_000;
const LONGEST_TEXT: usize = 600;
/// For the title, the headings and the evidence's own facts.
const FRAME: usize = 7000;

/// Text that stays text, in a paragraph, a list or a table's cell.
fn escaped(text: &str) -> String {
    let escape = |letter: char| "\\`*_[]<>|&~$#@!".contains(letter).then_some('\\').into_iter().chain([letter]);
    line(&cut(text, LONGEST_TEXT).replace('\n', " ")).chars().flat_map(escape).collect()
}

/// The same outside a table, with what is between backticks as code.
fn prose(text: &str) -> String {
    let flat = line(&text.replace('\n', " "));
    if flat.contains("``") || flat.matches('`').count() % 2 == 1 || flat.len() > LONGEST_TEXT {
        return escaped(text);
    }
    flat.split('`')
        .enumerate()
        .map(|(at, part)| if at % 2 == 1 { format!("`{part}`") } else { escaped(part) })
        .collect()
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, text: &str) -> String {
    let text = block(text, "");
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}{fence}\n")
}

fn item(text: &str) -> String {
    format!("- {}\n", prose(text))
}

fn check(check: &Check) -> String {
    let optional = if check.required { "" } else { " (optional)" };
    format!("| {}{optional} | {} | {} |\n", escaped(&check.id), check.status.name(), escaped(&check.summary))
}

fn gap(report: &Report, finding: &Finding) -> String {
    let title = format!("**{}:{}**: {}\n\n", escaped(&finding.file), finding.line, prose(&finding.title));
    let patch = report.mutants_of(finding).first().map(|lead| fenced("diff", &report.patch(lead).join("\n")) + "\n");
    let points = report.explanation(finding).into_iter().filter(|(label, _)| *label != "Proof");
    let points: String = points.map(|(label, text)| item(&format!("{label}: {text}"))).collect();
    format!("{title}{}{points}\n", patch.unwrap_or_default())
}

fn waiver(waiver: &WaiverRecord) -> String {
    let state = waiver.fault.as_deref().map_or(if waiver.new { "new" } else { "old" }, |_| "without effect");
    item(&format!("{}:{} ({state}): {}", waiver.file, waiver.line, waiver.reason))
}

fn function(function: &FunctionRecord) -> String {
    let way = function.reason.clone().unwrap_or_else(|| function.path.join(" → "));
    format!("| {} | {} | {} |\n", escaped(&function.name), function.reach.name(), escaped(&way))
}

pub(crate) fn render(report: &Report) -> String {
    within(report, LARGEST_COMMENT)
}

/// Each section has its share of `bytes`, so that no long one pushes out the next.
pub(crate) fn within(report: &Report, bytes: usize) -> String {
    let evidence = report.evidence;
    let section = |head: &str, percent: usize, items: Vec<String>| {
        let mut room = bytes.saturating_sub(FRAME) * percent / 100;
        let fits = |item: &&String| room.checked_sub(item.len()).map(|left| room = left).is_some();
        let shown: Vec<_> = items.iter().take_while(fits).map(String::as_str).collect();
        let more = match items.len() - shown.len() {
            0 => String::new(),
            more => format!("\nAnd {more} more, in `diffmut report --format html`.\n"),
        };
        if items.is_empty() { String::new() } else { format!("\n{head}\n{}\n{more}", shown.concat().trim_end()) }
    };
    let lead = match report.stale {
        None => escaped(&evidence.summary),
        Some(reason) => {
            let verdict = evidence.verdict.name();
            format!("**This tree is not verified:** {}. That run's verdict was `{verdict}`.", escaped(reason))
        }
    };
    let failed = evidence.checks.iter().filter(|check| check.status != CheckStatus::Pass).flat_map(|check| &check.run);
    let outputs = failed.map(|run| fenced("text", &format!("$ {}\n{}", cut(&run.command, 200), tail(&run.output))));
    let settings = evidence.settings_changes.iter().map(|change| item(&setting_change(change)));
    let mut waivers: Vec<_> = evidence.waivers.iter().collect();
    waivers.sort_by_key(|waiver| !waiver.new);
    let mut functions: Vec<_> = evidence.functions.iter().collect();
    functions.sort_by_key(|function| std::cmp::Reverse(function.reach));
    let reach = "## Entry points\n\n| Function | Reach | Path |\n|---|---|---|";
    let facts: String = report.facts().iter().map(|(name, value)| format!("- {name}: {}\n", escaped(value))).collect();
    [
        format!("# diffmut: {}\n\n{lead}\n", report.headline()),
        section("| Check | Status | Result |\n|---|---|---|", 8, evidence.checks.iter().map(check).collect()),
        section("## Not verified\n", 8, evidence.reasons().iter().map(|reason| item(reason)).collect()),
        section("## Changed settings\n", 8, settings.collect()),
        section("## Waivers\n", 20, waivers.into_iter().map(waiver).collect()),
        section("## Gaps\n", 34, evidence.findings.iter().map(|finding| gap(report, finding)).collect()),
        section("## Output\n", 12, outputs.collect()),
        section(reach, 6, functions.into_iter().map(function).collect()),
        section("## Notes\n", 4, report.notes().iter().map(|note| item(note)).collect()),
        format!("\n## Evidence\n\n{facts}"),
    ]
    .concat()
}
