//! Syntax colouring by a few patterns. A wrong guess costs only a colour.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::terminal::text::line;

const WORDS: &str = r"[A-Za-z_][A-Za-z0-9_]*|[0-9][A-Za-z0-9_]*";
const QUOTED: &str = r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#;
const SLASHED: &str = r"//[^\n]*|/\*(?s:.*?)\*/";
const KEYWORDS: &str = "False None Self True and as assert async await break case catch class const continue def del \
    elif else enum except export extends false finally fn for from function if impl import in instanceof interface is \
    lambda let loop match mod mut new not null or pass pub raise return self static struct switch this throw trait true \
    try typeof undefined use var where while with yield";
/// The rest of a longer line is data, or was written by a program.
const LONGEST_LINE: usize = 1000;

/// A stretch of one line with one look.
pub(super) struct Piece {
    pub class: &'static str,
    pub marked: bool,
    pub text: String,
}

impl Piece {
    pub fn plain(text: &str) -> Vec<Self> {
        vec![Self { class: "", marked: false, text: line(&crate::report::cut(text, LONGEST_LINE)) }]
    }
}

pub(in crate::report) fn language(path: &str) -> &'static str {
    match path.rsplit_once('.').map_or("py", |(_, extension)| extension) {
        "py" | "pyi" => "python",
        "rs" => "rust",
        "js" | "jsx" | "mjs" | "cjs" => "javascript",
        "ts" | "tsx" | "mts" | "cts" => "typescript",
        _ => "text",
    }
}

fn tokens(path: &str) -> &'static Regex {
    fn of(parts: &[&str]) -> Regex {
        Regex::new(&parts.join("|")).expect("the patterns are fixed")
    }
    static PYTHON: LazyLock<Regex> = LazyLock::new(|| of(&[r#"#[^\n]*|(?s:""".*?"""|'''.*?''')"#, QUOTED, WORDS]));
    static RUST: LazyLock<Regex> = LazyLock::new(|| of(&[SLASHED, r#""(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'"#, WORDS]));
    static OTHERS: LazyLock<Regex> = LazyLock::new(|| of(&[SLASHED, r"`(?s:\\.|[^`\\])*`", QUOTED, WORDS]));
    match language(path) {
        "python" => &PYTHON,
        "rust" => &RUST,
        _ => &OTHERS,
    }
}

pub(super) struct Coloured<'a> {
    text: &'a str,
    spans: Vec<(Range<usize>, &'static str)>,
}

impl<'a> Coloured<'a> {
    pub fn of(path: &str, text: &'a str) -> Self {
        let keywords: std::collections::HashSet<_> = KEYWORDS.split(' ').collect();
        let class = |token: &str| match token.as_bytes()[0] {
            b'#' | b'/' => Some("comment"),
            b'"' | b'\'' | b'`' => Some("string"),
            b'0'..=b'9' => Some("number"),
            _ => keywords.contains(token).then_some("keyword"),
        };
        let spans = tokens(path).find_iter(text).filter_map(|token| Some((token.range(), class(token.as_str())?)));
        Self { text, spans: spans.collect() }
    }

    /// One line, cut wherever its colour changes and where `marks` begin or end.
    pub fn pieces(&self, whole: Range<usize>, marks: &[Range<usize>]) -> Vec<Piece> {
        let end = self.text.floor_char_boundary(whole.end.min(whole.start + LONGEST_LINE));
        let spans = &self.spans[self.spans.partition_point(|(span, _)| span.end <= whole.start)..];
        let spans = &spans[..spans.partition_point(|(span, _)| span.start < end)];
        let edges = spans.iter().map(|(span, _)| span).chain(marks).flat_map(|range| [range.start, range.end]);
        let mut edges: Vec<_> = edges.chain([whole.start, end]).map(|at| at.clamp(whole.start, end)).collect();
        edges.sort_unstable();
        edges.dedup();
        let piece = |pair: &[usize]| Piece {
            class: spans.iter().find(|(span, _)| span.contains(&pair[0])).map_or("", |(_, class)| class),
            marked: marks.iter().any(|mark| mark.contains(&pair[0])),
            text: line(&self.text[pair[0]..pair[1]]),
        };
        let rest = (end < whole.end).then(|| Piece { class: "comment", marked: false, text: "…".into() });
        edges.windows(2).map(piece).chain(rest).collect()
    }
}
