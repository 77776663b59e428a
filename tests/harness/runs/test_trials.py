"""What one trial gives an agent, keeps, and makes of each way that it can end."""

import base64
import gzip
import json
import os
import sys

import pytest

from harness.backend import STAND_IN
from tests.harness.runs.bench import SOLVE, Bench, mcp, needs_sandbox, processes_with, python
from tests.support import cli, write

REPAIR = "sed -i.bak 's/Max Helth/Max Health/' mode.ws"


def test_a_trial_keeps_its_prompt_workspace_diff_log_output_and_result(bench):
    result = bench.one(f"cat; {mcp('list', 'wright_check')}; {SOLVE}")

    (trial,) = bench.trials
    assert (result["verdict"], result["stop"], result["version"]) == ("passed", "finished", 1)
    assert bench.said.startswith((trial / "prompt.md").read_text()) and "Write the answer" in bench.said
    assert (trial / "workspace/answer.txt").read_text() == "42\n"
    assert "-0\n+42\n" in (trial / "changes.diff").read_text()
    assert json.loads(cli("calls", trial, "--json").stdout)["outcome"] == "hidden"
    assert (result["tokens"], result["steps"], result["setup"]["isolated"]) == (None, None, False)


def test_only_conditions_with_project_documents_get_them(bench):
    bench.run("grep -o 42 NOTES.md > answer.txt; true", conditions=("bare", "repo"), trials=2)

    assert [(r["condition"], r["verdict"]) for r in bench.results] == [("bare", "failed")] * 2 + [
        ("repo", "passed")
    ] * 2


def test_the_environment_is_a_short_list_that_env_extends(bench):
    bench.one('env; cat "$BENCH_MCP_CONFIG"', "--env", "WANTED", env={"WANTED": "yes", "PRIVATE": "no"})

    assert "WANTED=yes" in bench.said and "PRIVATE" not in bench.said
    config = json.loads(bench.said.splitlines()[-1])
    assert f"BENCH_MCP_URL={config['mcpServers']['tools']['url']}" in bench.said


@pytest.mark.parametrize(("agent", "verdict"), [("reference", "passed"), ("noop", "failed")])
def test_the_controls_score_as_they_must_though_they_never_connect(bench, agent, verdict):
    assert bench.one(None, "--agent", agent, conditions=["wright"], shipped="repair-typo")["verdict"] == verdict


def test_a_loop_through_the_proxy_is_scored_beside_the_project(bench):
    command = f"{mcp('list', 'wright_check')}; {REPAIR}; {mcp('wright_check')}"
    result = bench.one(command, conditions=["wright"], shipped="repair-typo")

    assert (result["verdict"], result["process"]["style"]) == ("passed", "loop")
    assert result["arm"]["backend"]["kind"] == "builtin" and len(result["tools_hash"]) == 64


@pytest.mark.parametrize(
    ("command", "verdict", "reason"),
    [
        (REPAIR, "invalid", "never connected"),
        (f"{mcp()}; {REPAIR}", "invalid", "never listed"),
        (f"{mcp('list')}; {REPAIR}", "passed", ""),
        (f"{REPAIR}; echo 'out of memory' >&2; exit 9", "failed", "crashed: it exited with status 9: out of memory"),
        ("sleep 60", "failed", "valid"),
    ],
    ids=["absent", "connected", "listed", "crashed", "timed-out"],
)
def test_a_trial_is_invalid_if_its_tools_never_reached_an_agent_that_ended_well(bench, command, verdict, reason):
    seconds = 0.5 if command == "sleep 60" else 60
    result = bench.one(command, "--timeout", seconds, conditions=["wright"], shipped="repair-typo")

    assert result["verdict"] == verdict and reason in result["reason"]


def test_a_trial_is_invalid_if_its_backend_never_started(bench):
    wright = bench.root / "wright"
    wright.write_text(f'#!/bin/sh\n[ -e started ] && exit 1\nexec {" ".join(STAND_IN.command)} "$@"\n')
    wright.chmod(0o755)

    command = f"touch started; {mcp('list', 'wright_check')}; rm started; {REPAIR}"
    result = bench.one(command, "--wright", wright, conditions=["wright"], shipped="repair-typo")

    assert result["verdict"] == "invalid" and "backend never answered" in result["reason"]


