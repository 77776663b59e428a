"""Score how an agent worked, from its call log alone. It stands beside the verdict and is never part of it."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from harness.analysis.faults import gap_key, gaps_in_log
from harness.analysis.loops import End, Loop, find_loops
from harness.analysis.story import Call, Edit, Event, Story
from harness.grading.grade import Gap
from proxy.log.records import Header, Outcome, Tools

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
    failures: int  # rounds that left it there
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
    gaps: list[Gap] = []  # that the backend's answers show


def _fails(story: Story, call: Call) -> bool:
    return any(
        found.severity in ("error", "warning") and not story.false_alarm(found, call.files)
        for found in call.findings.about_source
    )


def _has_changed(failed: Call, call: Call) -> bool:
    # Checking the files after a proposal, without an edit, is no change.
    return call.files != failed.files or (call.findings.kind == "proposal" and call.arguments != failed.arguments)


def correction_rounds(story: Story, validations: Sequence[Call]) -> int:
    """Each is a failing validation, a change, then another validation."""
    rounds, failed = 0, None
    for call in validations:
        if failed and _has_changed(failed, call):
            rounds, failed = rounds + 1, None
        if _fails(story, call):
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


def _repeats(events: Sequence[Event]) -> Iterator[Flag]:
    """Asking again with no edit between. After a timeout or a crash that is only sensible."""
    outcomes: dict[tuple[object, ...], Outcome] = {}
    for event in events:
        if isinstance(event, Edit):
            outcomes.clear()
        elif isinstance(event, Call):
            record = event.record
            request = record.session, record.client, record.tool, json.dumps(event.arguments, sort_keys=True)
            if (last := outcomes.get(request)) == "ok":
                yield "repeated-call"
            elif last in ("tool_error", "hidden", "protocol_error"):
                yield "retried-refusal"
            outcomes[request] = event.outcome


def _oscillates(edits: Sequence[Edit], loops: Sequence[Loop]) -> bool:
    """One step back is an experiment or a repair; making the same edit again is going in circles."""
    distinct = {(frozenset(edit.before.items()), frozenset(edit.after.items())) for edit in edits}
    return len(distinct) < len(edits) or any(loop.returns and not loop.false_alarm for loop in loops)


def _summary(loop: Loop) -> LoopSummary:
    code, message = loop.diagnostic.code, loop.diagnostic.message[:300]
    return LoopSummary(code, message, loop.end, loop.rounds, loop.failures, loop.seconds, loop.false_alarm)


def score_process(story: Story, events: Sequence[Event]) -> Process:
    calls = [event for event in events if isinstance(event, Call)]
    edits = [event for event in events if isinstance(event, Edit)]
    validations = [call for call in calls if call.findings.is_validation]
    has_validator = any(isinstance(e, Header) and e.backend.kind in ("wright", "builtin") for e in events)
    has_validator = has_validator or any(isinstance(e, Tools) and "wright_check" in e.names for e in events)
    final = edits[-1].after if edits else None
    validated = any(call.findings.kind != "proposal" and final in (None, call.files) for call in validations)
    rounds = correction_rounds(story, validations)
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
    flags = set(_repeats(events))
    if _oscillates(edits, loops):
        flags.add("oscillation")
    if edits and has_validator and not validated:
        flags.add("unvalidated-final-source")
    return Process(
        calls=len(calls),
        tools={tool: _tool_use(its_calls) for tool, its_calls in sorted(by_tool.items())},
        offered=sorted({name for event in events if isinstance(event, Tools) for name in event.names}),
        edits=len(edits),
        correction_rounds=rounds if has_validator else None,
        final_validated=validated if has_validator else None,
        style=style,
        loops=list(map(_summary, loops)),
        flags=sorted(flags),
        gaps=list({gap_key(gap): gap for _, _, gap in gaps_in_log(story, events)}.values()),
    )
