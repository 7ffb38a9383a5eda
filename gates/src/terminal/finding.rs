//! One gap, laid out like a compiler's diagnostic.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use diffmut_engine::evidence::{Evidence, Finding, FindingKind, MutantRecord, first_of};

use super::text::{edit, line};

const SHOWN_MUTANTS: usize = 4;

pub(crate) fn gap_in_a_line(evidence: &Evidence, gap: &Finding) -> String {
    let lead = gap.mutants.first().and_then(|id| evidence.mutant(id)).filter(|_| gap.kind == FindingKind::Unchecked);
    let proof = lead.map(|mutant| format!(" (the tests still pass {})", edit(mutant, true))).unwrap_or_default();
    format!("{}:{}: {}{proof}; {}", gap.file, gap.line, gap.title, gap.advice)
}

/// What a gap's most telling mutant shows.
pub(crate) fn proof(finding: &Finding, lead: &MutantRecord) -> String {
    match finding.kind {
        FindingKind::Unchecked => format!("the tests still pass {}", edit(lead, true)),
        FindingKind::UncheckedFunction => "the tests still pass with its body emptied".to_owned(),
        _ => "never runs in any test".to_owned(),
    }
}

pub(super) fn finding(evidence: &Evidence, finding: &Finding) -> String {
    let mutants: Vec<&MutantRecord> = finding.mutants.iter().filter_map(|id| evidence.mutant(id)).collect();
    let Some(lead) = mutants.first() else { return super::entries::finding(finding) };
    let mut notes = Vec::new();
    if matches!(finding.kind, FindingKind::Unchecked | FindingKind::UncheckedFunction) {
        notes.push(("why", line(&lead.hint)));
    }
    if lead.test_count > 0 {
        notes.push(("tests", line(&first_of(&lead.tests, lead.test_count))));
    }
    let mut edits: Vec<_> =
        mutants.iter().take(SHOWN_MUTANTS).map(|mutant| format!("{} {}", mutant.id, edit(mutant, false))).collect();
    if finding.kind == FindingKind::Unchecked && mutants.len() == 1 {
        edits = vec![lead.id.clone()];
    }
    edits.extend((mutants.len() > SHOWN_MUTANTS).then(|| format!("and {} more", mutants.len() - SHOWN_MUTANTS)));
    notes.push((if mutants.len() == 1 { "mutant" } else { "mutants" }, edits.join("\n")));
    let snippet = Snippet::source(&finding.excerpt)
        .line_start(finding.excerpt_line)
        .path(line(&finding.file))
        .annotation(AnnotationKind::Primary.span(finding.span.clone()).label(proof(finding, lead)));
    let mut title = Level::ERROR.with_name("gap").primary_title(&finding.title);
    if finding.kind == FindingKind::Unchecked {
        title = title.id(lead.operator.name());
    }
    let notes = notes.into_iter().map(|(name, text)| Level::NOTE.with_name(name).message(text));
    let group = title.element(snippet).elements(notes).element(Level::HELP.message(&finding.advice));
    Renderer::styled().render(&[group]) + "\n\n"
}
