"""Decide which tools an agent may see and call."""

import json
from collections.abc import Iterable
from typing import Any, Literal

import msgspec
from msgspec import Raw

from proxy.conditions import Condition
from proxy.messages import ABSENT, Packet, member, members, parse, replaced

_KEYS = {"jsonrpc", "id", "method", "params", "name", "arguments"}
_METHODS = {"tools/call", "tools/list"}
_decode_list = msgspec.json.Decoder(list[Raw]).decode


def listed_tools(result: bytes | Raw) -> dict[str, Raw]:
    """One page of a tool list, by name."""
    tools = members(result).get("tools", ABSENT)
    try:
        return {str(member(tool, "name")): tool for tool in _decode_list(tools)}
    except (msgspec.DecodeError, RecursionError):
        return {}


class _Pairs(list[tuple[str, Any]]):
    """An object with its repeated keys kept."""


_decode_pairs = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=str).decode


def is_ambiguous(line: bytes) -> bool:
    """Whether a server could read another call here than we do: some take the first of two keys, or ignore case."""
    try:
        message = _decode_pairs(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        return True
    for pairs in (message, *(value for key, value in message if key == "params" and isinstance(value, _Pairs))):
        keys = [key for key, _ in pairs if key.casefold() in _KEYS]
        if len(keys) != len(_KEYS.intersection(keys)):
            return True
    method = dict(message).get("method") or ""
    return method not in _METHODS and method.strip().casefold() in _METHODS


class Gate:
    """Only a name that the server is known to have, and the condition allows, gets through.

    So a lenient server never sees another spelling of a hidden name, and hidden and unknown names get one answer.
    """

    def __init__(self, condition: Condition, tools: Iterable[str], unlisted_prefix: str | None = None) -> None:
        """`unlisted_prefix` marks the tools of a server that is never started, and so never lists them."""
        self._condition, self._prefix = condition, unlisted_prefix
        self._allowed = {name: condition.allows(name) for name in tools}

    def refusal(self, tool: str) -> Literal["hidden", "protocol_error"] | None:
        if self._allowed.get(tool):
            return None
        exists = tool in self._allowed or (self._prefix is not None and tool.startswith(self._prefix))
        return "hidden" if exists else "protocol_error"

    def filter(self, page: Packet) -> Packet:
        # The line's own text where it can be read, since the parsed message may be a mended view of it.
        tools = listed_tools(members(page[1]).get("result", ABSENT)) or listed_tools(page[0].result)
        self._allowed |= {name: self._condition.allows(name) for name in tools}
        line = replaced(page[1], [tool for name, tool in tools.items() if self._allowed[name]], "result", "tools")
        return parse(line), line
