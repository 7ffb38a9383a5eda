"""One run: switches the mutants on, hands out the requested tests and reports on each."""

from __future__ import annotations

import atexit
import errno
import os
import posix
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import getstate as _random_state
from random import setstate as _set_random_state
from typing import Generic, NamedTuple, TypeVar

import _diffmut_watch
from _diffmut_channel import Channel, Message
from _diffmut_switch import ENDLESS, UNLIMITED, board

Item = TypeVar("Item")


class Case(NamedTuple):
    """`function` is the name without its parameters, whose text may hold the clock or an address."""

    function: str
    name: str
    file: str


class Suite(Generic[Item]):
    """A framework's collected tests. An id is a function, a position among its cases, and their number."""

    def __init__(self, cases: list[tuple[Case, Item]]) -> None:
        totals = Counter(case.function for case, _ in cases)
        self.functions: dict[str, list[Item]] = {}
        self.listing = []
        for case, item in cases:
            siblings = self.functions.setdefault(case.function, [])
            identity = f"{case.function}#{len(siblings)}/{totals[case.function]}"
            self.listing.append({"id": identity, **case._asdict()})
            siblings.append(item)

    def items(self, identity: str) -> list[Item]:
        function, _, position = identity.rpartition("#")
        index, total = map(int, position.split("/"))
        siblings = self.functions.get(function, [])
        if len(siblings) == total:
            return [siblings[index]]
        # A mutant changed the parameters, so the first case stands for all that there are now.
        return siblings if index == 0 else []


class Reports:
    """What this process and its children have reached."""

    def __init__(self) -> None:
        board.runs_tests = True
        self.file = posix.open(board.report_file, posix.O_RDWR | posix.O_CREAT | posix.O_TRUNC, 0o600)
        self.words: list[bytes] = []

    def take(self) -> list[int]:
        data = b""
        while chunk := posix.read(self.file, 1 << 16):
            data += chunk
        words = data.split()
        self.words += [word for word in words if not word.isdigit()]
        return board.take() + [int(word) for word in words if word.isdigit()]


def was_refused(error: BaseException | None) -> bool:
    """Whether confinement, and not the file's own permissions, caused this error."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        if isinstance(error, PermissionError) and error.errno == errno.EACCES:
            names = (name for name in (error.filename, error.filename2) if isinstance(name, (str, bytes, os.PathLike)))
            if any(_is_confined(os.path.abspath(name)) for name in names):
                return True
        error = error.__cause__ or error.__context__
    return False


def _is_confined(path: str | bytes) -> bool:
    folder = os.path.dirname(path)
    probe = os.path.join(os.fsdecode(folder), f".diffmut-{os.getpid()}")
    if not os.access(folder, os.W_OK):
        return False
    try:
        os.mkdir(probe)
    except PermissionError:
        return True
    os.rmdir(probe)
    return False


class Run:
    def __init__(self, channel: Channel, request: Message) -> None:
        self.channel, self.request, self.pid = channel, request, os.getpid()
        self.functions = {identity.rpartition("#")[0] for identity in request["tests"]}
        self.reports = Reports()
        self.outcome, self.detail, self.stopped = "passed", "", False
        self.hits: list[int] = []
        self.shared_hits: list[int] = []
        self.shared_seconds, self.started = 0.0, posix.times().elapsed
        self._switch(request["switches"], request["watch"])
        board.tell = self.send
        self.send("started", pid=self.pid)

    def _switch(self, switches: list[tuple[int, int]], watch: bool) -> None:
        self.watched = watch
        board.switch(dict(switches), self.request["loopBudget"] or UNLIMITED, watch)
        board.publish(watch)

    def send(self, event: str, **fields: object) -> None:
        # A test that forks may let its child run on into the framework.
        if posix.getpid() != self.pid:
            posix._exit(0)
        self.channel.send({"event": event, **fields})

    def _ask_for_lean_run(self, seconds_left: float) -> None:
        """A function that is running cannot be given other code, so the run starts again, if that is sooner."""
        if not self.stopped and seconds_left > 3 * (posix.times().elapsed - self.started):
            self.send("again")
            posix._exit(70)

    def skip(self) -> None:
        self.outcome = "skipped" if self.outcome == "passed" else self.outcome

    def fail(self, detail: str, refused: bool = False) -> None:
        if self.outcome in ("passed", "skipped"):
            self.outcome, self.detail = "refused" if refused else "failed", detail[:300]

    @contextmanager
    def shared_setup(self) -> Iterator[None]:
        """Code that runs here serves other tests too."""
        self.hits += self.reports.take()
        started = posix.times().elapsed
        try:
            yield
        finally:
            self.shared_hits += self.reports.take()
            self.shared_seconds += posix.times().elapsed - started

    def schedule(self, suite: Suite[Item]) -> Iterator[tuple[Item, Item | None]]:
        """Each item with the one after it. Its result is sent when the caller comes back for more."""
        self.send("loaded", hits=self.reports.take())
        queue: deque[list[Item]] = deque(map(suite.items, self.request["tests"]))
        more = self.request["more"]
        if self.request["lean"]:
            from _diffmut_lean import fold_switches

            fold_switches(board.active)
        elif len(board.active) == 1:
            board.on_long_loop = self._ask_for_lean_run
        while queue and not self.stopped:
            items = queue.popleft()
            if more and not queue:
                self.send("more")
                queue.extend(map(suite.items, (self.channel.receive() or {}).get("tests", [])))
                more = bool(queue)
            following: Iterable[Item | None] = [*items[1:], next((later[0] for later in queue if later), None)]
            self.outcome = "passed" if items else "absent"
            board.restart_count()
            self.random_state = _random_state()
            yield from zip(items, following)
            self._report()
            if self.stopped and self.request["onFailure"] == "retry":
                yield from self._retries(items)

    def _retries(self, items: list[Item]) -> Iterator[tuple[Item, Item | None]]:
        while True:
            self.send("retry")
            switches = (self.channel.receive() or {}).get("switches")
            if switches is None:
                return
            self._switch(switches, watch=True)
            _set_random_state(self.random_state)
            yield from zip(items, items[1:] + items[:1])
            self._report()

    def _report(self) -> None:
        hits = self.hits + self.reports.take()
        failed = self.outcome in ("failed", "refused")
        if failed and ENDLESS in self.reports.words:
            self.send("endless")
        self.send(
            "test",
            outcome=self.outcome,
            detail=self.detail,
            hits=hits + self.shared_hits,
            sharedHits=self.shared_hits,
            sharedMs=int(self.shared_seconds * 1000),
            rounds=board.rounds(),
        )
        self.stopped |= failed and self.request["onFailure"] != "keep-going"
        self.outcome, self.detail, self.hits, self.shared_hits, self.shared_seconds = "passed", "", [], [], 0.0

    def finish(self) -> None:
        """Reports what happened after the last test, such as a shared fixture's teardown."""
        hits = self.reports.take()
        shares = not self.watched or _diffmut_watch.shared_anything(self.reports.words)
        self.send("done", failed=self.outcome in ("failed", "refused"), hits=hits, shares=shares)

    def exit(self) -> None:
        """Ends as Python would, without the framework's summary or the interpreter's teardown."""
        if threading.active_count() > 1 and not self.stopped:
            threading._shutdown()  # type: ignore[attr-defined]
        atexit._run_exitfuncs()
        sys.stdout.flush()
        posix._exit(0)
