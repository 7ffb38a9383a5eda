//! Tables of known edits: those that keep a program's meaning, as linters make them, and common fixes.
//!
//! A table has one rewrite on each line: `old => new`, or `one <=> other` if it holds both ways. `$a` stands for all
//! that is between two brackets, for one item of a list, or else for one operand. The rewrite may be anywhere in the
//! code compared, and must be its only difference.

use std::sync::LazyLock;

use regex::Regex;

/// Longer code is compared part by part instead.
const LONGEST: usize = 400;
/// How many unchanged tokens a rewrite may take in on either side.
const CONTEXT: usize = 12;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|[$A-Za-z0-9_]+|[^ \t\r\n]"#).expect("it is valid")
});

type Tokens<'a> = &'a [&'a str];
type Bindings<'a> = Vec<(&'a str, Tokens<'a>)>;

pub(crate) struct Rewrites(Vec<[Vec<&'static str>; 2]>);

impl Rewrites {
    pub fn parse(table: &'static str) -> Self {
        let rows = table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
        let directed = rows.flat_map(|row| match row.split_once(" <=> ") {
            Some((one, other)) => vec![(one, other), (other, one)],
            None => vec![row.split_once(" => ").expect("each row has an arrow")],
        });
        Self(directed.map(|(old, new)| [tokens(old), tokens(new)]).collect())
    }

    pub fn explain(&self, old: &str, new: &str) -> bool {
        if old.len().max(new.len()) > LONGEST {
            return false;
        }
        let (old, new) = (tokens(old), tokens(new));
        let before = old.iter().zip(&new).take_while(|(a, b)| same(a, b)).count();
        let after = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| same(a, b)).count();
        let mut starts = (before.saturating_sub(CONTEXT)..=before).filter(|&start| {
            // A name after a dot is another thing than that name alone.
            start == 0 || old[start - 1] != "."
        });
        starts.any(|start| {
            (after.saturating_sub(CONTEXT)..=after).any(|end| {
                let (Some(old), Some(new)) = (old.get(start..old.len() - end), new.get(start..new.len() - end)) else {
                    return false;
                };
                self.0.iter().any(|[from, to]| {
                    matches((from, 0), old, &mut Vec::new(), &|bound| matches((to, 0), new, bound, &|_| true))
                })
            })
        })
    }
}

fn tokens(code: &str) -> Vec<&str> {
    let mut found: Vec<_> = TOKEN.find_iter(code).map(|token| token.as_str()).collect();
    found.dedup_by(|next, comma| {
        let is_trailing = *comma == "," && matches!(*next, "]" | "}");
        is_trailing.then(|| *comma = *next).is_some()
    });
    found
}

/// Either kind of quotes will do.
fn same(a: &str, b: &str) -> bool {
    let text = |token: &'_ str| (token.len() > 1 && token.starts_with(['"', '\''])).then(|| 1..token.len() - 1);
    a == b || text(a).zip(text(b)).is_some_and(|(inner, other)| a[inner] == b[other])
}

/// Whether `code` fits `pattern`, from `at` on, in some way that also satisfies `then`.
fn matches<'a>(
    (pattern, at): (Tokens<'a>, usize),
    code: Tokens<'a>,
    bound: &mut Bindings<'a>,
    then: &dyn Fn(&mut Bindings<'a>) -> bool,
) -> bool {
    let Some(&first) = pattern.get(at) else { return code.is_empty() && then(bound) };
    let known = match first.starts_with('$') {
        true => bound.iter().find(|(name, _)| *name == first).map(|&(_, code)| code),
        false => Some(&pattern[at..=at]),
    };
    if let Some(known) = known {
        let fits = code.len() >= known.len() && known.iter().zip(code).all(|(a, b)| same(a, b));
        return fits && matches((pattern, at + 1), &code[known.len()..], bound, then);
    }
    let neighbours = [at.checked_sub(1), Some(at + 1)].map(|index| index.and_then(|index| pattern.get(index)).copied());
    extents(code, neighbours).any(|end| {
        bound.push((first, &code[..end]));
        let fits = matches((pattern, at + 1), &code[end..], bound, then);
        bound.pop();
        fits
    })
}

/// How much of `code` a `$a` between these neighbours could stand for.
fn extents<'a>(code: Tokens<'a>, neighbours: [Option<&str>; 2]) -> impl Iterator<Item = usize> + use<'a> {
    let [before, after] = neighbours.map(|token| token.unwrap_or_default());
    let is_item = (nesting(before) > 0 || matches!(before, "," | "|")) && (nesting(after) < 0 || after == ",");
    let is_all = nesting(before) > 0 && nesting(after) < 0;
    let depths = code.iter().enumerate().scan(0, move |depth, (at, &token)| {
        let continues = at == 0 || token == "." || code[at - 1] == "." || nesting(token) > 0;
        let is_within = *depth > 0 || is_all || if is_item { token != "," } else { continues };
        *depth += nesting(token);
        (is_within && *depth >= 0).then_some((at + 1, *depth))
    });
    depths.filter_map(|(end, depth)| (depth == 0).then_some(end))
}

fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}
