//! `diffmut doctor`.

use diffmut_engine::Diagnosis;

use super::text::{BOLD, GREEN, YELLOW, labelled, line, styled};

pub fn diagnosis(diagnosis: &Diagnosis) -> String {
    let facts = diagnosis
        .facts
        .iter()
        .map(|(name, value)| format!("{} {}\n", styled(BOLD, format!("{name:>11}")), line(value)));
    let problems = diagnosis.problems.iter().map(|problem| labelled(YELLOW, "problem", problem));
    let ready = diagnosis.problems.is_empty().then(|| labelled(GREEN, "ready", "run `diffmut`"));
    facts.chain(problems).chain(ready).collect()
}
