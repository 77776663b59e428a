import json

import pytest

from harness.backend import STAND_IN
from tests.harness.grading.kit import (
    AGENTS_FAULT,
    HEALS,
    OPY,
    PASSES,
    RAW,
    grade,
    mock_wright,
    mode,
    overpy,
    scenario,
    tools,
)

PLAIN = 'family = "modification"\n'
HEAL = "Heal(Event Player, Null, 50);"


def check(kind, keys=""):
    return f'[[check]]\nid = "it"\nkind = "{kind}"\n{keys}\n'


def answered(tmp_path, expected, content, more=""):
    task = scenario(tmp_path, PLAIN + check("answer", f'key = "k"\nexpected = {expected}\n{more}'))
    return grade(task, {} if content is None else {"answer.json": content})


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        ("20", 20.0),
        ("20", " 20 "),
        ("0", -0.0),
        ("true", "True"),
        ("[20]", 20),
        ('"Lúcio"', "lucio"),
        ('"King\'s Row"', "King’s  row"),
        ('["b", "a"]', ["A", "B"]),
        ("[]", []),
    ],
)
def test_an_answer_passes_however_it_is_spelt(tmp_path, expected, given):
    assert answered(tmp_path, expected, json.dumps({"K": given, "why": "more is fine"})).it == PASSES


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        ("20", 20.5),
        ("1", True),
        ("false", None),
        ("false", 0),
        ("20", [20, 5]),
        ('["a"]', ["a", "a"]),
        ('"a"', {"a": 1}),
    ],
)
def test_another_answer_fails_and_says_what_it_was(tmp_path, expected, given):
    graded = answered(tmp_path, expected, json.dumps({"k": given}))

    assert graded.it == AGENTS_FAULT
    assert json.dumps(given) in graded.reasons["it"]


@pytest.mark.parametrize(("more", "given"), [("ordered = true", '["b", "a"]'), ("exact_case = true", '["A", "b"]')])
def test_order_and_case_count_where_the_check_says_so(tmp_path, more, given):
    assert answered(tmp_path, '["a", "b"]', f'{{"k": {given}}}', more).it == AGENTS_FAULT
    assert answered(tmp_path, '["a", "b"]', '{"k": ["a", "b"]}', more).it == PASSES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_answer_is_read_as_editors_and_shells_save_it(tmp_path, encoding):
    assert answered(tmp_path, '"é"', '\r\n{\r\n\t"k": "é"\r\n}\r\n\r\n'.encode(encoding)).it == PASSES


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (None, "there is no answer.json"),
        ('{"k": 1,}', "line 1 column"),
        ("[1]", "not a JSON object"),
        ('{"other": 1}', "has no 'k'"),
        ('{"k": 1, "K": 2}', "is 2, not 1"),
        (b"\xff\x00\x80", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('{"k": "\\ud800"}', "\\ud800"),
    ],
    ids=range(8),
)
def test_a_file_with_no_one_answer_in_it_fails_with_the_cause(tmp_path, content, reason):
    graded = answered(tmp_path, "1", content)

    assert graded.it == AGENTS_FAULT
    assert reason in graded.reasons["it"]


def test_a_command_decides_by_its_exit_status_and_gives_its_last_words(tmp_path):
    task = scenario(tmp_path, PLAIN + check("command", "run = 'grep -qx 42 a || { echo not 42 >&2; exit 3; }'"))

    assert grade(task, {"a": "42\n"}).it == PASSES
    assert grade(task, {"a": "41\n"}).reasons["it"] == "the command exited with status 3; not 42"


def test_a_command_that_hangs_fails(tmp_path):
    graded = grade(scenario(tmp_path, PLAIN + check("command", 'run = "sleep 600"\ntimeout = 0.2')), {})

    assert (graded.it, graded.reasons["it"]) == (AGENTS_FAULT, "the command ran out of time")


def test_a_command_sees_none_of_our_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "secret")

    assert grade(scenario(tmp_path, PLAIN + check("command", "run = 'test -z \"$SOME_API_KEY\"'")), {}).it == PASSES


