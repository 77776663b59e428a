from collections import Counter

import pytest

from harness.agents.transcript import Step
from harness.analysis.goals import Classifier, Goals, goals, mean_goals
from proxy.errors import InputError
from tests.support import write

classify = Classifier()
TOOLS = {
    "workflow_control": ["ask_user", " Exit_Plan_Mode ", "addComment", "TodoWrite"],
    "semantic": ["edit", "create", "skill", "task", "apply_patch"],
    "query_read": ["read", "sql", "read_bash", "github-mcp-server-get_issue", "mcp__wright__wright_lookup"],
    "deterministic": ["wright-wright_check", "mcp__wright__wright_compile"],
    "uncertain": ["jira-create", "bash"],
}
COMMANDS = {
    "semantic": [
        "python3 -c 'import pytest'",
        "py -3 -c 1",
        "python - <<E\nprint(1)\nE",
        "node --no-warnings -e 1",
        "PWSH -NoProfile -Command Get-Date",
    ],
    "deterministic": [
        "powershell -Command ./Build.PS1",
        "cd x && uv run pytest -q",
        "python tools/x.py",
        "npm run build",
        "dotnet test",
        "gh pr view 1",
        "task build",
        "git status; git commit -m x",
        "git -C ../x --no-pager add .",
        "/bin/bash -lc 'make all'",
        "cd x\ncargo test",
        "./scripts/release.sh 1.0",
        f"cat > notes <<E\n{'text ' * 1000}\nE\npytest",
    ],
    "query_read": ["git status", "git -C x log --grep make", "git -c color.ui=false diff"],
    "uncertain": ["ls", "echo make the task list", "cat scripts/release.sh", "legit add", "npm install"],
}


def pairs(table):
    return [(text, name) for name, texts in table.items() for text in texts]


@pytest.mark.parametrize(("tool", "name"), pairs(TOOLS))
def test_a_tool_is_classed_by_its_name_whatever_it_is_given(tool, name):
    assert classify(Step("other", tool, "" if tool == "bash" else "pytest")) == name


@pytest.mark.parametrize(("command", "name"), pairs(COMMANDS), ids=lambda text: text[:40])
def test_a_command_has_one_class_in_an_episode_and_in_any_agents_trial(command, name):
    shells = [("other", "powershell"), ("other", "Terminal"), ("shell", "Bash"), ("shell", "command_execution")]

    assert {classify(Step(*shell, command)) for shell in shells} == {name}


@pytest.mark.parametrize(("kind", "name"), [("edit", "semantic"), ("skill", "semantic"), ("read", "query_read")])
def test_any_agents_own_tool_is_classed_by_its_kind(kind, name):
    assert classify(Step(kind, "unheard_of")) == name


def test_a_users_rows_come_before_the_shipped_ones(tmp_path):
    table = """\ufeffshells = ["Zsh"]\r
    aliases = { Peek = "View" }\r
    [[row]]
    class = "query_read"
    tools = ["Jira-*"]
    commands = ['^PYTEST --collect', 'cat|less', 'heads? ', 'tail\\(|more\\)']
    """
    extended = Classifier(write(tmp_path, {"t": table}) / "t")

    steps = [Step("other", "zsh", c) for c in ("cd x; pytest --collect-only", "less x", "head x", "more)")]
    assert set(map(extended, [*steps, Step("other", "peek"), Step("mcp", "jira-find")])) == {"query_read"}
    assert extended(Step("other", "zsh", "pytest")) == "deterministic" and extended.hash != classify.hash


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('class = "scripted"', "scripted"),
        ('class = "semantic"\ntool = ["x"]', "tool"),
        ('class = "semantic"\ncommands = ["(x"]', r"'\(x' is not a regular expression"),
    ],
)
def test_a_mistake_in_a_table_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"more.toml.*{cause}"):
        Classifier(write(tmp_path, {"more.toml": f"[[row]]\n{row}"}) / "more.toml")


def test_no_steps_are_zero_but_unknown_steps_are_unknown():
    assert goals(5, 6, Counter(semantic=2, deterministic=1)) == Goals(5, 6, 2, 0.3333)
    assert goals(None, 6, Counter()) == Goals(None, 6, 0, 0)
    assert goals(5, 6, None) == Goals(5, 6, None, None)


def test_a_mean_leaves_out_what_is_unknown():
    assert mean_goals([Goals(None, 1, None, 0.5), Goals(10, 3, None, 0)]) == Goals(10, 2, None, 0.25)
