"""Learn a Wright's version, operations and tools from the binary itself."""

import asyncio
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from proxy.errors import CannotMeasure
from proxy.log.records import Backend
from proxy.messages import Json
from proxy.processes import run_to_end

CONTRACT = "wright-agent/v1"
CURES = "Install Wright 0.29 or newer (github.com/wrightkit/wright), or use the stand-in with --backend builtin."
_WAIT = 20.0
T = TypeVar("T")


@dataclass(frozen=True)
class Catalog:
    command: tuple[str, ...]
    backend: Backend
    tools: list[Json]
    operations: dict[str, str]  # by tool name
    languages: tuple[str, ...]


class _Capabilities(msgspec.Struct):
    name: str
    version: str
    agent_contract: Literal["wright-agent/v1"]
    operations: list[str]
    languages: tuple[str, ...] = ()


class _CapabilitiesReply(msgspec.Struct):
    result: _Capabilities


class _Tool(msgspec.Struct):
    name: str
    description: str
    input_schema: Json


class _Tools(msgspec.Struct):
    tools: list[_Tool]


def _ask(command: Sequence[str], arguments: list[str], request: bytes, shape: type[T]) -> T:
    # An empty folder, so that no project is loaded and no provider downloaded just to say hello.
    with tempfile.TemporaryDirectory() as folder:
        try:
            output = run_to_end([*command, *arguments], Path(folder), None, request, _WAIT)
        except OSError as error:
            raise CannotMeasure(f"Can't run {command[0]}: {error.strerror}. {CURES}") from None
    try:
        return msgspec.json.decode(output.stdout[max(0, output.stdout.find(b"{")) :], type=shape)
    except ValueError as error:
        said = output.stderr[:300].decode(errors="replace").strip() or error
        asked = " ".join([command[0], *arguments])
        raise CannotMeasure(f"`{asked}` {output.ending} without an answer in {CONTRACT}: {said}. {CURES}") from None


async def read_catalog(kind: Literal["wright", "builtin"], command: Sequence[str]) -> Catalog:
    reply, listing = await asyncio.gather(
        asyncio.to_thread(_ask, command, ["serve", "."], b'{"op":"capabilities"}\n', _CapabilitiesReply),
        asyncio.to_thread(_ask, command, ["agent", "tools"], b"", _Tools),
    )
    facts = reply.result
    operations = {"wright_" + re.sub("[A-Z]", r"_\g<0>", name).lower(): name for name in facts.operations}
    tools = [tool for tool in listing.tools if tool.name in operations]
    return Catalog(
        tuple(command),
        Backend(kind, facts.name, facts.version, command[0] if kind == "wright" else ""),
        [{"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema} for tool in tools],
        {tool.name: operations[tool.name] for tool in tools},
        facts.languages,
    )
