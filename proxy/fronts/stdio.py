"""Serve one client on our standard input and output."""

import asyncio
import os
import time

from proxy.pipes import Reader, Writer
from proxy.processes import until
from proxy.relay import TICK, OpenRelay

DRAIN = 3.0  # seconds for open calls to be answered once the input has ended, as it does in a shell pipeline


class StdioFront:
    def __init__(self, open_relay: OpenRelay) -> None:
        self._ended = asyncio.Event()
        self._writer = Writer(1, self._ended.set, lambda held: self._relay.upstream.hold(held))
        self._relay = open_relay(self._writer.send)
        self._reader = Reader(0, self._relay.from_client, self._ended.set)

    async def run(self) -> None:
        """Return when the client has gone."""
        deadline = float("inf")
        while time.monotonic() < deadline:
            if self._ended.is_set():
                deadline = min(deadline, time.monotonic() + DRAIN)
                if await until(lambda: not self._relay.is_waiting and not self._writer.backlog, TICK):
                    return
            else:
                await asyncio.wait([ended := asyncio.create_task(self._ended.wait())], timeout=TICK)
                ended.cancel()
            self._relay.expire(time.monotonic())

    async def close(self) -> None:
        self._reader.close()
        await self._relay.close()
        self._writer.close()
        for fd in (0, 1):
            os.set_blocking(fd, True)  # a terminal is shared with the shell
