import json
import os
import resource
import stat
import subprocess
from hashlib import sha256
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from proxy.errors import InputError
from proxy.log.masking import masked_command
from proxy.log.reader import read_blob, read_log
from proxy.log.records import Answer
from proxy.log.sources import MAX_SOURCE, WRIGHT_SOURCES, Sources
from tests.proxy.rig import MODE, PATIENCE, call, eventually, result
from tests.support import BENCH_PROXY, cli, program, write


def calls(log):
    return [json.loads(line) for line in cli("calls", log, "--json").stdout.splitlines()]


def test_a_call_is_written_when_it_arrives_and_again_before_its_answer_leaves(ends):
    proxy, client, server = ends
    client.send(call(1, "t", a=1))
    server.receive()
    assert [(record["tool"], record["arguments"]) for record in proxy.records("call")] == [("t", {"a": 1})]
    server.send(result(1, content=[]))
    line = client.line()

    [answer] = proxy.records("answer")
    expected = {"tool": "t", "arguments": {"a": 1}, "result": {"content": []}, "size": len(line), "outcome": "ok"}
    assert answer.items() >= expected.items()
    assert answer["duration_ms"] > 0


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_proxy_that_is_ended_in_mid_call_loses_no_call(ends, ending):
    proxy, client, server = ends
    client.send(call(1, "answered"), call(2, "open"))
    server.answer(), server.receive(), client.receive()
    getattr(proxy.process, ending)()
    proxy.process.wait()
    assert [(call["tool"], call["outcome"]) for call in calls(proxy.log)] == [
        ("answered", "ok"),
        ("open", "unanswered"),
    ]


def test_by_default_the_log_is_private_outside_the_workspace_and_jq_reads_it(rig):
    proxy = rig.serve("--backend", "builtin", log=None, umask=0)
    proxy.client.ask(b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"\\ud83d","arguments":NaN}}')
    proxy.client.ask(b"\xff\x00")
    proxy.client.ask(call(2, "wright_check"))
    proxy.end()
    log = Path(proxy.said("The call log is (.*)")[1])

    assert not log.is_relative_to(rig.workspace)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (log.parent, *log.parent.rglob("*"))} == {0o600, 0o700}
    query = '(select(.type == "header") | [.version, .condition, .backend.kind, .entry]), (.outcome // empty)'
    printed = subprocess.run([program("jq"), "-c", query, log], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ['[1,"wright","builtin","mode.ws"]', '"protocol_error"', '"ok"']


def test_a_log_that_ends_in_half_a_line_opens_and_is_appended_to(tmp_path):
    log = tmp_path / "log"
    cli("serve", "--condition", "bare", "--log", log, input=json.dumps(call(1, "first")), cwd=tmp_path)
    log.write_bytes(log.read_bytes()[:-20])
    log.chmod(0o644)
    assert [call["tool"] for call in calls(log)] == ["first"]
    cli("serve", "--condition", "bare", "--log", log, input=json.dumps(call(1, "second")), cwd=tmp_path)
    assert [call["tool"] for call in calls(log)] == ["first", "second"]
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_file_that_is_no_log_is_left_alone(rig):
    entry = rig.workspace / "mode.ws"
    assert "is not a call log" in cli("serve", "--condition", "bare", "--log", entry, code=2).stderr
    assert "is not a call log" in cli("calls", entry, code=2).stderr
    assert entry.read_text() == MODE


def test_a_log_that_cannot_be_opened_stops_the_start(rig):
    done = cli("serve", "--condition", "bare", "--log", rig.workspace / "mode.ws/log", code=3)
    assert "Can't write the call log" in done.stderr


@pytest.mark.parametrize("full_at", ["call", "answer"])
def test_when_the_disk_fills_nothing_unlogged_passes_and_the_proxy_says_so_and_stops(rig, full_at):
    proxy = rig.front(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16)))
    server, large = rig.server(), "x" * (1 << 16)
    proxy.client.send(call(1, "t", text=large if full_at == "call" else ""))
    if full_at == "answer":
        server.answer(text=large)

    assert proxy.process.wait(PATIENCE) == 3
    assert (proxy.client.line(), server.line()) == (b"", b"")
    assert "Can't write the call log" in proxy.stderr


def test_an_edit_is_recorded_without_any_call_and_under_a_baseline(rig):
    proxy = rig.serve(condition="repo")
    proxy.said("Serving")
    write(rig.folder, {"new": "edited"}).joinpath("new").replace(rig.workspace / "mode.ws")
    snapshots = eventually(lambda: len(found := proxy.records("snapshot")) == 2 and found)
    assert [read_blob(proxy.log, s["files"]["mode.ws"]) for s in snapshots] == [MODE.encode(), b"edited"]


def test_follow_prints_each_call_as_it_is_answered(rig):
    proxy = rig.serve(condition="bare")
    proxy.said("Serving")
    with subprocess.Popen([*BENCH_PROXY, "calls", proxy.log, "--follow"], stdout=subprocess.PIPE, text=True) as tail:
        try:
            for name in ("first", "second"):
                proxy.client.ask(call(1, name))
                assert any(f" {name} " in line for line in tail.stdout)
        finally:
            tail.kill()


def scanner(root, globs=WRIGHT_SOURCES):
    sources = Sources(root, globs, None, ())
    return lambda: sources.scan(lambda content: sha256(content).hexdigest())


