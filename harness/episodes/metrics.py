"""What `latest.json` and `baseline.json` hold. The keys are those of the agentic-workflow-benchmark skill, and more."""

import os
import re
from datetime import datetime, timedelta
from typing import Literal, get_args

import msgspec

from harness.agents.secrets import MARK, redactor, secrets_in
from harness.analysis.goals import Class, Classifier, goals
from harness.episodes.events import EventLog
from harness.episodes.tally import Spend, Tally
from harness.episodes.windows import DAWN, DUSK, episode_window, read_loads, session_window
from proxy.errors import CannotMeasure

SCHEMA_VERSION = 3  # the skill's own files are of 2 or less
LISTED = 10
FEW_STEPS, SHORT_WINDOW_MS, MANY_STEPS = 2, 120_000, 50
Mode = Literal["episode", "session"]
# These files are meant to be committed, and a command can hold a credential.
_CREDENTIAL = re.compile(
    r"""( (?:token|secret|passw(?:or)?d|key|authorization) ["']? (?:[=:]\s* | \s+(?=\S{16})) ["']?
          (?:(?:bearer|basic|token)\s)?
        | (?::// | -u\s+["']?) [^\s/:]+ : ) [^\s"'@]+
      | \b (?:gh[pousr]_|github_pat_|sk-|xox.-|AKIA) [\w-]{12,}""",
    re.I | re.X,
)


