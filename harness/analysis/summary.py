"""Everything that a report says about a run, as data."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import median, median_low
from typing import TypeVar

import msgspec

from harness.analysis import intervals
from harness.analysis.comparison import Comparison, cells, compare
from harness.analysis.faults import gap_key
from harness.analysis.goals import Goals, known_mean, mean_goals, trial_goals
from harness.analysis.loops import End
from harness.analysis.process import Flag, LoopSummary, Process, Style, ToolUse
from harness.grading.grade import GapKind, Owner
from harness.runs.store import Arm, Manifest, Result, Setup, Stored, Verdict
from workshop.engines import KNOWN_TOPICS

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")
MAX_K = 5  # past this, pass^k is near 0 for any agent


class Row(msgspec.Struct, frozen=True):
    """Some trials of one condition. A mean is over those that report it, and None if none does."""

    condition: str
    group: str
    verdicts: dict[Verdict, int]
    pass_rate: float | None  # the mean over scenarios
    k: int
    pass_k: float | None  # over the scenarios with k scored trials
    tokens: float | None
    seconds: float | None
    rounds: float | None
    uptake: float | None  # the share of trials that called a tool


class ConditionRow(Row, frozen=True):
    styles: dict[Style, int]
    flags: dict[Flag, int]
    goals: Goals
    seconds_after_right: float | None
    calls_after_right: float | None
    guide_opened: float | None
    shell_tries: int | None


class DiagnosticRow(msgspec.Struct, frozen=True):
    code: str
    false_alarm: str | None
    seen: int
    ends: dict[End, int]
    rounds: float | None  # these two are medians over those resolved
    seconds: float | None
    example: str


class ToolRow(msgspec.Struct, frozen=True):
    tool: str
    offered_in: int
    used_in: int
    calls: int
    failures: dict[str, int]
    median_ms: float | None
    p95_ms: float | None
    median_bytes: float | None
    max_bytes: int | None


class Count(msgspec.Struct, frozen=True):
    """Trials that ended alike."""

    condition: str
    verdict: Verdict
    owner: Owner | None
    trials: int
    example: str


class GapRow(msgspec.Struct, frozen=True):
    owner: Owner
    kind: GapKind
    topic: str
    trials: int
    evidence: str
    is_new: bool  # against an earlier run or, with none, against the table of known gaps


class TrialRow(msgspec.Struct, frozen=True):
    scenario: str
    condition: str
    number: int
    verdict: Verdict
    reason: str
    owner: Owner | None
    stop: str
    seconds: float | None
    tokens: int | None
    calls: int
    correction_rounds: int | None
    style: Style


class Summary(Stored, frozen=True):
    setup: Setup
    arms: list[Arm]
    engines: dict[str, str]
    comparisons: list[Comparison]
    ablations: list[Comparison]  # each of a condition with itself less one tool, the largest gain first
    conditions: list[ConditionRow]
    families: list[Row]
    languages: list[Row]
    scenarios: list[Row]
    failures: list[Count]
    left_out: list[Count]
    planned: int
    unsupported: dict[str, str]
    gaps: list[GapRow]
    diagnostics: list[DiagnosticRow]
    tools: list[ToolRow]
    trials: list[TrialRow]
    earlier: Setup | None = None  # of the run that --baseline named


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _row(condition: str, group: str, results: Sequence[Result], k: int) -> Row:
    scored, by_scenario = [result for result in results if result.is_scored], list(cells(results).values())
    repeated = [cell for cell in by_scenario if cell.scored >= k]
    return Row(
        condition,
        group,
        dict(Counter(result.verdict for result in results)),
        known_mean(cell.rate for cell in by_scenario),
        k,
        intervals.all_pass(repeated, k) if repeated else None,
        known_mean(result.total_tokens for result in scored),
        known_mean(result.seconds for result in scored),
        known_mean(result.process.correction_rounds for result in scored),
        known_mean(result.process.style != "no-tool" for result in scored if result.arm.tools),
    )


def _condition_row(name: str, results: Sequence[Result], k: int) -> ConditionRow:
    scored = [result for result in results if result.is_scored]
    tries = [result.shell_tries for result in results if result.shell_tries is not None]
    return ConditionRow(
        **msgspec.structs.asdict(_row(name, "all", results, k)),
        styles=dict(Counter(result.process.style for result in scored)),
        flags=dict(Counter(flag for result in scored for flag in result.process.flags)),
        goals=mean_goals([trial_goals(result) for result in scored]),
        seconds_after_right=known_mean(result.overrun.seconds for result in scored if result.overrun),
        calls_after_right=known_mean(result.overrun.calls for result in scored if result.overrun),
        guide_opened=known_mean(bool(r.guide.opened) for r in scored if r.guide and r.guide.opened is not None),
        shell_tries=sum(tries) if tries else None,
    )


def diagnostic_rows(loops: Iterable[LoopSummary]) -> list[DiagnosticRow]:
    rows = []
    for (code, false_alarm), seen in grouped(loops, lambda loop: (loop.code, loop.false_alarm)).items():
        resolved = [loop for loop in seen if loop.end == "resolved"]
        rounds = median(loop.rounds for loop in resolved) if resolved else None
        seconds = median(loop.seconds or 0 for loop in resolved) if resolved else None
        example = max(seen, key=lambda loop: (loop.end not in ("resolved", "unknown"), loop.failures)).message
        rows.append(
            DiagnosticRow(
                code, false_alarm, len(seen), dict(Counter(loop.end for loop in seen)), rounds, seconds, example
            )
        )
    return sorted(
        rows, key=lambda row: (bool(row.false_alarm), row.ends.get("resolved", 0) - row.seen, -row.seen, row.code)
    )


def _tool_row(tool: str, offered_in: int, uses: Sequence[ToolUse]) -> ToolRow:
    outcomes, failures = Counter[str](), Counter[str]()
    for use in uses:
        outcomes.update(use.outcomes)
        failures.update(use.refusals)
    calls = outcomes.total()
    failures += outcomes - Counter(ok=calls, input_required=calls, task=calls, tool_error=failures.total())
    times, sizes = sorted(ms for use in uses for ms in use.duration_ms), [size for use in uses for size in use.size]
    if not times:
        return ToolRow(tool, offered_in, len(uses), calls, dict(failures), None, None, None, None)
    p95 = times[len(times) * 95 // 100]
    return ToolRow(tool, offered_in, len(uses), calls, dict(failures), median(times), p95, median(sizes), max(sizes))


def tool_rows(processes: Sequence[Process]) -> list[ToolRow]:
    offered = Counter(tool for process in processes for tool in process.offered)
    used = grouped((pair for process in processes for pair in process.tools.items()), lambda pair: pair[0])
    rows = [_tool_row(tool, offered[tool], [use for _, use in used.get(tool, [])]) for tool in {*offered, *used}]
    return sorted(rows, key=lambda row: (-row.calls, row.tool))


def _counts(results: Iterable[Result]) -> list[Count]:
    groups = grouped(results, lambda result: (result.condition, result.verdict, result.owner))
    return [
        Count(*key, len(alike), Counter(r.reason for r in alike).most_common(1)[0][0]) for key, alike in groups.items()
    ]


def gap_rows(results: Iterable[Result]) -> list[GapRow]:
    by_trial = ({gap_key(gap): gap for gap in (*result.process.gaps, *result.project.gaps)} for result in results)
    sightings = grouped((gap for gaps in by_trial for gap in gaps.values()), gap_key)
    return sorted(
        (GapRow(*key, len(gaps), gaps[0].evidence, key[2] not in KNOWN_TOPICS) for key, gaps in sightings.items()),
        key=lambda row: -row.trials,
    )


def summarise(manifest: Manifest, results: Sequence[Result]) -> Summary:
    arms = {arm.name: arm for arm in manifest.arms}
    by_arm: dict[str, list[Result]] = {name: [] for name in arms} | grouped(results, lambda result: result.condition)
    baseline, *others = (arm for arm in arms.values() if not arm.ablates)
    ablated = [arm for arm in arms.values() if arm.ablates]
    # One k for the whole report, so that its rows can be compared.
    k = min(MAX_K, median_low([cell.scored for some in by_arm.values() for cell in cells(some).values()] or [1]))

    def versus(base: Arm, other: Arm, alpha: float = 0.05) -> Comparison:
        return compare((base, other), by_arm[base.name], by_arm[other.name], alpha)

    def rows(key: Callable[[Result], str]) -> list[Row]:
        groups = sorted(grouped(results, key).items())
        return [
            _row(name, group, split[name], k)
            for group, some in groups
            if (split := grouped(some, lambda r: r.condition))
            for name in arms
            if name in split
        ]

    # Bonferroni: with many tools, one would look decisive by chance alone.
    ablations = [versus(arm, arms[arm.ablates[0]], 0.05 / len(ablated)) for arm in ablated if arm.ablates]
    ordered = [result for name in arms for result in by_arm[name]]
    return Summary(
        manifest.setup,
        manifest.arms,
        {name: version for result in results for name, version in result.engines.items()},
        [versus(baseline, arm) for arm in sorted(others, key=lambda arm: arm.guide != "none")],
        sorted(ablations, key=lambda comparison: (comparison.difference is None, -(comparison.difference or 0))),
        [_condition_row(name, by_arm[name], k) for name in arms],
        rows(lambda result: result.family),
        rows(lambda result: (result.language or "none") + " as exported" * ("as-exported" in result.tags)),
        rows(lambda result: result.scenario),
        _counts(result for result in ordered if result.verdict == "failed"),
        _counts(result for result in ordered if not result.is_scored),
        len(arms) * len(manifest.scenarios) * manifest.trials,
        manifest.unsupported,
        gap_rows(results),
        diagnostic_rows(loop for result in results for loop in result.process.loops),
        tool_rows([result.process for result in results]),
        [trial_row(result) for result in results],
    )


def trial_row(r: Result) -> TrialRow:
    facts = r.scenario, r.condition, r.number, r.verdict, r.reason, r.owner, r.stop, r.seconds
    return TrialRow(*facts, r.total_tokens, r.process.calls, r.process.correction_rounds, r.process.style)
