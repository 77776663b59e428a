"""Each way in which `validate` catches a bad suite."""

import json
import os

import pytest

from harness.grading.cheats import cheats
from harness.grading.grader import Grader
from harness.grading.proof import prove
from harness.scenarios.scenario import load_scenario
from tests.harness.grading.kit import HEALS, OPY, RAW, VALID, mode, overpy, scenario, tools
from tests.support import cli, write

HEAL = "Heal(Event Player, Null, 50);"
WRONG = '[wrong]\nweak = ["heals"]\n'
SOUND = {
    "scenario.toml": RAW + VALID + HEALS + WRONG,
    "prompt.md": "Give players back 50 health.",
    "start/mode.ws": mode(""),
    "solutions/a/mode.ws": mode(HEAL),
    "solutions/b/mode.ws": mode(f"Global.A = 50; {HEAL.replace('50', 'Global.A')}"),
    "wrong/weak/mode.ws": mode(HEAL.replace("50", "5")),
}
CHEATS = ["commented out", "disabled", "moved into strings", "moved into dead code", "emptied"]


def changed(tmp_path, changes):
    return write(tmp_path / "task", {name: text for name, text in (SOUND | changes).items() if text is not None})


def problems(tmp_path, changes, *engines):
    return prove(load_scenario(changed(tmp_path, changes)), Grader(tools(*engines))).problems


def test_a_sound_scenario_is_proved(tmp_path):
    report = json.loads(cli("validate", changed(tmp_path, {}), "--backend", "builtin", "--json").stdout)

    (proof,) = report["scenarios"]
    assert [proof[key] for key in ("status", "problems", "solutions", "wrong", "cheats")] == ["ok", [], 2, 1, 12]


def test_a_bad_scenario_exits_1_and_says_what_is_wrong(tmp_path):
    done = cli("validate", changed(tmp_path, {"start/mode.ws": mode(HEAL * 2)}), "--backend", "builtin", code=1)

    assert "the untouched start isn't failed" in done.stdout


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"solutions/b/mode.ws": None}, "it needs 2 differently built solutions"),
        ({"solutions/b/mode.ws": "// a comment\n" + mode(HEAL, name="Renamed")}, "it needs 2 differently built"),
        ({"solutions/b/mode.ws": mode("Abort;")}, "the solution b fails heals"),
        ({"wrong/weak/mode.ws": mode(HEAL)}, "wrong/weak fails [], not ['heals']"),
        ({"wrong/weak/mode.ws": mode("Heal(")}, "wrong/weak fails ['heals', 'valid'], not ['heals']"),
        ({"wrong/weak/mode.ws": None}, "wrong/weak needs both a folder and a line"),
        ({"wrong/other/mode.ws": ""}, "wrong/other needs both a folder and a line"),
        ({"scenario.toml": RAW + "writable = []\n" + HEALS + WRONG}, "edits mode.ws, which is not writable"),
        ({"prompt.md": "Ask Wright."}, "gives away 'Wright'"),
        ({"prompt.md": "Use Set Max Health."}, "gives away 'Set Max Health'"),
        ({"prompt.md": "Use `setMaxHealth`."}, "gives away 'setMaxHealth'"),
        ({"prompt.md": "React to Player Died."}, "gives away 'Player Died'"),
    ],
)
def test_each_kind_of_fault_is_named(tmp_path, changes, problem):
    found = problems(tmp_path, changes)

    assert found
    assert all(problem in one for one in found), found


def test_plain_words_and_the_projects_own_rule_names_leak_nothing(tmp_path):
    prompt = 'Wait, then heal the playwright and set max health, in "Set Max Health".'

    assert problems(tmp_path, {"prompt.md": prompt, "start/mode.ws": mode("", name="Set Max Health")}) == []


def test_a_check_that_matches_text_is_caught_by_the_cheats(tmp_path):
    search = '[[check]]\nid = "heals"\nkind = "command"\nrun = "grep -qw 50 mode.ws"\n'
    found = problems(tmp_path, {"scenario.toml": RAW + VALID + search + WRONG})

    assert found == [
        f"the solution {name} isn't failed when its changes are {how}" for name in "ab" for how in CHEATS[:4]
    ]


def test_a_check_that_an_empty_file_meets_is_caught(tmp_path):
    files = {"scenario.toml": RAW + VALID, "start/mode.ws": "rule(", "wrong/weak/mode.ws": None}

    assert "the solution a isn't failed when its changes are replaced by an empty file" in problems(tmp_path, files)


def test_a_solution_that_the_engine_rejects_needs_the_tag(tmp_path):
    exported = {"solutions/b/mode.ws": mode(f"Global.A = 2 ^ 3; {HEAL}")}
    tagged = exported | {"scenario.toml": 'tags = ["as-exported"]\n' + SOUND["scenario.toml"]}

    assert "the engine rejects the solution b" in problems(tmp_path, exported, "workshop-rs-cli")[0]
    assert problems(tmp_path, tagged, "workshop-rs-cli") == []


def test_a_pure_question_needs_one_solution(tmp_path):
    toml = 'family = "understanding"\n[[check]]\nid = "a"\nkind = "answer"\nkey = "k"\nexpected = 1\n'

    assert prove(scenario(tmp_path, toml), Grader(tools())).status == "failed"
    assert prove(scenario(tmp_path, toml, {"solutions/a/answer.json": '{"k": 1}'}), Grader(tools())).status == "ok"


def test_what_nothing_can_compile_is_not_proved_and_exits_3(tmp_path):
    task = scenario(tmp_path, OPY + VALID + HEALS)
    done = cli("validate", task.folder, "--backend", "builtin", code=3, env=os.environ | {"PATH": os.defpath})

    assert "0 ok, 0 failed, 1 unverified" in done.stdout


@pytest.mark.parametrize(
    ("toml", "engine", "entry", "source"),
    [
        (RAW, "workshop-rs-cli", "mode.ws", mode(f'"Why"\nIf(Is Alive(Event Player)); {HEAL} End;')),
        (
            OPY,
            "opy-cli",
            "main.opy",
            "def mend():\n\theal(eventPlayer, null, 50)\n\n" + overpy("@Condition eventPlayer.isAlive()\n    mend()"),
        ),
    ],
    ids=["workshop", "opy"],
)
def test_cheats_are_valid_programs_so_that_only_a_real_check_fails_them(tmp_path, toml, engine, entry, source):
    task, grader = scenario(tmp_path, toml + VALID + HEALS, {f"solutions/a/{entry}": source}), Grader(tools(engine))

    graded = {
        how: [c.status for c in grader.grade(task, files).checks] for how, files in cheats(task, task.solutions["a"])
    }

    assert graded == {how: ["passed", "failed"] for how in (*CHEATS, "replaced by an empty file")}
