"""Takes each real change's new tests away, and checks that diffmut then does not let it pass.

Only changes count whose new tests are red on the earlier code. Exits with 1 if diffmut passes one of those.
"""

import json
from typing import Any

import binary
import changes
import checkouts
import cli
import interpreters
import measure
from checkouts import Checkout
from processes import timed

LIMIT_SECONDS = 900
# Where a Rust file's own tests start.
TEST_MODULE = "#[cfg(test)]\nmod "


def mix(checkout: Checkout, files: list[dict[str, Any]], code: str, tests: str) -> None:
    """Gives the changed files the code of one revision and the tests of another."""
    for file in files:
        path, is_test = file["path"], file.get("reason") == "test code"
        shown = [timed(["git", "show", f"{name}:{path}"], checkout.root, checkout.env, 60) for name in (code, tests)]
        if shown[is_test].code != 0:
            (checkout.root / path).unlink(missing_ok=True)
        elif path.endswith(".rs") and all(TEST_MODULE in version.stdout for version in shown) and not is_test:
            before, after = (version.stdout.partition(TEST_MODULE) for version in shown)
            (checkout.root / path).write_text(before[0] + TEST_MODULE + after[2], encoding="utf-8")
        else:
            checkout.run("git", "restore", f"--source={tests if is_test else code}", "--", path)


def main() -> int:
    args = cli.parser(__doc__).parse_intermixed_args()
    python, diffmut = interpreters.choose(args.python), binary.locate(args.diffmut)
    hidden = False
    for change in changes.select(args.names):
        checkout = checkouts.build(change, python)
        with measure.first_run(checkout) as env:
            listing = json.loads(timed([diffmut, "list", "--format", "json"], checkout.root, env, LIMIT_SECONDS).stdout)
            mix(checkout, listing["files"], code="HEAD", tests="main")
            if timed(["git", "diff", "--quiet"], checkout.root, env, 60).code == 0:
                print(f"{change.name}: no test changed", flush=True)
                continue
            run = timed([diffmut, "--fail-fast", "--format", "json"], checkout.root, env, LIMIT_SECONDS)
            found = json.loads(run.stdout)
            failed = [check["id"] for check in found["checks"] if check["status"] == "fail"]
            remark = f"by {' and '.join(failed)}" if failed else found["summary"]
            if found["verdict"] == "pass":
                mix(checkout, listing["files"], code="main", tests="HEAD")
                were_red = timed(change.command, checkout.root, env, LIMIT_SECONDS).code != 0
                remark, hidden = f"its new tests {'are' if were_red else 'are not'} red on the base", hidden or were_red
            print(f"{change.name}: {found['verdict']}, {remark}", flush=True)
    return int(hidden)


if __name__ == "__main__":
    cli.run(main)
