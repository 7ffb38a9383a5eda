//! What is a change and what is noise: annotations, casts, metadata and the texts of errors.

mod support;

use diffmut_mutators::{FileChange, Language, Mutant, Operator, analyse};
use support::{change, change_in, described};

fn undone(form: &str, old: &str, new: &str) -> Vec<String> {
    let with = |kind| format!("from typing import InitVar, Literal, Mapped, g\n{}\n", form.replace('T', kind));
    described(&change(&with(old), &with(new))).into_iter().filter(|mutant| mutant.starts_with("undo")).collect()
}

const MODEL: &str = "from pydantic import BaseModel\nclass A(BaseModel):\n    x: T";

#[test]
fn a_type_that_is_read_at_run_time_is_undone() {
    for form in [
        MODEL,
        "from pydantic import BaseModel\nclass A(BaseModel):\n    pass\nclass B(A):\n    x: T = y",
        "from .base import OrderSchema\nclass A(OrderSchema):\n    x: T",
        "from fastapi import APIRouter\n@api.get('/a')\nasync def f(a, x: T): g()",
        "@router.post('/a')\ndef f(x: T = y): g()",
        "import typer\ndef main(x: T): g()\ntyper.run(main)",
        "from fastapi import Depends\ndef f(x: T, db=Depends(g)): g()",
    ] {
        assert_eq!(undone(form, "int", "float"), ["undo-edit: float => int"], "{form}");
    }
    assert_eq!(undone("class A(Base):\n    x: Mapped[T]", "int", "int | None").len(), 1);
    assert_eq!(undone(MODEL, "Literal['a']", "Literal['a', 'b']").len(), 1);
    assert_eq!(undone("@dataclass\nclass A:\n    x: T", "int", "InitVar[int]").len(), 1);
}

#[test]
fn any_other_type_and_any_respelling_is_no_change() {
    for form in [
        "def f(x: T) -> T: g()",
        "class A(B):\n    x: T = 1",
        "@dataclass\nclass A:\n    x: T = 1",
        "import pydantic\nclass A:\n    pass\nclass B(A):\n    x: T",
        "from flask import Flask\n@app.get('/a')\ndef f(x: T = 1): g()",
    ] {
        assert!(change(&form.replace('T', "int"), &form.replace('T', "float")).mutants.is_empty(), "{form}");
    }
    for (old, new) in [("Optional[List[int]]", "None | list[int]"), ("t.Union[int, str]", "str | int"), ("'B'", "B")] {
        assert!(change(&MODEL.replace('T', old), &MODEL.replace('T', new)).mutants.is_empty(), "{new}");
    }
}

#[test]
fn a_cast_and_a_packages_account_of_itself_get_no_undo() {
    assert!(undone("x = T", "g()", "cast(int, g())").is_empty());
    assert_eq!(undone("x = T", "g()", "cast(g(), Integer)").len(), 1);
    let version =
        "def __getattr__(name):\n    if name == '__version__':\n        return g()\n    raise AttributeError(name)\n";
    assert!(change("", &format!("__credits__ = ['a']\n{version}")).mutants.is_empty());
    assert!(!change("", &version.replace("__version__", "rate")).mutants.is_empty());
}

#[test]
fn an_enumerations_own_count_is_left_alone_and_chosen_values_are_not() {
    let numbers =
        |last: u32| described(&change("", &format!("class E(IntEnum):\n    A = 0\n    B = 1\n    C = {last}\n")));
    assert!(numbers(2).is_empty() && !numbers(404).is_empty(), "{:?}", numbers(2));
}

#[test]
fn rusts_error_texts_and_shortcuts_for_one_pointer_are_left_alone() {
    let count = |code: &str| {
        let file =
            FileChange { path: "m.rs", language: Language::Rust, old: Some(b"fn f() {}"), new: Some(code.as_bytes()) };
        analyse(&[file]).remove(0).unwrap().unwrap().mutants.len()
    };
    let display = "impl Display for FeeError { fn fmt(&self, f: &mut F) -> Result { f.write_str(\"a\") } }";
    assert!(count(display) == 0 && count(&display.replace("FeeError", "Fee")) > 0);
    assert!(
        count("fn f() { if ptr::eq(a, b) { return true; } }") == 0 && count("fn f() { if ptr::eq(a, b) { g(); } }") > 0
    );
}

