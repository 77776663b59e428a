"""Find the product gaps that a call log shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.analysis.answers import KINDS, payload, read_result, text_of
from harness.analysis.loops import Loop
from harness.analysis.story import Call, Event, Story
from harness.grading.grade import Gap, Owner
from harness.grading.validity import UNSUPPORTED, topic_of
from harness.scenarios.files import Files
from proxy.log.records import Header
from proxy.messages import Json
from workshop import answers
from workshop.engines import known_gap
from workshop.reader import read

_SCOPES = {"globalVariable": "global", "playerVariable": "player", "subroutine": "subroutine"}


@dataclass(frozen=True)
class Sighting:
    gap: Gap
    where: str  # the trial or the log
    versions: dict[str, str]
    entry: str
    files: Callable[[], Files | None]
    request: Json | None = None  # the backend's operation that shows it; None where grading does


def operation(tool: str) -> str:
    first, *rest = tool.removeprefix("wright_").split("_")
    return first + "".join(map(str.capitalize, rest))


def _contradiction(request: Json, answer: Any, source: str) -> str | None:
    """What the reader has to say against a whole answer."""
    reading = read(source)
    if reading.errors or set(request) - {"op", "symbol", "snapshot", "all"} or "truncation" in answer:
        return None
    if request["op"] == "references":
        rules = {row["rule"] for row in answer["references"]} - {None}
        right = answers.wrong_references(reading.program, _SCOPES[answer["kind"]], answer["symbol"], rules)
        return (
            None
            if right is None
            else f"it puts {answer['symbol']!r} in the rules {sorted(rules)}, and it is in {right}"
        )
    edges = [(edge["caller"], edge["callee"]) for edge in answer]
    calls = answers.wrong_calls(reading.program, edges)
    return None if calls is None else f"it gives the calls {sorted(edges)}, and they are {calls}"


def gaps_in_answer(request: Json, answer: Any, source: str | None, owner: Owner) -> Iterator[Gap]:
    """`source` is the project's text if it is raw Workshop. `owner` is the backend's."""
    name = request["op"]
    engine: Owner = "opy-rs" if source is None else "workshop-rs"
    kind = next((kind for tool, kind in KINDS.items() if operation(tool) == name and kind != "proposal"), None)
    for found in read_result(kind, request, answer).diagnostics if kind else ():
        if (gap := known_gap(found.message, source)) and not (source and read(source).errors):
            yield Gap(engine, "rejects-valid", gap.id, found.message)
        elif found.code.startswith(UNSUPPORTED) and source and not read(source).errors:
            yield Gap(engine, "unsupported", topic_of(found.message), found.message)
    try:
        if (
            name == "lookup"
            and request["language"] == "workshop"
            and not (request.get("within") or request.get("locale"))
        ):
            spellings = [entry["spelling"] for entry in answer["entries"]]
            if missed := answers.missed_name(request["query"], request.get("kind"), spellings):
                yield Gap(owner, "lookup-miss", "lookup", f"{missed!r} exists, and the answer has only {spellings}")
        elif name in ("references", "callGraph") and source and (evidence := _contradiction(request, answer, source)):
            yield Gap(owner, "wrong-answer", name, evidence)
    except (LookupError, TypeError, AttributeError):  # a shape that we don't know proves nothing
        return


def request_of(call: Call) -> Json:
    return {**(call.arguments if isinstance(call.arguments, dict) else {}), "op": operation(call.record.tool)}


def in_log(story: Story, events: Sequence[Event], loops: Sequence[Loop], where: str) -> Iterator[Sighting]:
    headers = {e.session: e for e in events if isinstance(e, Header) and e.backend.kind in ("wright", "builtin")}
    retried: dict[int, list[Loop]] = {}
    for loop in loops:
        if loop.end in ("persisted", "reappeared") and not known_gap(loop.diagnostic.message):
            retried.setdefault(id(loop.first), []).append(loop)
    for call in events:
        if not (isinstance(call, Call) and call.answer and (header := headers.get(call.record.session))):
            continue
        owner: Owner = "wright" if header.backend.kind == "wright" else "bench-proxy"
        entry, request = header.entry or next(iter(call.files), ""), request_of(call)
        gaps = []
        if call.outcome in ("timeout", "upstream_lost"):
            gaps.append(Gap(owner, "crash", f"{request['op']}: {call.outcome}", text_of(call.answer)))
        elif call.outcome == "ok":
            content = None if entry.endswith(".opy") else story.content(call.files.get(entry))
            gaps += gaps_in_answer(
                request, payload(call.answer), content.decode(errors="replace") if content else None, owner
            )
        for loop in retried.get(id(call), ()):
            gaps += [Gap(owner, "unresolved", loop.diagnostic.code, loop.diagnostic.message)] * max(1, loop.rounds)
        for gap in gaps:
            yield Sighting(
                gap,
                where,
                {header.backend.name: header.backend.version},
                entry,
                partial(story.files, call.files),
                request,
            )
