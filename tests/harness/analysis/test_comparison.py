import json

import pytest
from msgspec.structs import replace

from harness.agents.transcript import Tokens
from harness.analysis.summary import summarise
from harness.grading.grade import Opinion
from harness.reports.document import markdown
from harness.reports.wording import sections
from tests.harness.analysis.runs import manifest, results, store
from tests.support import cli


def summary_of(played):
    return summarise(manifest(played), played)


def compared(played):
    summary = summary_of(played)
    return summary.comparisons[0], markdown(sections(summary))


def test_the_json_has_the_public_names(tmp_path):
    run = store(tmp_path, results({"repo": "FFFFF " * 4, "wright": "PPPPP " * 4}))

    report = json.loads(cli("report", run, "--json").stdout)

    (comparison,) = report["comparisons"]
    assert [comparison[key] for key in ("baseline", "condition", "difference", "verdict")] == [
        "repo",
        "wright",
        1,
        "helps",
    ]
    assert comparison["interval"] == pytest.approx([0.8557, 1], abs=1e-4)
    assert [report["trials"][0][key] for key in ("scenario", "condition", "verdict")] == ["s0", "repo", "failed"]
    assert (report["version"], len(report["trials"])) == (1, 40)


@pytest.mark.parametrize("scenarios", [1, 5, 200])
def test_one_trial_never_gives_helps(scenarios):
    comparison, words = compared(results({"repo": "F " * scenarios, "wright": "P " * scenarios}))

    assert (comparison.difference, comparison.verdict, comparison.general_verdict) == (
        1,
        "inconclusive",
        "inconclusive",
    )
    assert "One trial gives no interval" in words


def test_the_scenario_that_rules_out_an_interval_is_named():
    _, words = compared(results({"repo": "FFF " * 4, "wright": "PPP PEE PPP PPP"}))

    assert "only one scored trial of s1" in words
    assert "About 1 more trial would" in words


def test_each_interval_is_labelled_with_its_question_and_they_can_differ():
    _, words = compared(
        results({"repo": "PFFFF FFFFF PPFFF PPPPP PPPFF FFFFF", "wright": "PPPPF PPPFF PPPPP PPPPP PPFFF PPPPF"})
    )

    assert "| Does it help on these scenarios? | +40 | +19 to +61 | helps |" in words
    assert "| Would it help on others like them? | +40 | -12 to +86 | inconclusive |" in words
    assert "Got worse: s4." in words
    assert "all trials pass or all fail: s3." in words


def test_an_inconclusive_result_says_how_many_more_trials_it_needs():
    comparison, words = compared(results({"repo": "PPFFF " * 4, "wright": "PPPFF " * 4}))

    assert (comparison.verdict, comparison.trials_needed, comparison.more_trials) == ("inconclusive", 13, 64)
    assert "About 64 more trials" in words


def test_trials_that_were_not_scored_enter_no_rate_and_are_counted_with_their_reason():
    summary = summary_of(results({"repo": "PPFE UUUU", "wright": "PPII PPPP"}))

    comparison = summary.comparisons[0]
    assert (comparison.baseline_rate, comparison.rate, comparison.unpaired) == (pytest.approx(2 / 3), 1, ["s1"])
    assert [(row.condition, row.verdict, row.trials, row.example) for row in summary.left_out] == [
        ("repo", "infra_error", 1, "it was infra_error"),
        ("repo", "unverified", 4, "it was unverified"),
        ("wright", "invalid", 2, "it was invalid"),
    ]


def test_scenarios_weigh_alike_and_pass_k_has_one_k_throughout():
    row = summary_of(results({"wright": "PPP PPF FEE"})).conditions[0]

    assert (row.pass_rate, row.k, row.pass_k) == (pytest.approx(5 / 9), 3, 0.5)


def test_the_factors_are_named_and_guides_come_last_as_experiments():
    summary = summary_of(results(dict.fromkeys(("bare", "wright-skill", "repo", "wright"), "PP")))

    assert [(c.condition, c.factors, c.is_experiment) for c in summary.comparisons] == [
        ("repo", ["project documents"], False),
        ("wright", ["tools", "project documents"], False),
        ("wright-skill", ["tools", "project documents", "guide"], True),
    ]


