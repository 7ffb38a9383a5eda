//! What Rust's operators propose, and what counts as a change to Rust.

mod support;

use diffmut_mutators::{Analysis, FileChange, Language, Unreadable, analyse};
use support::{described, mutated_lines};

fn attempt(old: &str, new: &str) -> Result<Analysis, Unreadable> {
    analyse(&[FileChange {
        path: "m.rs",
        language: Language::Rust,
        old: Some(old.as_bytes()),
        new: Some(new.as_bytes()),
    }])
    .remove(0)
    .unwrap()
}

fn change(old: &str, new: &str) -> Analysis {
    attempt(old, new).unwrap()
}

#[test]
fn each_construct_gets_its_mutant() {
    for (old, new, expected) in [
        ("", "fn f() { g(a as u8 >= b); }", "comparison: a as u8 >= b => (a as u8) < b"),
        (
            "fn is(c: char) -> bool { c.is_ascii_alphabetic() }\nfn f() { g(is(a)); }",
            "fn f() { if a.is_alphabetic() { g(b); } }",
            "undo-edit: a.is_alphabetic() => a.is_ascii_alphabetic()",
        ),
        ("", "fn f() { match a { A => b = c, B => g() } h(); }", "drop-statement: b = c => {}"),
        ("", "fn f() { if a { g() } else { b.push(c) } h(); }", "drop-statement: b.push(c) => {}"),
        ("", "fn f() { for a in b { match a { A => g(), B => h() } } }", "drop-statement: h() => {}"),
        ("", "fn f() { let a = match b { A => C, B => D }; }", "empty-value: D => { if true { panic!() } D }"),
        (
            "",
            "fn f() { let a = if let A = b { C } else { D }; }",
            "empty-value: { D } => { if true { panic!() } { D } }",
        ),
        ("fn f(a: u8, b: u8) -> u8 { 2 * a }", "fn f(a: u8, b: u8) -> u8 { 2 * b }", "undo-edit: 2 * b => 2 * a"),
        (
            "fn f(a: u8, b: u8) { for _ in 0..a {} }",
            "fn f(a: u8, b: u8) { for _ in 0..b {} }",
            "undo-edit: 0..b => 0..a",
        ),
        ("fn f() { c = a.len() - b; }", "fn f() { c = b - a.len(); }", "undo-edit: b - a.len() => a.len() - b"),
        ("fn f() -> P { (a, b) }", "fn f() -> P { (b, a) }", "undo-edit: (b, a) => (a, b)"),
        ("fn f() { g(a); }", "fn f() { g(escape(a)); }", "undo-edit: g(escape(a)) => g(a)"),
        (
            "fn f(c: C) { if a && b == 1 || c {} }",
            "fn f(c: C) { if a && b == 1 {} }",
            "undo-edit: a && b == 1 => a && b == 1 || c",
        ),
        ("fn f() -> u8 { a.min(2) }", "fn f() -> u8 { a }", "undo-edit: a => a.min(2)"),
        ("", "fn f() { let a = a.trim(); }", "drop-statement: a.trim() => a"),
        ("fn f() { g(a, b); }", "fn f() { g(b, a); }", "undo-edit: g(b, a) => g(a, b)"),
        (
            "fn f() { let a = b.len(); }",
            "fn f() { let a = b.chars().count(); }",
            "undo-edit: b.chars().count() => b.len()",
        ),
        ("fn f() { g(vec![a]); }", "fn f() { g(vec![a, b]); }", "undo-edit: vec![a, b] => vec![a]"),
        ("const A: B = &[C, D,]; struct D;", "const A: B = &[C,]; struct D;", "undo-edit:  =>  D "),
        (
            "fn f(b: B) { g(matches!(a, A | B)); }",
            "fn f(b: B) { g(matches!(a, A)); }",
            "undo-edit: g(matches!(a, A)) => g(matches!(a, A | B))",
        ),
        ("", "fn f() { g(&a[1..n]); }", "boundary: n => n + 1"),
        ("", "fn f() { g(-128i8); }", "number: -128i8 => -129i8"),
        ("", "fn f() { g(a || b); }", "drop-operand: a || b => b"),
        ("", "fn f() { println!(\"{}\", a % b); }", "arithmetic: a % b => a / b"),
        ("", "fn f() { match a { 1 => g(), _ => h() } }", "never-taken: 1 => 1 if false"),
        ("", "fn f() { if let A = g() { h() } }", "never-taken: A = g() => (A, true) = (g(), false)"),
        ("", "fn f() { let A = g() else { return }; }", "always-taken: A = g() => (A, true) = (g(), false)"),
        ("", "fn f() -> Result<Option<u8>, E> { Ok(g()?) }", "empty-return: Ok(g()?) => Ok(None)"),
        ("", "fn f() -> Result<u8, E> { Ok(g()?) }", "drop-handler: ? => .ok().unwrap()"),
        (
            "",
            "#[derive(Default)] struct S; impl S { fn f() -> Self { g() } }",
            "empty-return: g() => Default::default()",
        ),
        ("", "fn f() -> impl Iterator<Item = u8> { g() }", "empty-return: g() => (g()).take(0)"),
        ("", "fn f() { let mut v = Vec::new(); v.push(a); }", "drop-statement: v.push(a) => if false { v.push(a); }"),
        ("", "macro_rules! m { ($a:expr) => { $a == B }; }", "comparison: == => !="),
        ("", "fn f() -> Other { g() }", "empty-return: g() => if true { panic!() } else { g() }"),
        ("#[serde(tag = \"a\")] struct S;", "#[serde(tag = \"b\")] struct S;", "undo-edit: \"b\" => \"a\""),
        ("", "enum E { A = 1 << 2 }", "arithmetic: 1 << 2 => 1 >> 2"),
        ("fn f() { g(\"a\"); }", "fn f() { g(\"b\"); }", "undo-edit: \"b\" => \"a\""),
        ("fn f() { g(a.len()); }", "fn f() { g(a.trim().len()); }", "undo-edit: a.trim().len() => a.len()"),
        (
            "fn f(a: u8) {\n    if a > 1 {\n        return;\n    }\n    g(a);\n}\nfn h() { if B { return; } }",
            "fn f(a: u8) {\n    g(a);\n}\nfn h() { if B { return; } }",
            "restore-guard: g(a); => if a > 1 { return ; } g(a);",
        ),
    ] {
        let found = described(&change(old, new));
        assert!(found.iter().any(|mutant| mutant == expected), "no `{expected}` in {found:#?}");
    }
}

