//! Which edits of tests raise a doubt, and which functions it falls on.

use std::collections::BTreeSet;

use diffmut_mutators::FileChange;
use diffmut_mutators::Language::{self, JavaScript, Python, Rust};
use diffmut_mutators::weakening::{Member, Survey, TestChange, losses, with_earlier_tests, without_imports_of};

const PYTHON: &str = "\
import pytest
from shop import fee, tax

CASES = [(1, 2), (3, 4)]

def check(total):
    assert fee(total) == 0

def test_free():
    check(50)

@pytest.mark.parametrize('a, b', CASES)
def test_table(a, b):
    assert tax(a) == b

class TestRoute:
    def setup_method(self):
        self.client = client()

    @pytest.mark.parametrize('n', [1, 2])
    def test_get(self, n):
        page = self.client.get(f'/api/items/{n}')
        assert page.ok
";
const SHOP: &str = "\
def fee(total):
    return rate(total)
def rate(total):
    return 0
def tax(total):
    return total + 1
@app.get('/items/{number}')
def show(number):
    return number
";
const RUST: &str = "\
pub fn fee() -> u8 { 5 }
#[cfg(test)]
mod tests {
    use super::*;
    fn check(n: u8) { assert_eq!(fee(), n); }
    #[test]
    fn five() { check(5); }
    #[test]
    fn other() { assert!(true); }
}
";

const JAVASCRIPT: &str = "\
import { fee, tax } from './shop'
function check(total: number) {
  expect(fee(total)).toBe(0)
}
describe('shop', () => {
  it('is free', () => { check(50) })
  test.each([[1, 2], [3, 4]])('taxes %i', (a, b) => {
    assert.equal(tax(a), b)
  })
})
await test('serves', async (t) => {
  const page = await request(app).get(`/items/${1}`)
  t.equal(page.status, 200)
})
";
const SHOP_IN_JAVASCRIPT: &str = "\
export function fee(total) { return 0 }
export const tax = (total) => total + 1
app.get('/items/:number', (request, reply) => { reply.send(1) })
";

/// The tests in doubt, then the functions to mutate.
fn doubts(language: Language, (old, new): (&str, &str), new_path: Option<&str>, strictly: bool) -> String {
    let (path, source) = match language {
        Python => ("tests/test_shop.py", Some(("shop.py", SHOP))),
        JavaScript => ("src/shop.test.ts", Some(("src/shop.ts", SHOP_IN_JAVASCRIPT))),
        Rust => ("src/lib.rs", None),
    };
    let is_source = source.is_none();
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let change =
        TestChange { old_path: path, new_path: new_path.unwrap_or(path), old: Some(old), new: Some(new), is_source };
    let mut members = vec![Member { path: path.into(), bytes: old.into(), is_source }];
    members.extend(source.map(|(path, text)| Member { path: path.into(), bytes: text.into(), is_source: true }));
    let survey = Survey::new(members);
    let losses = losses(&[change], strictly);
    if !losses.unless_run.is_empty() {
        return losses.unless_run.iter().map(|((_, name), _)| format!("{name}?")).collect();
    }
    let doubted = survey.doubted(&losses);
    let all = BTreeSet::from(["*".to_owned()]);
    let tests = doubted.tests.values().flat_map(|names| if names.is_empty() { &all } else { names });
    let functions = survey.reach(&doubted, strictly).functions;
    tests.chain(functions.values().flatten()).cloned().collect::<Vec<_>>().join(" ")
}

fn edited(language: Language, text: &str, rows: &[(&str, &str, &str)]) {
    for (from, to, expected) in rows {
        assert!(text.contains(from), "{from}");
        assert_eq!(doubts(language, (text, &text.replace(from, to)), None, false), *expected, "{from} => {to}");
    }
}

#[test]
fn additions_new_names_and_layout_raise_no_doubt() {
    let rows = [
        ("test_free", "test_free_from_fifty", ""),
        ("TestRoute", "TestItems", ""),
        ("    check(50)", "    check(51)\n    # why\n    check( 50 )", ""),
        ("(3, 4)]", "(3, 4), (5, 6)]", ""),
        ("[1, 2]", "[0, 1, 2]", ""),
        ("class TestRoute", "@pytest.mark.skip\ndef test_new():\n    pass\n\nclass TestRoute", ""),
        ("import pytest", "import os, pytest", ""),
    ];
    edited(Python, PYTHON, &rows);
    edited(
        Rust,
        RUST,
        &[("fn five", "fn is_five", ""), ("{ 5 }", "{ 6 }", ""), ("check(5);", "check(5); check(5);", "")],
    );
    assert_eq!(doubts(Python, (PYTHON, PYTHON), Some("tests/test_all.py"), true), "");
}

