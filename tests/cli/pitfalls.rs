//! Known ways for a mutation tool to go wrong, where a Python sample cannot show them.

use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::project::{FEE as PYTHON_FEE, Project};
use crate::rust::{FEE, STRONG, WEAK, shop};

#[test]
fn unusual_entries_in_a_change_hide_nothing() {
    let project = Project::python();
    project
        .write("logo.png", b"\x89PNG\0")
        .write("a.py", "")
        .write("b.py", "")
        .write("old name.py", PYTHON_FEE)
        .commit();
    project.git(&["rm", "-q", "a.py", "b.py"]);
    project.git(&["mv", "old name.py", "nëw \"name\".py"]);
    project.write("logo.png", b"\x89PNG\0\xff").write("latin.py", b"# coding: latin-1\nNAME = '\xe9' * 2\n");
    fs::write(project.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt")), "").unwrap();
    std::os::unix::fs::symlink("nowhere.py", project.root.join("dangling.py")).unwrap();
    assert_eq!(project.mutated_files(&[]), ["latin.py"]);
}

#[test]
fn strict_lints_hide_no_gap_in_a_const_fn_or_a_format_string() {
    let source = "#![deny(warnings)]\npub const fn low() -> u8 {\n    5\n}\n\
        pub fn label(n: u8) -> String {\n    format!(\"{}\", if n == 1 { \"item\" } else { \"items\" })\n}\n";
    let evidence = shop(source, "#[test]\nfn label() { assert_eq!(shop::label(2), \"items\"); }\n").verify(&[]);
    assert!(evidence.missed() == [3, 6] && evidence.with_status(&["unviable"]).is_empty(), "{:#}", evidence.0);
}

#[test]
fn a_rust_mutant_spoils_neither_its_copy_nor_the_checkout() {
    let source = "pub fn low(reset: bool, path: &str) -> usize {\n    if reset {\n        let _ = std::fs::write(path, \"\");\n    }\n    \
        std::fs::read(path).unwrap().len()\n}\npub fn other() -> u8 {\n    1\n}\n";
    let project = shop(source, "");
    let outside = project.root.join("rates.txt");
    let tests = format!(
        "#[test]\nfn a() {{ shop::other(); assert_eq!(shop::low(false, \"rates.txt\"), 1); }}\n\
         #[test]\nfn b() {{ shop::low(false, {outside:?}); }}\n"
    );
    let tests =
        if diffmut_runners::confinement_available() { &tests } else { tests.split_inclusive("}\n").next().unwrap() };
    let evidence = project.write("rates.txt", "5").write("tests/fee.rs", tests).verify(&["--jobs", "1"]);
    assert!(evidence.missed().contains(&8) && !evidence.missed().contains(&5), "{:#}", evidence.0);
}

#[test]
fn a_rust_test_that_exits_with_success_kills_nothing_and_one_that_aborts_does() {
    let tests = "#[test]\nfn a() { if !shop::a() { std::process::exit(0) } }\n#[test]\nfn b() { if !shop::b() { std::process::abort() } }\n";
    let evidence = shop("pub fn a() -> bool { true }\npub fn b() -> bool { true }\n", tests).verify(&[]);
    let killed = |line| evidence.with_status(&["killed"]).iter().any(|mutant| mutant["line"] == line);
    assert!(evidence.verdict() != "pass" && !killed(1) && killed(2), "{:#}", evidence.0);
}

#[test]
fn rust_snapshots_are_only_compared() {
    let updates = ["UPDATE_EXPECT", "SNAPSHOTS", "TRYCMD", "TRYBUILD", "UPDATE_GOLDENFILES", "INSTA_FORCE_PASS"];
    let test = format!("fn updates() -> bool {{ {updates:?}.iter().any(|name| std::env::var_os(name).is_some()) }}\n");
    let mut project = shop(FEE, &[&test, &STRONG.replace("{ assert", "{ if updates() { return } assert")[..]].concat());
    project.environment.extend(updates.map(|name| (name.to_owned(), "overwrite".to_owned())));
    assert_eq!(project.verify(&[]).verdict(), "pass");
}

#[test]
fn a_flaky_rust_test_and_one_that_reads_the_source_kill_nothing() {
    let common = tempfile::tempdir().unwrap();
    let runs = common.path().join("runs");
    let flaky = format!(
        "#[test]\nfn flaky() {{\n shop::fee(50);\n let runs = std::fs::read_to_string({runs:?}).unwrap_or_default() + \"x\";\n \
         std::fs::write({runs:?}, &runs).unwrap();\n assert_ne!(runs.len() % 3, 0);\n}}\n"
    );
    let reader = format!(
        "#[test]\nfn text() {{ shop::fee(50); assert_eq!(std::fs::read_to_string(\"src/lib.rs\").unwrap(), {FEE:?}); }}\n"
    );
    let evidence = shop(FEE, &[WEAK, &flaky, &reader].concat()).verify(&["--jobs", "1"]);
    let killers: Vec<_> =
        evidence.with_status(&["killed"]).iter().map(|mutant| mutant["killedBy"].to_string()).collect();
    assert!(evidence.verdict() != "pass" && killers.iter().all(|name| name.ends_with("::fee\"")), "{:#}", evidence.0);
}

#[test]
#[ignore = "slow: every mutant needs a build of its own"]
fn a_rust_test_that_needs_its_neighbour_or_embeds_the_source_kills_nothing() {
    let neighbour = "static READY: std::sync::OnceLock<()> = std::sync::OnceLock::new();\n#[test]\nfn a() { READY.set(()).unwrap() }\n\
        #[test]\nfn b() { shop::fee(50); READY.get().unwrap(); }\n";
    assert_eq!(shop(FEE, &[WEAK, neighbour].concat()).verify(&["--", "--", "--test-threads=1"]).missed(), [2]);
    let embeds = format!("#[test]\nfn text() {{ assert_eq!(include_str!(\"../src/lib.rs\"), {FEE:?}); }}\n");
    assert_ne!(shop(FEE, &[WEAK, &embeds].concat()).verify(&[]).verdict(), "pass");
}

#[test]
#[ignore = "slow: each mutant fills 2 GiB, or prints until its limit"]
fn mutants_that_allocate_or_print_for_ever_are_ended() {
    let project = Project::python();
    project
        .write("shop.py", "def ready():\n    return True\n\ndef quiet():\n    return True\n")
        .write("pytest.ini", "[pytest]\naddopts = -s\n");
    let tests = "import shop\n\ndef test_memory():\n    ready, kept = shop.ready(), []\n    while not ready:\n        kept.append(b'x' * 10**7)\n\n\
        def test_output():\n    quiet = shop.quiet()\n    while not quiet:\n        print('x' * 1000)\n";
    let evidence = project.write("tests/test_shop.py", tests).verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.with_status(&["killed"]).is_empty(), "{:#}", evidence.0);
    let tests = "#[test]\nfn memory() { let (ready, mut kept) = (shop::ready(), Vec::new()); while !ready { kept.push(vec![1u8; 10_000_000]); } }\n";
    assert_eq!(shop("pub fn ready() -> bool { true }\n", tests).verify(&[]).with_status(&["timeout"]).len(), 1);
}

#[test]
#[ignore = "slow: the compiler never ends on some mutants"]
fn a_constant_that_never_ends_stalls_no_run() {
    let source = "pub const LOW: u32 = {\n    let mut n = 0;\n    while n != 4 {\n        n = 4;\n    }\n    n\n};\n";
    let evidence = shop(source, "#[test]\nfn low() { assert_eq!(shop::LOW, 4); }\n").verify(&[]);
    assert!(evidence.missed() == [2] && !evidence.with_status(&["timeout"]).is_empty(), "{:#}", evidence.0);
}
