//! The entry-point check's findings.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use diffmut_engine::evidence::Finding;

use super::text::line;

pub(super) fn finding(finding: &Finding) -> String {
    let snippet = Snippet::source(&finding.excerpt)
        .line_start(finding.excerpt_line)
        .path(line(&finding.file))
        .annotation(AnnotationKind::Primary.span(finding.span.clone()));
    let title = Level::ERROR.with_name(finding.kind.name()).primary_title(line(&finding.title));
    Renderer::styled().render(&[title.element(snippet).element(Level::HELP.message(line(&finding.advice)))]) + "\n\n"
}
