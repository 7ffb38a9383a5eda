"""Times `diffmut entries` on generated applications of 500,000 lines: python3 benches/entries.py DIFFMUT"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FILES, FUNCTIONS, RUNS = 2500, 40, 3
GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"]


class Shape(NamedTuple):
    """In the texts, `N` is a file's number, `P` that of the file that it calls, and `F` a function's."""

    path: str
    head: str
    function: str
    fixed: dict[str, str]
    unwired: str


SHAPES = {
    "Python": Shape(
        "shop/part_N.py",
        "from . import part_P\n",
        "\ndef step_N_F(order):\n    if order.run(1) > 50:\n        return part_P.step_P_F(order)\n    return 5\n",
        {
            "pyproject.toml": f"[project]\nname = 'shop'\nscripts.shop = 'shop.part_{FILES - 1}:step_{FILES - 1}_0'\n",
            "shop/__init__.py": "",
        },
        "\ndef tax():\n    return 1\n\nclass Order:\n    def run(self, n):\n        return n\n\nOrder()\n",
    ),
    "TypeScript": Shape(
        "src/part_N.ts",
        "import * as next from './part_P';\n",
        "\nexport function step_N_F(order: Order) {\n  if (order.run(1) > 50) return next.step_P_F(order);\n"
        "  return 5;\n}\n",
        {"package.json": f'{{"name": "shop", "main": "src/part_{FILES - 1}.ts"}}'},
        "\nexport const tax = () => 1;\nclass Order { run(n: number) { return n; } }\nnew Order();\n",
    ),
    "Rust": Shape(
        "src/part_N.rs",
        "use crate::part_P as next;\n",
        "\npub fn step_N_F(order: Order) -> u8 {\n    if order.run(1) > 50 { return next::step_P_F(order); }\n"
        "    5\n}\n",
        {
            "Cargo.toml": "[package]\nname = 'shop'\nversion = '1.0.0'\n",
            "src/main.rs": "".join(f"mod part_{n};\n" for n in range(FILES))
            + f"fn main() {{ part_{FILES - 1}::step_{FILES - 1}_0(part_0::Order); }}\n",
        },
        "\npub fn tax() -> u8 { 1 }\npub struct Order;\nimpl Order { pub fn run(&self, n: u8) -> u8 { n } }\n",
    ),
}


def numbered(text: str, file: int, function: int = 0) -> str:
    return text.replace("_N", f"_{file}").replace("_P", f"_{file // 2}").replace("_F", f"_{function}")


def build(root: Path, shape: Shape) -> None:
    """The change edits a function that every file leads to, and adds one that none uses and a method that all may."""
    files = dict(shape.fixed)
    for file in range(FILES):
        functions = (numbered(shape.function, file, function) for function in range(FUNCTIONS))
        files[numbered(shape.path, file)] = numbered(shape.head, file) + "".join(functions)
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for words in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "base"]):
        subprocess.run(GIT + words, cwd=root, check=True)
    first = numbered(shape.path, 0)
    (root / first).write_text(files[first].replace("50", "60", 1) + shape.unwired)


def main() -> None:
    binary = os.path.abspath(sys.argv[1])
    for language, shape in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            root, seconds = Path(folder, "shop"), []
            build(root, shape)
            environment = {**os.environ, "DIFFMUT_CACHE_DIR": f"{folder}/cache"}
            for _ in range(RUNS):
                started = time.perf_counter()
                done = subprocess.run(
                    [binary, "entries", "--format=json"], cwd=root, env=environment, capture_output=True, check=False
                )
                seconds.append(time.perf_counter() - started)
            reaches = {function["name"]: function["reach"] for function in json.loads(done.stdout)["functions"]}
            print(f"{language}: {statistics.median(seconds):.2f} s", reaches)


if __name__ == "__main__":
    main()
