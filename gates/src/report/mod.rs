//! Evidence in other tools' formats. Each is one file with one `render`, and a row in `Format`.

mod gitlab;
mod html;
mod junit;
pub(crate) mod markdown;
mod position;
mod remarks;
mod sarif;
mod stryker;

use std::collections::HashMap;

use anyhow::Result;
use diffmut_engine::Standing;
use diffmut_engine::evidence::{Evidence, Finding, MutantRecord, SourceRecord};

pub use self::remarks::{Level, Place};
pub(crate) use self::remarks::{Remark, setting_change};
use crate::terminal;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Markdown,
    Html,
    Sarif,
    Junit,
    Gitlab,
    Stryker,
}

impl Format {
    /// Whether it can show nothing but evidence.
    pub fn is_report(self) -> bool {
        !matches!(self, Self::Human | Self::Json)
    }

    pub fn file_name(self) -> &'static str {
        self.row().0
    }

    fn row(self) -> (&'static str, fn(&Report) -> Result<String>) {
        match self {
            Self::Human => ("diffmut.txt", |report| Ok(terminal::report(report.evidence))),
            Self::Json => ("diffmut.json", |report| json(report.evidence)),
            Self::Markdown => ("diffmut.md", |report| Ok(markdown::render(report))),
            Self::Html => ("diffmut.html", html::render),
            Self::Sarif => ("diffmut.sarif", sarif::render),
            Self::Junit => ("diffmut-junit.xml", junit::render),
            Self::Gitlab => ("diffmut-gitlab.json", gitlab::render),
            Self::Stryker => ("diffmut-stryker.json", stryker::render),
        }
    }
}

fn json(document: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(document)? + "\n")
}

/// At most `bytes`, and an ellipsis.
pub(crate) fn cut(text: &str, bytes: usize) -> String {
    let end = text.floor_char_boundary(bytes);
    format!("{}{}", &text[..end], if end < text.len() { "…" } else { "" })
}

/// The end of a command's output, which is where it says what went wrong.
fn tail(output: &str) -> &str {
    const SHOWN_OUTPUT: usize = 3000;
    &output[output.ceil_char_boundary(output.len().saturating_sub(SHOWN_OUTPUT))..]
}

/// Evidence, ready to be looked up in.
pub struct Report<'a> {
    pub evidence: &'a Evidence,
    /// Why it no longer speaks of the tree.
    stale: Option<&'a str>,
    mutants: HashMap<&'a str, &'a MutantRecord>,
    sources: HashMap<&'a str, &'a SourceRecord>,
}

impl<'a> Report<'a> {
    pub fn fresh(evidence: &'a Evidence) -> Self {
        let mutants = evidence.mutants.iter().map(|mutant| (mutant.id.as_str(), mutant)).collect();
        let sources = evidence.sources.iter().map(|source| (source.path.as_str(), source)).collect();
        Self { evidence, stale: None, mutants, sources }
    }

    pub fn of(standing: &'a Standing) -> Result<Self> {
        Ok(Self { stale: standing.reason.as_deref(), ..Self::fresh(standing.stored()?) })
    }

    pub fn render(&self, format: Format) -> Result<String> {
        format.row().1(self)
    }

    /// The verdict, unless that is of another tree.
    fn headline(&self) -> &'static str {
        self.stale.map_or(self.evidence.verdict.name(), |_| "stale")
    }

    /// The most telling first.
    fn mutants_of(&self, finding: &Finding) -> Vec<&'a MutantRecord> {
        finding.mutants.iter().filter_map(|id| self.mutants.get(id.as_str()).copied()).collect()
    }

    /// The lines that a mutant takes out, each with `-`, and those that it puts in, each with `+`.
    fn patch(&self, mutant: &MutantRecord) -> Vec<String> {
        const SHOWN_LINES: usize = 12;
        const LONGEST_LINE: usize = 300;
        let around = self.sources.get(mutant.file.as_str()).map(|source| {
            let (before, after) =
                (&source.text[..source.offset(mutant.start)], &source.text[source.offset(mutant.end)..]);
            (before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default(), after.lines().next().unwrap_or_default())
        });
        let (before, after) = around.unwrap_or_default();
        let [old, new] = [&mutant.original, &mutant.replacement].map(|code| [before, code, after].concat());
        let [old, new] = [&old, &new].map(|text| text.lines().filter(|l| !l.trim().is_empty()).collect::<Vec<_>>());
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let side = |sign: char, lines: &[&str]| -> Vec<String> {
            let lines = &lines[head..lines.len() - tail];
            let shown = lines.iter().take(SHOWN_LINES).chain((lines.len() > SHOWN_LINES).then_some(&"…"));
            shown.map(|line| format!("{sign}{}", cut(line, LONGEST_LINE))).collect()
        };
        [side('-', &old), side('+', &new)].concat()
    }

    /// Which run this is, and of what.
    fn facts(&self) -> Vec<(&'static str, String)> {
        let Evidence { workspace, scope, plan, run_id, version, digest, .. } = self.evidence;
        let base = scope.base.as_ref().map(|commit| format!(" ({commit})")).unwrap_or_default();
        let facts = [
            ("Run", format!("{run_id}, by diffmut {version}")),
            ("Compared with", format!("{}{base}", scope.description)),
            ("Head", workspace.detail.head.clone().unwrap_or_default()),
            ("Settings", plan.source.clone()),
            ("Test arguments", plan.test_arguments.join(" ")),
            ("Fingerprint", format!("{} ({})", workspace.fingerprint, workspace.fingerprint_source)),
            ("Digest", digest.clone()),
        ];
        facts.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    fn notes(&self) -> Vec<String> {
        [terminal::not_mutated(self.evidence), self.evidence.notes.clone()].concat()
    }
}
