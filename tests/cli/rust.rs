//! The main job on Cargo projects.

use std::fs;

use crate::project::{Project, stderr, stdout};
use crate::samples::agree;

pub const FEE: &str = "pub fn fee(total: u32) -> u32 {\n    if total >= 50 {\n        return 0;\n    }\n    5\n}\n";
pub const WEAK: &str = "#[test]\nfn fee() { assert_eq!((shop::fee(10), shop::fee(90)), (5, 0)); }\n";
pub const STRONG: &str = "#[test]\nfn fee() { assert_eq!((shop::fee(49), shop::fee(50)), (5, 0)); }\n";

fn manifest(name: &str, edition: &str, rest: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '{edition}'\n{rest}")
}

pub fn package(edition: &str, rest: &str) -> Project {
    let project = Project::empty();
    project.write("Cargo.toml", manifest("shop", edition, rest)).write("src/lib.rs", "").commit();
    project
}

pub fn shop(source: &str, tests: &str) -> Project {
    let project = package("2021", "");
    project.write("src/lib.rs", source).write("tests/fee.rs", tests);
    project
}

fn uses_one_build(evidence: &crate::project::Evidence) -> bool {
    !evidence.says("plain edit") && evidence.0["counts"]["tests"] != 0
}

#[test]
fn every_edition_gives_the_same_answer() {
    for edition in ["2015", "2024"] {
        let project = package(edition, "");
        project.write("src/lib.rs", format!("\u{feff}{}", FEE.replace('\n', "\r\n")));
        let evidence = project.write("tests/fee.rs", format!("extern crate shop;\n{WEAK}")).verify(&[]);
        assert!(evidence.missed() == [2] && uses_one_build(&evidence), "{:#}", evidence.0);
    }
}

#[test]
fn every_construct_is_judged_as_its_plain_edit_is() {
    let project = shop(include_str!("../../corpus/syntax/constructs.rs"), "");
    project.write("src/main.rs", "fn main() { print!(\"{}\", shop::trace()); }\n");
    project.write("Cargo.toml", manifest("shop", "2021", "[lib]\ntest = false\ndoctest = false\n"));
    let trace = project.must(&["cargo", "run", "-q"]);
    fs::remove_file(project.root.join("src/main.rs")).unwrap();
    project.write("tests/fee.rs", format!("#[test]\nfn trace() {{ assert_eq!(shop::trace(), {trace:?}); }}\n"));
    let evidence = project.write("diffmut.toml", "accept_unsupported = true").verify(&[]);
    assert!(uses_one_build(&evidence) && evidence.mutants().len() > 70, "{:#}", evidence.0["counts"]);
    assert!(
        evidence
            .with_status(&["waived"])
            .iter()
            .all(|mutant| mutant["hint"].as_str().unwrap().contains("cfg(windows)"))
    );
    assert!(evidence.with_status(&["unviable"]).len() < 5);
    let plain = "rustc --edition 2021 --cap-lints allow --crate-type lib --crate-name shop --out-dir target src/lib.rs || touch uncompiled; \
        rustc --edition 2021 --test --extern shop=target/libshop.rlib -o target/fee tests/fee.rs && target/fee";
    agree(&project, &evidence, &["sh", "-c", plain]);
    assert!(!project.root.join("uncompiled").exists());
}

