"""Time trials that do nothing, beside Inspect AI: `python -m benchmarks.trials`."""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support import BENCH_PROXY, Cost, from_pypi, middle, print_table, timed

SCENARIOS, CONDITIONS, JOBS = 10, ("bare", "repo"), 4
FILES = {"README.md": "# A tiny project\n", "main.py": "print('hello')\n", "answer.json": '{"answer": 42}\n'}
# Each trial leaves something different, so that our grading of identical sources once is no advantage.
AGENT = "echo $$ $PWD > mark"
CHECK = 'family = "understanding"\n[[check]]\nid = "answer"\nkind = "answer"\nkey = "answer"\nexpected = 42\n'

# It runs in Inspect's own environment.
TASK = f"""
import json
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, grouped, scorer
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def shell():
    async def solve(state, generate):
        await sandbox().exec(["sh", "-c", {AGENT!r}], timeout=60)
        state.store.set("answer", await sandbox().read_file("answer.json"))
        return state
    return solve

@scorer(metrics=[grouped(accuracy(), "condition")])
def answer():
    async def score(state, target):
        return Score(value=int(json.loads(state.store.get("answer"))["answer"] == 42))
    return score

@task
def trivial(trials=10):
    samples = [
        Sample(id=f"{{number}}/{{name}}", input="Do nothing.", files={FILES!r}, metadata={{"condition": name}})
        for number in range({SCENARIOS}) for name in {CONDITIONS!r}
    ]
    return Task(dataset=samples, solver=shell(), scorer=answer(), epochs=trials, sandbox="local", model="mockllm/model")
"""


def write_suite(root: Path) -> None:
    files = {"scenario.toml": CHECK, "prompt.md": "Do nothing.\n"} | {f"start/{n}": text for n, text in FILES.items()}
    for number in range(SCENARIOS):
        (root / f"scenario-{number}/start").mkdir(parents=True)
        for name, text in files.items():
            (root / f"scenario-{number}" / name).write_text(text)


def ours(root: Path, count: int, *flags: object) -> tuple[Cost, Cost]:
    """Of running, and of scoring again."""
    shutil.rmtree(run := root / "run", ignore_errors=True)
    shape = "--trials", count // SCENARIOS // len(CONDITIONS), *(f"--condition={name}" for name in CONDITIONS)
    command = "run", "--agent-cmd", AGENT, "--scenarios", root / "suite", *shape, "--jobs", JOBS, *flags, "--out", run
    costs = timed(BENCH_PROXY, *command), timed(BENCH_PROXY, "score", run)
    verdicts = [json.loads(path.read_bytes())["verdict"] for path in run.glob("trials/*/*/*/result.json")]
    assert verdicts == ["passed"] * count
    return costs


def theirs(root: Path, count: int) -> tuple[Cost, Cost]:
    inspect, trials = from_pypi("inspect-ai", "0.3.299") / "inspect", count // SCENARIOS // len(CONDITIONS)
    shutil.rmtree(logs := root / "logs", ignore_errors=True)
    (root / "task.py").write_text(TASK)
    quiet = "--display", "none"
    run = timed(inspect, "eval", "task.py", "-T", f"trials={trials}", "--max-samples", JOBS, *quiet, cwd=root)
    again = "--scorer", "task.py@answer", "--action", "overwrite", "--overwrite"
    return run, timed(inspect, "score", *logs.glob("*.eval"), *again, *quiet, cwd=root)


def side_by_side(root: Path, count: int, repeats: int, peers: bool) -> Iterator[list[str]]:
    rounds = [(*ours(root, count, "--no-sandbox"), *(theirs(root, count) if peers else ())) for _ in range(repeats)]
    costs = [middle(column) for column in zip(*rounds, strict=True)]
    for index, job in enumerate(("run", "score again")):
        pair = costs[index::2]
        cells = [f"{cost.seconds:.2f} s, {cost.megabytes:.0f} MB" for cost in pair]
        ratios = [", ".join(f"{mine / peer:.2f}" for mine, peer in zip(*pair, strict=True))] if peers else ["", ""]
        yield [f"{job}, {count:,} trials", *cells, *ratios]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="a multiple of 20; ten times as many are timed too")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_suite((root := Path(name)) / "suite")
        sizes = (options.trials, options.repeats), (options.trials * 10, 1)
        rows = (row for count, repeats in sizes for row in side_by_side(root, count, repeats, not options.no_peers))
        print_table(["", "bench-proxy", "Inspect AI", "Our share of time, memory"], rows)
        rounds = [
            [ours(root, options.trials, "--jobs", 1, *flags)[0] for flags in ([], ["--no-sandbox"])]
            for _ in range(options.repeats)
        ]
        confined, free = (middle(column).seconds / options.trials * 1000 for column in zip(*rounds, strict=True))
        print(f"One at a time, a trial takes {free:.0f} ms, and the sandbox adds {confined - free:.0f} ms.")


if __name__ == "__main__":
    main()
