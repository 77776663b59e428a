"""Hand OverPy to `opy-cli`, as Wright hands it to its provider."""

import json
import shutil
import subprocess
from collections.abc import Sequence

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
        span = row.get("span") and {"file": row["span"].get("file_id", 0)} | {
            k: row["span"][k] for k in ("path", "start", "end")
        }
        facts = {"code": row["code"], "stage": "frontend", "severity": row["severity"], "message": row["message"]}
        diagnostics.append(facts | ({"span": span} if span else {}) | {"source": {"kind": "opy"}})
    return answer.workshop, diagnostics


def find(query: str, limit: int) -> list[Json]:
    status, stdout, stderr = _run(["lookup", "--format", "json", "--limit", str(limit), "--", query.replace("\0", "")])
    try:
        return list(json.loads(stdout).get("results", []))
    except ValueError:
        raise Refusal(
            "provider-refusal-no-answer", f"exit status {status}: {stderr.decode(errors='replace')}"
        ) from None
