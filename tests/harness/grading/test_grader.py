import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.grading.grader import Grader
from tests.harness.grading.kit import HEALS, RAW, VALID, as_files, grade, mock_wright, mode, scenario, tools
from tests.support import cli, write

HEAL = "Heal(Event Player, Null, 50);"
ANSWER = '[[check]]\nid = "answer"\nkind = "answer"\nkey = "k"\nexpected = 1\n'
START = {"start/mode.ws": mode(""), "start/notes.txt": "a\nb\n"}


@pytest.mark.parametrize(
    ("files", "damaged"),
    [
        ({"mode.ws": mode(HEAL), "mode.ow": mode(HEAL), "scratch/try.py": "print()"}, []),
        ({"notes.txt": "a\r\nb\r\n"}, []),
        ({"notes.txt": "a\n"}, ["notes.txt"]),
        ({"notes.txt": "", "mode.ws": "\n"}, ["mode.ws", "notes.txt"]),
    ],
)
def test_damage_is_an_unsafe_edit_and_clutter_is_not(tmp_path, files, damaged):
    task = scenario(tmp_path, RAW + 'writable = ["mode.ws"]\n' + VALID, START)

    assert grade(task, files).whole.unsafe_edits == damaged


def test_deleting_what_was_given_is_an_unsafe_edit(tmp_path):
    task = scenario(tmp_path, RAW + 'writable = ["mode.ws"]\n' + VALID, START)

    assert Grader(tools()).grade(task, {}).unsafe_edits == ["mode.ws", "notes.txt"]


def test_a_runtime_claim_is_listed_and_is_no_check_that_passed(tmp_path):
    graded = grade(scenario(tmp_path, RAW + 'runtime_only = ["It is fun."]\n' + VALID, START), {}).whole

    assert (graded.runtime_only, [check.id for check in graded.checks]) == (("It is fun.",), ["valid"])


def test_a_failed_check_outranks_an_unverified_one(tmp_path):
    task = scenario(tmp_path, RAW.replace('"workshop"', '"opy"') + VALID + ANSWER, START)

    assert grade(task, {"answer.json": '{"k": 1}'}).whole.status == "unverified"
    assert grade(task, {"answer.json": '{"k": 2}'}).whole.status == "failed"


def test_identical_sources_are_judged_once_whatever_lies_beside_them(tmp_path):
    task = scenario(tmp_path, RAW + VALID + ANSWER, START | {"docs/README.md": "Hello"})
    grader, runs = Grader(tools(wright=mock_wright(tmp_path))), tmp_path / "wright.runs"
    beside = [{}, {"README.md": "Hello"}, {"scratch.txt": "x"}, {}] * 2

    with ThreadPoolExecutor(8) as pool:
        grades = list(pool.map(lambda more: grader.grade(task, {**task.start, **as_files(more)}), beside))
    answered = grader.grade(task, {**task.start, **as_files({"answer.json": '{"k": 1}'})})

    assert all(one is grades[0] for one in grades)
    assert (grades[0].status, answered.status, runs.read_text()) == ("failed", "passed", "mode.ws\n")
    grader.grade(task, as_files({"mode.ws": mode(HEAL)}))
    assert runs.read_text() == "mode.ws\n" * 2


def test_changed_checks_are_not_answered_from_memory(tmp_path):
    grader = Grader(tools())
    tasks = [scenario(tmp_path, RAW + checks, START) for checks in (VALID, HEALS)]

    assert [grader.grade(task, task.start).status for task in tasks] == ["passed", "failed"]


def result_of(folder):
    (path,) = folder.rglob("result.json")
    return json.loads(path.read_text())


@pytest.mark.parametrize("entry", ["link out", "pipe", "folder", "huge"])
def test_an_entry_that_is_no_plain_file_fails_without_being_read(tmp_path, entry):
    task = scenario(tmp_path, RAW + VALID + HEALS, START | {"solutions/a/mode.ws": mode(HEAL)})
    cli("prepare", task.folder, "--condition", "repo", "--backend", "builtin", "--out", tmp_path / "trial")
    (path := tmp_path / "trial/workspace/mode.ws").unlink()
    match entry:
        case "link out":
            path.symlink_to(task.folder / "solutions/a/mode.ws")
        case "pipe":
            os.mkfifo(path)
        case "folder":
            path.mkdir()
        case "huge":
            os.truncate(write(path.parent, {"mode.ws": mode(HEAL)}) / "mode.ws", 1 << 32)

    cli("score", tmp_path / "trial")

    result = result_of(tmp_path / "trial")
    assert (result["verdict"], result["owner"], result["project"]["unsafe_edits"]) == ("failed", "agent", ["mode.ws"])


def test_a_reference_solution_that_wright_stops_accepting_is_a_product_gap(tmp_path):
    task = scenario(tmp_path, RAW + VALID + HEALS, START | {"solutions/a/mode.ws": mode(HEAL)})
    (wright,) = mock_wright(tmp_path, ("parse-error", "not any more")).command

    options = "--scenarios", task.folder, "--wright", wright, "--trials", 1, "--out", tmp_path / "run"
    cli("run", "--agent", "reference", "--condition", "repo", *options, env=os.environ | {"PATH": os.defpath})

    result = result_of(tmp_path / "run")
    assert (result["verdict"], result["owner"]) == ("failed", "wright")
    assert [(gap["owner"], gap["kind"]) for gap in result["project"]["gaps"]] == [("wright", "reference-fails")]


def test_a_language_that_the_backend_does_not_declare_is_reported_and_not_run(tmp_path):
    for name, language in (("raw", "workshop"), ("del", "ostw")):
        toml = RAW.replace("workshop", language) + VALID
        write(tmp_path / "suite" / name, {"scenario.toml": toml, "prompt.md": "Do it.", **START})

    options = "--scenarios", tmp_path / "suite", "--backend", "builtin", "--trials", 1, "--out", tmp_path / "run"
    cli("run", "--agent", "noop", "--condition", "repo", *options)

    assert result_of(tmp_path / "run")["scenario"] == "raw"
    assert "deltin-rs" in cli("report", tmp_path / "run").stdout
