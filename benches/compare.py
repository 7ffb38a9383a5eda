"""Times the plain tests, diffmut and other mutation testers on real changes, and prints Markdown tables.

Each run is a first run, with no cache, on two cores. The changes are built once, under ~/.cache/diffmut-bench.
Exits with 1 if the plain tests or diffmut did not finish, and 2 if the set-up failed.
"""

import os
import pickle
from dataclasses import dataclass
from pathlib import Path

import binary
import changes
import chart
import checkouts
import cli
import interpreters
import measure
import peers
import report
from changes import Change
from checkouts import Checkout
from interpreters import Interpreter
from peers import Peer
from processes import BenchError, progress
from results import DIFFMUT, PLAIN, Failed, Result, Rounds

LIMIT_SECONDS = 1800
# A peer always gets this many times diffmut's time, which settles the target of two.
LEAST_PATIENCE = 2.1


@dataclass(frozen=True)
class Race:
    plain: Checkout
    equipped: Checkout
    rivals: list[Peer]

    @classmethod
    def prepare(cls, change: Change, python: Interpreter, rivals: list[Peer]) -> "Race":
        plain = equipped = checkouts.build(change, python)
        if rivals and change.language == "rust":
            peers.install_cargo_tools()
        if rivals and change.language == "javascript":
            equipped = checkouts.build(change, python, peers.node_packages(change))
        if rivals and change.language == "python":
            if python.version < peers.OLDEST_PYTHON:
                needed = ".".join(map(str, peers.OLDEST_PYTHON))
                raise BenchError(f"the peers need Python {needed} or later; name one with --python, or pass --no-peers")
            equipped = checkouts.build(change, python, peers.REQUIREMENTS)
        return cls(plain, equipped, rivals)

    def run(self, diffmut: Path, rounds: int, limit: float) -> Rounds:
        """The contenders take turns, so that a slow spell of the machine is shared."""
        results: Rounds = {}

        def record(column: str, result: Result) -> float | None:
            results.setdefault(column, []).append(result)
            progress(f"{self.plain.change.name}, {column}: {report.cell([result])}")
            if isinstance(result, Failed) and result.output:
                progress(result.output)
            return report.finishing_time([result])

        for _ in range(rounds):
            record(PLAIN, measure.plain_tests(self.plain, LIMIT_SECONDS))
            ours = record(DIFFMUT, measure.diffmut(self.plain, diffmut, LIMIT_SECONDS))
            patience = max(limit, LEAST_PATIENCE * (ours or 0))
            for peer in self.rivals:
                patience = record(peer.name, measure.peer(self.equipped, peer, patience)) or patience
        return results


def main() -> int:
    parser = cli.parser(__doc__)
    parser.add_argument("--rounds", type=cli.positive, default=3, metavar="N", help="runs of each tool (default: 3)")
    parser.add_argument("--no-peers", action="store_true", help="time only the plain tests and diffmut")
    parser.add_argument("--limit", type=cli.positive, default=60, metavar="SECONDS", help="for a peer (default: 60)")
    parser.add_argument("--build-only", action="store_true", help="build the changes and the peers, and time nothing")
    parser.add_argument("--reuse", action="store_true", help="keep the rows that this binary has already given")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the times, as SVG")
    args = parser.parse_intermixed_args()

    selected, python = changes.select(args.names), interpreters.choose(args.python)
    diffmut = binary.locate(args.diffmut)
    # Everything is built before anything is timed, so that a failed download wastes no measurements.
    races = [Race.prepare(one, python, [] if args.no_peers else peers.PEERS[one.language]) for one in selected]
    if args.build_only:
        return 0
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(peers.JOBS)])
    results: dict[str, Rounds] = {}
    for change, race in zip(selected, races, strict=True):
        row = measure.kept(race.plain, diffmut, "times.pickle")
        if not (args.reuse and row.exists()):
            row.write_bytes(pickle.dumps(race.run(diffmut, args.rounds, args.limit)))
        results[change.name] = pickle.loads(row.read_bytes())

    for language, rivals in peers.PEERS.items():
        if rows := {change.name: results[change.name] for change in selected if change.language == language}:
            print(report.table(rows, [peer.name for peer in rivals]), end="\n\n")
    print(report.summary(results), report.profile(results), sep="\n\n")
    if args.chart:
        args.chart.write_text(chart.draw(results), encoding="utf-8")
    ours = (report.finishing_time(rounds[column]) for rounds in results.values() for column in (PLAIN, DIFFMUT))
    return 1 if None in ours else 0


if __name__ == "__main__":
    cli.run(main)
