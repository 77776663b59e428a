import socket

import psutil
import pytest

from proxy.fronts.http import MAX_SESSIONS
from proxy.messages import MAX_MESSAGE
from tests.proxy.rig import (
    META,
    OFFER,
    End,
    as_bytes,
    call,
    cancel,
    eventually,
    is_gone,
    notification,
    request,
    result,
    stateless,
)
from tests.support import cli

HELLO = request(0, "initialize", **OFFER)


@pytest.fixture
def proxy(rig):
    return rig.front("--http", 0)


def progress(token):
    return notification("notifications/progress", progressToken=token, progress=1)


def test_it_listens_on_loopback_only_and_checks_host_and_origin(rig):
    proxy = rig.serve("--http", 0, condition="bare")
    cases = [
        ({}, 200),
        ({"host": "localhost:1", "origin": "http://localhost:3000"}, 200),
        ({"host": "example.test"}, 421),
        ({"host": "127.0.0.1.example.test"}, 421),
        ({"origin": "http://example.test"}, 403),
        ({"origin": "http://localhost.example.test"}, 403),
        ({"origin": "null"}, 403),
        ({"content-type": "text/plain"}, 415),
    ]
    assert [(headers, proxy.http(HELLO, headers).status) for headers, _ in cases] == cases
    sockets = psutil.Process(proxy.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN] == ["127.0.0.1"]


def test_requests_that_fit_no_session_get_the_status_that_the_protocol_names(rig):
    proxy = rig.serve("--http", 0, condition="bare")
    ping, modern = request(1, "ping"), {"mcp-protocol-version": "2026-07-28", "mcp-method": "ping"}

    assert proxy.http(ping).status == 400
    assert proxy.http(ping, {"mcp-session-id": "none"}).status == 404
    assert proxy.http(HELLO, path="/other").status == 404
    assert proxy.http(method="GET").status == 405
    assert proxy.http(b"{").receive()["error"]["code"] == -32700
    assert proxy.http(ping, modern).receive()["error"]["code"] == -32602
    assert proxy.http(stateless(request(1, "tools/list")), modern).receive()["error"]["code"] == -32020
    assert proxy.post_stateless(ping).status == 404
    assert proxy.http(b" " * (MAX_MESSAGE + 1)).status == 413
    assert "over the limit of 64 MiB" in proxy.notes()


def test_a_port_in_use_is_an_error_with_its_cure():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("serve", "--condition", "bare", "--http", taken.getsockname()[1], code=3)
    assert "Choose another" in done.stderr


def test_pipelined_and_chunked_requests_are_answered_in_order_and_rubbish_ends_the_connection(rig):
    proxy = rig.serve("--http", 0, condition="bare")
    end = rig.keep(End(socket.create_connection(("127.0.0.1", int(proxy.url.split(":")[2][:-4])))))
    head = b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    first, second = (as_bytes(HELLO | {"id": id}).replace(b", ", b",\n") for id in ("first", "second"))
    end.channel.sendall(
        b"%bContent-Length: %d\r\n\r\n%b" % (head, len(first), first)
        + b"%bTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (head, len(second), second)
    )
    heard = b""
    while b'"second"' not in heard:
        heard += end.channel.recv(4096)
    end.send(b"\0rubbish")

    assert 0 < heard.index(b'"first"') < heard.index(b'"second"')
    assert b"HTTP/1.1 400" in end.line()


def test_clients_with_the_same_ids_have_their_own_servers_answers_and_records(rig, proxy):
    sessions = {name: rig.session(proxy) for name in ("a", "b")}
    replies = {name: proxy.http(call(1, name), headers) for name, (headers, _) in sessions.items()}
    for name in ("b", "a"):
        assert sessions[name][1].answer(of=name) == call(1, name)
        assert replies[name].receive() == result(1, of=name)
    assert [(r["client"], r["tool"], r["result"]["of"]) for r in proxy.records("answer")] == [
        (2, "b", "b"),
        (1, "a", "a"),
    ]


def test_progress_and_the_servers_requests_stream_before_the_answer(rig, proxy):
    headers, server = rig.session(proxy)
    reply = proxy.http(request(1, "tools/call", name="t", _meta={"progressToken": "p"}), headers)
    server.receive()
    server.send(progress("p"), request(1, "roots/list"))
    assert [reply.receive(), reply.receive()] == [progress("p"), request(1, "roots/list")]
    assert proxy.http(result(1, roots=[]), headers).status == 202
    assert server.receive() == result(1, roots=[])
    server.send(result(1))
    assert [reply.receive(), reply.line()] == [result(1), b""]


