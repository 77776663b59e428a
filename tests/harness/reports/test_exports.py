import csv
import io
import json
import subprocess
from xml.etree import ElementTree

from msgspec.structs import replace

from harness.agents.transcript import Tokens
from harness.reports.exports import junit, table, trajectory
from harness.runs.results import load_trials
from tests.harness.analysis.runs import result, results
from tests.harness.reports.conftest import FORMULA, MARKUP
from tests.support import cli, program


def validate(path):
    return subprocess.run([program("atif"), "validate", path], capture_output=True, text=True)


def test_atifs_own_validator_accepts_trials_with_calls_without_and_with_odd_text(demo, untidy_run, tmp_path):
    cli("export", demo[0], "--format", "atif", "--out", tmp_path)
    (untidy,) = cli("export", untidy_run, "--format", "atif", "--out", tmp_path).stdout.splitlines()

    for path in (tmp_path / "repair-typo--repo--1.json", tmp_path / "repair-typo--wright--1.json", untidy):
        assert (done := validate(path)).returncode == 0, done.stdout
    written = json.loads((tmp_path / "repair-typo--wright--1.json").read_text())
    assert written["schema_version"] == "ATIF-v1.8"
    assert written["steps"][1]["tool_calls"][0]["function_name"] == "wright_check"
    assert "Set Max Helth" in written["steps"][1]["observation"]["results"][0]["content"]
    (tmp_path / "gap.json").write_text(json.dumps(written | {"steps": written["steps"][1:]}))
    assert validate(tmp_path / "gap.json").returncode != 0


def test_atif_counts_cached_tokens_among_the_prompts(demo, tmp_path):
    paths, one = load_trials(demo[0])[1][0]

    written = trajectory(paths, replace(one, tokens=Tokens(10, 200, 30, 5, 245), model="model-1"))

    counts = [written["final_metrics"][f"total_{part}_tokens"] for part in ("prompt", "cached", "completion")]
    assert counts == [240, 200, 5]
    (tmp_path / "counted.json").write_text(json.dumps(written))
    assert validate(tmp_path / "counted.json").returncode == 0


def test_junit_has_a_suite_for_each_condition_and_keeps_failures_apart_from_the_rest():
    root = ElementTree.fromstring(junit(results({"repo": "PFU", "wright": "PIE"})))

    counts = [[suite.get(key) for key in ("name", "tests", "failures", "errors", "skipped")] for suite in root]
    assert counts == [["repo", "3", "1", "0", "1"], ["wright", "3", "0", "2", "0"]]
    cases = [
        (case.get("classname"), case.get("time"), [part.tag for part in case]) for case in root[0].iter("testcase")
    ]
    assert cases == [("s0", "2.000", []), ("s0", "2.000", ["failure"]), ("s0", "2.000", ["skipped"])]


def test_junit_with_an_agents_markup_and_escapes_still_parses(untidy_run, tmp_path):
    cli("export", untidy_run, "--format", "junit", "--out", tmp_path / "results.xml")

    assert MARKUP in ElementTree.parse(tmp_path / "results.xml").find(".//failure").get("message")


def test_csv_has_a_row_for_each_trial_with_unknowns_empty(untidy_run):
    (row,) = csv.DictReader(io.StringIO(cli("export", untidy_run, "--format", "csv").stdout))

    assert (row["scenario"], row["verdict"], row["calls"], row["tokens"]) == (f"'{FORMULA}", "failed", "4", "")
    assert MARKUP in row["reason"]
    assert "\x1b" not in row["reason"]


def test_no_cell_of_a_csv_starts_like_a_formula():
    reasons = ["=A1", "+1", "-1", "@SUM(1)", "\t=A1", "\r=A1", " =A1", 'a",=A1', "a\n=A1"]

    rows = list(csv.reader(io.StringIO(table([result("s", "repo", 1, "F", reason=text) for text in reasons]))))

    assert len(rows) == len(reasons) + 1
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(("=", "+", "-", "@"))]
