//! Which lines count as changed, how they are accounted for, and how mutants are named and waived.

use diffmut_mutators::{Account, FileChange, Language, Unreadable, analyse};

use crate::support::{change_in, described, mutated_lines};

const FEE: &str = "function fee(total) {\n  if (total >= 50) {\n    return 0;\n  }\n  return 5;\n}\n";
const TAX: &str = "const tax = (total) => total * 2;\n";

#[test]
fn layout_and_types_are_no_change() {
    for (old, new) in [
        ("x = g(a, 'b');", "x = g(\n  a, // why\n  \"b\",\n)"),
        ("x = a + b * 1.50", "x = (a + (b * 1.5));"),
        ("x = 'it\\'s'", "x = `it's`"),
        ("var x = { 'a': a, b: 0XFF }", "export const x = { a, 'b': 0xff }"),
        ("if (a) g(1); else h(new A)", "if (a) {\n  g(1);\n} else {\n  h(new A());\n}"),
        ("g(a => a + 1)", "g((a: number): number => a + 1)"),
        ("x = g(a && b.c, 1)", "x = g<T>(a! && (b as B)!.c, 1 satisfies 1)"),
        (
            "class A { b = 1; c(d = 2) {} }",
            "class A<T> implements I { private readonly b?: T = 1\n c(d: T = 2): void {} }",
        ),
        ("x = <p a='b'>c {d + 1} e</p>", "x = (\n  <p a=\"b\">\n    c{\" \"}\n    {d + 1} e\n  </p>\n)"),
        (TAX, "function tax(total) {\n  return total * 2\n}"),
        (FEE, &format!("\u{feff}{}", FEE.replace('\n', "\r\n"))),
        (&format!("const A = 1\n{FEE}{TAX}const B = 2\n"), &format!("const B = 2\n{TAX}{FEE}const A = 1\n")),
        (FEE, &FEE.replace("fee", "charge")),
        ("const add = (a) => (b) => a + b", "const sum = (a) => (b) => a + b"),
    ] {
        assert_eq!(described(&change_in("m.tsx", old, new)), Vec::<String>::new(), "{new}");
    }
}

#[test]
fn meaning_is_a_change_however_little_text_moves() {
    for (old, new, lines) in [
        ("x = (a + b) * c", "x = a + b * c", vec![1]),
        ("x = [a]", "x = [, a]", vec![1]),
        ("x = (a?.b).c", "x = a?.b.c", vec![1]),
        ("x = a.b", "x = a?.b", vec![1]),
        ("x = `${a} b`", "x = `${a}b`", vec![1]),
        ("if (a) {\n  g()\n  h()\n}", "if (a) {\n  g()\n}\nh()", vec![4]),
        ("g(1, () => {\n  h(2)\n  h(3)\n}, 4)", "g(1, () => {\n  h(2)\n  h(5)\n}, 4)", vec![3]),
        ("x = {\n  a: 1,\n  c: 3,\n}", "x = {\n  a: 1,\n  b() { g() },\n  c: 3,\n}", vec![3]),
    ] {
        assert_eq!(mutated_lines(&change_in("m.js", old, new)), lines, "{new}");
    }
}

#[test]
fn functions_go_by_the_names_that_they_are_bound_to() {
    for (code, name) in [
        ("export const a = async () => g(1)", "a"),
        ("export default function () { g(1) }", "default"),
        ("class A { b = () => g(1) }", "A.b"),
        ("const a = { b() { g(1) } }", "a.b"),
        ("A.prototype.b = function () { g(1) }", "A.b"),
        ("const A = memo(() => { g(1) })", "A"),
        ("app.get('/a', () => { g(1) })", "app.get(/a)"),
        ("(function () { function a() { b.map(() => { g(1) }) } })()", "a"),
    ] {
        let analysis = change_in("m.js", "", code);
        let function = analysis.mutants.iter().find(|mutant| mutant.replacement == "2").unwrap().function.clone();
        assert_eq!(function, Some((name.to_owned(), 1)), "{code}");
    }
}

#[test]
fn an_emptied_body_belongs_to_its_function_though_it_starts_with_another() {
    let analysis = change_in("m.js", "", "function a() {\n  const b = () => 1\n  g(b)\n}\n");
    let body = analysis.mutants.iter().find(|mutant| mutant.operator.name() == "empty-body").unwrap();
    assert_eq!(body.function, Some(("a".to_owned(), 1)));
}

#[test]
fn every_changed_line_is_accounted_for() {
    let new = "import a from 'a'\n// Why.\nfunction b() {\n  g(() => {\n    console.log(1)\n  }, 2)\n}\n";
    let analysis = change_in("m.js", "", new);
    let accounts: Vec<_> = analysis.lines.iter().map(|run| (run.first, run.account, &*run.reason)).collect();
    let expected = [
        (1, Account::Suppressed, "import"),
        (2, Account::Inert, "no code"),
        (3, Account::Inert, "no operator applies"),
        (4, Account::Mutated, ""),
        (7, Account::Inert, "no code"),
    ];
    assert_eq!(accounts, expected);
}

#[test]
fn waivers_come_in_both_kinds_of_comment() {
    for (code, live) in [
        ("g(1) // diffmut: ignore it only warms up\ng(2)", vec![2]),
        ("/* diffmut: ignore it only warms up */\ng(\n  1)\ng(2)", vec![4]),
        ("h(() => {\n  // diffmut: ignore it only warms up\n  g(\n    1)\n}, 2)", vec![1, 5]),
        ("if (a) {\n  g(1)\n} // diffmut: ignore[nonsense] why", vec![1, 2]),
        ("x = <p>\n  {/* diffmut: ignore it is a hint */}\n  {g(1)}\n</p>", vec![1]),
    ] {
        let analysis = change_in("m.js", "", code);
        assert_eq!((mutated_lines(&analysis), analysis.waivers.len()), (live, 1), "{code}");
    }
}

#[test]
fn deep_code_is_read_up_to_the_limit_and_refused_past_it() {
    let ladder = |steps: usize| "if (a) g()\nelse ".repeat(steps) + "g()";
    let sum = |last: &str| format!("x = {}\n{last}", "a + ".repeat(480));
    assert_eq!(mutated_lines(&change_in("m.js", &sum("1"), &sum("2"))), [1, 2]);
    assert_eq!(mutated_lines(&change_in("m.js", &ladder(240), &(ladder(240) + "(1)"))), [241]);
    let deep = ladder(300);
    let file = FileChange { path: "m.js", language: Language::JavaScript, old: None, new: Some(deep.as_bytes()) };
    assert_eq!(analyse(&[file]).remove(0).unwrap().err(), Some(Unreadable::TooDeep { limit: 500 }));
}

#[test]
fn a_syntax_error_names_its_line() {
    for (path, code) in [("m.ts", "a()\nif (b {\n"), ("m.js", "a()\nlet b: number = 1\n")] {
        let file = FileChange { path, language: Language::of(path), old: None, new: Some(code.as_bytes()) };
        assert_eq!(analyse(&[file]).remove(0).unwrap().err(), Some(Unreadable::Syntax { line: 2 }), "{code}");
    }
}
