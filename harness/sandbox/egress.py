"""A confined agent's only ways out: an HTTP proxy to the allowed hosts, and the allowed ports on loopback."""

import asyncio
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from urllib.parse import urlsplit

from proxy.errors import InputError

Address = tuple[str, int]

LOOPBACK = ("127.0.0.1", "localhost")
MAX_BLOCKED = 100  # hosts remembered


def parse_host(text: str) -> Address:
    """`HOST`, `HOST:PORT` or a URL. Without a port, only that of the scheme: HTTPS by default."""
    try:
        parts = urlsplit(text if "://" in text else f"https://{text}")
        host, port = parts.hostname or "", parts.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"(\*\.)?[\w.:-]+", host) or (host in LOOPBACK and not port):
        raise InputError("A host to allow must be HOST or HOST:PORT, and one on loopback needs its port.")
    return host, port or (80 if text.startswith("http://") else 443)


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
    writer.write_eof()


class Egress:
    def __init__(self, allowed: Iterable[Address]) -> None:
        self._allowed = set(allowed)
        self._servers: list[asyncio.Server] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self.local_ports = sorted({port for host, port in self._allowed if host in LOOPBACK})
        self.blocked: set[str] = set()

    async def serve(self, proxy: socket.socket, local: list[socket.socket]) -> None:
        targets = [None, *(("127.0.0.1", port) for port in self.local_ports)]
        for listener, target in zip([proxy, *local], targets, strict=True):
            self._servers.append(await asyncio.start_server(partial(self._accept, target), sock=listener))

    def close(self) -> None:
        for server in self._servers:
            server.close()
        for task in self._tasks:
            task.cancel()

    def _accept(self, target: Address | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.add(task := asyncio.create_task(self._carry(target, reader, writer)))
        task.add_done_callback(self._tasks.discard)

    async def _carry(self, target: Address | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        onward, head = None, b""
        try:
            with suppress(OSError, EOFError, ValueError, IndexError, InputError, asyncio.LimitOverrunError):
                if target is None:
                    head = await reader.readuntil(b"\r\n\r\n")
                    host, port = target = parse_host(head.split(b" ")[1].decode())
                    if not any(fnmatchcase(host, pattern) and port == wanted for pattern, wanted in self._allowed):
                        self.blocked |= {f"{host}:{port}"} if len(self.blocked) < MAX_BLOCKED else set()
                        return writer.write(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
                answers, onward = await asyncio.open_connection(*target)
                if head.startswith(b"CONNECT "):
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                else:
                    onward.write(re.sub(rb"^(\S+) http://[^/ ]*/?", rb"\1 /", head))
                await asyncio.gather(_pump(reader, onward), _pump(answers, writer))
        finally:
            writer.close()
            if onward:
                onward.close()
