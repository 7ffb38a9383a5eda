//! Bytes to a tree: the declared encoding, and the places where the grammar lags behind Python.

use encoding_rs::{Encoding, UTF_8};

use super::outline::outline;
use crate::analysis::Unreadable;
use crate::language::{Parsed, Syntax};
use crate::source::Source;
use crate::syntax::{self, Node};

pub(super) fn decode(bytes: &[u8]) -> Option<Source> {
    Source::decode(bytes, declared_encoding(bytes).unwrap_or(UTF_8))
}

pub(crate) fn mended(bytes: &[u8]) -> Result<(Source, tree_sitter::Tree), Unreadable> {
    let source = decode(bytes).ok_or(Unreadable::Encoding)?;
    let tree = tree(&source.text).or_else(|error| tree(&simplified(&source.text)).map_err(|_| error))?;
    Ok((source, tree))
}

pub(super) fn parse(bytes: &[u8]) -> Result<Parsed, Unreadable> {
    let (source, tree) = mended(bytes)?;
    let outline = outline(Node::root(&tree, &source));
    Ok(Parsed { source, outline, syntax: Syntax::Tree(tree) })
}

pub(super) fn tree(text: &str) -> Result<tree_sitter::Tree, Unreadable> {
    syntax::parse(tree_sitter_python::LANGUAGE.into(), text)
}

/// PEP 263: a `coding:` comment on one of the first two lines.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    bytes.split(|&byte| byte == b'\n').take(2).find_map(|line| {
        let line = String::from_utf8_lossy(line);
        let rest = line.trim_start().strip_prefix('#')?.split_once("coding")?.1.strip_prefix([':', '='])?;
        let label = rest.split_whitespace().next()?.replace('_', "-");
        Encoding::for_label(label.as_bytes()).or_else(|| Encoding::for_label(label.replace('-', "").as_bytes()))
    })
}

/// The same text at the same offsets, with spaces for what the grammar rejects in valid Python: line breaks
/// within brackets (it minds their indentation) and the type parameters of a definition (it knows no defaults).
fn simplified(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let (mut at, mut depth, mut type_parameters) = (0, 0usize, None);
    while let Some(&byte) = bytes.get(at) {
        let mut next = at + 1;
        match byte {
            b'\'' | b'"' => next = string_end(text.as_bytes(), at),
            b'#' => next = text[at..].find('\n').map_or(text.len(), |length| at + length),
            b'(' | b'[' | b'{' => {
                if byte == b'[' && depth == 0 && follows_definition(&text[..at]) {
                    type_parameters = Some(at);
                }
                depth += 1;
            }
            b')' | b']' | b'}' => {
                depth = depth.saturating_sub(1);
                if let Some(start) = type_parameters.take_if(|_| depth == 0) {
                    bytes[start..next].fill(b' ');
                }
            }
            // A break that ends a comment must stay, and so keeps the comment's waiver.
            b'\n' if depth > 0 && !text[..at].rsplit('\n').next().is_some_and(|line| line.contains(['#', '\\'])) => {
                bytes[at] = b' ';
            }
            _ => {}
        }
        at = next;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn follows_definition(before: &str) -> bool {
    let words: Vec<_> = before.rsplit('\n').next().unwrap_or_default().split_whitespace().collect();
    matches!(words[..], ["def" | "class" | "type", _] | ["async", "def", _])
}

fn string_end(bytes: &[u8], start: usize) -> usize {
    let triple = bytes[start..].starts_with(&[bytes[start]; 3]);
    let quote = &bytes[start..start + if triple { 3 } else { 1 }];
    let mut at = start + quote.len();
    while at < bytes.len() && !bytes[at..].starts_with(quote) {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + quote.len()
}
