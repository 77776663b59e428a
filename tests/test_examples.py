"""The worked example measures a real third-party server."""

import json
import sys

from tests.harness.runs.bench import needs_sandbox
from tests.support import ROOT, cli, program

PACK = ROOT / "examples/git"
ARMS = ("baseline", "git", "git-agents-md", "git-skill")


@needs_sandbox
def test_mcp_server_git_is_measured_across_a_baseline_and_the_three_arms(tmp_path):
    program("mcp-server-git")
    agent = f"--agent-cmd={sys.executable} {PACK}/agent.py", f"--allow-read={PACK}/agent.py"
    conditions = [f"--condition={PACK}/conditions/{name}.toml" for name in ARMS]

    cli("run", *agent, *conditions, "--scenarios", PACK / "scenarios", "--trials", 2, "--out", tmp_path / "run")
    report = json.loads(cli("report", tmp_path / "run", "--json").stdout)

    assert [(row["pass_rate"], row["guide_opened"]) for row in report["conditions"]] == [
        (0, None), (1, None), (1, 1), (1, 1),
    ]  # fmt: skip
    assert [(c["verdict"], c["is_experiment"]) for c in report["comparisons"]] == [
        ("helps", False), ("helps", True), ("helps", True),
    ]  # fmt: skip
    assert {tool["tool"] for tool in report["tools"] if tool["calls"]} == {"git_log", "git_show", "git_status"}