#[test]
fn an_edit_of_a_pattern_a_list_or_a_member_needs_a_test_that_tells_it_from_the_old_code() {
    let source = |[choice, item, field, variant]: [&str; 4]| {
        format!(
            "pub struct Box {{ pub low: u8, pub high: u8 }}\n\
            const NAMES: &[&str] = &[\"a\"{item}];\n\
            pub fn known(name: &str) -> bool {{ NAMES.contains(&name) }}\n\
            pub fn size(kind: char, it: &Box) -> u8 {{\n\
            let size = it.{field};\n\
            let order = match kind {{\n\
            'a'{choice} => std::cmp::Ordering::Less,\n\
            _ => std::cmp::Ordering::{variant},\n\
            }};\n\
            size + u8::from(order.is_lt()) + u8::from(order.is_le()) + u8::from(std::cmp::Ordering::Equal.is_gt())\n}}\n"
        )
    };
    let tests = |checks: &str| {
        let start = "use shop::*;\n#[test]\nfn sizes() { let same = Box { low: 1, high: 1 };";
        format!("{start} assert!(known(\"a\") && size('a', &same) == 3 && size('z', &same) < 3); {checks} }}")
    };
    let project = shop(&source(["", "", "low", "Equal"]), &tests(""));
    project.commit().write("src/lib.rs", source([" | 'b'", ", \"b\"", "high", "Greater"]));
    assert_eq!(project.verify(&[]).missed(), [2, 5, 7, 8]);
    let checks = "assert!(known(\"b\") && size('b', &Box { low: 1, high: 2 }) == 4 && size('z', &same) == 1);";
    assert_eq!(project.write("tests/fee.rs", tests(checks)).verify(&[]).verdict(), "pass");
}

#[test]
fn dependencies_are_reused_and_the_users_build_is_left_alone() {
    reuses_dependencies(None);
}

#[test]
fn a_pinned_cargo_with_the_earlier_target_folder_does_as_well() {
    let installed = Project::empty().command(&["rustup", "toolchain", "list"]).output().map(|output| stdout(&output));
    match installed.unwrap_or_default().split_whitespace().find(|name| name.starts_with("1.95")) {
        None => eprintln!("Rust 1.95 is not installed"),
        toolchain => reuses_dependencies(toolchain),
    }
}

fn reuses_dependencies(toolchain: Option<&str>) {
    let mut project = package("2021", "[dependencies]\nrates.path = '../rates'\n");
    project.environment.extend(toolchain.map(|name| ("RUSTUP_TOOLCHAIN".into(), name.into())));
    let script = "fn main() { assert!(!std::env::var(\"OUT_DIR\").unwrap().contains(\"/cache/\"), \"built again\"); }";
    project.write("../rates/Cargo.toml", manifest("rates", "2021", "[workspace]\n")).write("../rates/build.rs", script);
    project.write("../rates/src/lib.rs", "pub const LOW: u32 = 5;\n");
    project
        .write("src/lib.rs", FEE.replace("    5", "    rates::LOW"))
        .write("tests/fee.rs", WEAK)
        .must(&["cargo", "test"]);
    let evidence = project.verify(&[]);
    assert!(evidence.missed() == [2] && uses_one_build(&evidence), "{:#}", evidence.0);
    assert!(!stderr(&project.command(&["cargo", "test"]).output().unwrap()).contains("Compiling"));
}

#[test]
fn a_warm_build_follows_every_edit() {
    let project = shop(FEE, STRONG);
    assert_eq!(project.verify(&[]).verdict(), "pass");
    project.write("tests/fee.rs", WEAK);
    let long_ago = std::time::SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30);
    fs::File::open(project.root.join("tests/fee.rs")).unwrap().set_modified(long_ago).unwrap();
    assert_eq!(project.verify(&[]).missed(), [2]);
}

#[test]
fn doctests_panicking_tests_threads_and_custom_harnesses_kill() {
    let project = package("2021", "[[test]]\nname = 'own'\nharness = false\n");
    let source = "/// ```\n/// assert!(shop::a());\n/// ```\npub fn a() -> bool { true }\n\
        /// ```should_panic\n/// shop::b();\n/// ```\npub fn b() { assert!(a() == false); }\n\
        pub fn c() { b(); }\npub fn d() -> u8 { 7 }\npub fn e() -> u8 { 9 }\n";
    let tests = "#[test]\n#[should_panic]\nfn c() { shop::c() }\n\
        #[test]\nfn d() { assert_eq!(std::thread::spawn(shop::d).join().unwrap(), 7); }\n#[test]\n#[ignore]\nfn no() { panic!() }\n";
    project
        .write("src/lib.rs", source)
        .write("tests/fee.rs", tests)
        .write("tests/own.rs", "fn main() { assert_eq!(shop::e(), 9); }\n");
    let evidence = project.verify(&[]);
    assert!(evidence.verdict() == "pass" && uses_one_build(&evidence), "{:#}", evidence.0);
    assert_eq!(
        evidence.mutants().iter().map(|mutant| mutant["line"].as_u64()).collect::<std::collections::HashSet<_>>().len(),
        5
    );
}