#[test]
fn each_habit_is_left_alone_and_its_near_miss_is_not() {
    let chain = "if a:\n    pass\nelif b > 7:\n    pass\nelse:\n    raise AssertionError\n";
    let rust_chain = "fn f() { if b > 7 { } else { unreachable!() } }";
    let descriptor = "Object.defineProperty(a, Symbol.iterator, { enumerable: false })";
    // The old code, the new, a part of the mutant in question, and the edit of both that brings it back.
    for (path, old, new, mutant, (from, to)) in [
        ("m.py", "APP_VERSION = '1.2.3'", "APP_VERSION = '1.2.4'", "undo", ("APP", "MIN")),
        ("m.js", "const APP_VERSION = '1.2.3'", "const APP_VERSION = '1.2.4'", "undo", ("APP", "API")),
        (
            "m.rs",
            "const APP_VERSION: &str = \"1.2.3\";",
            "const APP_VERSION: &str = \"1.2.4\";",
            "undo",
            ("APP", "MAX"),
        ),
        ("m.py", "VERSION_MINOR = 1", "VERSION_MINOR = 2", "number", ("MINOR", "LIMIT")),
        ("m.py", "", "sys.stdout.flush()", "drop", ("sys.stdout", "session")),
        ("m.rs", "", "fn f() { io::stdout().flush().unwrap(); }", "drop", ("io::stdout()", "file")),
        ("m.py", "mkdtemp(prefix='a')", "mkdtemp(prefix='b')", "undo", ("mkdtemp", "search")),
        ("m.py", "", chain, "number", ("AssertionError", "ValueError")),
        ("m.rs", "", rust_chain, "number", ("unreachable!", "g")),
        ("m.py", "", "def f():\n    return -1", "number", ("-1", "a[-1]")),
        ("m.js", "", "const f = (a) => (a ? a.size : -1)", "number", ("-1", "a.at(-1)")),
        ("m.py", "def f(a): return f'{str(a)}!'", "def f(a): return f'{a}!'", "undo", ("str", "repr")),
        ("m.js", "", descriptor, "boolean", ("Symbol.iterator", "'password'")),
        ("m.js", "", "if ('dispose' in Symbol) { a = 1 }", "taken", ("Symbol", "options")),
        ("m.js", "", "const key = Symbol('a')", "empty", ("Symbol", "String")),
        ("m.js", "", "g(a || null)", "=> a", ("null", "b")),
        ("m.rs", "fn f() { g(a.to_string()); }", "fn f() { g(a.to_owned()); }", "undo", ("to_string", "to_lowercase")),
        ("m.rs", "", "/// Adds.\nfn f() { g(); assert!(a); }", "assert!(a) => {}", ("Adds", "Panics")),
        ("m.rs", "", "fn f() { g(); assert!(a); }", "assert!(a) => {}", ("g();", "")),
    ] {
        let has = |old: &str, new: &str| {
            let (old, new) = (Some(old.as_bytes()), Some(new.as_bytes()));
            let analysis = analyse(&[FileChange { path, language: Language::of(path), old, new }]).remove(0);
            described(&analysis.unwrap().unwrap()).iter().any(|found| found.contains(mutant))
        };
        assert_eq!((has(old, new), has(&old.replace(from, to), &new.replace(from, to))), (false, true), "{new}");
    }
}

