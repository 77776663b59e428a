"""Any MCP server behind Streamable HTTP, in whichever era the client speaks."""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass

import httpx2
from msgspec import Raw

from proxy import headers as mcp_headers
from proxy import messages
from proxy.hiding import listed_tools
from proxy.messages import MAX_MESSAGE, Id, Malformed, Message, Oversize, Packet
from proxy.pipes import Framer
from proxy.upstreams import Sink, Site
from proxy.upstreams.command import TIMEOUT

_ACCEPT = {"accept": "application/json, text/event-stream"}
_CONNECT_WAIT = 10.0
_NOTICE_WAIT = 10.0  # seconds for a notification to be taken; all that follows it waits


class RedirectedElsewhere(httpx2.HTTPError):
    pass


@dataclass
class _Cursor:
    """Where an event stream can be resumed, and after how many seconds."""

    event: str | None = None
    retry: float = 1.0


async def _bodies(response: httpx2.Response, cursor: _Cursor) -> AsyncIterator[bytes]:
    """Each message of a response, in bytes: decoding it as text would paper over bad UTF-8."""
    if not response.headers.get("content-type", "").startswith("text/event-stream"):
        whole = Framer()
        async for chunk in response.aiter_bytes():
            whole.feed(chunk.replace(b"\n", b" "))
        yield whole.feed(b"\n")[0]
        return
    lines, event = Framer(MAX_MESSAGE + len("data: \r")), Framer()
    async for chunk in response.aiter_bytes():
        for line in lines.feed(chunk):
            field, _, value = line.partition(b":")
            if isinstance(line, Oversize):
                yield Oversize(value)
            elif field == b"data":
                event.feed(value.removeprefix(b" "))
            elif field == b"id":
                cursor.event = value.strip().decode("latin-1")
            elif field == b"retry" and value.strip().isdigit():
                cursor.retry = float(value) / 1000
            elif not line:
                yield event.feed(b"\n")[0]