def test_what_the_server_says_between_calls_reaches_the_clients_stream(rig, proxy):
    headers, server = rig.session(proxy)
    server.send(early := notification("notifications/tools/list_changed"))
    stream = proxy.http(headers=headers, method="GET")
    assert stream.receive() == early
    server.send(late := request("s", "ping"))
    assert stream.receive() == late


def test_in_the_handshake_era_a_notification_cancels_and_hanging_up_does_not(rig, proxy):
    headers, server = rig.session(proxy)
    dropped = proxy.http(call(1, "dropped"), headers)
    server.receive()
    dropped.close()
    cancelled = proxy.http(call(2, "cancelled"), headers)
    assert server.receive()["id"] == 2
    assert proxy.http(cancel(2), headers).status == 202
    assert (server.receive(), cancelled.line()) == (cancel(2), b"")
    server.send(result(1))
    eventually(lambda: proxy.outcomes() == ["cancelled", "ok"])


def test_in_the_stateless_era_hanging_up_cancels(rig, proxy):
    reply, server = proxy.post_stateless(call(1, "slow")), rig.server()
    server.receive()
    reply.close()
    assert server.receive() == cancel(1)
    assert proxy.outcomes() == ["cancelled"]


def test_stateless_requests_with_the_same_id_and_token_get_their_own_progress_and_answers(rig, proxy):
    first, server = proxy.post_stateless(call(1, "first"), progressToken=7), rig.server()
    asked = [server.receive()]
    second = proxy.post_stateless(call(1, "second"), progressToken=7)
    asked.append(server.receive())
    assert asked[0] == stateless(call(1, "first"), progressToken=7)
    for message in reversed(asked):
        params = message["params"]
        server.send(progress(params["_meta"]["progressToken"]), result(message["id"], of=params["name"]))

    assert [second.receive(), second.receive()] == [progress(7), result(1, of="second")]
    assert [first.receive(), first.receive()] == [progress(7), result(1, of="first")]


def test_subscriptions_and_logs_reach_the_stateless_request_that_asked_for_them(rig, proxy):
    def change(id):
        return notification("notifications/tools/list_changed", _meta={META + "subscriptionId": id})

    quiet, server = proxy.post_stateless(call(1, "quiet")), rig.server()
    server.receive()
    listening = proxy.post_stateless(request(1, "subscriptions/listen"))
    subscription = server.receive()["id"]
    logging = proxy.post_stateless(call(2, "logging"), **{META + "logLevel": "info"})
    server.receive()
    server.send(change(subscription), log := notification("notifications/message", data="x"), result(1))

    assert [listening.receive(), logging.receive(), quiet.receive()] == [change(1), log, result(1)]


def test_stateless_clients_of_different_names_are_logged_apart(rig):
    proxy = rig.serve("--http", 0, "--backend", "builtin")
    for name in ("a", "b", "a"):
        assert proxy.post_stateless(call(1, "wright_check"), name).status == 200
    assert [record["client"] for record in proxy.records("answer")] == [1, 2, 1]


def test_a_deleted_session_ends_its_server_and_a_dead_server_its_session(rig, proxy):
    headers, server = rig.session(proxy)
    assert proxy.http(headers=headers, method="DELETE").status == 200
    eventually(lambda: is_gone(server.pid))
    headers, server = rig.session(proxy)
    reply = proxy.http(call(1, "t"), headers)
    server.receive()
    server.close()

    assert "exited with status 7" in reply.receive()["error"]["message"]
    assert proxy.http(call(2, "t"), headers).status == 404


def test_abandoned_sessions_hold_a_bounded_number_of_processes_and_a_busy_one_is_kept(rig, proxy):
    headers, busy = rig.session(proxy)
    reply = proxy.http(call(1, "slow"), headers)
    busy.receive()
    abandoned = [rig.session(proxy) for _ in range(MAX_SESSIONS + 2)]

    eventually(lambda: sum(not is_gone(server.pid) for _, server in abandoned) == MAX_SESSIONS - 1)
    assert proxy.http(call(1, "t"), abandoned[0][0]).status == 404
    busy.send(result(1))
    assert reply.receive() == result(1)
