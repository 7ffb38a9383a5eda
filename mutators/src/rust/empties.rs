//! `return-none`: a result, an annotated variable or a new function's body becomes its type's empty value.

use syn::{Block, Expr, GenericArgument, PathArguments, ReturnType, Signature, Stmt, Type};

use super::walk::Walk;
use super::{names, span};
use crate::operator::Operator;
use crate::placement::{SWITCH, Wrap, contains};

const DEFAULT: &str = "Default::default()";
const PANIC: &str = "panic!()";
const INTEGERS: &[&str] = &["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
const DEFAULTED: &[&str] = &[
    "String", "Vec", "VecDeque", "HashMap", "HashSet", "BTreeMap", "BTreeSet", "Cow", "PathBuf", "OsString",
    "Duration", "char",
];
const ALREADY_EMPTY: &[&str] = &["String::new()", "Vec::new()", "vec![]", "\"\"", "&[]", "Self::default()", DEFAULT];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Empty {
    Unit,
    Bool,
    Value(String),
    /// An `impl Iterator`, whose type must stay the same.
    Iterator,
    /// No value is known. A panic still shows whether any test gets this far.
    Unknown,
}

/// The expressions that give this one its value.
pub(super) fn results(expression: &Expr) -> Vec<&Expr> {
    match expression {
        Expr::If(branch) => match &branch.else_branch {
            Some((_, other)) => [block_results(&branch.then_branch), results(other)].concat(),
            None => Vec::new(),
        },
        Expr::Match(choice) => choice.arms.iter().flat_map(|arm| results(&arm.body)).collect(),
        Expr::Block(syn::ExprBlock { block, .. }) | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => block_results(block),
        Expr::Return(_) | Expr::Break(_) | Expr::Continue(_) | Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => {
            Vec::new()
        }
        other => vec![other],
    }
}

fn gives_up(code: &str) -> bool {
    ["unreachable!", "todo!", "unimplemented!", "panic!", "#"].iter().any(|start| code.starts_with(start))
}

fn block_results(block: &Block) -> Vec<&Expr> {
    if let Some(Stmt::Expr(last, None)) = block.stmts.last() { results(last) } else { Vec::new() }
}

impl Walk<'_> {
    pub(super) fn empty_result(&self, signature: &Signature) -> Option<Empty> {
        let ReturnType::Type(_, returned) = &signature.output else { return Some(Empty::Unit) };
        // `default` would call itself.
        let known = self.empty(returned).filter(|_| signature.ident != "default");
        known.or((!matches!(**returned, Type::Never(_))).then_some(Empty::Unknown))
    }

    /// `None` where the type is not known to have an empty value.
    fn empty(&self, wanted: &Type) -> Option<Empty> {
        let value = |text: &str| Some(Empty::Value(text.to_owned()));
        let last = match wanted {
            Type::Tuple(tuple) if tuple.elems.is_empty() => return Some(Empty::Unit),
            Type::Tuple(tuple) => {
                let parts: Option<Vec<_>> = tuple.elems.iter().map(|part| self.spelled(part)).collect();
                return value(&format!("({}{})", parts?.join(", "), if tuple.elems.len() == 1 { "," } else { "" }));
            }
            Type::Reference(reference) if reference.mutability.is_none() => match &*reference.elem {
                Type::Slice(_) => return value("&[]"),
                inner => return value("\"\"").filter(|_| names(inner) == ["str"]),
            },
            Type::ImplTrait(bounds) => {
                let iterates = names(bounds).get(1).is_some_and(|name| name == "Iterator");
                return (iterates && !self.text(bounds).contains("SizeIterator")).then_some(Empty::Iterator);
            }
            Type::Path(path) => path.path.segments.last()?,
            _ => return None,
        };
        let first_argument = match &last.arguments {
            PathArguments::AngleBracketed(arguments) => arguments
                .args
                .iter()
                .find_map(|argument| if let GenericArgument::Type(inner) = argument { Some(inner) } else { None }),
            _ => None,
        };
        match last.ident.to_string().as_str() {
            "bool" => Some(Empty::Bool),
            "Option" => value("None"),
            "Result" => {
                value(&format!("Ok({})", first_argument.map_or(Some("()".into()), |inner| self.spelled(inner))?))
            }
            "Self" => self.empty(self.own_type.as_ref().filter(|own| names(own) != ["Self"])?),
            "f32" | "f64" => value("0.0"),
            name if INTEGERS.contains(&name) => value("0"),
            name if self.facts.types.contains(name) => value(DEFAULT).filter(|_| self.facts.defaults.contains(name)),
            name => value(DEFAULT).filter(|_| DEFAULTED.contains(&name)),
        }
    }

    fn spelled(&self, wanted: &Type) -> Option<String> {
        match self.empty(wanted)? {
            Empty::Unit => Some("()".into()),
            Empty::Bool => Some("false".into()),
            Empty::Value(text) => Some(text),
            Empty::Iterator | Empty::Unknown => None,
        }
    }

    pub(super) fn results_of_block(&mut self, body: &Block) {
        if let Some(Stmt::Expr(last, None)) = body.stmts.last() {
            self.results_of(last);
        }
    }

    pub(super) fn results_of(&mut self, expression: &Expr) {
        self.undoable.values.extend(results(expression).into_iter().map(span));
        match self.frame.empty.clone() {
            Some(Empty::Unit) => self.drop_unit_results(expression),
            Some(Empty::Iterator) => {
                let (range, text) = (span(expression), self.text(expression));
                let pieces = vec![Wrap::around(
                    range.clone(),
                    "(",
                    format!(").take(if {SWITCH} {{ 0 }} else {{ usize::MAX }})"),
                )];
                self.splice(Operator::EmptyReturn, range, format!("({text}).take(0)"), pieces);
            }
            Some(empty) => {
                results(expression).into_iter().for_each(|result| self.emptied(Operator::EmptyReturn, result, &empty))
            }
            None => {}
        }
    }

    pub(super) fn empty_value(&mut self, annotation: &Type, value: &Expr) {
        if let Some(empty) = self.empty(annotation).filter(|_| !self.text(annotation).contains('_')) {
            self.emptied(Operator::EmptyValue, value, &empty);
        }
    }

    fn emptied(&mut self, operator: Operator, value: &Expr, empty: &Empty) {
        let text = self.text(value);
        let replacements = match empty {
            _ if gives_up(text) || ALREADY_EMPTY.contains(&text) => vec![],
            // The operator for constants flips a literal.
            Empty::Bool if !matches!(value, Expr::Lit(_)) => vec!["false", "true"],
            Empty::Value(empty) if empty != text => vec![empty.as_str()],
            Empty::Unknown => vec![PANIC],
            _ => vec![],
        };
        for empty in replacements {
            let range = span(value);
            let kept = format!("if true {{ {empty} }} else {{ {text} }}");
            let replacement = if empty == PANIC || self.guides_inference(value) { kept } else { empty.to_owned() };
            let pieces = vec![Wrap::around(range.clone(), format!("(if {SWITCH} {{ {empty} }} else {{ "), " })")];
            let gap = if self.source.text[..range.start].ends_with("return") { " " } else { "" };
            self.splice(operator, range, format!("{gap}{replacement}"), pieces);
        }
    }

    /// An arm, or the `else` of an `if let`, to which no other operator applies must still be reached.
    pub(super) fn bare_branches(&mut self, choice: &Expr) {
        let branches = match choice {
            Expr::Match(choice) => choice.arms.iter().map(|arm| (span(&arm.pat).start, &*arm.body)).collect(),
            Expr::If(syn::ExprIf { cond, else_branch: Some((keyword, other)), .. })
                if matches!((&**cond, &**other), (Expr::Let(_), Expr::Block(_))) =>
            {
                vec![(span(keyword).start, &**other)]
            }
            _ => Vec::new(),
        };
        for (start, body) in branches {
            let (range, text) = (span(body), self.text(body));
            let (whole, code) =
                (start..range.end, text.trim_matches(|it: char| it.is_whitespace() || "{}();".contains(it)));
            if code.is_empty() || gives_up(code) || self.found.iter().rev().any(|other| contains(&whole, &other.focus))
            {
                continue;
            }
            let pieces = vec![Wrap::around(range.clone(), format!("{{ if {SWITCH} {{ {PANIC} }} "), " }")];
            self.splice(Operator::EmptyValue, range, format!("{{ if true {{ {PANIC} }} {text} }}"), pieces).focus =
                whole;
        }
    }

    pub(super) fn empty_body(&mut self, body: &Block) {
        let (Some(first), Some(last)) = (body.stmts.first(), body.stmts.last()) else { return };
        let value = match &self.frame.empty {
            // The operators for a lone result already empty it.
            _ if body.stmts.len() == 1 && block_results(body).len() == 1 => return,
            Some(Empty::Unit) => "()".to_owned(),
            Some(Empty::Bool) => "false".to_owned(),
            Some(Empty::Value(text)) => text.clone(),
            Some(Empty::Iterator | Empty::Unknown) | None => return,
        };
        let range = span(first).start..span(last).end;
        let pieces = vec![Wrap::at(range.start, format!("if {SWITCH} {{ return {value}; }} "))];
        self.splice(Operator::EmptyBody, range, value, pieces);
    }
}
