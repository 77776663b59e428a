"""HTTP/1.1 connections on llhttp, by callback like the rest of the relay. An ASGI server would double our latency."""

import asyncio
from collections import deque
from collections.abc import Callable
from http import HTTPStatus
from typing import cast

import httptools

from proxy.messages import MAX_MESSAGE, Oversize

MAX_HEAD = 1 << 20
MAX_PIPELINED = 64
_STATUS = {status.value: f"HTTP/1.1 {status.value} {status.phrase}\r\n".encode() for status in HTTPStatus}
_EVENTS = b"content-type: text/event-stream\r\ncache-control: no-cache\r\nx-accel-buffering: no\r\n"


class Exchange:
    """One request, answered with one body or with a stream of events."""

    def __init__(self, connection: "Connection") -> None:
        self._connection = connection
        self._streaming = False
        self.method = self.path = self.body = b""
        self.headers: dict[str, str] = {}
        self.keep_alive = self.is_open = True
        self.reply_headers = b""
        self.on_disconnect: Callable[[], object] | None = None
        self.on_pressure: Callable[[bool], None] | None = None

    def respond(self, status: int, body: bytes = b"") -> None:
        """Send the last message. On a stream it is one more event, since the status has gone out."""
        if self._streaming:
            self._finish((_chunk(b"event: message\ndata: %b\n\n" % body) if body else b"") + b"0\r\n\r\n")
        else:
            kind = b"content-type: application/json\r\n" if body else b""
            self._finish(
                b"%b%b%bcontent-length: %d\r\n\r\n%b" % (_STATUS[status], self.reply_headers, kind, len(body), body)
            )

    def stream(self, message: bytes | None = None) -> None:
        """Send an event or, with none, a comment that keeps the line open."""
        head = (
            b""
            if self._streaming
            else b"%b%b%btransfer-encoding: chunked\r\n\r\n" % (_STATUS[200], self.reply_headers, _EVENTS)
        )
        self._streaming = True
        if self.is_open:
            self._connection.transport.write(
                head + _chunk(b"event: message\ndata: %b\n\n" % message if message else b":\n\n")
            )

    def _finish(self, data: bytes) -> None:
        if self.is_open:
            self.is_open = False
            self._connection.transport.write(data)
            self._connection.finished(self)


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, handle: Callable[[Exchange], None], everyone: set["Connection"]) -> None:
        self._handle, self._everyone = handle, everyone
        self._parser = httptools.HttpRequestParser(self)
        self._queue: deque[Exchange] = deque()
        self._release: Callable[[bool], None] | None = None
        self.on_message_begin()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(8 << 20)
        self._everyone.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._everyone.discard(self)
        self.resume_writing()
        for exchange in self._queue:
            exchange.is_open = False
            if exchange.on_disconnect:
                exchange.on_disconnect()
        self._queue.clear()

    def pause_writing(self) -> None:
        if self._queue and (hold := self._queue[0].on_pressure):
            self._release = hold
            hold(True)

    def resume_writing(self) -> None:
        release, self._release = self._release, None
        if release:
            release(False)

    def data_received(self, data: bytes) -> None:
        was_idle = not self._queue
        try:
            self._parser.feed_data(data)
            self._head += len(data) * (self._head >= 0)
            sane = self._head <= MAX_HEAD and len(self._queue) <= MAX_PIPELINED
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            sane = False
        if not sane:
            self.transport.write(_STATUS[400] + b"content-length: 0\r\nconnection: close\r\n\r\n")
            self.transport.close()
        elif was_idle:
            self._handle_next()

    def _handle_next(self) -> None:
        if self._queue:
            self._handle(self._queue[0])

    def finished(self, exchange: Exchange) -> None:
        self._queue.popleft()
        if not exchange.keep_alive:
            self.transport.close()
        elif self._queue:
            asyncio.get_running_loop().call_soon(self._handle_next)

    # The parser's callbacks.

    def on_message_begin(self) -> None:
        self._reading = Exchange(self)
        self._parts: list[bytes] = []
        self._head = self._size = 0  # bytes so far; the head's count is -1 once it is complete

    def on_url(self, part: bytes) -> None:
        self._reading.path += part

    def on_header(self, name: bytes, value: bytes) -> None:
        headers, key, text = self._reading.headers, name.decode("latin-1").lower(), value.decode("latin-1").strip()
        headers[key] = f"{headers[key]}, {text}" if key in headers else text

    def on_headers_complete(self) -> None:
        self._head = -1
        if self._reading.headers.get("expect") and not self._queue:
            self.transport.write(_STATUS[100] + b"\r\n")

    def on_body(self, part: bytes) -> None:
        self._size += len(part)
        self._parts.append(part)
        if self._size > MAX_MESSAGE:
            self._parts = [self._parts[0][:500], part[-500:]]

    def on_message_complete(self) -> None:
        exchange, body, self._parts = self._reading, b"".join(self._parts), []
        exchange.method, exchange.keep_alive = self._parser.get_method(), self._parser.should_keep_alive()
        exchange.body = body if self._size <= MAX_MESSAGE else Oversize(body)
        self._queue.append(exchange)
