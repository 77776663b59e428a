"""A real Dask cluster of local processes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness.runs.bench import SOLVE, eventually
from tests.support import cli

DASK = str(Path(sys.executable).with_name("dask"))


@pytest.fixture
def cluster(tmp_path):
    """Its address, and two workers with a key that the client lacks."""
    with ExitStack() as stack:

        def start(*arguments):
            command = [DASK, *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "scheduler.json"]
            env = os.environ | {"MY_KEY": "the-workers-own"}
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", 0)
        workers = [start("worker", "--no-nanny", "--nthreads", 1) for _ in range(2)]
        eventually(lambda: (path := tmp_path / "scheduler.json").exists() and path.read_text().strip().endswith("}"))
        yield json.loads((tmp_path / "scheduler.json").read_text())["address"], workers


def test_a_run_loses_nothing_to_a_worker_that_is_killed_and_sends_no_key(bench, cluster, monkeypatch):
    address, workers = cluster
    monkeypatch.setenv("MY_KEY", "the-clients-own")
    # The first trial waits, and says which worker has it.
    stuck = f"mkdir {bench.root}/first && ps -o ppid= -p $PPID > {bench.root}/first/worker && sleep 120"
    command = f'{stuck}; [ "$MY_KEY" = the-workers-own ] && {SOLVE}'

    with bench.start(command, "--cluster", address, "--env", "MY_KEY", conditions=("bare", "repo"), trials=4) as run:
        eventually(lambda: (path := bench.root / "first/worker").exists() and path.read_text(), 120)
        (busy,) = [worker for worker in workers if worker.pid == int((bench.root / "first/worker").read_text())]
        busy.kill()
        assert run.wait(120) == 0, run.stderr.read()

    assert [result["verdict"] for result in bench.results] == ["passed"] * 8
    assert b"the-workers-own" not in bench.stored
    assert len(json.loads(cli("score", bench.out, "--json").stdout)["trials"]) == 8


def test_a_key_in_a_header_is_not_sent_to_a_cluster(bench):
    server = "--url", "http://127.0.0.1:1/mcp", "--header", "Authorization: Bearer secret"

    assert "${NAME}" in bench.run(SOLVE, "--cluster", "127.0.0.1:1", *server, code=2).stderr