#[test]
fn a_binary_in_another_member_kills_with_an_empty_environment() {
    let project = Project::empty();
    project.write("Cargo.toml", "[workspace]\nmembers = ['shop', 'cli']\nresolver = '2'\n");
    project.write("shop/Cargo.toml", manifest("shop", "2021", "")).write("shop/src/lib.rs", "");
    project.write("cli/Cargo.toml", manifest("cli", "2021", "[dependencies]\nshop.path = '../shop'\n"));
    project.write("cli/src/main.rs", "fn main() { print!(\"{:?}\", [49, 50].map(shop::fee)); }\n").commit();
    let test = "#[test]\nfn prints() {\n let out = std::process::Command::new(env!(\"CARGO_BIN_EXE_cli\")).env_clear().output();\n \
        assert_eq!(out.unwrap().stdout, b\"[5, 0]\");\n}\n";
    let evidence = project.write("shop/src/lib.rs", FEE).write("cli/tests/cli.rs", test).verify(&[]);
    assert!(evidence.verdict() == "pass" && uses_one_build(&evidence));
}

#[test]
fn a_static_cache_hides_no_killer() {
    let cached = "static FEES: std::sync::LazyLock<[u32; 2]> = std::sync::LazyLock::new(|| [49, 50].map(shop::fee));\n\
        #[test]\nfn a_warm() { let _ = *FEES; }\n#[test]\nfn b_check() { assert_eq!(*FEES, [5, 0]); }\n";
    assert_eq!(shop(FEE, cached).verify(&[]).verdict(), "pass");
}

#[test]
fn loops_and_recursion_that_never_end_are_caught() {
    let source = "pub fn count(mut n: u32) -> u32 {\n    while n > 3 {\n        n /= 2;\n    }\n    n\n}\n\
        pub fn depth(n: u32) -> u32 {\n    if n == 0 { 7 } else { depth(n / 2) + 1 }\n}\n";
    let tests = "#[test]\nfn a() { assert_eq!([3, 4, 12].map(shop::count), [3, 2, 3]); }\n#[test]\nfn b() { assert_eq!(shop::depth(8), 11); }\n";
    let evidence = shop(source, tests).verify(&[]);
    assert!(evidence.verdict() == "pass" && !evidence.with_status(&["timeout"]).is_empty(), "{:#}", evidence.0);
}

#[test]
fn code_that_is_not_built_is_unknown_until_its_feature_is_given() {
    let project = package("2021", "[features]\nextra = []\n");
    project.write(
        "src/lib.rs",
        "#[cfg(feature = \"extra\")]\npub mod extra;\n#[cfg(test)]\nmod helpers;\n#[test]\nfn any() {}\n",
    );
    project.write("src/helpers.rs", "pub fn one() -> u8 { 1 }\n");
    project.write("src/extra.rs", "pub fn two() -> u8 { 2 }\n#[test]\nfn check() { assert_eq!(two(), 2); }\n");
    let evidence = project.verify(&[]);
    assert!(
        evidence.verdict() == "incomplete"
            && evidence.says("cfg(feature = \\\"extra\\\")")
            && evidence.files() == ["src/extra.rs"]
    );
    assert_eq!(project.verify(&["--", "--features", "extra"]).verdict(), "pass");
}

#[test]
fn code_that_runs_at_build_time_is_judged_by_plain_edits() {
    let project = package("2021", "[workspace]\n[build-dependencies]\nrates.path = 'rates'\n");
    project.write("rates/Cargo.toml", manifest("rates", "2021", "")).write("rates/src/lib.rs", "");
    project.write("build.rs", "fn main() { println!(\"cargo::rustc-env=LOW={}\", rates::low()); }\n");
    project.write("src/lib.rs", "#[test]\nfn low() { assert_eq!(env!(\"LOW\"), \"5\"); }\n").commit();
    let evidence = project.write("rates/src/lib.rs", "pub fn low() -> u8 { 5 }\n").verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.with_status(&["killed"]).len() == 2, "{:#}", evidence.0);
}

