//! Makes earlier tests fit the present code.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use super::sketch::Sketch;
use super::{Role, read};
use crate::analysis::FileChange;
use crate::language::Parsed;
use crate::outline::Unit;

const DEFINING: &[&str] =
    &["def", "class", "fn", "struct", "enum", "trait", "const", "static", "type", "function", "let", "mod"];
const FAILING_BODY: &str = "{ panic!() }";

/// A source file as it is, with the inline tests that it had. `None` if those are the same.
pub fn with_earlier_tests(path: &str, old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
    let ((dialect, old), (_, new)) = (read(path, old)?, read(path, new)?);
    let (earlier, present) = ((dialect.inline_tests)(&old), (dialect.inline_tests)(&new));
    let mut waiting: Vec<_> = earlier.iter().collect();
    let mut take = |module: &str| -> String {
        let own = waiting.extract_if(.., |(_, owner)| owner == module);
        own.map(|(range, _)| &old.source.text[range.clone()]).collect::<Vec<_>>().join("\n")
    };
    let (mut text, mut copied) = (String::new(), 0);
    for (range, module) in &present {
        text.extend([&new.source.text[copied..range.start], &take(module)]);
        copied = range.end;
    }
    text.push_str(&new.source.text[copied..]);
    let homeless = take("");
    text.extend((!homeless.is_empty()).then(|| format!("\n{homeless}\n")));
    (text != new.source.text).then(|| new.source.encode(&text))
}

/// Test code without the functions that hold these offsets of `compiled`, which is the same file or it with switches.
pub fn without_code_at(
    path: &str,
    file: &[u8],
    is_source: bool,
    compiled: &[u8],
    offsets: &[usize],
) -> Option<Vec<u8>> {
    let faulty = Sketch::of(path, compiled, is_source)?.pieces;
    let faulty = faulty.iter().filter(|piece| piece.is_test_code && offsets.iter().any(|at| piece.range.contains(at)));
    let faulty: BTreeSet<_> = faulty.map(|piece| &piece.full_name).collect();
    let (dialect, parsed) = read(path, file)?;
    let mut text = parsed.source.text.clone();
    let pieces = Sketch::of_parsed(dialect, &parsed, is_source).pieces;
    for piece in pieces.iter().rev().filter(|piece| faulty.contains(&piece.full_name)) {
        // A helper keeps its header if it can, since a trait or another test may need that.
        let body = text[piece.range.clone()].find('{').map(|at| piece.range.start + at..piece.range.end);
        match body.filter(|body| piece.role != Role::Test && text[body.clone()] != *FAILING_BODY) {
            Some(body) => text.replace_range(body, FAILING_BODY),
            None => blank(&mut text, piece.range.clone()),
        }
    }
    (!faulty.is_empty()).then(|| parsed.source.encode(&text))
}

/// Test code that no longer imports what the change removed.
pub fn without_imports_of(path: &str, file: &[u8], sources: &[FileChange]) -> Option<Vec<u8>> {
    let (dialect, parsed) = read(path, file)?;
    let (gone, mut text) = (departed(sources), parsed.source.text.clone());
    for unit in units(&parsed).filter(|unit| (dialect.is_import)(&parsed, &unit.range)) {
        for (at, token) in unit.tokens.iter().enumerate().filter(|(_, token)| gone.contains(&token.text)) {
            let alias = unit.tokens.get(at + 1..at + 3).filter(|next| next[0].text == "as");
            let name = token.range.start..alias.map_or(token.range.end, |alias| alias[1].range.end);
            let (before, after) = (text[..name.start].trim_end(), text[name.end..].trim_start());
            let range = match (before.chars().next_back(), after.chars().next()) {
                (_, Some(',')) => name.start..text.len() - after.len() + 1,
                (Some(','), _) => before.len() - 1..name.end,
                (Some('{'), Some('}')) => name,
                _ => unit.range.clone(),
            };
            blank(&mut text, range);
        }
    }
    (text != parsed.source.text).then(|| parsed.source.encode(&text))
}

fn units(parsed: &Parsed) -> impl Iterator<Item = &Unit> {
    parsed.outline.scopes.iter().flat_map(|scope| &scope.units)
}

/// The modules and definitions that no changed file has any more.
fn departed(sources: &[FileChange]) -> BTreeSet<String> {
    let deleted = sources.iter().filter(|file| file.new.is_none());
    let mut gone: BTreeSet<_> =
        deleted.filter_map(|file| Some(Path::new(file.path).file_stem()?.to_str()?.to_owned())).collect();
    for (_, old) in sources.iter().filter_map(|file| read(file.path, file.old?)) {
        for words in units(&old).map(Unit::words) {
            gone.extend(words.windows(2).filter(|pair| DEFINING.contains(&pair[0])).map(|pair| pair[1].to_owned()));
        }
        let constants = old.outline.scopes[0].units.iter().filter(|unit| unit.defines);
        gone.extend(constants.filter_map(|unit| Some(unit.tokens.first()?.text.clone())).filter(|name| name != "pub"));
    }
    for (_, new) in sources.iter().filter_map(|file| read(file.path, file.new?)) {
        units(&new).flat_map(Unit::words).for_each(|word| _ = gone.remove(word));
    }
    gone
}

/// Offsets and lines stay as they are.
fn blank(text: &mut String, range: Range<usize>) {
    let spaces: String = text[range.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &spaces);
}
