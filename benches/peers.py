"""The other mutation testers: how to install each, run it on a change and read its report."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from changes import Change
from results import Counts

Report = dict[str, Any]

JOBS = "2"
OLDEST_PYTHON = (3, 12)  # for moonbuggy
REQUIREMENTS = [
    "fermut==0.12.0",
    "irradiate==0.4.3",
    "moonbuggy==0.2.0",
    # fermut needs these, but does not declare them.
    "coverage==7.18.1",
    "pytest-cov==7.1.0",
    "ty==1.5.0",
]


@dataclass(frozen=True)
class Peer:
    name: str
    commands: Callable[[Change], list[list[str]]]
    report: str
    count: Callable[[Report], Counts]

    def read(self, report: str) -> Counts:
        return self.count(json.loads(report))


# The options favour the peers: short timeouts, and no repeat of the unmutated tests where it can be turned off.


def _fermut_commands(change: Change) -> list[list[str]]:
    (source,) = change.source
    options = ["--diff-only", "main", "--jobs", JOBS, "--no-verify-baseline", "--timeout", "4"]
    return [
        ["fermut", "coverage", "--source", source, "--tests", change.tests],
        ["fermut", "run", source, "--tests", change.tests, *options],
    ]


def _fermut_counts(report: Report) -> Counts:
    summary = report["summary"]
    tested = summary["killed"] + summary["survived"] + summary["timed_out"]
    return Counts(tested, summary.get("skipped_by_filter", {}).get("coverage", 0), summary["errored"])


def _irradiate_commands(change: Change) -> list[list[str]]:
    # Its workers can block on writing to a full pipe until they time out, even with `-qq --tb=no`.
    options = ["--diff", "main", "--workers", JOBS, "--timeout-multiplier", "3", "--covered-only", "--report", "json"]
    return [["irradiate", "run", *change.source, "--tests-dir", change.tests, *options]]


def _irradiate_counts(report: Report) -> Counts:
    statuses = Counter(mutant["status"] for file in report["files"].values() for mutant in file["mutants"])
    tested = statuses["Killed"] + statuses["Survived"] + statuses["Timeout"]
    return Counts(tested, statuses["NoCoverage"], statuses.total() - tested - statuses["NoCoverage"])


def _moonbuggy_commands(change: Change) -> list[list[str]]:
    (source,) = change.source
    return [
        ["moonbuggy", "--source", source, "--since", "main", "--jobs", JOBS, "--timeout", "4", "--flaky-probe", "0"]
    ]


def _moonbuggy_counts(report: Report) -> Counts:
    counts = report["counts"]
    tested = counts["killed"] + counts["killed_by_error"] + counts["survived"] + counts["timeout"]
    return Counts(tested, counts["no_coverage"], counts["suspicious"])


PEERS = [
    Peer("fermut", _fermut_commands, ".fermut/last.json", _fermut_counts),
    Peer("irradiate", _irradiate_commands, "irradiate-report.json", _irradiate_counts),
    Peer("moonbuggy", _moonbuggy_commands, ".moonbuggy/summary.json", _moonbuggy_counts),
]
