"""Tell a call log as lines of text, each with a tone that a terminal or a page can colour."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from harness.analysis.answers import Diagnostic, text_of
from harness.analysis.loops import Loop
from harness.analysis.process import false_alarm
from harness.analysis.story import Call, Edit, Event, Story
from harness.reports.document import plural, size
from harness.scenarios.files import hunks
from proxy.errors import inert
from proxy.log.records import Header, Note, Peer, Tools
from proxy.messages import Json, member

Tone = Literal["", "head", "dim", "good", "bad", "warn", "added", "removed"]
Line = tuple[Tone, str]

MAX_DIAGNOSTICS = 8
MAX_DIFF_LINES = 24
_INDENT = " " * 13
_MARKS: dict[str, Tone] = {"+": "added", "-": "removed"}
_ENDS = {
    "resolved": "resolved",
    "persisted": "persisted: edited and checked again, but still there",
    "reappeared": "reappeared after it was resolved",
    "unchecked": "unchecked: edited, but never checked again",
    "ignored": "ignored: no edit followed",
    "unknown": "unknown: checked again, but no answer shows that it is gone",
}


def _short(text: str, most: int) -> str:
    text = text[: most * 4]
    return inert(text if len(text := " ".join(text.split())) <= most else f"{text[: most - 3]}...")


def _diagnostic(found: Diagnostic) -> Line:
    words = " ".join(filter(None, (found.severity, found.code, found.where)))
    return (
        "bad" if found.severity == "error" else "warn",
        f"{_INDENT}{_short(words, 200)}: {_short(found.message, 300)}",
    )


def _call(call: Call, at: str) -> Iterator[Line]:
    record, answer, findings = call.record, call.answer, call.findings
    arguments = _short(bytes(record.arguments)[:1000].decode(errors="replace"), 100)
    facts: list[str] = [call.outcome, *([f"{answer.duration_ms:.1f} ms", size(answer.size)] if answer else [])]
    if findings.kind:
        facts.append(plural(len(findings.diagnostics), "diagnostic") if findings.diagnostics else "clean")
    tone: Tone = "bad" if call.outcome != "ok" else "good" if findings.kind and not findings.diagnostics else ""
    client = f" (client {record.client})" * (record.client > 1)
    asked = _short(record.tool, 100) + f" {arguments}" * (arguments != "{}")
    yield tone, f"{at}#{record.call} {asked}{client}  {', '.join(facts)}"
    if findings.refusal:
        yield "bad", f"{_INDENT}refused, {_short(findings.refusal.code, 100)}: {_short(findings.refusal.message, 300)}"
    elif answer and call.outcome != "ok" and (said := text_of(answer)):
        yield "dim", _INDENT + _short(said, 300)
    yield from map(_diagnostic, findings.diagnostics[:MAX_DIAGNOSTICS])
    if (more := len(findings.diagnostics) - MAX_DIAGNOSTICS) > 0:
        yield "dim", f"{_INDENT}and {more} more"


def diff_line(line: str, indent: str = "") -> Line:
    return _MARKS.get(line[:1], "dim"), indent + inert(line.rstrip("\r").replace("\t", "  ")[:300])


def _edit(story: Story, edit: Edit, at: str) -> Iterator[Line]:
    for name in edit.names:
        verb = "edit" if name in edit.before and name in edit.after else "new file" if name in edit.after else "deleted"
        yield "head", f"{at}{verb} {_short(name, 200)}"
        before, after = (story.content(side[name]) if name in side else b"" for side in (edit.before, edit.after))
        if before is None or after is None:
            yield "dim", f"{_INDENT}(its content is not stored beside the log)"
            continue
        lines = hunks(before, after, context=1)
        for line in islice(lines, MAX_DIFF_LINES):
            yield diff_line(line, _INDENT)
        if more := sum(1 for _ in lines):
            yield "dim", f"{_INDENT}and {more} more lines"


def _header(header: Header) -> Iterator[Line]:
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(header.time))
    yield "head", inert(f"{started}  condition {header.condition}, {header.backend}")
    yield "dim", inert(f"in {header.workspace}{f', entry {header.entry}' if header.entry else ''}")
    yield from (
        ("warn", inert(f"Not isolated: the agent could also reach Wright by {route}")) for route in header.other_routes
    )


def event_lines(story: Story, event: Event, started: float) -> Iterator[Line]:
    at = f"{max(0, (event.record if isinstance(event, Call) else event).time - started):8.2f} s "
    match event:
        case Header():
            yield from _header(event)
        case Peer():
            yield (
                "dim",
                at
                + _short(
                    f"{event.role} {event.name or 'unnamed'} {event.version} (MCP {event.protocol or 'unknown'})", 200
                ),
            )
        case Tools():
            yield "dim", f"{at}listed {plural(len(event.names), 'tool')}"
        case Note():
            yield "warn", at + _short(event.message + (f": {event.excerpt}" if event.excerpt else ""), 300)
        case Edit():
            yield from _edit(story, event, at)
        case Call():
            yield from _call(event, at)


def timeline(story: Story, events: Iterable[Event]) -> Iterator[Line]:
    starts: dict[str, float] = {}
    for event in events:
        record = event.record if isinstance(event, Call) else event
        yield from event_lines(story, event, starts.setdefault(record.session, record.time))


def loop_lines(story: Story, loop: Loop) -> Iterator[Line]:
    started = loop.first.record.time
    yield "head", _short(f"{loop.diagnostic.code} in {loop.file or 'the project'}: {loop.text}", 150)
    yield "", f"    0.00 s #{loop.first.record.call} {_short(loop.first.record.tool, 100)}"
    yield _diagnostic(loop.diagnostic)
    for step in loop.steps:
        yield from event_lines(story, step, started)
    ending = _ENDS[loop.end] + (
        f" in {plural(loop.rounds, 'round')} and {loop.seconds:.2f} s" if loop.seconds is not None else ""
    )
    yield "good" if loop.end == "resolved" else "bad", f"        => {ending}"
    if gap := false_alarm(loop):
        yield "warn", f"{_INDENT}a false alarm, from the engine's known gap {gap}; it doesn't count against the agent"


def call_object(call: Call) -> Json:
    record, answer, findings = call.record, call.answer, call.findings
    return {
        "tool": record.tool,
        "arguments": record.arguments,
        "outcome": call.outcome,
        "duration_ms": answer and answer.duration_ms,
        "code": findings.refusal.code if findings.refusal else answer and member(answer.error, "code"),
        "size": answer and answer.size,
        "time": record.time,
        "session": record.session,
        "client": record.client,
        "call": record.call,
        "diagnostics": findings.diagnostics,
        "files": dict(call.files),
        "result": (answer and answer.result) or None,
        "error": (answer and answer.error) or None,
    }


def loop_object(loop: Loop) -> Json:
    calls = [loop.first, *(step for step in loop.steps if isinstance(step, Call))]
    return {
        "code": loop.diagnostic.code,
        "file": loop.file,
        "text": loop.text,
        "message": loop.diagnostic.message,
        "end": loop.end,
        "rounds": loop.rounds,
        "seconds": loop.seconds,
        "false_alarm": false_alarm(loop),
        "calls": [call.record.call for call in calls],
    }
