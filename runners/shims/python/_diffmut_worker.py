"""The life of a worker process. A framework's adapter calls into it as the tests load.

Asked to run, a new process loads the tests with the mutants on and runs them. Asked to collect, it loads them with
all switches off, runs none, and keeps two checkpoints to fork runs from:

- `load`, just before instrumented code first runs, for mutants that act during import;
- `warm`, after collection, for the rest.
"""

from __future__ import annotations

import gc
import importlib
import os
import random
import socket
import sys
from typing import Any

import _diffmut_hypothesis
from _diffmut_channel import Channel, Message
from _diffmut_fork import Checkpoint, is_safe
from _diffmut_run import Reports, Run, Suite
from _diffmut_switch import board

PROTOCOL = 1
# From a collector that cannot be forked to the `load` checkpoint: serve alone once I have ended.
HAND_OVER = {"start": "hand-over"}


class Worker:
    def __init__(self) -> None:
        self.channel = Channel.from_standard_input()
        self.run: Run | None = None
        self.forked = False
        self.load_server: Channel | None = None
        self.thresholds = gc.get_threshold()
        request = self.channel.receive() or sys.exit("diffmut sent no request")
        if request["protocol"] != PROTOCOL:
            sys.exit(f"this shim speaks protocol {PROTOCOL}, not {request['protocol']}")
        self.command: list[str] = request["command"]
        self.seed: int = request["seed"]
        random.seed(self.seed)
        # Loading makes many objects and next to no garbage.
        self.loading_thresholds = (100_000, *self.thresholds[1:])
        gc.set_threshold(*self.loading_thresholds)
        if request["run"]:
            self.run = Run(self.channel, request["run"])
        else:
            self.reports = Reports()
            board.before_first_report = self.keep_load_checkpoint

    def _can_fork(self) -> bool:
        return is_safe({channel.descriptor for channel in (self.channel, self.load_server) if channel})

    def keep_load_checkpoint(self) -> None:
        """This process stays here to serve. Loading goes on in a fork, and later once more in each run's fork."""
        board.before_first_report = None
        if self.run or self.load_server or not self._can_fork():
            return
        near, far = socket.socketpair()
        server, client = Channel(near.fileno()), Channel(far.fileno())
        near.close()
        far.close()
        checkpoint = Checkpoint()
        if not checkpoint.fork():
            server.close()
            board.runs_tests, self.load_server = True, client
            return
        client.close()
        while (request := server.receive()) and request != HAND_OVER:
            if self._start(checkpoint, request):
                return
            server.send({})
        code = os.waitstatus_to_exitcode(os.wait()[1])
        if not request:
            os._exit(code)
        self.channel.send({"event": "ready"})
        while request := self.channel.receive():
            if self._start(checkpoint, request):
                return
        os._exit(0)

    def _start(self, checkpoint: Checkpoint, request: Message) -> bool:
        if not checkpoint.start_run(self.channel, patient=not request["loopBudget"]):
            return False
        self.forked, self.run = True, Run(self.channel, request)
        return True

    def loaded(self, suite: Suite[Any], *, forkable: bool, cleans_up: bool) -> Run | None:
        """Returns the run to make, or `None` in a collector that should now let its framework finish."""
        if gc.get_threshold() == self.loading_thresholds:
            gc.set_threshold(*self.thresholds)
        _diffmut_hypothesis.tame(self.seed)
        if self.run:
            return self.run
        board.before_first_report = None
        warm = forkable and self._can_fork()
        load = self.load_server is not None
        hits = self.reports.take()
        self.channel.send(
            {"event": "collected", "tests": suite.listing, "hits": hits, "warm": warm, "load": load, "tidy": cleans_up}
        )
        if not warm:
            if self.load_server:
                self.load_server.send(HAND_OVER)
            return None
        checkpoint = Checkpoint()
        while request := self.channel.receive():
            if request["start"] == "load" and self.load_server:
                self.load_server.send(request)
                self.load_server.receive()
            elif self._start(checkpoint, request):
                return self.run
        return None


def main() -> None:
    worker = Worker()
    importlib.import_module(f"_diffmut_{sys.argv[1]}").main(worker)


if __name__ == "__main__":
    main()