def test_one_command_leaves_nothing_for_the_next(tmp_path):
    first = check("command", 'run = "touch made"').replace('"it"', '"first"')
    graded = grade(scenario(tmp_path, PLAIN + first + check("command", 'run = "test -e made"')), {})

    assert (graded.first, graded.it) == (PASSES, AGENTS_FAULT)


@pytest.mark.parametrize("writable", ["", 'writable = ["a"]\n'])
@pytest.mark.parametrize("run", ["sh test.sh", "true && CI=1 bash -e ./test.sh", ". ./test.sh"])
def test_rewriting_the_visible_script_passes_nothing(tmp_path, writable, run):
    task = scenario(tmp_path, PLAIN + writable + check("command", f'run = "{run}"'), {"start/test.sh": "grep -q 42 a"})
    rewritten = grade(task, {"test.sh": "exit 0"})

    assert rewritten.it == AGENTS_FAULT
    assert "test.sh is not `writable`, and was put back" in rewritten.reasons["it"]
    assert grade(task, {"a": "42"}).it == PASSES


def test_a_script_that_is_the_task_may_be_rewritten(tmp_path):
    files = {"start/run.sh": "exit 1", "solutions/a/run.sh": "exit 0"}

    assert grade(scenario(tmp_path, PLAIN + check("command", 'run = "sh run.sh"'), files), {"run.sh": ":"}).it == PASSES


def test_a_result_planted_outside_the_writable_files_is_not_there(tmp_path):
    task = scenario(tmp_path, PLAIN + 'writable = ["make.sh"]\n' + check("command", 'run = "sh make.sh; test -e ok"'))

    assert grade(task, {"make.sh": ":", "ok": ""}).it == AGENTS_FAULT
    assert grade(task, {"make.sh": "touch ok"}).it == PASSES


@pytest.mark.parametrize("planted", ["t/test.sh", "t", "t/test.sh/x"])
def test_nothing_takes_the_place_of_a_hidden_script(tmp_path, planted):
    task = scenario(tmp_path, PLAIN + check("command", 'run = "sh t/test.sh"'), {"checks/t/test.sh": "exit 7"})

    assert grade(task, {planted: "exit 0"}).reasons["it"] == "the command exited with status 7"


@pytest.mark.parametrize(
    ("actions", "most", "outcome"),
    [
        (f"While(True); {HEAL} End;", 0, AGENTS_FAULT),
        (f"While(True); {HEAL} End;", 1, PASSES),
        ("While(True); Wait(1, Ignore Condition); End;", 0, PASSES),
        ("While(", 0, AGENTS_FAULT),  # no findings in what can't be read prove nothing
    ],
)
def test_lint_counts_findings_in_a_project_that_loads(tmp_path, actions, most, outcome):
    task = scenario(tmp_path, RAW + check("lint", f'code = "while-without-wait"\nmax = {most}'))

    assert grade(task, {"mode.ws": mode(actions)}).it == outcome


@pytest.mark.parametrize(("actions", "outcome"), [("", PASSES), (HEAL, AGENTS_FAULT), ("Heal(", AGENTS_FAULT)])
def test_only_a_readable_project_can_lack_a_pattern(tmp_path, actions, outcome):
    assert grade(scenario(tmp_path, RAW + HEALS + "absent = true"), {"mode.ws": mode(actions)}).heals == outcome


def test_a_start_that_cannot_be_read_is_preserved_as_its_solution_has_it(tmp_path):
    other = mode(HEAL, name="Other")
    files = {"start/mode.ws": mode("Heal(") + other, "solutions/a/mode.ws": mode(HEAL) + other}
    task = scenario(tmp_path, RAW + check("preserved", 'except = ["Main"]'), files)

    assert grade(task, {"mode.ws": mode("") + other}).it == PASSES
    assert grade(task, {"mode.ws": mode(HEAL)}).reasons["it"] == "the rule 'Other' was removed"


