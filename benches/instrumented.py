"""Instruments every line of published packages, and checks that their tests pass as they do on the plain code.

Exits with 1 if a test fails, or needs the plain code. Runners count subtests and doctests in ways of their own.
"""

import re

import binary
import changes
import checkouts
import cli
import interpreters
import measure
from checkouts import Checkout
from processes import timed

LIMIT_SECONDS = 1800
# How each runner reports its passing tests.
PASSED = re.compile(
    r"^(?:\W*Tests:? .*?|test result: ok\. |=* ?| +)(\d+) pass(?:ed|ing)|^[#\u2139] pass (\d+)|^Ran (\d+)", re.MULTILINE
)
# A note with one of these says that some test did not pass behind the switches.
RETREATS = ("fails on instrumented code", "as a plain edit under", "reads source text", "flaky")


def plain_count(checkout: Checkout) -> int:
    with measure.first_run(checkout) as env:
        run = timed(checkout.change.command, checkout.root, env, LIMIT_SECONDS)
    output = re.sub(r"\x1b\[[\d;]*m", "", run.stdout + run.stderr)
    return sum(int("".join(groups)) for groups in PASSED.findall(output))


def main() -> int:
    args = cli.parser(__doc__).parse_intermixed_args()
    python, diffmut = interpreters.choose(args.python), binary.locate(args.diffmut)
    print("| Package | Mutants in place | Plain tests passed | Instrumented | Remarks |\n|---|--:|--:|--:|---|")
    same = True
    for change in changes.select(args.names):
        checkout = checkouts.build(change, python)
        # The first gap comes right after the baseline.
        found = measure.answers(checkout, diffmut, LIMIT_SECONDS, "--all", "--fail-fast")
        tests = next(check for check in found["checks"] if check["id"] == "tests")
        remarks = [note for note in found["notes"] if any(retreat in note for retreat in RETREATS)]
        # A script in another language, with no tests of its own, leaves the check `unknown`.
        remarks += [tests["summary"]] if tests["status"] == "fail" or not found["counts"]["tests"] else []
        cells = [change.package, len(found["mutants"]), plain_count(checkout), found["counts"]["tests"]]
        print(f"| {' | '.join(map(str, cells))} | {'; '.join(remarks)} |", flush=True)
        same &= not remarks
    return int(not same)


if __name__ == "__main__":
    cli.run(main)