#[test]
fn each_way_to_weaken_a_python_test_raises_one() {
    let all = "test_free test_get test_table fee show tax";
    let rows = [
        ("    assert fee(total) == 0", "    pass", "test_free fee"),
        ("== b", "== b or True", "test_table tax"),
        (", (3, 4)]", "]", "test_table tax"),
        ("[1, 2]", "[1]", "test_get show"),
        ("def test_free", "@pytest.mark.skip\ndef test_free", "test_free fee"),
        ("def test_free", "@pytest.mark.slow\ndef test_free", "test_free?"),
        ("def test_free", "@pytest.mark.skipif(WINDOWS)\ndef test_free", "test_free?"),
        ("def test_free", "def _test_free", "test_free fee"),
        ("    check(50)", "    return\n    check(50)", "test_free fee"),
        ("    check(50)", "    try:\n        check(50)\n    except Exception:\n        pass", "test_free fee"),
        ("class TestRoute", "def test_free():\n    pass\n\nclass TestRoute", "test_free fee"),
        ("class TestRoute", "class Route", "test_get show"),
        ("= client()", "= client()\n        pytest.skip()", "test_get show"),
        ("CASES = ", "pytestmark = pytest.mark.xfail\nCASES = ", all),
    ];
    edited(Python, PYTHON, &rows);
    assert_eq!(doubts(Python, (PYTHON, PYTHON), Some("tests/old_shop.py"), false), all);
}

#[test]
fn each_way_to_weaken_a_rust_test_raises_one() {
    let rows = [
        ("assert_eq!(fee(), n);", "", "five fee"),
        ("    fn five", "    #[ignore]\n    fn five", "five fee"),
        ("    #[test]\n    fn five", "    fn five", "five fee"),
        ("check(5);", "/* check(5); */", "five fee"),
        ("cfg(test)", "cfg(any())", "five?other?"),
    ];
    edited(Rust, RUST, &rows);
}

#[test]
fn javascript_is_read_by_its_calls() {
    let rows = [
        ("'is free'", "'costs nothing'", ""),
        ("'shop', ", "'the shop', ", ""),
        ("[3, 4]]", "[3, 4], [5, 6]]", ""),
        ("await test(", "it.skip('later', () => {})\nawait test(", ""),
        ("expect(fee(total)).toBe(0)", "", "is free fee"),
        ("it('is", "it.skip('is", "is free fee"),
        ("it('is", "xit('is", "is free fee"),
        (", [3, 4]]", "]", "taxes %i tax"),
        ("describe(", "describe.skip(", "is free taxes %i fee tax"),
        ("'serves', ", "'serves', { skip: true }, ", "serves app.get(/items/:number)"),
        ("t.equal(page.status, 200)", "t.ok(page)", "serves app.get(/items/:number)"),
        (
            "await test(",
            "it.only('new', () => {})\nawait test(",
            "is free serves taxes %i app.get(/items/:number) fee tax",
        ),
    ];
    edited(JavaScript, JAVASCRIPT, &rows);
}

#[test]
fn tests_that_change_alone_are_doubted_for_any_edit_and_followed_further() {
    let other_input = PYTHON.replace("items/{n}", "items/1");
    assert_eq!(doubts(Python, (PYTHON, &other_input), None, false), "");
    assert_eq!(doubts(Python, (PYTHON, &other_input), None, true), "test_get show");
    assert_eq!(doubts(Python, (PYTHON, &PYTHON.replace("(50)", "(60)")), None, true), "test_free fee rate");
}

#[test]
fn a_lost_assertion_points_at_the_nearest_function_behind_it() {
    let test = "def test_all():\n    due = fee(1)\n    gross = tax(2)\n    text = str(gross)\n    assert due\n    assert text\n";
    edited(Python, test, &[("assert due", "pass", "test_all fee"), ("assert text", "pass", "test_all tax")]);
}

#[test]
fn beside_a_change_of_the_code_reworded_tests_bring_few_functions() {
    let each = |form: &str| (0..100).map(|number| form.replace('N', &number.to_string())).collect::<String>();
    let (old, source) = (each("def test_N():\n    assert fN() == 1\n"), each("def fN():\n    return 1\n"));
    for (new, expected) in [(old.replace("== 1", "is 1"), 20), (old.replace("assert ", "_ = "), 75)] {
        let (path, old, new) = ("test_f.py", old.as_bytes(), new.as_bytes());
        let change = TestChange { old_path: path, new_path: path, old: Some(old), new: Some(new), is_source: false };
        let survey = Survey::new(vec![
            Member { path: path.into(), bytes: old.into(), is_source: false },
            Member { path: "f.py".into(), bytes: source.clone().into(), is_source: true },
        ]);
        let reach = survey.reach(&survey.doubted(&losses(&[change], false)), false);
        assert_eq!((reach.functions["f.py"].len(), reach.left_out), (expected, 100 - expected));
    }
}

#[test]
fn earlier_tests_are_fitted_to_the_present_code() {
    let new = "pub fn fee() -> u8 { 6 }\n#[test]\nfn new() {}\n";
    let grafted = with_earlier_tests("lib.rs", RUST.as_bytes(), new.as_bytes()).unwrap();
    assert_eq!(String::from_utf8(grafted).unwrap(), RUST.replace("{ 5 }", "{ 6 }"));
    let sources = [FileChange {
        path: "shop.py",
        language: Python,
        old: Some(SHOP.as_bytes()),
        new: Some(b"def fee():\n    pass\n"),
    }];
    for (imports, kept) in
        [("fee, tax", "from shop import fee"), ("tax as t, fee", "from shop import fee"), ("tax", "")]
    {
        let mended = without_imports_of("t.py", format!("from shop import {imports}\n").as_bytes(), &sources).unwrap();
        assert_eq!(String::from_utf8(mended).unwrap().split_whitespace().collect::<Vec<_>>().join(" "), kept);
    }
}
