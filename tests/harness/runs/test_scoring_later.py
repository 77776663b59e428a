import json
import re
import shutil

import anyio
from mcp import Client, StdioServerParameters

from tests.harness.runs.bench import ANSWER, SOLVE
from tests.support import cli, write


def verdicts(*arguments):
    return [trial["verdict"] for trial in json.loads(cli("score", *arguments, "--json").stdout)["trials"]]


def test_scoring_again_changes_nothing_until_the_checks_do(bench):
    bench.run(SOLVE, trials=2)
    before = bench.results

    assert verdicts(bench.out) == ["passed"] * 2 and bench.results == before
    write(bench.suite / "answer", {"scenario.toml": ANSWER["scenario.toml"].replace("42", "43")})
    assert verdicts(bench.trials[0]) == ["failed"]
    assert [result["verdict"] for result in bench.results] == ["failed", "passed"]


def test_a_run_and_its_suite_can_move(bench):
    bench.run(SOLVE)
    run, suite = shutil.move(bench.out, bench.root / "elsewhere"), shutil.move(bench.suite, bench.root / "moved")

    assert "--scenarios" in cli("score", run, code=2).stderr
    assert verdicts(run, "--scenarios", suite) == ["passed"]


def test_checks_for_another_task_judge_nothing(bench):
    before = bench.one(SOLVE)
    write(bench.suite / "answer", {"prompt.md": "Another task."})

    assert "have changed since this trial" in cli("score", bench.out, code=2).stderr
    assert bench.results == [before]


def test_a_result_planted_in_the_workspace_counts_for_nothing(bench):
    assert bench.one("""echo '{"verdict": "passed"}' | tee result.json ../result.json""")["verdict"] == "failed"


def test_a_person_drives_a_prepared_trial_with_the_entry_that_it_prints(tmp_path):
    trial = tmp_path / "trial"
    said = cli("prepare", "repair-typo", "--condition", "wright", "--backend", "builtin", "--out", trial).stdout
    entry = json.loads(re.search(r"^\{.*^\}", said, re.S | re.M)[0])["mcpServers"]["wright"]
    mode = trial / "workspace/mode.ws"

    async def repair():
        async with Client(StdioServerParameters(command=entry["command"], args=entry["args"], cwd="/")) as client:
            await client.call_tool("wright_check", {})
            mode.write_text(mode.read_text().replace("Max Helth", "Max Health"))
            await client.call_tool("wright_check", {})

    assert (trial / "prompt.md").read_text().strip() in said
    assert verdicts(trial) == ["invalid"]
    anyio.run(repair)
    (result,) = json.loads(cli("score", trial, "--json").stdout)["trials"]

    assert (result["verdict"], result["process"]["style"], result["setup"]["isolated"]) == ("passed", "loop", False)
    assert "not empty" in cli("prepare", "repair-typo", "--condition", "bare", "--out", trial, code=2).stderr
