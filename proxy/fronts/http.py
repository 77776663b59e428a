"""Serve Streamable HTTP on loopback, with a relay and an upstream for each client."""

import asyncio
import itertools
import os
import re
import socket
import time

from proxy import headers, messages
from proxy.errors import CannotMeasure
from proxy.fronts.sessions import ENDED, Session, StatelessSession
from proxy.fronts.wire import Connection, Exchange
from proxy.log.writer import CallLog
from proxy.messages import HANDSHAKE_VERSIONS, META, Id, Malformed, Message, error_packet
from proxy.relay import TICK, OpenRelay

MAX_SESSIONS = 32  # each holds a process, and most clients never say that they have left
KEEP_ALIVE = 15  # seconds between comments on a quiet stream
_LOOPBACK = r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?"
_is_our_host = re.compile(_LOOPBACK, re.I).fullmatch
_is_our_origin = re.compile(f"https?://{_LOOPBACK}", re.I).fullmatch


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=512)
    except OSError as error:
        raise CannotMeasure(f"Can't listen on port {port}: {os.strerror(error.errno or 0)}. Choose another.") from None


def url_of(listener: socket.socket) -> str:
    return f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"


class _Rejected(Exception):
    def __init__(self, status: int, reason: str, code: int = messages.INVALID_REQUEST, id: object = None) -> None:
        self.status, self.reason = status, reason
        self.body = error_packet(id if isinstance(id, Id) else None, code, reason)[1]


class HttpFront:
    def __init__(self, listener: socket.socket, log: CallLog, open_relay: OpenRelay) -> None:
        self._listener, self._log, self._open_relay = listener, log, open_relay
        self._sessions: dict[str | bytes, Session] = {}  # by session id, or by what a stateless client calls itself
        self._connections: set[Connection] = set()
        self._closing: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        server = await loop.create_server(lambda: Connection(self._handle, self._connections), sock=self._listener)
        try:
            for tick in itertools.count(1):
                await asyncio.sleep(TICK)
                for session in list(self._sessions.values()):
                    session.relay.expire(time.monotonic())
                    for exchange in session.exchanges if tick * TICK % KEEP_ALIVE == 0 else ():
                        exchange.stream()
        finally:
            server.close()

    async def close(self) -> None:
        for key in list(self._sessions):
            self._end(key)
        await asyncio.gather(*self._closing)
        for connection in list(self._connections):
            connection.transport.close()
        self._listener.close()

    def _handle(self, exchange: Exchange) -> None:
        try:
            self._route(exchange)
        except _Rejected as rejection:
            if exchange.method == b"POST":
                self._log.note(f"Refused a request over HTTP: {rejection.reason}", messages.excerpt(exchange.body))
                self._log.flush()
            exchange.respond(rejection.status, rejection.body)

    def _route(self, exchange: Exchange) -> None:
        given = exchange.headers
        # A web page can make a browser call loopback, under its own name or from its own origin.
        if not _is_our_host(given.get("host", "")):
            raise _Rejected(421, "the Host header must be 127.0.0.1 or localhost")
        if "origin" in given and not _is_our_origin(given["origin"]):
            raise _Rejected(403, "this Origin is not allowed")
        if exchange.path.partition(b"?")[0].rstrip(b"/") != b"/mcp":
            raise _Rejected(404, "the endpoint is /mcp")
        key = given.get(headers.SESSION)
        if exchange.method == b"POST":
            self._post(exchange, key)
        elif key is None or exchange.method not in (b"GET", b"DELETE"):
            exchange.reply_headers = b"allow: POST\r\n"
            exchange.respond(405)
        elif key not in self._sessions:
            exchange.respond(404, ENDED)
        elif exchange.method == b"GET":
            self._sessions[key].listen(exchange)
        else:
            self._end(key)
            exchange.respond(200)

    def _post(self, exchange: Exchange, key: str | None) -> None:
        if not exchange.headers.get("content-type", "").lower().startswith("application/json"):
            raise _Rejected(415, "the Content-Type must be application/json")
        line = messages.one_line(exchange.body)
        try:
            message = messages.parse(line)
        except Malformed as fault:
            if key in self._sessions:
                self._sessions[key].relay.unreadable_reply(fault)
            status = 413 if isinstance(line, messages.Oversize) else 400
            raise _Rejected(status, fault.reason, fault.code, None if fault.is_answer else fault.id) from None
        version = exchange.headers.get(headers.VERSION, HANDSHAKE_VERSIONS[0])
        if version not in HANDSHAKE_VERSIONS or (key is None and messages.stateless_version(message.params)):
            session = self._stateless(exchange, message)
        elif key is not None:
            if not (found := self._live(key)):
                raise _Rejected(404, "no such session; initialize again", id=message.id)
            session = found
        elif message.method == "initialize":
            session = self._begin(key := os.urandom(16).hex(), Session)
            exchange.reply_headers = f"{headers.SESSION}: {key}\r\n".encode()
        else:
            raise _Rejected(400, "the Mcp-Session-Id header is missing; initialize first", id=message.id)
        session.post(exchange, message, line)

    def _stateless(self, exchange: Exchange, message: Message) -> Session:
        is_request = message.method and isinstance(message.id, Id)
        if is_request and (fault := messages.envelope_fault(message.params)):
            raise _Rejected(400, fault, messages.INVALID_PARAMS, message.id)
        key = messages.encode(messages.member(message.params, "_meta", META + "clientInfo"))
        session = self._live(key)
        if is_request and (
            fault := headers.mismatch(message, exchange.headers, session.relay.tools if session else {})
        ):
            raise _Rejected(400, fault, messages.HEADER_MISMATCH, message.id)
        if message.method == "initialize":  # it would bind the server that these clients share to the other era
            raise _Rejected(404, "Method not found", messages.NO_METHOD, message.id)
        return session or self._begin(key, StatelessSession)

    def _live(self, key: str | bytes) -> Session | None:
        """A session whose server is gone is over, which makes its client start another."""
        session = self._sessions.get(key)
        if session and session.relay.lost_because:
            self._end(key)
            return None
        return session

    def _begin(self, key: str | bytes, kind: type[Session]) -> Session:
        if len(self._sessions) >= MAX_SESSIONS:
            idle = [(bool(s.exchanges), s.used_at, k) for k, s in self._sessions.items() if not s.relay.is_waiting]
            if not idle:
                raise _Rejected(503, f"all {MAX_SESSIONS} sessions are busy; try again")
            self._end(min(idle, key=lambda entry: entry[:2])[2])
        try:
            session = self._sessions[key] = kind(self._open_relay)
        except CannotMeasure as error:
            raise _Rejected(502, str(error), messages.INTERNAL_ERROR) from None
        return session

    def _end(self, key: str | bytes) -> None:
        self._closing.add(task := asyncio.create_task(self._sessions.pop(key).close()))
        task.add_done_callback(self._closing.discard)
