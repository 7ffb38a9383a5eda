//! Which edits go back to their old text, and which guards come back.

use diffmut_mutators::Analysis;

use crate::assert_has;
use crate::support::{change_in, described};

pub const EDITS: &[(&str, &str, &str)] = &[
    ("x = /a+/", "x = /a*/", "undo-edit: /a*/ => /a+/"),
    ("x = `a${b}`", "x = `c${b}`", "undo-edit: `c${b}` => `a${b}`"),
    ("x = a.floor()", "x = a.round()", "undo-edit: a.round() => a.floor()"),
    ("const y = g(a.instant);", "const y = g(a.adjusted());", "undo-edit: a.adjusted() => a.instant"),
    ("x = a", "x = a.trim()", "undo-edit: a.trim() => a"),
    ("x = a", "x = b", "undo-edit: b => a"),
    ("if (a && b) g()", "if (a) g()", "undo-edit: a => a && b"),
    ("g(a)", "const c = a.trim()\ng(c)", "undo-edit: c => a"),
    ("g('a' + b)", "const c = h()\ng('a' + c(b))", "undo-edit: c(b) => b"),
    ("g(a)", "a = a.trim()\ng(a)", "drop-statement: a = a.trim() => {}"),
    ("g(a)", "a.b = x\ng(a)", "drop-statement: a.b = x => {}"),
    ("x = a - b", "x = b - a", "undo-edit: b - a => a - b"),
    ("x = x ? a : b", "x = x ? b : a", "undo-edit: x ? b : a => x ? a : b"),
    ("x = !a in b", "x = !(a in b)", "undo-edit: !(a in b) => !a in b"),
    ("x = a.b", "x = a.c", "undo-edit: a.c => a.b"),
    ("x = a?.b('c').d", "x = a?.b('d').d", "undo-edit: 'd' => 'c'"),
    ("x = a?.b().c()", "x = a?.d().c()", "undo-edit: a?.d() => a?.b()"),
    ("x = a || 5", "x = a ?? 5", "undo-edit: a ?? 5 => a || 5"),
    ("x = new Map(a)", "x = new WeakMap(a)", "undo-edit: new WeakMap(a) => new Map(a)"),
    ("g(a, b)", "g(b, a)", "undo-edit: g(b, a) => g(a, b)"),
    ("g(a)", "g(a, b)", "undo-edit: g(a, b) => g(a)"),
    ("g(a, b, () => { g(1) })", "g(a, () => { g(1) })", "undo-edit: g(a, () => { g(1) }) => g(a, b, () => { g(1) })"),
    ("g(() => { g(1) }, 'a')", "g(() => { g(1) }, 'b')", "undo-edit: 'b' => 'a'"),
    ("g(a)", "g(a, b, x)", "undo-edit: g(a, b, x) => g(a)"),
    ("switch (a) {}", "switch (b) {}", "undo-edit: b => a"),
    ("x = ['a']", "x = ['a', 'b',]", "undo-edit: ['a', 'b',] => ['a',]"),
    ("x = { a }", "x = { a, b: 'c' }", "undo-edit: { a, b: 'c' } => { a }"),
    ("g({ a })", "g({ a: b })", "undo-edit: { a: b } => {a}"),
    ("function h(c = 'a') {}", "function h(d, c = 'b') {}", "undo-edit: 'b' => 'a'"),
    ("class C extends Map {}", "class C extends Set {}", "undo-edit: Set => Map"),
    ("switch (a) { case 'a': g() }", "switch (a) { case 'b': g() }", "undo-edit: 'b' => 'a'"),
    ("if (b) g(); else if (a === 'a') g()", "if (b) g(); else if (a === 'b') g()", "undo-edit: 'b' => 'a'"),
    ("x = <a b=\"c\" />", "x = <a b=\"d\" />", "undo-edit: <a b=\"d\" /> => <a b=\"c\" />"),
    ("x = <p>\n<a />\n</p>", "x = <p>\n<a b={b} />\n</p>", "undo-edit: <a b={b} /> => <a  />"),
    ("if (!a) {\n  throw b // why\n}\ng(a)", "g(a)", "restore-guard: g(a) => if (!a) {   throw b;   }\ng(a)"),
    ("g(a)\nif (a) throw b", "g(a)", "restore-guard: g(a) => g(a)\nif (a) throw b;"),
    (
        "for (a of [b]) { if (a) continue; g(a) }",
        "for (a of [b]) g(a)",
        "restore-guard: g(a) => { if (a) continue; g(a) }",
    ),
    (
        "checkAccess(a)\ng(checkAccess)",
        "g(checkAccess)",
        "restore-guard: g(checkAccess) => checkAccess(a);\ng(checkAccess)",
    ),
    ("if (a) { throw b }\ng()", "if (a) { return }\ng()", "restore-guard: return => throw b;"),
    (
        "const h = () => { if (a) throw b; return a }",
        "const h = () => a",
        "restore-guard: a => { if (a) throw b; return (a); }",
    ),
];

