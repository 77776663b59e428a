import json
import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.proxy.rig import call, eventually, is_gone, request
from tests.support import BENCH_PROXY, cli, write

# It ignores polite signals and the end of its input, and so does its child.
STUBBORN = """
import os, signal, sys, time
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    signal.signal(number, signal.SIG_IGN)
if sys.argv[1:]:
    os.setsid()
if os.fork():
    print('{"jsonrpc":"2.0","method":"ready"}', flush=True)
time.sleep(120)
"""
SERVER = ["--", sys.executable, "-ISc", STUBBORN]


def assert_none_is_left(family):
    assert len(family) >= 2
    eventually(lambda: all(is_gone(member.pid) for member in family))


@pytest.mark.parametrize(
    ("ending", "arguments"),
    [
        *((name, []) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGKILL", "end of input")),
        *((name, ["in a session of its own"]) for name in ("SIGTERM", "SIGKILL")),
    ],
)
def test_no_child_is_left_however_the_proxy_ends(rig, ending, arguments):
    proxy = rig.serve(*SERVER, *arguments)
    assert proxy.client.receive()["method"] == "ready"
    family = psutil.Process(proxy.process.pid).children(recursive=True)
    proxy.process.send_signal(signal.Signals[ending]) if ending.startswith("SIG") else proxy.end()
    assert_none_is_left(family)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_child_of_an_http_session_is_left(rig, ending):
    proxy = rig.serve("--http", 0, *SERVER)
    assert proxy.http(request(0, "initialize")).receive()["method"] == "ready"
    family = psutil.Process(proxy.process.pid).children(recursive=True)
    proxy.process.send_signal(ending)
    assert_none_is_left(family)


@pytest.mark.parametrize("front", [[], ["--http", 0]], ids=["stdio", "http"])
def test_more_signals_while_the_proxy_ends_bring_no_traceback(rig, front):
    proxy = rig.serve("--backend", "builtin", *front)
    eventually(lambda: "Serving" in proxy.stderr)
    while proxy.process.poll() is None:
        proxy.process.terminate()
        time.sleep(1e-5)
    assert "Traceback" not in proxy.stderr


def test_the_proxy_and_its_server_end_with_a_killed_client(tmp_path):
    command = [*BENCH_PROXY, "serve", "--condition", "wright", *SERVER]
    script = (
        f"from subprocess import *; p = Popen({command!r}, stdin=PIPE, stdout=PIPE);"
        "print(p.stdout.readline(), flush=True); p.wait()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=tmp_path) as client:
        assert b"ready" in client.stdout.readline()
        family = psutil.Process(client.pid).children(recursive=True)
        client.kill()
    assert_none_is_left(family)


def test_a_death_is_noticed_though_a_grandchild_holds_the_pipe(rig):
    proxy = rig.serve("--", "sh", "-c", "sleep 120 & read line; exit 3")
    assert "status 3" in proxy.client.ask(call(1, "t"))["error"]["message"]


def test_calls_from_a_file_are_answered_into_a_file_before_the_proxy_ends(rig):
    write(rig.folder, {"in": json.dumps(call(1, "wright_check"))})
    command = shlex.join([*BENCH_PROXY, "serve", "--condition", "wright", "--backend", "builtin"])
    subprocess.run(f"{command} <../in >../out", shell=True, check=True, cwd=rig.workspace)
    assert json.loads(json.loads((rig.folder / "out").read_text())["result"]["content"][0]["text"])["ok"]


def test_the_server_inherits_the_environment_and_stderr_and_runs_in_the_workspace(rig):
    command = ["--workspace", rig.workspace, "--", "sh", "-c", 'echo "$GREETING from $(pwd -P)" >&2']
    done = cli("serve", "--condition", "wright", *command, env=os.environ | {"GREETING": "hello"})
    assert f"hello from {rig.workspace}" in done.stderr


def test_a_missing_server_is_an_error_at_the_start():
    assert "'no-such-server' is not" in cli("serve", "--condition", "wright", "--", "no-such-server", code=3).stderr


def test_a_workshop_module_in_the_workspace_does_not_shadow_the_stand_in(rig):
    write(rig.workspace, {"workshop.py": "raise SystemExit(9)", "proxy.py": "raise SystemExit(9)"})
    assert "result" in rig.serve("--backend", "builtin").client.ask(call(1, "wright_check"))