class UrlServer:
    answers_late = True

    def __init__(self, url: str, headers: Mapping[str, str], site: Site, sink: Sink) -> None:
        self.timeout: float | None = site.timeout or TIMEOUT
        self._url, self._sink = url, sink
        timeout, limits = httpx2.Timeout(None, connect=_CONNECT_WAIT), httpx2.Limits(max_connections=None)
        self._http = httpx2.AsyncClient(headers={**_ACCEPT, **headers}, timeout=timeout, limits=limits)
        self._http.follow_redirects = True  # many servers send /mcp on to /mcp/
        self._http.event_hooks["request"].append(self._require_same_origin)
        self._session: dict[str, str] = {}
        self._tools: dict[str, Raw] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stateless: dict[Id | None, asyncio.Task[None]] = {}
        self._barrier: asyncio.Task[None] | None = None
        self._reading = asyncio.Event()
        self._reading.set()

    async def _require_same_origin(self, request: httpx2.Request) -> None:
        ours = httpx2.URL(self._url)
        if (request.url.scheme, request.url.netloc) != (ours.scheme, ours.netloc):
            raise RedirectedElsewhere("the headers are for this server alone")

    def send(self, packets: list[Packet]) -> None:
        for message, line in packets:
            if message.method == messages.CANCELLED:
                if task := self._stateless.get(messages.scalar(message.params, "requestId")):
                    task.cancel()  # in this era, hanging up is the cancellation
                if not self._session:
                    continue
            task = self._spawn(self._post(message, line, self._barrier))
            # Requests overlap, but nothing may overtake the handshake or a notification.
            if message.method == "initialize" or not (message.method and isinstance(message.id, Id)):
                self._barrier = task
            elif messages.stateless_version(message.params):
                self._stateless[message.id] = task

    def _spawn(self, work: Coroutine[None, None, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    async def _post(self, message: Message, line: bytes, after: asyncio.Task[None] | None) -> None:
        id = message.id if message.method and isinstance(message.id, Id) else None
        try:
            if after:
                await asyncio.wait([after])
            async with asyncio.timeout(_NOTICE_WAIT if id is None else None):
                fault = await self._exchange(message, line, id)
        except (httpx2.HTTPError, TimeoutError) as error:
            # Only its kind: the text of an error can repeat a header.
            fault = f"The server can't be reached ({type(error).__name__})."
        finally:
            self._stateless.pop(id, None)
        if fault and id is not None:
            self._sink.fail([id], "upstream_lost", fault)
        elif fault:
            self._sink.note(fault, message.method or "an answer")
        elif message.method == "notifications/initialized":
            self._spawn(self._listen())

    async def _exchange(self, message: Message, line: bytes, id: Id | None) -> str | None:
        """Send one message and pass on what comes back. Returns why there is no answer, if there is none."""
        stateless = messages.stateless_version(message.params)
        headers = {"content-type": "application/json"}
        headers |= mcp_headers.headers_for(message, self._tools) if stateless else self._session
        headers |= line.headers if isinstance(line, mcp_headers.Body) else {}
        cursor = _Cursor()
        async with self._http.stream("POST", self._url, content=line, headers=headers) as response:
            if message.method == "initialize" and mcp_headers.SESSION in response.headers:
                self._session[mcp_headers.SESSION] = response.headers[mcp_headers.SESSION]
            if response.status_code == httpx2.codes.NOT_FOUND and mcp_headers.SESSION in headers:
                self._sink.lost("The server has ended the session.")
                return None
            if id is None:
                return None if response.is_success else f"The server answered HTTP {response.status_code}."
            if await self._read(response, cursor, message):
                return None
        # A server may hang up on a long call and have the client come back for the rest.
        while response.is_success and cursor.event and not stateless:
            await asyncio.sleep(cursor.retry)
            async with self._get(cursor) as response:
                if await self._read(response, cursor, message):
                    return None
        return f"The server answered HTTP {response.status_code}, without a readable answer to the request."

    def _get(self, cursor: _Cursor) -> AbstractAsyncContextManager[httpx2.Response]:
        resume = {"last-event-id": cursor.event} if cursor.event else {}
        return self._http.stream("GET", self._url, headers=self._session | resume)

    async def _read(self, response: httpx2.Response, cursor: _Cursor, request: Message | None) -> bool:
        """Pass on a response's messages, and say whether the request's answer was among them."""
        async for line in _bodies(response, cursor):
            await self._reading.wait()
            try:
                message = messages.parse(line)
            except Malformed:
                # An error page is left out, since it may repeat a header.
                self._sink.from_upstream([line] if response.is_success else [])
                continue
            if request and message.error and not response.is_success and message.id != request.id:
                line, message.id = messages.replaced(line, request.id, "id"), request.id
            if request and not message.method and message.id == request.id:
                self._learn(request.method, message.result)
                self._sink.from_upstream([line])
                return True
            self._sink.from_upstream([line])
        return False

    def _learn(self, method: str | None, result: Raw) -> None:
        if method == "tools/list":
            self._tools |= listed_tools(result)
        elif method == "initialize" and result:
            self._session[mcp_headers.VERSION] = str(messages.member(result, "protocolVersion"))

    async def _listen(self) -> None:
        """Hear what the server says outside any request, if it offers a stream for that."""
        cursor = _Cursor()
        while True:
            with suppress(httpx2.HTTPError):
                async with self._get(cursor) as response:
                    if not response.is_success:
                        return
                    await self._read(response, cursor, None)
            await asyncio.sleep(max(cursor.retry, 0.1))

    def hold(self, held: bool) -> None:
        (self._reading.clear if held else self._reading.set)()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if mcp_headers.SESSION in self._session:
            with suppress(httpx2.HTTPError):
                await self._http.delete(self._url, headers=self._session, timeout=1)
        await self._http.aclose()
