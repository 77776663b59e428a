"""Projects and call logs of any size, made through the real proxy."""

import json
import re
import subprocess
from itertools import cycle, islice
from pathlib import Path

from benchmarks.support import BENCH_PROXY
from harness.scenarios.scenario import SHIPPED

_CALLS: tuple[tuple[str, dict[str, str]], ...] = (
    ("wright_check", {}),
    ("wright_lookup", {"language": "workshop", "query": "Wait"}),
    ("wright_lint", {}),
    ("wright_rules", {}),
    ("wright_call_graph", {}),
)
CALLS_BETWEEN_EDITS = 20


def project(times: int = 1) -> str:
    """A mode of 700 lines, with its rules and variables repeated under other names."""
    head, mark, rules = (SHIPPED / "understand-bounty/start/mode.ws").read_text("utf-8").partition("\nrule(")
    declared = re.compile(r"^\t+(\d+): (\w+)\n", re.M)
    names = re.compile(rf"\b(?:{'|'.join(name for _, name in declared.findall(head))})\b|(?<=rule\(\")")
    suffixes = [str(copy or "") for copy in range(times)]
    head = declared.sub(lambda line: "".join(f"{line[0][:-1]}{suffix}\n" for suffix in suffixes), head)
    return head + "".join(names.sub(rf"\g<0>{suffix}", mark + rules) for suffix in suffixes)


def request(id: int) -> bytes:
    tool, arguments = _CALLS[id % len(_CALLS)]
    params = {"name": tool, "arguments": arguments}
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).encode() + b"\n"


def record(workspace: Path, log: Path, calls: int, between_edits: int = CALLS_BETWEEN_EDITS) -> Path:
    """The log of an agent that breaks and mends its file by turns."""
    sound = project()
    versions = cycle([sound.replace("Wait(", "Wiat(", 1), sound])
    workspace.mkdir(exist_ok=True)
    (source := workspace / "mode.ws").write_text(sound, "utf-8")
    command = [BENCH_PROXY, "serve", "--condition", "wright", "--backend", "builtin", "--log", log]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=workspace, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as proxy:  # type: ignore[arg-type]
        assert proxy.stdin and proxy.stdout
        for start in range(0, calls, between_edits):
            source.write_text(f"{next(versions)}// edit {start}\n", "utf-8")
            proxy.stdin.writelines(map(request, ids := range(start, min(calls, start + between_edits))))
            proxy.stdin.flush()
            assert len(list(islice(proxy.stdout, len(ids)))) == len(ids)
    return log
