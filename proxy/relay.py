"""One client's conversation with its upstream: what passes, what is refused, and what is recorded.

The rules live here and do no I/O of their own, so every front and every upstream gets the same ones:
- Each request has one outcome. An answer that comes after it is dropped.
- Nothing leaves before the records that describe it are in the log.
"""

import time
from collections.abc import Callable, Iterable
from hashlib import sha256

import msgspec
from msgspec import UNSET, Raw

from proxy import messages
from proxy.hiding import Gate, is_ambiguous, listed_tools
from proxy.log.records import Answer, Call, Outcome, Peer, Role, Tools
from proxy.log.writer import CallLog
from proxy.messages import CANCELLED, META, Id, Malformed, Message, Packet, error_packet, excerpt, member, parse
from proxy.upstreams import Connect

TICK = 0.25  # seconds between a front's calls of `expire`
GRACE = 1.0  # seconds for a readable answer to follow an unreadable line that seemed to be one
MAX_REMEMBERED = 10_000  # given-up requests whose answers may still come
_OPEN_ENDED = ("subscriptions/listen", "tasks/result")
_NO_ARGUMENTS, _NULL = Raw(b"{}"), Raw(b"null")


class _CallParams(msgspec.Struct, gc=False):
    name: str
    arguments: Raw = _NO_ARGUMENTS


class _CallResult(msgspec.Struct, gc=False, rename="camel"):
    is_error: bool | None = None
    result_type: str | None = None
    task: Raw = messages.ABSENT


class _Pending(msgspec.Struct, gc=False):
    method: str
    started: float
    call: Call | None = None
    spoilt: tuple[float, str] | None = None  # when an unreadable answer came, and what was wrong with it


_decode_params = msgspec.json.Decoder(_CallParams).decode
_decode_result = msgspec.json.Decoder(_CallResult).decode


def _outcome(answer: Message) -> Outcome:
    if answer.error and answer.error != _NULL:  # some servers write both members
        return "protocol_error"
    try:
        result = _decode_result(answer.result)
    except (msgspec.ValidationError, RecursionError):
        return "protocol_error"
    if result.is_error:
        return "tool_error"
    if result.result_type == "input_required":
        return "input_required"
    return "task" if result.result_type == "task" or (result.task and member(result.task, "taskId")) else "ok"


