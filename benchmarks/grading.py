"""Time the reader, and the grading of each raw Workshop solution: `python -m benchmarks.grading [FILE...]`."""

import argparse
import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import inputs
from benchmarks.support import print_table
from harness.grading.grader import Grader
from harness.grading.tools import Tools
from harness.scenarios.files import File, Files
from harness.scenarios.scenario import Scenario, load_suite
from workshop.reader import read


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def grading(scenario: Scenario, solution: Files, repeats: int) -> tuple[float, float]:
    """Of a run's first trial, which also reads the start and the patterns, and of a later one with another source."""
    grader, files, entry = Grader(Tools(None)), {**scenario.start, **solution}, scenario.entry or ""

    def grade(blank_lines: int) -> None:
        source = File(files[entry].content + b"\n" * blank_lines)
        assert grader.grade(scenario, files | {entry: source}).status == "passed"

    first, *later = (milliseconds(partial(grade, number)) for number in range(1 + repeats))
    return first, median(later)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="more projects to read")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    os.environ["PATH"] = ""  # so that no engine's time is counted
    texts = {"a shipped mode": inputs.project(), "its rules 16 times": inputs.project(16)}
    texts |= {path.name: path.read_text("utf-8") for path in options.files}
    times = {name: median(milliseconds(partial(read, t)) for _ in range(options.repeats)) for name, t in texts.items()}
    rows = ([name, f"{len(texts[name].splitlines()):,}", f"{ms:.0f}"] for name, ms in times.items())
    print_table(["Reading and checking", "Lines", "ms"], rows)
    suite = [scenario for scenario in load_suite() if scenario.language == "workshop"]
    costs = [grading(s, solution, options.repeats) for s in suite for solution in s.solutions.values()]
    columns = zip(("a scenario's first trial", "a later trial"), zip(*costs, strict=True), strict=True)
    rows = ([name, f"{median(column):.0f}", f"{max(column):.0f}"] for name, column in columns)
    print_table([f"Grading, over {len(costs)} solutions", "Median ms", "Worst ms"], rows)


if __name__ == "__main__":
    main()
