//! The gate's words: to the agent, what to fix and the one command to run; to the user, what was not verified.

use std::path::Path;

use diffmut_engine::evidence::{CheckStatus, Evidence, some_of};
use diffmut_engine::gate::{Debt, Decision, Ruling, Why};

use super::Answer;
use crate::report::cut;
use crate::terminal::gap_in_a_line;
use crate::terminal::text::line;

/// Together these keep a message under the tightest client's cap of about 6,000 characters.
const MOST_POINTS: usize = 10;
const LONGEST_POINT: usize = 400;

/// One bounded line.
pub(super) fn brief(text: &str) -> String {
    cut(&line(&text.split_whitespace().collect::<Vec<_>>().join(" ")), LONGEST_POINT)
}

fn listed(points: &[String]) -> String {
    let shown = points.iter().take(MOST_POINTS).map(|point| format!("\n- {}", brief(point)));
    let more = (points.len() > MOST_POINTS).then(|| format!("\n- and {} more", points.len() - MOST_POINTS));
    shown.chain(more).collect()
}

/// `place` is the checkout, where the agent could take another for it.
pub(super) fn answer(decision: &Decision, place: Option<&Path>) -> Answer {
    let (mut to_agent, mut to_user) = (None, Vec::new());
    match &decision.ruling {
        Ruling::Free | Ruling::Passed { settings_changed: false } => {}
        Ruling::Passed { settings_changed: true } => {
            to_user.push("diffmut: this turn changed diffmut.toml, which judges the next one. Please read it.".into());
        }
        Ruling::Deferred => {
            to_user.push("diffmut: the verifier is still at work; the change is not verified yet.".into())
        }
        Ruling::Held(debt) => {
            let (changed, points) = (brief(&some_of(&debt.changed)), listed(&points(debt)));
            let place = place.map(|root| format!(" in {}", brief(&root.to_string_lossy()))).unwrap_or_default();
            to_agent =
                Some(format!("diffmut: the change to {changed} is not verified.{points}\n{}{place}.", next(debt)));
        }
        Ruling::LetGo(debt, why) => {
            let why = match why {
                Why::HeldEnough => "the gate will not hold this turn again",
                Why::NeedsPerson => "what remains needs a person",
                Why::TurnChangedNothing => "it is older than this turn",
            };
            let (changed, points) = (brief(&some_of(&debt.changed)), listed(&points(debt)));
            to_user.push(format!("diffmut: the change to {changed} is NOT verified; {why}.{points}"));
        }
    }
    let waivers: Vec<_> = decision.new_waivers.iter().map(|w| format!("{}:{}: {}", w.file, w.line, w.reason)).collect();
    to_user.extend((!waivers.is_empty()).then(|| format!("diffmut: please read the new waivers.{}", listed(&waivers))));
    Answer { to_agent, to_user: (!to_user.is_empty()).then(|| to_user.join("\n")) }
}

fn points(debt: &Debt) -> Vec<String> {
    let review = debt.unreviewed.then(|| "this project requires a review, and this tree has no review mark".to_owned());
    review.into_iter().chain(debt.unproven.clone()).chain(debt.failed.iter().flat_map(|run| faults(run))).collect()
}

fn faults(run: &Evidence) -> Vec<String> {
    let failed = run.checks.iter().filter(|check| check.required && check.status == CheckStatus::Fail);
    let checks = failed.filter(|check| !run.findings.iter().any(|found| found.kind.check() == check.id));
    let gaps = run.findings.iter().map(|gap| gap_in_a_line(run, gap));
    checks.map(|check| format!("{}: {}", check.id, check.summary)).chain(gaps).chain(run.reasons()).collect()
}

fn next(debt: &Debt) -> String {
    let session = debt.session.as_deref().and_then(|id| shlex::try_quote(id).ok()).map(|id| format!("={id}"));
    let command = format!("`diffmut --since-mark{}`", line(&session.unwrap_or_default()));
    match &debt.failed {
        _ if !debt.needs_run() => "Have the increment reviewed, then run `diffmut review mark`".into(),
        Some(run) if run.scope.mark.is_none() => format!("Fix what your change caused, then run {command}"),
        Some(_) => format!("Fix that, then run {command}"),
        None => format!("Run {command}"),
    }
}
