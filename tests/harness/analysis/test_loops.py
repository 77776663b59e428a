import json

import pytest

from harness.reports.loops import lines_of_log
from tests.harness.analysis.logs import BROKEN, FINDING, MENDED, SHORT_FINDING, Log, envelope, error, span
from tests.support import cli

TYPO = error()
POWER = error("parse-error", "unexpected character '^'")


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "calls.jsonl")


def told(log):
    return "\n".join(text for _, text in lines_of_log(log.path))


def test_a_diagnostic_that_a_complete_answer_lacks_after_an_edit_is_resolved(log):
    (loop,) = log.check(TYPO).call("lookup", {"entries": []}).edit(MENDED).check().loops

    assert (loop.end, loop.rounds, loop.seconds) == ("resolved", 1, 3)
    assert (loop.file, loop.text) == ("mode.ws", "Set Max Helth")


def test_a_diagnostic_that_moves_down_is_the_same_one_and_persists(log):
    (loop,) = log.check(TYPO).edit(f"\n\n{BROKEN}").check(error(line=4)).loops

    assert (loop.end, loop.rounds, loop.failures) == ("persisted", 1, 1)


def test_other_text_at_the_same_position_is_another_diagnostic(log):
    warning = error(severity="warning")

    assert log.check(warning).edit(BROKEN.replace("Helth", "Hulth")).check(warning).ends == ["resolved", "ignored"]


def test_a_resolved_diagnostic_that_comes_back_has_reappeared(log):
    log.check(TYPO).edit(MENDED).check().edit(BROKEN).check(TYPO)

    assert log.ends == ["reappeared"]
    assert "oscillation" in log.process.flags
    assert "+  Set Max Helth(1);" in told(log)


def test_an_edit_that_is_never_checked_is_unchecked_and_the_reader_says_how_it_stands(log):
    log.check(TYPO).edit('rule("a") { event { Ongoing - Global; } actions { Wait(1); } }')

    loop = json.loads(cli("calls", log.path, "--loops", "--json").stdout)

    assert (loop["end"], loop["final_source"]) == ("unchecked", "the reader finds the final source valid")


def test_a_diagnostic_that_no_edit_follows_is_ignored_whatever_is_answered(log):
    assert log.check(TYPO).check(TYPO).check().ends == ["ignored"]


def test_a_load_error_leaves_the_diagnostic_before_it_unknown_until_the_project_loads(log):
    log.check(TYPO).edit(MENDED).check(error("parse-error", "no brace", line=3))
    assert log.ends == ["unknown", "ignored"]

    log.edit(MENDED + "}").check()
    assert [(loop.end, loop.rounds) for loop in log.loops] == [("resolved", 1), ("resolved", 1)]


def test_an_error_in_a_project_that_loads_hides_nothing(log):
    other = error("workshop.unknown-value.x", "unknown value", "analysis", line=3)

    assert log.check(TYPO).edit(MENDED).check(other).ends == ["resolved", "ignored"]


CUT = {"total": 30, "shown": 0, "truncated": 30}
WHOLE = {
    "lint from 0.20": ("lint", {"ok": True, "findings": [SHORT_FINDING]}, {"ok": True, "findings": []}),
    "lint before 0.20": ("lint", {"findings": [FINDING]}, {"findings": []}),
    "lint as an envelope": ("lint", envelope(result={"findings": [FINDING]}), envelope(result={"findings": []})),
    "findings from 0.29": ("findings", {"findings": [FINDING], "snapshot": 1}, {"findings": [], "snapshot": 2}),
    "findings as an array": ("findings", [FINDING], []),
    "analyze": ("analyze", envelope(result={"risks": [SHORT_FINDING]}), envelope(result={"risks": []})),
    "old analyze": ("analyze", *(envelope(result={"facts": {"risks": rows}}) for rows in ([FINDING], []))),
    "a late check": ("check", envelope(FINDING | {"stage": "analysis"}), envelope()),
    "costEstimate": ("cost_estimate", {"findings": [FINDING | {"span": None}]}, {"findings": []}),
}
PARTIAL = {
    "a severity filter, with nothing withheld": ("findings", {"findings": []}, {"severity": "error"}),
    "a max that is large enough": ("findings", {"findings": []}, {"max": 100}),
    "a selection": ("findings", {"findings": [], "selection": {"total": 1, "withheld": 0}}, {}),
    "a truncated list": ("lint", {"findings": [], "truncation": {"findings": CUT}}, {}),
    "a capped array": ("findings", {"items": [], "truncation": {"items": CUT}}, {}),
    "a brief answer": ("lint", {"brief": True, "items": []}, {}),
    "a shape without the list": ("lint", {"ok": True}, {}),
}


