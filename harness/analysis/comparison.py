"""Compare two conditions on the scenarios that both were scored on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import msgspec

from harness.analysis import intervals
from harness.analysis.intervals import NOTHING_KNOWN, Cell, Interval
from harness.runs.store import Arm, Result

Finding = Literal["helps", "hurts", "inconclusive"]
Scoring = Callable[[Result], bool | None]  # whether a trial passed; None leaves it out


class Estimate(msgspec.Struct, frozen=True):
    scenarios: int
    baseline_rate: float | None
    rate: float | None
    difference: float | None
    interval: Interval  # does it help on these scenarios?
    verdict: Finding


class Comparison(Estimate, frozen=True, kw_only=True):
    baseline: str
    condition: str
    factors: list[str]  # in which the two differ
    is_experiment: bool
    confidence: float
    general_interval: Interval  # would it help on others like them?
    general_verdict: Finding
    trials_needed: int | None  # for each scenario and condition, to decide what is inconclusive
    worse: list[str]
    separate_nothing: list[str]
    unpaired: list[str]
    by_wrights_verdict: Estimate | None
    as_exported: Estimate | None
    hangs_on: list[str]


def as_graded(result: Result) -> bool | None:
    return result.verdict == "passed" if result.is_scored else None


def _wrights_opinion(result: Result) -> bool | None:
    opinions = {opinion.authority: opinion.accepts for opinion in result.project.opinions}
    return next(
        (opinions[name] for name in ("wright", "workshop-rs", "opy-rs") if opinions.get(name) is not None), None
    )


def by_wrights_verdict(result: Result) -> bool | None:
    """As if Wright, or failing that its engine, were the judge of validity."""
    checks, accepts = result.project.checks, _wrights_opinion(result)
    if accepts is None or result.stop == "crash" or result.verdict in ("invalid", "infra_error"):
        return as_graded(result)
    statuses = {("passed" if accepts else "failed") if check.kind == "valid" else check.status for check in checks}
    return False if "failed" in statuses else None if "unverified" in statuses else True


def _forgiving_the_undetermined(result: Result) -> bool | None:
    return result.owner == "undetermined" or as_graded(result) if result.is_scored else None


def cells(results: Iterable[Result], scoring: Scoring = as_graded) -> dict[str, Cell]:
    found: dict[str, Cell] = {}
    for result in results:
        if (passed := scoring(result)) is not None:
            cell = found.get(result.scenario, Cell(0, 0))
            found[result.scenario] = Cell(cell.passed + passed, cell.scored + 1)
    return found


def _pairs(base: Iterable[Result], other: Iterable[Result], scoring: Scoring) -> dict[str, intervals.Pair]:
    before, after = cells(base, scoring), cells(other, scoring)
    return {name: (before[name], after[name]) for name in sorted(before.keys() & after.keys())}


def _finding(interval: Interval) -> Finding:
    return "helps" if interval[0] > 0 else "hurts" if interval[1] < 0 else "inconclusive"


def _estimate(pairs: Sequence[intervals.Pair], alpha: float) -> Estimate:
    if not pairs:
        return Estimate(0, None, None, None, NOTHING_KNOWN, "inconclusive")
    base, other = (sum(pair[side].rate for pair in pairs) / len(pairs) for side in (0, 1))
    interval = intervals.on_these_scenarios(pairs, alpha)
    return Estimate(len(pairs), base, other, intervals.difference(pairs), interval, _finding(interval))


def factors(base: Arm, other: Arm) -> list[str]:
    differences = {
        "tools": (base.tools, base.hide) != (other.tools, other.hide),
        "project documents": base.project_docs != other.project_docs,
        "guide": base.guide != other.guide,
        "backend": bool(base.tools and other.tools) and base.backend != other.backend,
    }
    return [name for name, differs in differences.items() if differs]


def compare(arms: tuple[Arm, Arm], base: Sequence[Result], other: Sequence[Result], alpha: float = 0.05) -> Comparison:
    named = _pairs(base, other, as_graded)
    pairs = list(named.values())
    main = _estimate(pairs, alpha)
    general = intervals.on_similar_scenarios(pairs, alpha) if main.interval != NOTHING_KNOWN else NOTHING_KNOWN
    wrights, forgiving = (
        _estimate(list(_pairs(base, other, scoring).values()), alpha)
        for scoring in (by_wrights_verdict, _forgiving_the_undetermined)
    )
    has_opinions = any(_wrights_opinion(result) is not None for result in (*base, *other))
    exported = {result.scenario for result in base if "as-exported" in result.tags} & named.keys()
    doubts = {"whose verdict on validity counts": wrights, "the undetermined failures": forgiving}
    return Comparison(
        **msgspec.structs.asdict(main),
        baseline=arms[0].name,
        condition=arms[1].name,
        factors=factors(*arms),
        is_experiment=arms[1].guide != "none",
        confidence=1 - alpha,
        general_interval=general,
        general_verdict=_finding(general),
        trials_needed=intervals.trials_needed(pairs, alpha) if pairs and main.verdict == "inconclusive" else None,
        worse=[name for name, (before, after) in named.items() if after.rate < before.rate],
        separate_nothing=[name for name, (before, after) in named.items() if before.rate == after.rate in (0, 1)],
        unpaired=sorted({result.scenario for result in (*base, *other)} - named.keys()),
        by_wrights_verdict=wrights if has_opinions else None,
        as_exported=_estimate([named[name] for name in sorted(exported)], alpha) if exported else None,
        hangs_on=[doubt for doubt, estimate in doubts.items() if estimate.verdict != main.verdict],
    )
