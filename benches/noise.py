"""Runs diffmut on real changes, and counts its findings by their labels in `corpus/labels.toml`.

Lists the findings that have no label, and the real gaps that are no longer found. Exits with 1 if there are any.
"""

import tomllib
from collections import Counter
from typing import Any

import binary
import changes
import checkouts
import cli
import interpreters
import measure


def tally(found: dict[str, Any], labels: dict[str, Any]) -> tuple[Counter[str], list[str]]:
    """The number of findings with each label, and what does not match."""
    kinds = {
        (file, line): kind
        for kind in ("gap", "noise")
        for file, lines in labels.get(kind, {}).items()
        for line in lines
    }
    places = [(finding["file"], finding["line"]) for finding in found["findings"]]
    faults = [f"{file}:{line} has no label" for file, line in places if (file, line) not in kinds]
    missed = {(one["file"], one["line"]) for one in found["mutants"] if one["status"] in ("survived", "uncovered")}
    lost = (place for place, kind in kinds.items() if kind == "gap" and place not in {*places, *missed})
    faults += [f"{file}:{line} is a real gap, and is not found" for file, line in lost]
    return Counter(kinds.get(place, "unlabelled") for place in places), faults


def main() -> int:
    parser = cli.parser(__doc__)
    parser.add_argument(
        "--limit", type=cli.positive, default=1800, metavar="SECONDS", help="for each run (default: 1800)"
    )
    parser.add_argument("--reuse", action="store_true", help="take the answers of earlier runs, where kept")
    args = parser.parse_intermixed_args()

    labels = tomllib.loads((changes.REPOSITORY / "corpus/labels.toml").read_text(encoding="utf-8"))
    python, diffmut = interpreters.choose(args.python), binary.locate(args.diffmut)
    totals, matched = {"used for the rules": Counter(), "held out": Counter()}, True
    for change in changes.select(args.names or list(labels)):
        found = measure.answers(checkouts.build(change, python), diffmut, args.limit, reuse=args.reuse)
        own = labels.get(change.name, {})
        counts, faults = tally(found, own)
        print(
            f"{change.name}: {found['verdict']}, {counts['noise']} of {counts.total()} findings are noise",
            *faults,
            sep="\n  ",
        )
        totals["held out" if own.get("held_out") else "used for the rules"] += counts
        matched = matched and not faults
    for name, counts in totals.items():
        print(f"{name}: {counts['noise']} of {counts.total()} findings are noise")
    return 0 if matched else 1


if __name__ == "__main__":
    cli.run(main)
