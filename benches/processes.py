"""Runs commands: set-up steps that must succeed, and timed runs that may not. Needs Linux."""

import contextlib
import ctypes
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.01

Command = Sequence[str | Path]


class BenchError(Exception):
    """The benchmark cannot go on, for a reason to show without a traceback."""


@dataclass(frozen=True)
class Run:
    """How a timed command ended."""

    seconds: float
    code: int
    timed_out: bool
    stdout: str
    stderr: str
    peak_kib: int | None


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def tail(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-20:])


def step(command: Command, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Runs a command that must succeed, and returns its standard output."""
    shown = shlex.join(map(str, command))
    try:
        done = subprocess.run(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
        )
    except OSError as error:
        raise BenchError(f"cannot run `{shown}`: {error.strerror}") from error
    if done.returncode != 0:
        raise BenchError(f"`{shown}` exited with {done.returncode}:\n{tail(done.stdout + done.stderr)}")
    return done.stdout


def timed(command: Command, cwd: Path, env: Mapping[str, str], limit: float, *, watch_memory: bool = False) -> Run:
    """Runs a command for at most `limit` seconds, and leaves none of its processes behind to slow the next."""
    _adopt_orphans()
    # Files, unlike pipes, neither fill up nor stay open for as long as a stray grandchild lives.
    with (
        tempfile.TemporaryFile("w+", errors="replace") as stdout,
        tempfile.TemporaryFile("w+", errors="replace") as stderr,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
        )
        # `Popen.wait` with a timeout polls, which would add up to 50 ms to the time.
        waiter = threading.Thread(target=process.wait)
        waiter.start()
        peak = None
        try:
            while waiter.is_alive() and (left := start + limit - time.perf_counter()) > 0:
                if watch_memory:
                    peak = _peak_kib(process.pid) or peak
                waiter.join(min(left, SAMPLE_SECONDS) if watch_memory else left)
            seconds, timed_out = time.perf_counter() - start, waiter.is_alive()
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            code = process.wait()
            _end_orphans()
        stdout.seek(0)
        stderr.seek(0)
        return Run(seconds, code, timed_out, stdout.read(), stderr.read(), peak)


def _status_number(pid: int, name: str) -> int | None:
    try:
        status = Path(f"/proc/{pid}/status").read_text(errors="replace")
    except OSError:
        return None
    found = re.search(rf"^{name}:\s*(\d+)", status, re.MULTILINE)
    return int(found[1]) if found else None


def _peak_kib(pid: int) -> int | None:
    """The most memory that this one process has had resident. `getrusage` would count its children too."""
    return _status_number(pid, "VmHWM")


def _adopt_orphans() -> None:
    """Makes this process the parent of workers that outlive their tool in process groups of their own."""
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise BenchError(f"cannot keep track of the tools' workers: {os.strerror(ctypes.get_errno())}")


def _children() -> list[int]:
    pids = (int(name) for name in os.listdir("/proc") if name.isdigit())
    return [pid for pid in pids if _status_number(pid, "PPid") == os.getpid()]


def _end_orphans() -> None:
    while orphans := _children():
        for pid in orphans:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
