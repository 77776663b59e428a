"""Carry a client's messages over stdio or Streamable HTTP, with as little work of its own as can be."""

import contextlib
import socket
import subprocess
import time
from collections import deque
from collections.abc import Iterator

from .upstream import Json, encode

MAX_IDLE = 3.0  # seconds; common servers drop a keep-alive connection after 5


class Failure(Exception):
    """A target gave a wrong answer, or none in time."""


class Stdio:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self._stdin, self._stdout = process.stdin, process.stdout

    def send(self, message: Json, version: str | None) -> None:
        self._stdin.write(encode(message) + b"\n")
        self._stdin.flush()

    def receive(self) -> bytes:
        if not (line := self._stdout.readline()):
            raise Failure("the proxy closed its output")
        return line

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._stdin.close()


class _Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.used_at = time.monotonic()
        self._reader = self.socket.makefile("rb", buffering=1 << 18)

    def read_response(self) -> tuple[dict[str, str], bytes]:
        status = self._reader.readline()
        headers = {}
        while line := self._reader.readline().strip():
            name, _, value = line.decode("latin-1").partition(":")
            headers[name.lower()] = value.strip()
        if headers.get("transfer-encoding") == "chunked":
            body = b"".join(self._chunks())
        else:
            body = self._reader.read(int(headers.get("content-length", 0)))
        if status[9:10] != b"2":
            raise Failure(f"HTTP answer {status.strip()!r}: {body[:120]!r}")
        self.used_at = time.monotonic()
        return headers, body

    def _chunks(self) -> Iterator[bytes]:
        while size := int(self._reader.readline(), 16):
            yield self._reader.read(size)
            self._reader.readline()
        self._reader.readline()

    def close(self) -> None:
        self._reader.close()
        self.socket.close()


class Http:
    """One keep-alive connection for each call in flight. Answers are read oldest first."""

    def __init__(self, process: subprocess.Popen[bytes], port: int) -> None:
        self._port = port
        self._session: str | None = None
        self._idle: list[_Connection] = []
        self._busy: deque[_Connection] = deque()
        while not self._idle:  # the caller's deadline bounds it
            try:
                self._idle.append(_Connection(port))
            except ConnectionRefusedError:
                if process.poll() is not None:
                    raise Failure(f"the proxy exited with status {process.returncode}") from None
                time.sleep(0.003)

    def _connection(self) -> _Connection:
        while self._idle:
            connection = self._idle.pop()
            if time.monotonic() - connection.used_at < MAX_IDLE:
                return connection
            connection.close()
        return _Connection(self._port)

    def send(self, message: Json, version: str | None) -> None:
        body = encode(message)
        headers = {
            "Host": f"127.0.0.1:{self._port}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "MCP-Protocol-Version": version,
            "Mcp-Session-Id": self._session,
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        self._busy.append(connection := self._connection())
        connection.socket.sendall(f"POST /mcp HTTP/1.1\r\n{head}\r\n".encode() + body)
        if "id" not in message:
            self.receive()

    def receive(self) -> bytes:
        headers, body = self._busy[0].read_response()
        connection = self._busy.popleft()
        if headers.get("connection") == "close":
            connection.close()
        else:
            self._idle.append(connection)
        self._session = headers.get("mcp-session-id", self._session)
        if not headers.get("content-type", "").startswith("text/event-stream"):
            return body
        if not (events := [line for line in body.split(b"\n") if line.startswith(b"data:")]):
            raise Failure("the event stream ended without an answer")
        return events[-1].removeprefix(b"data:")

    def close(self) -> None:
        for connection in (*self._idle, *self._busy):
            connection.close()
