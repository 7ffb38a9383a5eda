//! Gathers the mutants that went unnoticed into gaps: one for a function, a stretch of unreached code or a statement.

use std::ops::Range;

use diffmut_mutators::{Mutant, Operator, Source};

use super::{Finding, FindingKind, MutantRecord, Status};

/// A longer stretch is shown by its first lines.
const LONGEST_EXCERPT: usize = 12;

type Judged<'a> = (&'a Mutant, &'a MutantRecord);

/// `mutants` are those of one file, in source order.
pub(crate) fn findings(source: &Source, mutants: &[Judged]) -> Vec<Finding> {
    let mut judged: Vec<_> =
        mutants.iter().filter(|(_, m)| m.status.is_missed() || m.status.is_caught()).copied().collect();
    judged.sort_by_key(|(mutant, _)| mutant.function.as_ref().map(|(_, line)| *line));
    let functions = judged.chunk_by(|(a, _), (b, _)| a.function == b.function);
    let mut found: Vec<_> = functions
        .flat_map(|group| match whole_function(source, group) {
            Some(finding) => vec![finding],
            None => statements(source, group),
        })
        .collect();
    found.sort_by_key(|finding| finding.line);
    found
}

/// Only a function that is new throughout has an emptied body, so only then is there a word to say of all of it.
fn whole_function(source: &Source, group: &[Judged]) -> Option<Finding> {
    let (body, record) =
        group.iter().find(|(mutant, record)| mutant.operator == Operator::EmptyBody && record.status.is_missed())?;
    let (name, line) = body.function.as_ref()?;
    let (kind, title, advice) = match record.status {
        Status::Uncovered => (
            FindingKind::UnreachedFunction,
            format!("no test calls `{name}`"),
            "call it from a test, and assert on the result",
        ),
        _ => (FindingKind::UncheckedFunction, format!("no test checks what `{name}` does"), body.operator.advice()),
    };
    let missed = group.iter().filter(|(_, record)| record.status.is_missed()).copied().collect();
    let header = source.line_range(*line);
    let indent = header.len() - source.line(*line).trim_start().len();
    Some(finding(source, (kind, title, advice), missed, header.start + indent..header.end))
}

fn statements(source: &Source, group: &[Judged]) -> Vec<Finding> {
    let group: Vec<_> = group.iter().filter(|(mutant, _)| mutant.operator != Operator::EmptyBody).copied().collect();
    let unreached = |statement: &[Judged]| statement.iter().all(|(_, record)| record.status == Status::Uncovered);
    let mut stretches: Vec<Vec<&[Judged]>> = Vec::new();
    let mut branch_end = 0;
    for statement in group.chunk_by(|(a, _), (b, _)| a.statement == b.statement) {
        let goes_on = |last: &[Judged]| {
            unreached(statement) && (unreached(last) || skipped(last).is_some()) && adjoin(source, last, statement)
        };
        match stretches.last_mut() {
            Some(stretch) if statement[0].0.statement <= branch_end || goes_on(stretch[stretch.len() - 1]) => {
                stretch.push(statement)
            }
            _ => stretches.push(vec![statement]),
        }
        branch_end = branch_end.max(skipped(statement).map_or(0, |head| last_line_under(source, head)));
    }
    stretches.iter().filter_map(|stretch| gap(source, stretch)).collect()
}

/// A branch that no test needs is one gap with all that it holds.
fn skipped<'a>(statement: &[Judged<'a>]) -> Option<&'a Mutant> {
    let skips = |operator| matches!(operator, Operator::NeverTaken | Operator::SkipLoop | Operator::DropHandler);
    statement.iter().find(|(mutant, record)| skips(mutant.operator) && record.status.is_missed()).map(|(m, _)| *m)
}

/// By indentation, which is the same in every language.
fn last_line_under(source: &Source, head: &Mutant) -> usize {
    let indent = |line: usize| source.line(line).len() - source.line(line).trim_start().len();
    let is_under = |line: &usize| {
        let text = source.line(*line).trim();
        text.is_empty() || text.starts_with([')', '{']) || indent(*line) > indent(head.statement)
    };
    let first = *source.lines_of(&head.focus).end();
    (first + 1..=source.line_of(source.text.len())).take_while(is_under).last().unwrap_or(first)
}

fn adjoin(source: &Source, first: &[Judged], second: &[Judged]) -> bool {
    let end = first.iter().map(|(mutant, _)| *source.lines_of(&mutant.focus).end()).max().unwrap_or(0);
    second[0].0.statement <= end + 4
}

fn gap(source: &Source, stretch: &[&[Judged]]) -> Option<Finding> {
    let missed = |statement: &&[Judged<'_>]| statement.iter().any(|(_, record)| record.status.is_missed());
    let (lead, record) = *stretch
        .iter()
        .find(|statement| missed(statement))?
        .iter()
        .filter(|(_, r)| r.status.is_missed())
        .min_by_key(|j| rank(j))?;
    let all: Vec<_> = stretch.concat().into_iter().filter(|(_, record)| record.status.is_missed()).collect();
    if record.status == Status::Survived {
        return Some(finding(
            source,
            (FindingKind::Unchecked, title(lead.operator).into(), lead.operator.advice()),
            all,
            lead.focus.clone(),
        ));
    }
    let span = all.iter().map(|(m, _)| m.focus.start).min()?..all.iter().map(|(m, _)| m.focus.end).max()?;
    let advice = "add a test that runs this code, and assert on the result";
    Some(finding(source, (FindingKind::Unreached, "no test reaches this code".into(), advice), all, span))
}

fn rank((mutant, record): &Judged) -> (Status, Operator) {
    (record.status, mutant.operator)
}

fn title(operator: Operator) -> &'static str {
    match operator {
        Operator::NeverTaken | Operator::SkipLoop | Operator::DropHandler => "no test needs this branch",
        Operator::AlwaysTaken | Operator::DropOperand | Operator::DropOptional => "no test needs this condition",
        Operator::DropStatement | Operator::DropDecorator | Operator::DropContext | Operator::DropAwait => {
            "no test needs this code"
        }
        Operator::EmptyBody | Operator::EmptyReturn | Operator::EmptyValue => "no test checks this value",
        Operator::RestoreGuard | Operator::UndoEdit => "no test tells this edit from the old code",
        Operator::Boundary => "no test checks this boundary",
        Operator::Boolean | Operator::Number => "no test checks this constant",
        Operator::Comparison | Operator::Logic | Operator::Negation | Operator::Arithmetic | Operator::PairedCall => {
            "no test checks this operation"
        }
    }
}

fn finding(
    source: &Source,
    (kind, title, advice): (FindingKind, String, &str),
    mut missed: Vec<Judged>,
    span: Range<usize>,
) -> Finding {
    let lines = source.lines_of(&span);
    let (line, last) = (*lines.start(), (*lines.end()).min(lines.start() + LONGEST_EXCERPT - 1));
    let excerpt = source.line_range(line).start..source.line_range(last).end;
    missed.sort_by_key(|judged| (judged.0.operator != Operator::EmptyBody, judged.0.statement, rank(judged)));
    Finding {
        kind,
        file: missed[0].1.file.clone(),
        line,
        title,
        advice: advice.to_owned(),
        mutants: missed.iter().map(|(mutant, _)| mutant.id.clone()).collect(),
        span: span.start - excerpt.start..span.end.min(excerpt.end) - excerpt.start,
        excerpt: source.text[excerpt].to_owned(),
        excerpt_line: line,
    }
}
