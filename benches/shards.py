"""Times the shards of real changes one after another, each from a cold cache as on a machine of its own.

Exits with 1 if the shards' mutants do not add up to the whole run's, with the same answers.
"""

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


def main() -> int:
    parser = cli.parser(__doc__)
    parser.add_argument("--shards", type=cli.positive, default=4, metavar="N", help="how many (default: 4)")
    parser.add_argument("--all", action="store_true", help="treat every line as changed")
    args = parser.parse_intermixed_args()
    selected, python = changes.select(args.names), interpreters.choose(args.python)
    diffmut = binary.locate(args.diffmut)

    def run(checkout: Checkout, *options: str) -> Evidence:
        progress(" ".join([f"{checkout.change.name}: diffmut", *options]))
        found = measure.evidence(checkout, diffmut, LIMIT_SECONDS, *options, *(["--all"] if args.all else []))
        if isinstance(found, Failed):
            raise BenchError(f"{found.reason}\n{found.output}".strip())
        return found

    print(
        "| Change | Mutants | Whole | Each shard | Longest to mean | Answers that differ |\n|---|--:|--:|---|--:|--:|"
    )
    agreed = True
    for change in selected:
        checkout = checkouts.build(change, python)
        whole = run(checkout)
        shards = [run(checkout, "--shard", f"{number}/{args.shards}") for number in range(1, args.shards + 1)]
        joined = {mutant["id"]: mutant for shard in shards for mutant in shard.mutants}
        differing = differences(joined, {mutant["id"]: mutant for mutant in whole.mutants})
        seconds = [shard.run.seconds for shard in shards]
        each, balance = ", ".join(f"{value:.1f}" for value in seconds), max(seconds) * len(seconds) / sum(seconds)
        cells = [change.name, len(whole.mutants), f"{whole.run.seconds:.1f} s", f"{each} s", f"{balance:.2f}"]
        print("", *cells, len(differing), "", sep=" | ", flush=True)
        for line in differing:
            progress(line)
        agreed = agreed and not differing
    return 0 if agreed else 1


if __name__ == "__main__":
    cli.run(main)
