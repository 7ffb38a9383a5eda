//! Instrumented JavaScript means what the original does, and with a switch on, what that plain edit does.

use std::io::{BufWriter, Write};
use std::process::{Command, Stdio};

use diffmut_mutators::{Analysis, FileChange, Instrumented, Keys, Language, Retreat, analyse};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::grammar::GAPS;
use crate::support::{change_in, variable_trades};
use crate::undo::{EDITS, edit};

const CONSTRUCTS: [(&str, &str); 2] = [
    ("constructs.js", include_str!("../../../corpus/syntax/constructs.js")),
    ("constructs.tsx", include_str!("../../../corpus/syntax/constructs.tsx")),
];

fn instrumented(analysis: &Analysis) -> Instrumented {
    analysis.instrument(&analysis.mutants.iter().collect::<Vec<_>>(), &[], &Retreat::default(), &mut Keys::default())
}

fn instrumented_text(path: &str, code: &str) -> String {
    String::from_utf8(instrumented(&change_in(path, "", code)).bytes).unwrap()
}

/// Checks every `stride`th mutant. A case that `runs` is the body of an async function with a `note`.
fn case(name: &str, analysis: &Analysis, stride: usize, runs: bool) -> Value {
    let Instrumented { bytes, placements, .. } = instrumented(analysis);
    let mutants = analysis.mutants.iter().zip(placements).skip(stride / 2).step_by(stride).map(|(mutant, placed)| {
        let probe = placed.switch.and_then(|switch| switch.probe);
        json!({
            "label": format!("line {} ({})", mutant.line, mutant.operator.name()),
            "edited": String::from_utf8_lossy(&analysis.edited(mutant)),
            "active": placed.switch.map(|switch| (switch.site, switch.variant)),
            "probe": probe.map(|probe| json!({ "same": probe.same, "differs": probe.differs, "exact": probe.exact })),
        })
    });
    let (original, text, mutants) = (&analysis.source().text, String::from_utf8_lossy(&bytes), Vec::from_iter(mutants));
    json!({ "name": name, "original": original, "instrumented": text, "mutants": mutants, "runs": runs })
}

fn faults(cases: impl IntoIterator<Item = Value>) -> String {
    let root = env!("CARGO_MANIFEST_DIR");
    let packages =
        std::env::var("AGREEMENT_PACKAGES").unwrap_or(format!("{root}/../target/test-tools/node/node_modules"));
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut checker = Command::new("node")
        .args(["--stack-size=4000", &format!("{root}/tests/javascript/checker/main.cjs")])
        .env("NODE_PATH", packages)
        .stdin(Stdio::piped())
        .stdout(report.reopen().unwrap())
        .spawn()
        .unwrap();
    let mut input = BufWriter::new(checker.stdin.take().unwrap());
    cases.into_iter().for_each(|case| writeln!(input, "{case}").unwrap());
    drop(input);
    assert!(checker.wait().unwrap().success());
    std::fs::read_to_string(report).unwrap()
}

#[track_caller]
fn assert_agree(cases: impl IntoIterator<Item = Value>) {
    let found = faults(cases);
    assert!(found.is_empty(), "{found}");
}

#[test]
fn the_checker_notices_a_wrong_switch_and_a_lost_receiver() {
    let mut wrong = case("wrong.js", &change_in("m.js", "", "note(2 > 1)"), 1, true);
    wrong["mutants"][0]["edited"] = "note(7)".into();
    let mut lost = case("lost.js", &change_in("m.js", "", "note([5].at(0))"), 1, true);
    lost["instrumented"] = "note((!_diffmut_().on(0) ? [5].at : 0)(0))".into();
    lost["mutants"] = json!([]);
    let found = faults([wrong, lost]);
    assert!(found.contains("differs from the plain edit") && found.contains("behaves unlike the original"), "{found}");
}

#[test]
fn every_construct_agrees_with_either_line_ending() {
    let mut cases = Vec::new();
    for (name, text) in CONSTRUCTS {
        let analysis = change_in(name, "", text);
        assert!(analysis.mutants.len() > 50);
        let windows = change_in(name, "", &format!("\u{feff}{}", text.replace('\n', "\r\n")));
        cases.extend([case(name, &analysis, 1, true), case(name, &windows, 7, false)]);
    }
    cases.extend(EDITS.iter().map(|(old, new, _)| case(&format!("{new}.jsx"), &edit(old, new), 1, false)));
    assert_agree(cases);
}