#[test]
fn a_const_fn_that_another_file_needs_stays_const() {
    let project = shop(
        "pub const fn low() -> bool { true }\n/// ```\n/// const _: () = shop::other();\n/// ```\npub const fn other() {}\n",
        "const LOW: bool = shop::low();\n#[test]\nfn low() { assert!(LOW); }\n",
    );
    let evidence = project.verify(&[]);
    assert!(
        evidence.verdict() == "pass" && uses_one_build(&evidence) && evidence.mutants().len() == 1,
        "{:#}",
        evidence.0
    );
}

#[test]
fn a_mutant_is_unviable_only_if_its_own_edit_does_not_compile() {
    let source =
        "pub fn join(a: String, b: &str) -> String {\n    a + b\n}\npub fn one() -> &'static u8 {\n    &1\n}\n";
    let tests =
        "#[test]\nfn all() { assert_eq!((shop::join(\"a\".into(), \"b\"), *shop::one()), (\"ab\".into(), 1)); }\n";
    let evidence = shop(source, tests).verify(&[]);
    let statuses: Vec<_> = evidence.mutants().iter().map(|mutant| mutant["status"].as_str().unwrap()).collect();
    assert_eq!((evidence.verdict(), &statuses[..]), ("pass", &["killed", "unviable", "killed", "killed"][..]));
}

#[test]
fn code_or_tests_that_fail_by_themselves_fail() {
    for (source, tests) in
        [(FEE.replace("    5", "    \"5\""), STRONG.to_owned()), (FEE.to_owned(), STRONG.replace("(5, 0)", "(5, 1)"))]
    {
        let evidence = shop(&source, &tests).verify(&[]);
        assert!(
            evidence.0["checks"][0]["status"] == "fail" && evidence.with_status(&["killed", "unviable"]).is_empty()
        );
    }
    assert!(shop(FEE, "").verify(&[]).says("no tests were found"));
}

#[test]
fn workers_that_clash_on_a_folder_kill_nothing() {
    let common = tempfile::tempdir().unwrap();
    let lock = common.path().join("lock");
    let test = format!(
        "#[test]\nfn fee() {{\n std::fs::create_dir({lock:?}).unwrap();\n std::thread::sleep(std::time::Duration::from_millis(50));\n \
         [10, 50, 90].map(shop::fee);\n std::fs::remove_dir({lock:?}).unwrap();\n}}\n"
    );
    let evidence = shop(FEE, &test).verify(&["--jobs", "2"]);
    assert_eq!(evidence.with_status(&["survived"]).len(), evidence.mutants().len());
}

#[test]
fn tests_that_pass_only_apart_fail() {
    let once = "static RUNS: std::sync::atomic::AtomicU8 = std::sync::atomic::AtomicU8::new(0);\n\
        fn first() { assert_eq!(RUNS.fetch_add(1, std::sync::atomic::Ordering::SeqCst), 0); }\n\
        #[test]\nfn a() { first() }\n#[test]\nfn b() { first() }\n";
    assert_eq!(shop(FEE, &[STRONG, once].concat()).verify(&[]).0["checks"][0]["status"], "fail");
}

#[test]
fn tests_that_share_a_process_in_the_baseline_are_still_told_apart() {
    let aloof = |range: std::ops::Range<u32>| range.map(|n| format!("#[test]\nfn t{n}() {{}}\n")).collect::<String>();
    let tests = [aloof(100..160), STRONG.replace("fn fee", "fn t160"), aloof(161..200)].concat();
    let project = shop(FEE, &tests);
    let evidence = project.verify(&[]);
    assert_eq!((evidence.verdict(), &evidence.0["counts"]["tests"]), ("pass", &100.into()));
    assert!(evidence.mutants().iter().all(|it| it["killedBy"] == "tests/fee.rs::t160" && it["testCount"] == 1));
    project.write("tests/fee.rs", tests.replace("t130() {}", "t130() { panic!() }"));
    assert_eq!(project.verify(&[]).check("tests"), "fail");
}
