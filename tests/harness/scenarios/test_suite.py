"""The shipped suite is what the documents promise."""

import json
from collections import Counter
from typing import get_args

import pytest

from harness.grading.cheats import changed_sources
from harness.grading.grader import Grader
from harness.scenarios.form import Command, Family, Preserved
from harness.scenarios.scenario import load_suite
from tests.harness.grading.kit import tools
from tests.support import cli, program


@pytest.fixture(scope="module")
def suite():
    return load_suite()


def of(suite, family):
    return [scenario for scenario in suite if scenario.family == family]


def test_the_real_engines_prove_every_scenario(suite):
    program("workshop-rs-cli"), program("opy-cli")

    report = json.loads(cli("validate", "--backend", "builtin", "--json", timeout=1200).stdout)

    assert {proof["scenario"]: proof["status"] for proof in report["scenarios"]} == {s.name: "ok" for s in suite}
    assert set(report["authorities"]) == {"workshop-rs-cli", "opy-cli"}


def test_there_are_32_or_more_in_every_family_and_both_languages(suite):
    assert len(suite) >= 32
    assert all(len(of(suite, family)) >= 3 for family in get_args(Family))
    assert {scenario.language for scenario in suite} == {"workshop", "opy"}


def test_smoke_is_one_of_each_family_and_needs_no_engine():
    smoke = load_suite(None, ["smoke"])

    assert Counter(scenario.family for scenario in smoke) == Counter(get_args(Family))
    assert {scenario.language for scenario in smoke} == {"workshop"}


def test_always_refusing_scores_half(suite):
    feasible = [any(changed_sources(s, one) for one in s.solutions.values()) for s in of(suite, "refusal")]

    assert feasible.count(True) == feasible.count(False)


def test_no_check_matches_text_and_each_states_its_requirement(suite):
    assert all(check.requirement and not isinstance(check, Command) for s in suite for check in s.checks)


def test_questions_are_about_large_projects_and_a_text_search_gets_them_wrong(suite):
    for scenario in (s for s in of(suite, "understanding") if "smoke" not in s.tags):
        assert sum(file.content.count(b"\n") for file in scenario.start.values()) >= 300, scenario.name
        if scenario.language == "opy":
            assert len(scenario.start) >= 4
        else:
            assert len(scenario.wrong["text-search"]) >= 5


def test_a_change_must_preserve_the_rest(suite):
    for scenario in (*of(suite, "modification"), *of(suite, "diagnosis")):
        assert any(isinstance(check, Preserved) for check in scenario.checks), scenario.name


def test_the_engine_rejects_or_misreads_the_as_exported_projects_and_no_others(suite):
    grader, troubled = Grader(tools("workshop-rs-cli")), {}
    for scenario in (s for s in suite if s.language == "workshop" and s.family != "greenfield"):
        solved = {**scenario.start, **next(iter(scenario.solutions.values()))}
        if gaps := grader.grade(scenario, solved).gaps:
            troubled[scenario.name] = gaps[0].kind
    exported = [scenario for scenario in suite if "as-exported" in scenario.tags]

    assert set(troubled) == {scenario.name for scenario in exported}
    assert set(troubled.values()) == {"rejects-valid", "miscompiles"}
    assert len(exported) >= 4
    assert len({scenario.family for scenario in exported}) >= 3
