"""Notices when a test touches something that a test in another copy could touch too: a file, a port, a program."""

import os
import sys

from _diffmut_boot import BYTECODE, COPY, SETTINGS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _diffmut_switch import Switchboard

SHARED, SPAWNED, WATCHED = b"shared", b"spawned", b"watched"
_PRIVATE = (COPY, BYTECODE, *SETTINGS["state"], *SETTINGS["private"], "/dev/null", "/dev/tty", "/dev/pts", "/dev/fd")
_TEMPORARY = ("/tmp/", "/var/tmp/", "/dev/shm/")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT
_CHANGES = {"os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.link", "os.symlink", "sqlite3.connect"}
_SPAWNS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn"}
_HARMLESS = {"cat", "echo", "false", "ls", "printenv", "pwd", "sleep", "true", "uname", "which"}
_EVENTS = frozenset({"open", "socket.bind", "socket.connect", *_CHANGES, *_SPAWNS})
_started = False


def _is_common(path: object, writing: bool) -> bool:
    if not isinstance(path, (str, bytes, os.PathLike)):
        return False
    name = os.fsdecode(path)
    # A relative path is in the copy, or in a folder that the test made.
    if not os.path.isabs(name) or name.startswith(_PRIVATE) or name.endswith(".py") or "__pycache__" in name:
        return False
    return writing or name.startswith(_TEMPORARY)


def _shares(event: str, args: "tuple[Any, ...]") -> bool:
    if event == "open":
        return _is_common(args[0], bool(args[2] & _WRITING))
    if event in _CHANGES:
        return any(_is_common(path, True) for path in args[:2])
    address = args[1]
    if isinstance(address, tuple):
        return event == "socket.connect" or address[1:2] != (0,)
    return _is_common(address, True) or address[:1] in ("\0", b"\0")


def start(board: "Switchboard") -> None:
    global _started
    if _started:
        return
    _started = True

    def hook(event: str, args: "tuple[Any, ...]") -> None:
        if event in _EVENTS:
            if event in _SPAWNS:
                program = args[1 if event == "os.spawn" else 0]
                if event == "os.system" or os.path.basename(os.fsdecode(program)) not in _HARMLESS:
                    board.append(SPAWNED)
            elif _shares(event, args):
                board.append(SHARED)

    if not board.runs_tests:
        board.append(WATCHED)
    sys.addaudithook(hook)


def shared_anything(reports: "list[bytes]") -> bool:
    """A program that is not this environment's Python cannot be watched, and nor can a native database driver."""
    drivers = ("psycopg", "psycopg2", "MySQLdb", "pyodbc", "oracledb", "zmq", "grpc", "confluent_kafka")
    unwatched = reports.count(SPAWNED) > reports.count(WATCHED) or any(name in sys.modules for name in drivers)
    return SHARED in reports or unwatched
