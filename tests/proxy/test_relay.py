import json
import re
from pathlib import Path

import pytest

from proxy.messages import MAX_MESSAGE
from tests.proxy.rig import OFFER, call, cancel, notification, request, result, stateless

ODD_VALUES = [
    b"123456789012345678901234567890",
    b"1.10e+400",
    b"-0.0",
    b"9" * 5000,
    b'"\\ud83d"',
    b"NaN",
    '"é ✓ 𝄞 \u2028"'.encode(),
    b'{ "a" :1,"a":2 }',
    b"[" * 300 + b"]" * 300,
]


def assert_still_relays(client, server):
    """Nothing else is under way in either direction, since it would arrive first."""
    client.send(request("last", "ping"))
    assert server.answer()["id"] == "last"
    assert client.receive() == result("last")


def test_unknown_methods_fields_and_odd_values_pass_byte_for_byte_both_ways(ends):
    proxy, client, server = ends
    for id, value in enumerate(ODD_VALUES):
        params = b'{"name":"t","arguments":{"v":%b},"_meta":{"progressToken":%b}}' % (value, value)
        for method in (b"tools/call", b"vendor/new"):
            asked = b'{"x": %b, "params":%b,"method":"%b","id":%d,"jsonrpc":"2.0"}' % (value, params, method, id)
            answered = b'{"result":{"_meta":%b,"new":[]},"x":1,"id":%d,"jsonrpc":"2.0"}' % (value, id)
            for sender, receiver in ((client, server), (server, client)):
                sender.send(asked)
                assert receiver.line() == asked
                receiver.send(answered)
                assert sender.line() == answered
    assert proxy.log.read_bytes().count(b'"outcome":"ok"') == len(ODD_VALUES)


def test_ids_of_each_type_and_direction_stay_apart(ends):
    proxy, client, server = ends
    ids = [0, "0", "", 2**70, -1]
    client.send(*(call(id, f"tool {id!r}") for id in ids))
    assert [server.receive()["id"] for _ in ids] == ids
    server.send(request(0, "roots/list"))
    assert client.receive() == request(0, "roots/list")
    client.send(result(0, roots=[]))
    assert server.receive() == result(0, roots=[])
    server.send(*(result(id, of=repr(id)) for id in reversed(ids)))

    assert [client.receive() for _ in ids] == [result(id, of=repr(id)) for id in reversed(ids)]
    assert all(answer["tool"] == f"tool {answer['result']['of']}" for answer in proxy.records("answer"))


def test_progress_list_changes_and_the_servers_cancellations_pass_in_order(ends):
    _, client, server = ends
    client.send(call(1, "slow"))
    server.receive()
    said = [
        notification("notifications/progress", progressToken=1, progress=0.5),
        notification("notifications/tools/list_changed"),
        request(1, "elicitation/create"),
        cancel(1),
        result(1),
    ]
    server.send(*said)
    assert [client.receive() for _ in said] == said


def test_each_kind_of_answer_is_logged_with_its_outcome(ends):
    proxy, client, server = ends
    answers = [
        ("ok", {"result": {"content": []}}),
        ("ok", {"result": {"content": []}, "error": None}),
        ("tool_error", {"result": {"isError": True}}),
        ("protocol_error", {"error": {"code": -1, "message": "no", "data": [1]}}),
        ("input_required", {"result": {"resultType": "input_required"}}),
        ("task", {"result": {"resultType": "task"}}),
        ("task", {"result": {"task": {"taskId": "t"}}}),
    ]
    for id, (_, answer) in enumerate(answers):
        client.send(call(id, "t"))
        server.receive()
        server.send(whole := {"jsonrpc": "2.0", "id": id} | answer)
        assert client.receive() == whole
    assert proxy.outcomes() == [outcome for outcome, _ in answers]


def test_an_era_is_relayed_and_never_translated(ends):
    proxy, client, server = ends
    client.send(probe := stateless(request(0, "server/discover")))
    assert server.receive() == probe
    server.send(refusal := {"jsonrpc": "2.0", "id": 0, "error": {"code": -32601, "message": "Method not found"}})
    assert client.receive() == refusal
    client.send(request(1, "initialize", **OFFER))
    server.answer(protocolVersion="2024-11-05", serverInfo={"name": "old", "version": "3"})

    assert client.receive()["result"]["protocolVersion"] == "2024-11-05"
    assert proxy.records("peer")[-1].items() >= {"role": "server", "name": "old", "protocol": "2024-11-05"}.items()


