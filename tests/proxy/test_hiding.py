import json
import os
import sys

import pytest

from tests.proxy.rig import MODE, OFFER, call, notification, request, result, stateless, tools
from tests.support import cli, write


@pytest.fixture
def ends(rig):
    proxy = rig.front(condition=rig.condition('hide = ["sec*"]'))
    rig.surveyed("open", "secret")
    return proxy, proxy.client, rig.server()


def test_every_page_is_filtered_and_keeps_its_order_cursor_and_unknown_fields(ends):
    proxy, client, server = ends
    odd = [{"name": "z", "new": 2**70}, {"name": "a"}]
    for page, shown in ((tools("secret"), []), ([odd[0], *tools("second"), odd[1]], odd)):
        client.send(request(1, "tools/list", cursor="c"))
        server.answer(tools=page, nextCursor="", _meta={"k": 1})
        assert client.receive() == result(1, tools=shown, nextCursor="", _meta={"k": 1})
    assert [page["names"] for page in proxy.records("tools")] == [[], ["z", "a"]]


def test_a_hidden_tool_looks_exactly_like_an_unknown_one_but_is_logged_as_hidden(ends):
    proxy, client, _ = ends
    client.send(call(1, "secret"), call(1, "nothing"))
    assert client.line() == client.line()
    assert proxy.outcomes() == ["hidden", "protocol_error"]


def test_hiding_holds_however_the_call_is_spelt_or_wrapped(ends):
    _, client, server = ends
    head = b'{"jsonrpc":"2.0","id":1,"method":"tools/call",'
    spellings = [
        *(call(1, name) for name in ("Secret", " secret", "secret\0", "server/secret", "\uff53ecret")),
        head + b'"params":{"name":"\\u0073ecret"}}',
        head + b'"params":{"n\\u0061me":"secret"}}',
        head + b'"params":{"name":"secret","name":"open"}}',
        head + b'"params":{"name":"open","name":"secret"}}',
        head + b'"params":{"name":"open","Name":"secret"}}',
        head + b'"params":{"name":"secret"},"params":{"name":"open"}}',
        head + b'"params":{"name":"secret"},"method":"ping"}',
        head + b'"params":{"name":"secret","x":"\\ud83d"}}',
        head + b'"params":["secret",{}]}',
        head.replace(b"/", b"\\/") + b'"params":{"name":"secret"}}',
        head.replace(b"tools", b"Tools") + b'"params":{"name":"secret"}}',
        b"\xef\xbb\xbf" + head + b'"params":{"name":"secret"}}',
        json.dumps(call(1, "secret")).encode("utf-16-le"),
        b'{"jsonrpc":"2.0","id":1,"result":{},"Method":"tools/call","params":{"name":"secret"}}',
        json.dumps(request(1, "ping")).encode() + b"\r" + json.dumps(call(2, "secret")).encode(),
        [call(1, "open"), call(2, "secret")],
        notification("tools/call", name="secret"),
        request(1, "tools/call", name="secret", task={"ttl": 1}),
        stateless(request(1, "tools/call", name="secret", requestState="s", inputResponses={})),
    ]
    for spelling in spellings:
        assert "error" in client.ask(spelling), spelling
    client.send(call(1, "open"))
    assert server.receive() == call(1, "open")


def test_a_call_is_answered_at_any_depth_of_nesting(ends):
    _, client, server = ends
    for depth in range(sys.getrecursionlimit() - 60, sys.getrecursionlimit()):
        nested = b"[" * depth + b"]" * depth
        line = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"secret","arguments":%b}}' % nested
        assert "error" in client.ask(line)
    client.send(call(1, "open"))
    assert server.receive() == call(1, "open")


