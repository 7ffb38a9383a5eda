"""Renders the results as Markdown tables."""

from collections import Counter
from statistics import geometric_mean, median

from results import DIFFMUT, PLAIN, Counts, Failed, Finished, Result, Rounds

ABSENT = "n/a"


def table(changes: dict[str, Rounds], peers: list[str]) -> str:
    header = ["Change", PLAIN, DIFFMUT, *peers, "Fastest peer ÷ diffmut", "Test edited", "Unchanged", "MiB"]
    return _markdown(header, [_row(name, rounds, peers) for name, rounds in changes.items()])


def summary(changes: dict[str, Rounds]) -> str:
    """Over the changes that diffmut judged."""
    judged = [rounds for rounds in changes.values() if finishing_time(rounds[DIFFMUT])]
    runs = [(run, finishing_time(rounds[PLAIN])) for rounds in judged for run in _finished(rounds[DIFFMUT])]
    leads = [rival[0] / finishing_time(rounds[DIFFMUT]) for rounds in judged if (rival := fastest_peer(rounds))]
    rows = [
        ["First run ÷ plain tests, median", f"{median(run.seconds / plain for run, plain in runs):.1f}"],
        ["Re-run with a test edited ÷ plain tests, median", f"{median(r.loop.test_edited / p for r, p in runs):.1f}"],
        ["Re-run with nothing changed, median", f"{median(run.loop.unchanged for run, _ in runs) * 1000:.0f} ms"],
        ["`list`, median", f"{median(run.loop.listing for run, _ in runs) * 1000:.0f} ms"],
        ["Memory, most", f"{max(run.peak_kib or 0 for run, _ in runs) / 1024:.0f} MiB"],
    ]
    if leads:
        rows.append(["Changes on which diffmut is twice as fast", f"{sum(x >= 2 for x in leads)} of {len(leads)}"])
        rows.append(["Fastest peer ÷ diffmut, geometric mean", f"at least {geometric_mean(leads):.1f}"])
    return _markdown(["Measure", "Result"], rows)


def profile(changes: dict[str, Rounds]) -> str:
    """Each phase's mean share of a first run."""
    runs = [run for rounds in changes.values() for run in _finished(rounds[DIFFMUT])]
    shares: Counter[str] = Counter()
    for run in runs:
        idle = {"idle cores": (run.timings["idleMs"] or 0) / run.timings["cores"]}
        shares.update({phase: ms / 1000 / run.seconds for phase, ms in (run.timings["phasesMs"] | idle).items()})
    return _markdown(["Phase", "Share"], [[phase, f"{share / len(runs):.1%}"] for phase, share in shares.most_common()])


def fastest_peer(rounds: Rounds) -> tuple[float, bool] | None:
    """Its time, and whether it finished. If none did, the least time that one was given."""
    theirs = [results for column, results in rounds.items() if column not in (PLAIN, DIFFMUT)]
    if times := [seconds for results in theirs if (seconds := finishing_time(results))]:
        return min(times), True
    limits = [one.stopped_at for results in theirs for one in results if isinstance(one, Failed) and one.stopped_at]
    return (min(limits), False) if limits else None


def cell(results: list[Result]) -> str:
    """The median time and the mutants of the round that judged fewest, or why there is no time."""
    for result in results:
        if isinstance(result, Failed):
            return result.reason
    runs = _finished(results)
    seconds = f"{median(run.seconds for run in runs):.2f}"
    counts = min((run.counts for run in runs if run.counts), key=lambda counts: counts.judged, default=None)
    if counts is None:
        return seconds
    if counts.total == 0:
        return f"{seconds} (0)"
    if counts.judged == 0:
        return f"no verdicts in {seconds} ({counts.total})"
    return f"{seconds} ({_mutants(counts)})"


def finishing_time(results: list[Result]) -> float | None:
    """The median time, provided that every round finished and, if it was a tool's, judged a mutant."""
    runs = [run for run in _finished(results) if run.counts is None or run.counts.judged > 0]
    return median(run.seconds for run in runs) if len(runs) == len(results) else None


def _row(name: str, rounds: Rounds, peers: list[str]) -> list[str]:
    ours, rival, runs = finishing_time(rounds[DIFFMUT]), fastest_peer(rounds), _finished(rounds[DIFFMUT])
    row = [name, *(cell(rounds[column]) if column in rounds else ABSENT for column in [PLAIN, DIFFMUT, *peers])]
    row.append(f"{'' if rival[1] else 'over '}{rival[0] / ours:.1f}" if ours and rival else ABSENT)
    if not ours:
        return row + [ABSENT] * 3
    edited, unchanged = median(run.loop.test_edited for run in runs), median(run.loop.unchanged for run in runs)
    return [*row, f"{edited:.1f}", f"{unchanged:.2f}", f"{max(run.peak_kib or 0 for run in runs) / 1024:.0f}"]


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _finished(results: list[Result]) -> list[Finished]:
    return [result for result in results if isinstance(result, Finished)]


def _mutants(counts: Counts) -> str:
    return f"{counts.judged} of {counts.total}" if counts.undecided else str(counts.total)
