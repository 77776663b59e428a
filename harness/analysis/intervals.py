"""Intervals for a difference in pass rates that hold on small suites. docs/reports.md gives the method."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean
from typing import NamedTuple

Interval = tuple[float, float]
NOTHING_KNOWN: Interval = (-1.0, 1.0)


class Cell(NamedTuple):
    """One scenario under one condition."""

    passed: int
    scored: int

    @property
    def rate(self) -> float:
        return self.passed / self.scored


Pair = tuple[Cell, Cell]  # the baseline's, then the other condition's


def difference(pairs: Sequence[Pair]) -> float:
    return fmean(other.rate - base.rate for base, other in pairs)


def _around(centre: float, half: float) -> Interval:
    return max(-1.0, centre - half), min(1.0, centre + half)


def _half_width(pairs: Sequence[Pair], alpha: float, trials: int | None = None) -> float:
    """With `trials`, as if each cell had that many at the rate that it has now."""
    n = len(pairs)
    variance = 0.0
    for cell in (cell for pair in pairs for cell in pair):
        count = trials or cell.scored
        padded = (cell.rate * count + 1 / n) / (count + 2 / n)
        variance += padded * (1 - padded) / (count - 1)
    return NormalDist().inv_cdf(1 - alpha / 2) * math.sqrt(variance) / n


def are_enough(pairs: Sequence[Pair]) -> bool:
    """One trial says nothing of how the next would differ."""
    return min((cell.scored for pair in pairs for cell in pair), default=0) >= 2


def on_these_scenarios(pairs: Sequence[Pair], alpha: float = 0.05) -> Interval:
    """Does it help on these scenarios?"""
    return _around(difference(pairs), _half_width(pairs, alpha)) if are_enough(pairs) else NOTHING_KNOWN


def on_similar_scenarios(pairs: Sequence[Pair], alpha: float = 0.05) -> Interval:
    """Would it help on others like them? Two imaginary scenarios, at +1 and -1, each weigh a quarter."""
    gains = [other.rate - base.rate for base, other in pairs]
    n = len(gains) + 0.5
    centre = sum(gains) / n
    spread = math.sqrt((sum(gain * gain for gain in gains) + 0.5 - n * centre**2) / (n - 1) / n)
    return _around(centre, t_quantile(alpha, n - 1) * spread)


def trials_needed(pairs: Sequence[Pair], alpha: float = 0.05, most: int = 1000) -> int | None:
    """Roughly how many trials in each cell would decide a difference of the size seen, if any number would."""
    gain, now = abs(difference(pairs)), min(cell.scored for pair in pairs for cell in pair)
    return next((k for k in range(now + 1, most + 1) if gain and _half_width(pairs, alpha, k) < gain), None)


def all_pass(cells: Sequence[Cell], k: int) -> float:
    """pass^k: the chance that k tries of a scenario all pass."""
    return fmean(math.comb(cell.passed, k) / math.comb(cell.scored, k) for cell in cells)


def _t_tails(t: float, df: float) -> float:
    """The chance of Student's t beyond plus or minus `t`, by the series of the incomplete beta function."""
    a, x = df / 2, df / (df + t * t)
    term = total = 1.0
    n = 0
    while term > 1e-13 * total:
        term *= x * (a + 0.5 + n) / (a + 1 + n)
        total += term
        n += 1
    log_beta = math.lgamma(a) + math.lgamma(0.5) - math.lgamma(a + 0.5)
    return math.exp(a * math.log(x) + 0.5 * math.log1p(-x) - log_beta) * total / a


@cache
def t_quantile(alpha: float, df: float) -> float:
    low, high = 1.0, 1e12
    while high / low > 1 + 1e-9:
        middle = math.sqrt(low * high)
        low, high = (middle, high) if _t_tails(middle, df) > alpha else (low, middle)
    return low