pub fn edit(old: &str, new: &str) -> Analysis {
    let file = |code| format!("function f(a, b, x) {{\n{code}\n}}\n");
    change_in("m.jsx", &file(old), &file(new))
}

#[test]
fn an_edit_that_no_other_operator_tests_is_undone() {
    for (old, new, expected) in EDITS {
        assert_has(&described(&edit(old, new)), expected);
    }
}

#[test]
fn a_guard_comes_back_to_a_route_and_a_method() {
    let route = |guard| format!("app.get('/a', (req, res) => {{\n{guard}  res.send(1)\n}})\n");
    let found = described(&change_in("m.js", &route("  if (!req.user) return res.end()\n"), &route("")));
    assert_eq!(found, ["restore-guard: res.send(1) => if (!req.user) return res.end();\n  res.send(1)"]);
    let method = |guard| format!("import {{ Roles }} from 'a'\nclass A {{\n{guard}  b() {{}}\n}}\n");
    let found = described(&change_in("m.ts", &method("  @Roles('admin')\n"), &method("")));
    assert_eq!(found, ["restore-guard: b => @Roles('admin') b"]);
}

#[test]
fn a_respelling_or_text_that_cannot_return_is_not_undone() {
    for (old, new) in [
        ("g('a ' + b + '!')", "g(`a ${b}!`)"),
        ("g(a == b)", "g(a === b)"),
        ("g(a === b)", "g(b === a)"),
        ("if (a || b) g()", "if (b || a) g()"),
        ("x = a && (b && x)", "x = a && b && x"),
        ("g(a && a.b)", "g(a?.b)"),
        ("g(a.b || [])", "g(a.b ?? [])"),
        ("g(a['b'])", "g(a.b)"),
        ("x = a.substr(1)", "x = a.slice(1)"),
        ("x = parseInt(a)", "x = Number.parseInt(a)"),
        ("x = parseInt(a)", "x = parseInt(a, 10)"),
        ("g(Object.assign({}, a))", "g({ ...a })"),
        ("g(function (c) { return c })", "g((c) => c)"),
        ("g(a.b)", "const c = a.b\ng(c)"),
        ("g(typeof a === 'undefined')", "g(a === undefined)"),
        ("x = null", "x = undefined"),
        ("g(gone)", "g(a)"),
        ("g((c) => h(c))\ng((c) => c)", "g((d) => h(d))\ng((c) => c)"),
        ("class C { #a; h() { g(this.#a) } }", "class C { h() { g(this.b) } }"),
        ("async function h() { g(await a) }", "function h() { g(b) }"),
    ] {
        let found = described(&edit(old, new));
        assert!(found.iter().all(|mutant| !mutant.starts_with("undo")), "{new}: {found:#?}");
    }
}
