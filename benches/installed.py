"""Has each installed program judge one real change, and checks that all give the same answers."""

import argparse
from pathlib import Path

import changes
import checkouts
import cli
import interpreters
import measure
from agree import by_id, differences

LIMIT_SECONDS = 600


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", metavar="NAME", help="a change from corpus/real.toml")
    parser.add_argument("programs", metavar="PROGRAM", nargs="+", type=Path)
    args = parser.parse_args()

    (change,) = changes.select([args.name])
    checkout = checkouts.build(change, interpreters.choose(None))
    runs = {program: by_id(measure.answers(checkout, program, LIMIT_SECONDS)) for program in args.programs}
    faults = {program: differences(mutants, runs[args.programs[0]]) for program, mutants in runs.items()}
    for program, mutants in runs.items():
        print(f"{program}: judged {len(mutants)} mutants; {len(faults[program])} differ from the first program's")
    return 1 if any(faults.values()) else 0


if __name__ == "__main__":
    cli.run(main)
