//! The change, file by file and line by line, with what verified each line.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use diffmut_engine::evidence::{Edit, FileRecord, FileState, Finding, MutantRecord, SourceRecord, Status, counted};
use diffmut_engine::{Account, Operator};

use super::colour::{Coloured, Piece};
use crate::report::position::Lines;
use crate::report::{Place, Report};

const CONTEXT: usize = 3;

/// How a line stands. In rising order of weight, as a line takes the weightiest of its mutants'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Look {
    #[default]
    Context,
    Removed,
    Plain,
    Caught,
    Waived,
    Unknown,
    Uncovered,
    Survived,
}

impl Look {
    pub fn of(status: Status) -> Self {
        match status {
            Status::Killed | Status::Timeout => Self::Caught,
            Status::Survived => Self::Survived,
            Status::Uncovered => Self::Uncovered,
            Status::Unviable => Self::Plain,
            Status::Waived => Self::Waived,
            Status::Unknown => Self::Unknown,
        }
    }

    /// Its class, its sign and its meaning.
    pub fn parts(&self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Context => ("context", "", "unchanged"),
            Self::Removed => ("removed", "−", "removed"),
            Self::Plain => ("plain", "+", "nothing to break"),
            Self::Caught => ("caught", "✓", "a test notices every break"),
            Self::Waived => ("waived", "~", "waived"),
            Self::Unknown => ("unknown", "?", "not judged"),
            Self::Uncovered => ("uncovered", "○", "no test reaches it"),
            Self::Survived => ("survived", "✗", "a break goes unnoticed"),
        }
    }
}

#[derive(Default)]
pub(super) struct Row<'a> {
    /// `None` for a removed line.
    pub number: Option<usize>,
    /// How many unchanged lines are left out above it.
    pub skipped: usize,
    pub look: Look,
    pub pieces: Vec<Piece>,
    /// What verified it, or why nothing had to.
    pub by: String,
    pub mutants: Vec<&'a MutantRecord>,
    /// Those that end here, each with its place among all findings.
    pub gaps: Vec<(usize, &'a Finding)>,
}

#[derive(Default)]
pub(super) struct File<'a> {
    pub path: &'a str,
    record: Option<&'a FileRecord>,
    pub mutants: Vec<&'a MutantRecord>,
    pub gaps: Vec<(usize, &'a Finding)>,
    pub rows: Vec<Row<'a>>,
}

/// Those with gaps first, then those with mutants.
pub(super) fn files<'a>(report: &Report<'a>) -> Vec<File<'a>> {
    let mut files = BTreeMap::<&str, File>::new();
    let evidence = report.evidence;
    evidence.files.iter().for_each(|record| files.entry(&record.path).or_default().record = Some(record));
    evidence.mutants.iter().for_each(|mutant| files.entry(&mutant.file).or_default().mutants.push(mutant));
    evidence.findings.iter().enumerate().for_each(|gap| files.entry(&gap.1.file).or_default().gaps.push(gap));
    let mut files: Vec<_> = files.into_iter().map(|(path, file)| File { path, ..file }).collect();
    for file in &mut files {
        file.rows = report.sources.get(file.path).map_or_else(|| file.excerpts(), |source| file.hunks(source));
    }
    files.sort_by_key(|file| (file.gaps.is_empty(), file.mutants.is_empty(), file.rows.is_empty()));
    files
}

/// Each line's bytes, without its ending or a byte order mark.
fn line_ranges(text: &str) -> Vec<Range<usize>> {
    let range = |line: &str| {
        let start = line.as_ptr() as usize - text.as_ptr() as usize;
        start..start + line.len()
    };
    text.trim_start_matches('\u{feff}').lines().map(range).collect()
}

