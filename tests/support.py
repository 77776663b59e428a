"""What many tests share: the command line as a real process, and the outside tools that some need."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BENCH_PROXY = [str(Path(sys.executable).with_name("bench-proxy"))]
NO_SHARED = "needs ../shared"


def cli(*arguments, code=0, timeout=300, **options):
    """Run bench-proxy, and require that exit code (None for any) and no traceback."""
    command = [*BENCH_PROXY, *map(str, arguments)]
    options.setdefault("input", "")
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def program(name):
    """A program's path, or a skip."""
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH; .ci/run installs it")


def installed(name):
    """A path among what .ci/install puts in $BENCH_TEST_TOOLS, or a skip."""
    tools = os.environ.get("BENCH_TEST_TOOLS")
    if not (tools and Path(tools, name).exists()):
        pytest.skip(f"needs $BENCH_TEST_TOOLS/{name}; .ci/run installs it")
    return Path(tools, name)


def shared(name):
    """A path among other people's samples, which are not part of the project, or a skip."""
    path = ROOT.parent / "shared" / name
    return path if path.exists() else pytest.skip(NO_SHARED)
