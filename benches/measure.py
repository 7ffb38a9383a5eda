"""First runs of the plain tests, diffmut and the peers on a checkout."""

import hashlib
import json
import re
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from checkouts import Checkout
from peers import Peer
from processes import BenchError, Run, progress, tail, timed
from results import Counts, Failed, Finished, Loop, Result

VERDICTS = {0: "pass", 1: "fail", 3: "incomplete"}
EVIDENCE = "evidence.json"


@dataclass(frozen=True)
class Evidence:
    """A run of diffmut that reached a verdict."""

    run: Run
    verdict: str
    mutants: list[dict[str, Any]]
    document: dict[str, Any]


def plain_tests(checkout: Checkout, limit: float) -> Result:
    with first_run(checkout) as env:
        # A compiled project's tests are timed as they run after an edit.
        for folder in checkout.change.source:
            for source in (checkout.root / folder).rglob("*.rs"):
                source.touch()
        run = timed(checkout.change.command, checkout.root, env, limit)
    return Finished(run.seconds) if run.code == 0 else _failure(run, limit, "failed")


def evidence(checkout: Checkout, binary: Path, limit: float, *options: str) -> Evidence | Failed:
    with first_run(checkout) as env:
        return _verify(checkout, binary, env, limit, *options)


def _verify(checkout: Checkout, binary: Path, env: dict[str, str], limit: float, *options: str) -> Evidence | Failed:
    run = timed([binary, "--format", "json", *options], checkout.root, env, limit, watch_memory=True)
    if run.code not in VERDICTS:
        return _failure(run, limit, "crashed")
    try:
        document = json.loads(run.stdout)
        found = Evidence(run, document["verdict"], document["mutants"], document)
    except (ValueError, KeyError, TypeError):
        return _failure(run, limit, "printed no evidence")
    if not options:
        kept(checkout, binary, EVIDENCE).write_text(run.stdout)
    return found


def answers(checkout: Checkout, binary: Path, limit: float, *options: str, reuse: bool = False) -> dict[str, Any]:
    """The evidence of a first run. With `reuse`, that of this binary's last plain one, if any."""
    progress(" ".join([f"{checkout.change.name}: diffmut", *options]))
    if reuse and not options and kept(checkout, binary, EVIDENCE).exists():
        return json.loads(kept(checkout, binary, EVIDENCE).read_text())
    found = evidence(checkout, binary, limit, *options)
    if isinstance(found, Failed):
        raise BenchError(f"{checkout.change.name}: {found.reason}\n{found.output}".strip())
    return found.document


def kept(checkout: Checkout, binary: Path, name: str) -> Path:
    """Where something that one binary gave is kept."""
    return checkout.root.with_name(f"{hashlib.sha256(binary.read_bytes()).hexdigest()[:12]}-{name}")


def diffmut(checkout: Checkout, binary: Path, limit: float) -> Result:
    with first_run(checkout) as env:
        found = _verify(checkout, binary, env, limit)
        if isinstance(found, Failed):
            return found
        _edit_a_test(checkout, found)
        later = [timed([binary, *words], checkout.root, env, limit).seconds for words in ([], [], ["list"])]
    statuses = Counter(mutant["status"] for mutant in found.mutants)
    tested = statuses["killed"] + statuses["timeout"] + statuses["survived"]
    counts = Counts(tested, statuses["uncovered"], statuses["unknown"])
    return Finished(
        found.run.seconds, counts, found.verdict, found.run.peak_kib, Loop(*later), found.document["timings"]
    )


def _edit_a_test(checkout: Checkout, found: Evidence) -> None:
    """One that killed a mutant, or else a file that the change edits."""
    names = [re.split("::| > ", mutant["killedBy"] or "")[0] for mutant in found.mutants]
    names += [file["path"] for file in found.document["files"] if re.search(r"\.(py|rs|[jt]s)$", file["path"])]
    path = next(path for name in names if (path := checkout.root / name).is_file())
    with path.open("a") as file:
        file.write("# Edited.\n" if path.suffix == ".py" else "// Edited.\n")


def peer(checkout: Checkout, tool: Peer, limit: float) -> Result:
    if not tool.suits(checkout.change):
        return Failed("not supported")
    seconds = 0.0
    with first_run(checkout) as env:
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
def first_run(checkout: Checkout) -> Iterator[dict[str, str]]:
    """Yields the variables for a run that finds no tool's cache, inside the checkout or out."""
    with checkout.fresh(), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folders = {"DIFFMUT_CACHE_DIR": "diffmut", "XDG_CACHE_HOME": "cache", "TMPDIR": "tmp"}
        for name in folders.values():
            Path(scratch, name).mkdir()
        yield checkout.env | {variable: str(Path(scratch, name)) for variable, name in folders.items()}


def _failure(run: Run, limit: float, otherwise: str) -> Failed:
    if run.timed_out:
        return Failed(f"over {limit:.1f}", stopped_at=limit)
    return Failed(otherwise, f"{tail(run.stdout)}\n{tail(run.stderr)}\nexit status {run.code}".strip())