def test_tokens_that_nobody_reported_are_unknown_not_zero():
    played = results({"repo": "PP", "wright": "PP"})
    played[2] = replace(played[2], tokens=Tokens(60, None, None, 40, 100))

    assert [row.tokens for row in summary_of(played).conditions] == [None, 100]


def test_a_comparison_that_hangs_on_wrights_own_verdict_says_so():
    def judged(one):
        opinions = [Opinion("reader", True), Opinion("wright", one.condition == "wright")]
        return replace(one, project=replace(one.project, opinions=opinions))

    comparison, words = compared(list(map(judged, results({"repo": "PPP " * 4, "wright": "PPP " * 4}))))

    assert (comparison.verdict, comparison.by_wrights_verdict.verdict) == ("inconclusive", "helps")
    assert "With Wright as the judge of validity, it goes from 0% to 100%. The answer hangs on this." in words


def test_a_comparison_that_hangs_on_undetermined_failures_says_so():
    played = results({"repo": "FFF " * 4, "wright": "PPP " * 4})
    doubtful = [replace(one, owner=one.owner and "undetermined") for one in played]

    assert compared(played)[0].hangs_on == []
    assert "hangs on the undetermined failures" in compared(doubtful)[1]


def test_as_exported_scenarios_are_shown_apart_as_well():
    played = results({"repo": "FFF PPP", "wright": "PPP FFF"})
    played = [replace(one, tags=("as-exported",) * (one.scenario == "s1")) for one in played]

    comparison, words = compared(played)

    assert (comparison.difference, comparison.as_exported.difference) == (0, -1)
    assert "| workshop as exported | wright | 0/3 |" in words


def test_ablations_are_ranked_and_corrected_for_their_number():
    def ablated(names):
        table = {"wright": "PPPPP PPPPP PPPPF PPPPF"} | {f"no-{name}": words for name, words in names.items()}
        lacking = {f"no-{name}": ("wright", name) for name in names}
        return summary_of([replace(r, arm=replace(r.arm, ablates=lacking.get(r.condition))) for r in results(table)])

    lint, same = {"lint": "PPPFF PPPFF PPPFF PPPFF"}, dict.fromkeys("abcdefgh", "PPPPP PPPPP PPPPF PPPPF")
    alone, among = ablated(lint), ablated(same | lint | {"check": "FFFFF " * 4})

    assert alone.ablations[0].verdict == "helps"
    assert [(c.baseline, c.verdict) for c in among.ablations[:2]] == [
        ("no-check", "helps"),
        ("no-lint", "inconclusive"),
    ]
    assert among.ablations[0].confidence == pytest.approx(0.995)


def test_a_real_ablation_finds_the_tools_that_the_mechanic_needs(tmp_path):
    groups = 'groups = { queries = ["wright_l*", "wright_r*", "wright_[ps]*", "wright_ca*", "wright_compile"] }'
    (condition := tmp_path / "grouped.toml").write_text(groups)
    cli("run", "--agent", "mechanic", "--backend", "builtin", "--condition", condition, "--ablate", "--trials", 2,
        "--scenario", "repair-typo", "--scenario", "repair-overload", "--out", tmp_path / "run")  # fmt: skip

    report = json.loads(cli("report", tmp_path / "run", "--json").stdout)

    assert [(c["baseline"], c["difference"]) for c in report["ablations"]] == [
        ("grouped-without-wright_check", 1),
        ("grouped-without-wright_findings", 0.5),
        ("grouped-without-queries", 0),
    ]
    assert "What each tool adds" in cli("report", tmp_path / "run").stdout


def test_a_damaged_trial_is_left_out_and_counted(tmp_path):
    run = store(tmp_path, results({"repo": "FF", "wright": "PP"}))
    (run / "trials/s0/wright/2/result.json").write_text('{"scena')

    done = cli("report", run)

    assert "1 trial not played or damaged" in done.stdout
    assert "wright/2/result.json" in done.stderr
