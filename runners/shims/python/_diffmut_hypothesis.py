"""Makes Hypothesis draw the same examples in every run, and stop at the first that fails."""

from __future__ import annotations

import sys
from typing import Any


def tame(seed: int) -> None:
    core: Any = sys.modules.get("hypothesis.core")
    if not core:
        return
    if core.global_force_seed is None:
        core.global_force_seed = seed
    start = core.ConjectureRunner.__init__

    def start_without_shrinking(self: Any, *arguments: Any, **options: Any) -> None:
        start(self, *arguments, **options)
        # `find` turns this off, and its result is the smallest example.
        if self.settings.report_multiple_bugs:
            phases = [phase for phase in self.settings.phases if phase.name not in ("shrink", "explain")]
            self.settings = type(self.settings)(self.settings, phases=phases)

    core.ConjectureRunner.__init__ = start_without_shrinking
