"""Set the four goals against a baseline, and say what to do about each that got worse."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from harness.episodes.metrics import SCHEMA_VERSION, Metrics, Tokens
from harness.episodes.windows import DRIVER
from harness.reports.document import plural
from proxy.errors import InputError
from proxy.files import read_text

Trend = Literal["improved", "regressed", "unchanged", "n/a"]
_BATCH = "Have the skill ask for independent tool calls together, in one turn."


class Baseline(msgspec.Struct, frozen=True):
    """What is needed of one, be it ours or the skill's."""

    schema_version: int = 1
    mode: str = "episode"
    skill: str | None = None
    tokens: Tokens = Tokens()
    sub_agent_tokens: Tokens = Tokens()
    llm_calls: int | None = None
    llm_calls_without_usage: int = 0
    time: dict[str, float | None] = {}
    steps: dict[str, int] = {}
    ratios: dict[str, float | None] = {}
    class_table: str | None = None
    semantic_tools: dict[str, int] = {}

    @property
    def is_old(self) -> bool:
        return self.schema_version < SCHEMA_VERSION


class Line(msgspec.Struct, frozen=True):
    metric: str
    goal: str
    value: float | None
    baseline: float | None = None
    delta: float | None = None
    trend: Trend = "n/a"
    remedy: str | None = None
    not_compared: str | None = None  # why


def read_baseline(path: Path) -> Baseline:
    try:
        return msgspec.json.decode(read_text(path), type=Baseline)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline: {error}. Replace it with --set-baseline.") from None


def why_no_baseline(metrics: Metrics) -> str | None:
    """Why this run doesn't become the baseline unasked."""
    if metrics.degenerate.is_degenerate:
        return "the episode is degenerate"
    if metrics.episode.cut_short:
        return "the run was cut short"
    if metrics.mode == "episode" and (metrics.skill or "").lower() == DRIVER:
        return "a shared driver's cost belongs to the skill that calls it"
    return None


def _sum(tokens: Tokens) -> int | None:
    """An old total counts the cache twice."""
    return None if tokens.input is None or tokens.output is None else tokens.input + tokens.output


def _fewer_tokens(now: Metrics, then: Baseline) -> str:
    more = (now.tokens.total or 0) - (_sum(then.tokens) or 0)
    if (delegated := (now.sub_agent_tokens.total or 0) - (_sum(then.sub_agent_tokens) or 0)) > max(0, more / 2):
        return f"Sub-agents used {delegated:,} more tokens. Name the files they need in their task, or start fewer."
    if then.llm_calls and (now.llm_calls or 0) > then.llm_calls:
        cure = _script(now) or _BATCH
        return (
            f"Model calls went from {then.llm_calls:,} to {now.llm_calls:,}, and each sends the context again. {cure}"
        )
    mean = (now.tokens.total or 0) // (now.llm_calls or 1)
    return (
        f"A model call now takes {mean:,} tokens. Move detail out of SKILL.md into files that are read when needed, "
        "and have its commands print less."
    )


def _less_time(now: Metrics, then: Baseline) -> str:
    in_tools = now.time.tool_ms - now.time.ask_user_wait_ms
    in_tools -= (then.time.get("tool_ms") or 0) - (then.time.get("ask_user_wait_ms") or 0)
    if (step := now.slowest_step) and in_tools > max(0, (now.time.llm_ms or 0) - (then.time.get("llm_ms") or 0)):
        return f'The slowest step, "{step.text}", took {step.ms / 1000:,.1f} s. Narrow it to what changed, or cache it.'
    cure = _script(now) or _BATCH
    return f"The time went between tool calls, over {plural(now.steps['total'], 'step')}. {cure}"


def _fewer_judgements(now: Metrics, then: Baseline) -> str:
    tool = max(now.semantic_tools, key=lambda name: now.semantic_tools[name] - then.semantic_tools.get(name, 0))
    cures = {
        "task": "Do the small tasks in the skill itself, and delegate only the large ones.",
        "skill": "Put what the skill needs from the others into its own SKILL.md.",
    }
    cure = cures.get(tool, "Ship a script or a template with the skill that does that work in one step.")
    return f'"{tool}" made {plural(now.semantic_tools[tool], "step")} of judgement. {cure}'


