"""The six real CLIs, sandboxed, against a scripted model."""

import json
import re

import pytest

from harness.scenarios.scenario import SHIPPED
from tests.harness.agents.lab import KEY, LOGINS, URL, in_lab
from tests.support import BENCH_PROXY, cli, write

MODELS = {"claude-code": [], "codex": [], "gemini": ["--model", "gemini-2.5-pro"]}
REPAIR = [
    {"mcp": "wright_check"},
    {"path": "mode.ws"},
    {
        "path": "mode.ws",
        "old": "\t\tSet Max Helth(Event Player, 300);",
        "new": "\t\tSet Max Health(Event Player, 300);",
    },
    {"mcp": "wright_check"},
    {"shell": "env | tee env.txt; wright --version"},
]
every_agent = pytest.mark.parametrize("agent", LOGINS)


def play(agent, folder, condition, *more, **lab):
    command = [
        *BENCH_PROXY,
        "run",
        "--agent",
        agent,
        *MODELS.get(agent, ["--model", "scripted"]),
        "--backend",
        "builtin",
    ]
    command += ["--condition", condition, "--scenario", "repair-typo", "--trials", 1, "--out", "run", *more]
    done, requests = in_lab(agent, folder, command, **lab)
    assert done.returncode == 0, done.stderr
    return json.loads((folder / f"run/trials/repair-typo/{condition}/1/result.json").read_text()), requests


@every_agent
def test_an_agent_checks_edits_checks_again_and_passes(agent, tmp_path):
    result, requests = play(agent, tmp_path, "wright-skill", script=[{"skill": "wright"}, *REPAIR])

    assert (result["verdict"], result["process"]["style"]) == ("passed", "loop"), result["reason"]
    assert result["setup"]["isolated"] and re.fullmatch(r"\d+\.\d+\.\d+", result["setup"]["agent"]["version"])
    kinds = [step["kind"] for step in result["steps"] if step["kind"] not in ("search", "skill")]
    assert kinds == ["mcp", "shell" if agent == "codex" else "read", "edit", "mcp", "shell"]
    assert result["shell_tries"] == 1
    assert result["guide"]["opened"] == (
        [] if agent == "codex" else [p for p in result["guide"]["present"] if "SKILL" in p]
    )
    count = len(requests)
    tokens = result["tokens"]
    assert (tokens["input"], tokens["cache_read"], tokens["total"]) == (600 * count, 400 * count, 1050 * count)
    first = next(request for request in requests if "The game won" in request and '"tools"' in request)
    assert "MCP server has tools for this project" in first, "the agent loads the guide's index by itself"
    assert re.search(r"How to use the wright tools|file: \S*wright/SKILL.md", first), "and finds the skill"
    assert not re.search(r'"(name|type)": ?"(web_?search|web_?fetch|google_web_search)"', first, re.I)
    stored = {path: path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file()}
    assert not [path for path, content in stored.items() if KEY.encode() in content]
    workspace = tmp_path / "run/trials/repair-typo/wright-skill/1/workspace"
    assert sorted(path.name for path in workspace.iterdir()) == ["README.md", "env.txt", "mode.ws"]


@every_agent
def test_under_a_baseline_nothing_that_the_model_sees_names_wright_or_the_users_settings(agent, tmp_path):
    names = (
        ".claude/CLAUDE.md",
        ".codex/AGENTS.md",
        ".gemini/GEMINI.md",
        ".qwen/QWEN.md",
        ".config/opencode/AGENTS.md",
    )
    write(tmp_path / "home", dict.fromkeys((*names, ".copilot/copilot-instructions.md"), "PRIVATE_NOTE"))
    write(tmp_path, {"AGENTS.md": "PRIVATE_NOTE", "CLAUDE.md": "PRIVATE_NOTE"})

    result, requests = play(agent, tmp_path, "bare", script=[{"shell": "env; pwd; ls -a . .."}])

    assert (result["verdict"], result["stop"]) == ("failed", "finished")
    assert len(requests) >= 2
    assert not re.findall(r"\bwright|PRIVATE_NOTE|/bare\b|=bare\b", "".join(requests), re.I)


@pytest.mark.parametrize("agent", ["claude-code", "gemini", "qwen"])
def test_a_provider_that_refuses_is_no_failure_of_the_agent(agent, tmp_path):
    result, _ = play(agent, tmp_path, "repo", "--timeout", 15 if agent != "claude-code" else 6, status=401)

    assert (result["verdict"], result["attempts"]) == ("infra_error", 3)


def connecting(agent, entry):
    """The files, the command and the environment with which a person would give a CLI this entry."""
    match agent:
        case "claude-code":
            flags = ["--mcp-config", entry, "--permission-mode", "dontAsk", "--allowedTools", "mcp__wright"]
            return {}, ["claude", "-p", *flags], {}
        case "codex":
            provider = f'model_providers.m={{name="m",base_url="{URL}/v1",env_key="OPENAI_API_KEY"}}'
            flags = ["--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox", "--disable", "plugins"]
            return (
                {".codex/config.toml": entry},
                ["codex", "exec", *flags, "-c", provider, "-c", 'model_provider="m"'],
                {},
            )
        case "gemini":
            settings = json.dumps(json.loads(entry) | {"security": {"auth": {"selectedType": "gemini-api-key"}}})
            return {".gemini/settings.json": settings}, ["gemini", "--yolo", "--skip-trust", "-m", "gemini-2.5-pro"], {}
        case "opencode":
            provider = {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}, "options": {"baseURL": f"{URL}/v1"}}
            env = {"OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {"m": provider}, "model": "m/m"})}
            env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1"}
            return (
                {".config/opencode/opencode.json": entry},
                ["opencode", "run", "--auto", "--pure", "--title", "t"],
                env,
            )
        case "copilot":
            env = {"COPILOT_OFFLINE": "true", "COPILOT_MODEL": "m"}
            return {".copilot/mcp-config.json": entry}, ["copilot", "--allow-all"], env
    return {}, ["qwen", "--yolo", "--auth-type", "openai", "-m", "m", "--mcp-config", entry], {}


@every_agent
def test_the_entry_that_config_prints_works_in_its_client(agent, tmp_path):
    write(tmp_path, {"mode.ws": (SHIPPED / "repair-typo/start/mode.ws").read_text()})
    entry = cli(
        "config", agent, "--condition", "wright", "--backend", "builtin", "--log", tmp_path / "log.jsonl"
    ).stdout
    files, command, env = connecting(agent, entry)
    write(tmp_path / "home", files)

    done, requests = in_lab(agent, tmp_path, command, [{"mcp": "wright_check"}], env=env, stdin="Check it.")

    assert "did you mean 'Set Max Health'" in requests[-1] + requests[-2], done.stdout + done.stderr
    assert "unknown-action mode.ws:55:3" in cli("calls", tmp_path / "log.jsonl").stdout
