"""The pytest adapter. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import _imp
import functools
import gc
import os
import runpy
import sys
from collections.abc import Generator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any

import pytest
from _diffmut_boot import COPY, checkout_bytecode
from _diffmut_run import Case, Run, Suite, was_refused
from _pytest.assertion import rewrite
from _pytest.reports import CollectReport

if TYPE_CHECKING:
    from _diffmut_worker import Worker

# Options that would spread, measure, record or rewrite what must only be run and compared.
NEUTRAL = {
    "numprocesses": 0,
    "dist": "no",
    "tx": [],
    "cov_source": [],
    "cov_fail_under": None,
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
    "testmon": False,
    "usepdb": False,
}
SEEDS = ("randomly_seed", "hypothesis_seed", "random_order_seed")
COLLECTS_GARBAGE_AT_EXIT = tuple(map(int, pytest.__version__.split(".")[:2])) >= (8, 4)


class Plugin:
    def __init__(self, worker: Worker) -> None:
        self.worker = worker
        self.run: Run | None = None
        self.error: BaseException | None = None

    def _neutralise(self, options: Any) -> None:
        for name, value in NEUTRAL.items():
            if hasattr(options, name):
                setattr(options, name, value)
        for name in SEEDS:
            if str(getattr(options, name, 0)).startswith(("None", "default")):
                setattr(options, name, self.worker.seed if name == "randomly_seed" else str(self.worker.seed))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
        self._neutralise(early_config.known_args_namespace)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
        self._neutralise(config.option)
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionstart(self, session: Any) -> Generator[None, Any, None]:
        if _project_implements(session.config.hook.pytest_sessionfinish):
            self.worker.keep_load_checkpoint()
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> CollectReport | None:
        """Leaves the files that a run does not need unread."""
        run = self.worker.run
        if not run or not run.request["narrow"] or not isinstance(collector, pytest.Module):
            return None
        prefix = _address(collector)[1] + "::"
        wanted = any(function.startswith(prefix) for function in run.functions)
        unread = not wanted and not isinstance(collector, pytest.Package)
        if unread and not any("::" in argument for argument in collector.config.args):
            return CollectReport(collector.nodeid, "passed", None, [])
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: Any, name: str, obj: Any) -> list[Any] | None:
        """Spares the expansion of parameters for a function that is sure not to run."""
        if not isinstance(obj, FunctionType) or any("::" in argument for argument in collector.config.args):
            return None
        run = self.worker.run
        if run and run.request["start"] == "load" and not run.request["more"]:
            return None if f"{_address(collector)[1]}::{name}" in run.functions else []
        marks = {getattr(mark, "name", None) for mark in getattr(obj, "pytestmark", ())}
        return [] if marks & _excluded_marks(collector.config.option.markexpr) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> bool | None:
        # pytest's own loop ends a session whose collection failed.
        if session.testsfailed and not session.config.option.continue_on_collection_errors:
            return None
        if session.testsfailed:
            pytest.exit("errors during collection", returncode=2)
        hooks = session.config.hook
        # Such a hook may set the exit code, or end what every run needs, so each run gets a whole session.
        whole_sessions = _project_implements(hooks.pytest_sessionfinish)
        cleans_up = whole_sessions or _project_implements(hooks.pytest_unconfigure)
        suite = Suite([(_case(item), item) for item in session.items])
        _lighten(session)
        self.run = run = self.worker.loaded(suite, forkable=not whole_sessions, cleans_up=cleans_up)
        if not run:
            session.items[:] = []
            return True
        for item, following in run.schedule(suite):
            failures = session.testsfailed
            # Only reports use the location, and finding it reads the source.
            vars(item).setdefault("location", (item.nodeid.partition("::")[0], 0, item.name))
            item.repr_failure = item._repr_failure_py = self._describe
            # A test that follows itself must still be torn down.
            parent = item.parent
            item.ihook.pytest_runtest_protocol(item=item, nextitem=parent if following is item else following)
            if session.testsfailed > failures:
                run.fail("the test failed")
        if run.stopped:
            _tear_down(session)
        run.finish()
        if run.request["start"] == "warm" or ((self.worker.forked or run.stopped) and not cleans_up):
            run.exit()
        return True

    def _describe(self, excinfo: Any, *_args: object, **_options: object) -> str:
        """Formatting a traceback costs more than most tests."""
        self.error = excinfo.value
        return str(excinfo.typename)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.run and report.failed:
            self.run.fail(f"{report.longrepr} in {report.when}", was_refused(self.error))
        elif self.run and report.skipped and not hasattr(report, "context"):
            self.run.skip()
        self.error = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        if self.run and fixturedef.scope != "function":
            with self.run.shared_setup():
                yield
        else:
            yield

    def pytest_runtest_teardown(self, nextitem: object) -> None:
        # Brings out the unraisable errors that pytest would find as it exits.
        if nextitem is None and COLLECTS_GARBAGE_AT_EXIT:
            gc.collect()


@functools.cache
def _relative(path: Any) -> str:
    return os.path.relpath(os.fspath(path), COPY)


def _address(node: Any) -> tuple[str, str]:
    """A node's file, and its name from there. Its own id starts at pytest's root, which may lie outside the copy."""
    file, name = _relative(getattr(node, "path", None) or node.fspath), node.nodeid.partition("::")[2]
    return file, f"{file}::{name}" if name else file


def _case(item: Any) -> Case:
    file, name = _address(item)
    return Case(file + name[len(file) :].partition("[")[0], name[:300], file)


def _excluded_marks(expression: str) -> set[str]:
    """The marks of `-m "not a and not b"`, which deselect a test whatever other marks it gets."""
    terms = [term.split() for term in expression.split(" and ")]
    simple = all(len(term) == 2 and term[0] == "not" and term[1].isidentifier() for term in terms)
    return {term[1] for term in terms} if simple else set()


def _lighten(session: Any) -> None:
    """Takes out what pytest does for each test only to show progress, or to look again for what is now fixed."""
    session.gethookproxy = functools.cache(session.gethookproxy)
    hooks, reporter = session.config.hook, session.config.pluginmanager.get_plugin("terminalreporter")
    for hook in (hooks.pytest_runtest_logstart, hooks.pytest_runtest_logreport, hooks.pytest_runtest_logfinish):
        if any(impl.plugin is reporter for impl in hook.get_hookimpls()):
            hook._remove_plugin(reporter)


def _project_implements(hook: Any) -> bool:
    modules = (sys.modules.get(impl.function.__module__) for impl in hook.get_hookimpls())
    plugins = (impl.plugin for impl in hook.get_hookimpls())
    return any(str(getattr(owner, "__file__", "")).startswith(COPY + os.sep) for owner in (*modules, *plugins))


def _tear_down(session: Any) -> None:
    """A run that stops early still releases what its shared fixtures hold."""
    state = session._setupstate
    try:
        state.teardown_all() if hasattr(state, "teardown_all") else state.teardown_exact(None)
    except Exception as error:
        print(f"diffmut: teardown after a failure raised {error!r}", file=sys.stderr)


def _needs_no_rewriting(source: Path) -> bool:
    """Rewriting only words the error of a failed assertion, which a test file seldom reads."""
    is_test = source.name.startswith("test_") or source.stem.endswith("_test")
    return (
        __debug__ and is_test and str(source).startswith(COPY + os.sep) and b"AssertionError" not in source.read_bytes()
    )


def _spare_rewriting() -> None:
    """Rewriting assertions is most of a first collection, and the project's own runs may have done it already."""
    read = rewrite._read_pyc

    def read_either(source: Any, pyc: Any, trace: Any = lambda _: None) -> Any:
        code = read(source, pyc, trace)
        if code is None and (twin := checkout_bytecode(str(pyc))) and (code := read(source, Path(twin), trace)):
            _imp._fix_co_filename(code, str(source))  # type: ignore[attr-defined]
        if code is None and _needs_no_rewriting(Path(source)):
            return SourceFileLoader("test", str(source)).get_code("test")
        return code

    rewrite._read_pyc = read_either


def main(worker: Worker) -> None:
    _spare_rewriting()
    from _pytest import config

    prepare = config._prepareconfig

    # Only for this session: tests that run pytest themselves get a plain one.
    def prepare_with_plugin(args: Any = None, _plugins: Any = None, **options: Any) -> Any:
        config._prepareconfig = prepare
        return prepare(args, [Plugin(worker)], **options)

    config._prepareconfig = prepare_with_plugin  # type: ignore[assignment]
    sys.argv[1:] = worker.command
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)
