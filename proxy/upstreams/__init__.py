"""What stands behind the relay. To the relay, each is an MCP server."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from proxy.log.records import Outcome
from proxy.messages import Id, Packet


class Sink(Protocol):
    def from_upstream(self, lines: list[bytes]) -> None: ...

    def fail(self, ids: Iterable[Id], outcome: Outcome, reason: str) -> None:
        """These requests will get no answer."""

    def lost(self, reason: str) -> None:
        """No request will get an answer any more."""

    def note(self, message: str, excerpt: str = "") -> None: ...


class Upstream(Protocol):
    timeout: float | None  # seconds that the relay waits for an answer; None if the upstream keeps its own time
    answers_late: bool  # whether a cancelled request may still be answered

    def send(self, packets: list[Packet]) -> None: ...

    def hold(self, held: bool) -> None:
        """Stop or resume reading, while the client is behind."""

    async def close(self) -> None: ...


Connect = Callable[[Sink], Upstream]


@dataclass(frozen=True)
class Site:
    """Where and how an upstream runs."""

    cwd: Path
    entry: str | None = None
    timeout: float | None = None
    env: Mapping[str, str] | None = None
    stderr: IO[bytes] | None = None
    confine: Callable[[Sequence[str]], Sequence[str]] = tuple  # puts a sandbox around a command
