//! `diffmut review` and `diffmut red`.

use serde_json::json;

use crate::project::{FEE, Project, STRONG};

#[test]
fn a_review_mark_touches_nothing_of_gits_and_outlives_a_collection_in_a_linked_worktree() {
    let mut project = Project::quick("");
    let (main, linked) = (project.root.clone(), project.home.path().join("linked"));
    project.git(&["worktree", "add", "-q", linked.to_str().unwrap()]);
    project.root = linked;
    project.write("draft.txt", "one\n").write("notes.txt", "staged\n").git(&["add", "notes.txt"]);
    project.expect(&["review", "scope"], 0, "+one");
    let gits = || [&["ls-files", "-s"][..], &["for-each-ref"], &["count-objects"]].map(|words| project.git(words));
    let before = gits();
    project.expect(&["review", "mark"], 0, "reviewed");
    assert_eq!(gits(), before);
    project.git(&["-C", main.to_str().unwrap(), "gc", "-q", "--prune=now"]);
    let scope =
        project.write("draft.txt", "one\r\ntwo\r\n").write("logo.png", b"\0").expect(&["review", "scope"], 0, "");
    assert!(
        scope.contains("\n one\n+two\n") && scope.contains("logo.png (not text") && !scope.contains("staged"),
        "{scope}"
    );
}

#[test]
fn all_that_a_reviewer_reads_of_300_lines_leaves_it_room() {
    let project = Project::python();
    let function =
        |n| format!("def fee_{n}(total, rate):\n    if total >= {n} and rate < 9:\n        return total * rate\n");
    project.commit().write("fees.py", (0..100).map(function).collect::<String>());
    project.write("tests/test_fees.py", "import fees\n\ndef test_fee():\n    assert fees.fee_1(5, 2) == 10\n");
    let scope = project.write("uv.lock", "x\n".repeat(9000)).expect(&["review", "scope"], 0, "+def fee_99");
    let verdict = project.expect(&[], 1, "more gaps");
    // At three characters a token, under a third of the reviewer's 50,000.
    assert!(scope.len() + verdict.len() < 45_000, "{} and {}", scope.len(), verdict.len());
    assert_eq!(project.expect(&["review", "scope", "uv.lock"], 0, "").matches("+x").count(), 9000);
}

#[test]
fn rules_are_whole_sections_of_either_file() {
    let project = Project::quick("");
    project.write(
        "CLAUDE.md",
        "\u{feff}# Money `rules`\r\none\r\n~~~\r\n# code\r\n~~~\r\n## Tax\r\ntwo\r\n# Style\r\nthree\r\n",
    );
    project.write("AGENTS.md", "Lessons\n=======\nfour\n");
    let rules = project.expect(&["review", "rules", "money rules", "tax", "Lessons"], 0, "");
    assert_eq!(rules, "# Money `rules`\none\n~~~\n# code\n~~~\n## Tax\ntwo\n\nLessons\n=======\nfour\n");
    project.expect(&["review", "rules"], 0, "CLAUDE.md: Style");
    project.expect(&["review", "rules", "code"], 2, "no section `code`");
}

#[test]
fn red_says_how_each_new_test_fares_on_the_earlier_code() {
    let project = Project::python();
    let old = "from shop.fees import fee\n\ndef test_old():\n    assert fee(1) > 0\n";
    project.write("shop/__init__.py", "").write("shop/fees.py", "def fee(total):\n    return 4 // total\n");
    project.write("tests/test_fees.py", old).commit().write("shop/fees.py", FEE).write("shop/tax.py", "RATE = 2\n");
    let new = [("value", "fee(1) == 5"), ("zero", "fee(0) == 5"), ("vacuous", "fee(2) > 0"), ("wrong", "fee(2) == 9")];
    let new = new.map(|(name, claim)| format!("\ndef test_{name}():\n    assert {claim}\n"));
    project.write("tests/test_fees.py", old.to_owned() + &new.concat());
    project.write("tests/test_tax.py", "import shop.tax\n\ndef test_rate():\n    assert shop.tax.RATE == 2\n");
    let before = project.contents();
    let red = project.json(&["red"]);
    let rows = red["tests"].as_array().unwrap().iter();
    let rows: Vec<_> =
        rows.map(|t| json!([t["name"], t["before"]["outcome"], t["now"]["outcome"], t["verdict"]])).collect();
    let expected = [
        json!(["tests/test_fees.py::test_vacuous", "passed", "passed", "fail"]),
        json!(["tests/test_fees.py::test_value", "assertion", "passed", "pass"]),
        json!(["tests/test_fees.py::test_wrong", "assertion", "assertion", "fail"]),
        json!(["tests/test_fees.py::test_zero", "error", "passed", "pass"]),
        json!(["tests/test_tax.py::test_rate", "not-loaded", "passed", "incomplete"]),
    ];
    assert_eq!(rows, expected);
    assert!(project.contents() == before);
    project.expect(&["red", "test_value", "tests/test_fees.py::test_zero"], 0, "fails an assertion");
    project.expect(&["red", "tests/test_tax.py"], 3, "fails to import or compile");
    project.expect(&["red", "test_absent"], 2, "no test is called");
    project.commit().expect(&["red"], 3, "no new or edited test");
}

#[test]
fn a_regression_test_is_red_on_the_code_as_it_was_reviewed() {
    let project = Project::strong();
    project.expect(&["red", "--since-review"], 2, "diffmut review mark");
    project.write("shop/fees.py", FEE.replace(">=", ">")).expect(&["review", "mark"], 0, "reviewed");
    let beside_the_defect = "\ndef test_large():\n    assert fee(90) == 0\n";
    project.write("shop/fees.py", FEE).write("tests/test_fees.py", STRONG.to_owned() + beside_the_defect);
    project.expect(&["red"], 0, "test_large");
    project.expect(&["red", "--since-review"], 1, "test_large");
    project.expect(&["red", "--since-review", "test_fee"], 0, "the last review");
}

#[test]
fn red_tells_a_rust_test_that_fails_from_one_that_does_not_compile() {
    let project = Project::empty();
    project.write("Cargo.toml", "[package]\nname = 'shop'\nversion = '1.0.0'\nedition = '2021'\n");
    project.write("src/lib.rs", "pub fn fee() -> u8 { 4 }\n").commit();
    let inline = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn inside() { assert_eq!(super::fee(), 5); }\n}\n";
    project.write("src/lib.rs", format!("pub fn fee() -> u8 {{ 5 }}\npub fn tax() -> u8 {{ 1 }}\n{inline}"));
    project.write("tests/fee.rs", "use shop::fee as f;\n#[test]\nfn fee() { assert_eq!(f(), 5); }\n");
    let red = project.json(&["red"]);
    let mut outcomes: Vec<_> =
        red["tests"].as_array().unwrap().iter().map(|t| t["verdict"].as_str().unwrap()).collect();
    outcomes.sort();
    assert_eq!(outcomes, ["incomplete", "pass"], "{red:#}");
    project.write("tests/fee.rs", "#[test]\nfn tax() { assert_eq!(shop::tax(), 1); }\n");
    project.expect(&["red", "tax"], 3, "fails to import or compile");
}
