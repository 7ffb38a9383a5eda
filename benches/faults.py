"""Subjects diffmut to faults at random moments, on a tiny project in each language.

After each, the outcome must be the right one or `incomplete`, the checkout must be the same byte for byte, no process
may be left, and the next run must be right. Exits with 1 if any of that fails.
"""

import argparse
import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import binary
import cli
from checkouts import FOREIGN_VARIABLES, GIT_VARIABLES
from processes import BenchError, progress, step

PROJECTS = Path(__file__).resolve().parent.parent / "corpus/tiny"
LANGUAGES = ["python", "rust", "javascript"]
INCOMPLETE = 3
LONGEST_RUN = 120
# Mounts a small file system that only this command sees, runs diffmut on it, makes room, and runs it again.
ON_A_SMALL_DISK = """
mount -t tmpfs -o size="$2" tmpfs "$1" || exit
"$3" --no-cache --format json > "$4"; echo $?
mount -o remount,size=1g "$1" && "$3" --no-cache --format json > "$5"; echo $?
"""


class Violation(Exception):
    """diffmut broke one of its promises."""


@dataclass
class Project:
    """A checkout whose right answer is known, with a cache and a temporary folder of its own."""

    home: Path
    diffmut: Path
    code: int
    seconds: float = 0
    statuses: dict[str, str] = field(default_factory=dict)

    @property
    def root(self) -> Path:
        return self.home / "shop"

    @property
    def env(self) -> dict[str, str]:
        kept = {
            key: value for key, value in os.environ.items() if key != "CI" and not key.startswith(FOREIGN_VARIABLES)
        }
        own = {"DIFFMUT_CACHE_DIR": self.home / "cache", "TMPDIR": self.home / "tmp", "FAULTS_PROJECT": self.home}
        return kept | GIT_VARIABLES | {key: str(value) for key, value in own.items()}

    def start(self, may_reuse: bool = False) -> subprocess.Popen[str]:
        command = [self.diffmut, "--format", "json", *([] if may_reuse else ["--no-cache"])]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.root, env=self.env, text=True, errors="replace", **pipes)

    def finish(self, run: subprocess.Popen[str], *excused: int) -> int:
        try:
            output, errors = run.communicate(timeout=LONGEST_RUN)
        except subprocess.TimeoutExpired:
            run.kill()
            raise Violation("the run did not end") from None
        return self.judge(run.returncode, output, errors, excused)

    def judge(self, code: int, output: str, errors: str, excused: tuple[int, ...]) -> int:
        if code not in (self.code, *excused) or "panicked at" in errors:
            checks = json.loads(output)["checks"] if output.endswith("}\n") else output
            raise Violation(f"exit code {code} instead of {self.code}\n{checks}\n{errors}")
        evidence = json.loads(output) if code in (0, 1) else {"mutants": [], "checks": []}
        if any(check["id"] == "tests" and check["status"] == "fail" for check in evidence["checks"]):
            raise Violation(f"the tests were blamed\n{evidence['checks']}")
        for mutant in evidence["mutants"]:
            status = {"timeout": "killed", "uncovered": "survived"}.get(mutant["status"], mutant["status"])
            if status != "unknown" and self.statuses.setdefault(mutant["id"], status) != status:
                raise Violation(f"a mutant is {status} now: {mutant}")
        return code

    def processes(self) -> list[int]:
        """Those that runs on this project have started."""
        mark, found = f"FAULTS_PROJECT={self.home}\0".encode(), []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                found += [int(entry.name)] if mark in (entry / "environ").read_bytes() else []
        return found

    def contents(self) -> dict[Path, bytes]:
        files = (path for path in self.root.rglob("*") if path.is_file() and ".diffmut" not in path.parts)
        return {path: path.read_bytes() for path in files}


def create(home: Path, diffmut: Path, language: str, passes: bool) -> Project:
    project = Project(home, diffmut, 0 if passes else 1)
    for folder in (project.root, home / "cache", home / "tmp"):
        folder.mkdir(parents=True)
    step(["git", "init", "--initial-branch=main"], project.root, project.env)
    step(["git", "commit", "--allow-empty", "--message=Start"], project.root, project.env)
    shutil.copytree(PROJECTS / language, project.root, dirs_exist_ok=True)
    for test in [] if passes else (project.root / "tests").iterdir():
        test.write_text(test.read_text().replace("(50)", "(90)"))
    started = time.monotonic()
    project.finish(project.start())
    project.seconds = time.monotonic() - started
    return project


def started_a_while_ago(project: Project, chance: random.Random) -> subprocess.Popen[str]:
    # Half of the runs start cold, and so are hit while they fill the cache.
    if chance.random() < 0.5:
        shutil.rmtree(project.home / "cache")
        (project.home / "cache").mkdir()
    run = project.start()
    time.sleep(chance.uniform(0, project.seconds * 0.7))
    return run