#[test]
fn a_check_for_presence_is_dropped_unless_the_next_operand_repeats_it() {
    for (path, condition, repeated) in [
        ("m.py", "a.b is not None and isinstance(a.b, (str, int))", true),
        ("m.py", "a is None or not isinstance(a, str)", true),
        ("m.py", "a and a == 'on'", true),
        ("m.py", "a and isinstance(a, str)", false),
        ("m.py", "a and a == ''", false),
        ("m.py", "a and a != 'on'", false),
        ("m.py", "a is None or a == 'on'", false),
        ("m.py", "a is not None and isinstance(a, (str, NoneType))", false),
        ("m.py", "a is not None and isinstance(a, kinds)", false),
        ("m.py", "a is not None and a.b == 'on'", false),
        ("m.js", "'b' in a && (a.b === 'on' || a.b === 'off')", true),
        ("m.js", "!a || !Array.isArray(a)", true),
        ("m.js", "!a || !(a instanceof B)", true),
        ("m.js", "a == null || typeof a !== 'string'", true),
        ("m.js", "a && typeof a === 'function'", true),
        ("m.js", "!a || typeof a !== 'string'", false),
        ("m.js", "a !== null && typeof a === 'object'", false),
        ("m.js", "a && (a === 'on' || b)", false),
        ("m.js", "a && a == '0'", false),
        ("m.js", "a || a === 'on'", false),
        ("m.rs", "!a.is_empty() && a.starts_with('-')", true),
        ("m.rs", "a.is_none() || a != Some(b)", true),
        ("m.rs", "!a.is_empty() && a.starts_with(b)", false),
        ("m.rs", "a.is_empty() || a.starts_with('-')", false),
    ] {
        let code = match path {
            "m.py" => format!("if {condition}: g()"),
            "m.js" => format!("if ({condition}) g()"),
            _ => format!("fn f() {{ if {condition} {{ g() }} }}"),
        };
        let analysis = change_in(path, "", &code);
        let drops_first =
            |m: &Mutant| m.operator == Operator::DropOperand && Some(m.focus.start) == code.find(condition);
        assert_eq!(analysis.mutants.iter().any(drops_first), !repeated, "{condition}");
    }
}

#[test]
fn a_rewrite_by_a_linter_is_not_undone_and_its_near_miss_is() {
    for (path, old, rewritten, near_miss) in [
        ("m.py", "'{0}:{1}'.format(a, b)", "\"{}:{}\".format(a, b)", "'{1}:{0}'.format(a, b)"),
        ("m.py", "'%s:%s' % (a, b)", "'{}:{}'.format(a, b)", "'{}:{}'.format(b, a)"),
        ("m.py", "f'{repr(a)}'", "f'{a!r}'", "f'{a}'"),
        ("m.py", "IOError(a)", "OSError(a)", "OSError(b)"),
        ("m.py", "range(0, a + 1)", "range(a + 1)", "range(a)"),
        ("m.py", "g(range(0, a, b), a.keys())", "g(range(0, a, b), a)", "g(range(a, b), a)"),
        ("m.py", "list(sorted(a, key=g))", "sorted(a, key=g)", "list(a)"),
        ("m.py", "g(a.decode('utf-8'), not b in a)", "g(a.decode(), b not in a)", "g(a.decode('ascii'), b not in a)"),
        ("m.py", "[a, g(b)] + b.c", "[a, g(b), *b.c]", "[a, g(b), b.c]"),
        ("m.py", "a.b if a.b else g(b)", "a.b or g(b)", "a or g(b)"),
        ("m.js", "/[0-9]+/", "/\\d+/", "/\\d*/"),
        ("m.js", "a.filter((c) => c > b)[0]", "a.find((c) => c > b)", "a.findLast((c) => c > b)"),
        ("m.js", "'' + a.b", "String(a.b)", "Number(a.b)"),
        ("m.js", "g(a, 'utf-8')", "g(a, \"utf8\")", "g(a, 'latin1')"),
        ("m.rs", "a.iter().filter(|c| c > b).next()", "a.iter().find(|c| c > b)", "a.iter().filter(|c| c > b).last()"),
        ("m.rs", "a.clone()", "a", "a.abs()"),
        ("m.rs", "A::new()", "Self::new()", "B::new()"),
        ("m.rs", "r#\"a\"#", "r\"a\"", "r\"b\""),
    ] {
        let file = |code: &str| match path {
            "m.py" => format!("def f(a, b):\n    g({code})\n"),
            "m.js" => format!("function f(a, b) {{ g({code}) }}"),
            _ => format!("impl A {{ fn f(a: B, b: B) {{ g({code}); }} }}"),
        };
        let is_undone = |new| {
            change_in(path, &file(old), &file(new)).mutants.iter().any(|mutant| mutant.operator == Operator::UndoEdit)
        };
        assert!(!is_undone(rewritten), "{rewritten}");
        assert!(is_undone(near_miss), "{near_miss}");
    }
}

