//! The pipeline for a whole change: parse, compare, propose, filter, name and account.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::ops::Range;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::accounting::{LineRange, account};
use crate::changes::{Changes, departed};
use crate::language::{Language, Parsed};
use crate::matching::origins;
use crate::mutant::{Candidate, Mutant};
use crate::operator::Operator;
use crate::outline::{ScopeKind, UnitIndex};
use crate::placement::{Instrumented, Keys, Retreat, contains, splice};
use crate::references::Beacon;
use crate::source::Source;
use crate::waivers::{self, Waiver};

pub(crate) const LARGEST_FILE: usize = 4 << 20;
const MOST_CHANGED: usize = 20_000;

/// One file of a change. A deleted file has no `new`; it still counts as a place that code moved from.
pub struct FileChange<'a> {
    pub path: &'a str,
    pub language: Language,
    pub old: Option<&'a [u8]>,
    pub new: Option<&'a [u8]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Syntax { line: usize },
    Encoding,
    TooDeep { limit: usize },
    TooLarge,
    TooMuchChange,
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { line } => write!(f, "does not parse at line {line}; fix the syntax"),
            Self::Encoding => write!(f, "is neither UTF-8 nor in an encoding that it declares; save it as UTF-8"),
            Self::TooDeep { limit } => write!(f, "nests more than {limit} levels deep; simplify or exclude it"),
            Self::TooMuchChange => {
                write!(f, "has more than {MOST_CHANGED} changed statements and numbers; split or exclude it")
            }
            Self::TooLarge => write!(f, "is larger than {} MiB; split or exclude it", LARGEST_FILE >> 20),
        }
    }
}

pub struct Analysis {
    pub language: Language,
    /// In source order, waived ones included.
    pub mutants: Vec<Mutant>,
    pub lines: Vec<LineRange>,
    pub waivers: Vec<Waiver>,
    /// How many mutants each noise rule removed.
    pub suppressed: BTreeMap<&'static str, usize>,
    parsed: Parsed,
}

/// One result for each file, or `None` for a deleted one.
pub fn analyse(files: &[FileChange]) -> Vec<Option<Result<Analysis, Unreadable>>> {
    let parse = |file: &FileChange, bytes: &[u8]| match bytes.len() {
        ..=LARGEST_FILE => (file.language.frontend().parse)(file.path, bytes),
        _ => Err(Unreadable::TooLarge),
    };
    // An old version that cannot be read counts as absent, so that all of the new one is judged.
    let old = |file: &FileChange| file.old.and_then(|bytes| parse(file, bytes).ok());
    let new = |file: &FileChange| file.new.map(|bytes| parse(file, bytes));
    let parsed: Vec<_> = files.par_iter().map(|file| rayon::join(|| old(file), || new(file))).collect();
    let changes = compare(&parsed);
    (files, parsed, changes)
        .into_par_iter()
        .map(|(file, (old, new), changes)| {
            Some(
                new?.and_then(|new| within_limit(new, &changes))
                    .map(|new| Analysis::new(file, old.as_ref(), new, &changes)),
            )
        })
        .collect()
}

/// Each of these gives a mutant or more, and naming so many would take minutes.
fn within_limit(file: Parsed, changes: &Changes) -> Result<Parsed, Unreadable> {
    let tokens = file.outline.scopes.iter().flat_map(|scope| &scope.units).flat_map(|unit| &unit.tokens);
    let numbers =
        tokens.filter(|token| token.text.starts_with(char::is_numeric) && changes.touch(&file.source, &token.range));
    if changes.units.len() + numbers.count() > MOST_CHANGED { Err(Unreadable::TooMuchChange) } else { Ok(file) }
}

type Versions = (Option<Parsed>, Option<Result<Parsed, Unreadable>>);

fn compare(parsed: &[Versions]) -> Vec<Changes> {
    let readable: Vec<_> = parsed.iter().map(|(_, new)| new.as_ref().and_then(|new| new.as_ref().ok())).collect();
    let outlines: Vec<_> = (parsed.iter().zip(&readable))
        .map(|((old, _), new)| (old.as_ref().map(|old| &old.outline), new.map(|new| &new.outline)))
        .collect();
    let mut departed = departed(&outlines);
    (readable.iter().zip(origins(&outlines)))
        .map(|(new, origins)| new.map(|new| Changes::between(new, &origins, &mut departed)).unwrap_or_default())
        .collect()
}

impl Analysis {
    pub(crate) fn new(file: &FileChange, old: Option<&Parsed>, new: Parsed, changes: &Changes) -> Self {
        let frontend = file.language.frontend();
        let source = &new.source;
        let mut candidates = (frontend.candidates)(old, &new, changes);
        candidates.retain(|c| c.operator == Operator::RestoreGuard || changes.touch(source, &c.focus));
        candidates.sort_by_key(|c| (c.focus.start, std::cmp::Reverse(c.focus.end), c.operator));
        let mut seen = HashSet::new();
        candidates.retain(|c| seen.insert(narrowed(source, c)) && source.text[c.range.clone()] != c.replacement);
        let mut silenced = Vec::new();
        candidates.retain(|candidate| {
            let rule = (frontend.noise)(&new, &candidate.focus);
            silenced.extend(rule.map(|rule| (source.line_of(candidate.focus.start), rule)));
            rule.is_none()
        });
        let waivers = waivers::find(old, &new);
        let mutants = settle_bodies(name(file.path, &new, candidates, &waivers));
        let lines = account(frontend, old, &new, changes, &mutants, &silenced);
        let mut suppressed = BTreeMap::new();
        for (_, rule) in silenced {
            *suppressed.entry(rule).or_default() += 1;
        }
        Self { language: file.language, mutants, lines, waivers, suppressed, parsed: new }
    }

