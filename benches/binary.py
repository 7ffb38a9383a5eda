"""Finds or builds the diffmut binary under test."""

import json
import shutil
from pathlib import Path

from changes import REPOSITORY
from processes import BenchError, progress, step


def locate(requested: str | None) -> Path:
    """The requested binary, or else a release build of this repository."""
    if requested:
        found = shutil.which(requested)
        if found is None:
            raise BenchError(f"--diffmut: {requested} is not an executable file")
        return Path(found).absolute()
    progress("building diffmut")
    build = ["cargo", "build", "--release", "--workspace", "--bin", "diffmut"]
    for line in step([*build, "--message-format=json-render-diagnostics"], REPOSITORY).splitlines():
        if line.startswith("{") and (executable := json.loads(line).get("executable")):
            return Path(executable)
    raise BenchError("cargo built no diffmut binary; name one with --diffmut")
