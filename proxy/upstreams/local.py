"""The MCP server that we are ourselves, in both eras. With no tools, it is all that a baseline sees."""

from collections.abc import Sequence

from msgspec import Raw

from proxy import messages
from proxy.messages import HANDSHAKE_VERSIONS, META, STATELESS_VERSION, Id, Json, Packet, error_packet, packet
from proxy.upstreams import Sink

NEUTRAL = {"name": "tools", "version": "1"}
_CAPABILITIES: Json = {"capabilities": {"tools": {}}}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}


class LocalServer:
    timeout: float | None = None
    answers_late = False

    def __init__(self, sink: Sink, identity: dict[str, str] = NEUTRAL, tools: Sequence[Json] = ()) -> None:
        self._sink, self._identity, self._tools = sink, identity, tools

    def send(self, packets: list[Packet]) -> None:
        for message, _ in packets:
            if message.method == messages.CANCELLED:
                self.cancel(messages.scalar(message.params, "requestId"))
            elif message.method and isinstance(message.id, Id):
                if answer := self._answer(message.id, message.method, message.params):
                    self._sink.from_upstream([answer[1]])

    def _answer(self, id: Id, method: str, params: Raw) -> Packet | None:
        version = messages.stateless_version(params)
        extra: Json = {}
        if version is not None or method == "server/discover":
            if fault := messages.envelope_fault(params):
                return error_packet(id, messages.INVALID_PARAMS, fault)
            if version != STATELESS_VERSION:
                data = {"supported": [STATELESS_VERSION], "requested": version}
                return error_packet(id, messages.UNSUPPORTED_VERSION, "Unsupported protocol version", data=data)
            extra = {"resultType": "complete", "_meta": {META + "serverInfo": self._identity}}
        match method, bool(extra):
            case "tools/call", _:
                return self.call(id, params, extra)
            case "tools/list", stateless:
                return packet(id, result={"tools": self._tools} | extra | (_UNCACHED if stateless else {}))
            case "server/discover", True:
                return packet(id, result={"supportedVersions": [STATELESS_VERSION]} | _CAPABILITIES | extra | _UNCACHED)
            case "initialize", False:
                asked = messages.member(params, "protocolVersion")
                agreed = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
                return packet(id, result={"protocolVersion": agreed, "serverInfo": self._identity} | _CAPABILITIES)
            case "ping", False:
                return packet(id, result={})
        return error_packet(id, messages.NO_METHOD, "Method not found")

    def call(self, id: Id, params: Raw, extra: Json) -> Packet | None:
        """The answer, unless it comes later. `extra` is what the client's era wants in a result."""
        return messages.unknown_tool(id)

    def cancel(self, id: Id | None) -> None:
        """Without tools, nothing is ever under way."""

    def hold(self, held: bool) -> None:
        """It says nothing unasked, so there is nothing to hold back."""

    async def close(self) -> None:
        pass
