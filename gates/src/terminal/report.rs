//! A finished run: its gaps, what it could not do, its verdict and the next step.

use diffmut_engine::Account;
use diffmut_engine::evidence::{Check, CheckStatus, Evidence, FileState, Verdict, counted, some_of};

use super::finding::finding;
use super::text::{BOLD, CYAN, DIM, GREEN, RED, YELLOW, block, labelled, line, styled, verdict_style, waiver};
use crate::report::setting_change;

const SHOWN_FINDINGS: usize = 50;
const SHOWN_OUTPUT_LINES: usize = 60;

pub fn report(evidence: &Evidence) -> String {
    let mut out: String = evidence.findings.iter().take(SHOWN_FINDINGS).map(|gap| finding(evidence, gap)).collect();
    if let Some(more @ 1..) = evidence.findings.len().checked_sub(SHOWN_FINDINGS) {
        out += &labelled(CYAN, "note", &format!("{} in `diffmut report --format json`", counted(more, "more gap")));
    }
    out.extend(evidence.checks.iter().filter_map(failed_command));
    let mut remarks: String = evidence.waivers.iter().map(waiver).collect();
    remarks.extend(
        evidence.settings_changes.iter().map(|edit| labelled(YELLOW, "changed setting", &setting_change(edit))),
    );
    remarks.extend(not_mutated(evidence).iter().chain(&evidence.notes).map(|note| labelled(CYAN, "note", note)));
    remarks.extend(evidence.reasons().iter().map(|reason| labelled(YELLOW, "incomplete", reason)));
    if !remarks.is_empty() {
        out += &(remarks + "\n");
    }
    let commit = evidence.scope.base.as_ref().map(|commit| format!(" ({commit:.10})")).unwrap_or_default();
    let head = evidence.workspace.detail.head.as_ref().map(|head| format!(" (on {head:.10})")).unwrap_or_default();
    out += &styled(DIM, line(&format!("compared the working tree{head} with {}{commit}", evidence.scope.description)));
    out += "\n";
    let width = evidence.checks.iter().map(|check| check.id.chars().count()).max().unwrap_or(0).clamp(8, 24);
    for check in &evidence.checks {
        let style = match check.status {
            CheckStatus::Pass => GREEN,
            CheckStatus::Fail => RED,
            CheckStatus::Unknown | CheckStatus::Error => YELLOW,
        };
        let (status, optional) = (check.status.name(), if check.required { "" } else { " (optional)" });
        out += &format!(
            "  {:<width$} {} {}{optional}\n",
            line(&check.id),
            styled(style, format!("{status:<7}")),
            line(&check.summary)
        );
    }
    let style = verdict_style(evidence.verdict);
    let seconds = styled(DIM, format!("({:.1} s)", evidence.duration_ms as f64 / 1000.0));
    out += &format!("{} {} {seconds}\n", styled(BOLD, "verdict:"), styled(style, evidence.verdict.name()));
    out + &format!("{} {}\n", styled(BOLD, "next:"), next_step(evidence))
}

fn failed_command(check: &Check) -> Option<String> {
    let run = check.run.as_ref().filter(|_| check.status != CheckStatus::Pass)?;
    let lines: Vec<_> = run.output.lines().collect();
    let last = lines[lines.len().saturating_sub(SHOWN_OUTPUT_LINES)..].join("\n");
    Some(labelled(RED, "error", &format!("`{}` does not pass", run.command)) + &block(&last, "  | ") + "\n")
}

/// Changed files that a reader might have expected to be mutated.
pub(crate) fn not_mutated(evidence: &Evidence) -> Vec<String> {
    let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
    for file in evidence.files.iter().filter(|file| file.state != FileState::Deleted) {
        if let (Some(Account::Excluded | Account::Unsupported | Account::Inert), Some(reason)) =
            (file.account, &file.reason)
        {
            groups.entry(reason.as_str()).or_default().push(file.path.clone());
        }
    }
    groups.remove("test code");
    groups.into_iter().map(|(reason, paths)| format!("not mutated ({reason}): {}", some_of(&paths))).collect()
}

fn next_step(evidence: &Evidence) -> String {
    let has_new_waivers = evidence.waivers.iter().any(|waiver| waiver.new && waiver.fault.is_none());
    match (evidence.verdict, evidence.findings.iter().find_map(|gap| gap.mutants.first())) {
        _ if evidence.shard.is_some() => "run the other shards, and join them with `diffmut merge`".into(),
        (Verdict::Pass, _) if has_new_waivers => "have a person read the new waivers".into(),
        (Verdict::Pass, _) => "nothing; any further edit needs a new run".into(),
        (Verdict::Incomplete, _) => "mend what is marked `incomplete` above, and run diffmut again".into(),
        (Verdict::Fail, None) if !evidence.findings.is_empty() => {
            "follow each gap's help, and run diffmut again. `diffmut entries` shows the paths to the change.".into()
        }
        (Verdict::Fail, None) => "make the failed checks pass, and run diffmut again".into(),
        (Verdict::Fail, Some(id)) => format!(
            "add a test for each gap, and run diffmut again. `diffmut show {id}` prints a mutant's patch.\n      \
             Where no test could tell the difference, end the line with the comment `diffmut: ignore[OPERATOR] REASON`."
        ),
    }
}
