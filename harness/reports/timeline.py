"""Tell a call log as lines of text, each with a tone that a terminal or a page can colour."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from harness.analysis.answers import Diagnostic, payload, text_of
from harness.analysis.story import Call, Edit, Event, Story
from harness.reports.document import plural, size
from harness.scenarios.files import hunks
from proxy.errors import inert
from proxy.log.records import Answer, Header, Note, Peer, Tools
from proxy.messages import Json, member

Tone = Literal["", "head", "dim", "good", "bad", "warn", "added", "removed"]
Line = tuple[Tone, str]

MAX_DIAGNOSTICS = 8
MAX_DIFF_LINES = 24
MAX_GIST = 1 << 20  # bytes of an answer that are worth reading for one line
INDENT = " " * 13
_MARKS: dict[str, Tone] = {"+": "added", "-": "removed"}


def short(text: str, most: int) -> str:
    text = text[: most * 4]
    return inert(text if len(text := " ".join(text.split())) <= most else f"{text[: most - 3]}...")


def diagnostic_line(found: Diagnostic, is_false: bool = False) -> Line:
    words = " ".join(filter(None, ("false" * is_false, found.severity, found.code, found.where)))
    tone: Tone = "bad" if found.severity == "error" and not is_false else "warn"
    return tone, f"{INDENT}{short(words, 200)}: {short(found.message, 300)}"


def _gist(answer: Answer) -> str:
    """The start of an answer that is not about problems."""
    if answer.size > MAX_GIST:
        return ""
    found = payload(answer) if answer.tool == "wright_lookup" else None
    if isinstance(found, dict) and isinstance(entries := found.get("entries"), list):
        names = (str(entry.get("signature") or entry.get("spelling")) for entry in entries if isinstance(entry, dict))
        return f"found {'; '.join(names) or 'nothing'}"
    return text_of(answer)


def _call(story: Story, call: Call, at: str) -> Iterator[Line]:
    record, answer, findings = call.record, call.answer, call.findings
    arguments = short(bytes(record.arguments)[:1000].decode(errors="replace"), 100)
    facts: list[str] = [call.outcome, *([f"{answer.duration_ms:.1f} ms", size(answer.size)] if answer else [])]
    shown = () if findings.refusal else findings.diagnostics
    is_clean = bool(findings.kind and findings.complete and not shown)
    if findings.kind and not findings.refusal:
        facts.append("clean" if is_clean else plural(len(shown), "diagnostic") if shown else "nothing in what it shows")
    client = f" (client {record.client})" * (record.client > 1)
    asked = short(record.tool, 100) + f" {arguments}" * (arguments != "{}")
    tone: Tone = "bad" if call.outcome != "ok" else "good" if is_clean else ""
    yield tone, f"{at}#{record.call} {asked}{client}  {', '.join(facts)}"
    if findings.refusal:
        yield "bad", f"{INDENT}refused, {short(findings.refusal.code, 100)}: {short(findings.refusal.message, 300)}"
    elif answer and not findings.kind and (said := _gist(answer)):
        yield "dim", INDENT + short(said, 100 if call.outcome == "ok" and record.tool != "wright_lookup" else 300)
    for found in shown[:MAX_DIAGNOSTICS]:
        yield diagnostic_line(found, bool(story.false_alarm(found, call.files)))
    if (more := len(shown) - MAX_DIAGNOSTICS) > 0:
        yield "dim", f"{INDENT}and {more} more"


def diff_line(line: str, indent: str = "") -> Line:
    return _MARKS.get(line[:1], "dim"), indent + inert(line.rstrip("\r").replace("\t", "  ")[:300])


def _edit(story: Story, edit: Edit, at: str) -> Iterator[Line]:
    for name in edit.names:
        verb = "edit" if name in edit.before and name in edit.after else "new file" if name in edit.after else "deleted"
        yield "head", f"{at}{verb} {short(name, 200)}"
        before, after = (story.content(side[name]) if name in side else b"" for side in (edit.before, edit.after))
        if before is None or after is None:
            yield "dim", f"{INDENT}(its content is not stored beside the log)"
            continue
        lines = hunks(before, after, context=1)
        for line in islice(lines, MAX_DIFF_LINES):
            yield diff_line(line, INDENT)
        if more := sum(1 for _ in lines):
            yield "dim", f"{INDENT}and {more} more lines"


def _header(header: Header) -> Iterator[Line]:
    started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(header.time))
    yield "head", inert(f"{started}  condition {header.condition}, {header.backend}")
    yield "dim", inert(f"in {header.workspace}{f', entry {header.entry}' if header.entry else ''}")
    yield from (
        ("warn", inert(f"Not isolated: the agent could also reach Wright by {route}")) for route in header.other_routes
    )


def event_lines(story: Story, event: Event, seconds: float) -> Iterator[Line]:
    at = f"{seconds:8.2f} s "
    match event:
        case Header():
            yield from _header(event)
        case Peer():
            name = f"{event.name or 'unnamed'} {event.version}"
            yield "dim", at + short(f"{event.role} {name} (MCP {event.protocol or 'unknown'})", 200)
        case Tools():
            yield "dim", f"{at}listed {plural(len(event.names), 'tool')}"
        case Note():
            yield "warn", at + short(event.message + (f": {event.excerpt}" if event.excerpt else ""), 300)
        case Edit():
            yield from _edit(story, event, at)
        case Call():
            yield from _call(story, event, at)


def timeline(story: Story, events: Iterable[Event]) -> Iterator[Line]:
    clocks: dict[str, tuple[float, float]] = {}
    for event in events:
        record = event.record if isinstance(event, Call) else event
        # The edit before a call is noticed only once the call has arrived, so a clock mustn't run back.
        start, now = clocks.get(record.session, (record.time, record.time))
        clocks[record.session] = start, (now := max(now, record.time))
        yield from event_lines(story, event, now - start)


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
