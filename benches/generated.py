"""Projects of a chosen size in each language, whose change is fully tested."""

import json
from collections.abc import Callable
from dataclasses import dataclass

FUNCTIONS_IN_A_FILE = 25
TESTS_IN_A_FILE = 250
FILES_IN_A_PACKAGE = 100

Files = dict[str, str]


@dataclass(frozen=True)
class Size:
    """`functions` are new, at five lines each. `tests` are old, and a tenth of them run the change."""

    functions: int = 5
    tests: int = 50
    files: int = 0
    rounds: int = 0


@dataclass(frozen=True)
class Dialect:
    """Templates for `str.format`."""

    home: str
    source_file: str
    test_file: str
    test_header: str
    function: str
    loop: str
    test: str
    assertion: str
    filler: tuple[str, str]
    frame: Callable[[list[str]], Files]


def _node_frame(_modules: list[str]) -> Files:
    package = {"name": "shop", "type": "module", "exports": {"./*": "./src/*.js"}, "scripts": {"test": "vitest run"}}
    return {
        "package.json": json.dumps(
            {"private": True, "workspaces": ["packages/*"], "scripts": {"test": "npm test -w shop"}}
        ),
        "packages/shop/package.json": json.dumps(package),
    }


DIALECTS = {
    "python": Dialect(
        home="",
        source_file="shop/{module}.py",
        test_file="tests/test_{name}.py",
        test_header="from shop.{module} import *\n\n",
        function="def fee_{n}(total):\n    if total >= {limit}:\n        return 7\n    return total + {limit}\n\n",
        loop="def churn(rounds):\n    total = 1\n    for step in range(rounds):\n        if step % 3 == 0:\n"
        "            total = (total * 31 + step) % 1009\n    return total\n",
        test="def test_{name}():\n{body}\n",
        assertion="    assert {call} == {value}\n",
        filler=("packages/part{package}/module_{n}.py", "def work_{n}(total):\n    return total + {n}\n"),
        frame=lambda _: {
            "pyproject.toml": '[project]\nname = "shop"\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
            "shop/__init__.py": "",
        },
    ),
    "javascript": Dialect(
        home="packages/shop/",
        source_file="src/{module}.js",
        test_file="test/{name}.test.js",
        test_header='import {{ expect, test }} from "vitest";\nimport * as shop from "../src/{module}.js";\n',
        function="export function fee_{n}(total) {{\n  if (total >= {limit}) return 7;\n"
        "  return total + {limit};\n}}\n\n",
        loop="export function churn(rounds) {\n  let total = 1;\n  for (let step = 0; step < rounds; step++) {\n"
        "    if (step % 3 === 0) total = (total * 31 + step) % 1009;\n  }\n  return total;\n}\n",
        test='test("{name}", () => {{\n{body}}}, 600_000);\n',
        assertion="  expect(shop.{call}).toBe({value});\n",
        filler=("packages/part{package}/src/module_{n}.js", "export const work{n} = (total) => total + {n};\n"),
        frame=_node_frame,
    ),
    "rust": Dialect(
        home="",
        source_file="src/{module}.rs",
        test_file="tests/all/{name}.rs",
        test_header="use shop::{module}::*;\n",
        function="pub fn fee_{n}(total: u64) -> u64 {{\n    if total >= {limit} {{ return 7; }}\n"
        "    total + {limit}\n}}\n\n",
        loop="pub fn churn(rounds: u64) -> u64 {\n    let mut total = 1;\n    for step in 0..rounds {\n"
        "        if step % 3 == 0 { total = (total * 31 + step) % 1009; }\n    }\n    total\n}\n",
        test="#[test]\nfn {name}() {{\n{body}}}\n",
        assertion="    assert_eq!({call}, {value});\n",
        filler=("data/part{package}/record_{n}.txt", "{n}\n"),
        frame=lambda modules: {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "".join(f"pub mod {module};\n" for module in modules),
        },
    ),
}


def _churn(rounds: int) -> int:
    total = 1
    for step in range(0, rounds, 3):
        total = (total * 31 + step) % 1009
    return total


def project(language: str, size: Size, *, changed: bool) -> Files:
    """The files at the base, or with the change."""
    dialect = DIALECTS[language]
    sources: Files = {}
    tests: dict[str, list[str]] = {}

    def define(module: str, text: str) -> None:
        sources[module] = sources.get(module, "") + text

    def check(module: str, file: str, name: str, cases: dict[str, int]) -> None:
        body = "".join(dialect.assertion.format(call=call, value=value) for call, value in cases.items())
        tests.setdefault(file, [dialect.test_header.format(module=module)])
        tests[file].append(dialect.test.format(name=name, body=body))

    # The change rewrites the first function, which a tenth of the old tests call.
    define("old", dialect.function.format(n="shared", limit=50 if changed else 60))
    define("old", dialect.function.format(n="other", limit=50))
    for n in range(size.tests):
        call = f"fee_{'other' if n % 10 else 'shared'}({n + 100})"
        check("old", f"old_{n // TESTS_IN_A_FILE}", f"case_{n}", {call: 7})
    if changed:
        check("old", "edge", "edge", {"fee_shared(50)": 7, "fee_shared(49)": 99})
    for n in range(size.functions if changed else 0):
        module, limit = f"fees_{n // FUNCTIONS_IN_A_FILE}", 50 + n
        define(module, dialect.function.format(n=n, limit=limit))
        check(module, module, f"limit_{n}", {f"fee_{n}({limit})": 7, f"fee_{n}({limit - 1})": 2 * limit - 1})
    if changed and size.rounds:
        define("hot", dialect.loop)
        check("hot", "hot", "long", {f"churn({rounds})": _churn(rounds) for rounds in (size.rounds, 3, 1)})

    files = dialect.frame(list(sources))
    files |= {dialect.home + dialect.source_file.format(module=module): text for module, text in sources.items()}
    files |= {dialect.home + dialect.test_file.format(name=name): "".join(parts) for name, parts in tests.items()}
    if language == "rust":
        files["tests/all/main.rs"] = "".join(f"mod {name};\n" for name in tests)
    for n in range(size.files):
        path, text = (part.format(n=n, package=n // FILES_IN_A_PACKAGE) for part in dialect.filler)
        files[path] = text
        if language == "javascript":
            folder = path.partition("/src/")[0]
            files[f"{folder}/package.json"] = json.dumps({"name": folder.rpartition("/")[2], "type": "module"})
    return files
