//! From bytes to the lines and columns of editors: both count from one, and columns in UTF-16 units.

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub(super) struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, starts: [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect() }
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset);
        Position { line, column: self.text[self.starts[line - 1]..offset].encode_utf16().count() + 1 }
    }
}
