//! Reads Rust into a skeleton.

mod expressions;
mod items;
mod tokens;

use std::ops::Range;

use super::builder::Builder;
use super::{Skeleton, Spot, Value};
use crate::analysis::Unreadable;
use crate::language::Language;
use crate::placement::SWITCH;
use crate::rust::with_tree;

pub(super) fn read(bytes: &[u8]) -> Result<Skeleton, Unreadable> {
    let source = Language::Rust.decode(bytes).ok_or(Unreadable::Encoding)?;
    let builder = with_tree(&source, |file, _| {
        let mut reader = Reader { out: Builder::new(&source), block: 0..source.text.len(), constant: false };
        reader.out.definitions[0].test = file.attrs.iter().any(items::is_for_tests);
        file.items.iter().for_each(|item| reader.item(item));
        reader.out
    })?;
    Ok(builder.finish(source))
}

struct Reader {
    out: Builder,
    /// The innermost block or module.
    block: Range<usize>,
    /// Whether the code may run at compile time, where nothing can be reported.
    constant: bool,
}

impl Reader {
    fn inside<T>(&mut self, definition: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.out.owner, definition);
        let result = read(self);
        self.out.owner = outer;
        result
    }

    /// Mentions each step of a path, from `start`.
    fn path<'a>(&mut self, start: Option<Value>, names: impl Iterator<Item = &'a syn::Ident>) -> Value {
        let step = |base: Option<Value>, ident: &syn::Ident| {
            let at = place(ident).start;
            Some(self.out.mention(extend(base, ident), at))
        };
        names.fold(start, step).unwrap_or_default()
    }

    /// Before a block's statements, or around an expression. The mark shows that the code was compiled.
    fn spot(&self, range: Range<usize>) -> Option<Spot> {
        let report = format!("diffmut_runtime::at({SWITCH}, option_env!(\"DIFFMUT_MARK_{SWITCH}\")); ");
        let (before, after) = if range.is_empty() { (report, "") } else { (format!("{{ {report}"), " }") };
        (!self.constant).then(|| Spot::new(range, before, after))
    }
}

fn name(ident: &syn::Ident) -> String {
    syn::ext::IdentExt::unraw(ident).to_string()
}

fn place(ident: &syn::Ident) -> Range<usize> {
    ident.span().byte_range()
}

fn extend(base: Option<Value>, ident: &syn::Ident) -> Value {
    match base {
        Some(base) => Value::Within(Box::new(base), name(ident)),
        None => Value::Name(name(ident), place(ident).start),
    }
}
