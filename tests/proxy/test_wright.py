"""Wright's contract, with the test playing Wright."""

import json
import os
import signal

import pytest

from tests.proxy.rig import OFFER, call, cancel, eventually, is_gone, request, result, stateless
from tests.support import cli, write


@pytest.fixture
def ends(rig):
    proxy = rig.serve(env=rig.wright())
    return proxy, proxy.client, rig.server()


def text(id, said, **more):
    return result(id, content=[{"type": "text", "text": said}], **more)


def assert_a_new_wright_answers(rig, client, old):
    client.send(call("next", "wright_check"))
    new = rig.server()
    new.receive()
    new.send({"result": "fresh"})
    assert client.receive() == text("next", '"fresh"')
    eventually(lambda: is_gone(old.pid))


def test_each_advertised_operation_is_a_tool_with_wrights_own_description_and_schema(ends):
    proxy, client, wright = ends
    identity = {"name": "wright-tool-service", "version": "0.39.1"}

    assert client.ask(request(0, "initialize", **OFFER))["result"]["serverInfo"] == identity
    assert client.ask(request(1, "tools/list"))["result"]["tools"] == [
        {"name": name, "description": f"About {name}.", "inputSchema": {"type": "object", "title": name}}
        for name in ("wright_check", "wright_call_graph")
    ]
    assert client.ask(call(2, "wright_not_advertised"))["error"]["code"] == -32602
    assert wright.arguments == ["serve", "mode.ws"]
    assert proxy.records("header")[0]["backend"].items() >= (identity | {"kind": "wright"}).items()


def test_results_pass_unchanged_and_a_refusal_is_an_error_with_its_code(ends):
    proxy, client, wright = ends
    client.send(call(1, "wright_call_graph", max=2**70), stateless(call(2, "wright_check")))
    assert wright.receive() == {"op": "callGraph", "max": 2**70}
    wright.send(b'{"result":%b}' % (payload := '[{"z":1.50,"a":"é\\n", "ok":false}]').encode())
    assert client.receive() == text(1, payload)
    wright.receive()
    wright.send({"error": (refusal := {"code": "parse-error", "message": "no"})})

    answer = client.receive()["result"]
    assert (answer["isError"], answer["resultType"]) == (True, "complete")
    assert json.loads(answer["content"][0]["text"]) == refusal
    assert proxy.outcomes() == ["ok", "tool_error"]


def test_concurrent_calls_each_get_their_own_answer(ends):
    _, client, wright = ends
    client.send(*(call(id, "wright_check", n=id) for id in range(50)))
    for _ in range(50):
        wright.send({"result": wright.receive()["n"]})
    assert [client.receive() for _ in range(50)] == [text(id, str(id)) for id in range(50)]


def test_a_cancelled_calls_answer_goes_to_nobody_and_a_queued_one_is_never_sent(ends):
    proxy, client, wright = ends
    client.send(*(call(id, "wright_check", n=id) for id in (1, 2, 3)))
    assert wright.receive()["n"] == 1
    client.send(cancel(1), cancel(2))
    client.ask(request(4, "ping"))
    wright.send({"result": 1})
    wright.send({"result": wright.receive()["n"]})

    assert client.receive() == text(3, "3")
    assert proxy.outcomes() == ["cancelled", "cancelled", "ok"]


def test_a_cancelled_call_that_hangs_does_not_hold_up_the_next(rig):
    proxy, wright = rig.serve("--call-timeout", 3600, env=rig.wright()), rig.server()
    proxy.client.send(call(1, "wright_check"), cancel(1))
    assert_a_new_wright_answers(rig, proxy.client, wright)


def test_a_hang_gives_a_timeout_and_the_next_call_a_new_process(rig):
    proxy, wright = rig.serve("--call-timeout", 3, env=rig.wright()), rig.server()
    os.kill(wright.pid, signal.SIGSTOP)
    assert "no answer in 3 s" in proxy.client.ask(call(1, "wright_check"))["error"]["message"]
    assert_a_new_wright_answers(rig, proxy.client, wright)
    assert proxy.outcomes() == ["timeout", "ok"]


@pytest.mark.parametrize("last_words", [b"", b'{"result":{"cut'])
def test_a_death_gives_an_error_and_the_next_call_a_new_process(rig, ends, last_words):
    proxy, client, wright = ends
    client.send(call(1, "wright_check"))
    wright.receive()
    wright.channel.sendall(last_words)
    wright.close()

    assert "exited with status 7" in client.receive()["error"]["message"]
    assert_a_new_wright_answers(rig, client, wright)
    assert proxy.outcomes() == ["upstream_lost", "ok"]
    assert proxy.records("note")[0]["backend_lost"]


def test_noise_is_never_taken_for_an_answer(ends):
    proxy, client, wright = ends
    client.send(call(1, "wright_check"))
    wright.receive()
    wright.send(b"downloading", {"level": "warn", "error": "slow disk"}, b"", {"result": 1})
    assert client.receive() == text(1, "1")
    assert len(proxy.records("note")) == 2


def test_a_process_whose_order_is_in_doubt_is_replaced(rig, ends):
    proxy, client, wright = ends
    wright.send({"result": "unasked"})
    proxy.said("nothing had asked for")
    client.send(call(1, "wright_check"))
    wright = rig.server()
    wright.receive()
    wright.send(b'{"result":"\xff"}')

    assert "not JSON in UTF-8" in client.receive()["error"]["message"]
    assert_a_new_wright_answers(rig, client, wright)


@pytest.mark.parametrize("script", [None, "#!/bin/sh\necho unknown command >&2; exit 2\n"])
def test_a_missing_or_unusable_wright_is_an_error_with_both_cures(tmp_path, script):
    if script:
        (write(tmp_path, {"wright": script}) / "wright").chmod(0o700)
    done = cli("serve", "--condition", "wright", code=3, cwd=tmp_path, env=os.environ | {"PATH": str(tmp_path)})
    assert "Install Wright" in done.stderr
    assert "--backend builtin" in done.stderr
    assert not done.stdout


def test_several_projects_need_an_entry_but_compiled_output_is_no_project(rig):
    write(rig.workspace, {"mode.ow": ""})
    rig.serve(env=rig.wright())
    assert rig.server().arguments == ["serve", "mode.ws"]
    write(rig.workspace, {"other.WS": ""})
    rig.serve(env=rig.wright()).said(r"several projects \(mode.ws, other.WS\). Choose one with --entry")
