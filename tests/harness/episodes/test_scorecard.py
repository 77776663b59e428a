import msgspec
import pytest

from harness.episodes.scorecard import Baseline, scorecard, why_no_baseline
from tests.harness.episodes.logs import event, load, measured, shell, step, usage

BASE = load(0, "a") + usage(1) + shell(2, "pytest", 3) + step(4, "edit") + step(10)
OLD = {
    "schema_version": 2,
    "skill": "a",
    "tokens": {"input": 1000, "output": 50, "cache_read": 900, "cache_write": 0, "reasoning": 5, "total": 1955},
    "time": {"wall_clock_ms": 99_000.0, "active_ms": 99_000.0},
    "steps": {"semantic": 1, "uncertain": 0},
    "ratios": {"deterministic_ratio": 0.3333},
}


@pytest.fixture
def card(tmp_path):
    def compare(now, then, is_extended=False, **changes):
        stored = then if isinstance(then, dict) else msgspec.to_builtins(measured(tmp_path, then))
        return scorecard(measured(tmp_path, now), msgspec.convert(stored | changes, Baseline), is_extended)

    return compare


def trends(lines):
    return [line.trend for line in lines]


def test_each_goal_has_its_own_direction_and_only_a_regression_has_a_remedy(card):
    worse = BASE + usage(11) + step(12, "edit")

    assert trends(card(BASE, BASE)) == ["unchanged"] * 4
    assert [(line.trend, line.remedy) for line in card(BASE, worse)] == [("improved", None)] * 4
    assert [(line.trend, line.delta) for line in card(worse, BASE) if line.remedy] == [
        ("regressed", delta) for delta in (1050, 2000, 1, -0.0833)
    ]


@pytest.mark.parametrize(
    ("more", "goal", "remedy"),
    [
        (usage(5, 5000, agentId="x"), 0, "Sub-agents used 5,050 more tokens"),
        (usage(5) + shell(6, "jq . x") + shell(7, "jq . x"), 0, 'from 1 to 2, and each sends the context again. "jq'),
        (shell(5, "npm test", 65), 1, '"npm test", took 60.0 s'),
        (usage(70, duration=60_000), 1, "between tool calls"),
        (step(5, "task"), 2, '"task" made 1 step of judgement'),
        (step(5, "jira-find"), 3, '"jira-find" has no class'),
        (step(5) + step(6), 3, "3 of 5 steps are query_read"),
    ],
)
def test_a_remedy_names_what_grew(card, more, goal, remedy):
    assert remedy in card(BASE + more, BASE)[goal].remedy


def test_a_larger_context_has_its_own_remedy(card):
    assert "now takes 9,050 tokens" in card(load(0, "a") + usage(1, 9000), BASE)[0].remedy


def test_a_baseline_of_zero_or_unknown_gives_no_trend(card):
    assert trends(card(BASE, load(0, "a") + step(10))) == ["n/a", "unchanged", "n/a", "n/a"]


@pytest.mark.parametrize("records", [[], usage(1, 10) + usage(2, None, None)])
def test_usage_that_is_missing_is_no_saving(card, records):
    assert card(load(0, "a") + records, BASE)[0].trend == "n/a"


def test_an_old_baselines_tokens_are_recomputed_and_its_time_is_refused(card):
    tokens, time, *steps = card(BASE, OLD)

    assert (tokens.baseline, tokens.trend) == (1050, "unchanged")
    assert (time.baseline, time.trend, time.not_compared) == (
        None,
        "n/a",
        "the old baseline counts idle time as active",
    )
    assert trends(steps) == ["unchanged"] * 2


def test_an_old_total_without_its_parts_is_refused(card):
    line = card(BASE, OLD, tokens={"total": 1955})[0]

    assert line.baseline is None and "lacks the parts" in line.not_compared


def test_steps_that_another_table_classed_are_not_compared(card):
    for lines in (
        card(BASE, BASE, class_table="other"),
        card(BASE, OLD, steps={"semantic": 1, "uncertain": 4}),
        card(BASE, OLD, is_extended=True),
    ):
        assert [line.trend for line in (lines[0], *lines[2:])] == ["unchanged", "n/a", "n/a"]


@pytest.mark.parametrize("change", [{"mode": "session"}, {"skill": "b"}, {"schema_version": 4}])
def test_a_baseline_of_something_else_is_refused(card, change):
    assert all(line.baseline is None and line.not_compared for line in card(BASE, BASE, **change))


@pytest.mark.parametrize("type", ["abort", "session.error"])
def test_a_run_that_was_cut_short_is_neither_an_improvement_nor_a_baseline(card, tmp_path, type):
    stopped = BASE + event(10, type)

    assert trends(card(stopped, BASE + usage(11)))[:2] == ["n/a", "n/a"]
    assert why_no_baseline(measured(tmp_path, stopped)) == "the run was cut short"
    assert why_no_baseline(measured(tmp_path, stopped, usage(11))) is None


def test_a_shared_driver_gets_no_baseline_of_its_own(tmp_path):
    m = measured(tmp_path, load(0, "machina-driving"), BASE[1:], skill="machina-driving")

    assert "belongs to the skill that calls it" in why_no_baseline(m)
