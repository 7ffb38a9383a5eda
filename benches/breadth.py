"""Times every interface on generated projects, each at a usual size and at ten times that.

Exits with 1 if the time or the memory of a first run grows faster than the input, and 2 if a verdict is not `pass`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import binary
import cli
import interpreters
from changes import REPOSITORY, Change
from checkouts import BYPRODUCTS, CACHE, PACKAGES, VENV, Checkout
from generated import DIALECTS, Size, project
from interpreters import Interpreter
from processes import BenchError, Run, progress, step, timed

LIMIT_SECONDS = 1800
GROWTH = 10
# diffmut, like git, reads a file again until its change is this old.
SETTLING_SECONDS = 3.1
COMMANDS = {"python": ["python", "-m", "pytest", "-q"], "javascript": ["npm", "test"], "rust": ["cargo", "test"]}
# What grows, and from which size.
DIMENSIONS = {"files": 2_000, "tests": 1_000, "functions": 60, "rounds": 1_000_000}
QUICK_COMMANDS = [["list"], ["entries"], ["status"], ["report", "--format", "html"]]
COLUMNS = ["Input", "Mutants", "Plain tests", "First run", "Idle", "MiB", "Test edited", "Unchanged"]


def tools(language: str, python: Interpreter) -> Path:
    """A virtual environment, or a full `node_modules`, made once."""
    home = CACHE / "breadth" / language
    if not (home / "ready").exists():
        home.mkdir(parents=True, exist_ok=True)
        if language == "python":
            step([python.path, "-m", "venv", home / VENV])
            step([home / VENV / "bin/python", "-m", "pip", "install", "pytest==8.4.2"])
        if language == "javascript":
            shutil.copy(REPOSITORY / "scripts/node-tools/package.json", home)
            step(["npm", "install", "--ignore-scripts", "--legacy-peer-deps"], home)
        (home / "ready").touch()
    return home


def build(root: Path, language: str, size: Size, python: Interpreter) -> Checkout:
    checkout = Checkout(Change(root.name, language, "", "", "", "", [], COMMANDS[language]), root)
    root.mkdir(parents=True)
    (root / ".gitignore").write_text("\n".join([*BYPRODUCTS, "Cargo.lock"]))
    checkout.run("git", "init", "--template=", "--initial-branch=main")
    for changed in (False, True):
        for name, text in project(language, size, changed=changed).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        checkout.run("git", "add", "--all")
        checkout.run("git", "-c", "gc.auto=0", "commit", "--message", "A step")
        checkout.run("git", "switch", "--force-create", "change")
    if language == "python":
        (root / VENV).symlink_to(tools(language, python) / VENV)
    if language == "javascript":
        shutil.copytree(tools(language, python) / PACKAGES, root / PACKAGES, symlinks=True)
    checkout.run(*checkout.change.command)
    time.sleep(SETTLING_SECONDS)
    checkout.run("git", "status")
    return checkout


class Caller:
    """Calls diffmut in one checkout, with one cache."""

    def __init__(self, checkout: Checkout, diffmut: Path) -> None:
        self.root, self.diffmut = checkout.root, diffmut
        self.env = checkout.env | {"DIFFMUT_CACHE_DIR": str(checkout.root.with_name("cache"))}

    def run(self, *command: str | Path) -> Run:
        run = timed(command, self.root, self.env, LIMIT_SECONDS, watch_memory=True)
        if run.code != 0:
            raise BenchError(f"{command} ended with {run.code}\n{run.stdout[:3000]}{run.stderr[-2000:]}")
        return run

    def hook(self, event: str) -> float:
        payload = json.dumps({"session_id": "bench", "cwd": str(self.root), "hook_event_name": event}).encode()
        started = time.perf_counter()
        subprocess.run([self.diffmut, "hook"], input=payload, env=self.env, capture_output=True, check=True)
        return time.perf_counter() - started

    def mcp(self) -> float:
        """From the server's start to the answer of `verify`."""
        greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "", "version": ""}}
        messages = [
            {"id": 1, "method": "initialize", "params": greeting},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "verify", "arguments": {}}},
        ]
        started, pipe = time.perf_counter(), subprocess.PIPE
        with subprocess.Popen([self.diffmut, "mcp"], cwd=self.root, env=self.env, stdin=pipe, stdout=pipe) as server:
            server.stdin.write(b"".join(json.dumps({"jsonrpc": "2.0"} | one).encode() + b"\n" for one in messages))
            server.stdin.flush()
            answer = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
            seconds = time.perf_counter() - started
        if answer["result"]["structuredContent"]["verdict"] != "pass":
            raise BenchError(f"`verify` answered {answer}")
        return seconds


def measure(checkout: Checkout, diffmut: Path) -> tuple[Run, list[str]]:
    """The first run, and the cells of a row."""
    caller, language = Caller(checkout, diffmut), checkout.change.language
    if language == "rust":
        (checkout.root / "src/lib.rs").touch()
    plain = caller.run(*checkout.change.command)
    first = caller.run(diffmut, "--format", "json")
    evidence = json.loads(first.stdout)
    progress(json.dumps(evidence["timings"]))
    idle = evidence["timings"]["idleMs"] / evidence["timings"]["cores"] / evidence["durationMs"]
    caller.hook("SessionStart")
    dialect = DIALECTS[language]
    with (checkout.root / dialect.home / dialect.test_file.format(name="edge")).open("a") as tests:
        tests.write(dialect.test.format(name="more", body=dialect.assertion.format(call="fee_shared(51)", value=7)))
    edited = caller.run(diffmut)
    quick = [caller.run(diffmut).seconds, caller.mcp(), caller.hook("Stop")]
    quick += [caller.run(diffmut, *command).seconds for command in QUICK_COMMANDS]
    cells = [f"{len(evidence['mutants']):,}", f"{plain.seconds:.1f} s", f"{first.seconds:.1f} s", f"{idle:.0%}"]
    cells += [f"{(first.peak_kib or 0) / 1024:.0f}", f"{edited.seconds:.1f} s"]
    return first, cells + [f"{seconds * 1000:.0f}" for seconds in quick]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dimensions", nargs="+", choices=list(DIMENSIONS), default=list(DIMENSIONS))
    parser.add_argument("--languages", nargs="+", choices=list(DIALECTS), default=list(DIALECTS))
    parser.add_argument("--diffmut", metavar="PATH", help="the binary to run (default: a release build by cargo)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the projects in this new folder")
    args = parser.parse_args()
    python, diffmut = interpreters.choose(None), binary.locate(args.diffmut)
    header = [*COLUMNS, "MCP", "Hook", *(f"`{command[0]}`" for command in QUICK_COMMANDS)]
    print(f"| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")
    linear = True
    for dimension in args.dimensions:
        for language in args.languages:
            runs = []
            for count in (DIMENSIONS[dimension], DIMENSIONS[dimension] * GROWTH):
                with tempfile.TemporaryDirectory() as scratch:
                    root = (args.keep or Path(scratch)).resolve() / f"{language}-{dimension}-{count}/shop"
                    run, cells = measure(build(root, language, replace(Size(), **{dimension: count}), python), diffmut)
                print(f"| {language}, {count:,} {dimension} | {' | '.join(cells)} |", flush=True)
                runs.append(run)
            usual, large = runs
            linear &= large.seconds <= GROWTH * usual.seconds and large.peak_kib <= GROWTH * usual.peak_kib
    print(f"\nWhole numbers after MiB are milliseconds. Cores: {len(os.sched_getaffinity(0))}.", file=sys.stderr)
    return int(not linear)


if __name__ == "__main__":
    cli.run(main)
