//! A file's text, and the way between its characters, its lines and its bytes on disk.

use std::ops::{Range, RangeInclusive};

use encoding_rs::{Encoding, UTF_8};

#[derive(Debug)]
pub struct Source {
    pub text: String,
    encoding: &'static Encoding,
    line_starts: Vec<usize>,
}

impl Source {
    /// A byte order mark stays in the text, so that offsets into UTF-8 files need no conversion.
    pub(crate) fn decode(bytes: &[u8], encoding: &'static Encoding) -> Option<Self> {
        let text = encoding.decode_without_bom_handling_and_without_replacement(bytes)?.into_owned();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Some(Self { text, encoding, line_starts })
    }

    pub fn encode(&self, text: &str) -> Vec<u8> {
        self.encoding.encode(text).0.into_owned()
    }

    pub fn offset_on_disk(&self, offset: usize) -> usize {
        if self.encoding == UTF_8 { offset } else { self.encode(&self.text[..offset]).len() }
    }

    /// Lines count from one.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn lines_of(&self, range: &Range<usize>) -> RangeInclusive<usize> {
        self.line_of(range.start)..=self.line_of(range.end.saturating_sub(1).max(range.start))
    }

    /// The line without its ending, and without a byte order mark.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start = self.line_starts[line - 1];
        let whole = &self.text[start..self.line_starts.get(line).copied().unwrap_or(self.text.len())];
        let mark = whole.len() - whole.trim_start_matches('\u{feff}').len();
        start + mark..start + whole.trim_end_matches(['\r', '\n']).len()
    }

    pub fn line(&self, line: usize) -> &str {
        &self.text[self.line_range(line)]
    }

    /// The indentation before `offset`, if nothing else precedes it on its line.
    pub(crate) fn indent_before(&self, offset: usize) -> Option<&str> {
        let before = &self.text[self.line_range(self.line_of(offset)).start..offset];
        before.trim().is_empty().then_some(before)
    }

    pub(crate) fn newline(&self) -> &'static str {
        if self.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
    }

    pub(crate) fn trimmed_lines(&self) -> Vec<&str> {
        self.text.trim_start_matches('\u{feff}').lines().collect()
    }
}
