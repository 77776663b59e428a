import os

import pytest

from proxy.errors import CannotMeasure
from tests.harness.episodes.logs import OWN, at, event, load, measured, step, usage

END = event(1000, "session.info")


def merged(metrics):
    return [boundary.skill for boundary in metrics.episode.boundaries]


def test_a_window_holds_its_start_but_not_its_end(tmp_path):
    m = measured(tmp_path, step(9), step(10), load(10, "A"), step(19.999), step(20), load(20, "b"), END)

    assert (m.episode.start, m.episode.end, m.steps["total"]) == (at(10), at(20), 2)
    assert m.degenerate.session_tool_steps_outside == 2


def test_a_window_that_nothing_ends_holds_the_last_event(tmp_path):
    m = measured(tmp_path, load(0, "a"), load(1, " "), usage(5))

    assert (m.episode.end, m.episode.mechanical_end, m.tokens.total) == (at(5), None, 1050)


@pytest.mark.parametrize(("number", "index", "tokens"), [(-1, 1, 250), (0, 0, 150), (1, 1, 250)])
def test_episodes_count_from_zero_and_the_latest_is_the_default(tmp_path, number, index, tokens):
    again = event(10, "skill.invoked_ref", name="a")
    m = measured(tmp_path, load(0, "a", "Run a again."), usage(1, 100), again, usage(11, 200), number=number)

    assert (m.episode_index, m.episode_count, m.tokens.total) == (index, 2, tokens)


@pytest.mark.parametrize(
    ("options", "gap"),
    [
        ({"number": 1}, "has episodes 0 to 0"),
        ({"number": -2}, "out of range"),
        ({"skill": "deplyo"}, "never invoked.*Did you mean 'deploy'"),
        ({"skill": "quoted"}, "never invoked"),
        ({"skill": OWN}, "own skill"),
    ],
)
def test_what_cannot_be_measured_is_named(tmp_path, options, gap):
    lookalikes = event(3, "skill.invoked_later", name="quoted") + event(4, "skill.invoked_ref")
    with pytest.raises(CannotMeasure, match=gap):
        measured(tmp_path, load(0, "a"), load(1, "deploy"), load(2, OWN), lookalikes, **options)


@pytest.mark.parametrize(
    ("text", "time", "is_merged"),
    [
        ("Then run `Lint`.", 119.999, True),
        ("Then run lint.", 120, False),
        ("Use the linter.", 5, False),
        ("Use pre-lint or lint-all.", 5, False),
    ],
)
def test_a_load_joins_the_chain_if_it_is_named_and_comes_soon(tmp_path, text, time, is_merged):
    m = measured(tmp_path, load(0, "a", text), load(time, "lint"), END)

    assert (merged(m), m.episode.end) == ((["lint"], at(1000)) if is_merged else ([], at(time)))
    assert m.episode.mechanical_end == at(time)


def test_a_chain_goes_on_from_each_member_and_each_gets_a_row(tmp_path):
    chain = load(0, "a", "b") + load(100, "b", "c") + load(200, "c") + load(250, "d")
    m = measured(tmp_path, chain, usage(1), usage(101, 10, 1), step(102), step(201), step(202), step(251))

    rows = [(b.skill, b.timestamp, b.subagent, b.tokens, b.tool_steps) for b in m.episode.boundaries]
    assert rows == [("b", at(100), False, 11, 1), ("c", at(200), False, 0, 2)]
    assert (m.tokens.total, m.other_skill_invokes) == (1061, ["b", "c", "d"])


def test_a_load_by_reference_has_the_text_of_the_one_before(tmp_path):
    m = measured(tmp_path, load(0, "a", "Use b."), event(500, "skill.invoked_ref", name="a"), load(501, "b"), END)

    assert merged(m) == ["b"]


@pytest.mark.parametrize(("head", "chain"), [("machina: flow.json", ["machina-driving"]), ("note: machina: no", [])])
def test_the_driver_is_merged_at_any_time_if_the_skills_file_declares_a_machine(tmp_path, head, chain):
    (tmp_path / "SKILL.md").write_text(f"---\r\nname: a\r\n{head}\r\n---\r\n")

    m = measured(tmp_path, load(0, "a", path=str(tmp_path / "SKILL.md")), load(900, "machina-driving"), END)

    assert merged(m) == chain


def test_a_skills_file_that_is_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    assert merged(measured(tmp_path, load(0, "a", "b", path=str(tmp_path / "pipe")), load(1, "b"))) == ["b"]


@pytest.mark.parametrize("key", [{"agent": "x"}, {"agentId": "x"}, {"toolCallId": "x"}])
@pytest.mark.parametrize("ending", ["subagent.completed", "subagent.failed"])
def test_loads_are_merged_while_a_subagent_runs(tmp_path, key, ending):
    subagent = event(200, "subagent.started", **key) + event(600, ending, **key)
    m = measured(tmp_path, load(0, "a"), subagent, load(500, "b"), load(900, "c"), END)

    assert [(b.skill, b.subagent) for b in m.episode.boundaries] == [("b", True)]
    assert m.episode.end == at(900)


@pytest.mark.parametrize("name", ["a", OWN])
def test_the_target_or_the_benchmark_ends_an_episode_even_in_a_subagent_that_never_ends(tmp_path, name):
    loads = load(0, "a", f"a {OWN}") + load(500, "b") + load(501, name)
    m = measured(tmp_path, loads, event(1, "subagent.started", agent="x"), END, number=0)

    assert (merged(m), m.episode.end) == (["b"], at(501))


def test_a_session_runs_up_to_the_benchmarks_latest_activation_with_a_row_for_each_other_load(tmp_path):
    loads = load(10, "a", "b") + load(20, "b") + load(30, "Bench") + load(40, "bench") + load(50, "late")
    m = measured(tmp_path, usage(0), loads, usage(11, 10, 1), step(21), usage(35), usage(41), skill=None, own="BENCH")

    assert (m.episode.start, m.episode.end, m.tokens.total) == (at(0), at(40), 2111)
    rows = [(s.skill, s.start, s.end, s.wall_clock_ms, s.tokens, s.tool_steps) for s in m.episode_breakdown]
    assert rows == [("a", at(10), at(20), 10_000, 11, 0), ("b", at(20), at(30), 10_000, 0, 1)]
    assert not m.degenerate.is_degenerate


@pytest.mark.parametrize(
    ("inside", "seconds", "outside", "is_degenerate"),
    [(2, 500, 0, True), (3, 119, 50, False), (3, 119, 51, True), (3, 120, 51, False)],
)
def test_an_episode_with_few_steps_or_a_sliver_of_the_work_is_degenerate(
    tmp_path, inside, seconds, outside, is_degenerate
):
    steps = [step(1) for _ in range(inside)] + [step(600) for _ in range(outside)]
    m = measured(tmp_path, load(0, "a"), load(seconds, "b"), *steps)

    assert m.degenerate.is_degenerate == bool(m.degenerate.reasons) == is_degenerate
