"""Runs cost money: no finished trial is lost or repeated, and no two setups are mixed."""

import json
import signal

import pytest

from harness.backend import STAND_IN
from tests.harness.runs.bench import ANSWER, SOLVE, eventually, processes_with
from tests.support import cli, write


def counting(bench, then=SOLVE):
    """A command that counts its starts, and a way to ask how many there were."""
    (tally := bench.root / "tally").touch()
    return f"echo >> {tally}; {then}", lambda: len(tally.read_text())


def test_a_dry_run_says_how_many_trials_there_are_and_how_long_they_may_take(bench):
    command, starts = counting(bench)

    done = bench.run(command, "--dry-run", "--timeout", 60, conditions=("bare", "repo"), trials=5)

    assert "10 trials" in done.stdout and "0:05:00 at most" in done.stdout
    assert not starts() and not bench.out.exists()


def test_conditions_are_interleaved_in_an_order_that_the_seed_decides(bench):
    def order(seed, name):
        bench.out = bench.root / name
        bench.run(None, "--agent", "noop", "--jobs", 1, "--seed", seed, conditions=("bare", "repo"), trials=12)
        return [result["condition"] for result in sorted(bench.results, key=lambda result: result["started"])]

    first = order(1, "a")

    assert all({*first[index : index + 2]} == {"bare", "repo"} for index in range(0, 24, 2))
    assert first == order(1, "b") != order(2, "c")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_resumes_after_any_signal(bench, number):
    mark, tally, go = f"300.{number:d}{bench.root.stat().st_ino}", bench.root / "tally", bench.root / "go"
    command, starts = counting(bench, f"[ -e {go} ] || [ $(wc -l < {tally}) -le 3 ] || sleep {mark}; {SOLVE}")
    with bench.start(command, "--jobs", 1, trials=6) as run:
        eventually(lambda: processes_with(mark))
        run.send_signal(number)
        assert b"Traceback" not in run.stderr.read()
    eventually(lambda: not processes_with(mark))
    before = bench.results
    go.touch()

    done = bench.run(command, trials=6)

    assert len(before) == 3 and bench.results[:3] == before and "3 of them done" in done.stdout
    assert [result["verdict"] for result in bench.results] == ["passed"] * 6
    assert starts() == 7
    assert not list(bench.out.rglob("*.partial"))


def test_kills_at_any_moment_lose_nothing(bench):
    kept = {}
    for wanted in (1, 5, 11, 18):
        with bench.start(SOLVE, "--jobs", 4, trials=40) as run:
            eventually(lambda: len(bench.trials) >= wanted)  # noqa: B023
            run.kill()
        kept = {result["number"]: result for result in bench.results} | kept

    bench.run(SOLVE, trials=40)

    final = {result["number"]: result for result in bench.results}
    assert sorted(final) == list(range(1, 41)) and final | kept == final


def test_more_trials_and_conditions_add_only_the_new_ones(bench):
    command, starts = counting(bench)
    bench.run(command, trials=2)

    bench.run(command, trials=3, conditions=("bare", "repo"))

    assert starts() == len(bench.results) == 6


@pytest.mark.parametrize("name", ["result.json", "trial.json", "calls.jsonl"])
def test_a_damaged_trial_is_played_again(bench, name):
    command, starts = counting(bench)
    bench.run(command, trials=2)
    path = bench.trials[0] / name
    path.unlink() if name == "calls.jsonl" else path.write_bytes(path.read_bytes()[:50])

    bench.run(command, trials=2)

    assert starts() == 3 and len(bench.results) == 2


@pytest.mark.parametrize(
    ("files", "more", "named"),
    [
        ({"suite/answer/prompt.md": "Another task."}, [], "the scenario answer"),
        ({"suite/answer/start/answer.txt": "1\n"}, [], "the scenario answer"),
        ({"mine.toml": "tools = []\nproject_docs = false"}, [], "the condition mine"),
        ({"agent.sh": "true"}, [], "the agent"),
        ({}, ["--model", "other"], "the agent"),
        ({}, ["--timeout", 5], "the timeout"),
    ],
)
def test_a_change_is_never_mixed_in(bench, files, more, named):
    write(bench.root, {"mine.toml": "tools = []", "agent.sh": SOLVE})
    command = f"sh {bench.root}/agent.sh"
    before = bench.one(command, conditions=["mine.toml"])
    write(bench.root, files)

    done = bench.run(command, *more, conditions=["mine.toml"], trials=2, code=2)

    assert named in done.stderr and "new folder" in done.stderr
    assert bench.results == [before]


def test_another_build_of_wright_is_never_mixed_in_though_its_version_is_the_same(bench):
    def build(folder, comment):
        path = write(
            bench.root / folder, {"wright": f'#!/bin/sh\n# {comment}\nexec {" ".join(STAND_IN.command)} "$@"\n'}
        )
        (path / "wright").chmod(0o755)
        return None, "--agent", "noop", "--wright", path / "wright"

    shape = {"conditions": ["wright"], "shipped": "repair-typo"}
    bench.run(*build("here", "one"), **shape)
    bench.run(*build("moved", "one"), **shape)

    assert "the condition wright" in bench.run(*build("here", "two"), **shape, code=2).stderr


def test_trials_from_before_a_change_to_the_checks_are_graded_again_when_a_run_goes_on(bench):
    command, starts = counting(bench)
    bench.run(command)
    write(bench.suite / "answer", {"scenario.toml": ANSWER["scenario.toml"].replace("42", "43")})

    bench.run(command, trials=2)

    assert [result["verdict"] for result in bench.results] == ["failed"] * 2 and starts() == 2


def test_two_runs_cannot_share_a_folder(bench):
    command, starts = counting(bench, "sleep 60")
    with bench.start(command) as first:
        eventually(starts)
        done = bench.run(command, code=2)
        first.terminate()

    assert "Another run is using" in done.stderr and starts() == 1


def test_a_folder_that_holds_something_else_is_left_alone(bench):
    write(bench.out, {"thesis.txt": "years of work"})

    assert "is not a run" in bench.run(SOLVE, code=2).stderr
    assert [path.name for path in bench.out.iterdir()] == ["thesis.txt"]


def test_a_profile_needs_no_code_and_its_tokens_stop_a_run_resumably(bench):
    events = [{"tool": "sh", "input": {"command": "wright check"}}, {"in": 100, "cached": 40, "out": 5}]
    profile = """
        program = "sh"
        args = ["-c", "echo 42 > answer.txt; cat $home/events"]
        files.events = '''%s'''
        [transcript]
        steps = "[?tool]"
        usage = "[?out].{input: in, cache_read: cached, output: out}"
        input_includes_cache = true
        kinds.shell = ["sh"]
    """
    write(bench.root, {"mine.toml": profile % "\n".join(map(json.dumps, events))})
    agent = None, "--agent", "mine.toml", "--jobs", 1

    done = bench.run(*agent, "--max-tokens", 200, trials=5)

    assert len(bench.results) == 2 and "Raise --max-tokens" in done.stderr
    result = bench.results[0]
    assert result["tokens"] == {"input": 60, "cache_read": 40, "cache_write": None, "output": 5, "total": 105}
    assert (result["verdict"], result["steps"][0]["kind"], result["shell_tries"]) == ("passed", "shell", 1)
    bench.run(*agent, "--max-tokens", 1000, trials=5)
    assert len(json.loads(cli("report", bench.out, "--json").stdout)["trials"]) == 5
