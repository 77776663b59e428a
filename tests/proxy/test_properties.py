"""Seeded properties of the framing, and of the relay under any order of events."""

import asyncio
import json
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from proxy.conditions import Condition
from proxy.hosting import hosted
from proxy.log.reader import read_log
from proxy.log.records import Answer, Backend, Call
from proxy.messages import Malformed, Oversize, parse, require_utf8
from proxy.pipes import Framer
from proxy.subject import Subject
from proxy.upstreams import Site
from tests.proxy.rig import as_bytes, call, cancel, result

LINES = st.lists(st.binary(max_size=40).map(lambda line: line.translate(None, b"\r\n")))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(LINES, st.lists(st.integers(0, 400)), st.integers(1, 50))
def test_lines_come_out_as_they_went_in_however_the_stream_is_cut(lines, cuts, limit):
    stream, framer = b"".join(line + b"\n" for line in lines), Framer(limit)
    edges = [0, *sorted(cuts), None]
    found = [line for start, end in pairwise(edges) for line in framer.feed(stream[start:end])]
    assert [None if isinstance(line, Oversize) else line for line in found] == [
        None if len(line) > limit else line for line in lines
    ]


def raises_unicode_error(check):
    try:
        check()
    except UnicodeDecodeError:
        return True
    return False


@given(st.integers((1 << 14) - 6, 1 << 14), st.text(max_size=4).map(str.encode), st.binary(max_size=2), st.booleans())
def test_checking_utf8_in_pieces_agrees_with_decoding_it_whole(before, text, rubbish, more):
    data = b"x" * before + text + rubbish + b"y" * 20 * more
    assert raises_unicode_error(lambda: require_utf8(data)) == raises_unicode_error(data.decode)


@given(VALUES, st.integers(0, 200), st.integers(0, 5), st.binary(max_size=3))
def test_a_damaged_message_is_read_as_json_reads_it_or_refused(value, place, length, rubbish):
    line = bytearray(as_bytes(call(7, "t", value=value)))
    assert parse(bytes(line)).id == 7
    line[place : place + length] = rubbish
    try:
        message = parse(bytes(line))
    except Malformed as fault:
        assert fault.code in (-32700, -32600)
    else:
        assert message.method == json.loads(line).get("method")


class Recorder:
    timeout, answers_late = 1000.0, True

    def __init__(self):
        self.lines = []

    def send(self, packets):
        self.lines += [line for _, line in packets]

    async def close(self):
        pass


IDS = st.sampled_from([0, 1, "1", 2**70])
EVENTS = st.one_of(
    st.tuples(st.sampled_from(["open", "open", "secret", "answer", "answer", "cancel"]), IDS, VALUES),
    st.tuples(st.sampled_from(["client noise", "server noise"]), st.none(), st.binary(min_size=1, max_size=5)),
    st.tuples(st.just("timeout"), st.none(), st.none()),
)


async def play(events, folder):
    """Hold the relay to a model in which each call has one outcome, and only its own answer."""
    server, client = Recorder(), Recorder()
    subject = Subject(Condition(hide=("secret",)), Backend("command"), lambda *_: server, {"open": "", "secret": ""})
    outcomes, waiting, given_up = [], {}, set()

    def settle(ids, outcome):
        for id in ids:
            outcomes[waiting.pop(id)] = outcome

    with hosted(subject, Site(folder), folder / "log", quiet=True) as (_, open_relay):
        relay = open_relay(client.send)
        for kind, id, value in events:
            server.lines, client.lines = [], []
            if kind in ("open", "secret"):
                relay.from_client([line := as_bytes(call(id, kind, value=value))])
                is_free = id not in waiting and id not in given_up
                passes = is_free and kind == "open"
                assert (server.lines, len(client.lines)) == (([line], 0) if passes else ([], 1))
                assert id not in waiting or json.loads(client.lines[0])["id"] is None
                waiting |= {id: len(outcomes)} if passes else {}
                outcomes += ["unanswered" if passes else "hidden"] * is_free
            elif kind == "answer":
                relay.from_upstream([line := as_bytes(result(id, value=value))])
                assert client.lines == [line] * (id in waiting)
                settle(waiting.keys() & {id}, "ok")
                given_up -= {id}
            elif kind == "cancel":
                relay.from_client([line := as_bytes(cancel(id))])
                assert (server.lines, client.lines) == ([line], [])
                given_up |= waiting.keys() & {id}
                settle(waiting.keys() & {id}, "cancelled")
            elif kind == "timeout":
                relay.expire(time.monotonic() + 2 * server.timeout)
                assert [json.loads(line)["id"] for line in client.lines] == list(waiting)
                given_up |= waiting.keys()
                settle(list(waiting), "timeout")
            else:
                (relay.from_client if kind == "client noise" else relay.from_upstream)([b"!" + value])
                assert (server.lines, len(client.lines)) == ([], kind == "client noise")
        await relay.close()
    return outcomes


@settings(max_examples=200)
@given(st.lists(EVENTS, min_size=5, max_size=25))
def test_in_any_order_of_events_each_call_has_one_outcome_and_only_its_own_answer(events):
    with tempfile.TemporaryDirectory() as folder:
        outcomes = asyncio.run(play(events, Path(folder)))
        records = list(read_log(Path(folder, "log")))
    assert sum(type(record) is Call for record in records) == len(outcomes)
    assert sorted((r.call, r.outcome) for r in records if isinstance(r, Answer)) == list(enumerate(outcomes, 1))