    pub fn source(&self) -> &Source {
        &self.parsed.source
    }

    /// The file's bytes with one plain edit.
    pub fn edited(&self, mutant: &Mutant) -> Vec<u8> {
        let mut text = self.source().text.clone();
        text.replace_range(mutant.range.clone(), &mutant.replacement);
        self.source().encode(&text)
    }

    /// The file's bytes with plain edits in different functions, in source order, and where each function then lies.
    pub fn edited_together<'a>(&self, mutants: impl Iterator<Item = &'a Mutant>) -> (Vec<u8>, Vec<Range<usize>>) {
        let (mut text, mut functions) = (self.source().text.clone(), Vec::new());
        for mutant in mutants {
            let shifted = |text: &String, offset: usize| offset + text.len() - self.source().text.len();
            let scopes = self.parsed.outline.scopes.iter().filter(|scope| scope.kind == ScopeKind::Function);
            let function =
                scopes.map(|scope| &scope.range).rfind(|range| contains(range, &mutant.range)).unwrap_or(&mutant.range);
            let start = shifted(&text, function.start);
            text.replace_range(
                shifted(&text, mutant.range.start)..shifted(&text, mutant.range.end),
                &mutant.replacement,
            );
            functions.push(start..shifted(&text, function.end));
        }
        (self.source().encode(&text), functions)
    }

    /// The file's bytes with an edit that only a test that reads source text can notice.
    pub fn harmlessly_edited(&self) -> Vec<u8> {
        self.source().encode(&[&self.source().text, self.language.frontend().harmless_edit].concat())
    }

    pub fn instrument(
        &self,
        mutants: &[&Mutant],
        beacons: &[Beacon],
        retreat: &Retreat,
        keys: &mut Keys,
    ) -> Instrumented {
        let (wraps, placements) = (self.language.frontend().place)(&self.parsed, mutants, retreat, keys);
        let (text, stretches) = splice(&self.source().text, Beacon::among(beacons, wraps));
        Instrumented { bytes: self.source().encode(&text), placements, stretches }
    }
}

/// An edit without the text that it leaves alone, so that two spellings of one edit compare equal.
fn narrowed(source: &Source, candidate: &Candidate) -> (Range<usize>, Vec<u8>) {
    let (old, new) = (&source.text.as_bytes()[candidate.range.clone()], candidate.replacement.as_bytes());
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    (candidate.range.start + head..candidate.range.end - tail, new[head..new.len() - tail].to_vec())
}

fn name(path: &str, file: &Parsed, candidates: Vec<Candidate>, waivers: &[Waiver]) -> Vec<Mutant> {
    let source = &file.source;
    let units = UnitIndex::new(&file.outline);
    let mut taken = HashSet::new();
    let mutant = |candidate: Candidate| {
        let Candidate { operator, range, replacement, focus, place, lingers } = candidate;
        let (scope, index) = units.at(focus.start)?;
        let unit = &scope.units[index];
        let twins = scope.units[..index].iter().filter(|other| other.meaning == unit.meaning).count();
        let token = unit.tokens.partition_point(|token| token.range.end <= focus.start);
        let edit: String = replacement.split_whitespace().collect();
        let content =
            [path, &scope.name, &unit.meaning, &format!("{twins} {token}"), operator.name(), &edit].join("\0");
        let digest = |salt| hex::encode(&Sha256::digest(format!("{content}\0{salt}"))[..4]);
        let id = (0..).map(digest).find(|id| taken.insert(id.clone()))?;
        let line = source.line_of(focus.start);
        let function = (scope.kind == ScopeKind::Function)
            .then(|| (scope.name.clone(), source.line_of(scope.units[scope.header].range.start)));
        // A body's first line belongs to its first statement, so the body is waived at the function's header.
        let waivable = function.as_ref().filter(|_| operator == Operator::EmptyBody).map_or(line, |(_, line)| *line);
        let waiver = waivers.iter().find(|waiver| waiver.applies(waivable, operator)).map(|w| w.reason.clone());
        let statement = source.line_of(unit.range.start);
        Some(Mutant { id, operator, range, replacement, focus, line, statement, function, waiver, lingers, place })
    };
    candidates.into_iter().filter_map(mutant).collect()
}

/// An emptied body says nothing new where all that it holds is noise or waived.
fn settle_bodies(mutants: Vec<Mutant>) -> Vec<Mutant> {
    let matters = |at: usize| {
        let body = &mutants[at];
        let inside = mutants[at + 1..].iter().take_while(|mutant| mutant.focus.start < body.focus.end);
        inside.filter(|mutant| contains(&body.focus, &mutant.focus)).any(|mutant| mutant.waiver.is_none())
    };
    let keep: Vec<_> =
        (0..mutants.len()).map(|at| mutants[at].operator != Operator::EmptyBody || matters(at)).collect();
    mutants.into_iter().zip(keep).filter_map(|(mutant, keep)| keep.then_some(mutant)).collect()
}
