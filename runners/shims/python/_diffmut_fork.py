"""A point in a process's life that runs can start from, each in a fork of its own."""

from __future__ import annotations

import atexit
import contextlib
import gc
import os
import random
import signal
import stat
import sys
import threading
import warnings

from _diffmut_channel import Channel
from _diffmut_deadlock import comes_to_a_standstill


def _open_files() -> dict[int, os.stat_result]:
    found = {}
    for number in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):
            found[number] = os.fstat(number)
    return found


# By inode, since frameworks duplicate the standard streams.
_inherited = {file.st_ino for file in _open_files().values()}


def is_safe(ours: set[int]) -> bool:
    """Threads, child processes, pipes and connections do not survive a fork, or would be shared by all runs."""
    foreign = (file for number, file in _open_files().items() if number not in ours and file.st_ino not in _inherited)
    connected = any(stat.S_ISSOCK(file.st_mode) or stat.S_ISFIFO(file.st_mode) for file in foreign)
    try:
        with open(f"/proc/self/task/{os.getpid()}/children") as listing:
            children = listing.read()
    except OSError:
        children = ""
    return threading.active_count() == 1 and not children and not connected and not _has_native_threads()


def _native_threads() -> list[str]:
    names = []
    with contextlib.suppress(OSError):
        for thread in set(os.listdir("/proc/self/task")) - {str(os.getpid())}:
            with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm", errors="replace") as name:
                names.append(name.read().strip())
    # These only tidy up, and nothing waits for them.
    return [name for name in names if name not in ("jemalloc_bg_thd", "polars-ooc-clea")]


def _has_native_threads() -> bool:
    """A pool that is ready for a fork, as OpenBLAS's is, stops for one. The child would wait for any other for ever."""
    if not _native_threads():
        return False
    child = _fork()
    if not child:
        os._exit(0)
    os.waitpid(child, 0)
    return bool(_native_threads())


def _fork() -> int:
    with warnings.catch_warnings():
        # Python warns of any other thread, and `is_safe` has looked at those.
        warnings.simplefilter("ignore")
        return os.fork()


class Checkpoint:
    def __init__(self) -> None:
        # A collection would touch, and so copy, every page in every fork.
        gc.freeze()
        files = (number for number, file in _open_files().items() if stat.S_ISREG(file.st_mode))
        self.offsets = {number: os.lseek(number, 0, os.SEEK_CUR) for number in files}
        self.random_state = random.getstate()

    def fork(self) -> int:
        sys.stdout.flush()
        sys.stderr.flush()
        child = _fork()
        if not child:
            random.setstate(self.random_state)
            for number, offset in self.offsets.items():
                os.lseek(number, offset, os.SEEK_SET)
        return child

    def start_run(self, channel: Channel, *, patient: bool) -> bool:
        """True in the new process; false here, once that has ended along with all that it started."""
        child = self.fork()
        if not child:
            os.setpgid(0, 0)
            # These clean up what the checkpoint made, which later runs still need.
            atexit._clear()
            return True
        if not patient and comes_to_a_standstill(child):
            channel.send({"event": "stuck"})
            os.kill(child, signal.SIGKILL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
        channel.send({"event": "exit", "code": code})
        return False
