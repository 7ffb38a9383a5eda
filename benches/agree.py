"""Checks diffmut's fast path against `diffmut --reference` on real changes, and lists the mutants that differ.

Exits with 1 if any differ, and 2 if there was nothing to compare: a run failed or judged no mutant.
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import binary
import changes
import checkouts
import cli
import interpreters
import measure
from checkouts import Checkout
from processes import BenchError
from results import Failed

# A hang may be ended as a failure, and a plain edit cannot tell whether any test reached it.
SAME_AS = {"timeout": "killed", "uncovered": "survived"}
# These change how soon a red run ends, and not whether it is red.
PYTEST_HASTE = ["--", "--exitfirst", "--tb=no"]

Mutants = dict[str, dict[str, Any]]


def outcome(status: str) -> str:
    return SAME_AS.get(status, status)


def by_id(found: dict[str, Any]) -> Mutants:
    mutants = {mutant["id"]: mutant for mutant in found["mutants"]}
    if len(mutants) != len(found["mutants"]):
        raise BenchError("two mutants share an id")
    return mutants


def plain_answers(checkout: Checkout, diffmut: Path, args: argparse.Namespace, count: int) -> Mutants:
    """What a plain edit gives depends on the checkout alone, so the slow answers are kept beside it."""
    file = checkout.root.with_name("reference.json")
    if not (args.reuse and file.exists()):
        plain = measure.plain_tests(checkout, args.limit)
        if isinstance(plain, Failed):
            raise BenchError(f"{checkout.change.name}: the plain tests: {plain.reason}")
        shards = round(count * plain.seconds / args.allowance)
        share = ["--shard", f"1/{shards}"] if shards > 1 else []
        haste = PYTEST_HASTE if "pytest" in checkout.change.command else []
        file.write_text(
            json.dumps(by_id(measure.answers(checkout, diffmut, args.limit, "--reference", *share, *haste)))
        )
    return json.loads(file.read_text())


def comparable(fast: Mutants, reference: Mutants) -> tuple[Mutants, Mutants]:
    """What both judged, less code for another system, which a plain edit cannot tell, and what earlier tests caught."""
    causes = ("does not run here", "is not built here", "before this change")
    apart = {
        key for run in (fast, reference) for key, mutant in run.items() if any(c in mutant["hint"] for c in causes)
    }
    shared = [key for key in fast if key in reference and key not in apart]
    fast, reference = ({key: run[key] for key in shared} for run in (fast, reference))
    return fast, reference


def differences(fast: Mutants, reference: Mutants) -> list[str]:
    lines = []
    for key, mutant in (reference | fast).items():
        ours, theirs = (run[key]["status"] if key in run else "missing" for run in (fast, reference))
        if outcome(ours) != outcome(theirs):
            edit = f"{mutant['original']!r} -> {mutant['replacement']!r}"
            lines.append(f"{key} {mutant['file']}:{mutant['line']} {edit}: {ours}, but {theirs} under --reference")
    return lines


def main() -> int:
    parser = cli.parser(__doc__)
    parser.add_argument(
        "--limit", type=cli.positive, default=1800, metavar="SECONDS", help="for each run (default: 1800)"
    )
    parser.add_argument(
        "--allowance",
        type=float,
        default=math.inf,
        metavar="SECONDS",
        help="of plain test runs for each change; past that, only a shard of its mutants is compared",
    )
    parser.add_argument("--reuse", action="store_true", help="take the answers of earlier runs, where kept")
    args = parser.parse_intermixed_args()

    selected = changes.select(args.names)
    python = interpreters.choose(args.python)
    diffmut = binary.locate(args.diffmut)
    compared = differing = verdicts = 0
    for change in selected:
        checkout = checkouts.build(change, python)
        found = measure.answers(checkout, diffmut, args.limit, reuse=args.reuse)
        verdicts += found["verdict"] != "incomplete"
        fast = by_id(found) if found["verdict"] != "incomplete" else {}
        fast, slow = comparable(fast, plain_answers(checkout, diffmut, args, len(fast)) if fast else {})
        lines = differences(fast, slow)
        summary = f"{change.name}: {found['verdict']}, {len(lines)} of {len(fast)} mutants differ"
        print(summary, *lines, sep="\n  ", flush=True)
        compared, differing = compared + len(fast), differing + len(lines)
    print(f"in all: {differing} of {compared} mutants differ, and {verdicts} of {len(selected)} changes get a verdict")
    return 1 if differing else 0 if compared else 2


if __name__ == "__main__":
    cli.run(main)
