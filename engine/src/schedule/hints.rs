//! Puts each mutant's fate into words: why it went unnoticed, and which tests ran it.

use std::collections::BTreeSet;

use diffmut_mutators::{Language, Operator};
use diffmut_runners::TestOutcome;

use super::ledger::{Fate, MutantId, State};
use super::subject::Subject;
use super::suite::{Suite, Trust};
use super::{Context, Outcome};
use crate::evidence::{Status, counted, some_of};
use crate::settings::ACCEPT_UNSUPPORTED;

const LISTED_TESTS: usize = 10;

#[derive(Debug)]
pub(crate) struct Judgement {
    pub status: Status,
    pub killed_by: Option<String>,
    pub hint: String,
    pub tests: Vec<String>,
    pub test_count: usize,
}

impl Judgement {
    pub(super) fn bare(status: Status, hint: String) -> Self {
        Self { status, killed_by: None, hint, tests: Vec::new(), test_count: 0 }
    }
}

pub(super) fn describe(context: &Context, outcome: &mut Outcome) {
    let state = context.ledger.lock();
    let suite = &state.suite;
    let passed = suite.facts.iter().map(|facts| facts.outcome == Some(TestOutcome::Passed));
    outcome.ran = suite.tests.iter().cloned().zip(passed).collect();
    for (number, (subject, fate)) in context.subjects.iter().zip(&state.fates).enumerate() {
        let mut reaching = subject.switch.map(|switch| suite.reaching(switch.site)).unwrap_or_default();
        let evaluating = subject.switch.and_then(|switch| Some(suite.reaching(switch.probe?.entered)));
        reaching = evaluating.filter(|tests| !tests.is_empty()).unwrap_or(reaching);
        reaching.sort_by_key(|&test| suite.facts[test].distance);
        let mut killed_by = None;
        let (status, hint) = match fate {
            Fate::Killed(kill) if kill.test.is_some_and(|test| suite.facts[test].trust == Trust::Flaky) => {
                (Status::Unknown, "its only kill came from a flaky test".to_owned())
            }
            Fate::Killed(kill) => {
                killed_by = Some(kill.test.map_or("loading the tests", |test| &suite.tests[test].name).to_owned());
                (if kill.hang { Status::Timeout } else { Status::Killed }, kill.detail.clone())
            }
            Fate::IllTyped(error) => {
                killed_by = Some("the type checker".to_owned());
                (Status::Killed, error.clone())
            }
            Fate::Survived => {
                let offer = waiver_for_shortcut(context, &state, number).unwrap_or_default();
                (Status::Survived, why_it_survived(suite, subject, reaching.len()) + &offer)
            }
            Fate::Uncovered => (Status::Uncovered, "no test reaches this code".to_owned()),
            Fate::Elsewhere(cause) if context.task.accepts_unbuilt => {
                (Status::Waived, format!("code in {} does not run here, as {cause}", subject.path))
            }
            Fate::Elsewhere(cause) => {
                let reason = format!(
                    "code in {} does not run here, as {cause}; waive it, or {ACCEPT_UNSUPPORTED}",
                    subject.path
                );
                outcome.obstacles.extend((!outcome.obstacles.contains(&reason)).then(|| reason.clone()));
                (Status::Unknown, reason)
            }
            Fate::Unviable(complaint) => (Status::Unviable, complaint.clone()),
            Fate::Unknown(reason) => {
                outcome.obstacles.extend((!outcome.obstacles.contains(reason)).then(|| reason.clone()));
                (Status::Unknown, reason.clone())
            }
            Fate::Open | Fate::Wide | Fate::Deferred(_) => {
                (Status::Unknown, "the run ended before it was judged".to_owned())
            }
        };
        if status.is_caught() || subject.switch.is_some_and(|switch| suite.was_reported(switch.site)) {
            outcome.loaded.insert(subject.path.to_owned());
        }
        let tests = reaching.iter().take(LISTED_TESTS).map(|&test| suite.tests[test].name.clone()).collect();
        let judgement = Judgement { status, killed_by, hint, tests, test_count: reaching.len() };
        outcome.judgements.insert(subject.mutant.id.clone(), judgement);
    }
    let remarks = [
        (Trust::Flaky, "flaky, so credited with no kill"),
        (Trust::ReadsSource, "reads source text, so credited with no kill"),
        (Trust::NeedsPlainCode, "fails on instrumented code, so met each survivor as a plain edit"),
    ];
    for (trust, remark) in remarks {
        let names = suite.with_trust(trust);
        outcome.notes.extend((!names.is_empty()).then(|| format!("{remark}: {}", some_of(&names))));
    }
}

/// A condition that the tests take both ways, and need in one way only, may be there for speed.
fn waiver_for_shortcut(context: &Context, state: &State, mutant: MutantId) -> Option<String> {
    let is_forced = |subject: &Subject| matches!(subject.mutant.operator, Operator::NeverTaken | Operator::AlwaysTaken);
    let subject = Some(&context.subjects[mutant]).filter(|subject| is_forced(subject))?;
    subject.switch.filter(|&switch| !state.suite.never_differed(switch))?;
    let place = (subject.path, subject.mutant.statement);
    let all = context.subjects.iter().zip(&state.fates);
    let (missed, caught): (Vec<_>, Vec<_>) = all
        .filter(|(other, _)| (other.path, other.mutant.statement) == place)
        .partition(|(_, fate)| matches!(fate, Fate::Survived | Fate::Uncovered));
    caught.iter().find(|(other, fate)| is_forced(other) && matches!(fate, Fate::Killed(_)))?;
    let operators = Vec::from_iter(missed.iter().map(|(it, _)| it.mutant.operator.name()).collect::<BTreeSet<_>>());
    let mark = if subject.analysis.language == Language::Python { "#" } else { "//" };
    let waiver = format!("{mark} diffmut: ignore[{}] only saves time", operators.join(", "));
    Some(format!("; if this guard only saves time, put `{waiver}` above it"))
}

fn why_it_survived(suite: &Suite, subject: &Subject, reaching: usize) -> String {
    let Some(switch) = subject.switch.filter(|switch| suite.was_reported(switch.site)) else {
        return "the tests pass with this edit".to_owned();
    };
    if suite.never_differed(switch) {
        return match (subject.mutant.operator, subject.mutant.tie(subject.analysis.source())) {
            (_, Some(tie)) => format!("no test has `{tie}`"),
            (Operator::NeverTaken | Operator::SkipLoop, _) => "the condition is never true in any test".to_owned(),
            (Operator::AlwaysTaken, _) => "the condition is never false in any test".to_owned(),
            (Operator::DropOperand, _) => "this operand never decides the outcome in any test".to_owned(),
            (Operator::DropOptional, _) => "the value is never missing in any test".to_owned(),
            _ => "the value is already empty in every test".to_owned(),
        };
    }
    match reaching {
        _ if suite.runs_on_load(switch) => "it runs on import, and no test notices the difference".to_owned(),
        0 => "it runs in shared set-up, and no test notices the difference".to_owned(),
        1 => "1 test runs it, but no assertion notices the difference".to_owned(),
        _ => format!("{} run it, but no assertion notices the difference", counted(reaching, "test")),
    }
}
