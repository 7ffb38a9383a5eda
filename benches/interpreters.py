"""Chooses the one Python on which the plain tests and every tool run."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from processes import BenchError, step

# The oldest version that all the peers support. It is preferred without them too, so that times stay comparable.
PREFERRED = (3, 12)


@dataclass(frozen=True)
class Interpreter:
    path: Path
    version: tuple[int, ...]

    def __str__(self) -> str:
        return ".".join(map(str, self.version))


def choose(requested: str | None) -> Interpreter:
    """The requested interpreter, else the preferred version if it is installed, else the one running this script."""
    if requested:
        return _probe(requested)
    for candidate in _candidates():
        try:
            return _probe(candidate)
        except BenchError:
            continue  # Version managers put shims on PATH that fail unless their version is selected.
    return _probe(sys.executable)


def _candidates() -> Iterator[Path]:
    name = "python{}.{}".format(*PREFERRED)
    yield from (Path(folder, name) for folder in os.get_exec_path())
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    yield from sorted(pyenv.glob(f"versions/*/bin/{name}"))


def _probe(command: str | Path) -> Interpreter:
    answer = step([command, "-c", "import sys; print(sys.executable); print(*sys.version_info[:3])"])
    try:
        path, version = answer.splitlines()
        return Interpreter(Path(path).resolve(), tuple(map(int, version.split())))
    except ValueError as error:
        raise BenchError(f"{command} is not a Python 3 interpreter") from error
