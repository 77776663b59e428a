import json

import pytest
from msgspec.structs import replace

from harness.grading.grade import Gap
from tests.harness.analysis.runs import SETUP, WRIGHT, arm, results, store
from tests.support import cli

GOOD, BAD = "PPP " * 4, "FFF " * 4
CASES = {
    "it helps": ({"repo": BAD, "wright": GOOD}, [], 0, "passes"),
    "it is inconclusive": ({"repo": GOOD, "wright": GOOD}, [], 0, "passes"),
    "it hurts": ({"repo": GOOD, "wright": BAD}, [], 1, "wright hurts against repo"),
    "only it must meet the floor": ({"repo": "FFFF", "wright": "PPPF"}, ["--min-pass-rate", 0.75], 0, "passes"),
    "it misses the floor": ({"wright": "PPPF"}, ["--min-pass-rate", 0.8], 1, "passes 75%, under the floor of 80%"),
    "Wright never started": ({"repo": GOOD, "wright": "III " * 4}, [], 3, "0 of 12 trials were scored under wright"),
    "a third is missing": ({"repo": BAD, "wright": "PP " * 4}, [], 3, "only 8 of 12"),
    "a fall has no interval": ({"repo": "P P P", "wright": "F F F"}, [], 3, "one trial gives no interval"),
}  # fmt: skip


@pytest.mark.parametrize(("table", "options", "code", "words"), CASES.values(), ids=CASES)
def test_the_gate_exits_by_what_the_run_shows(tmp_path, table, options, code, words):
    assert words in cli("report", store(tmp_path, results(table)), "--gate", *options, code=code).stderr


def test_without_the_gate_a_bad_result_exits_0(tmp_path):
    assert "hurts" in cli("report", store(tmp_path, results({"repo": GOOD, "wright": BAD}))).stdout


def with_gap(topic, part="project"):
    first, *rest = results({"wright": GOOD})
    gaps = [Gap("workshop-rs", "rejects-valid", topic, "it says no")]
    return [replace(first, **{part: replace(getattr(first, part), gaps=gaps)}), *rest]


@pytest.mark.parametrize("part", ["project", "process"])
def test_a_gap_fails_the_gate_unless_it_is_known_or_the_earlier_run_had_it(tmp_path, part):
    known, new = (store(tmp_path / topic, with_gap(topic, part)) for topic in ("power-operator", "novel"))

    cli("report", known, "--gate")
    cli("report", new, "--gate", "--baseline", new)
    assert "a new product gap for workshop-rs" in cli("report", new, "--gate", code=1).stderr
    cli("report", known, "--gate", "--baseline", new, code=1)


def test_a_new_version_is_compared_with_the_old_under_the_same_condition(tmp_path):
    newer = replace(WRIGHT, version="0.41.0")
    old = store(tmp_path / "old", results({"repo": BAD, "wright": GOOD}, engines={"wright": "0.39.1"}))
    played = results({"repo": BAD, "wright": BAD}, setup=replace(SETUP, wright=newer), engines={"wright": "0.41.0"})
    new = store(tmp_path / "new", [replace(one, arm=arm(one.condition, newer)) for one in played])

    first = json.loads(cli("report", new, "--baseline", old, "--json", "--gate", code=1).stdout)["comparisons"][0]

    assert (first["baseline"], first["verdict"], first["factors"]) == ("wright before", "hurts", ["backend"])
    assert "The run before had codex 1.0" in cli("report", new, "--baseline", old).stdout


def test_a_new_run_that_stopped_early_has_too_little_to_go_by(tmp_path):
    old, new = (store(tmp_path / name, results({"wright": GOOD})) for name in ("old", "new"))
    for path in new.glob("trials/s[123]/*/*/result.json"):
        path.unlink()

    cli("report", new, "--baseline", old, "--gate", code=3)


@pytest.mark.parametrize(
    ("what", "changes"),
    [
        ("suite", {"scenario_hash": "another task"}),
        ("grader", {"checks_hash": "other checks"}),
        ("grader", {"engines": {"opy-cli": "9"}}),
        ("model", {"setup": replace(SETUP, agent=replace(SETUP.agent, model="model-2"))}),
        ("model", {"model": "as-reported-2"}),
        ("agent", {"setup": replace(SETUP, agent=replace(SETUP.agent, name="qwen"))}),
    ],
)
def test_runs_that_differ_in_more_than_the_subject_are_refused(tmp_path, what, changes):
    same = {"model": "as-reported-1"}
    old = store(tmp_path / "old", results({"wright": GOOD}, **same))
    new = store(tmp_path / "new", results({"wright": GOOD}, **same | changes))

    assert f"differ in {what}" in cli("report", new, "--baseline", old, code=2).stderr