#[test]
fn a_call_that_starts_the_parent_is_dropped_unless_no_parent_has_a_start() {
    for (parents, matters) in [
        ("class A(object): pass\nclass B(A): pass", false),
        ("class A:\n    def __init__(self): pass\nclass B(A): pass", true),
        ("from a import A\nclass B(A): pass", true),
        ("from a import B\nclass B(B): pass", true),
    ] {
        let code = format!("{parents}\nclass C(B):\n    def __init__(self):\n        super().__init__()\n");
        assert_eq!(
            change("", &code).mutants.iter().any(|it| it.operator == Operator::DropStatement),
            matters,
            "{code}"
        );
    }
}

#[test]
fn declining_to_compare_is_only_tested_as_an_edit() {
    let method = |name, result| format!("class A:\n    def {name}(self, other):\n        return {result}\n");
    assert!(change("", &method("__eq__", "NotImplemented")).mutants.is_empty());
    assert!(!change("", &method("__lt__", "NotImplemented")).mutants.is_empty());
    let edited = change(&method("__eq__", "False"), &method("__eq__", "NotImplemented"));
    assert_eq!(described(&edited), ["undo-edit: NotImplemented => False"]);
}

#[test]
fn the_end_of_a_scan_is_moved_only_where_it_was_edited() {
    let has_boundary = |old: &str, new: &str| {
        let [old, new] = [old, new].map(|code| format!("function f(a, i, n) {{\nconst end = a.length\n{code}\n}}"));
        change_in("m.js", &old, &new).mutants.iter().any(|mutant| mutant.operator == Operator::Boundary)
    };
    let scan = "for (let i = 0; i < a.length; i++) { g(a[i]) }";
    assert!(!has_boundary("", scan) && !has_boundary("", "while (i < end && a.charCodeAt(i) === 32) i++"));
    assert!(has_boundary(&scan.replace('<', "<="), scan));
    for other in [scan.replace("a.length", "n"), scan.replace("a[i]", "i"), scan.replace("g(a[i])", "a[i] = n")] {
        assert!(has_boundary("", &other), "{other}");
    }
}

#[test]
fn a_common_fix_is_undone() {
    for (path, old, new) in [
        ("m.py", "a[b]", "a.get(b)"),
        ("m.py", "a.b", "getattr(a, 'b', None)"),
        ("m.py", "not a.b", "a.b is None"),
        ("m.py", "a or 5", "a if a is not None else 5"),
        ("m.py", "a.b", "a.b[:]"),
        ("m.py", "(c for c in a)", "[c for c in a]"),
        ("m.py", "a / 2", "a // 2"),
        ("m.js", "!a", "a == null"),
        ("m.js", "a.b", "[...a.b]"),
    ] {
        let file = |code: &str| match path {
            "m.py" => format!("def f(a, b):\n    value = {code}\n"),
            _ => format!("function f(a, b) {{ return {code} }}"),
        };
        let analysis = change_in(path, &file(old), &file(new));
        let undone: Vec<_> = analysis.mutants.iter().filter(|mutant| mutant.operator == Operator::UndoEdit).collect();
        assert!(matches!(undone[..], [only] if only.replacement.contains(old)), "{new}: {undone:?}");
    }
    let [old, new] = ["g()", "await g()"].map(|code| format!("async function f(g) {{ {code} }}"));
    assert!(described(&change_in("m.js", &old, &new)).contains(&"undo-edit: await g() => g()".to_owned()));
}
