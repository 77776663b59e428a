"""Real `serve` sessions, and a Wright with one fault: the stand-in, behind a function that changes its answers."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from tests.support import BENCH_PROXY

_WRIGHT = """#!{python}
import json, os, sys
from workshop.standin.__main__ import main
from workshop.standin.service import Service

def reply(self, line, honest=Service.reply):
    op, answer = json.loads(line)["op"], honest(self, line)
    result = answer.get("result")
    {fault}
    return answer

Service.reply = reply
sys.exit(main())
"""


def faulty_wright(folder, fault="pass"):
    """An environment in which it is the `wright` on PATH."""
    folder.mkdir(exist_ok=True)
    (folder / "wright").write_text(_WRIGHT.format(python=sys.executable, fault=fault))
    (folder / "wright").chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


def rule(name, *actions, event="Ongoing - Global;"):
    body = "".join(f"\t\t{action};\n" for action in actions)
    return f'rule("{name}")\n{{\n\tevent\n\t{{\n\t\t{event}\n\t}}\n\n\tactions\n\t{{\n{body}\t}}\n}}\n\n'


@contextmanager
def session(workspace, log, *options, env=None):
    """Gives a function that calls a tool and returns the text of its answer."""
    command = [*BENCH_PROXY, "serve", "--condition", "wright", "--log", log, *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=workspace, env=env, text=True, **pipes) as server:

        def ask(method, params):
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=server.stdin)
            server.stdin.flush()
            return json.loads(server.stdout.readline())

        def call(tool, **arguments):
            answer = ask("tools/call", {"name": tool, "arguments": arguments})
            return answer["result"]["content"][0]["text"] if "result" in answer else answer["error"]["message"]

        ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test"}})
        yield call
