"""Draws each change's times on one logarithmic scale, as SVG."""

import math
from html import escape

from report import fastest_peer, finishing_time
from results import DIFFMUT, PLAIN, Rounds

LEFT, WIDTH, TOP, ROW = 150, 600, 56, 17
TICKS = [0.1, 0.3, 1, 3, 10, 30, 100, 300]
STYLE = """svg{background:#fff;font:12px sans-serif}text{fill:#222}line{stroke:#ddd}
.plain{fill:#999}.ours{fill:#0072b2}.peer{fill:#d55e00}.stopped{fill:#fff;stroke:#d55e00;stroke-width:2}"""
LEGEND = {"plain": "plain tests", "ours": "diffmut", "peer": "fastest peer", "stopped": "peers stopped, unfinished"}


def _across(seconds: float) -> float:
    share = math.log(seconds / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + WIDTH * min(1, max(0, share)), 1)


def _dot(kind: str, x: float, y: int) -> str:
    return f'<circle class="{kind}" cx="{x}" cy="{y}" r="{3 if kind == "plain" else 5}"/>'


def draw(changes: dict[str, Rounds]) -> str:
    times = {name: ours for name, rounds in changes.items() if (ours := finishing_time(rounds[DIFFMUT]))}
    bottom = TOP + ROW * len(times)
    parts = []
    for place, (kind, label) in enumerate(LEGEND.items()):
        parts += [_dot(kind, LEFT + place * 120, 14), f'<text x="{LEFT + place * 120 + 10}" y="18">{label}</text>']
    for tick, x in zip(TICKS, map(_across, TICKS), strict=True):
        parts.append(f'<line x1="{x}" x2="{x}" y1="{TOP - 10}" y2="{bottom}"/>')
        parts.append(f'<text x="{x}" y="{TOP - 16}" text-anchor="middle">{tick} s</text>')
    for row, name in enumerate(sorted(times, key=times.__getitem__)):
        y, rival, plain = TOP + row * ROW, fastest_peer(changes[name]), finishing_time(changes[name][PLAIN])
        parts.append(f'<text x="{LEFT - 12}" y="{y + 4}" text-anchor="end">{escape(name)}</text>')
        parts.append(f'<line x1="{LEFT}" x2="{LEFT + WIDTH}" y1="{y}" y2="{y}"/>')
        parts += [_dot("peer" if rival[1] else "stopped", _across(rival[0]), y)] if rival else []
        parts.append(_dot("ours", _across(times[name]), y))
        parts += [_dot("plain", _across(plain), y)] if plain else []
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}" height="{bottom + 6}">'
    return "\n".join([frame, f"<style>{STYLE}</style>", *parts, "</svg>\n"])
