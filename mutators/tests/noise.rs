//! What is a change and what is noise: annotations, casts, metadata and the texts of errors.

mod support;

use diffmut_mutators::{FileChange, Language, analyse};
use support::{change, described};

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
