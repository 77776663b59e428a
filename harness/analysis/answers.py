"""Read the diagnostics out of Wright's answers, in all the shapes that its releases give them.

This is the only place that knows where they sit, and when an answer proves that one is gone.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Raw

from proxy.log.records import Answer
from proxy.log.writer import printable
from proxy.messages import Json, Message

Kind = Literal["check", "lint", "analyze", "inspect", "cost", "proposal"]
Position = tuple[int, int]

KINDS: dict[str, Kind] = {
    "wright_check": "check",
    "wright_compile": "check",
    "wright_lint": "lint",
    "wright_findings": "lint",
    "wright_analyze": "analyze",
    "wright_inspect": "inspect",
    "wright_simulate": "inspect",
    "wright_cost_estimate": "cost",
    "wright_validate_edit_transaction": "proposal",
    "wright_provider_validate_edit": "proposal",
    "wright_edit_statements": "proposal",
    "wright_semantic_rename": "proposal",
    "wright_provider_semantic_rename": "proposal",
}
_FILTERS = ("severity", "rule", "file", "max")
_LOCATION = re.compile(r"(.*):(\d{1,9}):(\d{1,9})", re.DOTALL)
# The caller's mistake or the machine's, which says nothing about the source.
_NOT_THE_SOURCE = re.compile(r"output-|edit-|provider-(?!refusal)|source-provider-|jsonrpc-|invalid-locale|profile-")
# A refusal with any other code is the loader's: the project has that problem.
_BAD_REQUEST = re.compile(
    r"malformed-|invalid-(selection|cursor)$|(unknown|ambiguous)-(symbol|rule)$|stale-id|lookup\.|simulate-"
    r"|element-count-|workshop-emission"
)
_LISTS = {  # where each release puts an operation's findings
    "lint": ((), ("findings",), ("result", "findings"), ("items",)),
    "analyze": (("result", "risks"), ("result", "facts", "risks")),
    "cost": (("findings",),),
}


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    severity: str
    message: str
    path: str = ""
    start: Position | None = None
    end: Position | None = None
    is_finding: bool = False  # from a lint rule
    stage: str = ""

    @property
    def is_environmental(self) -> bool:
        """Wright couldn't get or run its OverPy provider."""
        return bool(re.match("provider-(?!refusal)|jsonrpc-error|output-io", self.code))

    @property
    def where(self) -> str:
        return ":".join(str(part) for part in (self.path, *(self.start or ())) if part)


@dataclass(frozen=True, slots=True)
class Findings:
    kind: Kind | None = None  # None for an answer that is not about problems
    diagnostics: tuple[Diagnostic, ...] = ()
    complete: bool = False  # whether what it lacks is gone
    ok: bool = True
    refusal: Diagnostic | None = None
    wrote: str | None = None

    @property
    def about_source(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if not _NOT_THE_SOURCE.match(diagnostic.code)]

    @property
    def is_validation(self) -> bool:
        return self.kind in ("check", "lint", "analyze", "proposal") and (self.ok or bool(self.about_source))


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _rows(rows: Any) -> list[Json]:
    return [row for row in rows if isinstance(row, dict) and "code" in row] if isinstance(rows, list) else []


def _position(point: Any) -> Position | None:
    line, column = _at(point, "line"), _at(point, "col")
    return (line, column) if isinstance(line, int) and isinstance(column, int) else None


def diagnostic(row: Json, is_finding: bool = False) -> Diagnostic:
    path, start = _at(row, "span", "path"), _position(_at(row, "span", "start"))
    if location := _LOCATION.fullmatch(str(row.get("location"))):
        path, start = location[1], (int(location[2]), int(location[3]))
    # Half of a surrogate pair is legal in JSON, and in nothing that we write.
    return Diagnostic(
        printable(str(row.get("code"))),
        printable(str(row.get("severity", "error"))),
        printable(str(row.get("message", ""))),
        printable(str(path or "")).removeprefix("./"),
        start,
        _position(_at(row, "span", "end")),
        is_finding or "evidence" in row,
        printable(str(row.get("stage", ""))),
    )


def parsed(text: str | bytes | Raw) -> Any:
    """None for what is no JSON, or too deep or too long a number for Python."""
    try:
        return json.loads(bytes(text) if isinstance(text, Raw) else text)
    except (ValueError, RecursionError):
        return None


def text_of(answer: Answer | Message) -> str:
    """What the agent was told."""
    value = parsed(answer.error or answer.result)
    blocks = _at(value, "content")
    if isinstance(blocks, list):
        return "\n".join(str(_at(block, "text") or f"[{_at(block, 'type')}]") for block in blocks)
    return str(_at(value, "message") or "")


def payload(answer: Answer | Message) -> Any:
    """The JSON that a Wright tool gives as its text."""
    return parsed(text_of(answer))


def read_answer(tool: str, arguments: Raw, answer: Answer | None) -> Findings:
    kind = KINDS.get(tool)
    if answer and answer.outcome == "tool_error" and _at(refusal := payload(answer), "code"):
        found = diagnostic(refusal)
        if not tool.startswith("wright_") or _BAD_REQUEST.match(found.code) or _NOT_THE_SOURCE.match(found.code):
            return Findings(refusal=found)
        return Findings(None if kind == "proposal" else kind, (found,), ok=False, refusal=found)
    if not (answer and answer.outcome == "ok" and kind and isinstance(x := payload(answer), dict | list)):
        return Findings()
    asked = parsed(arguments)
    return read_result("proposal" if tool == "wright_simulate" and _at(asked, "sources") else kind, asked, x)


def _is_shortened(kind: Kind, asked: Any, x: Any) -> bool:
    holders = x, _at(x, "result")
    cut = {key for holder in holders if isinstance(marks := _at(holder, "truncation"), dict) for key in marks}
    return bool(
        cut & {"diagnostics", "findings", "risks", "items"}
        or any(_at(holder, mark) for holder in holders for mark in ("brief", "selection"))
        # A filter can shorten a list without a trace in `withheld`, and `check` ignores filters.
        or (kind != "check" and any(_at(asked, key) is not None for key in _FILTERS))
    )


def read_result(kind: Kind, asked: Any, x: Any) -> Findings:
    places = (_at(x, *path) for path in _LISTS.get(kind, [("diagnostics",)]))
    listed = next((rows for rows in places if isinstance(rows, list)), None)
    problems, findings = _rows(_at(x, "diagnostics")), _rows(listed) if kind in _LISTS else []
    ok = _at(x, "ok") is not False
    # Loading stops at the first error, which hides the rest.
    errors = [row for row in problems if row.get("severity") == "error"]
    loaded = all(row.get("stage") == "analysis" for row in errors) and bool(ok or errors or findings)
    wrote = _at(x, "result", "output", "written_to")
    return Findings(
        kind,
        (*map(diagnostic, problems), *(diagnostic(row, True) for row in findings)),
        loaded and listed is not None and not _is_shortened(kind, asked, x),
        ok,
        wrote=wrote if isinstance(wrote, str) else None,
    )