#[test]
fn a_variable_goes_back_only_where_it_is_a_value() {
    let code = "var traded = [a, b, c, d, e]\nimport a, { b as c } from 'm'\nfunction f(d, { e = a }, ...b) {\n  [a, { b: c, ...d }] = a[b].c = d\n  \
        for (a of b) a += delete c.d ? new d(e) : typeof a\n  try { (a)++; (b) = c`${d}` } catch (e) { throw a }\n  \
        c: for (const a in b) break c\n  return [<a.b c={d} {...e} />, { a, [b]: c }, (a) => b, class a extends b { [c] = d }]\n}\n\
        export { a as b, c }\nexport default a;";
    let trades = variable_trades("m.jsx", code);
    assert!(trades.iter().filter(|it| it.mutants.iter().any(|m| m.replacement == "traded")).count() > 15);
    assert_agree(trades.iter().map(|analysis| case("trade.jsx", analysis, 1, false)));
}

/// The analysis, or the case for a file that we refuse.
fn read(path: &str, old: Option<&[u8]>, new: &[u8]) -> Result<Analysis, Value> {
    let analysis =
        analyse(&[FileChange { path, language: Language::JavaScript, old, new: Some(new) }]).remove(0).unwrap();
    analysis.map_err(
        |fault| json!({ "name": path, "original": String::from_utf8_lossy(new), "refusal": fault.to_string() }),
    )
}

#[test]
fn the_gaps_of_the_grammars_are_mended() {
    assert_agree(GAPS.iter().map(|(extension, code)| {
        let name = format!("{code:?}.{extension}");
        read(&name, None, code.as_bytes()).map_or_else(|refusal| refusal, |analysis| case(&name, &analysis, 1, false))
    }));
}

