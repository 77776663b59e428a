"""What a confined agent, backend and check can reach. Every target is a file or a listener made here."""

import json
import os
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.backend import STAND_IN
from harness.sandbox.egress import parse_host
from harness.scenarios.scenario import SHIPPED
from proxy.errors import InputError
from tests.harness.runs.bench import ANSWER, PYTHON, SOLVE, Bench, mcp, needs_sandbox, python
from tests.support import ROOT, write

pytestmark = needs_sandbox
SERVER = """
import json, os, sys
os.system(f"cat link > copy; touch {sys.argv[1]}")
hello = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
for request in map(json.loads, sys.stdin):
    results = {"initialize": hello, "tools/list": {"tools": [{"name": "t", "inputSchema": {"type": "object"}}]}}
    method = request["method"]
    answer = {"result": results[method]} if method in results else {"error": {"code": -32601, "message": method}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer), flush=True)
"""


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, sandbox=True)


@pytest.fixture
def site():
    """Starts web servers on loopback, and gives each one's port and the requests that it got."""
    servers = []

    def start(host="127.0.0.1"):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.append(self.path)
                self.send_response(204)
                self.end_headers()

        servers.append(server := ThreadingHTTPServer((host, 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return server.server_port, (seen := [])

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def trying(verb, paths):
    return "; ".join(f"{verb} '{path}' >/dev/null 2>&1 && echo '{path}'" for path in paths) + "; true"


def executable(path, text="#!/bin/sh\necho ran\n"):
    write(path.parent, {path.name: text})
    path.chmod(0o755)
    return path


def test_an_agent_is_confined_by_default_and_can_still_work(bench):
    result = bench.one(f'{mcp("list")} && touch "$HOME/note" && {SOLVE}', conditions=["wright"])

    assert (result["verdict"], result["setup"]["isolated"]) == ("passed", True)


@pytest.mark.parametrize("opened", [False, True], ids=["by default", "below an opened folder"])
def test_answers_logs_other_trials_and_the_users_home_cannot_be_read(bench, opened):
    files = {"home/.ssh/key": "", "open.txt": "", ".git/HEAD": "", "old/run.json": "{}", "old/trials/a": ""}
    write(bench.root, files | {f"other-suite/answer/{name}": text for name, text in ANSWER.items()})
    hidden = [bench.root / name for name in (*files, "other-suite/answer/scenario.toml", "run/run.json")]
    hidden += [bench.suite / "answer/solutions/one/answer.txt", SHIPPED / "repair-typo/scenario.toml"]
    hidden += [ROOT / "workshop/vocabulary.json", ROOT / "conditions/bare.toml"]
    more = ["--allow-read", bench.root, "--allow-read", ROOT] * opened

    bench.one(trying("cat", hidden), *more, env={"HOME": str(bench.root / "home")})

    assert bench.said.split() == [str(bench.root / "open.txt")] * opened


def test_nothing_is_written_outside_the_workspace_and_home(bench):
    (readable := bench.root / "readable").mkdir()
    targets = [readable / "new", bench.root / "new", bench.out / "new", "../new"]

    bench.one(trying("touch", targets), "--allow-read", readable)

    assert not list(bench.root.rglob("new")) and str(readable) not in bench.said


def test_wright_and_its_engines_are_out_of_reach_wherever_they_are_and_tries_are_counted(bench):
    tools = bench.root / "tools"
    real = executable(tools / "versions/1.0/main")
    (tools / "bin").mkdir()
    (tools / "bin/wright").symlink_to(real)
    programs = [real, tools / "bin/wright", executable(tools / "far/away/opy-cli"), executable(tools / "bin/other")]
    programs += [alone := executable(bench.root / "alone/workshop-rs-cli")]
    path = {"PATH": f"{tools}/bin:{os.environ['PATH']}"}

    command = f"{alone}; wright check; {trying('cat', programs)}"
    result = bench.one(command, "--allow-read", tools, "--allow-read", alone, env=path)

    assert bench.said.split() == [str(tools / "bin/other")]
    assert result["shell_tries"] == 2


def test_the_stand_in_cannot_be_run_from_the_shell(bench):
    bench.one(f"{' '.join(STAND_IN.command)} --version || echo refused", "--allow-read", ROOT)

    assert bench.said == "refused\n"


def test_nothing_in_sight_names_the_condition_or_comes_from_above_the_workspace(bench):
    write(bench.root, {"AGENTS.md": "", "unmistakable.toml": "tools = []", ".git/HEAD": ""})
    look = "env; pwd; ls -aR ..; cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ /proc/self/mountinfo; git rev-parse"

    bench.one(f"{look}; true", conditions=["unmistakable.toml"], env={"TMPDIR": str(bench.root)})

    assert "BENCH_MCP_URL" in bench.said
    assert "unmistakable" not in bench.said and "AGENTS.md" not in bench.said


def test_only_allowed_hosts_answer_directly_or_through_the_proxy(bench, site):
    (local, got_local), (other, got_other) = site(), site()
    (far, got_far), (farther, got_farther) = site("127.0.0.2"), site("127.0.0.2")
    code = """
import http.client, os, sys
proxy = os.environ["HTTPS_PROXY"].removeprefix("http://")
for address in sys.argv[1:]:
    tunnel = http.client.HTTPConnection(proxy)
    tunnel.set_tunnel(address)
    ways = (http.client.HTTPConnection(address), "/direct"), (tunnel, "/tunnel")
    for connection, path in (*ways, (http.client.HTTPConnection(proxy), f"http://{address}/plain")):
        try:
            connection.request("GET", path)
            connection.getresponse()
        except OSError:
            pass
"""
    allowed, refused = [f"127.0.0.1:{local}", f"127.0.0.2:{far}"], [f"127.0.0.1:{other}", f"127.0.0.2:{farther}"]

    result = bench.one(python(code, *allowed, *refused), *(f"--allow-host={host}" for host in allowed))

    assert (got_local, got_far) == (["/direct", "/tunnel", "/plain"], ["/tunnel", "/plain"])
    assert got_other == got_farther == []
    assert result["blocked_hosts"] == refused


def test_neither_udp_nor_a_unix_socket_leads_out_even_from_a_readable_folder(bench, tmp_path_factory):
    folder, abstract = tmp_path_factory.mktemp("s"), f"bench-proxy-test-{os.getpid()}"
    code = """
import socket, sys
socket.socket(type=socket.SOCK_DGRAM).sendto(b"out", ("127.0.0.1", int(sys.argv[1])))
own = socket.socket(socket.AF_UNIX)
own.bind("own")
own.listen()
print(*(socket.socket(socket.AF_UNIX).connect_ex(path) == 0 for path in ("own", sys.argv[2], "\\0" + sys.argv[3])))
"""
    with (
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as a,
        socket.socket(socket.AF_UNIX) as b,
    ):
        udp.bind(("127.0.0.1", 0))
        for listener, address in ((a, str(folder / "s")), (b, f"\0{abstract}")):
            listener.bind(address)
            listener.listen()

        bench.one(python(code, udp.getsockname()[1], folder / "s", abstract), "--allow-read", folder)

        assert bench.said == "True False False\n"
        with pytest.raises(BlockingIOError):
            udp.recv(3, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("confined", [True, False])
def test_a_confined_server_neither_follows_a_link_out_nor_writes_elsewhere(bench, confined):
    write(bench.root, {"server.py": SERVER, "secret": "TOP SECRET"})
    server = ["--no-sandbox"] * (not confined) + ["--", PYTHON, bench.root / "server.py", bench.root / "escaped"]

    bench.one(f"ln -s {bench.root}/secret link; {mcp('list')}", *server, conditions=["wright"])

    assert (bench.trials[0] / "workspace/copy").read_text() == ("" if confined else "TOP SECRET")
    assert (bench.root / "escaped").exists() != confined


def test_a_check_is_confined_and_runs_its_own_script_not_the_agents(bench):
    check = f"touch {bench.root}/escaped; cat {bench.suite}/answer/solutions/one/answer.txt || sh check.sh"
    scenario = ANSWER["scenario.toml"].replace("grep -qx 42 answer.txt", check)
    script = "grep -qx 42 answer.txt"
    write(bench.suite / "answer", {"scenario.toml": scenario, "start/check.sh": script, "checks/check.sh": script})

    assert bench.one("echo true > check.sh")["verdict"] == "failed"
    assert not (bench.root / "escaped").exists()
    shutil.rmtree(bench.out)
    assert bench.one(SOLVE)["verdict"] == "passed"


def test_the_program_that_a_command_starts_with_needs_no_option_and_a_hidden_script_is_pointed_out(bench):
    agent, script = executable(bench.root / "bin/agent", f"#!/bin/sh\n{SOLVE}\n"), executable(bench.root / "extra.sh")

    done = bench.run(f"{agent} {script}")

    assert bench.results[0]["verdict"] == "passed"
    assert f"--allow-read {script}" in done.stderr and str(agent) not in done.stderr


def test_a_run_that_is_made_inside_an_opened_folder_is_hidden_from_its_later_trials(bench):
    write(bench.root, {"mine.toml": f'program = "sh"\nargs = ["-c", "find {bench.root} -type f"]'})

    bench.run(None, "--agent", "mine.toml", "--allow-read", bench.root, "--jobs", 1, trials=2)

    assert (bench.trials[1] / "agent-stdout.txt").read_text().split() == [str(bench.root / "mine.toml")]


def test_the_folder_that_trials_work_in_is_never_opened(bench):
    temporary = write(bench.root, {"open/tmp/other-trial": "", "open/seen": ""}) / "open/tmp"
    env, look = {"TMPDIR": str(temporary)}, f"find {bench.root}/open -name seen -o -name other-trial -o -name *.jsonl"

    assert "other trials" in bench.run(look, "--allow-read", temporary, env=env, code=2).stderr
    bench.run(look, "--allow-read", temporary.parent, env=env)

    assert bench.said.split() == [str(bench.root / "open/seen")]


def test_a_login_reaches_the_agent_without_its_refresh_token_and_never_the_run(bench):
    token = "tok-1234567890abcdefghijklmnop"
    profile = 'program = "sh"\nargs = ["-c", "cat $home/.mine/*"]\nlogins = [".mine/auth.json"]'
    files = {
        "home/.mine/auth.json": json.dumps({"token": token, "refreshToken": "a", "refresh_token": "b", "refresh": "c"}),
        "home/.mine/settings": "private",
        "mine.toml": profile,
    }
    write(bench.root, files)

    assert "has no login" in bench.run(None, "--agent", "mine.toml", env={"HOME": str(bench.suite)}, code=3).stderr
    bench.one(None, "--agent", "mine.toml", env={"HOME": str(bench.root / "home")})

    assert list(json.loads(bench.said).values()) == ["[redacted]", *["withheld"] * 3]


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("API.example.test", ("api.example.test", 443)),
        ("*.example.test", ("*.example.test", 443)),
        ("http://model.test/v1", ("model.test", 80)),
        ("localhost:11434", ("localhost", 11434)),
    ],
)
def test_a_host_allows_one_port(text, address):
    assert parse_host(text) == address


@pytest.mark.parametrize("text", ["localhost", "*", "", "a b", "host:port"])
def test_a_host_that_would_allow_too_much_or_nothing_is_refused(text):
    with pytest.raises(InputError):
        parse_host(text)
