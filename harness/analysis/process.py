"""Score how an agent worked, from its call log alone. It stands beside the verdict and is never part of it."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import msgspec

from harness.analysis.loops import End, Loop, find_loops
from harness.analysis.story import Call, Edit, Event, Story
from proxy.log.records import Header, Outcome, Tools
from workshop.engines import known_gap

Style = Literal["no-tool", "one-shot", "verify-only", "loop"]
Flag = Literal["repeated-call", "retried-refusal", "oscillation", "unvalidated-final-source"]


class ToolUse(msgspec.Struct):
    outcomes: dict[Outcome, int]
    refusals: dict[str, int]  # by code
    duration_ms: list[float]
    size: list[int]


class LoopSummary(msgspec.Struct):
    code: str
    message: str
    end: End
    rounds: int
    seconds: float | None
    false_alarm: str | None  # the known engine gap that caused it


class Process(msgspec.Struct):
    calls: int
    tools: dict[str, ToolUse]
    offered: list[str]
    edits: int
    # A baseline has nothing to validate with, so these two are unknown there rather than zero.
    correction_rounds: int | None
    final_validated: bool | None
    style: Style
    loops: list[LoopSummary]
    flags: list[Flag]


def false_alarm(loop: Loop) -> str | None:
    gap = known_gap(loop.diagnostic.message)
    return gap.id if gap else None


def _state(call: Call) -> object:
    return call.files, bytes(call.record.arguments) if call.findings.kind == "proposal" else None


def correction_rounds(validations: Sequence[Call]) -> int:
    """Each is a failing validation, a change, then another validation."""
    rounds, failed = 0, None
    for call in validations:
        # Checking the files after a proposal, without an edit, is no change.
        if failed and (
            call.files != failed.files or (call.findings.kind == "proposal" and _state(call) != _state(failed))
        ):
            rounds, failed = rounds + 1, None
        if call.findings.is_failing:
            failed = call
    return rounds


def _tool_use(calls: Sequence[Call]) -> ToolUse:
    answers = [call.answer for call in calls if call.answer]
    return ToolUse(
        dict(Counter(call.outcome for call in calls)),
        dict(Counter(call.findings.refusal.code for call in calls if call.findings.refusal)),
        [answer.duration_ms for answer in answers],
        [answer.size for answer in answers],
    )


def _flags(events: Sequence[Event], loops: Sequence[Loop], final_validated: bool | None) -> list[Flag]:
    flags: set[Flag] = set()
    asked: set[tuple[int, str, bytes]] = set()
    refused: set[tuple[int, str, bytes]] = set()
    edits = [event for event in events if isinstance(event, Edit)]
    for event in events:
        if isinstance(event, Edit):
            asked.clear()
            refused.clear()
        elif isinstance(event, Call):
            request = event.record.client, event.record.tool, msgspec.json.encode(event.arguments, order="sorted")
            if request in asked:
                flags.add("retried-refusal" if request in refused else "repeated-call")
            if event.outcome in ("ok", "tool_error", "hidden", "protocol_error"):
                asked.add(request)
                refused |= {request} if event.outcome != "ok" else set()
    # One step back is an experiment or a repair; reaching the same files a third time is going in circles.
    visits = Counter(frozenset(files.items()) for files in [*(e.before for e in edits[:1]), *(e.after for e in edits)])
    if any(loop.returns for loop in loops) or max(visits.values(), default=0) > 2:
        flags.add("oscillation")
    if edits and final_validated is False:
        flags.add("unvalidated-final-source")
    return sorted(flags)


def score_process(story: Story, events: Sequence[Event]) -> Process:
    calls = [event for event in events if isinstance(event, Call)]
    edits = [event for event in events if isinstance(event, Edit)]
    validations = [call for call in calls if call.findings.is_validation]
    has_validator = any(isinstance(e, Header) and e.backend.kind in ("wright", "builtin") for e in events)
    has_validator = has_validator or any(isinstance(e, Tools) and "wright_check" in e.names for e in events)
    final = edits[-1].after if edits else None
    validated = any(call.findings.kind != "proposal" and final in (None, call.files) for call in validations)
    rounds = correction_rounds(validations)
    style: Style = "one-shot"
    if all(call.outcome == "hidden" for call in calls):
        style = "no-tool"
    elif rounds:
        style = "loop"
    elif any(not edits or call.files != edits[0].before or call.findings.kind == "proposal" for call in validations):
        style = "verify-only"
    by_tool: dict[str, list[Call]] = {}
    for call in calls:
        by_tool.setdefault(call.record.tool, []).append(call)
    loops = find_loops(story, events)
    final_validated = validated if has_validator else None
    return Process(
        calls=len(calls),
        tools={tool: _tool_use(its_calls) for tool, its_calls in sorted(by_tool.items())},
        offered=sorted({name for event in events if isinstance(event, Tools) for name in event.names}),
        edits=len(edits),
        correction_rounds=rounds if has_validator else None,
        final_validated=final_validated,
        style=style,
        loops=[
            LoopSummary(lp.diagnostic.code, lp.diagnostic.message[:300], lp.end, lp.rounds, lp.seconds, false_alarm(lp))
            for lp in loops
        ],
        flags=_flags(events, loops, final_validated),
    )