def test_a_cancelled_call_is_logged_once_and_its_late_answer_dropped(ends):
    proxy, client, server = ends
    client.send(call(1, "slow"), cancel(1), cancel(1))
    assert [server.receive() for _ in range(3)] == [call(1, "slow"), cancel(1), cancel(1)]
    server.send(result(1))
    assert_still_relays(client, server)
    assert proxy.outcomes() == ["cancelled"]


def test_cancelling_a_finished_call_changes_nothing(ends):
    proxy, client, server = ends
    client.send(call(1, "quick"))
    server.answer()
    client.receive()
    before = proxy.log.read_bytes()
    client.send(cancel(1))
    assert server.receive() == cancel(1)
    assert_still_relays(client, server)
    assert proxy.log.read_bytes() == before


def test_a_second_request_under_an_open_id_never_takes_the_firsts_answer(ends):
    proxy, client, server = ends
    client.send(call(1, "first"), call(1, "second"))
    assert client.receive()["id"] is None
    assert server.answer(of="first")["params"]["name"] == "first"
    assert client.receive() == result(1, of="first")
    assert "second" in proxy.notes()


def test_noise_from_the_server_is_reported_and_never_reaches_the_client(ends):
    proxy, client, server = ends
    noise = [b"Listening on stdio", b"\xff\xfe", b"[1]", b"42", b'{"id":1,"level":"info"}', b"\x1b[31mred"]
    client.send(call(1, "t"))
    server.receive()
    server.send(*noise, b"", b"\r", result(99), json.dumps(result(1)).encode() + b"\r")

    assert client.receive() == result(1)
    assert len(proxy.records("note")) == len(noise) + 1
    assert "Listening on stdio" in proxy.stderr
    assert "\x1b" not in proxy.stderr


def test_a_log_line_with_an_id_does_not_spoil_the_call_of_that_id(ends):
    _, client, server = ends
    client.send(call(1, "slow"), call(2, "garbled"))
    server.receive(), server.receive()
    server.send(b'{"id":1,"level":"info"}', b'{"jsonrpc":"2.0","id":2,"result":{"text":"\xff"}}')
    assert client.receive()["id"] == 2
    server.send(result(1))
    assert client.receive() == result(1)


def test_a_character_split_between_writes_arrives_whole(ends):
    _, client, server = ends
    line = json.dumps(notification("n", text="✓𝄞"), ensure_ascii=False).encode()
    for sender, receiver in ((client, server), (server, client)):
        for cut in range(line.index(b"\xe2"), line.index(b"\xe2") + 7):
            # The first line's arrival shows that the proxy has read the piece after it.
            sender.channel.sendall(line + b"\n" + line[:cut])
            assert receiver.line() == line
            sender.send(line[cut:])
            assert receiver.line() == line


def test_an_unreadable_answer_gives_an_error_and_not_silence(ends):
    proxy, client, server = ends
    answers = [
        b'{"jsonrpc":"2.0","id":0,"result":{"method":"\xff"}}',
        b'{"result":{"id":9,"text":"\xff"},"id":1,"jsonrpc":"2.0"}',
        b'Working...{"jsonrpc":"2.0","id":2,"result":{}}',
        b'{"jsonrpc":"2.0","id":3,"result":{"cut',
        b'{"jsonrpc":"2.0","id":4}',
    ]
    for id, answer in enumerate(answers):
        client.send(call(id, "t"))
        server.receive()
        server.send(answer)
    errors = [client.receive() for _ in answers]

    assert [error["id"] for error in errors] == list(range(len(answers)))
    assert "not UTF-8" in errors[0]["error"]["message"]
    assert proxy.outcomes() == ["protocol_error"] * len(answers)


