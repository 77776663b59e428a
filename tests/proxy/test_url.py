"""A server behind HTTP, with the test answering each of its requests."""

import json
import os
import queue
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.proxy.rig import OFFER, PATIENCE, as_bytes, call, cancel, notification, request, result, stateless
from tests.support import cli

TOKEN = "t0ken/of-the-test"


class Visit(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.done = threading.Event()
        self.server.visits.put(self)
        self.done.wait(PATIENCE)

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass

    def reply(self, body=b"", status=200, kind="application/json", **headers):
        self.send_response(status)
        for name, value in (headers | {"content-type": kind}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(as_bytes(body))
        self.done.set()

    def events(self, text):
        self.reply(text, kind="text/event-stream")


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Visit)
        self.visits, self.url = queue.Queue(), f"http://127.0.0.1:{self.server_port}/mcp"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def visit(self):
        return self.visits.get(timeout=PATIENCE)

    def close(self):
        self.shutdown()
        self.server_close()


@pytest.fixture
def ends(rig):
    site = rig.keep(Site())
    header = ["--header", "Authorization: Bearer ${TEST_TOKEN}"]
    proxy = rig.serve("--url", f"{site.url}?key=in-the-query", *header, env=os.environ | {"TEST_TOKEN": TOKEN})
    return proxy, proxy.client, site


def shake_hands(client, site):
    client.send(request(0, "initialize", **OFFER))
    site.visit().reply(result(0, protocolVersion="2025-06-18"), mcp_session_id="theirs")
    client.receive()


def test_the_session_its_stream_and_its_end_reach_the_server(ends):
    proxy, client, site = ends
    shake_hands(client, site)
    client.send(notification("notifications/initialized"))
    (visit := site.visit()).reply(status=202)
    assert (visit.headers["mcp-session-id"], visit.headers["mcp-protocol-version"]) == ("theirs", "2025-06-18")
    site.visit().events(b"retry: 600000\ndata: %b\n\n" % as_bytes(change := notification("changed")))
    assert client.receive() == change
    proxy.end()
    assert site.visit().command == "DELETE"


def test_header_values_reach_the_server_and_never_the_log_even_when_it_repeats_them(ends):
    proxy, client, site = ends
    client.send(call(1, "whoami"))
    visit = site.visit()
    escaped = as_bytes(answer := result(1, text=f"You are {TOKEN}.")).replace(b"/", b"\\/")
    visit.events(b"data: checking %b\n\ndata: %b\n\n" % (TOKEN.encode(), escaped))
    assert (visit.headers["authorization"], client.receive()) == (f"Bearer {TOKEN}", answer)
    client.send(call(2, "t"))
    site.visit().reply({"jsonrpc": "2.0", "id": None, "error": {"code": 1, "message": f"Bad {TOKEN}"}}, 401)
    assert client.receive()["id"] == 2

    assert proxy.records("answer")[0]["result"] == {"text": "You are [hidden]."}
    assert not any(part in proxy.log.read_text() + proxy.stderr for part in ("t0ken", "in-the-query"))


def test_events_pass_however_their_lines_are_ended_or_split(ends):
    _, client, site = ends
    client.send(call(1, "t"))
    site.visit().events(
        b': comment\r\n\r\nevent: message\r\ndata:{"jsonrpc":"2.0",\r\ndata: "method":"n"}\r\n\r\n'
        b'data: {"jsonrpc":"2.0","id":1,"result":{"n":123456789012345678901234567890}}\n\n'
    )
    assert [client.receive()["method"], client.receive()] == ["n", result(1, n=123456789012345678901234567890)]


def test_a_stream_that_the_server_cuts_is_resumed(ends):
    _, client, site = ends
    shake_hands(client, site)
    client.send(call(1, "slow"))
    site.visit().events(b"id: e1\nretry: 1\ndata:\n\n")
    (visit := site.visit()).events(b"data: %b\n\n" % as_bytes(result(1)))
    assert (visit.command, visit.headers["last-event-id"], client.receive()) == ("GET", "e1", result(1))


def test_a_stateless_call_gets_its_headers_and_is_cancelled_by_hanging_up(ends):
    _, client, site = ends
    schema = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
    client.send(stateless(request(1, "tools/list")))
    site.visit().reply(result(1, tools=[{"name": "é", "inputSchema": schema}]))
    client.receive()
    client.send(asked := stateless(call(2, "é", region="north")))
    visit = site.visit()

    assert json.loads(visit.body) == asked
    named = [visit.headers[f"mcp-{name}"] for name in ("protocol-version", "method", "name", "param-region")]
    assert named == ["2026-07-28", "tools/call", "=?base64?w6k=?=", "north"]
    client.send(cancel(2))
    assert visit.rfile.read() == b""


def test_an_error_page_an_empty_stream_and_bad_utf8_each_give_an_error(ends):
    proxy, client, site = ends
    replies = [
        (b"<h1>Bad gateway</h1>", 502, "text/html"),
        (b"", 200, "text/event-stream"),
        (b'{"jsonrpc":"2.0","id":2,"result":"\xff"}', 200, "application/json"),
    ]
    for id, reply in enumerate(replies):
        client.send(call(id, "t"))
        site.visit().reply(*reply)
        assert f"HTTP {reply[1]}" in client.receive()["error"]["message"]
    assert len(proxy.outcomes()) == len(replies)


def test_a_redirect_is_followed_only_on_the_same_server(rig, ends):
    _, client, site = ends
    client.send(call(1, "t"))
    site.visit().reply(status=307, location="/mcp/")
    (visit := site.visit()).reply(result(1))
    assert (visit.path, json.loads(visit.body), client.receive()) == ("/mcp/", call(1, "t"), result(1))
    client.send(call(2, "t"))
    site.visit().reply(status=307, location=(other := rig.keep(Site())).url)
    assert "Redirected" in client.receive()["error"]["message"]
    assert other.visits.empty()


def test_a_server_that_is_down_gives_an_error(rig):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        proxy = rig.serve("--url", f"http://127.0.0.1:{ours.getsockname()[1]}/mcp")
        assert "can't be reached" in proxy.client.ask(call(1, "t"))["error"]["message"]
    assert proxy.outcomes() == ["upstream_lost"]


@pytest.mark.parametrize(
    ("header", "cause"),
    [("s3cr3t", "'Name: value'"), ("A: s3cr3t\nB: 1", "line break"), ("A: ${NOT_SET} s3cr3t", "variable NOT_SET")],
)
def test_a_bad_header_is_refused_without_repeating_its_value(rig, header, cause):
    said = cli("serve", "--condition", "wright", "--url", rig.keep(Site()).url, "--header", header, code=2).stderr
    assert cause in said
    assert "s3cr3t" not in said
