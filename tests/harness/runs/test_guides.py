"""Guide arms differ only in the documents that lie in the workspace."""

import json

import pytest

from harness.agents.profile import load_profile, shipped_profiles
from harness.agents.transcript import Step
from harness.runs.consultation import guide_use
from harness.runs.guides import placed
from harness.scenarios.files import File
from tests.harness.runs.bench import SOLVE, mcp
from tests.support import cli, program, write

SKILL = ".agents/skills/wright/SKILL.md"
LIST = "find . -type f | sort"
FRONT = "---\nname: mine\ndescription: My way.\n---\nCheck twice.\n"


@pytest.mark.parametrize(
    ("condition", "guide"),
    [("wright", []), ("wright-agents-md", ["AGENTS.md"]), ("wright-skill", [SKILL, "AGENTS.md"])],
)
def test_an_arm_adds_only_its_guide_which_is_no_edit_and_not_in_the_prompt(bench, condition, guide):
    result = bench.one(f"{LIST}; {SOLVE}; {mcp('list')} >&2", conditions=[condition])
    (trial,) = bench.trials

    assert sorted(bench.said.split()) == sorted(f"./{name}" for name in (*guide, "NOTES.md", "answer.txt"))
    assert (trial / "prompt.md").read_text() == "Write the answer in answer.txt.\n"
    assert (trial / "changes.diff").read_text().count("+++") == 1
    assert result["verdict"] == "passed"
    assert result["guide"] == ({"present": guide, "loads_itself": None, "opened": []} if guide else None)


def test_a_generated_guide_lists_the_tools_on_offer_and_no_hidden_one(bench):
    write(bench.root, {"some.toml": 'hide = ["wright_lookup"]\nguide = "skill"\n'})

    result = bench.one(f"cat AGENTS.md {SKILL}; {mcp('list')} >&2", conditions=["some.toml"])

    assert "- `wright_check`: Check the project's source for errors." in bench.said
    assert "## wright_check" in bench.said and "lookup" not in bench.said
    assert result["guide"]["opened"] == [SKILL, "AGENTS.md"]


def test_a_guide_can_come_from_a_folder(bench):
    files = {"mine/AGENTS.md": "Use the tools.\n", "mine/SKILL.md": "\ufeff" + FRONT, "mine/more/notes.md": "More."}
    write(bench.root, files | {"own.toml": 'guide = "skill"\nguide_folder = "mine"\n'})

    bench.run("cat AGENTS.md .agents/skills/mine/SKILL.md .agents/skills/mine/more/*", conditions=["own.toml"])

    assert bench.said == f"Use the tools.\n{FRONT}More."


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ('guide = "skill"\nguide_folder = "mine"', "front matter"),
        ('guide = "agents-md"\nguide_folder = "none"', "there is no"),
        ('guide_folder = "mine"', "needs `guide"),
        ('guide = "skill"\ntools = []', "offers no tool"),
    ],
)
def test_a_guide_that_no_agent_could_use_is_refused_before_any_trial(bench, condition, words):
    write(bench.root, {"own.toml": condition, "mine/AGENTS.md": "Hello.", "mine/SKILL.md": "No front matter."})

    assert words in bench.run("true", conditions=["own.toml"], code=2).stderr


def test_a_projects_own_instructions_stay_and_only_a_change_to_them_is_an_edit(bench):
    write(bench.suite, {"answer/docs/AGENTS.md": "Be brief.\n"})

    bench.run("cat AGENTS.md; sed -i s/brief/kind/ AGENTS.md", conditions=["wright-agents-md"])

    assert bench.said.startswith("Be brief.\n") and "wright_check" in bench.said
    assert (bench.trials[0] / "workspace/AGENTS.md").read_text() == "Be kind.\n"


def test_git_shows_no_guide_as_work_in_progress(bench):
    program("git")
    setup = "git init -q; git add .; git -c user.name=a -c user.email=a@example.test commit -qm all"
    form = bench.suite / "answer/scenario.toml"
    write(bench.suite, {"answer/docs/AGENTS.md": "Be brief.\n", form: f'setup = "{setup}"\n{form.read_text()}'})

    bench.run(f"git status --short; ls {SKILL}", conditions=["wright-skill"])

    assert bench.said.split() == [SKILL]


def test_the_index_goes_where_claude_code_looks_in_a_project_that_has_its_own_file():
    claude, guide = load_profile(shipped_profiles()["claude-code"]), {"AGENTS.md": File(b"")}

    assert list(placed(guide, ["CLAUDE.md"], claude)) == ["CLAUDE.md"]
    assert list(placed(guide, ["README.md"], claude)) == ["AGENTS.md"]


@pytest.mark.parametrize(
    ("step", "opened"),
    [
        (Step("read", "Read", "/tmp/x/workspace/AGENTS.md"), ["AGENTS.md"]),
        (Step("skill", "Skill", "wright"), [SKILL]),
        (Step("shell", "bash", "cd .agents/skills && head -40 */SKILL.md"), [SKILL]),
        (Step("shell", "bash", "bash -lc 'sed -n 1,9p AGENTS.md'"), ["AGENTS.md"]),
        (Step("shell", "bash", "grep -r check .agents"), [SKILL]),
        (Step("shell", "bash", "ls -R .agents/skills/; find . -name AGENTS.md"), []),
        (Step("shell", "bash", "grep -rl check .agents; grep AGENTS.md README.md"), []),
        (Step("shell", "bash", "cat notes.txt > AGENTS.md"), []),
        (Step("read", "Glob", "AGENTS.md"), []),
    ],
)
def test_reading_by_any_tool_is_consultation_and_listing_is_not(step, opened):
    use = guide_use([SKILL, "AGENTS.md"], load_profile(shipped_profiles()["codex"]), [step])

    assert (use.loads_itself, use.opened) == (["AGENTS.md"], opened)


def test_what_is_spent_after_the_work_is_right_is_reported_beside_the_pass_rate(bench):
    mend = "sed -i s/Helth/Health/ mode.ws"
    command = f"{mcp('wright_check')}; {mend}; {mcp('wright_check', 'wright_lint')}; echo >> mode.ws; sleep 1"

    result = bench.one(command, conditions=["wright-skill"], shipped="repair-typo")
    (row,) = json.loads(cli("report", bench.out, "--json").stdout)["conditions"]

    assert result["overrun"]["calls"] == row["calls_after_right"] == 2
    assert 1 <= row["seconds_after_right"] < result["seconds"] and row["pass_rate"] == 1


def test_a_prepared_trial_has_its_guide_where_that_client_looks(tmp_path):
    cli("prepare", "repair-typo", "--condition=wright-skill", "--backend=builtin", "--client=claude", "--out", tmp_path)

    assert (tmp_path / "workspace/.claude/skills/wright/SKILL.md").is_file()


def test_our_own_snapshot_of_a_guide_is_not_taken_for_the_agents_reading(bench):
    write(bench.root, {"own.toml": 'guide = "agents-md"\nwatch = ["*.md"]\n'})

    assert bench.one("true", conditions=["own.toml"])["guide"]["opened"] is None