@pytest.mark.parametrize("sandbox", [False, pytest.param(True, marks=needs_sandbox)])
@pytest.mark.parametrize(("last", "stop"), [("sleep 60", "timeout"), ("true", "finished")])
def test_no_descendant_outlives_a_trial_and_the_workspace_is_graded_as_it_stands(tmp_path, sandbox, last, stop):
    if sys.platform != "linux":
        pytest.skip("only Linux can adopt detached descendants")
    mark = f"300.{os.getpid()}"
    command = f"{SOLVE}; (setsid sleep {mark} &); (trap '' TERM HUP; sleep {mark}) & sleep 0.2; {last}"

    result = Bench(tmp_path, sandbox).one(command, "--timeout", 3)

    assert (result["verdict"], result["stop"]) == ("passed", stop)
    assert not processes_with(mark)


def test_a_provider_error_is_tried_again_in_a_fresh_workspace(bench):
    once = bench.root / "once"
    result = bench.one(f"if [ -e {once} ]; then {SOLVE}; ls; else touch {once} left-over; exit 75; fi")

    assert (result["verdict"], result["attempts"]) == ("passed", 2)
    assert "left-over" not in bench.said


def test_a_provider_that_stays_down_stops_the_run_and_its_trials_are_played_again(bench):
    command = f"[ -e {bench.root / 'up'} ] || exit 75; {SOLVE}"

    done = bench.run(command, "--jobs", 3, trials=8, code=3)

    assert "3 trials in a row" in done.stderr
    assert {result["verdict"] for result in bench.results} == {"infra_error"} and len(bench.results) < 8
    (bench.root / "up").touch()
    bench.run(command, trials=8)
    assert [result["verdict"] for result in bench.results] == ["passed"] * 8


def test_no_key_is_stored_wherever_the_agent_puts_it(bench):
    key = "sk-test/Abc123+def456ghi789"
    leak = 'echo "$MY_KEY" | tee /dev/stderr notes.txt >> mode.ws; printf %s "$MY_KEY" | base64; mkdir -p "x$MY_KEY/y"'
    call = mcp("list", f'wright_lookup {{"query": "{key}"}}', "wright_check")

    bench.one(
        f"{leak}; {call}; exit 1", "--env", "MY_KEY", env={"MY_KEY": key}, conditions=["wright"], shipped="repair-typo"
    )

    stored = bench.stored + b"".join(gzip.decompress(path.read_bytes()) for path in bench.out.rglob("*.gz"))
    assert b"[redacted]" in stored
    assert b"Abc123" not in stored and base64.b64encode(key.encode()) not in stored


def test_what_an_agent_leaves_can_neither_hang_the_run_nor_lead_out_of_it(bench):
    outside = write(bench.root, {"outside/secret.txt": "TOP SECRET"}) / "outside"
    deep = python("import os\nfor _ in range(1500): os.mkdir('deep'); os.chdir('deep'); open('f', 'w')")
    odd = python("open(b'odd \\xff\\n\\x1b[31m', 'wb').write(b'\\0\\xff'); open('huge', 'wb').truncate(1 << 33)")
    links = f"ln -s {outside}/secret.txt link; ln -s {outside} folder; ln -s loop loop; mkfifo pipe"

    result = bench.one(f"{SOLVE}; {links}; {odd}; {deep}; mkdir locked; touch locked/f; chmod 0 locked/f locked")

    assert result["verdict"] == "passed"
    assert {"link", "folder", "loop", "pipe", "huge"} <= set(result["left_out"])
    assert b"TOP SECRET" not in bench.stored
    assert (bench.trials[0] / "workspace/locked/f").exists()
    cli("score", bench.out)


def test_an_agent_that_removes_its_workspace_has_failed(bench):
    assert bench.one('rm -rf "$PWD" "$HOME"')["verdict"] == "failed"


@pytest.mark.parametrize(
    ("arguments", "code", "cure"),
    [
        (["--agent", "claude"], 2, "Did you mean 'claude-code'?"),
        (["--agent", "codex", "--no-sandbox"], 3, "npm install -g @openai/codex"),
        (["--agent", "noop", "--condition", "wrigth"], 2, "Did you mean 'wright'?"),
        (["--agent", "noop", "--scenario", "repair-tpyo"], 2, "Did you mean 'repair-typo'?"),
        (["--agent", "noop"], 3, "--backend builtin"),
        (["--agent", "noop", "--condition", "bare", "--condition", "bare"], 2, "Give each once"),
        (["--agent-cmd", "true"], 3, "--no-sandbox"),
        (["--agent-cmd", "true", "--no-sandbox", "--env", "KEY=value"], 2, "give only its name"),
        (["--agent-cmd", " "], 2, "is empty"),
        ([], 2, "Give one agent"),
    ],
)
def test_the_preflight_names_what_is_missing_before_anything_is_written(tmp_path, arguments, code, cure):
    done = cli("run", *arguments, "--out", tmp_path / "run", code=code, env={"PATH": str(tmp_path)})

    assert cure in done.stderr
    assert not (tmp_path / "run").exists()
