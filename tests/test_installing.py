"""The product works outside its checkout, however it was installed."""

import os
import shutil
import subprocess

import pytest

from tests.support import ROOT, program, write
from tests.test_docs import PAGES, blocks

# Read before any test is given a private cache.
_OUTSIDE = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "UV_NO_SYNC")}
_SHADOWS = dict.fromkeys(("workshop.py", "proxy.py", "harness.py"), "raise SystemExit('shadowed')")


def shell(script, folder, **env):
    env = _OUTSIDE | {name: str(value) for name, value in env.items()}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """A repository of the project's files as they stand."""
    program("uv"), program("git")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "logs", "dist", "uv.lock")
    shutil.copytree(ROOT, folder := tmp_path / "clone", ignore=ignored)
    shell("git init -q; git add .; git -c user.name=test -c user.email=test@example.test commit -qm all", folder)
    return folder


def tools(tmp_path):
    return {
        "UV_TOOL_DIR": tmp_path / "tools",
        "UV_TOOL_BIN_DIR": tmp_path / "bin",
        "UV_CONSTRAINT": ROOT / ".ci/requirements.txt",
    }


def test_the_manuals_uv_commands_work_in_a_fresh_clone(clone, tmp_path):
    script = "".join(text for page in PAGES for _, _, text in blocks(page) if text.startswith("uv "))

    said = shell(script, clone, PYTEST_ADDOPTS="--collect-only -q", **tools(tmp_path))

    assert "One reaction loop" in said and "tests collected" in said


@pytest.mark.parametrize(
    "source", ["uv build -q --wheel; uv tool install dist/*.whl", "uv tool install git+file://$PWD"]
)
def test_the_demo_works_from_an_install_with_nothing_else_on_the_path(clone, tmp_path, source):
    shell(source, clone, **tools(tmp_path))
    shutil.rmtree(clone)
    elsewhere = write(tmp_path / "elsewhere", _SHADOWS)

    said = shell(
        f"PATH={tmp_path}/bin bench-proxy demo; PATH={tmp_path}/bin bench-proxy validate --scenario smoke", elsewhere
    )

    assert "One reaction loop" in said and "stand-in" in said and "0 failed" in said
    assert list(elsewhere.glob("logs/*/report.html"))
