"""What six real clients sent to a server with one tool, `echo_note`, played again through the proxy."""

import json
import signal

import pytest

from tests.proxy.rig import HERE, PATIENCE, result

CAPTURES = sorted((HERE / "captures").glob("*.jsonl"))
each_capture = pytest.mark.parametrize("capture", CAPTURES, ids=[path.stem for path in CAPTURES])


def steps(capture, tool="echo_note"):
    return [json.loads(line) for line in capture.read_text().replace("echo_note", tool).splitlines()]


class Player:
    def __init__(self, proxy, over_http):
        self._proxy, self._over_http, self._session = proxy, over_http, {}

    def send(self, step):
        """Take a step, and give what its answer can be read from."""
        if not self._over_http:
            self._proxy.client.send(step["send"])
            return self._proxy.client
        headers = {name.lower(): value for name, value in step["headers"].items()}
        reply = self._proxy.http(step["send"], headers | (self._session if "mcp-session-id" in headers else {}))
        assert "id" in step["send"] or reply.status == 202
        return reply

    def answer(self, source):
        answer = source.receive()
        if self._over_http and (session := source.response.getheader("mcp-session-id")):
            self._session = {"mcp-session-id": session}
        return answer

    def do(self, action):
        if action in ("GET", "DELETE"):
            assert self._proxy.http(headers=self._session, method=action).status == 200
            return
        self._proxy.end() if action == "EOF" else self._proxy.process.send_signal(signal.Signals[action])
        assert self._proxy.process.wait(PATIENCE) == 0


def test_all_six_clients_are_there():
    assert len({path.stem.split("-")[0] for path in CAPTURES}) == 6


@each_capture
def test_recorded_traffic_passes_unchanged_to_another_server(rig, capture):
    over_http, server = "http" in capture.name, None
    proxy = rig.front(*["--http", 0] * over_http)
    player = Player(proxy, over_http)
    for step in steps(capture):
        if "do" in step:
            player.do(step["do"])
            continue
        message, source = step["send"], player.send(step)
        if not server or (over_http and message["method"] == "initialize"):
            server = rig.server()
        assert server.receive() == message
        if "id" in message:
            server.send(answer := result(message["id"], of=message["method"]))
            assert player.answer(source) == answer
    assert proxy.outcomes() == ["ok", "ok"]
    assert not proxy.notes()


@each_capture
def test_recorded_traffic_reaches_wrights_contract(rig, capture):
    over_http = "http" in capture.name
    proxy = rig.serve("--backend", "builtin", *["--http", 0] * over_http)
    player = Player(proxy, over_http)
    for step in steps(capture, "wright_check"):
        if "do" in step:
            player.do(step["do"])
            continue
        message, source = step["send"], player.send(step)
        if "id" in message:
            answer = player.answer(source)
            assert answer["id"] == message["id"]
            if message["method"].startswith(("prompts/", "resources/", "subscriptions/")):
                assert answer["error"]["code"] == -32601
            else:
                assert "result" in answer
    assert proxy.outcomes() == ["ok", "ok"]
    assert "wright_check" in proxy.records("tools")[0]["names"]
    assert not proxy.notes()
