"""Times the plain tests, diffmut and other mutation testers on real changes, and prints a Markdown table.

Each run is a first run, with no cache, and each tool has two jobs. The changes are built once, under
~/.cache/diffmut-bench. Exits with 1 if the plain tests or diffmut did not finish, and 2 if the set-up failed.
"""

import os
from collections.abc import Callable
from functools import partial

import binary
import changes
import checkouts
import cli
import interpreters
import measure
import peers
import report
from processes import BenchError, progress
from results import DIFFMUT, PLAIN, Failed, Result, Rounds

Contenders = dict[str, Callable[[], Result]]


def race(name: str, contenders: Contenders, rounds: int) -> Rounds:
    """Runs the contenders in turn, so that a slow spell of the machine is shared. One that fails drops out."""
    results: Rounds = {column: [] for column in contenders}
    for number in range(1, rounds + 1):
        for column, run in contenders.items():
            if any(isinstance(earlier, Failed) for earlier in results[column]):
                continue
            result = run()
            results[column].append(result)
            progress(f"{name}, round {number}, {column}: {report.cell([result])}")
            if isinstance(result, Failed) and result.output:
                progress(result.output)
    return results


def main() -> int:
    parser = cli.parser(__doc__)
    parser.add_argument("--rounds", type=cli.positive, default=3, metavar="N", help="runs of each tool (default: 3)")
    parser.add_argument("--no-peers", action="store_true", help="time only the plain tests and diffmut")
    parser.add_argument("--limit", type=cli.positive, default=60, metavar="SECONDS", help="for each run (default: 60)")
    parser.add_argument("--build-only", action="store_true", help="build the changes and the peers, and time nothing")
    args = parser.parse_intermixed_args()

    selected = changes.select(args.names)
    python = interpreters.choose(args.python)
    rivals = {change.language: [] if args.no_peers else peers.PEERS[change.language] for change in selected}
    if rivals.get("rust"):
        peers.install_cargo_tools()
    if rivals.get("python") and python.version < peers.OLDEST_PYTHON:
        needed = ".".join(map(str, peers.OLDEST_PYTHON))
        raise BenchError(
            f"the peers need Python {needed} or later, but {python.path} is {python}; "
            f"put python{needed} on PATH, name one with --python, or pass --no-peers"
        )
    diffmut = binary.locate(args.diffmut)

    # Everything is built before anything is timed, so that a failed download wastes no measurements.
    races: dict[str, Contenders] = {}
    for change in selected:
        opponents = rivals[change.language]
        plain = equipped = checkouts.build(change, python)
        races[change.name] = {
            PLAIN: partial(measure.plain_tests, plain, args.limit),
            DIFFMUT: partial(measure.diffmut, plain, diffmut, args.limit),
        }
        if opponents and change.language == "python":
            equipped = checkouts.build(change, python, peers.REQUIREMENTS)
        if opponents and change.language == "javascript":
            equipped = checkouts.build(change, python, peers.node_packages(change))
        races[change.name] |= {peer.name: partial(measure.peer, equipped, peer, args.limit) for peer in opponents}
    if args.build_only:
        return 0
    results = {name: race(name, contenders, args.rounds) for name, contenders in races.items()}

    for language, opponents in rivals.items():
        rows = {change.name: results[change.name] for change in selected if change.language == language}
        print(report.table(rows, [peer.name for peer in opponents]), end="\n\n")
    print(
        f"Seconds for a first run, with mutants in brackets. Rounds: {args.rounds} (median). "
        f"Jobs: {peers.JOBS}. Cores: {len(os.sched_getaffinity(0))}. Python {python}."
    )
    ours = (report.finishing_time(rounds[column]) for rounds in results.values() for column in (PLAIN, DIFFMUT))
    return 1 if None in ours else 0


if __name__ == "__main__":
    cli.run(main)