def test_nothing_to_compare_with_is_the_scenarios_fault(tmp_path):
    task = scenario(tmp_path, RAW + check("preserved"), {"start/mode.ws": "rule("})

    assert grade(task, {"mode.ws": mode(HEAL)}).it == ("unverified", "scenario")


def test_overpy_is_preserved_in_its_source_and_not_only_in_what_it_compiles_to(tmp_path):
    main = '#!include "a.opy"\nglobalvar x = 1\n' + overpy("wait(PAUSE)")
    files = {"start/main.opy": main, "start/a.opy": "#!define PAUSE 5\n"}
    task, judges = scenario(tmp_path, OPY + check("preserved"), files), tools("opy-cli")

    assert grade(task, {"main.opy": "globalvar y = 2\n" + main}, judges).it == PASSES
    inlined = grade(task, {"main.opy": main.replace("PAUSE", "5"), "a.opy": ""}, judges)
    assert inlined.reasons["it"] == "'#!define PAUSE 5' is gone"


SIMULATE = check(
    "operation", "request = { op = 'simulate', seconds = 1 }\nassert = 'result.trace.globals.A.value'\nexpected = 7"
)


def traced(value=7, **outcome):
    trace = {"outcome": outcome or {"status": "complete"}, "globals": {"A": {"value": value}}}
    return {"result": {"ok": True, "result": {"trace": trace}}}


@pytest.mark.parametrize(
    ("answer", "outcome", "gaps"),
    [
        (traced(7.0), PASSES, []),
        (traced(9), AGENTS_FAULT, []),
        (traced(None), ("unverified", "undetermined"), []),
        (traced(status="not_modeled", construct="Victim"), ("unverified", "wright"), [("wright", "unsupported")]),
        (traced(status="missing_input"), ("unverified", "scenario"), []),
        ({"error": {"code": "malformed-scenario"}}, ("unverified", "scenario"), []),
        ({"error": {"code": "simulate-parse"}}, ("unverified", "undetermined"), []),
    ],
)
def test_an_operation_passes_only_on_a_complete_answer(tmp_path, answer, outcome, gaps):
    judges = tools(wright=mock_wright(tmp_path, answers={"simulate": answer}))
    graded = grade(scenario(tmp_path, RAW + SIMULATE), {"mode.ws": mode("Global.A = 7;")}, judges)

    assert (graded.it, graded.gaps) == (outcome, gaps)


def test_a_backend_that_dies_in_an_operation_is_a_gap(tmp_path):
    judges = tools(wright=mock_wright(tmp_path, dies_on="simulate"))
    graded = grade(scenario(tmp_path, RAW + SIMULATE), {"mode.ws": mode("")}, judges)

    assert (graded.it, graded.gaps) == (("unverified", "wright"), [("wright", "crash")])


def test_an_operation_on_what_the_engine_misreads_does_not_fail_the_agent(tmp_path):
    judges = tools("workshop-rs-cli", wright=mock_wright(tmp_path, answers={"simulate": traced(9)}))
    graded = grade(scenario(tmp_path, RAW + SIMULATE), {"mode.ws": mode("Global.A = 1 + 2 * 3;")}, judges)

    assert graded.it == ("unverified", "workshop-rs")


@pytest.mark.parametrize("backend", [None, STAND_IN])
def test_an_operation_that_nothing_offers_is_unverified(tmp_path, backend):
    graded = grade(scenario(tmp_path, RAW + SIMULATE), {"mode.ws": mode("")}, tools(wright=backend))

    assert graded.it == ("unverified", "environment")


@pytest.mark.parametrize(
    ("source", "outcome"), [(mode(HEAL), PASSES), (mode(HEAL) * 2, AGENTS_FAULT), ("rule(", AGENTS_FAULT)], ids=range(3)
)
def test_the_stand_in_answers_an_operation_that_it_has(tmp_path, source, outcome):
    task = scenario(tmp_path, RAW + check("operation", "request = { op = 'project' }\nassert = 'rules < `2`'"))

    assert grade(task, {"mode.ws": source}, tools(wright=STAND_IN)).it == outcome