class Tokens(msgspec.Struct, frozen=True):
    """`input` holds both of the cache's counts, so `total` is input plus output. None is unknown."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    reasoning: int | None = None
    total: int | None = None


class Time(msgspec.Struct, frozen=True):
    wall_clock_ms: float
    active_ms: float
    tool_ms: float
    llm_ms: float | None
    ask_user_wait_ms: float
    wait_ms: float  # every wait for the person


class Ratios(msgspec.Struct, frozen=True):
    deterministic_ratio: float | None
    workflow_control_ratio: float
    decision_points: int
    scored_steps: int
    tokens_per_semantic_step: float | None
    active_ms_per_semantic_step: float | None


class Boundary(msgspec.Struct, frozen=True):
    skill: str
    timestamp: datetime
    subagent: bool
    tokens: int | None
    tool_steps: int


class Episode(msgspec.Struct, frozen=True):
    start: datetime
    end: datetime
    wall_clock_ms: float
    boundaries: list[Boundary]
    mechanical_end: datetime | None
    cut_short: str | None  # by this type of event


class Stretch(msgspec.Struct, frozen=True):
    skill: str
    start: datetime
    end: datetime
    wall_clock_ms: float
    tokens: int | None
    tool_steps: int


class Degenerate(msgspec.Struct, frozen=True):
    is_degenerate: bool
    reasons: list[str]
    session_tool_steps_outside: int


class Candidate(msgspec.Struct, frozen=True):
    kind: Literal["command", "tool"]
    text: str
    count: int


class SlowStep(msgspec.Struct, frozen=True):
    text: str
    ms: float


class Metrics(msgspec.Struct, frozen=True, kw_only=True):
    schema_version: int = SCHEMA_VERSION
    mode: Mode
    skill: str | None
    session_dir: str
    episode_index: int
    episode_count: int
    episode: Episode
    cli_version: str
    models: list[str]
    tokens: Tokens
    sub_agent_tokens: Tokens
    tokens_source: Literal["session.usage_record", "session.shutdown"] | None
    shutdown_tokens: int | None  # the CLI's own total, where the window is all of one sitting
    llm_calls: int | None
    llm_calls_without_usage: int
    cost: dict[Literal["reported"], float | None]
    time: Time
    steps: dict[str, int]  # by class, and their total
    ratios: Ratios
    class_table: str  # its hash
    semantic_tools: dict[str, int]
    uncertain_tool_samples: list[str]
    script_candidates: list[Candidate]
    slowest_step: SlowStep | None
    bad_event_lines: int
    episode_breakdown: list[Stretch]
    degenerate: Degenerate
    other_skill_invokes: list[str]


def _ms(span: timedelta) -> float:
    return round(span / timedelta(milliseconds=1), 1)


def _tokens(spend: Spend) -> Tokens:
    parts = spend.input, spend.output, spend.cache_read, spend.cache_write, spend.reasoning, spend.total or 0
    return Tokens(*map(int, parts))


def _shown(command: str) -> str:
    text = redactor(secrets_in(os.environ))(command.encode()).decode()
    text = " ".join(_CREDENTIAL.sub(lambda found: f"{found[1] or ''}{MARK.decode()}", text).split())
    return text if len(text) <= 160 else f"{text[:157]}..."


def _candidates(tally: Tally) -> list[Candidate]:
    commands = [Candidate("command", _shown(text), n) for text, n in tally.ad_hoc.most_common(LISTED) if n > 1]
    tools = [(name, n) for name, n in tally.uncertain_tools.most_common() if name not in tally.classify.shells]
    return commands + [Candidate("tool", name, n) for name, n in tools[:LISTED]]


def _degenerate(steps: int, wall_ms: float, outside: int) -> Degenerate:
    reasons = [f"it has only {steps} of the {FEW_STEPS + 1} steps that are needed"] * (steps <= FEW_STEPS)
    if wall_ms < SHORT_WINDOW_MS and outside > MANY_STEPS:
        reasons.append(f"it lasts {wall_ms / 1000:.0f} s, while {outside:,} steps lie outside it")
    return Degenerate(bool(reasons), reasons, outside)


def _tally(log: EventLog, mode: Mode, skill: str, number: int, own: str, classify: Classifier) -> Tally:
    if not log.path.is_file():
        raise CannotMeasure(f"{log.path} is missing, or is not a file. Give a session's events.jsonl with --events.")
    if not next(log.events(), None):
        cause = "No line of it is one JSON event in UTF-8" if log.bad_lines else "It is empty"
        raise CannotMeasure(f"{log.path} has no events. {cause}. Give a session's events.jsonl with --events.")
    loads = read_loads(log)
    window = session_window(loads, own) if mode == "session" else episode_window(loads, skill, number, own)
    return Tally(log, window, classify).read()


def measure(log: EventLog, mode: Mode, skill: str | None, number: int, own: str, classify: Classifier) -> Metrics:
    tally = _tally(log, mode, (skill or "").lower(), number, own.lower(), classify)
    window, classes, slowest = tally.window, tally.classes, tally.slowest
    start, end = tally.first if window.start == DAWN else window.start, tally.last if window.end == DUSK else window.end
    wall, waited = _ms(end - start), _ms(tally.waits.within(start, end))
    by_call = tally.spend.total is not None
    spend = tally.spend if by_call else tally.at_shutdown or tally.spend
    four = goals(spend.total, active := round(wall - waited, 1), classes)
    boundaries, stretches = [], []
    for load, until, part in zip(window.parts, [*tally.marks[1:], end], tally.parts[1:], strict=False):
        cost = int(part.tokens) if by_call else None, part.steps
        if mode == "episode":
            boundaries.append(Boundary(load.skill, load.time, load.in_subagent, *cost))
        elif load.skill != own.lower():
            stretches.append(Stretch(load.skill, load.time, until, _ms(until - load.time), *cost))

    def per_semantic_step(amount: float | None) -> float | None:
        return round(amount / classes["semantic"], 1) if amount is not None and classes["semantic"] else None

    return Metrics(
        mode=mode,
        skill=skill,
        session_dir=os.fsencode(log.path.absolute().parent).decode(errors="replace"),
        episode_index=window.number,
        episode_count=window.of,
        episode=Episode(start, end, wall, boundaries, window.next_load, tally.cut_short),
        cli_version=tally.cli_version or "unknown",
        models=sorted(tally.models),
        tokens=Tokens() if spend.total is None else _tokens(spend),
        sub_agent_tokens=_tokens(tally.subagent_spend) if by_call else Tokens(),
        tokens_source="session.usage_record" if by_call else None if spend.total is None else "session.shutdown",
        shutdown_tokens=tally.at_shutdown.total if tally.at_shutdown else None,
        llm_calls=spend.calls or None,
        llm_calls_without_usage=spend.uncounted,
        cost={"reported": round(spend.cost, 4) if by_call else None},
        time=Time(wall, active, _ms(tally.tool_time), spend.ms if by_call else None, _ms(tally.ask_user_time), waited),
        steps={**{name: classes[name] for name in get_args(Class)}, "total": classes.total()},
        ratios=Ratios(
            four.deterministic_ratio,
            round(classes["workflow_control"] / max(1, classes.total()), 4),
            classes["semantic"] + classes["query_read"],
            classes["semantic"] + classes["deterministic"],
            per_semantic_step(four.tokens),
            per_semantic_step(four.active_ms),
        ),
        class_table=classify.hash,
        semantic_tools=dict(tally.semantic_tools.most_common(LISTED)),
        uncertain_tool_samples=list(tally.uncertain_tools)[:LISTED],
        script_candidates=_candidates(tally),
        slowest_step=SlowStep(_shown(slowest.text), _ms(tally.slowest_time)) if slowest else None,
        bad_event_lines=log.bad_lines,
        episode_breakdown=stretches,
        degenerate=_degenerate(classes.total(), wall, tally.steps_outside)
        if mode == "episode"
        else Degenerate(False, [], 0),
        other_skill_invokes=list(window.others),
    )
