"""Stream the events of a Copilot CLI log. Only the fields that are measured are decoded."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

MAX_LINE = 32 << 20
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]..")
_Count = Annotated[float, msgspec.Meta(ge=0, le=1e15)] | None


class _Fields(msgspec.Struct, rename="camel", gc=False):
    pass


class Event(_Fields):
    type: str
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]
    agent_id: str | None = None  # of the sub-agent that it belongs to
    data: msgspec.Raw = msgspec.Raw(b"null")


class Start(_Fields):
    copilot_version: str | None = None


class Skill(_Fields):
    name: str | None = None
    path: str | None = None
    content: str | None = None
    trigger: str | None = None


class Subagent(_Fields):
    agent_id: str | None = None
    tool_call_id: str | None = None


class Tool(_Fields):
    tool_call_id: str | None = None
    tool_name: str | None = None
    arguments: Any = None


class Completion(_Fields):
    tool_call_id: str | None = None


class Prompt(_Fields):
    delivery: str | None = None
    source: str | None = None
    is_autopilot_continuation: bool | None = None


class Permission(_Fields):
    request_id: str | None = None


class Usage(_Fields):
    """`input_tokens` holds both of the cache's counts."""

    model: str | None = None
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_read_tokens: _Count = None
    cache_write_tokens: _Count = None
    reasoning_tokens: _Count = None
    cost: _Count = None
    duration: _Count = None
    initiator: str | None = None
    agent_id: str | None = None


class Requests(_Fields):
    count: int = 0


class UsageRecord(_Fields):
    usage: Usage | None = None
    requests: Requests | None = None  # only in a shutdown's totals


class Shutdown(_Fields):
    model_metrics: dict[str, UsageRecord] = {}


F = TypeVar("F", bound=_Fields)


@cache
def _decoder(kind: type[F]) -> Callable[[bytes | msgspec.Raw | str], F | None]:
    return msgspec.json.Decoder(kind | None, strict=False).decode


class EventLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.bad_lines = 0  # of the latest reading

    def events(self, about: tuple[bytes, bytes] | None = None) -> Iterator[Event]:
        """`about` spares the decoding of lines that hold neither of its words."""
        self.bad_lines = 0
        with self.path.open("rb", buffering=1 << 20) as file:
            lines = iter(partial(file.readline, MAX_LINE), b"")
            for line in lines:
                if len(line) == MAX_LINE and not line.endswith(b"\n"):
                    self.bad_lines += 1
                    any(rest.endswith(b"\n") for rest in lines)  # read on to its end
                elif (not about or about[0] in line or about[1] in line) and (event := self._decode(line, Event)):
                    yield event

    def data(self, event: Event, kind: type[F]) -> F:
        """Data of the wrong shape counts as a bad line, and says nothing."""
        return self._decode(event.data, kind) or kind()

    def _decode(self, content: bytes | msgspec.Raw, kind: type[F]) -> F | None:
        try:
            return _decoder(kind)(content)
        except (ValueError, RecursionError):
            # Again without a BOM, or the half of an emoji that JavaScript leaves where it cuts a text short.
            text = _SURROGATE.sub(rb"\\ufffd", content).decode("utf-8-sig", errors="replace")
        try:
            return _decoder(kind)(text.strip() or "null")
        except (ValueError, RecursionError):
            self.bad_lines += 1
            return None
