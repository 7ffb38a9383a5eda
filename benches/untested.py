"""Takes each real change's new tests away, and checks that no noise rule then lets it pass.

Only changes count whose new tests are red on the earlier code. Exits with 1 if diffmut passes one of those.
"""

import json

import binary
import changes
import checkouts
import cli
import interpreters
import measure
from processes import timed

LIMIT_SECONDS = 900


def main() -> int:
    args = cli.parser(__doc__).parse_intermixed_args()
    python, diffmut = interpreters.choose(args.python), binary.locate(args.diffmut)
    hidden = False
    for change in changes.select(args.names):
        checkout = checkouts.build(change, python)
        with measure.first_run(checkout) as env:
            listing = json.loads(timed([diffmut, "list", "--format", "json"], checkout.root, env, LIMIT_SECONDS).stdout)
            tests = [file["path"] for file in listing["files"] if file.get("reason") == "test code"]
            if not tests:
                print(f"{change.name}: no test file changed", flush=True)
                continue
            checkout.run("git", "restore", "--source=main", "--staged", "--worktree", "--", *tests)
            run = timed([diffmut, "--fail-fast", "--format", "json"], checkout.root, env, LIMIT_SECONDS)
            found = json.loads(run.stdout)
            failed = [check["id"] for check in found["checks"] if check["status"] == "fail"]
            remark = f"by {' and '.join(failed)}" if failed else found["summary"]
            if found["verdict"] == "pass":
                checkout.run("git", "restore", "--source=HEAD", "--staged", "--worktree", ".")
                were_red = timed([diffmut, "red", "--base", "main"], checkout.root, env, LIMIT_SECONDS).code == 0
                remark, hidden = f"its new tests {'are' if were_red else 'are not'} red on the base", hidden or were_red
            print(f"{change.name}: {found['verdict']}, {remark}", flush=True)
    return int(hidden)


if __name__ == "__main__":
    cli.run(main)
