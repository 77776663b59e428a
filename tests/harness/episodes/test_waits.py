import pytest

from tests.harness.episodes.logs import OWN, event, load, measured, step, usage


def rest(time):
    return event(time, "assistant.turn_end")


def prompt(time, **data):
    return event(time, "user.message", **data)


def permission(asked, answered):
    return event(asked, "permission.requested", requestId="r") + event(answered, "permission.completed", requestId="r")


CASES = {
    "a question": (step(10, "ask_user", 40), 30),
    "a plan's approval": (step(10, "exit_plan_mode", 40), 30),
    "a permission": (step(10, "bash", 50) + permission(11, 41), 30),
    "two questions at once": (step(10, "ask_user", 40) + step(20, "ask_user", 50), 40),
    "a question that is given up": (step(10, "ask_user") + event(40, "abort"), 30),
    "the next prompt": (rest(10) + prompt(70), 60),
    "a prompt after a call that never ended": (step(10, "bash") + prompt(70), 60),
    "a change of model on the way": (rest(10) + event(30, "session.model_change") + prompt(70), 60),
    "a compaction by hand": (
        rest(10) + event(30, "session.compaction_start") + event(35, "session.compaction_complete") + prompt(70),
        55,
    ),
    "the person's own command": (
        rest(10)
        + event(20, "tool.user_requested", toolCallId="u")
        + event(30, "tool.execution_complete", toolCallId="u")
        + prompt(70),
        60,
    ),
    "a resume": (rest(10) + event(20, "session.shutdown") + event(60, "session.resume") + prompt(70), 60),
    "a resume with a call pending": (step(10, "bash", 80) + event(70, "session.resume"), 60),
    "a skill that is typed": (rest(10) + load(70, "b", trigger="user-invoked") + prompt(70.01), 60),
    "no wait: a slow tool": (step(10, "bash", 90), 0),
    "no wait: a prompt while a tool runs": (step(10, "bash", 90) + prompt(70), 0),
    "no wait: steering": (event(10, "assistant.turn_start") + prompt(70, delivery="steering"), 0),
    "no wait: autopilot": (rest(10) + prompt(70, isAutopilotContinuation=True), 0),
    "no wait: a sub-agent's prompt": (rest(10) + prompt(70, agent="x"), 0),
    "no wait: the CLI's own moment": (rest(10) + prompt(10.5), 0),
}


@pytest.mark.parametrize(("events", "seconds"), CASES.values(), ids=CASES)
def test_active_time_leaves_out_each_wait_for_the_person(tmp_path, events, seconds):
    time = measured(tmp_path, load(0, "a", "b"), events, event(99, "assistant.turn_start"), usage(100)).time

    assert (time.wall_clock_ms, time.wait_ms, time.active_ms) == (100_000, seconds * 1000, (100 - seconds) * 1000)


def test_a_cli_that_is_left_open_is_not_active(tmp_path):
    assert measured(tmp_path, load(0, "a"), rest(10), event(3600, "session.shutdown")).time.active_ms == 10_000


def test_the_time_until_the_person_asks_for_the_benchmark_is_not_active(tmp_path):
    assert measured(tmp_path, load(0, "a"), rest(10), load(3600, OWN, trigger="user-invoked")).time.active_ms == 10_000


def test_only_the_part_of_a_wait_that_lies_in_the_window_is_taken_off(tmp_path):
    m = measured(tmp_path, prompt(0), prompt(50), load(60, "a"), step(70, "ask_user", 500), load(100, "b"))

    assert (m.time.active_ms, m.time.ask_user_wait_ms, m.time.tool_ms) == (10_000, 0, 0)
