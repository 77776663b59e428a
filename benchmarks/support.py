"""What the benchmarks share: timing a whole command, installing a peer, and printing a table."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from platformdirs import user_cache_path

BENCH_PROXY = Path(sys.executable).with_name("bench-proxy")
PEERS = Path(os.environ.get("BENCH_PEERS") or user_cache_path("bench-proxy-peers"))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # bytecode is cached, as it is in any installation


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of its largest process


def timed(*command: object, cwd: Path | None = None, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        words, started = list(map(str, command)), time.perf_counter()
        process = subprocess.Popen(words, cwd=cwd, env=env, stdin=given, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        if status:
            errors.seek(0)
            sys.exit(f"`{' '.join(words)}` failed:\n{errors.read().decode(errors='replace')[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def middle(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(median, zip(*costs, strict=True)))


def once(name: str, *commands: Sequence[str | Path]) -> None:
    if (done := PEERS / "done" / name).exists():
        return
    print(f"Installing {name} in {PEERS}", file=sys.stderr)
    for command in commands:
        if not shutil.which(command[0]):
            sys.exit(f"Installing {name} needs `{command[0]}` on PATH. Install it, or give --no-peers.")
        if subprocess.run(command).returncode:
            sys.exit(f"Can't install {name}: `{command[0]}` failed, as it says above.")
    done.parent.mkdir(parents=True, exist_ok=True)
    done.touch()


def from_pypi(name: str, version: str) -> Path:
    """The programs of a peer, in an environment of its own."""
    once(
        f"{name}-{version}",
        ["uv", "venv", "--quiet", "--clear", "--python", sys.executable, PEERS / name],
        ["uv", "pip", "install", "--quiet", "--compile-bytecode", "--python", PEERS / name, f"{name}=={version}"],
    )
    return PEERS / name / "bin"


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (head, ["---"] * len(head)):
        print(f"| {' | '.join(row)} |")
    for cells in rows:
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()