/// The last name of a test that noticed a line's mutants, or how many went unnoticed.
fn verified_by(look: Look, mutants: &[&MutantRecord]) -> String {
    let count = mutants.iter().filter(|mutant| Look::of(mutant.status) == look).count();
    let killers: Vec<_> = mutants.iter().filter_map(|mutant| mutant.killed_by.as_deref()).collect();
    match (look, killers.first()) {
        (Look::Caught, Some(test)) => {
            let others = killers.iter().collect::<BTreeSet<_>>().len() - 1;
            let name = test.split('[').next().and_then(|name| name.rsplit("::").next()).unwrap_or(test);
            if others > 0 { format!("{name} +{others}") } else { name.into() }
        }
        (Look::Survived, _) => format!("{count} of {} unnoticed", mutants.len()),
        (Look::Plain, _) => "no break compiles".into(),
        _ => look.parts().2.into(),
    }
}

impl<'a> File<'a> {
    pub fn look(&self) -> Look {
        let own = self.mutants.iter().map(|mutant| Look::of(mutant.status)).max().unwrap_or(Look::Plain);
        match self.record.and_then(|record| record.account) {
            _ if !self.gaps.is_empty() => own.max(Look::Uncovered),
            Some(account) => account_look(account),
            None => own,
        }
    }

    /// Whether there is nothing to show of it but its name.
    pub fn is_bystander(&self) -> bool {
        self.rows.is_empty() && self.mutants.is_empty() && self.look() == Look::Plain
    }

    pub fn folder_and_name(&self) -> (&str, &str) {
        self.path.rsplit_once('/').unwrap_or(("", self.path))
    }

