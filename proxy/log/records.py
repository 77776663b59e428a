"""The lines of a call log. docs/call-log.md describes them for other programs."""

from codecs import BOM_UTF8
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Raw

from proxy.messages import ABSENT

FORMAT = "bench-proxy/call-log"
FORMAT_VERSION = 1

Role = Literal["client", "server"]
Outcome = Literal[
    "ok",
    "tool_error",
    "protocol_error",
    "hidden",
    "cancelled",
    "timeout",
    "upstream_lost",
    "unanswered",
    "input_required",
    "task",
]


class Backend(msgspec.Struct, frozen=True, omit_defaults=True):
    """What was measured."""

    kind: Literal["none", "wright", "builtin", "command", "url"]
    name: str = ""
    version: str = ""
    address: str = ""

    def __str__(self) -> str:
        label = {"none": "no server", "builtin": "the stand-in for Wright", "wright": "Wright"}.get(self.kind)
        return f"{label or self.name or self.address} {self.version}".strip()


class Record(msgspec.Struct, tag=str.lower, gc=False, omit_defaults=True):
    session: str  # one start of the proxy; several can append to one file
    time: float  # seconds since 1970


class Header(Record):
    format: str
    version: int
    bench_proxy: str
    condition: str
    tools: tuple[str, ...]
    hide: tuple[str, ...]
    backend: Backend
    workspace: str
    entry: str | None
    other_routes: tuple[str, ...]


class Peer(Record):
    """How a client, or the server that it reached, introduced itself."""

    client: int
    role: Role
    name: str
    version: str
    protocol: str


class Tools(Record):
    """One page of the tool list, as a client was shown it."""

    client: int
    names: list[str]
    sha256: str


class Snapshot(Record):
    snapshot: int
    files: dict[str, str | None]  # the SHA-256 of each; None for one that couldn't be stored


class Call(Record):
    client: int
    call: int
    tool: str
    arguments: Raw
    snapshot: int | None


class Answer(Call):
    outcome: Outcome
    duration_ms: float
    size: int
    result: Raw = ABSENT
    error: Raw = ABSENT


class Note(Record):
    """Something that went wrong beside the calls."""

    client: int | None
    message: str
    excerpt: str = ""
    backend_lost: bool = False


class End(Record):
    """Missing where the proxy was killed."""


AnyRecord = Header | Peer | Tools | Snapshot | Call | Answer | Note | End


def begins_a_log(start: bytes) -> bool:
    """Whether these are a header's first bytes, however few a killed writer left."""
    expected = b'{"type":"header"'
    return expected.startswith(start.removeprefix(BOM_UTF8).strip().partition(b"\n")[0][: len(expected)])


def blob_folder(log: Path) -> Path:
    return log.with_name(f"{log.name}.files")
