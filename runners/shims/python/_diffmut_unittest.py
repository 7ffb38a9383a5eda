"""The unittest adapter, which Django's builds on."""

from __future__ import annotations

import copy
import os
import runpy
import sys
import unittest
import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from _diffmut_boot import COPY
from _diffmut_run import Case, Run, Suite, was_refused

if TYPE_CHECKING:
    from _diffmut_worker import Worker


class Result(unittest.TestResult):
    """Passes each outcome on, and formats no traceback."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run
        self.between_tests = ExitStack()
        self.started = False

    def startTest(self, test: Any) -> None:
        self.started = True
        self.between_tests.close()
        super().startTest(test)

    def addError(self, test: Any, err: Any) -> None:
        self.run.fail(err[0].__name__, was_refused(err[1]))

    addFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        self.run.skip()

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.run.fail("an unexpected success")


class Scheduled(unittest.TestSuite):
    """unittest's own suite sets classes and modules up and down; this only feeds it."""

    _cleanup = False

    def __init__(self, suite: Suite[Any], result: Result) -> None:
        super().__init__()
        self.suite, self.result = suite, result

    def __iter__(self) -> Iterator[Any]:
        run = self.result.run
        unused: dict[int, Any] = {}
        for test, _ in run.schedule(self.suite):
            # Some cases, such as those for asyncio, can run only once.
            unused[id(test)] = copy.copy(case := unused.get(id(test), test))
            self.result.started = False
            with self.result.between_tests as between_tests:
                between_tests.enter_context(run.shared_setup())
                yield case
            # Only the first test of a class or module hears that its set-up skipped.
            if not self.result.started:
                run.skip()


def _flatten(tests: Any) -> Iterator[tuple[Case, Any]]:
    if isinstance(tests, unittest.TestSuite):
        for test in tests:
            yield from _flatten(test)
    else:
        file = getattr(sys.modules.get(type(tests).__module__), "__file__", None)
        yield Case(tests.id(), tests.id(), os.path.relpath(file, COPY) if file else ""), tests


def run_suite(worker: Worker, tests: Any, *, forkable: bool = True) -> unittest.TestResult:
    cases = list(_flatten(tests))
    # unittest turns a module that fails to load into a test, which no run would ask for.
    if broken := [case.name for case, test in cases if type(test).__name__ == "_FailedTest"]:
        sys.exit(f"cannot load {broken[0]}")
    suite = Suite(cases)
    run = worker.loaded(suite, forkable=forkable, cleans_up=False)
    if run:
        result = Result(run)
        Scheduled(suite, result).run(result)
        run.finish()
        # A failed test may have left a thread that would keep the process alive.
        if (worker.forked or run.stopped) and forkable:
            run.exit()
    finished = unittest.TestResult()
    finished.testsRun = len(suite.listing)
    return finished


def main(worker: Worker) -> None:
    original = unittest.TextTestRunner.run

    def run(self: Any, test: Any) -> Any:
        unittest.TextTestRunner.run = original  # type: ignore[method-assign]
        if self.warnings:
            warnings.simplefilter(self.warnings)
        return run_suite(worker, test)

    unittest.TextTestRunner.run = run  # type: ignore[method-assign]
    sys.argv[1:] = worker.command
    runpy.run_module("unittest", run_name="__main__", alter_sys=True)
