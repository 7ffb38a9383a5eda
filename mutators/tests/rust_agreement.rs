//! Instrumented Rust behaves as the original does, and with a switch on, as that plain edit does.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use diffmut_mutators::{FileChange, Keys, Language, Retreat, analyse};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

fn filled(forms: &'static [&'static str], parts: [BoxedStrategy<String>; 4]) -> BoxedStrategy<String> {
    let fill = |(form, [n, m, b, c]): (&str, [String; 4])| {
        form.replace("$n", &n).replace("$m", &m).replace("$b", &b).replace("$c", &c)
    };
    (select(forms), parts).prop_map(fill).boxed()
}

/// A number and a truth value. `note` shows whether, and in what order, its operand was evaluated.
fn expressions(depth: u32) -> [BoxedStrategy<String>; 4] {
    let atom = |names: &'static [&'static str]| select(names).prop_map(String::from).boxed();
    let (mut number, mut truth) = (atom(&["a", "b", "x", "1i64", "7i64", "note(a)"]), atom(&["p", "true", "(a < b)"]));
    if depth > 0 {
        const NUMBERS: &[&str] = &[
            "$n + $m",
            "$n - $m",
            "$n * $m",
            "$n % 5",
            "($n & $m)",
            "(-$n)",
            "($n).max($m)",
            "note($n)",
            "(if $b { $n } else { $m })",
            "(match $n { 1 => $m, k if k > 3 => k, _ => 0 })",
            "(($b) as i64)",
            "(|k: i64| k + $n)($m)",
            "(\n$n // why\n)",
        ];
        const TRUTHS: &[&str] = &["$n >= $m", "$n == $m", "$b && $c", "$b || $c", "!($b)", "matches!($n, 1 | 2)"];
        number = prop_oneof![1 => number, 3 => filled(NUMBERS, expressions(depth - 1))].boxed();
        truth = prop_oneof![1 => truth, 3 => filled(TRUTHS, expressions(depth - 1))].boxed();
    }
    [number.clone(), number, truth.clone(), truth]
}

const STATEMENTS: &[&str] = &[
    "x += $n;",
    "x = $n;",
    "note($n);",
    "if $b { return Some($n); }",
    "if $b { x -= $n; } else if $c { x = $m; }",
    "for k in 0..3 { if $b { continue; } x += k + $n; }",
    "if let Some(k) = half($n) { x += k; }",
    "let Some(k) = half($n) else { return None }; x += k;",
    "x += half($n)?;",
    "note(format!(\"{}\", $n).len() as i64);",
];

fn run(folder: &Path, words: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", words]).current_dir(folder).env("DIFFMUT_STATE", folder);
    let output = command.env("DIFFMUT_SESSION_VARIABLE", "SESSION").env("SESSION", "1").output().unwrap();
    assert!(output.status.success(), "{:.3000}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Builds all versions of all programs into one executable, and gives the number of mutants that were compared.
fn agree(programs: usize) -> usize {
    let (folder, mut runner, mut keys) = (tempfile::tempdir().unwrap(), TestRunner::deterministic(), Keys::default());
    let statement = filled(STATEMENTS, expressions(2));
    let (mut versions, mut pairs) = (Vec::new(), Vec::new());
    for _ in 0..programs {
        let body = statement.new_tree(&mut runner).unwrap().current();
        let text =
            format!("pub fn f(a: i64, b: i64, p: bool) -> Option<i64> {{\nlet mut x: i64 = 2;\n{body}\nSome(x)\n}}\n");
        let file = FileChange { path: "m.rs", language: Language::Rust, old: None, new: Some(text.as_bytes()) };
        let analysis = analyse(&[file]).remove(0).unwrap().unwrap_or_else(|fault| panic!("{fault}: {text}"));
        let instrumented =
            analysis.instrument(&analysis.mutants.iter().collect::<Vec<_>>(), &[], &Retreat::default(), &mut keys);
        let (switched, original) = (versions.len(), versions.len() + 1);
        versions.extend([instrumented.bytes, text.into_bytes()]);
        pairs.push((switched, None, original));
        for (mutant, placement) in analysis.mutants.iter().zip(instrumented.placements) {
            pairs.push((switched, Some(placement.switch.expect("all of these can have a switch")), versions.len()));
            versions.push(analysis.edited(mutant));
        }
    }
    let mut program = include_str!("rust_agreement/driver.rs").to_owned();
    for (number, version) in versions.iter().enumerate() {
        writeln!(program, "mod v{number} {{ use super::*;\n{}}}", String::from_utf8_lossy(version)).unwrap();
    }
    let list: String = (0..versions.len()).map(|number| format!("v{number}::f,")).collect();
    fs::write(folder.path().join("main.rs"), format!("{program}\nconst VERSIONS: &[Version] = &[{list}];")).unwrap();
    fs::write(folder.path().join("runtime.rs"), include_str!("../../runners/shims/rust/runtime.rs")).unwrap();
    let rustc = "rustc --edition 2021 --cap-lints allow -C overflow-checks=off";
    run(folder.path(), &format!("{rustc} --crate-type lib --crate-name diffmut_runtime runtime.rs"));
    run(folder.path(), &format!("{rustc} --extern diffmut_runtime=libdiffmut_runtime.rlib main.rs"));
    for &(switched, switch, plain) in &pairs {
        let on = switch.map(|switch| format!("{} {}", switch.site, switch.variant)).unwrap_or_default();
        fs::write(folder.path().join("1.switches"), format!("0 0 {on}")).unwrap();
        let traces = run(folder.path(), &format!("exec ./main {switched} {plain}"));
        let (instrumented, edited) = traces.trim_end().split_once('\n').unwrap();
        assert_eq!(instrumented, edited, "{}", String::from_utf8_lossy(&versions[plain]));
    }
    pairs.len() - programs
}

#[test]
fn generated_programs_agree() {
    assert!(agree(15) > 150);
}

#[test]
#[ignore = "slow: builds and runs thousands of mutants"]
fn many_generated_programs_agree() {
    let mutants = agree(300);
    println!("{mutants} mutants agree");
    assert!(mutants > 3000);
}
