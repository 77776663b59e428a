"""Ask the engines inside Wright, and tell their known departures from the game."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

WORKSHOP_CLI, OPY_CLI = "workshop-rs-cli", "opy-cli"


Output = tuple[int | None, bytes, bytes]  # the exit status, or None if the time ran out; stdout; stderr
Run = Callable[[Sequence[str]], Output]  # runs one engine with these arguments, in the project's folder


@dataclass(frozen=True)
class Gap:
    """Something that the game exports and the engine rejects."""

    id: str
    summary: str
    message: str  # a pattern for what the engine says
    evidence: str = ""  # a pattern for what must be in the source, where an agent's mistake draws the same words


KNOWN_GAPS = (
    Gap(
        "value-of-another-type",
        "a value of another type, such as a player as a position",
        r"must have semantic type '[^']*', got (Player|Boolean|Array|Team|Color|EntityId)\b",
    ),
    Gap("preset-text", 'preset text, such as String("Round")', "unknown localized string"),
    Gap("power-operator", "the ^ operator", r"unexpected character '\^'"),
    Gap(
        "variable-through-index",
        "a player variable set through an index",
        "expected assignment after (global|player) variable index",
        r"\]\s*\.\s*\w+",
    ),
    Gap(
        "lone-structural-action",
        "a disabled End or Else, or an End that closes nothing",
        "structural action '[^']*' is not supported in action position|'rawWorkshopAction'",
        r"\b(End|Else)\b",
    ),
    Gap(
        "setting-boolean",
        "Enabled or Disabled as a setting's value",
        r"unknown setting boolean spelling '(Enabled|Disabled)'",
    ),
    Gap("bare-game-mode", "a game mode with no settings, and so no braces", r"expected '\{' after game mode"),
    Gap(
        "held-player-at-index",
        "an element of a variable of a player who is held in a player variable",
        r"PlayerVariableAtIndex' expects (4..4 argument\(s\), got 5|5..5 argument\(s\), got 6)",
        r"Player Variable At Index\(\s*[^;]*?(\.\w+|\))\s*,\s*\w+\s*,",
    ),
)
PRECEDENCE = "operator-precedence"  # the engine accepts mixed operators, and groups them from the left
KNOWN_TOPICS = {PRECEDENCE, *(gap.id for gap in KNOWN_GAPS)}


def known_gap(message: str, source: str | None = None) -> Gap | None:
    for gap in KNOWN_GAPS:
        if re.search(gap.message, message) and (source is None or re.search(gap.evidence, source)):
            return gap
    return None


@dataclass(frozen=True)
class Answer:
    accepted: bool | None  # None if the engine crashed, hung or made no sense
    message: str = ""
    workshop: str = ""  # the text that it wrote
    diagnostics: tuple[dict[str, Any], ...] = ()


def _broken(status: int | None, stderr: bytes) -> Answer:
    said = stderr.decode(errors="replace").strip()[:500]
    return Answer(None, f"{'no answer in time' if status is None else f'exit status {status}'}: {said}")


def emit_workshop(run: Run, entry: str) -> Answer:
    """Have `workshop-rs-cli` validate a raw Workshop file and write it out again."""
    status, stdout, stderr = run(["emit", f"./{entry}", "--locale", "en-US"])
    if status == 0:
        return Answer(True, workshop=stdout.decode(errors="replace"))
    if status != 1:
        return _broken(status, stderr)
    return Answer(False, stderr.decode(errors="replace").strip().rpartition(f"{WORKSHOP_CLI}: ")[2][:1000])


def compile_overpy(run: Run, entry: str) -> Answer:
    """By `compile`, since `check` passes programs that `compile` rejects."""
    status, stdout, stderr = run(["compile", f"./{entry}", "--format", "json"])
    try:
        report = json.loads(stdout)["compile"]
        errors = [row["message"] for row in report["diagnostics"] if row["severity"] == "error"]
        return Answer(
            report["status"] == "success", "; ".join(errors), report["workshop"], tuple(report["diagnostics"])
        )
    except (ValueError, LookupError, TypeError):
        return _broken(status, stderr)
