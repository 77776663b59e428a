"""Lines in and out of pipes, by callback: a task switch for each message would cost more than relaying it."""

import asyncio
import fcntl
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from proxy.messages import MAX_MESSAGE, Oversize, Packet, one_line

_CHUNK = 1 << 18
_PIPE_SIZE = 1 << 20  # a large result then crosses in one step; the most that Linux gives by default
_ENDS = 500
HIGH_WATER = 8 << 20


class Framer:
    """Cuts a stream into lines, holding no more than the limit."""

    def __init__(self, limit: int = MAX_MESSAGE) -> None:
        self._limit, self._small = limit, min(limit, 1 << 14)
        self._parts: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[bytes]:
        if len(chunk) <= self._small and not self._parts and chunk.endswith(b"\n") and b"\r" not in chunk:
            return chunk[:-1].split(b"\n")  # the usual case; `split` is slower than `find` only on long lines
        lines = []
        start = 0
        while (end := chunk.find(b"\n", start)) >= 0:
            line = chunk[start:end]
            start = end + 1
            if self._parts or len(line) > self._limit:
                self._keep(line)
                line = b"".join(self._parts) if self._size <= self._limit else Oversize(b" ... ".join(self._parts))
                self._parts, self._size = [], 0
            lines.append(one_line(line))
        if start < len(chunk):
            self._keep(chunk[start:])
        return lines

    def _keep(self, part: bytes) -> None:
        self._parts.append(part)
        self._size += len(part)
        if self._size > self._limit:
            self._parts = [b"".join(p[:_ENDS] for p in self._parts)[:_ENDS], b"".join(self._parts[-2:])[-_ENDS:]]


def _prepare(fd: int) -> None:
    os.set_blocking(fd, False)
    with suppress(AttributeError, OSError):  # not Linux, or not a pipe
        fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)


class Reader:
    def __init__(self, fd: int, on_lines: Callable[[list[bytes]], None], on_end: Callable[[], object]) -> None:
        _prepare(fd)
        self._fd, self._on_lines, self._on_end = fd, on_lines, on_end
        self._loop = asyncio.get_running_loop()
        self._framer = Framer()
        self._scratch = memoryview(bytearray(_CHUNK))
        self.is_open = True
        self.hold(False)

    def hold(self, held: bool) -> None:
        if self.is_open and held:
            self._loop.remove_reader(self._fd)
        elif self.is_open:
            self._loop.add_reader(self._fd, self._read)

    def close(self) -> None:
        self.hold(True)
        self.is_open = False

    def _read(self) -> None:
        try:
            size = os.readv(self._fd, [self._scratch])
        except BlockingIOError:
            return
        except OSError:
            size = 0
        if not size:
            self.close()
        if lines := self._framer.feed(self._scratch[:size].tobytes() or b"\n"):  # the last line may lack its end
            self._on_lines(lines)
        if not size:
            self._on_end()


class Writer:
    """Never blocks. `on_pressure` is told when the backlog passes the high-water mark, and when it is gone."""

    def __init__(
        self, fd: int, on_end: Callable[[], object], on_pressure: Callable[[bool], None] | None = None
    ) -> None:
        _prepare(fd)
        self._fd, self._on_end, self._on_pressure = fd, on_end, on_pressure
        self._loop = asyncio.get_running_loop()
        self._queue: deque[memoryview] = deque()
        self._open = True
        self.backlog = 0

    def send(self, packets: list[Packet]) -> None:
        self.write(packets[0][1] + b"\n" if len(packets) == 1 else b"\n".join([*[line for _, line in packets], b""]))

    def write(self, data: bytes) -> None:
        sent = 0 if self._queue else self._try(data)
        if sent < len(data) and self._open:
            self._queue.append(memoryview(data)[sent:])
            self.backlog += len(data) - sent
            self._loop.add_writer(self._fd, self._drain)
            if self.backlog > HIGH_WATER and self._on_pressure:
                self._on_pressure(True)

    def close(self) -> None:
        if self._open:
            self._loop.remove_writer(self._fd)
        self._open, self.backlog = False, 0
        self._queue.clear()

    def _try(self, data: bytes | memoryview) -> int:
        try:
            return os.write(self._fd, data) if self._open else 0
        except BlockingIOError:
            return 0
        except OSError:
            self.close()
            self._on_end()
            return 0

    def _drain(self) -> None:
        while self._queue and (sent := self._try(self._queue[0])):
            self.backlog -= sent
            if rest := self._queue.popleft()[sent:]:
                self._queue.appendleft(rest)
        if self._open and not self._queue:
            self._loop.remove_writer(self._fd)
            if self._on_pressure:
                self._on_pressure(False)
