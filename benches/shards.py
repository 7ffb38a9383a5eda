"""Times the shards of real changes one after another, each from a cold cache as on a machine of its own.

Exits with 1 if the shards' mutants do not add up to the whole run's, with the same answers.
"""

import os

import binary
import changes
import checkouts
import cli
import interpreters
import measure
from agree import differences
from checkouts import Checkout
from measure import Evidence
from processes import BenchError, progress
from results import Failed

LIMIT_SECONDS = 1800


def processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> int:
    parser = cli.parser(__doc__)
    parser.add_argument("--shards", type=cli.positive, default=4, metavar="N", help="how many (default: 4)")
    parser.add_argument("--all", action="store_true", help="treat every line as changed")
    args = parser.parse_intermixed_args()
    selected, python = changes.select(args.names), interpreters.choose(args.python)
    diffmut = binary.locate(args.diffmut)

    def run(checkout: Checkout, *options: str) -> tuple[Evidence, float]:
        progress(" ".join([f"{checkout.change.name}: diffmut", *options]))
        before = processor_seconds()
        found = measure.evidence(checkout, diffmut, LIMIT_SECONDS, *options, *(["--all"] if args.all else []))
        if isinstance(found, Failed):
            raise BenchError(f"{found.reason}\n{found.output}".strip())
        return found, processor_seconds() - before

    print("| Change | Mutants | Time | Whole | Each shard | Longest to mean |\n|---|--:|---|--:|---|--:|")
    agreed = True
    for change in selected:
        checkout = checkouts.build(change, python)
        runs = [run(checkout), *(run(checkout, "--shard", f"{k}/{args.shards}") for k in range(1, args.shards + 1))]
        times = {"clock": [found.run.seconds for found, _ in runs], "processor": [seconds for _, seconds in runs]}
        whole, *shards = ({mutant["id"]: mutant for mutant in found.mutants} for found, _ in runs)
        for kind, (total, *each) in times.items():
            shown, balance = ", ".join(f"{value:.1f}" for value in each), max(each) * len(each) / sum(each)
            print(f"| {change.name} | {len(whole)} | {kind} | {total:.1f} s | {shown} s | {balance:.2f} |", flush=True)
        for line in differences({key: mutant for shard in shards for key, mutant in shard.items()}, whole):
            progress(line.replace("under --reference", "in the whole run"))
            agreed = False
    return 0 if agreed else 1


if __name__ == "__main__":
    cli.run(main)
