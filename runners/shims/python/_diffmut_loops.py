"""Proves a loop endless long before its budget is spent, where all that it reads is plain data that repeats."""

import _thread
import builtins
import re
from types import FrameType

_ATOMS = frozenset((type(None), bool, int, float, str, bytes, range, re.Pattern))
_CONTAINERS = frozenset((list, tuple, set, frozenset))
_SINKS = frozenset((list, int, float, str, bytes))
_PURE = (
    "abs all any bool bytes chr divmod enumerate float int isinstance len list max min ord range sorted str sum tuple"
)
_PURE_IDS = frozenset(id(getattr(builtins, name)) for name in _PURE.split())
_LARGEST = 2000


class _Opaque(Exception):
    """A value that may hold state which cannot be seen, such as an iterator or a module."""


def _freeze(value: object, room: list[int]) -> object:
    kind = type(value)
    room[0] -= 1
    if room[0] < 0:
        raise _Opaque
    if kind in _ATOMS or id(value) in _PURE_IDS:
        return kind, value
    if kind in _CONTAINERS:
        return kind, tuple(_freeze(item, room) for item in value)  # type: ignore[attr-defined]
    if isinstance(value, dict) and kind is dict:
        return kind, tuple(_freeze(item, room) for item in value.items())
    if isinstance(value, re.Match):
        return kind, value.re, _freeze(value.string, room), value.regs
    raise _Opaque


class Witness:
    """Watches consecutive rounds of one loop in one call."""

    def __init__(self) -> None:
        self.loop: tuple[FrameType, str] | None = None
        self.states: set[object] = set()

    def sees_repeat(self, frame: FrameType, names: str) -> bool:
        """`names` are those that the loop uses; a `+` marks a list, text or count that it only adds to."""
        if self.loop != (frame, names):
            self.loop, self.states = (frame, names), set()
        scopes = (frame.f_locals, frame.f_globals, frame.f_builtins)
        values = {
            name: next((s[name.lstrip("+")] for s in scopes if name.lstrip("+") in s), None) for name in names.split()
        }
        # Another thread could change what the loop waits for.
        if _thread._count() or any(type(value) not in _SINKS for name, value in values.items() if name[0] == "+"):
            return False
        try:
            state = _freeze([value for name, value in values.items() if name[0] != "+"], [_LARGEST])
        except (_Opaque, RecursionError):
            return False
        repeated = state in self.states
        self.states.add(state)
        return repeated
