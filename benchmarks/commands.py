"""Time every command on a small input and on one ten times as large: `python -m benchmarks.commands`."""

import argparse
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import episodes, inputs
from benchmarks.support import BENCH_PROXY, Cost, middle, print_table, timed

_STAND_IN = "--backend builtin"
# These take no input that can grow.
FIXED = (
    "--help",
    "run --help",
    f"config codex --condition wright {_STAND_IN}",
    f"prepare repair-typo --condition wright {_STAND_IN} --out out",
    f"doctor {_STAND_IN}",
    "demo --out out",
)
# In order, since later ones read what earlier ones leave. `out` is removed before each run.
GROWING = {
    "{calls} calls": (
        f"serve --condition wright {_STAND_IN} --workspace project --log out/log",
        *(f"{command} log" for command in ("calls", "calls --json", "calls --loops", "report", "gaps")),
        f"replay log {_STAND_IN}",
    ),
    "{trials} trials": (
        f"run --agent mechanic {_STAND_IN} --scenario repair-* --trials {{size}} --out out",
        *(f"{command} run" for command in ("score", "report", "report --html page.html", "gaps")),
        f"replay run {_STAND_IN}",
        *(f"export run --format {name}" for name in ("atif", "junit", "csv")),
    ),
    "a project of {lines} lines": ("generate mode.ws --count 4 --out out", f"validate fresh {_STAND_IN}"),
    "{megabytes} MB of events": ("episode --skill work --events events.jsonl --out-dir out",),
}
_KEPT = {"run": "run", "generate": "fresh"}


def cost(command: str, folder: Path, repeats: int, stdin: bytes = b"") -> Cost:
    words, costs = shlex.split(command), []
    for _ in range(repeats):
        shutil.rmtree(folder / "out", ignore_errors=True)
        costs.append(timed(BENCH_PROXY, *words, cwd=folder, stdin=stdin))
    if words[0] in _KEPT and (folder / "out").exists():
        (folder / "out").rename(folder / _KEPT[words[0]])
    return middle(costs)


def _cell(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB"


def _name(command: str) -> str:
    """Without the words that only say where things are."""
    shown = ("--help", "--json", "--loops", "--html", "log", "run", "atif", "junit", "csv")
    first, *rest = command.split()
    return (
        f"`{' '.join([first, *(word.upper() if word in ('log', 'run') else word for word in rest if word in shown)])}`"
    )


def column(folder: Path, size: int, repeats: int) -> Iterator[str]:
    folder.mkdir()
    inputs.record(folder / "project", folder / "log", 300 * size)
    (folder / "mode.ws").write_text(inputs.project(size), "utf-8")
    episodes.write_log(folder / "events.jsonl", episodes.turn, size * 2_000_000)
    requests = b"".join(map(inputs.request, range(300 * size)))
    for command in (command for commands in GROWING.values() for command in commands):
        yield _cell(cost(command.format(size=size), folder, repeats, requests))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the median of this many runs")
    parser.add_argument("--times", type=int, default=10, help="how much larger the larger inputs are")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        print_table(["Command", "Cost"], ([_name(one), _cell(cost(one, root, options.repeats))] for one in FIXED))
        sizes = {"calls": 300, "trials": 10, "lines": 700, "megabytes": 2}
        labels = ([_name(one), given.format(**sizes)] for given, commands in GROWING.items() for one in commands)
        small, large = (
            column(root / "small", 1, options.repeats),
            column(root / "large", options.times, options.repeats),
        )
        rows = ([*label, *cells] for label, *cells in zip(labels, small, large, strict=True))
        print_table(["Command", "Input", "Cost", f"{options.times} times the input"], rows)


if __name__ == "__main__":
    main()
