"""Call a backend's tools ourselves, through the same relay as an agent."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from proxy import VERSION
from proxy.hosting import hosted
from proxy.messages import HANDSHAKE_VERSIONS, NO_METHOD, Id, Json, Message, Packet, error_packet, packet
from proxy.relay import TICK, OpenRelay
from proxy.subject import Subject
from proxy.upstreams import Site


class Probe:
    def __init__(self, open_relay: OpenRelay) -> None:
        self._ids = itertools.count(1)
        self._inbox: asyncio.Queue[Message] = asyncio.Queue()
        self.relay = open_relay(self._deliver)

    def _deliver(self, packets: list[Packet]) -> None:
        for message, _ in packets:
            self._inbox.put_nowait(message)

    async def ask(self, method: str, params: Json) -> Message:
        self.relay.accept([packet(id := next(self._ids), method, params=params)])
        while True:
            with suppress(TimeoutError):
                message = await asyncio.wait_for(self._inbox.get(), TICK)
                if message.method and isinstance(message.id, Id):
                    self.relay.accept([error_packet(message.id, NO_METHOD, "Method not found")])
                elif message.id == id:
                    return message
            self.relay.expire(time.monotonic())

    async def call(self, tool: str, arguments: object) -> Message:
        return await self.ask("tools/call", {"name": tool, "arguments": arguments})


@asynccontextmanager
async def probing(subject: Subject, site: Site) -> AsyncIterator[Probe]:
    """`site.cwd` must be in a scratch folder, where the probe's own log goes."""
    with hosted(subject, site, site.cwd.with_name("probe.jsonl"), quiet=True) as (_, open_relay):
        probe = Probe(open_relay)
        try:
            client = {"name": "bench-proxy", "version": VERSION}
            await probe.ask(
                "initialize", {"protocolVersion": HANDSHAKE_VERSIONS[-1], "capabilities": {}, "clientInfo": client}
            )
            probe.relay.accept([packet(method="notifications/initialized")])
            yield probe
        finally:
            await probe.relay.close()
