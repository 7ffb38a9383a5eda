#![allow(dead_code, reason = "each test program uses its own share")]

use diffmut_mutators::{Analysis, FileChange, Language, analyse};

pub fn change(old: &str, new: &str) -> Analysis {
    change_in("m.py", old, new)
}

pub fn change_in(path: &str, old: &str, new: &str) -> Analysis {
    let file = FileChange { path, language: Language::of(path), old: Some(old.as_bytes()), new: Some(new.as_bytes()) };
    analyse(&[file]).remove(0).unwrap().unwrap_or_else(|fault| panic!("{fault}:\n{new}"))
}

/// Each mutant as `operator: original => replacement`.
pub fn described(analysis: &Analysis) -> Vec<String> {
    let text = &analysis.source().text;
    let live = analysis.mutants.iter().filter(|mutant| mutant.waiver.is_none());
    live.map(|m| format!("{}: {} => {}", m.operator.name(), &text[m.range.clone()], m.replacement)).collect()
}

/// For each use of the names `a` to `e`, the change that put it in the place of the variable `traded`.
pub fn variable_trades(path: &str, code: &str) -> Vec<Analysis> {
    let old = |name: regex::Match| [&code[..name.start()], "traded", &code[name.end()..]].concat();
    regex::Regex::new(r"\b[a-e]\b").unwrap().find_iter(code).map(|name| change_in(path, &old(name), code)).collect()
}

pub fn mutated_lines(analysis: &Analysis) -> Vec<usize> {
    let mut lines: Vec<_> = analysis.mutants.iter().filter(|m| m.waiver.is_none()).map(|m| m.line).collect();
    lines.dedup();
    lines
}

/// The change that gives an existing function this body.
pub fn body(code: &str) -> Analysis {
    let indented: String = code.lines().map(|line| format!("    {line}\n")).collect();
    change("async def f(self):\n    pass\n", &format!("async def f(self):\n{indented}"))
}
