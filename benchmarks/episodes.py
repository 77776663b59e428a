"""Time `bench-proxy episode` on large logs of several shapes: python -m benchmarks.episodes [--megabytes N]"""

import argparse
import json
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from uuid import UUID

from benchmarks.support import BENCH_PROXY, middle, print_table, timed

Events = Iterator[tuple[str, dict[str, object]]]
USAGE = {"model": "m", "inputTokens": 1000, "outputTokens": 50, "cacheReadTokens": 400, "duration": 900}
# A real usage record has about 35 more fields, and a real completion as much telemetry.
UNREAD = {f"unreadField{n}": n / 7 for n in range(25)}
COMMANDS = ("git status --short", "pytest -q tests/test_{}.py", "grep -rn name{} src | head -20", "python3 -c 'f({})'")


def call(n: int, command: str, result: dict[str, object]) -> Events:
    yield "tool.execution_start", {"toolCallId": f"call_{n}", "toolName": "bash", "arguments": {"command": command}}
    yield "tool.execution_complete", {"toolCallId": f"call_{n}", "success": True, **result}


def turn(n: int, printed: int = 10) -> Events:
    command = COMMANDS[n % len(COMMANDS)].format(n)
    if n % 20 == 0:
        yield "user.message", {"content": "Go on.", "delivery": "idle"}
    yield "assistant.turn_start", {"turnId": str(n)}
    yield "session.usage_record", {"usage": USAGE | UNREAD}
    yield "assistant.message", {"content": "", "toolRequests": [{"name": "bash", "arguments": {"command": command}}]}
    yield from call(n, command, {"result": {"content": 'a line of "output"\n' * printed}, "toolTelemetry": UNREAD})
    yield "assistant.turn_end", {"turnId": str(n)}


def bare_turn(n: int) -> Events:
    yield "session.usage_record", {"usage": USAGE}
    yield from call(n, COMMANDS[n % len(COMMANDS)].format(n), {})


SHAPES: dict[str, Callable[[int], Events]] = {
    "Like the CLI's own": turn,
    "Results of 200 kB": lambda n: turn(n, printed=10_000),
    "Commands of 4 kB": lambda n: call(n, f"cat > f{n}.js <<E\n" + "let task = make(node, go);\n" * 150, {}),
    "Only what is measured": bare_turn,
}


def write_log(path: Path, shape: Callable[[int], Events], size: int) -> tuple[int, int]:
    """The numbers of its events and of its steps."""
    serial, start = count(), datetime(2026, 1, 1, tzinfo=UTC)

    def line(type: str, data: dict[str, object]) -> bytes:
        stamp = (start + timedelta(seconds=(n := next(serial)))).strftime("%Y-%m-%dT%H:%M:%S.000Z")
        ids = {"id": str(UUID(int=n + 1)), "parentId": str(UUID(int=n))}
        return (
            json.dumps({"type": type, "data": data, "timestamp": stamp} | ids, separators=(",", ":")).encode() + b"\n"
        )

    with path.open("wb") as file:
        file.write(line("skill.invoked", {"name": "work", "content": "Work."}))
        steps = 0
        while file.tell() < size:
            file.writelines(line(*event) for event in shape(steps))
            steps += 1
    return next(serial), steps


def row(name: str, megabytes: float, repeats: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        events, steps = write_log(log := Path(folder, "events.jsonl"), SHAPES[name], int(megabytes * 1e6))
        command = BENCH_PROXY, "episode", "--skill", "work", "--events", log, "--out-dir", folder
        cost = middle(timed(*command) for _ in range(repeats))
        if json.loads(log.with_name("latest.json").read_text())["steps"]["total"] != steps:
            raise SystemExit(f"{name}: the steps were miscounted.")
    return [name, f"{megabytes:g}", f"{events:,}", f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200, help="the size of the larger logs")
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the median of this many runs")
    options = parser.parse_args()
    sizes = options.megabytes / 10, options.megabytes
    rows = (row(name, size, options.repeats) for name in SHAPES for size in sizes)
    print_table(["Log", "MB", "Events", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
