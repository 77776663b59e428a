"""Find the product gaps that a backend's own answers show."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from harness.analysis.answers import KINDS, Diagnostic, payload, text_of
from harness.analysis.story import Call, Event, Story
from harness.grading.grade import Gap, GapKind, Owner
from harness.grading.validity import UNSUPPORTED, topic_of
from proxy.log.records import Header
from proxy.log.writer import printable
from proxy.messages import Json
from workshop import answers
from workshop.engines import known_gap
from workshop.reader import read

GapKey = tuple[Owner, GapKind, str]
_SCOPES = {"globalVariable": "global", "playerVariable": "player", "subroutine": "subroutine"}
_HELD_TO_THE_READER = ("wright_lookup", "wright_references", "wright_call_graph")
_read = lru_cache(8)(read)


def gap_key(gap: Gap) -> GapKey:
    return gap.owner, gap.kind, gap.topic


def operation(tool: str) -> str:
    first, *rest = tool.removeprefix("wright_").split("_")
    return first + "".join(map(str.capitalize, rest))


KIND_OF_OPERATION = {operation(tool): kind for tool, kind in KINDS.items()}


def request_of(call: Call) -> Json:
    return {**(call.arguments if isinstance(call.arguments, dict) else {}), "op": operation(call.record.tool)}


def backend_owner(header: Header) -> Owner | None:
    """None for another server, of which we know nothing."""
    if header.backend.kind == "builtin":
        return "bench-proxy"
    return "wright" if header.backend.kind == "wright" or "wright serve" in header.backend.address else None


def gaps_in_diagnostics(diagnostics: Iterable[Diagnostic], source: str | None) -> Iterator[Gap]:
    """`source` is the project's text if it is raw Workshop."""
    for found in diagnostics:
        gap, is_declared = known_gap(found.message, source), found.code.startswith(UNSUPPORTED)
        if gap and source is None:
            yield Gap("opy-rs", "rejects-valid", gap.id, found.message)
        elif (gap or is_declared) and source and not _read(source).errors:
            kind: GapKind = "rejects-valid" if gap else "unsupported"
            yield Gap("workshop-rs", kind, gap.id if gap else topic_of(found.message), found.message)


def _missed(request: Json, answer: Any) -> str | None:
    if request["language"] != "workshop" or request.get("within") or request.get("locale") or "unavailable" in answer:
        return None
    spellings = [entry["spelling"] for entry in answer["entries"]]
    missed = answers.missed_name(request["query"], request.get("kind"), spellings)
    return missed and f"{missed!r} exists, and the answer has only {spellings}"


def _contradiction(request: Json, answer: Any, source: str) -> str | None:
    """What the reader has to say against a whole answer."""
    reading = _read(source)
    if reading.errors or set(request) - {"op", "symbol", "snapshot", "all"} or "truncation" in answer:
        return None
    if request["op"] == "references":
        rules, name = {row["rule"] for row in answer["references"]} - {None}, answer["symbol"]
        right = answers.wrong_references(reading.program, _SCOPES[answer["kind"]], name, rules)
        given = [reading.program.rules[index].name for index in sorted(rules)]
        return None if right is None else f"it puts {name!r} in the rules {given}, and it is in {right}"
    edges = [(edge["caller"], edge["callee"]) for edge in answer]
    calls = answers.wrong_calls(reading.program, edges)
    return None if calls is None else f"it gives the calls {sorted(edges)}, and they are {calls}"


def gaps_in_answer(request: Json, answer: Any, source: str | None, owner: Owner) -> Iterator[Gap]:
    name = request["op"]
    try:
        if name == "lookup" and (evidence := _missed(request, answer)):
            yield Gap(owner, "lookup-miss", name, evidence)
        elif name in ("references", "callGraph") and source and (evidence := _contradiction(request, answer, source)):
            yield Gap(owner, "wrong-answer", name, evidence)
    except (LookupError, TypeError, AttributeError):  # a shape that we don't know proves nothing
        return


def entry_of(header: Header, call: Call) -> str:
    return header.entry or next(iter(call.files), "")


def _gaps_in_call(story: Story, header: Header, call: Call, owner: Owner) -> Iterator[Gap]:
    if not call.answer:
        return
    if call.outcome in ("timeout", "upstream_lost"):
        yield Gap(owner, "crash", f"{operation(call.record.tool)}: {call.outcome}", printable(text_of(call.answer)))
    entry, is_held = entry_of(header, call), call.outcome == "ok" and call.record.tool in _HELD_TO_THE_READER
    if not (is_held or call.findings.diagnostics):
        return
    content = story.content(call.files.get(entry)) or b""
    source = None if entry.endswith(".opy") else content.decode("utf-8-sig", errors="replace")
    if call.findings.kind != "proposal":
        yield from gaps_in_diagnostics(call.findings.diagnostics, source)
    if is_held:
        yield from gaps_in_answer(request_of(call), payload(call.answer), source, owner)


def gaps_in_log(story: Story, events: Iterable[Event]) -> Iterator[tuple[Header, Call, Gap]]:
    headers: dict[str, Header] = {}
    for event in events:
        if isinstance(event, Header):
            headers[event.session] = event
        elif isinstance(event, Call) and (header := headers.get(event.record.session)):
            if owner := backend_owner(header):
                yield from ((header, event, gap) for gap in _gaps_in_call(story, header, event, owner))
