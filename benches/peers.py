"""The other mutation testers: how to install each, run it on a change and read its report."""

import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from changes import Change
from checkouts import CACHE, DIFF, Checkout
from processes import progress, step
from results import Counts

Report = dict[str, Any]

JOBS = "2"
CARGO_TOOLS = {"cargo-gamma": "0.4.0", "cargo-mutants": "27.1.0"}
CARGO_ROOT = CACHE / "cargo-tools"
STRYKER_RUNNERS = {"vitest": "10.3.0", "jest": "10.1.1", "mocha": "10.1.1", "tap": "10.3.0"}
OLDEST_PYTHON = (3, 12)  # for moonbuggy
REQUIREMENTS = [
    "fermut==0.12.0",
    "irradiate==0.4.3",
    "moonbuggy==0.2.0",
    # fermut needs these, but does not declare them.
    "coverage==7.18.1",
    "pytest-cov==7.1.0",
    "ty==1.6.0",
]


@dataclass(frozen=True)
class Peer:
    name: str
    commands: Callable[[Checkout], list[list[str]]]
    report: str
    count: Callable[[Report], Counts]
    reporting_codes: tuple[int, ...] = (0, 1)
    suits: Callable[[Change], bool] = lambda _: True

    def read(self, report: str) -> Counts:
        return self.count(json.loads(report))


# The options favour the peers: short timeouts, and no repeat of the unmutated tests where it can be turned off.


def _fermut_commands(checkout: Checkout) -> list[list[str]]:
    change = checkout.change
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


def _irradiate_commands(checkout: Checkout) -> list[list[str]]:
    change = checkout.change
    # Its workers can block on writing to a full pipe until they time out, even with `-qq --tb=no`.
    options = ["--diff", "main", "--workers", JOBS, "--timeout-multiplier", "3", "--covered-only", "--report", "json"]
    return [["irradiate", "run", *change.source, "--tests-dir", change.tests, *options]]


def _stryker_counts(report: Report) -> Counts:
    statuses = Counter(mutant["status"] for file in report["files"].values() for mutant in file["mutants"])
    tested = statuses["Killed"] + statuses["Survived"] + statuses["Timeout"]
    return Counts(
        tested,
        statuses["NoCoverage"],
        statuses.total() - tested - statuses["NoCoverage"] - statuses["CompileError"] - statuses["Ignored"],
    )


def _moonbuggy_commands(checkout: Checkout) -> list[list[str]]:
    change = checkout.change
    (source,) = change.source
    return [
        ["moonbuggy", "--source", source, "--since", "main", "--jobs", JOBS, "--timeout", "4", "--flaky-probe", "0"]
    ]


def _moonbuggy_counts(report: Report) -> Counts:
    counts = report["counts"]
    tested = counts["killed"] + counts["killed_by_error"] + counts["survived"] + counts["timeout"]
    return Counts(tested, counts["no_coverage"], counts["suspicious"])


def install_cargo_tools() -> None:
    for package, version in CARGO_TOOLS.items():
        if not (CARGO_ROOT / "bin" / package).exists():
            progress(f"building {package} {version}")
            step(["cargo", "install", "--locked", "--root", CARGO_ROOT, f"{package}@{version}"])


def _gamma_commands(_: Checkout) -> list[list[str]]:
    tuning = ["-j", JOBS, "--minimum-test-timeout", "1", "--memory", "off", "--no-relaunch"]
    program = ["env", "CARGO_PROFILE_DEV_DEBUG=0", str(CARGO_ROOT / "bin/cargo-gamma"), "gamma", "run"]
    return [[*program, "--in-diff", f"../{DIFF}", *tuning]]


def _cargo_mutants_commands(_: Checkout) -> list[list[str]]:
    options = ["--in-diff", f"../{DIFF}", "--in-place", "--timeout", "3", "-C", "--tests"]
    return [[str(CARGO_ROOT / "bin/cargo-mutants"), "mutants", *options]]


def _cargo_mutants_counts(report: Report) -> Counts:
    return Counts(report["missed"] + report["caught"] + report["timeout"], 0, 0)


def _stryker_runner(change: Change) -> str:
    return change.script.split()[0].replace("node", "tap")


def node_packages(change: Change) -> list[str]:
    runner = _stryker_runner(change)
    own = [f"@stryker-mutator/{runner}-runner@{STRYKER_RUNNERS[runner]}", "@stryker-mutator/core@10.3.0"]
    return [*own, "oxmutate@2.19.6"] if runner == "vitest" else own


def _stryker_commands(checkout: Checkout) -> list[list[str]]:
    """Stryker has no diff mode, so it is given the changed lines."""
    change, ranges, file = checkout.change, [], ""
    diff = step(["git", "diff", "--unified=0", "main", "--", *change.source], checkout.root, checkout.env)
    for path, start, count in re.findall(r"^\+\+\+ (\S+)|^@@ \S+ \+(\d+),?(\d*) @@", diff, re.MULTILINE):
        file = path.removeprefix("b/") or file
        if start and count != "0" and re.search(r"\.[jt]s$", file) and not re.search(r"\.test\.|/tests?/", file):
            ranges.append(f"{file}:{start}-{int(start) + int(count or 1) - 1}")
    options = ["--coverageAnalysis", "perTest", "--concurrency", JOBS, "--reporters", "json"]
    return [["stryker", "run", "--testRunner", _stryker_runner(change), "--mutate", ",".join(ranges), *options]]


def _oxmutate_commands(_: Checkout) -> list[list[str]]:
    return [["oxmutate", "run", "--since", "main", "--stryker-compat", "--concurrency", JOBS, "--priority", "normal"]]


PEERS = {
    "javascript": [
        Peer("StrykerJS", _stryker_commands, "reports/mutation/mutation.json", _stryker_counts),
        Peer(
            "oxmutate",
            _oxmutate_commands,
            "reports/mutation/mutation.json",
            _stryker_counts,
            suits=lambda change: _stryker_runner(change) == "vitest",
        ),
    ],
    "python": [
        Peer("fermut", _fermut_commands, ".fermut/last.json", _fermut_counts),
        Peer("irradiate", _irradiate_commands, "irradiate-report.json", _stryker_counts),
        Peer("moonbuggy", _moonbuggy_commands, ".moonbuggy/summary.json", _moonbuggy_counts),
    ],
    "rust": [
        Peer("cargo-gamma", _gamma_commands, "target/cargo-gamma/gamma-report.json", _stryker_counts),
        Peer("cargo-mutants", _cargo_mutants_commands, "mutants.out/outcomes.json", _cargo_mutants_counts, (0, 2, 3)),
    ],
}
