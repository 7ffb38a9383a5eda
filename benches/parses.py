"""Checks the JavaScript and TypeScript mutators against TypeScript's own parser, on the source of published packages.

No file that the compiler accepts may be refused. Instrumented text must have the original's tree, and with a switch on
that of the plain edit, for three mutants of each file. esbuild, oxc, Babel and Node's type stripping must accept both.
Exits with 1 if any of that fails.
"""

import argparse
import hashlib
import json
import os
import subprocess
import tarfile
from pathlib import Path

import cli
from checkouts import CACHE
from processes import progress, step

HERE = Path(__file__).resolve().parent
FOLDER = CACHE / "parses"
PARSERS = ["typescript@5.9.3", "@babel/parser@7.28.4", "amaro@1.1.4", "esbuild@0.25.10", "oxc-parser@0.93.0"]
# Packages that publish their source. An earlier release, where one is given, shows what `undo` brings back.
PACKAGES = {
    "@apollo/server@4.12.0": "4.0.0",
    "@react-aria/interactions@3.25.0": "3.15.0",
    "@reduxjs/toolkit@2.8.2": "2.0.0",
    "@tanstack/query-core@5.80.0": "5.0.0",
    "@tanstack/react-router@1.120.0": None,
    "@tldraw/editor@3.13.0": "3.0.0",
    "@trpc/server@11.3.0": None,
    "effect@3.16.0": None,
    "eslint@9.28.0": "8.57.0",
    "express@5.1.0": "4.18.2",
    "fastify@5.3.3": "4.20.0",
    "immer@10.1.1": None,
    "mobx@6.13.7": "6.3.0",
    "mongodb@6.17.0": "5.0.0",
    "preact@10.26.8": "10.10.0",
    "ra-ui-materialui@5.8.0": "5.0.0",
    "rxjs@7.8.2": "7.0.0",
    "svelte@5.33.0": None,
    "undici@7.10.0": "6.0.0",
    "webpack@5.99.9": None,
    "zod@3.25.76": None,
}
SUFFIXES = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}
BUILT = {"build", "cjs", "compiler", "dist", "esm", "node_modules", "umd"}
LARGEST = 200_000


def fetch(package: str) -> Path:
    folder = FOLDER / package.replace("/", "+")
    if not (folder / "package").exists():
        progress(f"fetching {package}")
        folder.mkdir(parents=True, exist_ok=True)
        archive = json.loads(step(["npm", "pack", "--json", "--ignore-scripts", package], folder))[0]["filename"]
        with tarfile.open(folder / archive) as contents:
            contents.extractall(folder, filter="data")
    return folder / "package"


def sources(root: Path) -> list[Path]:
    """The files that people wrote, relative to the package."""
    home = root / "src" if (root / "src").is_dir() else root
    found = (path for path in home.rglob("*") if path.suffix in SUFFIXES and path.is_file())
    small = (path.relative_to(root) for path in found if path.stat().st_size <= LARGEST)
    return sorted(path for path in small if path.parts[0] not in BUILT and ".min." not in path.name)


def listing(packages: list[str]) -> list[str]:
    """A line for each distinct file, and another, with the earlier version after a tab, for each that changed."""
    lines: dict[bytes, str] = {}
    for package in packages:
        root, earlier = fetch(package), PACKAGES.get(package)
        old_root = fetch(f"{package.rpartition('@')[0]}@{earlier}") if earlier else None
        for path in sources(root):
            text = (root / path).read_bytes()
            lines.setdefault(hashlib.sha256(text).digest(), str(root / path))
            if old_root and (old := old_root / path).is_file() and old.read_bytes() != text:
                lines[hashlib.sha256(text + b"changed").digest()] = f"{root / path}\t{old}"
    return list(lines.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="*", metavar="NAME@VERSION", help="packages to check (default: a fixed set)")
    lines = listing(parser.parse_args().packages or list(PACKAGES))
    step(["npm", "install", "--prefix", FOLDER, "--ignore-scripts", "--no-audit", "--no-fund", *PARSERS])
    (FOLDER / "files").write_text("\n".join(lines))
    changed = sum("\t" in line for line in lines)
    progress(f"checking {len(lines) - changed} files whole, and {changed} against an earlier release")
    settings = {
        "AGREEMENT_FILES": str(FOLDER / "files"),
        "AGREEMENT_PACKAGES": str(FOLDER / "node_modules"),
        "AGREEMENT_PARSERS": str(HERE / "parsers.cjs"),
    }
    command = ["cargo", "test", "-p", "diffmut-mutators", "--test", "javascript", "published", "--", "--ignored"]
    done = subprocess.run([*command, "--nocapture"], cwd=HERE.parent, env=os.environ | settings, check=False)
    return int(done.returncode != 0)


if __name__ == "__main__":
    cli.run(main)
