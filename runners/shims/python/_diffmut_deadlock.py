"""Sees from outside that every thread of a run waits for another, so that a hang need not be waited out. Linux only."""

from __future__ import annotations

import os
import select
import signal

# The numbers of `futex`, and of `epoll_wait` and `epoll_pwait`.
_FUTEX, _EPOLL = {"x86_64": ("202", ("232", "281")), "aarch64": ("98", ("22",))}.get(os.uname().machine, ("", ()))
_PRIVATE_WAITS = (0x80, 0x89, 0x189)
_FOR_EVER = 0xFFFFFFFF
_PAUSE_MS = 50


def _read(path: str) -> str:
    with open(path, errors="replace") as file:
        return file.read()


def _hears_only_itself(process: str, epoll: int) -> bool:
    """An idle event loop listens to one end of a socket pair, whose other end its own process holds."""
    watched = [line.split()[1] for line in _read(f"{process}/fdinfo/{epoll}").splitlines() if line.startswith("tfd:")]
    files = {name: os.readlink(f"{process}/fd/{name}") for name in os.listdir(f"{process}/fd")}
    if len(watched) != 1 or not files.get(watched[0], "").startswith("socket:["):
        return False
    inode = int(files[watched[0]].strip("socket:[]"))
    local = {line.split()[6] for line in _read(f"{process}/net/unix").splitlines()[1:] if len(line.split()) == 7}
    return f"socket:[{inode + 1}]" in files.values() and {str(inode), str(inode + 1)} <= local


def _waits_for_ever(thread: str, process: str) -> bool:
    call, *words = _read(f"{thread}/syscall").split()
    if (call != _FUTEX and call not in _EPOLL) or _read(f"{thread}/children"):
        return False
    first, operation, _, timeout = (int(word, 16) for word in words[:4])
    if call == _FUTEX:
        return operation in _PRIVATE_WAITS and not timeout
    return timeout & _FOR_EVER == _FOR_EVER and _hears_only_itself(process, first)


def _standstill(pid: int) -> list[str] | None:
    """If all threads wait without a limit, their states, which count how often each has run."""
    process = f"/proc/{pid}"
    try:
        threads = [f"{process}/task/{name}" for name in os.listdir(f"{process}/task")]
        if not all(_waits_for_ever(thread, process) for thread in threads):
            return None
        states = [_read(f"{thread}/status") for thread in threads]
        caught = int(states[0].partition("SigCgt:")[2].split()[0], 16)
    except (OSError, ValueError, IndexError):
        return None
    # An alarm may be on its way.
    return None if caught >> (signal.SIGALRM - 1) & 1 else states


def comes_to_a_standstill(child: int) -> bool:
    """Waits until the child has ended or is deadlocked. False at once where that cannot be seen."""
    try:
        handle = os.pidfd_open(child)
    except (AttributeError, OSError):
        return False
    ending, before = select.poll(), None
    ending.register(handle, select.POLLIN)
    try:
        while not ending.poll(_PAUSE_MS):
            now = _standstill(child)
            if now and now == before:
                return True
            before = now
        return False
    finally:
        os.close(handle)
