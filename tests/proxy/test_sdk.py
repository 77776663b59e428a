"""The official SDK's client, through `serve`, to the stand-in and to real third-party servers."""

import asyncio
import json
import os
import subprocess

import mcp
import mcp_types
import pytest

from tests.proxy.rig import MODE, STATELESS
from tests.support import BENCH_PROXY, cli, installed, program, shared


def on_stdio(folder, *arguments, condition="wright"):
    """With the default log, as `config` would have it."""
    words = ["serve", "--condition", *map(str, (condition, *arguments))]
    return mcp.StdioServerParameters(command=BENCH_PROXY[0], args=words, cwd=folder, env=dict(os.environ))


def calls():
    return [json.loads(line) for line in cli("calls", "--json").stdout.splitlines()]


def break_and_mend(server, era, entry, right, wrong):
    async def story():
        async def check():
            return json.loads((await client.call_tool("wright_check", {})).content[0].text)

        async with mcp.Client(server, mode=era) as client:
            assert (client.protocol_version == STATELESS) == (era != "legacy")
            assert {"wright_check", "wright_lookup"} <= {tool.name for tool in (await client.list_tools()).tools}
            assert (await check())["ok"]
            source = entry.read_bytes()
            entry.write_bytes(source.replace(right.encode(), wrong.encode(), 1))
            errors = [found for found in (await check())["diagnostics"] if found["severity"] == "error"]
            assert errors[0]["span"]["start"]["line"] == source[: source.index(right.encode())].count(b"\n") + 1
            entry.write_bytes(source)
            assert (await check())["ok"]
            return errors[0]["code"]

    code = asyncio.run(story())
    told = iter(cli("calls").stdout.splitlines())
    edit = f"edit {entry.name}"
    for expected in ("#1 wright_check", edit, wrong, "#2 wright_check", code, edit, wrong, "#3 wright_check"):
        assert any(expected in line for line in told), expected
    assert [call["outcome"] for call in calls()] == ["ok"] * 3


@pytest.mark.parametrize("era", ["legacy", "auto", STATELESS])
@pytest.mark.parametrize("front", ["stdio", "http"])
def test_a_client_breaks_a_file_sees_the_diagnostic_and_mends_it_and_calls_tells_the_story(rig, front, era):
    if front == "stdio":
        server = on_stdio(rig.workspace, "--backend", "builtin")
    else:
        server = rig.serve("--backend", "builtin", "--http", 0, log=None).url
    break_and_mend(server, era, rig.workspace / "mode.ws", "Wait(", "Wiat(")
    assert [(path.name, path.read_text()) for path in rig.workspace.iterdir()] == [("mode.ws", MODE)]


def test_the_same_story_holds_on_a_mode_that_the_game_exported(tmp_path):
    (entry := tmp_path / "uno.ws").write_bytes(shared("workshop-samples/uno.ws").read_bytes())
    break_and_mend(on_stdio(tmp_path, "--backend", "builtin"), "auto", entry, "Wait(", "Wiat(")


def test_server_everything_works_through_the_proxy_with_its_progress_and_its_own_requests(rig):
    script = installed("mcp/node_modules/.bin/mcp-server-everything")
    direct = mcp.StdioServerParameters(command=program("node"), args=[str(script)])

    async def sample(_, params):
        return mcp_types.CreateMessageResult(role="assistant", model="m", content=params.messages[0].content)

    async def use(server):
        heard = []

        async def on_progress(done, total, message):
            heard.append(done)

        async with mcp.Client(server, sampling_callback=sample) as client:
            slow = {"duration": 0.2, "steps": 2}
            answers = [
                await client.list_prompts(),
                await client.list_resources(),
                await client.call_tool("echo", {"message": "é ✓"}),
                await client.call_tool("get-tiny-image", {}),
                await client.call_tool("trigger-long-running-operation", slow, progress_callback=on_progress),
                await client.call_tool("trigger-sampling-request", {"prompt": "sampled"}),
            ]
            assert "sampled" in answers[-1].content[0].text
            assert heard[0] == 1
            return answers, (await client.list_tools()).tools

    answers, tools = asyncio.run(use(direct))
    proxied = on_stdio(rig.workspace, "--", direct.command, script, condition=rig.condition('hide = ["get-env"]'))

    assert "get-env" in [tool.name for tool in tools]
    assert asyncio.run(use(proxied)) == (answers, [tool for tool in tools if tool.name != "get-env"])
    assert [call["outcome"] for call in calls()] == ["ok"] * 4


def test_a_condition_file_puts_mcp_server_git_behind_the_proxy_and_names_the_files_to_snapshot(rig):
    subprocess.run([program("git"), "init", "-q"], cwd=rig.workspace, check=True)
    command = json.dumps([program("mcp-server-git"), "--repository", "."])
    condition = rig.condition(f'hide = ["git_add"]\nwatch = ["*.md"]\n[server]\ncommand = {command}')
    place = {"repo_path": str(rig.workspace)}

    async def use():
        async with mcp.Client(on_stdio(rig.workspace, condition=condition)) as client:
            (rig.workspace / "notes.md").write_text("new")
            with pytest.raises(mcp.MCPError, match="Unknown tool"):
                await client.call_tool("git_add", place | {"files": ["notes.md"]})
            return (await client.call_tool("git_status", place)).content[0].text

    assert "notes.md" in asyncio.run(use()).partition("Untracked")[2]
    assert [(call["outcome"], list(call["files"])) for call in calls()] == [(o, ["notes.md"]) for o in ("hidden", "ok")]