class Relay:
    def __init__(
        self, log: CallLog, gate: Gate | None, connect: Connect, deliver: Callable[[list[Packet]], None]
    ) -> None:
        self._log, self._gate, self._deliver = log, gate, deliver
        self._client = next(log.clients)
        self._pending: dict[Id, _Pending] = {}
        self._given_up: dict[Id, None] = {}
        self._asked: set[object] = set()  # the server's own requests that the client has yet to answer
        self._progress_at = 0.0
        self._introduced = False
        self._pages: set[str] = set()
        self._up: list[Packet] = []
        self._down: list[Packet] = []
        self.tools: dict[str, Raw] = {}
        self.lost_because: str | None = None
        self.upstream = connect(self)

    @property
    def is_waiting(self) -> bool:
        return any(pending.method not in _OPEN_ENDED for pending in self._pending.values())

    def id_is_taken(self, id: Id) -> bool:
        return id in self._pending or id in self._given_up

    def from_client(self, lines: list[bytes]) -> None:
        packets = []
        for line in lines:
            try:
                packets.append((parse(line), line))
            except Malformed as fault:
                if line.strip():
                    self._refuse(None if fault.is_answer else fault.id, fault.code, fault.reason, fault.excerpt)
                    self.unreadable_reply(fault)
        self.accept(packets)

    def unreadable_reply(self, fault: Malformed) -> None:
        """The server mustn't wait for ever for a reply that the client did send."""
        if fault.is_answer and fault.id in self._asked:
            reason = f"The client's answer can't be passed on: {fault.reason}."
            self.accept([error_packet(fault.id, messages.INTERNAL_ERROR, reason)])

    def accept(self, packets: list[Packet]) -> None:
        """Take a client's messages. Those that arrive together share a clock reading, a snapshot and a write."""
        now, wall = time.monotonic(), time.time()
        snapshot = self._log.snapshot()
        for packet in packets:
            message, line = packet
            id, method = message.id, message.method
            if self._gate and is_ambiguous(line):
                id = id if method and isinstance(id, Id) else None
                self._refuse(id, messages.INVALID_REQUEST, "a key or the method is repeated or misspelt", excerpt(line))
            elif method is None:
                self._asked.discard(id)
                self._progress_at = now
                self._up.append(packet)
            elif id is UNSET or id is None:
                self._notification(packet, now)
            elif id in self._pending or id in self._given_up:
                # An error under a pending id would pass for the answer to the first request.
                self._refuse(
                    None if id in self._pending else id, messages.INVALID_REQUEST, "the id is in use", excerpt(line)
                )
            else:
                if method == "initialize" or not self._introduced:
                    self._introduce_client(message)
                self._pending[id] = pending = _Pending(method, now)
                if refusal := self._screen(id, message, pending, wall, snapshot):
                    self._finish(id, *refusal, now)
                else:
                    self._up.append(packet)
        self._flush()

    def _screen(
        self, id: Id, request: Message, pending: _Pending, wall: float, snapshot: int | None
    ) -> tuple[Outcome, Packet] | None:
        """Record a call's arrival, and give the answer to a request that is not to go on."""
        log = self._log
        if request.method == "tools/call":
            try:
                params, usable = _decode_params(request.params), True
            except (msgspec.DecodeError, RecursionError):
                params, usable = _CallParams("", request.params or _NO_ARGUMENTS), False
            pending.call = Call(
                log.session, wall, self._client, next(log.calls), params.name, params.arguments, snapshot
            )
            log.add(pending.call)
            if not usable:
                return "protocol_error", error_packet(id, messages.INVALID_PARAMS, "params.name must be a tool's name")
            if self._gate and (outcome := self._gate.refusal(params.name)):
                return outcome, messages.unknown_tool(id)
        elif bytes(request.params)[:1] not in (b"", b"{", b"n"):
            self.note("Refused a request whose params are not an object", pending.method)
            return "protocol_error", error_packet(id, messages.INVALID_PARAMS, "params must be an object")
        if self.lost_because:
            return "upstream_lost", error_packet(id, messages.INTERNAL_ERROR, self.lost_because)
        return None

    def _notification(self, packet: Packet, now: float) -> None:
        message, line = packet
        if message.method == "tools/call":
            # Some servers would run it, and nobody would learn the outcome.
            return self._refuse(None, messages.INVALID_REQUEST, "tools/call needs an id", excerpt(line))
        if message.method == CANCELLED and (id := messages.scalar(message.params, "requestId")) is not None:
            self._give_up(id, "cancelled", None, now)
        return self._up.append(packet)

    def _refuse(self, id: Id | None, code: int, reason: str, text: str) -> None:
        self._log.note(f"Refused a message from the client: {reason}", text, self._client)
        self._down.append(error_packet(None if id in self._pending else id, code, reason))

    def from_upstream(self, lines: list[bytes]) -> None:
        now = time.monotonic()
        for line in lines:
            try:
                message = parse(line)
            except Malformed as fault:
                if line.strip():
                    self._unreadable(fault, isinstance(line, messages.Oversize), now)
                continue
            id, packet = message.id, (message, line)
            if message.method:
                self._server_message(packet, now)
            elif id is None or id is UNSET:
                self._log.note("The server sent an answer without an id", excerpt(line), self._client)
                self._down += [packet] if message.error else []
            elif pending := self._pending.get(id):
                if pending.call:
                    self._finish(id, _outcome(message), packet, now)
                else:
                    self._finish(id, "ok", self._shown(pending.method, packet), now)
            elif self._given_up.pop(id, UNSET) is UNSET:
                self._log.note("Dropped an answer to no open request", excerpt(line), self._client)
        self._flush()

    def _server_message(self, packet: Packet, now: float) -> None:
        message = packet[0]
        if message.id is not UNSET:
            self._asked.add(message.id)
        elif message.method == CANCELLED:
            self._asked.discard(messages.scalar(message.params, "requestId"))
        elif message.method == "notifications/progress":
            self._progress_at = now
        self._down.append(packet)

    def _unreadable(self, fault: Malformed, oversize: bool, now: float) -> None:
        self._log.note(f"Dropped a line from the server: {fault.reason}", fault.excerpt, self._client)
        names_protocol = '"jsonrpc"' in fault.excerpt  # a line of the server's own log can have an `id` too
        if fault.is_request:
            self._up += [error_packet(fault.id, fault.code, fault.reason)] * (names_protocol and fault.id is not None)
        elif fault.is_answer or names_protocol:
            for id, pending in self._pending.items():
                if id == fault.id or (oversize and fault.id is None and pending.method not in _OPEN_ENDED):
                    pending.spoilt = now, f"The server's answer can't be passed on: {fault.reason}."

    def _shown(self, method: str, answer: Packet) -> Packet:
        """What the client sees of an answer to anything but a call."""
        result = answer[0].result
        if result and method == "tools/list":
            answer = self._gate.filter(answer) if self._gate else answer
            tools = listed_tools(answer[0].result)
            self.tools |= {name: tool.copy() for name, tool in tools.items()}
            if (digest := sha256(messages.encode(tools)).hexdigest()) not in self._pages:
                self._pages.add(digest)
                self._log.add(Tools(self._log.session, time.time(), self._client, list(tools), digest))
        elif result and method in ("initialize", "server/discover"):
            info = member(result, "serverInfo") or member(result, "_meta", META + "serverInfo")
            self._introduce("server", info, member(result, "protocolVersion") or messages.STATELESS_VERSION)
        return answer

    def _introduce_client(self, request: Message) -> None:
        self._introduced, params = True, request.params
        info = member(params, "clientInfo") or member(params, "_meta", META + "clientInfo")
        self._introduce("client", info, messages.stateless_version(params) or member(params, "protocolVersion"))

    def _introduce(self, role: Role, info: object, protocol: object) -> None:
        name, version = (str(info.get(key, "")) if isinstance(info, dict) else "" for key in ("name", "version"))
        self._log.add(Peer(self._log.session, time.time(), self._client, role, name, version, str(protocol or "")))

    def fail(self, ids: Iterable[Id], outcome: Outcome, reason: str) -> None:
        for id in filter(self._pending.__contains__, ids):
            self._finish(id, outcome, error_packet(id, messages.INTERNAL_ERROR, reason), time.monotonic())
        self._log.note(reason, client=self._client, backend_lost=outcome == "upstream_lost")
        self._flush()

    def lost(self, reason: str) -> None:
        self.lost_because = reason
        self.fail(list(self._pending), "upstream_lost", reason)

    def note(self, message: str, excerpt: str = "") -> None:
        self._log.note(message, excerpt, self._client)
        self._flush()

    def expire(self, now: float) -> None:
        """Give up on what has waited too long. A server that reports progress or awaits the client isn't hung."""
        limit = self.upstream.timeout
        for id, pending in list(self._pending.items()):
            if pending.spoilt and now - pending.spoilt[0] >= GRACE:
                self._give_up(id, "protocol_error", pending.spoilt[1], now)
            elif limit and now - max(pending.started, self._progress_at) > limit:
                if not self._asked and pending.method not in _OPEN_ENDED:
                    self._log.note(f"The server gave no answer to {pending.method} in {limit:g} s", client=self._client)
                    self._give_up(id, "timeout", f"The server gave no answer in {limit:g} s.", now)
                    if pending.method != "initialize":
                        self._up.append(
                            messages.packet(method=CANCELLED, params={"requestId": id, "reason": "timeout"})
                        )
        self._flush()

    def _give_up(self, id: Id, outcome: Outcome, reason: str | None, now: float) -> None:
        if id not in self._pending:
            return
        self._finish(id, outcome, error_packet(id, messages.INTERNAL_ERROR, reason) if reason else None, now)
        if self.upstream.answers_late:
            self._given_up[id] = None
            if len(self._given_up) > MAX_REMEMBERED:
                del self._given_up[next(iter(self._given_up))]

    def _finish(self, id: Id, outcome: Outcome, answer: Packet | None, now: float) -> None:
        pending = self._pending.pop(id)
        if call := pending.call:
            seconds = now - pending.started
            record = Answer(
                call.session, call.time + seconds, call.client, call.call, call.tool, call.arguments, call.snapshot,
                outcome, int(seconds * 1e6) / 1e3, 0,
            )  # fmt: skip
            if answer:
                record.size, record.result, record.error = len(answer[1]), answer[0].result, answer[0].error
            self._log.add_answer(record)
        if answer:
            self._down.append(answer)

    def _flush(self) -> None:
        up, down = self._up, self._down
        self._up, self._down = [], []
        if self._log.flush():
            if down:
                self._deliver(down)
            if up and not self.lost_because:
                self.upstream.send(up)

    async def close(self) -> None:
        for id in list(self._pending):
            self._give_up(id, "unanswered", None, time.monotonic())
        self._flush()
        await self.upstream.close()


OpenRelay = Callable[[Callable[[list[Packet]], None]], Relay]  # given where the client's messages go
