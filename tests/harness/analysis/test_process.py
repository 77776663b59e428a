import pytest

from harness.analysis.summary import diagnostic_rows, tool_rows
from tests.harness.analysis.logs import BROKEN, MENDED, Log, error

TYPO = error()


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "calls.jsonl")


def test_without_calls_the_style_is_no_tool(log):
    assert log.edit(MENDED).process.style == "no-tool"


def test_edits_that_no_call_validates_are_one_shot_and_flagged(log):
    process = log.check().edit(MENDED).call("symbols", []).process

    assert (process.style, process.final_validated) == ("one-shot", False)
    assert process.flags == ["unvalidated-final-source"]


def test_a_validation_with_nothing_to_correct_is_verify_only(log):
    process = log.edit(MENDED).check().process

    assert (process.style, process.correction_rounds, process.final_validated) == ("verify-only", 0, True)
    assert process.flags == []


def test_each_failing_validation_with_a_change_and_another_validation_is_a_round(log):
    process = log.check(TYPO).check(TYPO).edit("a").edit(BROKEN + "\n").check(TYPO).edit(MENDED).check().process

    assert (process.style, process.correction_rounds) == ("loop", 2)


def test_a_rejected_proposal_and_another_make_a_round_but_validate_no_file(log):
    log.call("edit_statements", {"ok": False, "diagnostics": [TYPO]}, {"edits": [1]})
    log.call("edit_statements", {"ok": True, "diagnostics": []}, {"edits": [2]}).edit(MENDED)

    assert (log.process.correction_rounds, log.process.final_validated) == (1, False)


def test_a_proposal_on_stale_source_is_misuse_and_no_round(log):
    log.call("edit_statements", {"ok": False, "diagnostics": [error("edit-stale-source")]}, {"edits": [1]})

    assert log.call("edit_statements", {"ok": True, "diagnostics": []}, {"edits": [2]}).process.correction_rounds == 0


def test_a_baseline_has_unknown_rounds_and_no_flag(tmp_path):
    process = Log(tmp_path / "log", kind="none").edit(MENDED).process

    assert (process.correction_rounds, process.final_validated, process.flags) == (None, None, [])


def test_the_same_call_is_flagged_as_repeated_only_with_no_edit_between(log):
    assert log.check().edit(MENDED).check().call("symbols", [], {"a": 1, "b": 2}).process.flags == []
    assert log.call("symbols", [], {"b": 2, "a": 1}).process.flags == ["repeated-call"]


def test_retrying_a_refusal_is_flagged_and_retrying_a_timeout_is_not(log):
    assert log.call("rules", None, outcome="timeout").refuse("rules", "stale-id").process.flags == []
    assert log.refuse("rules", "stale-id").process.flags == ["retried-refusal"]


def test_one_step_back_is_no_oscillation_and_the_same_edit_again_is(log):
    assert log.edit(MENDED).edit(BROKEN).check().process.flags == []
    assert log.edit(MENDED).check().process.flags == ["oscillation"]


def test_a_tools_failures_are_counted_by_kind(log):
    log.call("rules", []).refuse("rules", "stale-id").call("rules", None, outcome="timeout")

    (row,) = tool_rows([log.call("rules", "plain words", outcome="tool_error").process] * 2)

    assert (row.used_in, row.calls, row.median_ms) == (2, 8, 2.0)
    assert row.failures == {"stale-id": 2, "timeout": 2, "tool_error": 2}


def test_diagnostics_are_ranked_by_how_often_they_stay_with_false_ones_apart(log):
    power, unused = error("parse-error", "unexpected character '^'"), error("unused", severity="warning", line=1)
    log.check(power, error("parse-error", "no brace", line=3), unused).edit(MENDED).check(unused)

    rows = diagnostic_rows(log.process.loops)

    assert [(row.code, row.false_alarm, row.ends, row.rounds, row.seconds) for row in rows] == [
        ("unused", None, {"persisted": 1}, None, None),
        ("parse-error", None, {"resolved": 1}, 1, 2),
        ("parse-error", "power-operator", {"resolved": 1}, 1, 2),
    ]
