//! The commands around the main job, and what they print and store.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::project::{FEE, Project, stderr, stdout};

#[test]
fn a_gap_is_shown_with_its_place_cause_tests_and_remedy() {
    let report = stdout(&Project::weak().diffmut(&[]));
    for part in [
        "shop/fees.py:2:8",
        "^^^^^^^^^^^ the tests still pass with `total > 50`",
        "why: no test has `total == 50`",
        "tests/test_fees.py::test_fee",
        "help: test the case in which both sides are equal",
        "1 gap: 2 of 8 mutants",
        "verdict: fail",
        "next: add a test",
    ] {
        assert!(report.contains(part), "no `{part}` in:\n{report}");
    }
}

#[test]
fn a_function_that_no_test_calls_or_checks_is_one_gap() {
    let project = Project::strong();
    project.write("shop/more.py", FEE.replace("fee", "uncalled") + &FEE.replace("fee", "unchecked"));
    project.write("tests/test_more.py", "from shop.more import unchecked\n\ndef test_it():\n    unchecked(1)\n");
    let evidence = project.verify(&[]);
    let titles: Vec<_> =
        evidence.0["findings"].as_array().unwrap().iter().map(|gap| gap["title"].as_str().unwrap()).collect();
    assert_eq!(titles, ["no test calls `uncalled`", "no test checks what `unchecked` does"]);
}

#[test]
fn source_text_cannot_drive_the_terminal() {
    let project = Project::weak();
    project
        .write("shop/fees.py", FEE.replace("50:", "50:  # \x1b[2J").replace("5\n", "5  # diffmut: ignore \x1b[2J x\n"));
    let report = stdout(&project.diffmut_command(&[]).env("CLICOLOR_FORCE", "1").output().unwrap());
    assert!(report.contains("\x1b[1m") && !report.contains("\x1b[2J"));
}

#[test]
fn evidence_is_stored_with_a_digest_that_anyone_can_check() {
    let project = Project::strong();
    let Value::Object(mut evidence) = project.verify(&[]).0 else { panic!("evidence is an object") };
    let run = evidence["runId"].as_str().unwrap().to_owned();
    for stored in ["latest.json".to_owned(), format!("runs/{run}.json")] {
        assert_eq!(
            serde_json::from_str::<Value>(&project.read(&format!(".diffmut/{stored}"))).unwrap(),
            Value::Object(evidence.clone())
        );
    }
    assert!(project.read(".diffmut/index.jsonl").contains(&run) && !project.git(&["status", "-s"]).contains("diffmut"));
    let digest = evidence.remove("digest").unwrap();
    let mut rest = Value::Object(evidence);
    rest.sort_all_objects();
    assert_eq!(digest, hex::encode(Sha256::digest(rest.to_string())));
}

#[test]
fn the_fingerprint_outlives_a_commit_but_not_an_edit() {
    let project = Project::empty();
    let fingerprint = || project.verify(&[]).0["workspace"]["fingerprint"].clone();
    project.write("notes", "a");
    let first = fingerprint();
    project.commit();
    assert_eq!(fingerprint(), first);
    project.write("notes", "b");
    assert_ne!(fingerprint(), first);
}

#[test]
fn show_prints_a_patch_that_applies_and_replay_runs_it() {
    let project = Project::weak();
    assert!(stderr(&project.diffmut(&["show", "0"])).contains("run diffmut first"));
    let evidence = project.verify(&[]);
    let [survivor, killed] =
        ["survived", "killed"].map(|status| evidence.with_status(&[status])[0]["id"].as_str().unwrap());
    assert_eq!(
        [survivor, killed, "zz"].map(|id| project.diffmut(&["replay", id]).status.code()),
        [Some(1), Some(0), Some(2)]
    );
    let patch = project.home.path().join("patch");
    std::fs::write(&patch, project.diffmut(&["show", &survivor[..6]]).stdout).unwrap();
    project.git(&["apply", patch.to_str().unwrap()]);
    assert_eq!(project.read("shop/fees.py"), FEE.replace(">=", ">"));
    assert!(stderr(&project.diffmut(&["replay", survivor])).contains("has changed since"));
    project.write(".diffmut/latest.json", project.read(".diffmut/latest.json").replace("survived", "killed"));
    assert!(stderr(&project.diffmut(&["show", survivor])).contains("edited or damaged"));
}

#[test]
fn the_reference_gives_the_same_answers() {
    let project = Project::weak();
    let statuses =
        |arguments| project.verify(arguments).mutants().iter().map(|m| m["status"].clone()).collect::<Vec<_>>();
    assert_eq!(statuses(&["--reference"]), statuses(&[]));
}

#[test]
fn arguments_reach_the_test_command() {
    let project = Project::strong();
    project.write("tests/test_red.py", "def test_red():\n    assert False\n");
    assert_eq!(
        [&[][..], &["--", "-k", "fee"]].map(|arguments| project.verify(arguments).verdict().to_owned()),
        ["fail", "pass"]
    );
}

#[test]
fn a_new_waiver_is_shown_and_a_setting_makes_it_wait_for_a_person() {
    let project = Project::weak();
    project.write("shop/fees.py", FEE.replace("50:", "50:  # diffmut: ignore[flip] the limit is not agreed"));
    let output = project.diffmut(&[]);
    assert!(
        output.status.success()
            && stdout(&output).contains("new waiver: shop/fees.py:2 [flip]: the limit is not agreed")
    );
    assert_eq!(project.write("diffmut.toml", "new_waivers = 'incomplete'").verify(&[]).verdict(), "incomplete");
}

