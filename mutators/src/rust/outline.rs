//! Reduces Rust tokens to scopes and units. A unit runs from one brace, semicolon or listing comma to the next.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::facts::{Facts, Function};
use crate::outline::{Outline, Scope, ScopeKind, Token, Unit};
use crate::source::Source;

struct Builder<'a> {
    source: &'a Source,
    functions: &'a [Function],
    outline: Outline,
    /// The scopes that are open, each with its length of `nesting` where it began.
    open: Vec<(usize, usize)>,
    nesting: String,
    pending: Vec<Token>,
    literals: Vec<Range<usize>>,
}

pub(super) fn outline(source: &Source, tokens: TokenStream, facts: &Facts) -> Outline {
    let top = Scope { kind: ScopeKind::File, name: String::new(), range: 0..usize::MAX, header: 0, units: Vec::new() };
    let outline = Outline { scopes: vec![top], comments: Vec::new() };
    let (nesting, pending, literals) = Default::default();
    let mut builder =
        Builder { source, functions: &facts.functions, outline, open: vec![(0, 0)], nesting, pending, literals };
    builder.stream(tokens, true);
    builder.end_unit();
    let in_literal = |at: usize| builder.literals.iter().any(|literal| literal.contains(&at));
    let comment = |at: usize| {
        let line = source.line_range(source.line_of(at));
        let start = source.text[line.start..at].rfind("//").or(source.text[line.start..at].rfind("/*"))?;
        Some(line.start + start..line.end)
    };
    let mentions = source.text.match_indices("diffmut:").map(|(at, _)| at).filter(|&at| !in_literal(at));
    Outline { comments: mentions.filter_map(comment).collect(), ..builder.outline }
}

impl Builder<'_> {
    fn stream(&mut self, tokens: TokenStream, in_braces: bool) {
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let range = token.span().byte_range();
            self.enter_scope(range.start);
            match token {
                // Documentation comes as attributes whose tokens all span the comment.
                _ if ["///", "//!", "/**", "/*!"]
                    .iter()
                    .any(|mark| self.source.text[range.start..].starts_with(mark)) => {}
                TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                    let depth = self.nesting.len();
                    let keywords = ["if", "else", "match", "while", "for", "loop", "unsafe", "async"];
                    let keyword = self.pending.iter().map(|token| &*token.text).rfind(|text| keywords.contains(text));
                    self.nesting += &format!("/{}", keyword.unwrap_or_default());
                    self.end_unit_at(depth);
                    self.stream(group.stream(), true);
                    self.end_unit();
                    self.nesting.truncate(depth);
                }
                TokenTree::Group(group) => {
                    self.push(group.span_open().byte_range());
                    self.stream(group.stream(), false);
                    self.push(group.span_close().byte_range());
                }
                TokenTree::Punct(sign) if in_braces && sign.as_char() == ';' => {
                    self.push(range.clone());
                    self.end_unit();
                }
                TokenTree::Punct(sign) if sign.as_char() == ',' && (tokens.peek().is_none() || in_braces) => {
                    // A header's commas, as in generics, do not end it.
                    if in_braces
                        && !self
                            .pending
                            .iter()
                            .any(|token| ["fn", "impl", "let", "const", "static"].contains(&&*token.text))
                    {
                        self.end_unit();
                    }
                }
                TokenTree::Literal(_) => {
                    self.literals.push(range.clone());
                    self.push(range.clone());
                }
                _ => self.push(range.clone()),
            }
            self.open.pop_if(|&mut (scope, _)| self.outline.scopes[scope].range.end <= range.end);
        }
    }

    fn enter_scope(&mut self, at: usize) {
        if let Some((function, later)) = self.functions.split_first().filter(|(function, _)| function.range.start <= at)
        {
            self.end_unit();
            self.functions = later;
            self.open.push((self.outline.scopes.len(), self.nesting.len()));
            let (name, range) = (function.name.clone(), function.range.clone());
            self.outline.scopes.push(Scope { kind: ScopeKind::Function, name, range, header: 0, units: Vec::new() });
        }
    }

    fn push(&mut self, range: Range<usize>) {
        self.pending.push(Token { text: self.source.text[range.clone()].replace("\r\n", "\n"), range });
    }

    fn end_unit(&mut self) {
        self.end_unit_at(self.nesting.len());
    }

    fn end_unit_at(&mut self, depth: usize) {
        let tokens = std::mem::take(&mut self.pending);
        let (Some(first), Some(last), Some(&(scope, base))) = (tokens.first(), tokens.last(), self.open.last()) else {
            return;
        };
        let meaning = tokens.iter().map(|token| &*token.text).collect::<Vec<_>>().join(" ");
        let defines = tokens.iter().any(|token| ["const", "static"].contains(&&*token.text));
        let (range, nesting) = (first.range.start..last.range.end, self.nesting[base.min(depth)..depth].to_owned());
        self.outline.scopes[scope].units.push(Unit { range, nesting, meaning, tokens, defines });
    }
}