#[test]
fn noise_and_test_code_get_none() {
    for code in [
        "fn f() { if a > 1 { log::warn!(\"{}\", a + 1); } }",
        "fn f() { debug_assert!(a > 1); }",
        "#[test] fn f() { g(1); }",
        "#[cfg(test)] mod tests { fn f() -> u8 { 1 } }",
        "struct S([u8; 1 + 2]); type T = S<3>;",
    ] {
        assert_eq!(described(&change("", code)), Vec::<String>::new(), "{code}");
    }
    assert!(!described(&change("", "#[cfg(not(test))] fn f() { login(1); }")).is_empty());
}

#[test]
fn an_edit_that_cannot_show_is_not_undone() {
    for (old, new) in [
        ("fn f(a: u8) -> u8 { a }\nfn g(a: u8, b: u8) {}", "fn f(b: u8) -> u8 { b }\nfn g(a: u8, b: u8) {}"),
        ("fn f() { g(&mut a); }", "fn f(mut b: B) { g(a); }"),
        ("fn f() { if a > 1 && b { g(); } }", "fn f() { if a > 1 { if b { g(); } } }"),
        ("fn f() { g(a); }", "fn f() { g(Box::new(a)); }"),
        ("fn f() { let b = a.c; }", "fn f() { let b = a.c.clone(); }"),
        ("fn f() -> u8 { a + b }", "fn f() -> u8 { b + a }"),
        ("fn f() -> S { S { a, b } }", "fn f() -> S { S { b, a } }"),
    ] {
        let found = described(&change(old, new));
        assert!(found.iter().all(|mutant| !mutant.starts_with("undo")), "{new}: {found:?}");
    }
}

#[test]
fn layout_documentation_and_moves_are_no_change() {
    let (first, second) = ("fn f(a: u8) -> u8 { g(a, 1) }\n", "impl S { fn h() { k(2); } }\n");
    let reformatted = "/// Doc.\nfn f(\n    a: u8,\n) -> u8 {\n    // Why.\n    g(\n        a,\n        1,\n    )\n}\n";
    assert_eq!(described(&change(&[first, second].concat(), &[second, reformatted].concat())), Vec::<String>::new());
    let (inside, outside) = ("fn f() {\n if a {\n g();\n h();\n }\n}", "fn f() {\n if a {\n g();\n }\n h();\n}");
    assert_eq!(mutated_lines(&change(inside, outside)), [5]);
}

#[test]
fn a_waiver_is_a_comment_and_no_string() {
    assert_eq!(described(&change("", "fn f() {\n    g(1); // diffmut: ignore agreed\n}")), Vec::<String>::new());
    assert!(!described(&change("", "fn f() {\n    g(\"// diffmut: ignore agreed\");\n}")).is_empty());
}

#[test]
fn what_cannot_be_read_says_why() {
    assert_eq!(attempt("", "fn f() {}\nfn g( {}\n").err(), Some(Unreadable::Syntax { line: 2 }));
    assert_eq!(attempt("", "fn f() {}\nfn g() { 1 + }\n").err(), Some(Unreadable::Syntax { line: 2 }));
    let deep = format!("const A: u8 = {}1{};", "(".repeat(50_000), ")".repeat(50_000));
    assert_eq!(attempt("", &deep).err(), Some(Unreadable::TooDeep { limit: 500 }));
}