#[test]
fn a_waiver_or_a_setting_accepts_another_language() {
    let project = Project::strong();
    assert_eq!(project.write("a.go", "// diffmut: ignore covered by its own pipeline\n").verify(&[]).verdict(), "pass");
    assert_eq!(
        project.write("a.go", "package a\n").write("diffmut.toml", "accept_unsupported = true").verify(&[]).verdict(),
        "pass"
    );
}

#[test]
fn a_change_with_nothing_to_mutate_passes_on_its_tests_and_says_why() {
    let project = Project::weak();
    let evidence = project.commit().write("shop/fees.py", format!("# Fees.\n{FEE}")).verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.says("only comments") && evidence.0["counts"]["tests"] == 1);
}

#[test]
fn wrong_settings_are_named_before_anything_runs() {
    let project = Project::empty();
    for (settings, complaint) in [("exlude = []", "exlude"), ("exclude = ['[']", "unclosed"), ("exclude = 1", "line 1")]
    {
        let output = project.write("diffmut.toml", settings).diffmut(&[]);
        assert!(output.status.code() == Some(2) && stderr(&output).contains(complaint), "{}", stderr(&output));
    }
    assert!(project.write("diffmut.toml", "\u{feff}exclude = ['a']\r\n").diffmut(&["list"]).status.success());
}

#[test]
fn clean_removes_the_copies_and_nothing_else() {
    let project = Project::strong();
    project.verify(&[]);
    let cache = project.home.path().join("cache");
    std::fs::write(cache.join("mine"), "").unwrap();
    assert!(project.diffmut(&["clean"]).status.success());
    assert_eq!(cache.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect::<Vec<_>>(), ["mine"]);
}

#[test]
fn the_demo_finds_its_gap() {
    let output = Project::empty().diffmut(&["demo"]);
    assert!(output.status.success() && stdout(&output).contains("no test has `total == 50`"), "{}", stderr(&output));
}

#[test]
fn the_manual_names_every_operator_and_only_paths_that_exist() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let operators = std::fs::read_to_string(root.join("docs/operators.md")).unwrap();
    assert!(diffmut_engine::Operator::ALL.iter().all(|operator| operators.contains(&format!("`{}`", operator.name()))));
    let pages = root.join("docs").read_dir().unwrap().map(|page| page.unwrap().path()).chain([root.join("README.md")]);
    for text in pages.filter_map(|page| std::fs::read_to_string(page).ok()) {
        let folders = ["benches/", "corpus/", "engine/", "gates/", "mutators/", "runners/", "scripts/"];
        for path in
            text.split('`').filter(|code| folders.iter().any(|folder| code.starts_with(folder)) && !code.contains(' '))
        {
            assert!(root.join(path).exists(), "{path} does not exist");
        }
    }
}

#[test]
fn fail_fast_stops_at_the_first_gap() {
    let project = Project::weak();
    project.write("shop/fees.py", format!("{}\ndef tax(total):\n    return total // 10\n", crate::project::FEE));
    let evidence = project.verify(&["--fail-fast", "--jobs", "1"]);
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![7]));
    assert!(evidence.says("--fail-fast") && !evidence.with_status(&["unknown"]).is_empty());
}

#[test]
fn timings_add_up_to_the_run() {
    let output = Project::weak().diffmut(&["--timings", "--format", "json"]);
    let evidence: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let phases = evidence["timings"]["phasesMs"].as_object().unwrap();
    let names: Vec<_> = phases.keys().collect();
    assert_eq!(names[..6], ["scope", "parsing", "copies", "baseline", "mutants", "confirmation"]);
    let sum: u64 = phases.values().map(|ms| ms.as_u64().unwrap()).sum();
    assert!(sum <= evidence["durationMs"].as_u64().unwrap() && phases["baseline"] != 0);
    assert!(stderr(&output).contains("idle cores"));
}

#[test]
fn a_guard_that_only_saves_time_is_offered_a_waiver_that_works() {
    let project = Project::python()
        .with_change("from shop.fees import fee\n\ndef test_fee():\n    assert [fee(' a'), fee('a')] == ['a', 'a']\n");
    let source = "def fee(name):\n    if ' ' in name:\n        name = name.strip()\n    return name\n";
    let evidence = project.write("shop/fees.py", source).verify(&[]);
    let hint = evidence.with_status(&["survived"])[0]["hint"].as_str().unwrap();
    let waiver = hint.split('`').nth(1).unwrap();
    project.write("shop/fees.py", source.replace("    if", &format!("    {waiver}\n    if")));
    assert_eq!(project.verify(&[]).verdict(), "pass");
}

#[test]
fn a_branch_that_no_test_needs_is_one_gap() {
    let project =
        Project::python().with_change("from shop.fees import fee\n\ndef test_fee():\n    assert fee([1]) == 1\n");
    let source = "def fee(items):\n    if items:\n        items.append(2)\n        items.append(3)\n    items.append(4)\n    return items[0]\n";
    let evidence = project.write("shop/fees.py", source).verify(&[]);
    let lines: Vec<_> = evidence.0["findings"].as_array().unwrap().iter().map(|gap| &gap["line"]).collect();
    assert_eq!((lines, evidence.missed()), (vec![&2.into(), &5.into()], vec![2, 3, 4, 5]));
}
