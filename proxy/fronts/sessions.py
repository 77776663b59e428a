"""Match what a relay delivers to the HTTP exchanges that wait for it."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from proxy import headers, messages
from proxy.fronts.wire import Exchange
from proxy.messages import CANCELLED, META, Id, Message, Packet, replaced, scalar
from proxy.relay import OpenRelay

MAX_UNHEARD = 1000  # messages kept for a client that has no stream open
_STATUS = {messages.NO_METHOD: 404} | dict.fromkeys(
    (
        messages.PARSE_ERROR,
        messages.INVALID_REQUEST,
        messages.INVALID_PARAMS,
        messages.HEADER_MISMATCH,
        messages.MISSING_CAPABILITY,
        messages.UNSUPPORTED_VERSION,
    ),
    400,
)
ENDED = messages.error_packet(None, messages.INVALID_REQUEST, "No such session; initialize again")[1]
_SUBSCRIPTION = ("_meta", META + "subscriptionId")


@dataclass(slots=True)
class _Waiter:
    exchange: Exchange
    request: Message
    token: Id | None
    own: dict[str, Id]  # the client's `id` and `token`, where they had to be replaced


class Session:
    """One relay, and so one upstream, for a client of the handshake era."""

    def __init__(self, open_relay: OpenRelay) -> None:
        self._waiters: dict[Id, _Waiter] = {}
        self._listener: Exchange | None = None
        self._unheard: deque[bytes] = deque(maxlen=MAX_UNHEARD)
        self._posting: Exchange | None = None
        self.used_at = time.monotonic()
        self.relay = open_relay(self._deliver)

    @property
    def exchanges(self) -> list[Exchange]:
        return [e for e in (*(w.exchange for w in self._waiters.values()), self._listener) if e and e.is_open]

    def listen(self, exchange: Exchange) -> None:
        if self._listener:
            self._listener.respond(200)
        self._listener = exchange
        exchange.stream()
        self._catch_up(exchange)

    def _catch_up(self, exchange: Exchange) -> None:
        exchange.on_pressure = self.relay.upstream.hold
        while self._unheard:
            exchange.stream(self._unheard.popleft())

    def post(self, exchange: Exchange, message: Message, line: bytes) -> None:
        self._post(exchange, message, line, {})

    def _post(self, exchange: Exchange, message: Message, line: bytes, own: dict[str, Id]) -> None:
        self.used_at = time.monotonic()
        id = message.id if message.method and isinstance(message.id, Id) else None
        if id is not None and id not in self._waiters:
            token = scalar(message.params, "_meta", "progressToken") if b"progressToken" in line else None
            self._waiters[id] = _Waiter(exchange, message, token, own)
            self._catch_up(exchange)
        elif message.method == CANCELLED and (cancelled := scalar(message.params, "requestId")) in self._waiters:
            assert cancelled is not None
            waiting = self._waiters.pop(cancelled).exchange
            waiting.stream()
            waiting.respond(200)
        self._posting = exchange
        self.relay.accept([(message, line)])
        self._posting = None
        if id is None:
            exchange.respond(202)

    def _deliver(self, packets: list[Packet]) -> None:
        for message, line in packets:
            if message.method:
                self._pass_on(message, line)
            elif isinstance(message.id, Id) and (waiter := self._waiters.pop(message.id, None)):
                self._answer(waiter, message, line)
            elif self._posting:  # the relay's refusal of what is being posted
                self._posting.respond(400, line)

    def _answer(self, waiter: _Waiter, answer: Message, line: bytes) -> None:
        if waiter.exchange.headers.get("accept", "").startswith("text/event-stream"):  # the client's first choice
            waiter.exchange.stream()
        waiter.exchange.respond(200, line)

    def _with_token(self, message: Message) -> _Waiter | None:
        token = scalar(message.params, "progressToken") if message.method == "notifications/progress" else None
        return next((w for w in self._waiters.values() if w.token == token), None) if token is not None else None

    def _pass_on(self, message: Message, line: bytes) -> None:
        """Nothing but progress names its request, so logs and the server's requests go with the latest."""
        streams = self.exchanges[::-1]  # the listener, then the requests from the latest
        if waiter := self._with_token(message):
            streams = [waiter.exchange]
        elif isinstance(message.id, Id) or message.method == "notifications/message":
            streams.sort(key=lambda exchange: exchange is self._listener)
        if streams:
            streams[0].stream(line)
        else:
            self._unheard.append(line)

    async def close(self) -> None:
        for exchange in self.exchanges:
            exchange.respond(404, b"" if exchange is self._listener else ENDED)
        await self.relay.close()


class StatelessSession(Session):
    """The requests of all clients that go by one name. Their ids and tokens are changed only where they clash."""

    def __init__(self, open_relay: OpenRelay) -> None:
        super().__init__(open_relay)
        self._fresh: Callable[[], str] = map("proxy-{}".format, itertools.count(1)).__next__
        self._spent_tokens: deque[Id | None] = deque(maxlen=1000)  # of cancelled requests, whose progress may yet come

    def post(self, exchange: Exchange, message: Message, line: bytes) -> None:
        if not (message.method and isinstance(message.id, Id)):
            # A cancellation could name another client's request. In this era, hanging up cancels.
            return exchange.respond(202) if message.method == CANCELLED else super().post(exchange, message, line)
        own: dict[str, Id] = {}
        id, token = message.id, scalar(message.params, "_meta", "progressToken")
        while self.relay.id_is_taken(id):
            own["id"], id = message.id, self._fresh()
            line = replaced(line, id, "id")
        if token is not None and (token in self._spent_tokens or any(w.token == token for w in self._waiters.values())):
            own["token"] = token
            line = replaced(line, self._fresh(), "params", "_meta", "progressToken")
        exchange.on_disconnect = lambda: self._hang_up(id)
        self._post(exchange, messages.parse(line) if own else message, headers.with_params(line, exchange.headers), own)
        return None

    def _hang_up(self, id: Id) -> None:
        if waiter := self._waiters.pop(id, None):
            self._spent_tokens.append(waiter.token)
            self.relay.accept([messages.packet(method=CANCELLED, params={"requestId": id})])

    def _answer(self, waiter: _Waiter, answer: Message, line: bytes) -> None:
        if "id" in waiter.own:
            line = replaced(line, waiter.own["id"], "id")
            if waiter.request.method == "subscriptions/listen" and scalar(answer.result, *_SUBSCRIPTION) is not None:
                line = replaced(line, waiter.own["id"], "result", *_SUBSCRIPTION)
        code = scalar(answer.error, "code")
        waiter.exchange.respond(_STATUS.get(code, 200) if isinstance(code, int) else 200, line)

    def _pass_on(self, message: Message, line: bytes) -> None:
        path = ("requestId",) if message.method == CANCELLED else _SUBSCRIPTION
        working = [w for w in self._waiters.values() if w.request.method != "subscriptions/listen"]
        if len(working) > 1 and message.method == "notifications/message":  # only those that asked for logs get any
            working = [w for w in working if scalar(w.request.params, "_meta", META + "logLevel")]
        if waiter := self._with_token(message):
            line = replaced(line, waiter.own["token"], "params", "progressToken") if "token" in waiter.own else line
        elif (id := scalar(message.params, *path)) is not None and (waiter := self._waiters.get(id)):
            line = replaced(line, waiter.own["id"], "params", *path) if "id" in waiter.own else line
        elif id is None and len(working) == 1 and message.method != "notifications/progress":
            waiter = working[0]
        if waiter:
            waiter.exchange.stream(line)
        else:
            self.relay.note("Dropped a message from the server that names no open request", message.method or "")
