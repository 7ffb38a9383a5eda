//! Instrumented Python means what the original does, and with a switch on, what that plain edit does.

mod support;

use std::io::{Seek, Write};
use std::process::Command;

use diffmut_mutators::{Analysis, FileChange, Keys, Language, Operator, Retreat, analyse};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use support::{change, variable_trades};

const CONSTRUCTS: &str = include_str!("../../corpus/syntax/constructs.py");

/// Checks every `stride`th mutant.
fn case(name: &str, analysis: &Analysis, stride: usize) -> Value {
    let all: Vec<_> = analysis.mutants.iter().collect();
    let instrumented = analysis.instrument(&all, &[], &Retreat::default(), &mut Keys::default());
    let mutants = all.iter().zip(instrumented.placements.iter().map(|placed| placed.switch)).step_by(stride).map(
        |(mutant, switch)| {
            // These two add a statement where the plain edit rewrites several, so their trees cannot be compared.
            let comparable = !matches!(mutant.operator, Operator::EmptyBody | Operator::RestoreGuard);
            json!({
                "label": format!("line {} ({})", mutant.line, mutant.operator.name()),
                "edited": String::from_utf8_lossy(&analysis.edited(mutant)),
                "switch": switch.filter(|_| comparable).map(|switch| (switch.site, switch.variant)),
            })
        },
    );
    let (original, text) = (&analysis.source().text, String::from_utf8_lossy(&instrumented.bytes));
    json!({ "name": name, "original": original, "instrumented": text, "mutants": mutants.collect::<Vec<_>>() })
}

