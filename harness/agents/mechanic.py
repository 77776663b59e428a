"""A rule-based MCP client. It knows no scenario: it does what the tools tell it, then checks again."""

import asyncio
import json
import re
from collections.abc import Callable
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from harness.agents import Ending, Identity, Stage
from harness.analysis.answers import KINDS, Diagnostic, read_result
from proxy import VERSION
from proxy.fronts.http import listen, url_of

MAX_ROUNDS = 12


def _offset(text: str, position: tuple[int, int]) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: position[0] - 1]) + position[1] - 1


def _declare(text: str, scope: str, name: str) -> str:
    if not re.search(r"^variables\s*\{", text, re.M):
        at = found.start() if (found := re.search(r"^(subroutines|rule|disabled rule)\b", text, re.M)) else len(text)
        text = f"{text[:at]}variables\n{{\n}}\n\n{text[at:]}"
    if not re.search(rf"^\s*{scope}:", text, re.M):
        text = re.sub(r"^variables\s*\{[^}]*?(?=\s*\})", rf"\g<0>\n\t{scope}:", text, count=1, flags=re.M)

    def add(section: re.Match[str]) -> str:
        slot = max(map(int, re.findall(r"(\d+):", section[0])), default=-1) + 1
        return f"{section[0]}\n\t\t{slot}: {name}"

    return re.sub(rf"^\s*{scope}:(\s*\d+:.*\S)*", add, text, count=1, flags=re.M)


def mend(text: str, problem: Diagnostic) -> str | None:
    """The source with one problem dealt with, if the tool's words say how."""
    if not (problem.start and problem.end):
        return None
    start, end = _offset(text, problem.start), _offset(text, problem.end)
    if suggestion := re.search(r"did you mean '([^']+)'", problem.message):
        return text[:start] + suggestion[1] + text[end:]
    if problem.message.startswith("expected ';'") and start == end:
        return f"{text[:start]};{text[start:]}"
    if scope := re.fullmatch("unknown-(global|player)-variable", problem.code):
        return _declare(text, scope[1], text[start:end])
    if problem.code == "while-without-wait" and (after := text.find(";", start) + 1):
        indent = text[text.rfind("\n", 0, start) + 1 : start]
        return f"{text[:after]}\n{indent}\tWait(0.250, Ignore Condition);{text[after:]}"
    return None


def _mend_one(workspace: Path, problems: list[Diagnostic], tell: Callable[[str], object]) -> bool:
    for problem in problems:
        path = (workspace / problem.path).resolve()
        if path.is_relative_to(workspace) and path.is_file():
            if mended := mend(path.read_text("utf-8-sig", errors="replace"), problem):
                path.write_text(mended, "utf-8")
                tell(f"Mended {problem.code} at {problem.where}.")
                return True
    return False


async def _repair(client: Client, workspace: Path, tell: Callable[[str], object]) -> None:
    async def problems(tool: str) -> list[Diagnostic]:
        result = await client.call_tool(tool, {}) if tool in offered else None
        if not result or result.is_error or not isinstance(block := result.content[0], TextContent):
            return []
        return read_result(KINDS[tool], {}, json.loads(block.text)).about_source

    offered = {tool.name for tool in (await client.list_tools()).tools}
    if "wright_check" not in offered:
        tell("No tool here says what is wrong, so I changed nothing.")
        return
    for _ in range(MAX_ROUNDS):
        found = await problems("wright_check") or await problems("wright_findings")
        if not _mend_one(workspace, found, tell):
            tell(f"I have no rule for: {found[0].message}" if found else "The tools report nothing more.")
            return


class Mechanic:
    identity = Identity("mechanic", "script", VERSION, defers_tools=False)

    async def work(self, stage: Stage) -> Ending:
        listener = listen(0)
        url = url_of(listener)
        stage.serve(listener)
        with stage.stdout.open("w", encoding="utf-8") as out:
            try:
                async with (
                    asyncio.timeout(stage.seconds),
                    httpx2.AsyncClient(trust_env=False, verify=False, timeout=None) as http,  # loopback, without TLS
                    Client(streamable_http_client(url, http_client=http)) as client,
                ):
                    await _repair(client, stage.workspace, lambda line: print(line, file=out))
            except TimeoutError:
                return Ending("timeout")
            except ExceptionGroup as errors:  # the SDK's task groups wrap whatever the proxy answered
                while isinstance(error := errors.exceptions[0], ExceptionGroup):
                    errors = error
                return Ending("crash", reason=str(error))
        return Ending()
