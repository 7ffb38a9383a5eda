//! Rust, on `syn`.
//!
//! Its trees cannot leave their thread, so what later steps need of a file is kept as plain ranges, in [`Facts`].

mod branches;
mod derivation;
mod empties;
mod facts;
mod hunks;
mod macros;
mod outline;
mod placer;
mod swaps;
mod tests;
mod undo;
mod walk;

use std::ops::Range;

use encoding_rs::UTF_8;
use syn::spanned::Spanned;

pub(crate) use self::facts::Facts;
pub(crate) use self::tests::DIALECT;
use crate::analysis::Unreadable;
use crate::language::{Frontend, Parsed, Syntax};
use crate::placement::contains;
use crate::source::Source;

const DEEPEST: usize = 500;

pub(crate) const FRONTEND: Frontend = Frontend {
    decode,
    parse: |_, bytes| parse(bytes),
    candidates: walk::candidates,
    noise,
    place: placer::place,
    harmless_edit: concat!(
        "\n\n\n\n   //This line changes no behaviour. It shows which tests read the source as text, since a formatter ",
        "or a checksum will notice it and nothing else can. \n\n"
    ),
};

fn decode(bytes: &[u8]) -> Option<Source> {
    Source::decode(bytes, UTF_8)
}

fn parse(bytes: &[u8]) -> Result<Parsed, Unreadable> {
    let source = decode(bytes).ok_or(Unreadable::Encoding)?;
    let (outline, facts) = with_tree(&source, |file, tokens| {
        let facts = Facts::of(file);
        (outline::outline(&source, tokens, &facts), facts)
    })?;
    Ok(Parsed { source, outline, syntax: Syntax::Rust(Box::new(facts)) })
}

/// Parses on a thread of its own, whose stack takes any nesting that we accept and whose spans end with it.
pub(crate) fn with_tree<T: Send>(
    source: &Source,
    work: impl FnOnce(&syn::File, proc_macro2::TokenStream) -> T + Send,
) -> Result<T, Unreadable> {
    let parse = || {
        // Spaces keep the offsets that `syn` would shift by dropping a byte order mark or a shebang.
        let text = source.text.strip_prefix('\u{feff}').map_or(source.text.clone(), |rest| format!("   {rest}"));
        let text = if text.starts_with("#!/") { text.replacen("#!", "//", 1) } else { text };
        let fault = |span: proc_macro2::Span| Unreadable::Syntax { line: span.start().line.max(1) };
        let tokens: proc_macro2::TokenStream =
            text.parse().map_err(|error: proc_macro2::LexError| fault(error.span()))?;
        if is_too_deep(tokens.clone(), DEEPEST) {
            return Err(Unreadable::TooDeep { limit: DEEPEST });
        }
        let file = syn::parse2(tokens.clone()).map_err(|error| fault(error.span()))?;
        Ok(work(&file, tokens))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 30).spawn_scoped(scope, parse);
        thread.expect("a thread can be started").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A chain of operators or calls nests as brackets do, though it has none.
fn is_too_deep(tokens: proc_macro2::TokenStream, room: usize) -> bool {
    use proc_macro2::{Delimiter, TokenTree};
    let mut signs = 0;
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => {
            signs = if group.delimiter() == Delimiter::Brace { 0 } else { signs };
            room == 0 || is_too_deep(group.stream(), room - 1)
        }
        TokenTree::Punct(sign) => {
            signs = if [',', ';', '#'].contains(&sign.as_char()) { 0 } else { signs + 1 };
            signs > DEEPEST * 4
        }
        _ => false,
    })
}

fn span(node: &impl Spanned) -> Range<usize> {
    node.span().byte_range()
}

fn facts(file: &Parsed) -> &Facts {
    let Syntax::Rust(facts) = &file.syntax else { unreachable!("only Rust files come here") };
    facts
}

/// Code without its spaces.
fn squeezed(code: &impl quote::ToTokens) -> String {
    code.to_token_stream().to_string().replace(' ', "")
}

fn noise(file: &Parsed, range: &Range<usize>) -> Option<&'static str> {
    facts(file).noise.iter().find(|(region, _)| contains(region, range)).map(|&(_, rule)| rule)
}

fn last_name(path: &syn::Path) -> String {
    path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// The names in a piece of code, with those of macros' arguments.
fn names(code: &impl quote::ToTokens) -> Vec<String> {
    let of_token = |token| match token {
        proc_macro2::TokenTree::Ident(name) => vec![name.to_string()],
        proc_macro2::TokenTree::Group(group) => names(&group.stream()),
        _ => Vec::new(),
    };
    code.to_token_stream().into_iter().flat_map(of_token).collect()
}
