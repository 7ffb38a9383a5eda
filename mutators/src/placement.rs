//! How mutants are put behind run-time switches, and the splicing of those switches into source.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

/// How a placer can switch one mutant on. Operators choose it; each language's placer spells it.
#[derive(Clone, Debug)]
pub(crate) enum Place {
    /// No switch would be faithful.
    PlainEdit,
    /// The expression at `site` gives way to `alternative`.
    Expression { site: Range<usize>, alternative: String, watch: Option<Watch> },
    /// `before`, the switch and `after` go in at `at`. `spare` is a blank line to give up for a line gained.
    Insertion { at: usize, before: String, after: String, spare: Option<Range<usize>> },
    /// Pieces of text in which [`SWITCH`] stands for "this mutant is on".
    Spliced(Vec<Wrap>),
    /// A compound assignment uses `operator` in place of the one at `token`.
    Update { target: Range<usize>, token: Range<usize>, value: Range<usize>, operator: &'static str },
}

/// What the baseline can observe of the original code to tell whether a mutant would have differed.
#[derive(Clone, Debug)]
pub(crate) struct Watch {
    pub range: Range<usize>,
    pub kind: WatchKind,
    /// Whether the mutant is sure to behave like the original for as long as it has not differed.
    pub exact: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum WatchKind {
    /// Differs when the condition has this truth.
    Truth(bool),
    /// The same, for an operand whose value may be the result, and so must be handed on as it is.
    Operand(bool),
    /// Differs whenever it is evaluated.
    Evaluated,
    /// Differs unless the value is already the empty one.
    Value,
    /// Differs when both sides of the operator at this range are equal.
    Tie(Range<usize>),
}

/// Hands out the keys that instrumented code reports and is switched by. They are unique within a run.
#[derive(Debug, Default)]
pub struct Keys(u32);

impl Keys {
    /// The keys below `first` are the beacons'.
    pub fn starting_at(first: u32) -> Self {
        Self(first)
    }

    /// The first of `count` consecutive keys.
    pub(crate) fn take(&mut self, count: u32) -> u32 {
        self.0 += count;
        self.0 - count
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// Reported when the code is reached.
    pub site: u32,
    /// Which of the site's mutants; counts from one.
    pub variant: u32,
    pub probe: Option<Probe>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    /// Reported before the watched code runs. Alone, it means that the code raised.
    pub entered: u32,
    /// Reported when the mutant would have given another value.
    pub differs: u32,
    /// Reported when it would have given the same.
    pub same: u32,
    /// Whether a test that only ever reports `same` is sure to pass.
    pub exact: bool,
}

/// What became of one mutant in instrumented source.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// `None` where only a plain edit will do.
    pub switch: Option<Switch>,
    /// The key that a build reports if it compiles this code at all.
    pub mark: Option<u32>,
    /// The attribute that may keep it out of a build.
    pub condition: Option<String>,
    pub guards: Vec<Guard>,
}

/// A check of the system or the interpreter, made at run time, that some code lies behind.
#[derive(Clone, Debug)]
pub struct Guard {
    /// Why the code does not run where the guard is shut.
    pub cause: String,
    /// The keys that are reported when it lets the code run, and when it does not.
    pub opened: u32,
    pub shut: u32,
}

/// What a compiler's complaints have ruled out.
#[derive(Clone, Debug, Default)]
pub struct Retreat {
    /// Mutants, by id, that get no switch.
    pub withdrawn: HashSet<String>,
    /// Functions, by name, that must stay callable at compile time.
    pub constant: HashSet<String>,
    /// Whether the build must do without beacons.
    pub dark: bool,
}

#[derive(Clone, Debug)]
pub struct Instrumented {
    pub bytes: Vec<u8>,
    /// One for each mutant asked for.
    pub placements: Vec<Placement>,
    /// Where each stretch of the original text starts now, and which it is.
    pub(crate) stretches: Stretches,
}

type Stretches = Vec<(usize, Range<usize>)>;

/// Puts a mutant's own text between comments, by which a compiler's error can be traced to it.
pub(crate) fn tagged(id: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("/*<{id}*/{text}/*>*/") }
}

impl Instrumented {
    /// The original text that a range of the instrumented text holds.
    pub fn original_range(&self, range: &Range<usize>) -> Range<usize> {
        let back = |offset: usize| {
            let (start, original) =
                &self.stretches[self.stretches.partition_point(|(start, _)| *start <= offset).max(1) - 1];
            original.end.min(original.start + offset.saturating_sub(*start))
        };
        back(range.start)..back(range.end)
    }

    /// The id of the mutant whose own text holds this byte.
    pub fn author_of(&self, offset: usize) -> Option<&str> {
        let before = std::str::from_utf8(self.bytes.get(..offset)?).ok()?;
        let (id, rest) = before.rsplit_once("/*<")?.1.split_once("*/")?;
        (!rest.contains("/*>*/")).then_some(id)
    }
}

pub(crate) const SWITCH: &str = "\0";

/// Text to put around a range. Ranges nest; on equal ranges the wrap that was made first is the outer one.
#[derive(Clone, Debug)]
pub(crate) struct Wrap {
    range: Range<usize>,
    before: String,
    after: String,
    erases: bool,
}

impl Wrap {
    pub fn around(range: Range<usize>, before: impl Into<String>, after: impl Into<String>) -> Self {
        Self { range, before: before.into(), after: after.into(), erases: false }
    }

    /// Replaces a range that holds no other wrap. An empty range inserts outside all wraps that touch it.
    pub fn instead(range: Range<usize>, text: impl Into<String>) -> Self {
        Self { range, before: text.into(), after: String::new(), erases: true }
    }

    pub fn at(offset: usize, text: impl Into<String>) -> Self {
        Self::instead(offset..offset, text)
    }

    pub fn spelled(&self, spell: impl Fn(&str) -> String) -> Self {
        Self { range: self.range.clone(), before: spell(&self.before), after: spell(&self.after), erases: self.erases }
    }
}

pub(crate) fn splice(text: &str, mut wraps: Vec<Wrap>) -> (String, Stretches) {
    wraps.sort_by_key(|wrap| (wrap.range.start, !wrap.range.is_empty(), Reverse(wrap.range.end)));
    let mut out = String::with_capacity(text.len() * 2);
    let (mut copied, mut stretches) = (0, Vec::new());
    let mut open: Vec<&Wrap> = Vec::new();
    for next in wraps.iter().map(Some).chain([None]) {
        let start = next.map_or(text.len(), |wrap| wrap.range.start);
        while let Some(done) = open.pop_if(|wrap| wrap.range.end <= start) {
            stretches.push((out.len(), copied..done.range.end));
            out.push_str(&text[copied..done.range.end]);
            out.push_str(&done.after);
            copied = done.range.end;
        }
        stretches.push((out.len(), copied..start));
        out.push_str(&text[copied..start]);
        copied = start;
        if let Some(wrap) = next {
            out.push_str(&wrap.before);
            if wrap.erases {
                copied = wrap.range.end;
            } else {
                open.push(wrap);
            }
        }
    }
    (out, stretches)
}

pub(crate) fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
