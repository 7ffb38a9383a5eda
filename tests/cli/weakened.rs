//! A change that makes the tests catch less fails, and one that only rearranges them passes.

use crate::project::{Evidence, FEE, Project, STRONG, WEAK};
use crate::rust;

const OTHER: &str = "def test_other():\n    assert True\n";

fn settled(tests: &str) -> Project {
    let project = Project::python().with_change(tests);
    project.write("tests/test_other.py", OTHER).commit();
    project
}

/// It fails for the boundary alone, and names the test that caught it.
fn assert_lost_boundary(evidence: &Evidence, test: &str) {
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![2]), "{:#}", evidence.0);
    assert!(
        evidence.mutants().iter().all(|mutant| mutant["hint"].as_str().unwrap().contains(test)),
        "{:#}",
        evidence.0
    );
}

#[test]
fn a_weaker_assertion_fails_and_a_refactored_one_passes() {
    let project = settled(STRONG);
    let evidence = project.write("tests/test_fees.py", WEAK).verify(&[]);
    assert_lost_boundary(&evidence, "test_fees.py::test_fee");
    assert_eq!(evidence.0["findings"][0]["title"], "no test checks this boundary any more");
    let table = "import pytest\nfrom shop.fees import fee\n\n\
        @pytest.mark.parametrize('total, due', [(49, 5), (50, 0), (51, 0)])\ndef test_due(total, due):\n    assert fee(total) == due\n";
    let evidence = project.write("tests/test_fees.py", table).verify(&[]);
    assert!(
        evidence.verdict() == "pass" && evidence.mutants().is_empty() && evidence.says("lose none"),
        "{:#}",
        evidence.0
    );
}

#[test]
fn a_test_that_is_skipped_deselected_or_deleted_fails() {
    let project = settled(STRONG);
    project.write("tests/test_other.py", WEAK).commit();
    let skipped = STRONG.replace("def test", "import pytest\n@pytest.mark.skipif(True, reason='')\ndef test");
    let evidence = project.write("tests/test_fees.py", skipped.replace("True", "False")).verify(&[]);
    assert!(evidence.verdict() == "pass" && !evidence.says("lose none"));
    assert_lost_boundary(&project.write("tests/test_fees.py", skipped).verify(&[]), "test_fees.py");
    project.write("tests/test_fees.py", STRONG);
    project.write("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '--deselect tests/test_fees.py'\n");
    assert_lost_boundary(&project.verify(&[]), "test_fees.py");
    project.git(&["checkout", "."]);
    project.git(&["rm", "-rq", "tests"]);
    let evidence = project.verify(&[]);
    assert_eq!((evidence.verdict(), evidence.missed()), ("fail", vec![2, 3, 4]), "{:#}", evidence.0);
}

#[test]
fn an_emptied_helper_in_another_file_fails() {
    let project = settled("def test_fee(charges):\n    charges(50, 0)\n");
    let fixture = "import pytest\nfrom shop.fees import fee\n\n@pytest.fixture\ndef charges():\n    \
        def check(total, due):\n        assert fee(total) == due\n    return check\n";
    project.write("tests/conftest.py", fixture).write("tests/test_other.py", WEAK).commit();
    let evidence = project.write("tests/conftest.py", fixture.replace("assert fee(total) == due", "pass")).verify(&[]);
    assert_lost_boundary(&evidence, "test_fees.py");
}

#[test]
fn code_that_goes_with_its_tests_passes_but_hides_no_other_loss() {
    let tests =
        |rest: &str| rest.replace("import fee", "import fee, tax") + "\ndef test_tax():\n    assert tax() == 7\n";
    let project = settled(&tests(STRONG));
    project.write("shop/fees.py", format!("{FEE}\ndef tax():\n    return 7\n")).commit();
    assert_eq!(project.write("shop/fees.py", FEE).write("tests/test_fees.py", STRONG).verify(&[]).verdict(), "pass");
    assert_lost_boundary(&project.write("tests/test_fees.py", WEAK).verify(&[]), "test_fee");
}

#[test]
fn an_assertion_that_changes_with_the_code_passes() {
    let project = settled(STRONG);
    project
        .write("shop/fees.py", FEE.replace("return 5", "return 6"))
        .write("tests/test_fees.py", STRONG.replace("[5,", "[6,"));
    let evidence = project.verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.0["notes"] == serde_json::json!([]), "{:#}", evidence.0);
}

#[test]
fn rust_tests_in_a_source_file_are_compared_even_if_some_no_longer_compile() {
    let source = |tax: &str, low: u8, call: &str| {
        format!(
            "{}pub fn tax({tax}) {{}}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n    \
             #[test]\n    fn free() {{ assert_eq!((fee(49), fee({low})), (5, 0)); }}\n    #[test]\n    fn taxed() {{ tax({call}); }}\n}}\n",
            rust::FEE
        )
    };
    let project = rust::package("2021", "");
    project.write("src/lib.rs", source("", 50, "")).commit();
    assert_lost_boundary(&project.write("src/lib.rs", source("_: u8", 90, "1")).verify(&[]), "tests::free");
    let evidence = project.write("src/lib.rs", rust::FEE).write("tests/fee.rs", rust::STRONG).verify(&[]);
    assert!(evidence.verdict() == "pass" && evidence.says("lose none"), "{:#}", evidence.0);
}

fn under_node(script: &str, prelude: &str) {
    let tests = |low: u32, rest: &str| {
        format!(
            "import assert from 'node:assert';\nimport {{ fee }} from '../index.js';\n{prelude}\n\
             it('is free from 50', () => {{ assert.deepEqual([fee(49), fee({low})], [5, 0]); }});\n{rest}"
        )
    };
    let manifest = serde_json::json!({ "name": "shop", "type": "module", "scripts": { "test": script } });
    let project = Project::node_from("node", manifest).unwrap();
    project.write("index.js", "export function fee(total) {\n  if (total >= 50) return 0;\n  return 5;\n}\n");
    project.write("test/other.test.js", format!("{prelude}\nit('is other', () => {{}});\n"));
    project.write("test/fee.test.js", tests(50, "it('was red', () => { assert.ok(fee(0) === 4); });\n")).commit();
    assert_lost_boundary(&project.write("test/fee.test.js", tests(90, "")).verify(&[]), "is free from 50");
}

#[test]
fn a_weaker_assertion_fails_under_node_test() {
    under_node("node --test test/*.js", "import { it } from 'node:test';");
}

#[test]
#[ignore = "slow: the same under the other runners"]
fn a_weaker_assertion_fails_under_every_node_runner() {
    under_node("mocha", "");
    under_node("vitest run --globals", "");
    under_node("NODE_OPTIONS=--experimental-vm-modules jest", "");
}
