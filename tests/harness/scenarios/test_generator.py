import json

import pytest

from harness.scenarios.files import read_files
from harness.scenarios.scenario import SHIPPED, load_suite
from tests.support import cli, shared, write
from tests.workshop.sources import MODE, rule
from workshop.defects import KINDS
from workshop.lint import lint
from workshop.reader import read


def generate(project, out, *more, code=0):
    return cli("generate", project, "--out", out, *more, code=code)


def statuses(suite):
    report = json.loads(cli("validate", suite, "--backend", "builtin", "--json").stdout)
    return [proof["status"] for proof in report["scenarios"]]


def test_each_kind_of_defect_gives_a_scenario_that_validates(tmp_path):
    generate(write(tmp_path, {"mode.ws": MODE}) / "mode.ws", tmp_path / "fresh", "--count", len(KINDS))
    suite = load_suite(tmp_path / "fresh")
    starts = [read(scenario.start["mode.ws"].text) for scenario in suite]
    silent = [start for start in starts if not (start.problems or list(lint(start.program)))]

    assert len({scenario.tags[-1] for scenario in suite}) >= 10
    assert 4 <= len(silent) < len(suite)
    assert statuses(tmp_path / "fresh") == ["ok"] * len(KINDS)


def test_a_mode_that_the_game_exported_gives_scenarios_that_validate(tmp_path):
    generate(shared("workshop-samples/mystery-ultimates.ws"), tmp_path, "--count", 4)

    assert statuses(tmp_path) == ["ok"] * 4


def test_the_seed_alone_decides_the_scenarios(tmp_path):
    project = SHIPPED / "understand-bounty/start/mode.ws"
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        generate(project, tmp_path / name, "--count", 3, "--seed", seed)
    a, b, c = (sorted(read_files(tmp_path / name).values()) for name in "abc")

    assert a == b != c


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (rule("Abrot;"), "mode.ws:4:11: error unknown-action"),
        ("", "no live rule"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_project_that_is_not_sound_is_refused_with_the_place(tmp_path, source, words):
    assert words in generate(write(tmp_path, {"mode.ws": source}) / "mode.ws", tmp_path / "fresh", code=2).stderr
    assert not (tmp_path / "fresh").exists()


def test_nothing_is_overwritten(tmp_path):
    write(tmp_path, {"mode.ws": MODE, "fresh/mode-0-002/prompt.md": "mine"})

    assert "exists already" in generate(tmp_path / "mode.ws", tmp_path / "fresh", code=2).stderr
    assert [file.content for file in read_files(tmp_path / "fresh").values()] == [b"mine"]


def test_a_project_whose_every_rule_has_a_twin_is_refused_at_once(tmp_path):
    write(tmp_path, {"mode.ws": rule("Set Max Health(Event Player, 200);") * 500})

    assert "no live rule" in generate(tmp_path / "mode.ws", tmp_path / "fresh", code=2).stderr
