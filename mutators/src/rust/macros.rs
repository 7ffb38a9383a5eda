//! Macros: the arguments of the standard ones are expressions; in any other, only single tokens can be flipped.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Token};

use super::last_name;
use super::walk::Walk;
use crate::mutant::Candidate;
use crate::operator::Operator;
use crate::pairs::{Pairs, counterpart};
use crate::placement::Place;

const TAKE_EXPRESSIONS: &[&str] =
    &["format", "format_args", "write", "writeln", "print", "println", "eprint", "eprintln", "vec", "try", "ensure"];
const TOKENS: &[(Operator, Pairs)] = &[
    (Operator::Boundary, &[("<=", "<"), (">=", ">")]),
    (Operator::Comparison, &[("==", "!=")]),
    (Operator::Logic, &[("&&", "||")]),
    (Operator::Arithmetic, &[("+", "-"), ("*", "/"), ("+=", "-=")]),
    (Operator::Boolean, &[("true", "false")]),
];

/// `None` for a macro whose input could be anything.
pub(super) fn arguments(call: &syn::Macro) -> Option<Vec<Expr>> {
    let parser = match last_name(&call.path).as_str() {
        "matches" => value_and_guard,
        name if TAKE_EXPRESSIONS.contains(&name) => list,
        _ => return None,
    };
    parser.parse2(call.tokens.clone()).ok()
}

fn list(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut arguments = Vec::new();
    while !input.is_empty() {
        arguments.push(match input.parse()? {
            // A named argument of a format.
            Expr::Assign(named) => *named.right,
            value => value,
        });
        if !input.is_empty() && input.parse::<Option<Token![;]>>()?.is_none() {
            input.parse::<Token![,]>()?;
        }
    }
    Ok(arguments)
}

fn value_and_guard(input: ParseStream) -> syn::Result<Vec<Expr>> {
    let mut arguments = vec![input.parse()?];
    input.parse::<Token![,]>()?;
    syn::Pat::parse_multi_with_leading_vert(input)?;
    if input.parse::<Option<Token![if]>>()?.is_some() {
        arguments.push(input.parse()?);
    }
    input.parse::<Option<Token![,]>>()?;
    Ok(arguments)
}

impl Walk<'_> {
    pub(super) fn swap_tokens(&mut self, tokens: TokenStream) {
        let (mut start, mut follows_operand) = (None, false);
        for token in tokens {
            let own = token.span().byte_range();
            let range = start.take().unwrap_or(own.start)..own.end;
            if matches!(&token, TokenTree::Punct(sign) if sign.spacing() == Spacing::Joint) {
                start = Some(range.start);
                continue;
            }
            let text = &self.source.text;
            // Spaces on both sides tell an operator from a reference, a repetition or a closure.
            let is_operator = follows_operand
                && text[..range.start].ends_with(char::is_whitespace)
                && text[range.end..].starts_with(' ');
            let word = &text[range.clone()];
            for &(operator, pairs) in
                TOKENS.iter().filter(|(operator, _)| is_operator || *operator == Operator::Boolean)
            {
                self.found.extend(
                    counterpart(pairs, word)
                        .map(|other| Candidate::new(operator, range.clone(), other, Place::PlainEdit)),
                );
            }
            follows_operand = !matches!(token, TokenTree::Punct(_)) && word != "move";
            if let TokenTree::Group(group) = token {
                self.swap_tokens(group.stream());
            }
        }
    }
}
