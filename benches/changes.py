"""The real changes listed in `corpus/real*.toml`."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from processes import BenchError

REPOSITORY = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Change:
    """One entry of the list, whose header describes the fields."""

    name: str
    language: str
    package: str
    old: str
    new: str
    about: str
    source: list[str]
    command: list[str]
    tests: str = "tests"
    dependencies: list[str] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    keep: list[str] = field(default_factory=list)
    script: str = ""
    files: dict[str, str] = field(default_factory=dict)


def select(names: list[str]) -> list[Change]:
    """The named changes, or all if none is named."""
    lists = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(REPOSITORY.glob("corpus/real*.toml"))]
    known = {name: Change(name, **entry) for entries in lists for name, entry in entries.items()}
    for name in names:
        if name not in known:
            raise BenchError(f"no change is called {name!r}; choose from {', '.join(known)}")
    return [known[name] for name in dict.fromkeys(names or known)]
