"""What a release has stored opens in every later one, and schemas/ describes the real files."""

import json
import shutil
import tomllib

import jsonschema
import pytest

from scripts.write_schemas import FOLDER, schemas
from tests.harness.episodes.logs import CAPTURED
from tests.support import ROOT, cli

each_version = pytest.mark.parametrize("version", sorted(path.name for path in ROOT.glob("tests/stored/*")))


@pytest.fixture
def stored(version, tmp_path):
    return shutil.copytree(ROOT / "tests/stored" / version, tmp_path / "stored")


def verdicts(done):
    return {trial["condition"]: trial["verdict"] for trial in json.loads(done.stdout)["trials"]}


@each_version
def test_a_stored_run_is_reported_scored_again_replayed_and_exported(stored):
    run, expected = stored / "run", {"repo": "failed", "wright": "passed"}

    assert verdicts(cli("report", run, "--json", "--html", stored / "page.html")) == expected
    assert verdicts(cli("score", run, "--scenarios", stored / "suite", "--json")) == expected
    assert json.loads(cli("replay", run, "--backend", "builtin", "--json").stdout)["replayed"] == 3
    assert len(cli("export", run, "--format", "atif").stdout.splitlines()) == 2


@each_version
def test_a_stored_log_opens_whole(stored):
    done = cli("calls", stored / "run/trials/typo/wright/1/calls.jsonl", "--loops")

    assert "+        Set Max Health(Event Player, 200);" in done.stdout and "=> resolved" in done.stdout
    assert not done.stderr


@each_version
def test_a_stored_baseline_is_compared_with(stored):
    done = cli("episode", "--mode", "session", "--events", CAPTURED, "--out-dir", stored / "episode")

    assert [line["delta"] for line in json.loads(done.stdout)["vs_baseline"]][:2] == [0, 0]


def test_the_schemas_are_those_of_the_models():
    assert {path.name: path.read_text() for path in FOLDER.iterdir()} == schemas()


def validator(name):
    return jsonschema.Draft202012Validator(json.loads((FOLDER / f"{name}.schema.json").read_text()))


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("scenario", "scenarios/*/scenario.toml"),
        ("condition", "conditions/*.toml"),
        ("condition", "examples/*/conditions/*.toml"),
        ("agent", "harness/agents/profiles/*.toml"),
        ("step-classes", "harness/analysis/step-classes.toml"),
    ],
)
def test_a_schema_takes_the_shipped_files_and_no_misspelt_key(name, files):
    tables = [tomllib.loads(path.read_text("utf-8")) for path in ROOT.glob(files)]

    assert [error.message for table in tables for error in validator(name).iter_errors(table)] == []
    assert not validator(name).is_valid(tables[0] | {"descripton": ""})


def test_the_schemas_take_what_the_commands_write(tmp_path):
    run, trial = tmp_path / "run", tmp_path / "run/trials/repair-typo/wright/1"
    cli("run", "--agent=mechanic", "--backend=builtin", "--scenario=repair-typo", "--trials=2", "--out", run)
    cli("episode", "--mode", "session", "--events", CAPTURED, "--out-dir", tmp_path)
    written = {
        "run": [(run / "run.json").read_text()],
        "trial": [(trial / "trial.json").read_text()],
        "result": [(trial / "result.json").read_text()],
        "call-log-line": (trial / "calls.jsonl").read_text().splitlines(),
        "report": [cli("report", run, "--json").stdout],
        "replay": [cli("replay", trial, "--backend", "builtin", "--json").stdout],
        "episode": [(tmp_path / "latest.session.json").read_text()],
    }

    for name, texts in written.items():
        assert [error.message for text in texts for error in validator(name).iter_errors(json.loads(text))] == []
        assert not validator(name).is_valid({})