@pytest.mark.parametrize(("tool", "having", "lacking"), WHOLE.values(), ids=WHOLE)
def test_a_finding_is_followed_in_each_wire_shape(log, tool, having, lacking):
    (loop,) = log.call(tool, having).edit(MENDED).call(tool, lacking).loops

    assert (loop.diagnostic.code, loop.end) == ("while-without-wait", "resolved")


@pytest.mark.parametrize(("tool", "answer", "arguments"), PARTIAL.values(), ids=PARTIAL)
def test_a_partial_answer_proves_nothing_gone(log, tool, answer, arguments):
    assert log.call("findings", [FINDING]).edit(MENDED).call(tool, answer, arguments).ends == ["unknown"]


def test_truncated_diagnostics_and_risks_prove_nothing_gone(log):
    log.call("analyze", envelope(error(severity="warning"), result={"risks": [SHORT_FINDING]})).edit(MENDED)
    log.call("check", envelope(truncation={"diagnostics": CUT}))
    log.call("analyze", envelope(result={"risks": [], "truncation": {"risks": CUT}}))

    assert log.ends == ["unknown", "unknown"]


@pytest.mark.parametrize("outcome", ["tool_error", "timeout", "cancelled"])
def test_a_failed_call_proves_nothing_gone(log, outcome):
    log.check(TYPO).edit(MENDED).call("check", {"code": "malformed-request"}, outcome=outcome)

    assert log.ends == ["unknown"]


@pytest.mark.parametrize(
    ("tool", "answer"), [("check", envelope()), ("analyze", envelope(result={"risks": []})), ("symbols", [])]
)
def test_an_operation_that_does_not_report_a_lint_rule_cannot_resolve_it(log, tool, answer):
    assert log.call("findings", [FINDING]).edit(MENDED).call(tool, answer).ends == ["unchecked"]


def test_only_compile_can_resolve_what_only_compile_reports(log):
    limit = error("target-element-limit", "too many elements", "emission", "warning")

    assert log.call("compile", envelope(limit)).edit(MENDED).check().ends == ["unchecked"]
    assert log.call("compile", envelope()).ends == ["resolved"]


def test_a_short_finding_and_a_full_one_at_the_same_place_are_one(log):
    log.call("lint", {"findings": [SHORT_FINDING]}).edit(BROKEN + "\n").call("findings", [FINDING])

    assert log.ends == ["persisted"]


@pytest.mark.parametrize("path", ["/project/src/main.opy", "src/main.opy", "./src/main.opy", "main.opy"])
def test_every_form_of_a_path_names_the_same_file(tmp_path, path):
    log = Log(tmp_path / "log", entry="src/main.opy").edit("other", "src/lib.opy").check(error(path=path))

    assert (log.loops[0].file, log.loops[0].text) == ("src/main.opy", "Set Max Helth")


def test_a_diagnostic_with_no_place_in_a_file_is_known_by_its_words(log):
    (loop,) = log.check(TYPO | {"span": span(path="<provider-artifact>")}).loops

    assert (loop.file, loop.text) == ("<provider-artifact>", "unknown action")


