import sys

import pytest

from tests.support import cli, write

MARKUP = "</script><img src=x onerror=document.title='ran'>|[a](http://example.invalid)"
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b"
FORMULA = "=1+1"

_AGENT = f"""
import asyncio, os, pathlib
from mcp import Client, MCPError

TEXT = {MARKUP + ESCAPES!r}

async def main():
    async with Client(os.environ["BENCH_MCP_URL"]) as client:
        await client.list_tools()
        source = pathlib.Path("mode.ws")
        await client.call_tool("wright_check", {{}})
        source.write_text(source.read_text() + "// " + TEXT + "\\n")
        pathlib.Path(TEXT.replace("/", "") + ".ws").write_text(TEXT)
        for tool, arguments in [("wright_check", {{}}), ("wright_references", {{"symbol": TEXT}}), (TEXT, {{}})]:
            try:
                await client.call_tool(tool, arguments)
            except MCPError:
                pass

asyncio.run(main())
"""
_TASK = """
family = "diagnosis"
language = "workshop"
entry = "mode.ws"
[[check]]
id = "says"
kind = "command"
run = "tail -n 1 mode.ws; false"
"""


@pytest.fixture(scope="session")
def untidy_run(tmp_path_factory):
    """A real trial, whose agent puts markup and terminal escapes wherever it can, of a scenario named as a formula."""
    root = tmp_path_factory.mktemp("untidy")
    source = 'rule("a") { event { Ongoing - Global; } actions { Boost Leap(1); } }\n'
    write(root / "suite" / FORMULA, {"scenario.toml": _TASK, "prompt.md": "Mend it.", "start/mode.ws": source})
    write(root, {"agent.py": _AGENT})
    cli("run", "--agent-cmd", f"{sys.executable} {root / 'agent.py'}", "--no-sandbox", "--backend", "builtin",
        "--condition", "wright", "--scenarios", root / "suite", "--trials", 1, "--out", root / "run")  # fmt: skip
    return root / "run"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, and what it printed."""
    run = tmp_path_factory.mktemp("demo") / "run"
    return run, cli("demo", "--out", run).stdout
