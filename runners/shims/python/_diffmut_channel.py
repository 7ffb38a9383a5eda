"""One JSON object a line, over the socket that the worker is given as its standard input."""

from __future__ import annotations

import fcntl
import json
import os
import posix
from typing import Any

Message = dict[str, Any]
_encode, _decode = json.JSONEncoder(separators=(",", ":")).encode, json.JSONDecoder().decode


def out_of_the_way(descriptor: int) -> int:
    """A duplicate with a number that tests do not expect to be free, and that programs they start do not inherit."""
    return fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 200)


class Channel:
    """Requests and answers alternate, so processes can take turns at it without reading each other's bytes."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = out_of_the_way(descriptor)

    @classmethod
    def from_standard_input(cls) -> Channel:
        channel, nothing = cls(0), os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        return channel

    def send(self, message: Message) -> None:
        data = _encode(message).encode() + b"\n"
        while data:
            data = data[posix.write(self.descriptor, data) :]

    def receive(self) -> Message | None:
        chunks = [posix.read(self.descriptor, 1 << 16)]
        while chunks[-1] and not chunks[-1].endswith(b"\n"):
            chunks.append(posix.read(self.descriptor, 1 << 16))
        return _decode(b"".join(chunks).decode()) if chunks[-1] else None

    def close(self) -> None:
        posix.close(self.descriptor)
