"""Show a gap again on other raw Workshop sources, with the tools on this machine."""

from collections.abc import Iterator
from dataclasses import replace

from harness.analysis.answers import diagnostic, read_result
from harness.analysis.faults import KIND_OF_OPERATION, gap_key, gaps_in_answer
from harness.grading.authorities import ask_engine, ask_wright
from harness.grading.grade import Gap
from harness.grading.tools import Tools, copy_of
from harness.grading.validity import judge_workshop
from harness.scenarios.files import File
from proxy.messages import Json
from workshop.reader import read
from workshop.writer import write

ENTRY = "mode.ws"
MAX_PARTS = 64  # of one source that are graded in the search for hidden gaps; each costs a run of the engine
_STRUCTURE = ("If", "Else", "While", "For ", "End")


def graded(tools: Tools, source: str) -> list[Gap]:
    files = {ENTRY: File(source.encode())}
    others = filter(None, (ask_engine(tools, files, ENTRY, "workshop"), ask_wright(tools, files, ENTRY)))
    return judge_workshop(ENTRY, source, list(others)).gaps


def _answered(gap: Gap, request: Json, tools: Tools, source: str) -> list[Gap]:
    with copy_of({ENTRY: File(source.encode())}) as copy:
        answers, _ = tools.ask_backend(copy, ENTRY, [request])
    if not answers:
        return [gap] * (gap.kind == "crash")
    result, refusal = answers[0].get("result"), answers[0].get("error")
    if gap.kind != "unresolved":
        return list(gaps_in_answer(request, result, source, gap.owner))
    found = read_result(KIND_OF_OPERATION.get(request["op"], "check"), request, result).diagnostics
    found += (diagnostic(refusal),) if isinstance(refusal, dict) else ()
    return [gap] * any((one.code, one.message) == (gap.topic, gap.evidence) for one in found)


def shown_by(gap: Gap, request: Json | None, tools: Tools, source: str) -> Gap | None:
    """The gap as this source shows it, in the backend's answer to `request` or else in grading."""
    if request and gap.owner != "workshop-rs":
        gaps = _answered(gap, request, tools, source) if tools.wright else []
    else:
        gaps = graded(tools, source)
    return next((found for found in gaps if gap_key(found) == gap_key(gap)), None)


def _halves(source: str) -> Iterator[str]:
    """The source without its settings, or with half of its rules, or with half of its only rule's statements."""
    reading = read(source)
    text, program = reading.text, reading.program
    if not program.rules:
        return
    if program.settings:
        yield write(replace(program, settings=None, rules=())) + text[program.rules[0].start :]
        return
    spans = [(rule.start, rule.end) for rule in program.rules]
    if len(spans) == 1:
        statements = (*program.rules[0].conditions, *program.rules[0].actions)
        nodes = [one.node for one in statements if not (one.disabled or one.node.name.startswith(_STRUCTURE))]
        spans = [(len(text[: node.start].rstrip("( ")), text.find(";", node.end) + 1) for node in nodes]
    for dropped in (spans[: len(spans) // 2], spans[len(spans) // 2 :]) if len(spans) > 1 else ():
        edges = [0, *(edge for span in dropped for edge in span), len(text)]
        yield "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def behind_a_rejection(tools: Tools, source: str) -> Iterator[tuple[Gap, str]]:
    """The engine stops at its first error, so ask it about ever smaller parts. Each gap comes with its part."""
    parts = list(_halves(source))
    for _, part in zip(range(MAX_PARTS), parts, strict=False):
        gaps = graded(tools, part)
        yield from ((gap, part) for gap in gaps)
        if any(gap.kind == "rejects-valid" for gap in gaps):
            parts += _halves(part)
