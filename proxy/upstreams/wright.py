"""Wright's own contract, `wright-agent/v1`, as an MCP server.

The contract has no ids, so one request is sent at a time, and a process is never reused once its order is in doubt.
"""

import asyncio
from collections import deque
from dataclasses import dataclass

import msgspec
from msgspec import Raw

from proxy import messages
from proxy.log.records import Outcome
from proxy.messages import ABSENT, Id, Json, Packet, error_packet, packet
from proxy.upstreams import Sink, Site
from proxy.upstreams.catalog import Catalog
from proxy.upstreams.child import Child
from proxy.upstreams.local import LocalServer

TIMEOUT = 30.0  # seconds; under the 60 after which clients commonly give up themselves
CANCEL_WAIT = 2.0  # seconds for a cancelled call to finish, so that it doesn't hold up the next for the whole timeout


class _Params(msgspec.Struct):
    name: str
    arguments: dict[str, Raw] | None = None


class _Reply(msgspec.Struct):
    result: Raw = ABSENT
    error: Raw = ABSENT


@dataclass(slots=True)
class _Request:
    id: Id | None  # None once it is cancelled
    line: bytes
    extra: Json


_decode_params = msgspec.json.Decoder(_Params).decode
_decode_reply = msgspec.json.Decoder(_Reply).decode


class WrightServer(LocalServer):
    def __init__(self, catalog: Catalog, site: Site, sink: Sink) -> None:
        super().__init__(sink, {"name": catalog.backend.name, "version": catalog.backend.version}, catalog.tools)
        self._catalog, self._site, self._limit = catalog, site, site.timeout or TIMEOUT
        self._queue: deque[_Request] = deque()
        self._running: tuple[_Request, asyncio.TimerHandle] | None = None
        self._stopping: set[asyncio.Task[None]] = set()
        self._child: Child | None = None
        self._start()  # now, so that the first call isn't charged for it

    def call(self, id: Id, params: Raw, extra: Json) -> Packet | None:
        try:
            call = _decode_params(params)
        except (msgspec.ValidationError, RecursionError):
            return error_packet(id, messages.INVALID_PARAMS, "params.arguments must be an object")
        if not (operation := self._catalog.operations.get(call.name)):
            return messages.unknown_tool(id)
        # The tool decides the operation; an `op` among the arguments could reach a hidden one.
        request = {**(call.arguments or {}), "op": operation}
        self._queue.append(_Request(id, messages.encode(request) + b"\n", extra))
        self._send_next()
        return None

    def cancel(self, id: Id | None) -> None:
        self._queue = deque(request for request in self._queue if request.id != id)
        if id is not None and self._running and self._running[0].id == id and (request := self._take_running()):
            request.id = None
            self._time(request, min(self._limit, CANCEL_WAIT))

    def _time(self, request: _Request, seconds: float) -> None:
        timer = asyncio.get_running_loop().call_later(seconds, self._on_timeout, seconds)
        self._running = request, timer

    def _start(self) -> OSError | None:
        entry = self._site.entry or "."
        command = [*self._catalog.command, "serve", f"./{entry}" if entry.startswith("-") else entry]
        try:
            self._child = self._child or Child(command, self._site, self._on_lines, self._on_exit)
        except OSError as error:
            return error
        return None

    def _send_next(self) -> None:
        while self._queue and not self._running:
            request = self._queue.popleft()
            error = self._start()
            if self._child:
                self._time(request, self._limit)
                self._child.writer.write(request.line)
            elif request.id is not None:
                self._sink.fail([request.id], "upstream_lost", f"The tool's process can't be started: {error}.")

    def _take_running(self) -> _Request | None:
        running, self._running = self._running, None
        if running:
            running[1].cancel()
        return running[0] if running else None

    def _on_lines(self, lines: list[bytes]) -> None:
        for line in filter(bytes.strip, lines):
            if isinstance(line, messages.Oversize):
                return self._discard(
                    "protocol_error", f"gave an answer over the limit of {messages.MAX_MESSAGE >> 20} MiB"
                )
            try:
                reply = _decode_reply(line) if line.lstrip().startswith(b"{") else _Reply()
                refused = bytes(reply.error).startswith(b"{")  # a line of its own log may have an `error` too
                text = bytes(reply.error if refused else reply.result)
                messages.require_utf8(text)
            except (ValueError, RecursionError):
                if self._child and not self._child.reader.is_open:
                    return None  # it died in mid-line, and its exit says more
                return self._discard("protocol_error", "gave an answer that is not JSON in UTF-8")
            if not text:
                self._sink.note("Dropped a line from the backend that is no answer", messages.excerpt(line))
            elif not (request := self._take_running()):
                return self._discard("protocol_error", "gave an answer that nothing had asked for")
            elif request.id is not None:
                content = [{"type": "text", "text": messages.quoted(text)}]
                result = {"content": content, "isError": True} if refused else {"content": content}
                self._sink.from_upstream([packet(request.id, result=result | request.extra)[1]])
        return self._send_next()

    def _on_timeout(self, seconds: float) -> None:
        self._discard("timeout", f"gave no answer in {seconds:g} s")

    def _on_exit(self, how: str) -> None:
        self._discard("upstream_lost", how)

    def _discard(self, outcome: Outcome, what: str) -> None:
        """Give up on the process, and on the one call that it had."""
        if self._child:
            self._stopping.add(task := self._child.stop(grace=0))
            task.add_done_callback(self._stopping.discard)
            self._child = None
        request = self._take_running()
        ids = [request.id] if request and request.id is not None else []
        self._sink.fail(ids, outcome, f"The tool's process {what}. The next call starts a new one.")
        self._send_next()

    async def close(self) -> None:
        self._queue.clear()
        self._take_running()
        # It holds no state worth a polite end.
        await asyncio.gather(*self._stopping, *([self._child.stop(grace=0)] if self._child else []))
