//! How mutants are put behind run-time switches, and the splicing of those switches into source.

use std::cmp::Reverse;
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

#[derive(Debug)]
pub struct Instrumented {
    pub bytes: Vec<u8>,
    /// One for each mutant asked for; `None` where only a plain edit will do.
    pub switches: Vec<Option<Switch>>,
}

/// Text to put around a range. Ranges nest; on equal ranges the wrap that was made first is the outer one.
#[derive(Debug)]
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
}

pub(crate) fn splice(text: &str, mut wraps: Vec<Wrap>) -> String {
    wraps.sort_by_key(|wrap| (wrap.range.start, !wrap.range.is_empty(), Reverse(wrap.range.end)));
    let mut out = String::with_capacity(text.len() * 2);
    let mut copied = 0;
    let mut open: Vec<&Wrap> = Vec::new();
    for next in wraps.iter().map(Some).chain([None]) {
        let start = next.map_or(text.len(), |wrap| wrap.range.start);
        while let Some(done) = open.pop_if(|wrap| wrap.range.end <= start) {
            out.push_str(&text[copied..done.range.end]);
            out.push_str(&done.after);
            copied = done.range.end;
        }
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
    out
}

pub(crate) fn contains(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
