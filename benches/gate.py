"""Times `diffmut hook` and `diffmut status` beside `git status`, and exits with 1 if one misses its target."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from binary import locate
from processes import BenchError, progress, step

SMALL, LARGE = 1_000, 100_000
FILES_IN_A_FOLDER = 50
ROUNDS = 11
# diffmut, like git, reads a file again until its change is this old.
SETTLING_SECONDS = 3.1


class Repository:
    """Generated files, one session's mark, and a passing run for an edit made after it."""

    def __init__(self, home: Path, files: int, binary: Path) -> None:
        self.root, self.saved, self.binary = home / "repository", home / "marks", binary
        self.env = {name: value for name, value in os.environ.items() if name != "CI" and not name.startswith("GIT_")}
        self.env |= {"DIFFMUT_CACHE_DIR": str(home / "cache"), "GIT_CONFIG_GLOBAL": os.devnull}
        if not self.saved.exists():
            progress(f"making a repository of {files:,} files")
            self._generate(files)

    def _generate(self, files: int) -> None:
        for number in range(files - 2):
            folder = number // FILES_IN_A_FOLDER
            path = self.root / f"packages/part{folder // 40}/area{folder % 40}/module_{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{number}\n")
        (self.root / "diffmut.toml").write_text('test_command = "true"\n')
        self.edit("marked")
        time.sleep(SETTLING_SECONDS)
        git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
        for arguments in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Start"], ["repack", "-adq"]):
            step([*git, *arguments], self.root, self.env)
        self.call([self.binary, "hook"], self.payload("SessionStart"))
        self.edit("verified")
        step([self.binary, "--since-mark"], self.root, self.env)
        shutil.copytree(self.root / ".git/diffmut", self.saved)

    def edit(self, text: str) -> None:
        (self.root / "notes.txt").write_text(text)

    def rewind(self) -> None:
        shutil.rmtree(self.root / ".git/diffmut")
        shutil.copytree(self.saved, self.root / ".git/diffmut", copy_function=os.link)

    def payload(self, event: str, session: str = "bench") -> str:
        return json.dumps({"session_id": session, "cwd": str(self.root), "hook_event_name": event})

    def call(self, command: list[str | Path], payload: str = "") -> tuple[float, str]:
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=self.root, env=self.env, input=payload, capture_output=True, text=True, check=False
        )
        return (time.perf_counter() - started) * 1000, done.stdout


def cases(repository: Repository) -> Iterator[tuple[str, str, Callable[[], tuple[float, str]], str]]:
    """Each with the edited file's text, the call, and how its answer must start."""

    def hook(event: str, session: str = "bench") -> Callable[[], tuple[float, str]]:
        return lambda: repository.call([repository.binary, "hook"], repository.payload(event, session))

    def status() -> tuple[float, str]:
        return repository.call([repository.binary, "status"])

    yield "git status", "edited", lambda: repository.call(["git", "status", "--porcelain"]), " M notes.txt"
    yield "`status`, fresh", "verified", status, "fresh"
    yield "`status`, stale", "edited", status, "stale"
    yield "`hook`, a session starts", "edited", hook("SessionStart", "new"), "{}"
    yield "`hook`, a turn starts", "edited", hook("UserPromptSubmit"), "{}"
    yield "`hook`, nothing changed", "marked", hook("Stop"), "{}"
    yield "`hook`, the turn is held", "edited", hook("Stop"), '{"decision":"block"'
    yield "`hook`, the turn passes", "verified", hook("Stop"), "{}"


def medians(repository: Repository) -> dict[str, float]:
    """The cases take turns, so that a slow moment of the machine falls on all alike."""
    times: dict[str, list[float]] = {}
    for _ in range(ROUNDS):
        for name, text, call, expected in cases(repository):
            repository.rewind()
            repository.edit(text)
            took, answer = call()
            if not answer.startswith(expected):
                raise BenchError(f"{name} answered {answer!r}")
            times.setdefault(name, []).append(took)
    return {name: statistics.median(taken) for name, taken in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--diffmut", help="the binary to time; the default is a release build")
    parser.add_argument("--keep", type=Path, help="keep the repositories in this folder, for the next run")
    arguments = parser.parse_args()
    binary = locate(arguments.diffmut)
    with tempfile.TemporaryDirectory() as scratch:
        home = (arguments.keep or Path(scratch)).resolve()
        small, large = (medians(Repository(home / str(files), files, binary)) for files in (SMALL, LARGE))
    targets = 30, 1.5 * large["git status"] + 30
    print(f"| Call | {SMALL:,} files | {LARGE:,} files |\n|---|--:|--:|")
    for name in small:
        print(f"| {name} | {small[name]:.0f} ms | {large[name]:.0f} ms |")
    print(f"| Target | {targets[0]} ms | {targets[1]:.0f} ms |")
    return int(max(small.values()) > targets[0] or max(large.values()) > targets[1])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"error: {error}")
