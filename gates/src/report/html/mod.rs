//! One page that needs no other file, no network and no script. Its markup, style and keys are in `templates/`.

mod colour;
mod diff;
mod paths;

use anyhow::Result;
use askama::Template;
use diffmut_engine::evidence::{Check, CheckStatus, Evidence, Finding, MutantRecord, Status, counted};

pub(super) use self::colour::language;
use self::diff::{File, Look};
use self::paths::Picture;
use super::{Report, cut, setting_change};
use crate::terminal::text::{block, edit, line};

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report<'a>,
    evidence: &'a Evidence,
    files: Vec<File<'a>>,
    picture: Picture<'a>,
}

/// A sentence, with what is between backticks as code.
#[derive(Template)]
#[template(path = "prose.html")]
struct Prose(Vec<String>);

impl askama::filters::HtmlSafe for Prose {}

impl Page<'_> {
    const OPEN_GAPS: usize = 20;
    const LEGEND: [Look; 6] = [Look::Caught, Look::Survived, Look::Uncovered, Look::Unknown, Look::Waived, Look::Plain];

    fn prose(&self, text: &str) -> Prose {
        let text = line(&text.replace('\n', " "));
        Prose(if text.matches('`').count() % 2 == 1 { vec![text] } else { text.split('`').map(String::from).collect() })
    }

    fn title(&self) -> String {
        let gaps = self.evidence.findings.len();
        match self.report.headline() {
            "pass" => "The change is verified".into(),
            "fail" if gaps > 0 => format!("The change has {}", counted(gaps, "gap")),
            "fail" => "A check failed".into(),
            "stale" => "This run is of an earlier tree".into(),
            _ => "The change is not verified".into(),
        }
    }

    /// Each status that a mutant has, with its class and count.
    fn statuses(&self) -> Vec<(&'static str, &'static str, usize)> {
        let counts = self.evidence.counts.statuses.iter().filter(|(_, count)| **count > 0);
        counts.map(|(status, count)| (status.name(), self.status_class(status), *count)).collect()
    }

    fn status_class(&self, status: &Status) -> &'static str {
        Look::of(*status).parts().0
    }

    fn check_class(&self, check: &Check) -> &'static str {
        match check.status {
            CheckStatus::Pass => "caught",
            CheckStatus::Fail => "survived",
            CheckStatus::Unknown | CheckStatus::Error => "unknown",
        }
    }

    fn edit(&self, mutant: &MutantRecord) -> Prose {
        self.prose(&edit(mutant, false))
    }

    /// The first line of the code in question.
    fn code_of(&self, finding: &Finding) -> String {
        let code = finding.excerpt.get(finding.span.clone()).and_then(|code| code.lines().next());
        line(&cut(code.unwrap_or_default(), 120))
    }

    fn bystanders(&self) -> usize {
        self.files.iter().filter(|file| file.is_bystander()).count()
    }

    fn file_number(&self, path: &Option<&str>) -> Option<usize> {
        self.files.iter().position(|file| Some(file.path) == *path)
    }
}

pub(super) fn render(report: &Report) -> Result<String> {
    let evidence = report.evidence;
    Ok(Page { report, evidence, files: diff::files(report), picture: Picture::of(evidence) }.render()? + "\n")
}
