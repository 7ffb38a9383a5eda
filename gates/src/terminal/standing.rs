//! `diffmut status` and `diffmut plan`.

use diffmut_engine::evidence::Verdict;
use diffmut_engine::{Declared, Plan, Standing};
use serde_json::{Value, json};

use super::text::{BOLD, YELLOW, labelled, line, styled, verdict_style};

const SHOWN_FILES: usize = 20;

pub fn status(standing: &Standing) -> String {
    let Some(evidence) = standing.fresh() else {
        let reason = format!("{}; run diffmut", standing.reason.as_deref().unwrap_or_default());
        // The reason has named the first few.
        let files = if standing.changed.len() > 3 { &standing.changed[..] } else { &[] };
        let files = files.iter().take(SHOWN_FILES).map(|path| format!("  {}\n", line(path)));
        return labelled(YELLOW, standing.state.name(), &reason) + &files.collect::<String>();
    };
    let verdict = evidence.verdict;
    let out = labelled(verdict_style(verdict), &format!("fresh, {}", verdict.name()), &evidence.summary);
    let next = if verdict == Verdict::Pass { "" } else { "; `diffmut report` has the details" };
    out + &line(&format!("run {} compared the tree with {}{next}", evidence.run_id, evidence.scope.description)) + "\n"
}

/// `verdict` is of the tree as it is, so that no reader takes a stale pass for a pass.
pub fn status_document(standing: &Standing) -> Value {
    let run = standing.evidence.as_ref().map(|run| {
        let fingerprint = &run.workspace.fingerprint;
        json!({ "runId": run.run_id, "verdict": run.verdict, "summary": run.summary, "digest": run.digest, "fingerprint": fingerprint })
    });
    let Standing { state, reason, changed, .. } = standing;
    json!({ "state": state, "verdict": standing.verdict(), "reason": reason, "changed": changed, "run": run })
}

fn group(title: &str, checks: &[Declared]) -> String {
    let row = |Declared { id, required, kind }: &Declared| {
        let optional = if *required { "" } else { " (optional)" };
        line(&format!("  {id:<12} {:<8} {}{optional}", kind.name(), kind.demand())) + "\n"
    };
    let rows = if checks.is_empty() { "  none\n".into() } else { checks.iter().map(row).collect::<String>() };
    format!("{}\n{rows}", styled(BOLD, line(title)))
}

pub fn plan(plan: &Plan) -> String {
    let mut out = group("declared in diffmut.toml, beside the built-in checks", &plan.declared);
    out += &group(&format!("added until a turn passes, in {}", plan.added_in.display()), &plan.added);
    if let Some(found) = &plan.discovered {
        out += &group("discovered; `diffmut plan --add ID --command COMMAND` adds one", found);
    }
    out
}
