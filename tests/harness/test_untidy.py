"""Whatever the command, a bad file or a bad machine gets a message and loses nothing."""

import json
import os
import subprocess

import pytest

from tests.harness.runs.bench import ANSWER, needs_sandbox
from tests.support import BENCH_PROXY, ROOT, cli, write

STORED = ROOT / "tests/stored/1/run"


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ('"modification"', '"Modification"', "Did you mean 'modification'?"),
        ('"command"', '"comand"', "Did you mean 'command'?"),
        ("run =", "runs =", "Did you mean 'run'?"),
        ("family =", "family\xa0=", "line 1, column 7): 'family\\xa0= "),
    ],
)
def test_a_slip_in_a_file_is_shown_with_what_was_meant(tmp_path, right, wrong, words):
    write(tmp_path, ANSWER | {"scenario.toml": ANSWER["scenario.toml"].replace(right, wrong)})

    assert words in cli("validate", tmp_path, code=2).stderr


def test_a_terminal_that_has_only_ascii_gets_the_report(tmp_path):
    env = os.environ | {"PYTHONIOENCODING": "ascii"}

    done = cli("run", "--agent=noop", "--condition=repo", "--scenario=repair-typo", "--out", tmp_path, env=env)

    assert "the pass rate is 0%" in done.stdout


@pytest.mark.parametrize("command", [["calls", STORED / "trials/typo/wright/1"], ["report", STORED, "--json"]])
def test_a_pipe_that_closes_early_is_no_error_to_report(command):
    reading, writing = os.pipe()
    os.close(reading)

    done = subprocess.run([*BENCH_PROXY, *command], stdout=writing, stderr=subprocess.PIPE)

    os.close(writing)
    assert done.stderr == b""


@needs_sandbox
def test_a_run_that_fills_the_disk_says_so_and_resumes_once_there_is_room(tmp_path):
    write(tmp_path, {f"suite/answer/{name}": text for name, text in ANSWER.items()} | {"disk/.keep": ""})
    run = f"{BENCH_PROXY[0]} run --agent reference --scenarios suite --condition repo --trials 20 --out disk/run"
    script = f"""
        head -c 700000 /dev/zero > disk/filler
        {run} >&2; test $? = 3 || exit 1
        cp disk/run/trials/answer/repo/1/trial.json first; rm disk/filler
        {run} >&2 && cmp first disk/run/trials/answer/repo/1/trial.json && {BENCH_PROXY[0]} report disk/run --json
    """
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(1 << 20), "--tmpfs", tmp_path / "disk"]

    done = subprocess.run([*small_disk, "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert "No space left on device. Free some space" in done.stderr and "Traceback" not in done.stderr
    assert [trial["verdict"] for trial in json.loads(done.stdout)["trials"]] == ["passed"] * 20
