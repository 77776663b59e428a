import json
import os
import subprocess
import tomllib

import pytest

from tests.proxy.rig import call, request
from tests.support import cli, write

# The table that each client reads its servers from, and what else it requires of an entry.
CLIENTS = {
    "claude-code": ("mcpServers", {}),
    "codex": ("mcp_servers", {"required": True}),
    "gemini": ("mcpServers", {}),
    "opencode": ("mcp", {"type": "local"}),
    "copilot": ("mcpServers", {"type": "local", "tools": ["*"]}),
    "qwen": ("mcpServers", {}),
    "cursor": ("mcpServers", {}),
    "vscode": ("servers", {"type": "stdio"}),
}


def entries(client, *arguments, **options):
    printed = cli("config", client, *arguments, **options).stdout
    return (tomllib.loads if client == "codex" else json.loads)(printed)[CLIENTS[client][0]]


def ask(entry, workspace, cwd, message):
    """Start the entry as a client would, with next to no environment."""
    words = [entry["command"], *entry["args"]] if "args" in entry else entry["command"]
    words = [word.replace("${workspaceFolder}", str(workspace)) for word in words]
    env = {"XDG_STATE_HOME": os.environ["XDG_STATE_HOME"]}
    done = subprocess.run(words, input=json.dumps(message), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["result"]


@pytest.mark.parametrize("client", CLIENTS)
def test_each_clients_entry_starts_a_working_server(rig, client):
    odd = 'my "own" é 𝄞.toml'
    write(rig.folder, {odd: 'hide = ["wright_lookup"]'})
    entry = entries(client, "--condition", odd, "--backend", "builtin", cwd=rig.folder)["wright"]
    answer = ask(
        entry, rig.workspace, "/" if client in ("cursor", "vscode") else rig.workspace, call(1, "wright_check")
    )

    assert entry.items() >= CLIENTS[client][1].items()
    assert json.loads(answer["content"][0]["text"])["ok"]


def test_the_entry_finds_wright_without_the_shells_path(rig):
    entry = entries("claude-code", "--condition", "wright", env=rig.wright())["wright"]
    assert ask(entry, rig.workspace, rig.workspace, request(1, "tools/list"))["tools"][0]["name"] == "wright_check"


def test_the_entry_finds_another_server_without_the_shells_path(rig):
    answer = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"found": True}})
    (write(rig.folder, {"bin/mine": f"#!/bin/sh\nread line; echo '{answer}'"}) / "bin/mine").chmod(0o700)
    env = os.environ | {"PATH": str(rig.folder / "bin")}
    entry = entries("cursor", "--condition", "wright", "--", "mine", env=env)["mine"]
    assert ask(entry, rig.workspace, "/", request(1, "ping")) == {"found": True}


def test_a_baselines_entry_does_not_name_wright(rig):
    assert "wright" not in json.dumps(entries("claude-code", "--condition", "repo", env=rig.wright())).lower()


def test_clients_that_filter_the_environment_are_told_which_variables_a_header_needs():
    arguments = ["--condition", "wright", "--url", "http://127.0.0.1:1/mcp", "--header", "X-Key: ${MY_KEY}"]
    env = os.environ | {"MY_KEY": "s3cr3t"}
    codex, gemini = (entries(client, *arguments, env=env)["server"] for client in ("codex", "gemini"))
    assert (codex["env_vars"], gemini["env"]) == (["MY_KEY"], {"MY_KEY": "$MY_KEY"})
    assert "s3cr3t" not in json.dumps([codex, gemini])


def test_a_client_goes_by_its_everyday_names_and_a_typo_gets_a_suggestion():
    assert "servers" in json.loads(cli("config", "VS Code", "--condition", "bare").stdout)
    assert "Did you mean 'gemini'?" in cli("config", "gemni", "--condition", "bare", code=2).stderr