def test_malformed_requests_get_an_error_and_never_reach_the_server(ends):
    proxy, client, server = ends
    cases = [
        (b"{not json", None, -32700),
        (b'{"jsonrpc":"2.0","method":"tools/call","id":5,"params":{"name":"\xff"}}', 5, -32700),
        (b'{"id":6,"method":"ping"}', 6, -32600),
        (b'{"jsonrpc":"2.0","id":7}', 7, -32600),
        (b'{"jsonrpc":"2.0","id":{},"method":"ping"}', None, -32600),
        (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', None, -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', None, -32600),
        (b'{"jsonrpc":"2.0","id":8,"method":5}', 8, -32600),
        (b'{"jsonrpc":"2.0","id":9,"method":"tools/call"}', 9, -32602),
        (b'{"jsonrpc":"2.0","id":10,"method":"tools/call","params":{"name":["t"]}}', 10, -32602),
        (b'{"jsonrpc":"2.0","id":11,"method":"ping","params":"x"}', 11, -32602),
        (b'{"jsonrpc":"2.0","method":"tools/call","params":{"name":"t"}}', None, -32600),
        (b'{"jsonrpc":"2.0","id":12,"method":"ping","params":' + b"[" * 100_000, 12, -32700),
        ([call(13, "t")], None, -32600),
        (b"null", None, -32600),
    ]
    for line, id, code in cases:
        answer = client.ask(line)
        assert (answer["id"], answer["error"]["code"]) == (id, code), line
    assert_still_relays(client, server)
    assert len(proxy.records("note")) + len(proxy.outcomes()) == len(cases)


def test_the_server_is_told_when_its_request_or_the_reply_is_unreadable(ends):
    _, client, server = ends
    assert server.ask(b'{"jsonrpc":"2.0","id":1,"method":"roots/list","params":"\xff"}')["error"]["code"] == -32700
    server.send(request(2, "roots/list"))
    client.receive()
    client.send(b'{"jsonrpc":"2.0","id":2,"result":"\xff"}')
    assert server.receive().keys() == {"jsonrpc", "id", "error"}


def test_a_dying_server_fails_its_open_calls_and_all_later_ones(ends):
    proxy, client, server = ends
    client.send(call(1, "a"), call(2, "b"))
    server.receive(), server.receive()
    server.close()

    errors = [client.receive(), client.receive(), client.ask(call(3, "c"))]
    assert [error["error"]["message"] for error in errors] == ["The server exited with status 7."] * 3
    assert proxy.outcomes() == ["upstream_lost"] * 3
    assert "status 7" in proxy.stderr


def test_a_hanging_server_gives_a_timeout_and_is_told_to_stop(rig):
    proxy, server = rig.front("--call-timeout", 0.2), rig.server()
    assert "no answer in 0.2 s" in proxy.client.ask(call(1, "hang"))["error"]["message"]
    assert [server.receive()["method"] for _ in range(2)] == ["tools/call", "notifications/cancelled"]
    server.send(result(1), notification("after"))

    assert proxy.client.receive() == notification("after")
    assert proxy.outcomes() == ["timeout"]


def sized(template, size):
    return template % (b"x" * (size - len(template) + 2))


ASKED = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"a":"%b"}}}'
ANSWERED = b'{"result":{"a":"%b"},"jsonrpc":"2.0","id":1}'


def test_messages_of_64_mib_pass_both_ways(ends):
    _, client, server = ends
    for sender, receiver, template in ((client, server, ASKED), (server, client, ANSWERED)):
        sender.send(line := sized(template, MAX_MESSAGE))
        is_same = receiver.line() == line  # pytest would take minutes to explain a difference
        assert is_same


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads peak memory from /proc")
def test_larger_messages_are_refused_clearly_and_in_bounded_memory(ends):
    proxy, client, server = ends
    refusal = client.ask(sized(ASKED, MAX_MESSAGE + 1))
    assert (refusal["id"], refusal["error"]["message"]) == (1, "the message is over the limit of 64 MiB")
    client.send(call(1, "big"))
    server.receive()
    start, end = ANSWERED.split(b"%b")
    for piece in (start, *[b"x" * (1 << 20)] * 256, end + b"\n"):
        server.channel.sendall(piece)

    assert "over the limit of 64 MiB" in client.receive()["error"]["message"]
    assert_still_relays(client, server)
    peak_kib = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{proxy.process.pid}/status").read_text())[1]
    assert int(peak_kib) < 200 << 10