fn faults(cases: impl Iterator<Item = Value>) -> String {
    let mut input = tempfile::tempfile().unwrap();
    cases.for_each(|case| writeln!(input, "{case}").unwrap());
    input.rewind().unwrap();
    let checker = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/agreement.py");
    let output = Command::new("python3").arg(checker).stdin(input).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn the_checker_notices_a_wrong_switch() {
    let mut wrong = case("wrong", &change("", "x = a > 1\n"), 1);
    wrong["mutants"][0]["edited"] = "x = 7\n".into();
    assert!(faults([wrong].into_iter()).contains("differs from the plain edit"));
}

#[test]
fn every_construct_agrees_with_either_line_ending() {
    let windows = format!("\u{feff}{}", CONSTRUCTS.replace('\n', "\r\n"));
    let cases = [("unix", CONSTRUCTS), ("windows", &windows)].map(|(name, text)| case(name, &change("", text), 1));
    assert!(cases[0]["mutants"].as_array().unwrap().len() > 100);
    assert_eq!(faults(cases.into_iter()), "");
}

#[test]
fn a_variable_goes_back_only_where_it_is_a_value() {
    let code = "traded = a, b, c, d, e\ndef f(a, *b, c=a):\n    global d, e\n    del a, (b, [c])\n    a, [b, *c] = a[b].c = d, e\n    \
        with a as (b, c), d as e: a += (b := c)\n    for a, b in c: g(a=b, *c, **d)\n    a: b = lambda c, d=e: [a for b in c]\n    \
        try: import a as b\n    except c as d: raise a from b\n    @a\n    class b(c, d=e): pass\n    \
        match a:\n        case b(c=d) as e if a: f'{a!r:{b}}'";
    let trades = variable_trades("m.py", code);
    assert!(trades.iter().filter(|it| it.mutants.iter().any(|m| m.operator == Operator::UndoEdit)).count() > 15);
    assert_eq!(faults(trades.iter().map(|analysis| case("trade", analysis, 1))), "");
}

#[test]
fn a_guard_comes_back_before_a_statement_that_can_be_dropped() {
    let analysis = change("def f(a):\n    if a: return 1\n    g(a, 1)\n", "def f(a):\n    g(a, 2)\n");
    let operators: Vec<_> = analysis.mutants.iter().map(|mutant| mutant.operator).collect();
    assert!(operators.contains(&Operator::RestoreGuard) && operators.contains(&Operator::DropStatement));
    assert_eq!(faults([case("guard", &analysis, 1)].into_iter()), "");
}

#[test]
fn statements_keep_their_lines() {
    let analysis = change("", CONSTRUCTS);
    let instrumented = analysis.instrument(
        &analysis.mutants.iter().collect::<Vec<_>>(),
        &[],
        &Retreat::default(),
        &mut Keys::default(),
    );
    let marked = |text: &str| {
        text.lines().enumerate().filter(|(_, line)| line.contains("# here")).map(|(n, _)| n).collect::<Vec<_>>()
    };
    assert!(marked(CONSTRUCTS).len() > 2);
    assert_eq!(marked(&String::from_utf8(instrumented.bytes).unwrap()), marked(CONSTRUCTS));
}

fn expression() -> impl Strategy<Value = String> {
    let atom = prop::sample::select(&["a", "b.c", "d[0]", "1", "2.5", "True", "None", "'s'", "f'{a + 1}'", "g()"][..]);
    let infix = ["+", "-", "*", "//", "%", "**", "&", "|", "^", "<<", "<", ">=", "==", "is not", "in", "and", "or"];
    let around = [
        "(not _)",
        "-_",
        "(_)",
        "(\n_  # c\n)",
        "min(_, k=a)",
        "[*_, a]",
        "g(*_)",
        "(lambda: _)",
        "(await _)",
        "(w := _)",
    ];
    atom.prop_map(String::from).prop_recursive(4, 24, 3, move |inner| {
        prop_oneof![
            3 => (inner.clone(), prop::sample::select(infix.to_vec()), inner.clone()).prop_map(|(a, op, b)| format!("{a} {op} {b}")),
            1 => (inner.clone(), inner.clone(), inner.clone()).prop_map(|(a, b, c)| format!("({a} if {b} else {c})")),
            2 => (prop::sample::select(around.to_vec()), inner).prop_map(|(form, inner)| form.replacen('_', &inner, 1)),
        ]
    })
}

#[test]
fn generated_programs_agree() {
    let forms =
        ["return _", "x = _", "x += _", "g(_)", "if _: g()", "while _: break", "with _ as x: pass", "for x in _: g()"];
    let program = (prop::sample::select(forms.to_vec()), expression())
        .prop_map(|(form, expression)| format!("async def f():\n    {}\n", form.replacen('_', &expression, 1)));
    let mut runner = TestRunner::deterministic();
    let programs: Vec<_> = (0..300).map(|_| program.new_tree(&mut runner).unwrap().current()).collect();
    let cases: Vec<_> = programs.iter().filter_map(|text| Some(case(text, &read(None, text.as_bytes())?, 1))).collect();
    assert!(cases.len() > 250);
    assert_eq!(faults(cases.into_iter()), "");
}

fn read(old: Option<&[u8]>, new: &[u8]) -> Option<Analysis> {
    analyse(&[FileChange { path: "m.py", language: Language::Python, old, new: Some(new) }]).remove(0)?.ok()
}

/// Each line of the file that `AGREEMENT_FILES` names has a path and, after a tab, any earlier version's.
#[test]
#[ignore = "takes minutes, and needs a list of Python files"]
fn published_code_agrees() {
    let list = std::fs::read_to_string(std::env::var("AGREEMENT_FILES").unwrap()).unwrap();
    let cases = list.lines().map(|line| {
        let mut versions = line.split('\t').map(|path| std::fs::read(path).unwrap());
        let (new, old) = (versions.next().unwrap(), versions.next());
        let mut analysis = read(old.as_deref(), &new).unwrap_or_else(|| panic!("{line} cannot be read"));
        // Against an earlier version, the mutants to check bring old text back, or start where those may.
        analysis
            .mutants
            .retain(|m| old.is_none() || m.operator.family().name() == "undo" || m.operator == Operator::DropStatement);
        case(line, &analysis, analysis.mutants.len() / if old.is_some() { 12 } else { 2 } + 1)
    });
    assert_eq!(faults(cases), "");
}
