"""Read any agent's JSON lines as one list of steps, by the expressions in its profile."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, Literal

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError

from proxy.files import Form

Kind = Literal["shell", "read", "edit", "skill", "mcp", "search", "other"]

_DETAILS = ("command", "cmd", "file_path", "filePath", "absolute_path", "path", "skill", "name", "pattern", "query")
_PROVIDER_FAULT = re.compile(
    r"\b(40[1238]|429|5\d\d)\b|rate.?limit|overloaded|high demand|quota|connect|ECONN|fetch failed|error sending", re.I
)


class Step(msgspec.Struct, frozen=True):
    kind: Kind
    tool: str
    detail: str = ""  # the command, the path or the skill


class Tokens(msgspec.Struct, frozen=True):
    """The parts don't overlap. One that the agent doesn't report is None."""

    input: int
    cache_read: int | None
    cache_write: int | None
    output: int
    total: int


class Transcript(msgspec.Struct, frozen=True):
    steps: list[Step] | None = None
    tokens: Tokens | None = None
    model: str | None = None
    provider_error: str | None = None


class Reading(Form, frozen=True):
    """JMESPath expressions over the list of all events."""

    file: str | None = None  # a glob in HOME, where stdout doesn't hold the events
    steps: str | None = None  # a list of {tool, input}
    usage: str | None = None  # a list of {input, output, cache_read, cache_write}, which are summed
    input_includes_cache: bool = False
    model: str | None = None
    error: str | None = None  # the error that the events end on, if they do
    retrying: str | None = None  # a pattern for stderr, where an agent retries its provider without an event
    kinds: dict[Kind, tuple[str, ...]] = msgspec.field(default_factory=dict)  # globs for tool names

    def __post_init__(self) -> None:
        try:
            for expression in filter(None, (self.steps, self.usage, self.model, self.error)):
                jmespath.compile(expression)
            re.compile(self.retrying or "")
        except (JMESPathError, re.error) as error:
            raise ValueError(" ".join(str(error).split())) from None

    def step(self, tool: str, given: Any) -> Step:
        kinds = (kind for kind, globs in self.kinds.items() if any(fnmatchcase(tool, glob) for glob in globs))
        details = (given[key] for key in _DETAILS if key in given) if isinstance(given, dict) else iter([given or ""])
        return Step(next(kinds, "other"), tool, str(next(details, ""))[:2000].encode(errors="replace").decode())


def sum_tokens(rows: Iterable[Mapping[str, Any]], input_includes_cache: bool) -> Tokens | None:
    sums: dict[str, int] = {}
    for row in rows:
        for key, count in row.items():
            if type(count) in (int, float) and 0 <= count < 1e15:
                sums[key] = sums.get(key, 0) + int(count)
    if "input" not in sums or "output" not in sums:
        return None
    cached = sums.get("cache_read", 0) + sums.get("cache_write", 0)
    fresh = max(0, sums["input"] - cached) if input_includes_cache else sums["input"]
    return Tokens(
        fresh, sums.get("cache_read"), sums.get("cache_write"), sums["output"], fresh + cached + sums["output"]
    )


def read_transcript(lines: Iterable[bytes], how: Reading) -> Transcript:
    events = []
    for line in lines:
        with suppress(ValueError, RecursionError):  # agents print warnings among their events
            events.append(json.loads(line))
    events = [event for event in events if isinstance(event, dict)]

    def search(expression: str | None) -> Any:
        try:
            return jmespath.search(expression, events) if expression and events else None
        except JMESPathError:
            return None

    def rows(expression: str | None) -> list[dict[str, Any]]:
        found = search(expression)
        return [row for row in found if isinstance(row, dict)] if isinstance(found, list) else []

    steps = [how.step(str(row.get("tool")), row.get("input")) for row in rows(how.steps)]
    error, model = search(how.error), search(how.model)
    return Transcript(
        steps if how.steps and events else None,
        sum_tokens(rows(how.usage), how.input_includes_cache),
        str(model) if model else None,
        str(error)[:500] if error and _PROVIDER_FAULT.search(str(error)) else None,
    )
