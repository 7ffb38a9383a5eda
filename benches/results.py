"""What one timed run showed, in terms that are the same for every tool."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Counts:
    """The mutants of a change, less those that the tool set aside as invalid, equivalent or waived."""

    tested: int  # killed, timed out or survived
    uncovered: int
    undecided: int

    @property
    def judged(self) -> int:
        return self.tested + self.uncovered

    @property
    def total(self) -> int:
        return self.judged + self.undecided


@dataclass(frozen=True)
class Loop:
    """Seconds for what an agent does after a first run."""

    test_edited: float
    unchanged: float
    listing: float


@dataclass(frozen=True)
class Finished:
    seconds: float
    counts: Counts | None = None
    verdict: str | None = None
    peak_kib: int | None = None
    loop: Loop | None = None
    timings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failed:
    reason: str
    output: str = ""
    stopped_at: float | None = None


Result = Finished | Failed

# One change's results, round by round, under the name of each column.
Rounds = dict[str, list[Result]]

PLAIN = "Plain tests"
DIFFMUT = "diffmut"
