"""Whatever works on a scenario: a real agent's CLI, a command, or one of our scripts."""

import socket
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

import msgspec

from harness.agents.transcript import Transcript
from harness.scenarios.scenario import Scenario

Stop = Literal["finished", "timeout", "crash", "provider_error"]


class Identity(msgspec.Struct, frozen=True):
    name: str
    kind: Literal["control", "script", "command", "profile", "person"]
    version: str | None = None
    model: str | None = None
    recipe: str = ""  # the command, or the hash of the profile
    defers_tools: bool | None = None
    fingerprint: str = ""  # of the scripts that a command names

    def __str__(self) -> str:
        return " ".join(filter(None, (self.name, self.version, self.model and f"({self.model})")))


@dataclass(frozen=True)
class Stage:
    scenario: Scenario
    workspace: Path
    home: Path
    stdout: Path
    stderr: Path
    server: str  # the name of the MCP entry
    seconds: float
    serve: Callable[[socket.socket], None]


@dataclass(frozen=True)
class Ending:
    stop: Stop = "finished"
    exit_code: int | None = None
    reason: str = ""
    transcript: Transcript = field(default_factory=Transcript)
    blocked_hosts: list[str] = field(default_factory=list)
    secrets: Collection[str] = ()  # whatever of the user's it could have printed


class Agent(Protocol):
    @property
    def identity(self) -> Identity: ...

    async def work(self, stage: Stage) -> Ending: ...
