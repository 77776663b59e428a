"""List all of an MCP server's tools before serving, so that a condition's patterns can be checked against them."""

import asyncio
import itertools
from collections.abc import Iterable
from contextlib import suppress

from proxy import VERSION
from proxy.errors import CannotMeasure
from proxy.hiding import listed_tools
from proxy.log.masking import Masker
from proxy.log.records import Outcome
from proxy.messages import (
    HANDSHAKE_VERSIONS,
    META,
    STATELESS_VERSION,
    Id,
    Json,
    Malformed,
    Message,
    member,
    packet,
    parse,
)
from proxy.upstreams import Connect

WAIT = 60.0  # seconds; a launcher may have to download the server first
_CLIENT = {"name": "bench-proxy", "version": VERSION}
# Some servers offer a tool only to clients that can do these.
_CAPABILITIES: Json = {"sampling": {}, "elicitation": {"form": {}, "url": {}}, "roots": {}}
_ENVELOPE = {"protocolVersion": STATELESS_VERSION, "clientCapabilities": _CAPABILITIES, "clientInfo": _CLIENT}


class _Survey:
    def __init__(self, connect: Connect) -> None:
        self._ids = itertools.count(1)
        self._inbox: asyncio.Queue[Message | str] = asyncio.Queue()
        self.upstream = connect(self)

    def from_upstream(self, lines: list[bytes]) -> None:
        for line in lines:
            with suppress(Malformed):  # the session proper reports noise
                self._inbox.put_nowait(parse(line))

    def fail(self, ids: Iterable[Id], outcome: Outcome, reason: str) -> None:
        for id in ids:
            self._inbox.put_nowait(packet(id, error={"message": reason})[0])

    def lost(self, reason: str) -> None:
        self._inbox.put_nowait(reason)

    def note(self, message: str, excerpt: str = "") -> None:
        pass

    async def ask(self, method: str, params: Json) -> Message:
        self.upstream.send([packet(id := next(self._ids), method, params=params)])
        while not isinstance(message := await self._inbox.get(), str):
            if message.method and isinstance(message.id, Id):
                self.upstream.send([packet(message.id, result={"roots": []} if message.method == "roots/list" else {})])
            elif not message.method and message.id == id:
                return message
        raise ConnectionError(message)

    async def tools(self) -> dict[str, str]:
        offer = {"protocolVersion": HANDSHAKE_VERSIONS[-1], "capabilities": _CAPABILITIES, "clientInfo": _CLIENT}
        params: Json = {}
        if (await self.ask("initialize", offer)).error:
            params["_meta"] = {META + key: value for key, value in _ENVELOPE.items()}
        else:
            self.upstream.send([packet(method="notifications/initialized")])
        tools: dict[str, str] = {}
        while not (page := await self.ask("tools/list", params)).error:
            tools |= {name: str(member(t, "description") or "") for name, t in listed_tools(page.result).items()}
            if (cursor := member(page.result, "nextCursor")) is None:
                return tools
            params["cursor"] = cursor
        raise ConnectionError(member(page.error, "message"))


async def survey(connect: Connect, masker: Masker) -> dict[str, str]:
    """Each tool's description, by its name."""
    session = _Survey(connect)
    try:
        return await asyncio.wait_for(session.tools(), WAIT)
    except (ConnectionError, TimeoutError) as error:
        cause = masker.text(str(error)).rstrip(".") or f"no answer in {WAIT:g} s"
        raise CannotMeasure(f"Can't list the server's tools: {cause}. Check that it works without the proxy.") from None
    finally:
        await session.upstream.close()
