"""Start one target, and time calls to it. Every answer is checked, outside the timed span."""

import contextlib
import itertools
import json
import math
import re
import shlex
import socket
import subprocess
import time
from pathlib import Path

import psutil

from . import upstream
from .transports import Failure, Http, Stdio
from .upstream import TOOL, Json, filler

IN_FLIGHT = 32
SMALL = 200


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def _expand(template: str, port: int, scratch: Path) -> list[str]:
    values = {"{upstream_line}": shlex.join(upstream.COMMAND), "{port}": str(port), "{tmp}": str(scratch)}
    words = []
    for word in shlex.split(template):
        for placeholder, value in values.items():
            word = word.replace(placeholder, value)
        words += upstream.COMMAND if word == "{upstream}" else [word]
    return words


class Session:
    def __init__(self, template: str, scratch: Path) -> None:
        self._port = _free_port() if "{port}" in template else 0
        self._quoted = "{upstream" not in template  # Wright's contract gives its result as JSON text
        self._ids = itertools.count(1)
        self._version: str | None = None
        with (scratch / "stderr").open("ab") as stderr:
            self._process = subprocess.Popen(
                _expand(template, self._port, scratch),
                bufsize=1 << 18,
                stdin=subprocess.PIPE,
                stdout=stderr if self._port else subprocess.PIPE,
                stderr=stderr,
                cwd=scratch,
                start_new_session=True,
            )
        self._root = psutil.Process(self._process.pid)
        self._transport: Stdio | Http | None = None

    def open(self) -> None:
        """Get as far as the first tool list."""
        self._transport = Http(self._process, self._port) if self._port else Stdio(self._process)
        offer = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": upstream.IDENTITY}
        self._send("initialize", offer)
        self._version = self._response()[0]["result"]["protocolVersion"]
        self._transport.send({"jsonrpc": "2.0", "method": "notifications/initialized"}, self._version)
        self._send("tools/list", {})
        if TOOL not in [tool["name"] for tool in self._response()[0]["result"]["tools"]]:
            raise Failure("tools/list lacks the echo tool")

    def _send(self, method: str, params: Json, id: int | None = None) -> int:
        assert self._transport
        id = id or next(self._ids)
        self._transport.send({"jsonrpc": "2.0", "id": id, "method": method, "params": params}, self._version)
        return id

    def _response(self) -> tuple[Json, float]:
        """The next result, and when its last byte arrived."""
        assert self._transport
        while True:
            raw, arrived = self._transport.receive(), time.perf_counter()
            message = json.loads(raw)
            if "result" in message:
                return message, arrived
            if "method" not in message:
                raise Failure(f"error answer: {raw[:160]!r}")

    def _start_call(self, size: int) -> int:
        id = next(self._ids)
        return self._send("tools/call", {"name": TOOL, "arguments": {"tag": f"{id}:", "size": size}}, id)

    def _finish_call(self, size: int, pending: set[int]) -> float:
        message, arrived = self._response()
        id, text = message["id"], message["result"]["content"][0]["text"]
        if id not in pending or (json.loads(text) if self._quoted else text) != f"{id}:{filler(size)}":
            raise Failure(f"wrong answer: {str(message)[:160]}")
        pending.remove(id)
        return arrived

    def latencies(self, size: int, calls: int, seconds: float) -> list[float]:
        """Round trips in ms, one call at a time, after one that is not timed."""
        self._finish_call(size, {self._start_call(size)})
        samples: list[float] = []
        stop = time.perf_counter() + seconds
        while len(samples) < calls and (len(samples) < 3 or time.perf_counter() < stop):
            started = time.perf_counter()
            samples.append((self._finish_call(size, {self._start_call(size)}) - started) * 1e3)
        return samples

    def throughput(self, calls: int, seconds: float = math.inf) -> float:
        """Small calls a second."""
        started, done = time.perf_counter(), 0
        pending = {self._start_call(SMALL) for _ in range(IN_FLIGHT)}
        while pending:
            now = self._finish_call(SMALL, pending)
            done += 1
            if now - started < seconds and done + len(pending) < calls:
                pending.add(self._start_call(SMALL))
        return done / (time.perf_counter() - started)

    def _tree(self) -> list[psutil.Process]:
        return [self._root, *self._root.children(recursive=True)] if self._process.poll() is None else []

    def peak_mb(self) -> float:
        """The high-water marks of the target's processes, summed, without the upstream."""
        kilobytes = 0
        for process in self._tree():
            with contextlib.suppress(psutil.Error, OSError):
                if process.cmdline()[: len(upstream.COMMAND)] != upstream.COMMAND:
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    kilobytes += sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status)))
        return kilobytes / 1024

    def close(self) -> None:
        tree = self._tree()
        if self._transport:
            self._transport.close()
        if self._port:
            self._process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        for process in tree:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.wait()