#[test]
fn only_code_that_must_stay_literal_goes_without_a_switch() {
    let unswitched = |path, code| {
        let analysis = change_in(path, "", code);
        let placements = instrumented(&analysis).placements;
        let plain = analysis.mutants.iter().zip(placements).filter(|(_, placed)| placed.switch.is_none());
        plain.map(|(mutant, _)| analysis.source().text[mutant.range.clone()].to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(unswitched("m.js", CONSTRUCTS[0].1), Vec::<String>::new());
    for (code, expected) in [
        ("const enum A { B = 4 }", "4"),
        ("module.exports = { a: true, b, c: 1, d: g(2) }", "true"),
        ("new Worker(`(${work.toString()})()`, options)\nfunction work() { g() }", "g()"),
        ("page.evaluate(() => { g() })", "g()"),
        ("g(import.meta.glob('./*', { eager: true }))", "true"),
    ] {
        assert_eq!(unswitched("m.ts", code), [expected], "{code}");
    }
}

#[test]
fn code_for_another_system_names_the_check_that_it_lies_behind() {
    let code = "function f() {\n  if (isMac && a) g(1)\n  if (process.platform !== 'win32') return\n  g(3)\n}\ng(5)\n";
    let analysis = change_in("m.js", "", code);
    let placed = analysis.mutants.iter().zip(instrumented(&analysis).placements);
    let numbers = placed.filter(|(mutant, _)| mutant.operator.name() == "number");
    let causes: Vec<Vec<_>> =
        numbers.map(|(_, placed)| placed.guards.into_iter().map(|it| it.cause).collect()).collect();
    assert_eq!(causes, [vec!["`isMac` does not hold"], vec!["`process.platform !== 'win32'` holds"], vec![]]);
    assert_agree([case("m.js", &analysis, 1, false)]);
}

#[test]
fn typescript_is_unchecked_and_keeps_its_lines() {
    for (start, expected) in [
        ("// Why.\nlet a\n", "// @ts-nocheck // Why.\nlet a\n"),
        ("#!/usr/bin/env node\n\nlet a\n", "#!/usr/bin/env node\n// @ts-nocheck \nlet a\n"),
        ("\u{feff}/**\n * Why.\n */\nlet a\n", "\u{feff}/**\n * Why.\n */// @ts-nocheck \nlet a\n"),
        ("import a from 'a'\nlet b\n", "// @ts-nocheck\nimport a from 'a';let b\n"),
        (
            "/// <reference lib='dom' />\nlet { \n  a,\r\n  b }\n",
            "// @ts-nocheck\n/// <reference lib='dom' />\nlet { \n  a,   b }\n",
        ),
    ] {
        assert_eq!(instrumented_text("m.ts", start), expected);
    }
    assert_eq!(instrumented_text("m.js", "let a\n"), "let a\n");
}

fn expression(typed: bool) -> impl Strategy<Value = String> {
    let atoms =
        ["a", "z", "n", "o.v", "n?.v", "o?.m()", "o.m?.()", "1", "2.5", "true", "null", "'s'", "`${a + 1}\n`", "a++"];
    let infix = ["+", "-", "*", "%", "&", "|", "^", "<<", "<", ">=", "===", "!=", "&&", "||", "&&", "||"];
    let mut around = vec![
        "!_",
        "- _",
        "typeof _",
        "(_)",
        "(\n_ // c\n)",
        "((_) ?? z)",
        "((_) ** 2)",
        "(_)?.m().v",
        "(z || o.m)(_)",
        "Math.min(_, a)",
        "[_, a].some((x) => {\n note(x)\n return x\n })",
        "({ a, v: _ }).v",
        "note(_)",
        "(() => _)()",
        "(z = _)",
        "(z ||= _)",
        "(_, a)",
    ];
    around
        .extend(["_!", "(_ as any)", "_ satisfies any || a", "note<any>(_)", "o!.m(_)"].into_iter().filter(|_| typed));
    prop::sample::select(atoms.to_vec()).prop_map(String::from).prop_recursive(4, 20, 3, move |inner| {
        let binary = (inner.clone(), prop::sample::select(infix.to_vec()), inner.clone());
        let wrapped = (prop::sample::select(around.clone()), inner.clone());
        prop_oneof![
            3 => binary.prop_map(|(a, operator, b)| format!("{a} {operator} {b}")),
            3 => wrapped.prop_map(|(form, inner)| form.replacen('_', &inner, 1)),
            1 => (inner.clone(), inner.clone(), inner).prop_map(|(a, b, c)| format!("{a} ? {b} : {c}")),
        ]
    })
}

#[test]
fn generated_programs_agree() {
    let forms = [
        "return _",
        "z = _",
        "z += await _",
        "note(a)\nnote(_)",
        "note(a)\nz && note(_)",
        "if (_) note(1)\nelse note(2)",
        "if (a) if (_) throw a; else note(3)",
        "while (_) { note(4); break }",
        "for (const x of [_]) note(x)",
        "switch (_) { case 3: note(5); break; case true: note(6); default: note(7) }",
        "try { note(_).v.v } catch { note(8) }",
    ];
    // Only the generated statement is new, so only it is mutated.
    let start = "let a = 3, z = 0, n, o = { v: 2, m() { return note(this === o, 'm') && o } };";
    let program = |statement: &str| format!("{start}\nreturn (async () => {{\n{statement}\nnote(a, z)\n}})()\n");
    let mut runner = TestRunner::deterministic();
    let mut cases = Vec::new();
    for (name, count) in [("generated.js", 250), ("generated.ts", 80)] {
        let statement = (prop::sample::select(forms.to_vec()), expression(name.ends_with(".ts")))
            .prop_map(|(form, expression)| form.replacen('_', &expression, 1));
        for _ in 0..count {
            let text = program(&statement.new_tree(&mut runner).unwrap().current());
            cases.push(case(name, &change_in(name, &program(""), &text), 1, true));
        }
    }
    assert!(cases.iter().map(|case| case["mutants"].as_array().unwrap().len()).sum::<usize>() > 1500);
    assert_agree(cases);
}

#[test]
#[ignore = "slow: `benches/parses.py` runs it on published packages"]
fn published_code_agrees() {
    // Each line of the list names a file, and after a tab its earlier version, if it has one.
    let list = std::fs::read_to_string(std::env::var("AGREEMENT_FILES").unwrap()).unwrap();
    let (mut mutants, mut plain, mut checked) = (0, 0, 0);
    let cases = list.lines().map(|line| {
        let (path, old) = line.split_once('\t').map_or((line, None), |(path, old)| (path, std::fs::read(old).ok()));
        let mut analysis = match read(path, old.as_deref(), &std::fs::read(path).unwrap()) {
            Ok(analysis) => analysis,
            Err(refusal) => return refusal,
        };
        // Against an earlier version, the mutants that bring old text back are the ones to check.
        analysis.mutants.retain(|mutant| old.is_none() || mutant.operator.family().name() == "undo");
        mutants += analysis.mutants.len();
        plain += instrumented(&analysis).placements.iter().filter(|placed| placed.switch.is_none()).count();
        let case = case(path, &analysis, analysis.mutants.len().div_ceil(3).max(1), false);
        checked += case["mutants"].as_array().unwrap().len();
        case
    });
    let found = faults(cases);
    let (skipped, found): (Vec<_>, Vec<_>) = found.lines().partition(|line| line.contains(": skipped, "));
    let files = list.lines().count() - skipped.len();
    println!("{files} files, and {} that the compiler refuses", skipped.len());
    println!("{mutants} mutants, {plain} without a switch, {checked} compared with their plain edits");
    assert!(found.is_empty(), "{} faults:\n{}", found.len(), found.join("\n"));
}
