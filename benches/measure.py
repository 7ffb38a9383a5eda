"""First runs of the plain tests, diffmut and the peers on a checkout."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checkouts import Checkout
from peers import JOBS, Peer
from processes import Run, tail, timed
from results import Counts, Failed, Finished, Result

VERDICTS = {0: "pass", 1: "fail", 3: "incomplete"}


@dataclass(frozen=True)
class Evidence:
    """A run of diffmut that reached a verdict."""

    run: Run
    verdict: str
    mutants: list[dict[str, Any]]


def plain_tests(checkout: Checkout, limit: float) -> Result:
    with _first_run(checkout) as env:
        # A compiled project's tests are timed as they run after an edit.
        for folder in checkout.change.source:
            for source in (checkout.root / folder).rglob("*.rs"):
                source.touch()
        run = timed(checkout.change.command, checkout.root, env, limit)
    return Finished(run.seconds) if run.code == 0 else _failure(run, limit, "failed")


def evidence(checkout: Checkout, binary: Path, limit: float, *options: str) -> Evidence | Failed:
    command = [str(binary), "--format", "json", "--jobs", JOBS, *options]
    with _first_run(checkout) as env:
        run = timed(command, checkout.root, env, limit, watch_memory=True)
    if run.code not in VERDICTS:
        return _failure(run, limit, "crashed")
    try:
        document = json.loads(run.stdout)
        return Evidence(run, document["verdict"], document["mutants"])
    except (ValueError, KeyError, TypeError):
        return _failure(run, limit, "printed no evidence")


def diffmut(checkout: Checkout, binary: Path, limit: float) -> Result:
    found = evidence(checkout, binary, limit)
    if isinstance(found, Failed):
        return found
    statuses = Counter(mutant["status"] for mutant in found.mutants)
    tested = statuses["killed"] + statuses["timeout"] + statuses["survived"]
    counts = Counts(tested, statuses["uncovered"], statuses["unknown"])
    return Finished(found.run.seconds, counts, found.verdict, found.run.peak_kib)


def peer(checkout: Checkout, tool: Peer, limit: float) -> Result:
    if not tool.suits(checkout.change):
        return Failed("not supported")
    seconds = 0.0
    with _first_run(checkout) as env:
        for command in tool.commands(checkout):
            run = timed(command, checkout.root, env, limit - seconds)
            seconds += run.seconds
            # A low status may only mean that a mutant survived or hung, so the report decides.
            if run.code not in tool.reporting_codes:
                return _failure(run, limit, "crashed")
        try:
            return Finished(seconds, tool.read((checkout.root / tool.report).read_text(encoding="utf-8")))
        except (OSError, ValueError):
            return _failure(run, limit, "crashed")


@contextmanager
def _first_run(checkout: Checkout) -> Iterator[dict[str, str]]:
    """Yields the variables for a run that finds no tool's cache, inside the checkout or out."""
    with checkout.fresh(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folders = {"DIFFMUT_CACHE_DIR": "diffmut", "XDG_CACHE_HOME": "cache", "TMPDIR": "tmp"}
        for name in folders.values():
            Path(scratch, name).mkdir()
        yield checkout.env | {variable: str(Path(scratch, name)) for variable, name in folders.items()}


def _failure(run: Run, limit: float, otherwise: str) -> Failed:
    if run.timed_out:
        return Failed(f"over {limit:g}")
    return Failed(otherwise, f"{tail(run.stdout)}\n{tail(run.stderr)}\nexit status {run.code}".strip())
