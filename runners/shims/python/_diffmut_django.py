"""The adapter for Django's runner, which sets the databases up. The tests then run as unittest's do."""

from __future__ import annotations

import runpy
import sys
from typing import TYPE_CHECKING, Any

from _diffmut_boot import SETTINGS
from _diffmut_unittest import run_suite
from django.db import connections
from django.test.runner import DiscoverRunner

if TYPE_CHECKING:
    from _diffmut_worker import Worker


def _servers() -> list[Any]:
    """A fork gets its own copy of an SQLite database, but not of a server's."""
    return [connection for connection in connections.all() if connection.vendor not in ("sqlite", "unknown")]


def main(worker: Worker) -> None:
    set_up = DiscoverRunner.setup_databases

    def setup_databases(self: Any, **options: Any) -> Any:
        self.parallel = 1
        for connection in _servers():
            name = connection.creation._get_test_db_name()
            connection.settings_dict["TEST"]["NAME"] = f"{name}_diffmut{SETTINGS['worker'][0]}"
        return set_up(self, **options)

    def run(self: Any, suite: Any, **_options: Any) -> Any:
        return run_suite(worker, suite, forkable=not _servers())

    DiscoverRunner.setup_databases, DiscoverRunner.run_suite = setup_databases, run
    if worker.command[0] == "-m":
        sys.argv[:] = worker.command[1:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv[:] = worker.command
        runpy.run_path(sys.argv[0], run_name="__main__")
