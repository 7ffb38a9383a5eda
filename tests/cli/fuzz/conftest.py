"""Spoils one message of the worker protocol in each process. `FUZZ_SEED` says which, and how."""

import json
import os
import posix
import random
import sys

chance = random.Random(int(os.environ["FUZZ_SEED"]))
ODD_VALUES = [None, -1, 2**70, "", "\udc80", [], [2**32 - 1], {}, 1.5]
victim, kind, sent = chance.randrange(6), chance.randrange(5), []


def spoilt(message):
    line = json.dumps(message).encode()
    if kind == 0:
        return line[: chance.randrange(len(line))] + b"\n"
    if kind == 1:
        return chance.randbytes(200) + b"\n"
    if kind == 2:
        # Any other process id could be a stranger's.
        key = chance.choice(sorted(set(message) - {"pid"}))
        return json.dumps({**message, key: chance.choice(ODD_VALUES)}).encode() + b"\n"
    return (chance.choice(sent) if kind == 3 else line) + b"\n" + line + b"\n"


def send(channel, message):
    sent.append(json.dumps(message).encode())
    posix.write(channel.descriptor, spoilt(message) if len(sent) == victim + 1 else sent[-1] + b"\n")


if "_diffmut_channel" in sys.modules:
    sys.modules["_diffmut_channel"].Channel.send = send
