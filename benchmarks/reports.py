"""Time a report on a large run, its page in Chromium, and `calls` on a long log: `python -m benchmarks.reports`."""

import argparse
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from benchmarks import inputs
from benchmarks.support import BENCH_PROXY, print_table, timed
from harness.runs.store import MANIFEST, Manifest, Result, TrialPaths, load, save, trial_folder

SCENARIOS, CONDITIONS, CALLS = 50, ("wright-check-only", "wright"), 100


def write_run(run: Path, trials: int) -> None:
    """Copies of one real trial's result and view, which are all that a report reads, with other names and verdicts."""
    real = TrialPaths(run.with_name("trial"))
    timed(BENCH_PROXY, "prepare", "understand-bounty", "--condition=wright", "--backend=builtin", "--out", real.folder)
    inputs.record(real.workspace, real.log, CALLS)
    timed(BENCH_PROXY, "score", real.folder)
    one, chance, each = load(real.result, Result), random.Random(0), trials // SCENARIOS // len(CONDITIONS)
    assert one.process.calls == CALLS
    arms, names = [replace(one.arm, name=name) for name in CONDITIONS], [f"scenario-{n}" for n in range(SCENARIOS)]
    for scenario, arm, number in ((s, arm, n) for s in names for arm in arms for n in range(1, each + 1)):
        (paths := TrialPaths(trial_folder(run, scenario, arm.name, number))).folder.mkdir(parents=True)
        copy = replace(one, scenario=scenario, condition=arm.name, arm=arm, number=number)
        save(paths.result, replace(copy, verdict="passed", owner=None) if chance.random() < 0.5 else copy)
        shutil.copy(real.view, paths.view)
    save(run / MANIFEST, Manifest(one.setup, arms, dict.fromkeys(names, one.scenario_hash), each))


def seconds_to_open(page: Path) -> float:
    """Until it has loaded and painted."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        tab, started = browser.new_page(), time.perf_counter()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - started


def seconds_to_first_line(log: Path) -> float:
    started = time.perf_counter()
    with subprocess.Popen([BENCH_PROXY, "calls", log], stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.readline()
        process.kill()
        return time.perf_counter() - started


def rows(root: Path, trials: int, calls: int) -> Iterator[list[str]]:
    write_run(run := root / "run", trials)
    for flags in ([], ["--json"], ["--html", "page.html"]):
        cost = timed(BENCH_PROXY, "report", run, *flags, cwd=root)
        name = f"`{' '.join(['report', *flags[:1]])}` on {trials:,} trials with {trials * CALLS:,} calls"
        yield [name, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"]
    page = root / "page.html"
    yield [f"opening its page, of {page.stat().st_size / 1e6:.0f} MB", f"{seconds_to_open(page):.2f}", ""]
    log = inputs.record(root / "project", root / "log", calls, between_edits=100)
    yield [f"`calls` on {calls:,} calls, to the first line", f"{seconds_to_first_line(log):.2f}", ""]
    cost = timed(BENCH_PROXY, "calls", log)
    yield ["the same, to the last", f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000, help="a multiple of 100")
    parser.add_argument("--calls", type=int, default=100_000, help="in the long log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        print_table(["", "Seconds", "Peak MB"], rows(Path(name), options.trials, options.calls))


if __name__ == "__main__":
    main()
