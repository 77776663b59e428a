"""Each benchmark runs, at a size too small to mean anything. No speed is asserted."""

import subprocess
import sys

import pytest

from tests.harness.runs.bench import needs_sandbox
from tests.support import ROOT, program

SMALLEST = {
    "proxy_speed": "--no-peers --no-long-session --rounds 1 --starts 1 --seconds 0.01",
    "trials": "--no-peers --trials 20 --repeats 1",
    "commands": "--repeats 1 --times 1",
    "grading": "--repeats 1",
    "reports": "--trials 100 --calls 100",
    "episodes": "--megabytes 1 --repeats 1",
}


@needs_sandbox
@pytest.mark.parametrize("name", SMALLEST)
def test_a_benchmark_prints_its_table(name):
    if name == "reports":
        program("chromium")
    command = [sys.executable, "-m", f"benchmarks.{name}", *SMALLEST[name].split()]

    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)

    assert done.returncode == 0, done.stderr
    assert done.stdout.count("\n| ") >= 5
    assert f"python -m benchmarks.{name}" in (ROOT / "docs/performance.md").read_text()