def test_a_snapshot_sees_every_rewrite_even_of_the_same_size_in_the_same_instant(tmp_path):
    scan = scanner(tmp_path)
    for number in range(100, 300):
        write(tmp_path, {"lib/a.opy": str(number)})
        assert scan() == {"lib/a.opy": sha256(b"%d" % number).hexdigest()}
    (tmp_path / "lib/a.opy").unlink()
    assert scan() == {}


def test_a_snapshot_reads_no_link_out_of_the_workspace_and_no_pipe_or_huge_file(tmp_path):
    root = write(tmp_path, {"outside.ws": "secret", "in/huge.ws": b"x" * (MAX_SOURCE + 1)}) / "in"
    (root / "link.ws").symlink_to("../outside.ws")
    (root / "up").symlink_to("..")
    os.mkfifo(root / "pipe.ws")
    assert scanner(root)() == {"huge.ws": None, "link.ws": None, "pipe.ws": None}


def test_dot_files_are_snapshotted_only_where_a_glob_names_them(tmp_path):
    write(
        tmp_path,
        dict.fromkeys(["a.yml", "src/b/c.PY", ".github/d.yml", ".venv/e.yml", ".env", "node_modules/f.yml"], ""),
    )
    assert set(scanner(tmp_path, ["*.yml"])()) == {"a.yml"}
    assert set(scanner(tmp_path, [".github/*.yml", ".env", "./src/**/*.py"])()) == {
        ".github/d.yml",
        ".env",
        "src/b/c.PY",
    }


def test_a_file_name_that_is_not_utf8_is_logged(rig):
    write(rig.workspace, {os.fsdecode(b"\xff.ws"): ""})
    proxy = rig.serve(condition="repo")
    assert proxy.end() == 0
    assert len(proxy.records("snapshot")[0]["files"]) == 2


@pytest.mark.parametrize(
    "words",
    [
        ["--api-key", "s3cr3t"],
        ["--token=s3cr3t"],
        ["GITHUB_TOKEN=s3cr3t"],
        ["--header", "Authorization: Bearer s3cr3t"],
        ["postgres://me:s3cr3t@localhost/db"],
        ["http://localhost/?key=s3cr3t&page=2"],
        ["-c", "server --password s3cr3t"],
    ],
)
def test_secrets_on_a_servers_command_line_are_masked(words):
    masked = masked_command(["server", *words, "--max-tokens", "5"])
    assert "s3cr3t" not in masked
    assert masked.endswith(" --max-tokens 5")


def test_a_key_on_the_command_line_reaches_the_server_but_not_the_log(rig):
    proxy = rig.serve("--", *rig.bridge, "--api-key", "s3cr3t")
    assert rig.server().arguments == ["--api-key", "s3cr3t"]
    assert "s3cr3t" not in proxy.log.read_text() + proxy.stderr


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = write(tmp_path_factory.mktemp("sample"), {"mode.ws": MODE})
    asked = "\n".join(json.dumps(call(id, tool)) for id, tool in enumerate(["wright_check", "nothing"]))
    cli("serve", "--condition", "wright", "--backend", "builtin", "--log", "log", input=asked, cwd=folder)
    return folder / "log"


def test_a_log_as_an_editor_saves_it_reads_the_same(sample, tmp_path):
    write(tmp_path, {"log": b"\xef\xbb\xbf" + sample.read_bytes().replace(b"\n", b"\r\n\r\n")})
    assert list(read_log(tmp_path / "log")) == list(read_log(sample))


def test_a_log_cut_at_any_byte_gives_the_records_that_are_whole(sample, tmp_path):
    whole, records = sample.read_bytes(), list(read_log(sample))
    assert sum(isinstance(record, Answer) for record in records) == 2
    for size in range(len(whole)):
        write(tmp_path, {"log": whole[:size]})
        assert list(read_log(tmp_path / "log")) == records[: whole[: size + 1].count(b"\n")]


def test_a_newer_log_asks_for_an_upgrade(sample, tmp_path):
    write(tmp_path, {"log": sample.read_bytes().replace(b'"version":1', b'"version":2', 1)})
    assert "Upgrade bench-proxy" in cli("calls", tmp_path / "log", code=2).stderr


DAMAGE = st.binary(max_size=4) | st.sampled_from([b"\n", b"null", b'"', b"\\ud83d", b"1e999", b"9" * 5000, b"[" * 2000])


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 8), DAMAGE), min_size=1, max_size=4))
def test_a_damaged_log_gives_sound_records_or_a_clear_error(sample, tmp_path, damages):
    data = bytearray(sample.read_bytes())
    for place, length, rubbish in damages:
        start = place * len(data) // 1000
        data[start : start + length] = rubbish
    try:
        records = list(read_log(write(tmp_path, {"log": bytes(data)}) / "log"))
    except InputError as error:
        assert "call log" in str(error)
        return
    untouched = set(bytes(data).split(b"\n")) & set(sample.read_bytes().splitlines())
    assert len(records) >= len(untouched)
    for answer in (record for record in records if isinstance(record, Answer)):
        for part in filter(None, (answer.arguments, answer.result, answer.error)):
            json.loads(bytes(part).decode(), parse_int=str)
