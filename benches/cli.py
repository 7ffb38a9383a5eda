"""The options and error handling that the commands share."""

import argparse
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from processes import BenchError, progress


def parser(description: str | None) -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    shared.add_argument("names", nargs="*", metavar="NAME", help="changes from corpus/real.toml (default: all)")
    shared.add_argument("--diffmut", metavar="PATH", help="the binary to run (default: a release build by cargo)")
    shared.add_argument("--python", metavar="PATH", help="the interpreter for the tests (default: 3.12 if installed)")
    return shared


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def run(main: Callable[[], int]) -> NoReturn:
    # The tools run in sessions of their own, so only an orderly exit ends them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if sys.platform != "linux":
            raise BenchError("the benchmarks need Linux")
        sys.exit(main())
    except BenchError as error:
        progress(f"error: {error}")
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