    pub fn summary(&self) -> String {
        let caught = self.mutants.iter().filter(|mutant| mutant.status.is_caught()).count();
        let state = self.record.and_then(|record| match (record.state, &record.renamed_from) {
            (FileState::Added, _) => Some("new".into()),
            (_, Some(from)) => Some(format!("was {from}")),
            _ => None,
        });
        let parts = [
            state,
            self.record.and_then(|record| record.reason.clone()),
            (!self.gaps.is_empty()).then(|| counted(self.gaps.len(), "gap")),
            (!self.mutants.is_empty()).then(|| format!("{caught} of {} caught", counted(self.mutants.len(), "mutant"))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// A row for each of `numbers`, with its account, mutants and gaps, but no text yet.
    fn bare_rows(&self, numbers: impl Iterator<Item = usize>) -> BTreeMap<usize, Row<'a>> {
        let mut rows: BTreeMap<_, _> = numbers.map(|at| (at, Row { number: Some(at), ..Row::default() })).collect();
        for lines in self.record.iter().flat_map(|record| &record.lines).filter(|lines| lines.first <= lines.last) {
            let says_nothing = lines.reason == "no code" || self.record.is_some_and(|record| record.account.is_some());
            for (_, row) in rows.range_mut(lines.first..=lines.last) {
                row.look = account_look(lines.account);
                row.by = if says_nothing { String::new() } else { lines.reason.clone() };
            }
        }
        for mutant in &self.mutants {
            rows.get_mut(&mutant.line).into_iter().for_each(|row| row.mutants.push(mutant));
        }
        for row in rows.values_mut().filter(|row| !row.mutants.is_empty()) {
            row.look = row.mutants.iter().map(|mutant| Look::of(mutant.status)).max().unwrap_or_default();
            row.by = verified_by(row.look, &row.mutants);
        }
        for &(index, gap) in &self.gaps {
            let last = rows.range_mut(..=Place::of(gap).end.line).next_back();
            last.into_iter().for_each(|(_, row)| row.gaps.push((index, gap)));
        }
        let mut previous = 0;
        for (number, row) in &mut rows {
            (row.skipped, previous) = (number.saturating_sub(previous + 1), *number);
        }
        rows
    }

    /// Where the evidence has no text of the file, it still has that of each gap.
    fn excerpts(&self) -> Vec<Row<'a>> {
        let mut lines = BTreeMap::new();
        for (_, gap) in &self.gaps {
            let (coloured, ranges) = (Coloured::of(self.path, &gap.excerpt), line_ranges(&gap.excerpt));
            let pieces = ranges.into_iter().map(|range| coloured.pieces(range, std::slice::from_ref(&gap.span)));
            lines.entry(gap.excerpt_line).or_default();
            lines.extend((gap.excerpt_line..).zip(pieces));
        }
        let rows = self.bare_rows(lines.keys().copied());
        rows.into_values().zip(lines.into_values()).map(|(row, pieces)| Row { pieces, ..row }).collect()
    }

    fn hunks(&self, source: &SourceRecord) -> Vec<Row<'a>> {
        let (ranges, coloured) = (line_ranges(&source.text), Coloured::of(self.path, &source.text));
        let edited = source.edits.iter().map(|edit| edit.line..edit.line + edit.added);
        let judged = self.mutants.iter().map(|mutant| mutant.line..mutant.line + 1);
        let gaps = self.gaps.iter().map(|(_, gap)| gap.excerpt_line..Place::of(gap).end.line + 1);
        let around = |lines: Range<usize>| lines.start.saturating_sub(CONTEXT).max(1)..lines.end + CONTEXT;
        let shown = edited.clone().chain(judged).chain(gaps).flat_map(around).filter(|line| *line <= ranges.len());
        let mut rows = self.bare_rows(shown.collect::<BTreeSet<_>>().into_iter());
        edited.for_each(|lines| rows.range_mut(lines).for_each(|(_, row)| row.look = row.look.max(Look::Plain)));
        self.colour_continuations(source, &mut rows);
        let mut marks = BTreeMap::<usize, Vec<_>>::new();
        for (_, gap) in &self.gaps {
            let Some(first) = ranges.get(gap.excerpt_line.wrapping_sub(1)) else { continue };
            let [start, end] =
                [gap.span.start, gap.span.end].map(|at| source.text.floor_char_boundary(first.start + at));
            (gap.excerpt_line..=Place::of(gap).end.line).for_each(|at| marks.entry(at).or_default().push(start..end));
        }
        let (mut edits, mut all) = (source.edits.iter().peekable(), Vec::new());
        let removed = |edit: &Edit| -> Vec<Row<'a>> {
            let row = |text: &String| Row { look: Look::Removed, pieces: Piece::plain(text), ..Row::default() };
            edit.removed.iter().map(row).collect()
        };
        for (number, row) in rows {
            all.extend(std::iter::from_fn(|| edits.next_if(|edit| edit.line <= number)).flat_map(removed));
            let pieces = coloured.pieces(ranges[number - 1].clone(), marks.get(&number).map_or(&[], Vec::as_slice));
            all.push(Row { pieces, ..row });
        }
        all.extend(edits.flat_map(removed));
        all
    }

    /// A mutated line on which no mutant starts belongs to the narrowest one that spans it.
    fn colour_continuations(&self, source: &SourceRecord, rows: &mut BTreeMap<usize, Row>) {
        let lines = Lines::of(&source.text);
        let last_line = |mutant: &MutantRecord| lines.position(source.offset(mutant.end)).line;
        let narrow = self.mutants.iter().filter(|mutant| mutant.operator != Operator::EmptyBody);
        let mut spans: Vec<_> = narrow.map(|m| (m.line..last_line(m).max(m.line) + 1, Look::of(m.status))).collect();
        spans.sort_by_key(|(span, look)| (std::cmp::Reverse(span.len()), *look));
        let accounts = self.record.iter().flat_map(|record| &record.lines);
        let mutated: BTreeSet<_> =
            accounts.filter(|l| l.account == Account::Mutated).flat_map(|l| l.first..=l.last).collect();
        for (span, look) in spans {
            let open = rows.range_mut(span).filter(|(at, row)| row.mutants.is_empty() && mutated.contains(at));
            open.for_each(|(_, row)| row.look = look);
        }
    }
}

fn account_look(account: Account) -> Look {
    match account {
        Account::Waived => Look::Waived,
        Account::Unsupported => Look::Unknown,
        Account::Mutated | Account::Inert | Account::Suppressed | Account::Excluded => Look::Plain,
    }
}
