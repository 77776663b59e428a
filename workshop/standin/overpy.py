"""Hand OverPy to `opy-cli`, as Wright hands it to its provider."""

import json
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from workshop.engines import OPY_CLI, Output, compile_overpy
from workshop.standin.wire import Json, Refusal

WAIT = 20  # seconds


def _run(arguments: Sequence[str]) -> Output:
    if not (program := shutil.which(OPY_CLI)):
        raise Refusal(
            "provider-missing", f"OverPy needs {OPY_CLI} on PATH: cargo install --locked {OPY_CLI}", "internal", 4
        )
    try:
        done = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=WAIT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Refusal(
            "provider-spawn" if isinstance(error, OSError) else "provider-timeout", str(error), "internal", 4
        ) from None
    return done.returncode, done.stdout, done.stderr


def compile_project(entry: str) -> tuple[str, list[Json]]:
    """The Workshop text, which is empty after an error, and the diagnostics in Wright's shape."""
    answer = compile_overpy(_run, entry)
    if answer.accepted is None:
        raise Refusal("provider-refusal-no-answer", answer.message)
    diagnostics = []
    for row in answer.diagnostics:
        facts = {"code": row["code"], "stage": "frontend", "severity": row["severity"], "message": row["message"]}
        if span := row.get("span"):
            path = str(Path(entry).parent / span["path"])  # the engine's paths start from the entry's folder
            facts["span"] = {"file": span.get("file_id", 0), "path": path, "start": span["start"], "end": span["end"]}
        diagnostics.append(facts | {"source": {"kind": "opy"}})
    return answer.workshop, diagnostics


def find(query: str) -> list[Json]:
    """The best hits, and enough of them to filter."""
    status, stdout, stderr = _run(["lookup", "--format", "json", "--limit", "200", "--", query.replace("\0", "")])
    try:
        return list(json.loads(stdout).get("results", []))
    except ValueError:
        raise Refusal(
            "provider-refusal-no-answer", f"exit status {status}: {stderr.decode(errors='replace')}"
        ) from None
