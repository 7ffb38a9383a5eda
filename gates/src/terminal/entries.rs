//! The entry-point check's findings, and `diffmut entries`.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use diffmut_engine::EntryListing;
use diffmut_engine::evidence::{EntryStatus, Finding, FunctionRecord, Reach, counted};

use super::text::{BOLD, DIM, GREEN, RED, YELLOW, line, styled};

pub fn entries(listing: &EntryListing) -> String {
    let mut out = format!("{}\n", styled(BOLD, counted(listing.entry_points.len(), "entry point")));
    let width = listing.entry_points.iter().map(|entry| entry.name.chars().count()).max().unwrap_or(0).min(48);
    for entry in &listing.entry_points {
        let place = styled(DIM, line(&format!("{}:{}", entry.file, entry.line)));
        let remark = match (entry.status, &entry.reason) {
            (EntryStatus::Ok, _) | (_, None) => {
                if entry.new {
                    "  new".into()
                } else {
                    String::new()
                }
            }
            (status, Some(reason)) => {
                let style = if status == EntryStatus::Unknown || entry.broken_at_base { YELLOW } else { RED };
                format!("  {}: {}", styled(style, status.name()), line(reason))
            }
        };
        out += &format!("  {:<6} {:<width$}  {place}{remark}\n", entry.kind.name(), line(&entry.name));
    }
    let count = counted(listing.functions.len(), "changed function");
    out +=
        &format!("\n{} {}\n", styled(BOLD, count), styled(DIM, line(&format!("since {}", listing.scope.description))));
    let mut paths: Vec<_> = listing.paths.iter().map(Vec::as_slice).collect();
    paths.sort();
    out += &tree(&paths, None, &listing.functions);
    let pathless = listing.functions.iter().filter(|function| function.path.is_empty());
    out.extend(pathless.map(|function| format!("  {}{}\n", line(&function.name), standing(function))));
    out.extend(listing.findings.first().map(|_| "\n"));
    out + &listing.findings.iter().map(finding).collect::<String>()
}

/// Sorted paths, with each start that they share drawn once. The outermost have no margin.
fn tree(paths: &[&[String]], margin: Option<&str>, functions: &[FunctionRecord]) -> String {
    let groups: Vec<_> = paths.chunk_by(|a, b| a[0] == b[0]).collect();
    let draw = |(at, group): (usize, &&[&[String]])| {
        let (name, is_last) = (&group[0][0], at + 1 == groups.len());
        let (twig, inner) = match margin {
            None => ("  ".to_owned(), "  ".to_owned()),
            Some(margin) if is_last => (format!("{margin}└─ "), format!("{margin}   ")),
            Some(margin) => (format!("{margin}├─ "), format!("{margin}│  ")),
        };
        let own = functions.iter().find(|function| function.name == *name).map(standing).unwrap_or_default();
        let rest: Vec<_> = group.iter().map(|path| &path[1..]).filter(|rest| !rest.is_empty()).collect();
        format!("{twig}{}{own}\n{}", line(name), tree(&rest, Some(&inner), functions))
    };
    groups.iter().enumerate().map(draw).collect()
}

fn standing(function: &FunctionRecord) -> String {
    let style = match function.reach {
        Reach::Exercised | Reach::Wired => GREEN,
        Reach::Unknown => YELLOW,
        Reach::Unwired => RED,
    };
    let reason = function.reason.as_ref().map(|reason| format!(": {}", line(reason))).unwrap_or_default();
    let place = styled(DIM, line(&format!("{}:{}", function.file, function.line)));
    format!("  {place}  {}{reason}", styled(style, function.reach.name()))
}

pub(super) fn finding(finding: &Finding) -> String {
    let snippet = Snippet::source(&finding.excerpt)
        .line_start(finding.excerpt_line)
        .path(line(&finding.file))
        .annotation(AnnotationKind::Primary.span(finding.span.clone()));
    let title = Level::ERROR.with_name(finding.kind.name()).primary_title(line(&finding.title));
    Renderer::styled().render(&[title.element(snippet).element(Level::HELP.message(line(&finding.advice)))]) + "\n\n"
}
