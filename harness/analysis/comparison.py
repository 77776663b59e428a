"""Compare two conditions on the scenarios that both were scored on."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import msgspec

from harness.analysis import intervals
from harness.analysis.intervals import NOTHING_KNOWN, Cell, Interval
from harness.grading.grade import Opinion
from harness.runs.store import Arm, Result

Finding = Literal["helps", "hurts", "inconclusive"]
Doubt = Literal["validity", "undetermined"]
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
    trials_needed: int | None  # of each scenario under each condition, to decide what is inconclusive
    more_trials: int | None  # the same, as the number still to play in all
    too_few: list[str]  # scenarios with one scored trial under a condition, which rules out an interval
    worse: list[str]
    separate_nothing: list[str]
    unpaired: list[str]
    by_wrights_verdict: Estimate | None
    judge: Literal["wright", "engine"] | None  # who gave that verdict: Wright, or its engines where it gave none
    as_exported: Estimate | None
    hangs_on: list[Doubt]


def as_graded(result: Result) -> bool | None:
    return result.verdict == "passed" if result.is_scored else None


def _wrights_opinion(result: Result) -> Opinion | None:
    given = [o for o in result.project.opinions if o.authority != "reader" and o.accepts is not None]
    return min(given, key=lambda opinion: opinion.authority != "wright", default=None)


def by_wrights_verdict(result: Result) -> bool | None:
    """As if Wright, or failing that its engine, were the judge of validity."""
    opinion = _wrights_opinion(result)
    if not opinion or result.stop == "crash" or result.verdict in ("invalid", "infra_error"):
        return as_graded(result)
    validity = "passed" if opinion.accepts else "failed"
    statuses = {validity if check.kind == "valid" else check.status for check in result.project.checks}
    return False if "failed" in statuses else None if "unverified" in statuses else True


def _if_forgiven(result: Result) -> bool | None:
    return result.owner == "undetermined" or as_graded(result) if result.is_scored else None


def cells(results: Iterable[Result], scoring: Scoring = as_graded) -> dict[str, Cell]:
    found: dict[str, Cell] = {}
    for result in results:
        if (passed := scoring(result)) is not None:
            cell = found.get(result.scenario, Cell(0, 0))
            found[result.scenario] = Cell(cell.passed + passed, cell.scored + 1)
    return found


def _pairs(before: dict[str, Cell], after: dict[str, Cell]) -> dict[str, intervals.Pair]:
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
        "backend": bool(base.tools and other.tools) and str(base.backend) != str(other.backend),
    }
    return [name for name, differs in differences.items() if differs]


def compare(arms: tuple[Arm, Arm], base: Sequence[Result], other: Sequence[Result], alpha: float = 0.05) -> Comparison:
    def scored_by(before: Scoring, after: Scoring) -> Estimate:
        return _estimate(list(_pairs(cells(base, before), cells(other, after)).values()), alpha)

    named = _pairs(cells(base), cells(other))
    pairs = list(named.values())
    main, wrights = _estimate(pairs, alpha), scored_by(by_wrights_verdict, by_wrights_verdict)
    general = intervals.on_similar_scenarios(pairs, alpha) if intervals.are_enough(pairs) else NOTHING_KNOWN
    doubts: dict[Doubt, list[Estimate]] = {
        "validity": [wrights],
        # The two extremes: those of one condition alone were really passes.
        "undetermined": [scored_by(as_graded, _if_forgiven), scored_by(_if_forgiven, as_graded)],
    }
    judges = {opinion.authority for result in (*base, *other) if (opinion := _wrights_opinion(result))}
    exported = {result.scenario for result in base if "as-exported" in result.tags} & named.keys()
    needed = intervals.trials_needed(pairs, alpha) if pairs and main.verdict == "inconclusive" else None
    return Comparison(
        **msgspec.structs.asdict(main),
        baseline=arms[0].name,
        condition=arms[1].name,
        factors=factors(*arms),
        is_experiment=arms[1].guide != arms[0].guide,
        confidence=1 - alpha,
        general_interval=general,
        general_verdict=_finding(general),
        trials_needed=needed,
        more_trials=needed and sum(max(0, needed - cell.scored) for pair in pairs for cell in pair),
        too_few=[name for name, pair in named.items() if not intervals.are_enough([pair])],
        worse=[name for name, (before, after) in named.items() if after.rate < before.rate],
        separate_nothing=[name for name, (before, after) in named.items() if before.rate == after.rate in (0, 1)],
        unpaired=sorted({result.scenario for result in (*base, *other)} - named.keys()),
        by_wrights_verdict=wrights if judges else None,
        judge=None if not judges else "wright" if "wright" in judges else "engine",
        as_exported=_estimate([named[name] for name in sorted(exported)], alpha) if exported else None,
        hangs_on=[doubt for doubt, others in doubts.items() if any(one.verdict != main.verdict for one in others)],
    )
