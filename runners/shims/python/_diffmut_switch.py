"""What instrumented code calls: the switches (`_diffmut_`), and the probes and loop counter (`_diffmut_do_`).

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
    from collections import defaultdict
    from collections.abc import Callable, Iterator
    from typing import Any

    from _diffmut_loops import Witness
else:
    import _operator
    from _collections import defaultdict

ENDLESS = b"endless"
UNLIMITED = sys.maxsize
_COMPARISONS = ("lt", "le", "gt", "ge")
_UPDATES = (
    "iadd",
    "isub",
    "imul",
    "itruediv",
    "ifloordiv",
    "imod",
    "ipow",
    "ilshift",
    "irshift",
    "iand",
    "ior",
    "ixor",
)
# A loop is looked at for a few rounds after this many, and again each time that it has run a stretch further.
_FIRST_LOOK, _STRETCH, _LOOKED_AT = 2_000, 100_000, 50


class _TotalOrders(dict):  # type: ignore[type-arg]
    """Whether, for a type, `a < b` and `a <= b` can only disagree when `a == b`."""

    def __missing__(self, kind: type) -> bool:
        owners = (getattr(getattr(kind, f"__{name}__"), "__objclass__", object) for name in (*_COMPARISONS, "ne"))
        known = ("int", "float", "str", "bytes", "date", "datetime", "time", "timedelta", "Decimal")
        found = self[kind] = all(owner.__name__ in known for owner in owners)
        return found


_ordered = _TotalOrders()


class _Comparisons(dict):  # type: ignore[type-arg]
    """For each key, a comparison that reports the key on a tie, and the next key otherwise."""

    def __init__(self, name: str) -> None:
        self.compare = getattr(_operator, name)

    def __missing__(self, key: int) -> "Callable[[Any, Any], Any]":
        def probed(left: "Any", right: "Any", compare: "Any" = self.compare) -> "Any":
            board[key + (_ordered[type(left)] and _ordered[type(right)] and left != right)]
            return compare(left, right)

        self[key] = probed
        return probed


class Helpers:
    round: "Callable[[], bool]"

    def __init__(self) -> None:
        self.witness: Witness | None = None
        for name in _UPDATES:
            setattr(self, name, getattr(_operator, name))

    def value(self, key: int, value: object) -> object:
        board[key + (value is None)]
        return value

    def truth(self, key: int, value: object) -> object:
        """Asking any other value for its truth could run code, so it counts as both."""
        if value is not False and value is not None:
            board[key]
        if value is not True:
            board[key + 1]
        return value

    def look(self, names: str = "") -> bool:
        """Called instead of going on when `round` gives false."""
        if names and self.witness and self.witness.sees_repeat(sys._getframe(1), names):
            board.end_endless_loop()
        return True


class Switchboard(dict):  # type: ignore[type-arg]
    """Maps each key to its active variant, or 0. Only a key's first lookup runs Python code, and that reports it."""

    def __init__(self, state: str) -> None:
        self.switch_file, self.report_file = state + "/switches", state + "/reports"
        self.active: dict[int, int] = {}
        self.budget = UNLIMITED
        self.runs_tests = self.reporting = False
        self.before_first_report: Callable[[], None] | None = None
        # Hears, after a twentieth of the budget, how many seconds the rest would take.
        self.on_long_loop: Callable[[float], None] = lambda _seconds: None
        self.tell: Callable[[str], None] = lambda _event: None
        self.helpers = builtins._diffmut_do_ = Helpers()  # type: ignore[attr-defined]
        self.restart_count()

    def __missing__(self, key: int) -> int:
        first, self.before_first_report = self.before_first_report, None
        if first:
            first()
        variant = self[key] = self.active.get(key, 0)
        if not self.runs_tests:
            self.append(b"%d" % key)
        # Of a run with one mutant, it is only asked whether each test reached it.
        if variant and len(self.active) == 1:
            self._report(False)
        return variant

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

    def _report(self, reporting: bool) -> None:
        """Without reports, every lookup stays in C, and a long loop spends its budget several times sooner."""
        if reporting == self.reporting:
            return
        self.reporting = reporting
        builtins._diffmut_ = self if reporting else defaultdict(int, self.active)  # type: ignore[attr-defined]
        for name in _COMPARISONS:
            bare: dict[int, object] = defaultdict(itertools.repeat(getattr(_operator, name)).__next__)
            setattr(self.helpers, name, _Comparisons(name) if reporting else bare)

    def restart_count(self) -> None:
        self._report(True)
        self.rounds_left = itertools.repeat(True, UNLIMITED)
        stretches = (self.rounds_left,) if self.budget == UNLIMITED else _Stretches(self)
        self.helpers.round = itertools.chain.from_iterable(stretches).__next__

    def rounds(self) -> int:
        """Only counted where there is no budget."""
        return UNLIMITED - _operator.length_hint(self.rounds_left)

    def end_endless_loop(self) -> None:
        if self.runs_tests:
            self.tell("endless")
        self.append(ENDLESS)
        posix._exit(70)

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


class _Stretches:
    """The rounds that a budget allows. No generator, since threads may ask at once."""

    def __init__(self, board: Switchboard) -> None:
        self.board, self.count, self.since = board, itertools.count(), 0.0

    def __iter__(self) -> "_Stretches":
        return self

    def __next__(self) -> "Iterator[bool]":
        stretch, board = next(self.count), self.board
        if stretch == 0:
            return itertools.repeat(True, max(_FIRST_LOOK, board.budget // 1000))
        if stretch * _STRETCH > board.budget:
            board.end_endless_loop()
        from _diffmut_loops import Witness

        board.helpers.witness = Witness()
        board._report(board.reporting and stretch == 1)
        now = posix.times().elapsed
        if board.runs_tests:
            board.tell("busy")
            if stretch == board.budget // _STRETCH // 20 + 1:
                board.on_long_loop((now - self.since) * (board.budget // _STRETCH - stretch))
        self.since = now
        return itertools.chain(itertools.repeat(False, _LOOKED_AT), itertools.repeat(True, _STRETCH))


def install(state: str) -> None:
    global board
    board = Switchboard(state)
    posix.register_at_fork(after_in_child=board.become_child)
    try:
        with open(board.switch_file, "rb") as file:
            budget, watch, *pairs = map(int, file.read().split())
    except (FileNotFoundError, ValueError):
        return
    board.switch(dict(zip(pairs[::2], pairs[1::2])), budget, bool(watch))


board: Switchboard