def test_over_http_the_body_decides_and_not_the_name_header(rig):
    proxy = rig.front("--http", 0, condition=rig.condition('hide = ["secret"]'))
    rig.surveyed("open", "secret")
    headers = {"mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "open"}
    assert proxy.http(stateless(call(1, "secret")), headers).receive()["error"]["code"] == -32020
    hidden, unknown = (proxy.post_stateless(call(1, name)) for name in ("secret", "nothing"))
    assert (hidden.status, hidden.line()) == (unknown.status, unknown.line())
    proxy.post_stateless(call(1, "open"))
    assert rig.server().receive() == stateless(call(1, "open"))


@pytest.mark.parametrize("key", ["hide", "tools"])
def test_a_pattern_that_matches_no_tool_is_an_error(rig, key):
    proxy = rig.front(condition=rig.condition(f'{key} = ["open", "secert"]'))
    rig.surveyed("open", "secret")
    assert proxy.process.wait() == 2
    assert "'secert' matches no tool. Did you mean 'secret'?" in proxy.stderr


def test_an_argument_cannot_reach_a_hidden_operation_of_wright(rig):
    proxy, wright = rig.serve(condition="wright-check-only", env=rig.wright()), rig.server()
    assert [tool["name"] for tool in proxy.client.ask(request(1, "tools/list"))["result"]["tools"]] == ["wright_check"]
    assert "error" in proxy.client.ask(call(2, "wright_call_graph"))
    proxy.client.send(call(3, "wright_check", op="callGraph"))
    assert wright.line() == b'{"op":"check"}'


@pytest.mark.parametrize("condition", ["bare", "repo"])
def test_a_baseline_never_starts_wright_and_no_byte_names_it_or_the_condition(rig, condition):
    write(rig.folder, {"bin/wright": f"#!/bin/sh\n: > {rig.folder}/started\n"})
    (rig.folder / "bin/wright").chmod(0o700)
    proxy = rig.serve(condition=condition, env=os.environ | {"PATH": str(rig.folder / "bin")})
    asked = [request(1, "initialize", **OFFER), stateless(request(1, "server/discover")), b"{wright"]
    for plain in (request(1, "tools/list"), request(1, "wright/x"), call(1, "wright_check"), call(1, "nothing")):
        asked += [plain, stateless(plain)]
    answers = [proxy.client.ask(message) for message in asked]

    assert not any(word in json.dumps(answers).lower() for word in ("wright", condition, "bench", "hidden"))
    assert answers[3]["result"]["tools"] == answers[4]["result"]["tools"] == []
    assert answers[-4:-2] == answers[-2:]
    assert proxy.outcomes() == ["hidden", "hidden", "protocol_error", "protocol_error"]
    assert proxy.end() == 0
    assert not (rig.folder / "started").exists()


def routes(tmp_path, files, path=""):
    workspace, log = write(tmp_path / "workspace", {"mode.ws": MODE, **files}), tmp_path / "log"
    said = cli("serve", "--condition", "repo", "--log", log, cwd=workspace, env=os.environ | {"PATH": path}).stderr
    found = json.loads(log.read_text().splitlines()[0])["other_routes"]
    assert all(route in said for route in found)
    assert ("bench-proxy run" in said) == bool(found)
    return found


def test_other_ways_to_wright_are_named_on_stderr_and_in_the_header(rig):
    hook = {"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "wright agent hook"}]}]}}
    files = {
        ".agents/skills/wright/SKILL.md": "",
        ".claude/skills/modes/SKILL.md": "Run `wright check`.",
        ".claude/settings.local.json": json.dumps(hook),
        ".codex/config.toml": '[mcp_servers.w]\ncommand = "/opt/bin/wright"',
        ".mcp.json": json.dumps({"mcpServers": {"w": {"command": "wright", "args": ["serve"]}}}, indent=2),
        ".vscode/mcp.json": json.dumps({"servers": {"w": {"args": ["serve", "--condition", "wright"]}}}, indent=2),
        "opencode.jsonc": json.dumps({"mcp": {"w": {"command": ["wright", "serve"]}}}, indent=2),
    }
    found = routes(rig.folder, files, rig.wright()["PATH"])

    assert found[0] == f"{rig.folder}/bin/wright on PATH"
    assert {route.split()[-1] for route in found[1:]} == {name.removesuffix("/SKILL.md") for name in files}


def test_playwright_and_the_baselines_own_entry_are_no_way_to_wright(tmp_path):
    servers = {"browser": {"command": "playwright"}, "tools": {"args": ["serve", "--condition", "repo"]}}
    files = {".mcp.json": json.dumps({"mcpServers": servers}), ".claude/skills/playwright/SKILL.md": "Playwright"}
    assert routes(tmp_path, files) == []