def kill_diffmut(project: Project, chance: random.Random) -> int | None:
    run, sent = (
        started_a_while_ago(project, chance),
        chance.choice([signal.SIGKILL] * 2 + [signal.SIGTERM, signal.SIGINT]),
    )
    was_running = run.poll() is None
    run.send_signal(sent)
    code = project.finish(run, INCOMPLETE, -sent)
    return code if was_running else None


def kill_worker(project: Project, chance: random.Random) -> int | None:
    run, hit = started_a_while_ago(project, chance), False
    while not hit and run.poll() is None:
        for victim in chance.sample(
            others := [pid for pid in project.processes() if pid != run.pid], min(1, len(others))
        ):
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
                hit = True
    code = project.finish(run, INCOMPLETE)
    return code if hit else None


def fill_disk(project: Project, chance: random.Random) -> int | None:
    folder = chance.choice([project.home / "cache"] * 3 + [project.home / "tmp", project.root / ".diffmut"])
    needed = max(sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512, 64 << 10)
    size = chance.randint(4096, needed if folder.name == "cache" else 32 << 10)
    outputs = [project.home / name for name in ("full.json", "roomy.json")]
    script = ["sh", "-c", ON_A_SMALL_DISK, "sh", folder, str(size), project.diffmut, *outputs]
    full, roomy = map(int, step(["unshare", "--map-root-user", "--mount", *script], project.root, project.env).split())
    project.judge(roomy, outputs[1].read_text(), "once there was room again", ())
    return project.judge(full, outputs[0].read_text(), f"with {size} bytes for {folder.name}", (INCOMPLETE,))


def corrupt(project: Project, chance: random.Random) -> int | None:
    folders = (project.home / "cache", project.root / ".diffmut")
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    for path in chance.sample(files, chance.randint(1, len(files))):
        content, at = path.read_bytes(), chance.randint(0, path.stat().st_size)
        spoilt, mode = (
            chance.choice([None, b"", content[:at], content[:at] + bytes(len(content) - at)]),
            path.stat().st_mode,
        )
        path.unlink()
        if spoilt is not None:
            path.write_bytes(spoilt)
            path.chmod(mode)
    return project.finish(project.start(may_reuse=chance.random() < 0.5), INCOMPLETE)


def run_twice(project: Project, chance: random.Random) -> int | None:
    first, second = started_a_while_ago(project, chance), project.start()
    return max(project.finish(first), project.finish(second))


def load_cores(project: Project, _: random.Random) -> int | None:
    with contextlib.ExitStack() as stack:
        for _core in os.sched_getaffinity(0):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        return project.finish(project.start())


# Each gives the exit code, or `None` if the run had ended before the fault.
Fault = Callable[[Project, random.Random], int | None]
FAULTS: dict[str, Fault] = {
    "kill-diffmut": kill_diffmut,
    "kill-worker": kill_worker,
    "fill-disk": fill_disk,
    "corrupt": corrupt,
    "run-twice": run_twice,
    "load-cores": load_cores,
}


def endure(project: Project, fault: Fault, chance: random.Random) -> str:
    before = project.contents()
    while (code := fault(project, chance)) is None:
        project.seconds *= 0.8
    deadline = time.monotonic() + 10
    while left := project.processes():
        if time.monotonic() > deadline:
            raise Violation(f"processes are left: {left}")
        time.sleep(0.05)
    project.finish(project.start())
    if project.contents() != before:
        raise Violation("the checkout has changed")
    return "right" if code == project.code else "incomplete" if code == INCOMPLETE else "ended by the signal"


def rounds(args: argparse.Namespace) -> Iterator[tuple[str, int, str, bool]]:
    for name in args.faults or FAULTS:
        for number in range(args.rounds):
            turn = number + (args.faults or list(FAULTS)).index(name)
            yield name, number, args.languages[turn % len(args.languages)], number // len(args.languages) % 2 == 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"of {', '.join(FAULTS)} (default: all)")
    parser.add_argument("--rounds", type=cli.positive, default=12, help="of each fault (default: 12)")
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--diffmut", metavar="PATH", help="the binary to run (default: a release build by cargo)")
    args = parser.parse_args()
    if unknown := set(args.faults) - set(FAULTS):
        raise BenchError(f"no fault is called {unknown.pop()!r}; choose from {', '.join(FAULTS)}")

    diffmut, projects, tally = binary.locate(args.diffmut), {}, Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for name, number, language, passes in rounds(args):
            try:
                if (language, passes) not in projects:
                    projects[language, passes] = create(Path(tempfile.mkdtemp(dir=scratch)), diffmut, language, passes)
                chance = random.Random(f"{args.seed} {name} {number}")
                tally[name, endure(projects[language, passes], FAULTS[name], chance)] += 1
            except Violation as violation:
                progress(f"{name}, round {number}, {language}: {violation}")
                tally[name, "WRONG"] += 1
                projects.pop((language, passes), None)
    for (name, outcome), count in sorted(tally.items()):
        print(f"{name:<14}{count:>4} {outcome}")
    return int(any(outcome == "WRONG" for _, outcome in tally))


if __name__ == "__main__":
    cli.run(main)
