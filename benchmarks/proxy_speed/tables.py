"""Turn measurements into Markdown: the figures, and how they stand against each goal."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from benchmarks.support import print_table

from .measuring import LONG_SESSION, SIZES, Ageing, Target
from .peers import HTTP_PEERS, TAPS

DIRECT, STDIO, HIDING, HTTP = "direct (absolute)", "bench-proxy", "bench-proxy, hiding a tool", "bench-proxy, HTTP"
CONTRACT, CROWDED = "bench-proxy, Wright's contract", "the same, 10,000 other files"
RATE, START, MEMORY = "calls/s", "start ms", "peak MB"
FLAT = 1.1  # a tenth allows for noise

Row = dict[str, float]


def _p99(samples: list[float]) -> float:
    return sorted(samples)[len(samples) * 99 // 100]


def figures(target: Target, direct: Target) -> Row:
    """Latency is the median over rounds of each round's gap to the direct call, which one bad round can't move."""

    def added(size: str, statistic: Callable[[list[float]], float]) -> float:
        pairs = zip(target.rounds[size][1:], direct.rounds[size][1:], strict=True)
        return median(statistic(own) - (0 if target is direct else statistic(base)) for own, base in pairs)

    row = {size: added(size, median) for size in SIZES} | {f"{size} p99": added(size, _p99) for size in SIZES}
    return row | {RATE: median(target.rates[1:]), START: median(target.starts[1:]), MEMORY: target.peak_mb}


def print_figures(rows: Mapping[str, Row]) -> None:
    def cells(row: Row) -> list[str]:
        latencies = [f"{row[size]:.3f} / {row[f'{size} p99']:.2f}" for size in SIZES]
        return latencies + [f"{row[key]:,.0f}" if row[key] else "" for key in (RATE, START, MEMORY)]

    head = ["Target", *(f"{size}, ms added, p50 / p99" for size in SIZES), RATE, START, MEMORY]
    print_table(head, ([label, *cells(row)] for label, row in rows.items()))


class Goal(NamedTuple):
    name: str
    value: float  # NaN where a figure is missing
    bound: float
    at_least: bool = False

    @property
    def verdict(self) -> str:
        if math.isnan(self.value):
            return "not measured"
        return "met" if (self.value >= self.bound if self.at_least else self.value <= self.bound) else "**missed**"


def goals(rows: Mapping[str, Row], ages: Mapping[str, Ageing]) -> Iterator[Goal]:
    def figure(label: str, key: str) -> float:
        return rows.get(label, {}).get(key, math.nan)

    def against(ours: str, key: str, peers: Sequence[str], bound: float) -> Goal:
        """Compare with the best of the peers, which is unknown if one of them is missing."""
        missing = [peer for peer in peers if peer not in rows]
        best = missing[0] if missing else (max if key == RATE else min)(peers, key=lambda peer: rows[peer][key])
        return Goal(f"{ours}: {key}, over {best}", figure(ours, key) / figure(best, key), bound, key == RATE)

    yield against(STDIO, "200 B", ["fastmcp"], 0.1)
    yield against(HIDING, "200 B", ["fastmcp"], 0.1)
    yield against(STDIO, "200 B", TAPS, 1.5)
    yield against(STDIO, "1 MB", ["fastmcp"], 0.5)
    yield against(STDIO, "1 MB", ["mcp-reticle"], 0.5)
    yield against(STDIO, RATE, TAPS, 1)
    yield from (against(HTTP, size, HTTP_PEERS, 0.5) for size in SIZES)
    yield against(HTTP, RATE, HTTP_PEERS, 2)
    yield against(STDIO, START, ["fastmcp"], 0.25)
    yield against(STDIO, MEMORY, ["fastmcp"], 0.5)
    yield against(CONTRACT, "200 B", [STDIO], 3)
    yield Goal("10,000 other files: ms more a call", figure(CROWDED, "200 B") - figure(CONTRACT, "200 B"), 5)
    for label, age in ages.items():
        yield Goal(f"{label}: memory after {LONG_SESSION:,} calls, over that after 5,000", age.memory, FLAT)
        yield Goal(f"{label}: latency after {LONG_SESSION:,} calls, over a new session's", age.latency, FLAT)


def print_goals(found: Iterable[Goal]) -> None:
    def cells(goal: Goal) -> list[str]:
        value = "" if math.isnan(goal.value) else f"{goal.value:.3f}"
        return [goal.name, value, f"{'at least' if goal.at_least else 'at most'} {goal.bound:g}", goal.verdict]

    print_table(["Comparison", "Measured", "Goal", "Result"], map(cells, found))