def test_a_load_error_is_one_loop_whether_it_comes_as_a_refusal_or_with_its_position(log):
    log.refuse("lint", "unknown-action", "unknown action").check(TYPO)
    log.edit(BROKEN + "\n").refuse("symbols", "unknown-action", "unknown action").edit(MENDED).check()

    assert [(loop.text, loop.end, loop.rounds) for loop in log.loops] == [("Set Max Helth", "resolved", 2)]


def test_an_old_check_that_refuses_a_broken_project_starts_a_loop_and_a_round(log):
    log.refuse("check", "parse-error").edit(MENDED).check()

    assert (log.ends, log.process.correction_rounds) == (["resolved"], 1)


def test_the_mistakes_of_a_caller_or_a_machine_start_no_loop(log):
    log.refuse("references", "unknown-symbol").refuse("rules", "stale-id").refuse("lint", "provider-offline")

    assert log.call("compile", envelope(error("output-exists", stage="discovery"))).ends == []


def test_what_is_said_of_proposed_text_neither_starts_nor_ends_a_loop(log):
    log.call("validate_edit_transaction", {"ok": False, "diagnostics": [error("parse-error")]}, {"transaction": 1})
    log.call("inspect", envelope(TYPO)).edit(MENDED).call("simulate", envelope(), {"sources": {"mode.ws": ""}})

    assert log.ends == ["unchecked"]


def test_a_loop_outlasts_a_new_connection_and_a_new_server(log):
    log.check(TYPO).edit(BROKEN + "\n").check(TYPO, client=2)
    log.files["mode.ws"] = MENDED  # while no proxy was running

    assert [(loop.end, loop.rounds) for loop in log.start().check().loops] == [("resolved", 2)]


def test_the_output_of_compile_is_no_edit(log):
    written = envelope(error(severity="warning"), result={"output": {"written_to": "/project/mode.ow"}})

    log.call("compile", written).edit("compiled", "mode.ow")

    assert (log.ends, log.process.edits) == (["ignored"], 0)


def test_a_known_gap_is_a_false_alarm_that_costs_the_agent_no_round_and_no_flag(log):
    log.check(POWER).edit(MENDED).check().edit(BROKEN).check(POWER)

    assert log.loops[0].false_alarm == "power-operator"
    assert (log.process.correction_rounds, log.process.flags) == (0, [])
    assert "power-operator caused it, not the agent" in told(log)


def test_the_words_of_a_known_gap_are_no_false_alarm_where_the_source_lacks_its_form(log):
    words = error("parse-error", "expected assignment after global variable index")

    log.edit("\nGlobal.a[1];").check(words).edit("\nGlobal.a[1].b = 2;").check(words)

    assert [loop.false_alarm for loop in log.loops] == [None, "variable-through-index"]


def test_a_loop_shows_the_diagnostic_the_lookup_the_diff_the_recheck_and_the_end_in_order(log):
    log.check(TYPO).call("lookup", {"entries": [{"spelling": "Set Max Health"}]}, {"query": "health"})

    shown = cli("calls", log.edit(MENDED).check().path, "--loops").stdout

    parts = "mode.ws:2:2", "found Set Max Health", "-  Set Max Helth", "+  Set Max Health", "clean", "=> resolved"
    assert sorted(parts, key=shown.index) == list(parts)


def test_a_long_loop_still_shows_its_last_check(log):
    log.check(TYPO).edit(MENDED)
    for query in range(60):
        log.call("lookup", {"entries": []}, {"query": query})

    shown = told(log.check())

    assert "(12 steps left out)" in shown
    assert "#62 wright_check" in shown


@pytest.mark.parametrize(
    "answer",
    [
        None, 7, "text", [1, None], {"diagnostics": 1}, {"diagnostics": [{"code": None, "span": {"start": []}}]},
        envelope(error(line=99)), envelope(error(line=-1, col=0)), envelope(error(message="\ud800")),
    ],
)  # fmt: skip
def test_an_answer_of_any_shape_is_counted_and_shown(log, answer):
    for tool in ("check", "lint", "lookup", "references", "call_graph"):
        log.call(tool, answer, {"language": "workshop", "query": "Wait"})

    assert "5 calls" in told(log)
