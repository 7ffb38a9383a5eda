"""Renders the results as a Markdown table."""

from statistics import median

from results import DIFFMUT, PLAIN, Counts, Failed, Finished, Result, Rounds

ABSENT = "n/a"


def table(changes: dict[str, Rounds], peers: list[str]) -> str:
    header = ["Change", PLAIN, DIFFMUT, *peers, "diffmut ÷ plain tests"]
    if peers:
        header.append("Fastest peer ÷ diffmut")
    header += ["diffmut verdict", "diffmut peak RSS"]
    rows = [header, ["---"] * len(header), *(_row(name, rounds, peers) for name, rounds in changes.items())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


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
    if counts.judged == 0:
        return f"no verdicts in {seconds} ({counts.total})"
    return f"{seconds} ({_mutants(counts)})"


def finishing_time(results: list[Result]) -> float | None:
    """The median time, provided that every round finished and, if it was a tool's, judged a mutant."""
    runs = [run for run in _finished(results) if run.counts is None or run.counts.judged > 0]
    return median(run.seconds for run in runs) if len(runs) == len(results) else None


def _row(name: str, rounds: Rounds, peers: list[str]) -> list[str]:
    ours = finishing_time(rounds[DIFFMUT])
    row = [name, *(cell(rounds[column]) for column in [PLAIN, DIFFMUT, *peers])]
    row.append(_ratio(ours, finishing_time(rounds[PLAIN])))
    if peers:
        finishers = [(seconds, peer) for peer in peers if (seconds := finishing_time(rounds[peer])) is not None]
        if not finishers:
            row.append("none finished")
        else:
            seconds, fastest = min(finishers)
            row.append(f"{_ratio(seconds, ours)} ({fastest})")
    runs = _finished(rounds[DIFFMUT])
    row.append(", ".join(sorted({run.verdict for run in runs if run.verdict})) or ABSENT)
    peaks = [run.peak_kib for run in runs if run.peak_kib]
    row.append(f"{max(peaks) / 1024:.1f} MiB" if peaks else ABSENT)
    return row


def _finished(results: list[Result]) -> list[Finished]:
    return [result for result in results if isinstance(result, Finished)]


def _mutants(counts: Counts) -> str:
    text = f"{counts.judged} of {counts.total} judged" if counts.undecided else str(counts.total)
    return f"{text}, {counts.uncovered} uncovered" if counts.uncovered else text


def _ratio(numerator: float | None, denominator: float | None) -> str:
    return ABSENT if numerator is None or denominator is None else f"{numerator / denominator:.2f}"
