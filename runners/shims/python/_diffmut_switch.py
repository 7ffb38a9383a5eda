"""What instrumented code calls: the switches, the probes and the loop counter.

The process that runs the tests collects its own reports. Every other process finds the active mutants in one file and
appends its reports to another, so neither depends on the environment. `posix` stands in for `os`, which tests fake.
"""

import builtins
import itertools
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import operator as _operator
    from collections.abc import Callable, Iterator
    from typing import Any
else:
    import _operator

ENDLESS = b"endless"
UNLIMITED = sys.maxsize
# For these, `a < b` and `a <= b` can only disagree when `a == b`.
_PLAIN = frozenset((int, float, bool, str, bytes))


def _comparison(compare: "Callable[[Any, Any], Any]") -> "Callable[[Switchboard, int, Any, Any], Any]":
    def probed(board: "Switchboard", key: int, left: "Any", right: "Any") -> "Any":
        board[key + (type(left) in _PLAIN and type(right) in _PLAIN and left != right)]
        return compare(left, right)

    return probed


class Switchboard(dict):  # type: ignore[type-arg]
    """Maps each key to its active variant, or 0. Only a key's first lookup runs Python code, and that reports it."""

    lt, le = _comparison(_operator.lt), _comparison(_operator.le)
    gt, ge = _comparison(_operator.gt), _comparison(_operator.ge)

    def __init__(self, state: str) -> None:
        self.switch_file, self.report_file = state + "/switches", state + "/reports"
        self.active: dict[int, int] = {}
        self.budget = UNLIMITED
        self.runs_tests = False
        self.before_first_report: Callable[[], None] | None = None
        self.on_endless: Callable[[], None] = lambda: None
        self.restart_count()
        for name in "iadd isub imul itruediv ifloordiv imod ipow ilshift irshift iand ior ixor".split():
            setattr(self, name, getattr(_operator, name))

    def __missing__(self, key: int) -> int:
        first, self.before_first_report = self.before_first_report, None
        if first:
            first()
        variant = self[key] = self.active.get(key, 0)
        if not self.runs_tests:
            self.append(b"%d" % key)
        return variant

    def value(self, key: int, value: object) -> object:
        self[key + (value is None)]
        return value

    def append(self, word: bytes) -> None:
        try:
            file = posix.open(self.report_file, posix.O_WRONLY | posix.O_APPEND)
        except OSError:
            return
        posix.write(file, word + b" ")
        posix.close(file)

    def take(self) -> "list[int]":
        """The keys reported since the last call."""
        return [self.popitem()[0] for _ in range(len(self))]

    def restart_count(self) -> None:
        # Counting in C keeps a loop nearly at full speed.
        self.rounds_left = itertools.repeat(True, self.budget)
        self.round = itertools.chain(self.rounds_left, self._overrun()).__next__

    def rounds(self) -> int:
        return self.budget - _operator.length_hint(self.rounds_left)

    def _overrun(self) -> "Iterator[bool]":
        if self.runs_tests:
            self.on_endless()
        self.append(ENDLESS)
        posix._exit(70)
        yield True

    def switch(self, active: "dict[int, int]", budget: int, watch: bool) -> None:
        self.active, self.budget = active, budget
        self.clear()
        self.restart_count()
        if watch:
            import _diffmut_watch

            _diffmut_watch.start(self)

    def publish(self, watch: bool) -> None:
        numbers = (self.budget, watch, *itertools.chain(*self.active.items()))
        with open(self.switch_file, "wb") as file:
            file.write(b" ".join(b"%d" % number for number in numbers))

    def become_child(self) -> None:
        self.runs_tests, self.before_first_report = False, None


def install(state: str) -> None:
    global board
    board = builtins._diffmut_ = Switchboard(state)  # type: ignore[attr-defined]
    posix.register_at_fork(after_in_child=board.become_child)
    try:
        with open(board.switch_file, "rb") as file:
            budget, watch, *pairs = map(int, file.read().split())
    except (FileNotFoundError, ValueError):
        return
    board.switch(dict(zip(pairs[::2], pairs[1::2])), budget, bool(watch))


board: Switchboard
