"""A tiny suite, and a way to run it as a user would."""

import json
import os
import shlex
import subprocess
import sys
import time

import psutil
import pytest

from harness.sandbox.box import why_no_sandbox
from tests.support import BENCH_PROXY, cli, write

PYTHON = os.path.realpath(sys.executable)
SOLVE = "echo 42 > answer.txt"
ANSWER = {
    "scenario.toml": 'family = "modification"\n[[check]]\nid = "answer"\nkind = "command"\nrun = "grep -qx 42 answer.txt"\n',  # noqa: E501
    "prompt.md": "Write the answer in answer.txt.\n",
    "start/answer.txt": "0\n",
    "docs/NOTES.md": "The answer is 42.\n",
    "solutions/one/answer.txt": "42\n",
}
_CLIENT = """
import json, os, sys, urllib.request
headers = {"content-type": "application/json", "accept": "application/json, text/event-stream"}
def ask(method, **params):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    with urllib.request.urlopen(urllib.request.Request(os.environ["BENCH_MCP_URL"], body, headers)) as answer:
        if session := answer.headers["mcp-session-id"]:
            headers["mcp-session-id"] = session
        print(answer.read().decode())
ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "test", "version": "1"})
for word in sys.argv[1:]:
    name, _, arguments = word.partition(" ")
    ask("tools/list") if name == "list" else ask("tools/call", name=name, arguments=json.loads(arguments or "{}"))
"""
needs_sandbox = pytest.mark.skipif(bool(why := why_no_sandbox()), reason=f"needs the sandbox: {why}")


def python(code, *arguments):
    return shlex.join([PYTHON, "-c", code, *map(str, arguments)])


def mcp(*steps):
    """A shell command that connects, then lists tools ("list") or calls them ("NAME JSON")."""
    return python(_CLIENT, *steps)


def eventually(holds, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def processes_with(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]


class Bench:
    def __init__(self, root, sandbox=False):
        self.root, self.suite, self.out = root, root / "suite", root / "run"
        self.flags = [] if sandbox else ["--no-sandbox"]
        write(self.suite / "answer", ANSWER)

    def arguments(self, command, *more, conditions=("bare",), trials=1, shipped=None):
        words = ["run", "--trials", trials, "--out", self.out, *self.flags]
        words += ["--agent-cmd", command] if command else []
        words += ["--scenario", shipped] if shipped else ["--scenarios", self.suite]
        words += [] if "--wright" in more else ["--backend", "builtin"]
        return [*map(str, [*words, *(word for name in conditions for word in ("--condition", name)), *more])]

    def run(self, command, *more, code=0, env=None, **shape):
        return cli(*self.arguments(command, *more, **shape), code=code, env=os.environ | (env or {}), cwd=self.root)

    def start(self, command, *more, **shape):
        arguments = self.arguments(command, *more, **shape)
        return subprocess.Popen([*BENCH_PROXY, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def one(self, command, *more, **options):
        """The result of a run of one trial."""
        self.run(command, *more, **options)
        (result,) = self.results
        return result

    @property
    def trials(self):
        return sorted(path.parent for path in self.out.glob("trials/*/*/*/result.json") if path.parent.name.isdigit())

    @property
    def results(self):
        return [json.loads((folder / "result.json").read_text()) for folder in self.trials]

    @property
    def said(self):
        (folder,) = self.trials
        return (folder / "agent-stdout.txt").read_text()

    @property
    def stored(self):
        return b"".join(os.fsencode(p) + (p.read_bytes() if p.is_file() else b"") for p in self.out.rglob("*"))