def _more_scripted(now: Metrics, _: Baseline) -> str:
    if script := _script(now):
        return script
    if tool := next((candidate for candidate in now.script_candidates if candidate.kind == "tool"), None):
        return (
            f'"{tool.text}" has no class, and made {plural(tool.count, "step")}. Script it, or class it with --classes.'
        )
    kind = max(("semantic", "query_read", "uncertain", "workflow_control"), key=lambda name: now.steps[name])
    return (
        f"{now.steps[kind]:,} of {plural(now.steps['total'], 'step')} are {kind}. "
        "Put those that every run needs into one script, and name it in SKILL.md."
    )


def _script(now: Metrics) -> str | None:
    commands = (c for c in now.script_candidates if c.kind == "command")
    return next((f'"{c.text}" ran {c.count:,} times: make it a script that SKILL.md names.' for c in commands), None)


class _Goal(NamedTuple):
    metric: str
    name: str
    better: int  # the sign of an improvement
    remedy: Callable[[Metrics, Baseline], str]


_GOALS = (
    _Goal("tokens.total", "Fewer tokens", -1, _fewer_tokens),
    _Goal("time.active_ms", "Less time", -1, _less_time),
    _Goal("steps.semantic", "Fewer judgement steps", -1, _fewer_judgements),
    _Goal("ratios.deterministic_ratio", "More scripted steps", +1, _more_scripted),
)


def _refusal(metric: str, now: Metrics, then: Baseline, is_extended: bool) -> str | None:
    """Why the baseline's figure doesn't mean what ours does."""
    if then.schema_version > SCHEMA_VERSION:
        return f"the baseline is of schema {then.schema_version}, from a newer bench-proxy"
    if then.mode != now.mode:
        return f"the baseline is of the mode {then.mode!r}"
    if now.mode == "episode" and then.skill and then.skill.lower() != (now.skill or "").lower():
        return f"the baseline is of the skill {then.skill!r}"
    if metric == "tokens.total":
        if then.is_old and _sum(then.tokens) is None:
            return "the old baseline counts the cache twice, and lacks the parts to recompute it from"
        return "some model calls have no usage" if now.llm_calls_without_usage or then.llm_calls_without_usage else None
    if metric == "time.active_ms":
        return "the old baseline counts idle time as active" if then.is_old else None
    # The shipped table only adds classes for steps that the old one left uncertain.
    is_alike = not (is_extended or then.steps.get("uncertain")) if then.is_old else then.class_table == now.class_table
    return None if is_alike else "the baseline's steps were classed by another table"


def scorecard(now: Metrics, then: Baseline | None, is_extended: bool) -> list[Line]:
    """`is_extended` says that the user has added to the table of classes."""
    values = now.tokens.total, now.time.active_ms, now.steps["semantic"], now.ratios.deterministic_ratio
    if not then:
        return [Line(goal.metric, goal.name, value) for goal, value in zip(_GOALS, values, strict=True)]
    bases = (
        _sum(then.tokens) if then.is_old else then.tokens.total,
        then.time.get("active_ms"),
        then.steps.get("semantic"),
        then.ratios.get("deterministic_ratio"),
    )

    def line(goal: _Goal, value: float | None, base: float | None) -> Line:
        if refusal := _refusal(goal.metric, now, then, is_extended):
            return Line(goal.metric, goal.name, value, not_compared=refusal)
        delta = None if value is None or base is None else round(value - base, 4)
        known = goal.metric, goal.name, value, base, delta
        if delta is None or not base:
            return Line(*known)
        if delta * goal.better < 0:
            return Line(*known, "regressed", goal.remedy(now, then))
        if delta and now.episode.cut_short:
            return Line(*known, not_compared="a run that was cut short is no improvement")
        return Line(*known, "improved" if delta else "unchanged")

    return list(map(line, _GOALS, values, bases))
