//! Which lines count as changed, how they are accounted for, and how mutants are named and waived.

mod support;

use diffmut_mutators::{Account, FileChange, Language, Unreadable, analyse};
use support::{change, described, mutated_lines};

const FEE: &str = "def fee(total):\n    if total >= 50:\n        return 0\n    return 5\n";
const TAX: &str = "def tax(total):\n    return total * 2\n";

fn file<'a>(path: &'a str, old: Option<&'a str>, new: Option<&'a [u8]>) -> FileChange<'a> {
    FileChange { path, language: Language::Python, old: old.map(str::as_bytes), new }
}

#[test]
fn layout_is_no_change() {
    for (old, new) in [
        ("x = f(a, 'b')", "x = f(\n    a,  # why\n    \"b\",\n)"),
        ("x = a + b", "x = (\n    a\n    + b\n)"),
        ("x = 'it\\'s' 'long'", "x = \"it'slong\""),
        ("x = '\\d+'", "x = r'\\d+'"),
        ("x = 1, 0XFF", "x = (1, 0xff)"),
        ("def f(a=1):\n  return a", "def f(a: int = 1) -> int:\n    '''Doc.'''\n    return a"),
        (FEE, &format!("\u{feff}{}", FEE.replace('\n', "\r\n"))),
        (&format!("A = 1\n{FEE}{TAX}B = 2\n"), &format!("B = 2\n{TAX}{FEE}A = 1\n")),
        (FEE, &FEE.replace("def fee", "def charge")),
    ] {
        assert_eq!(described(&change(old, new)), Vec::<String>::new(), "{new}");
    }
}

#[test]
fn meaning_is_a_change_however_little_text_moves() {
    for (old, new, lines) in [
        ("x = (a + b) * c", "x = a + b * c", vec![1]),
        ("x = f'{a:>3}'", "x = f'{a:>4}'", vec![1]),
        ("x = 'a'", "x = b'a'", vec![1]),
        ("x = r'\\n'", "x = '\\n'", vec![1]),
        ("x = (a)", "x = (a,)", vec![1]),
        ("def f():\n    if a:\n        g()\n        h()", "def f():\n    if a:\n        g()\n    h()", vec![4]),
        ("def f():\n    g()\n    h()\n    i()", "def f():\n    h()\n    i()\n    g()", vec![4]),
        ("x = f(\n    1,\n    2,\n)", "x = f(\n    1,\n    3,\n)", vec![1, 3]),
    ] {
        assert_eq!(mutated_lines(&change(old, new)), lines, "{new}");
    }
}

#[test]
fn a_definition_moves_between_files_for_free_but_a_copy_is_new() {
    let both = format!("{FEE}{TAX}");
    for (kept, is_free) in [(TAX, true), (both.as_str(), false)] {
        let results =
            analyse(&[file("a.py", Some(&both), Some(kept.as_bytes())), file("b.py", None, Some(FEE.as_bytes()))]);
        assert_eq!(results[1].as_ref().unwrap().as_ref().unwrap().mutants.is_empty(), is_free);
    }
}

#[test]
fn every_changed_line_has_an_account() {
    let new = "import os\n\nlog.info(1)\nx = 2  # diffmut: ignore agreed\ny = 3\npass\n";
    let accounts: Vec<_> =
        change("", new).lines.iter().map(|run| (run.first, run.account, run.reason.clone())).collect();
    let expected = [
        (1, Account::Suppressed, "import"),
        (2, Account::Inert, "no code"),
        (3, Account::Suppressed, "logging"),
        (4, Account::Waived, ""),
        (5, Account::Mutated, ""),
        (6, Account::Inert, "no operator applies"),
    ];
    assert_eq!(accounts, expected.map(|(line, account, reason)| (line, account, reason.to_owned())));
}

#[test]
fn a_waiver_covers_what_it_names_and_needs_a_reason() {
    let waived = |code: &str| {
        change("", code).mutants.iter().filter(|m| m.waiver.is_some()).map(|m| m.operator.name()).collect::<Vec<_>>()
    };
    assert_eq!(waived("x = a > 1  # diffmut: ignore[boundary] agreed"), ["boundary"]);
    assert_eq!(waived("x = a > 1  # noqa  # diffmut: ignore[flip] agreed"), ["boundary", "comparison", "number"]);
    assert_eq!(waived("# diffmut: ignore[number] agreed\nf(\n  1,\n  2)\nf(3)"), ["number", "number"]);
    for ineffective in
        ["x = 1  # diffmut: ignore", "x = 1  # diffmut: ignore[nmber] agreed", "x = '# diffmut: ignore it'"]
    {
        assert_eq!(waived(ineffective), Vec::<&str>::new(), "{ineffective}");
    }
}

#[test]
fn a_waiver_is_new_again_when_its_line_changes() {
    let old = "x = 1  # diffmut: ignore agreed\n";
    assert!(!change(old, &format!("y = 2\n{old}")).waivers[0].new);
    assert!(change(old, &old.replace('1', "2")).waivers[0].new);
}

#[test]
fn ids_are_distinct_and_outlive_edits_elsewhere() {
    let ids = |code: &str| change("", code).mutants.into_iter().map(|mutant| mutant.id).collect::<Vec<_>>();
    let code = format!("{FEE}f(1, 1)\nf(1, 1)\n");
    let (alone, among_others) = (ids(&code), ids(&format!("# Fees.\n{TAX}{code}")));
    assert_eq!(alone.iter().collect::<std::collections::HashSet<_>>().len(), alone.len());
    assert!(alone.iter().all(|id| among_others.contains(id)));
}

#[test]
fn a_declared_encoding_keeps_offsets_in_bytes_on_disk() {
    let bytes = b"# coding: latin-1\ns = '\xe9\xe9'; x = 41\n";
    let analysis = analyse(&[file("m.py", None, Some(bytes))]).remove(0).unwrap().unwrap();
    let last = analysis.mutants.last().unwrap();
    assert_eq!(analysis.source().offset_on_disk(last.range.start), bytes.len() - 3);
    assert!(analysis.edited(last).ends_with(b"'\xe9\xe9'; x = 42\n"));
}

#[test]
fn valid_python_that_the_grammar_rejects_is_still_read() {
    for code in ["def f[T = int](a: T):\n    return 7\n", "def f():\n    return (a.\nb +\n7)\n"] {
        assert!(described(&change("", code)).contains(&"number: 7 => 8".to_owned()), "{code}");
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    let deep = format!("x = {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    for (bytes, expected) in [
        (&b"x = 1\ndef broken(:\n    pass\n"[..], Unreadable::Syntax { line: 2 }),
        (b"x = '\xe9'", Unreadable::Encoding),
        (deep.as_bytes(), Unreadable::TooDeep { limit: 500 }),
        (&vec![b'\n'; 5 << 20], Unreadable::TooLarge),
    ] {
        assert_eq!(analyse(&[file("m.py", None, Some(bytes))]).remove(0).unwrap().err(), Some(expected));
    }
}
