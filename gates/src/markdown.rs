//! `diffmut report`: stored evidence as Markdown, to hand a change over.

use diffmut_engine::Standing;
use diffmut_engine::evidence::{CheckStatus, Evidence, counted};

use crate::terminal::text::{block, line};
use crate::terminal::{gap_in_a_line, not_mutated};

const SHOWN_FINDINGS: usize = 50;
const SHOWN_OUTPUT: usize = 3000;

/// Text that stays text, in a paragraph, a list or a table's cell.
fn escaped(text: &str) -> String {
    let escape = |letter: char| "\\`*_[]<>|&~$#@!".contains(letter).then_some('\\').into_iter().chain([letter]);
    line(&text.replace('\n', " ")).chars().flat_map(escape).collect()
}

/// The fence is longer than any run of backticks inside it.
fn fenced(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}{fence}\n", block(text, ""))
}

fn section(title: &str, items: impl IntoIterator<Item = String>) -> String {
    match items.into_iter().collect::<String>() {
        none if none.is_empty() => none,
        items => format!("\n## {title}\n\n{items}"),
    }
}

fn item(text: &str) -> String {
    format!("- {}\n", escaped(text))
}

pub fn report(standing: &Standing, evidence: &Evidence) -> String {
    let verdict = evidence.verdict.name();
    let mut out = match &standing.reason {
        None => format!("# diffmut: {verdict}\n\n{}\n", escaped(&evidence.summary)),
        Some(reason) => format!(
            "# diffmut: stale\n\n**This tree is not verified:** {}. That run's verdict was `{verdict}`.\n",
            escaped(reason)
        ),
    };
    out += "\n| Check | Status | Result |\n|---|---|---|\n";
    for check in &evidence.checks {
        let optional = if check.required { "" } else { " (optional)" };
        out +=
            &format!("| {}{optional} | {} | {} |\n", escaped(&check.id), check.status.name(), escaped(&check.summary));
    }
    let more = evidence.findings.len().saturating_sub(SHOWN_FINDINGS);
    let gaps = evidence.findings.iter().take(SHOWN_FINDINGS).map(|gap| item(&gap_in_a_line(evidence, gap)));
    out += &section("Gaps", gaps.chain((more > 0).then(|| item(&counted(more, "more gap")))));
    out += &section("Not verified", evidence.reasons().iter().map(|reason| item(reason)));
    let failed = evidence.checks.iter().filter(|check| check.status != CheckStatus::Pass);
    let outputs = failed.filter_map(|check| check.run.as_ref()).map(|run| {
        let end = &run.output[run.output.ceil_char_boundary(run.output.len().saturating_sub(SHOWN_OUTPUT))..];
        fenced(&format!("$ {}\n{end}", run.command))
    });
    out += &section("Output", outputs);
    let waivers = evidence.waivers.iter().map(|waiver| {
        let state = waiver.fault.as_deref().map_or(if waiver.new { "new" } else { "old" }, |_| "without effect");
        item(&format!("{}:{} ({state}): {}", waiver.file, waiver.line, waiver.reason))
    });
    out += &section("Waivers", waivers);
    let left_out = not_mutated(evidence);
    out += &section("Notes", left_out.iter().chain(&evidence.notes).map(|note| item(note)));
    let (workspace, scope) = (&evidence.workspace, &evidence.scope);
    let base = scope.base.as_ref().map(|commit| format!(" ({commit})")).unwrap_or_default();
    let arguments = &evidence.plan.test_arguments;
    let facts = [
        Some(format!("Run: {}, by diffmut {}", evidence.run_id, evidence.version)),
        Some(format!("Compared with: {}{base}", scope.description)),
        workspace.detail.head.as_ref().map(|head| format!("Head: {head}")),
        Some(format!("Settings: {}", evidence.plan.source)),
        (!arguments.is_empty()).then(|| format!("Test arguments: {}", arguments.join(" "))),
        Some(format!("Fingerprint ({}): {}", workspace.fingerprint_source, workspace.fingerprint)),
        Some(format!("Digest: {}", evidence.digest)),
    ];
    out + &section("Evidence", facts.iter().flatten().map(|fact| item(fact)))
}
