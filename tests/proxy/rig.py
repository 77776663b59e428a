"""A real `serve` process, with the test at both of its ends."""

import http.client
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import BENCH_PROXY, write

HERE = Path(__file__).parent
PATIENCE = 60  # seconds; only a failing test waits that long
META = "io.modelcontextprotocol/"
STATELESS = "2026-07-28"
OFFER = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
MODE = """variables
{
    global:
        0: score
}

rule("Start")
{
    event
    {
        Ongoing - Global;
    }

    actions
    {
        Global.score = 0;
        Wait(1, Ignore Condition);
    }
}
"""


def eventually(look):
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def notification(method, **params):
    return {"jsonrpc": "2.0", "method": method, "params": params}


def call(id, tool, **arguments):
    return request(id, "tools/call", name=tool, arguments=arguments)


def result(id, **members):
    return {"jsonrpc": "2.0", "id": id, "result": members}


def cancel(id):
    return notification("notifications/cancelled", requestId=id)


def tools(*names):
    return [{"name": name, "inputSchema": {"type": "object"}} for name in names]


def stateless(message, client="test", **meta):
    envelope = {"protocolVersion": STATELESS, "clientCapabilities": {}, "clientInfo": {"name": client, "version": "1"}}
    meta |= {META + key: value for key, value in envelope.items()}
    return message | {"params": message["params"] | {"_meta": meta}}


def bridge_to(listener):
    return [sys.executable, "-I", "-S", str(HERE / "bridge.py"), str(listener.getsockname()[1])]


def as_bytes(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


class End:
    """One end of a conversation in lines."""

    def __init__(self, channel):
        channel.settimeout(PATIENCE)
        self.channel, self._file = channel, channel.makefile("rb")

    def send(self, *messages):
        self.channel.sendall(b"".join(as_bytes(message) + b"\n" for message in messages))

    def line(self):
        return self._file.readline().removesuffix(b"\n")

    def receive(self):
        return json.loads(self.line())

    def ask(self, message):
        self.send(message)
        return self.receive()

    def answer(self, **members):
        """Answer the next request, and return it."""
        asked = self.receive()
        self.send(result(asked["id"], **members))
        return asked

    def close(self):
        self._file.close()
        self.channel.close()


class Reply:
    """An HTTP response, read only when a test looks at it."""

    def __init__(self, connection):
        self.connection, self._response = connection, None

    @property
    def response(self):
        self._response = self._response or self.connection.getresponse()
        return self._response

    @property
    def status(self):
        return self.response.status

    def line(self):
        """The next message, or nothing at the end."""
        if self.response.getheader("content-type") != "text/event-stream":
            return self.response.read()
        return next((line[6:-1] for line in self.response if line.startswith(b"data: ")), b"")

    def receive(self):
        return json.loads(self.line())

    def close(self):
        if self._response:
            self._response.close()
        self.connection.close()


class Proxy:
    def __init__(self, rig, arguments, log, **options):
        self._rig, self.log = rig, log
        self._stderr = rig.folder / f"stderr-{len(rig.proxies)}"
        ours, theirs = socket.socketpair()  # as Node gives its children
        command = [*BENCH_PROXY, "serve", *(["--log", log] if log else []), *arguments]
        with theirs, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                list(map(str, command)), stdin=theirs, stdout=theirs, stderr=stderr, cwd=rig.workspace, **options
            )
        self.client = rig.keep(End(ours))

    @property
    def stderr(self):
        return self._stderr.read_text()

    def said(self, pattern):
        def look():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.stderr)
            assert found or not ended, self.stderr
            return found

        return eventually(look)

    @property
    def url(self):
        return self.said(r"http://127.0.0.1:\d+/mcp")[0]

    def http(self, message=None, headers=(), method="POST", path="/mcp"):
        connection = http.client.HTTPConnection(self.url.split("/")[2], timeout=PATIENCE)
        usual = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
        connection.request(method, path, message and as_bytes(message), usual | dict(headers))
        return self._rig.keep(Reply(connection))

    def post_stateless(self, message, client="test", **meta):
        headers = {"mcp-protocol-version": STATELESS, "mcp-method": message["method"]}
        headers |= {"mcp-name": message["params"]["name"]} if "name" in message["params"] else {}
        return self.http(stateless(message, client, **meta), headers)

    def records(self, kind):
        lines = self.log.read_bytes().split(b"\n")[:-1]
        return [record for record in map(json.loads, lines) if record["type"] == kind]

    def outcomes(self):
        return [record["outcome"] for record in self.records("answer")]

    def notes(self):
        return " ".join(f"{record['message']} {record.get('excerpt', '')}" for record in self.records("note"))

    def end(self):
        self.client.close()
        return self.process.wait(PATIENCE)


class Rig:
    def __init__(self, folder):
        self.folder, self.workspace = folder, write(folder / "workspace", {"mode.ws": MODE})
        self.proxies, self._open = [], []
        self._listener = self.keep(socket.create_server(("127.0.0.1", 0), backlog=128))
        self._listener.settimeout(PATIENCE)
        self.bridge = bridge_to(self._listener)

    def keep(self, closable):
        self._open.append(closable)
        return closable

    def condition(self, text):
        return write(self.folder, {"trial.toml": text}) / "trial.toml"

    def serve(self, *arguments, condition="wright", log="calls.jsonl", **options):
        self.proxies.append(Proxy(self, ["--condition", condition, *arguments], log and self.folder / log, **options))
        return self.proxies[-1]

    def front(self, *arguments, **options):
        """A proxy in front of a server that the test plays."""
        return self.serve(*arguments, "--", *self.bridge, **options)

    def wright(self):
        """The environment of a machine whose Wright the test plays."""
        write(self.folder, {"bin/wright": f'#!/bin/sh\nexec {shlex.join(self.bridge)} "$@"\n'})
        (self.folder / "bin/wright").chmod(0o700)
        return os.environ | {"PATH": f"{self.folder / 'bin'}{os.pathsep}{os.defpath}"}

    def server(self):
        """The next process that the proxy starts."""
        end = self.keep(End(self._listener.accept()[0]))
        vars(end).update(end.receive())
        return end

    def surveyed(self, *names):
        """Play the server that a proxy starts to check its condition."""
        server = self.server()
        server.answer(protocolVersion="2025-11-25")
        assert server.receive()["method"] == "notifications/initialized"
        server.answer(tools=tools(*names[:1]), nextCursor="")
        server.answer(tools=tools(*names[1:]))

    def session(self, proxy):
        """Open a session over HTTP, and give its headers and its server."""
        reply, server = proxy.http(request(0, "initialize", **OFFER)), self.server()
        server.answer(protocolVersion="2025-11-25")
        assert reply.receive() == result(0, protocolVersion="2025-11-25")
        return {"mcp-session-id": reply.response.getheader("mcp-session-id")}, server

    def close(self):
        for proxy in self.proxies:
            proxy.process.terminate()
        for closable in self._open:
            with suppress(OSError):
                closable.close()
        for proxy in self.proxies:
            proxy.process.wait(PATIENCE)
            assert "Traceback" not in proxy.stderr, proxy.stderr
