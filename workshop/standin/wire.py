"""The shapes that Wright's answers share: refusals, envelopes and shortened lists."""

from collections import Counter
from typing import Any

from msgspec import UNSET, UnsetType

from workshop.standin import VERSION

Json = dict[str, Any]

CAP = 20


class Refusal(Exception):
    def __init__(self, code: str, message: str, stage: str = "discovery", exit: int = 1) -> None:
        self.error = {"code": code, "message": message}
        self.diagnostic = {"code": code, "stage": stage, "severity": "error", "message": message}
        self.exit = exit


def by_code(rows: list[Json]) -> Json:
    return {"byCode": Counter(row["code"] for row in rows)} if rows and "code" in rows[0] else {}


def capped(key: str, rows: list[Json], everything: bool) -> Json:
    if everything or len(rows) <= CAP:
        return {key: rows}
    marker = {"total": len(rows), "shown": CAP, "truncated": len(rows) - CAP, "expand": "send all: true"}
    return {key: rows[:CAP], "truncation": {key: marker | by_code(rows)}}


def selected(
    key: str, rows: list[Json], total: int, most: int | UnsetType, filters: list[object], everything: bool
) -> Json:
    """`rows` have passed the request's `filters`, out of `total`."""
    kept = rows if most is UNSET else rows[:most]
    listing = capped(key, kept, everything)
    if any(value is not UNSET for value in (most, *filters)):
        listing["selection"] = {"total": total, "withheld": len(rows) - len(kept)} | by_code(rows)
    return listing


def envelope(command: str, exit: int, diagnostics: list[Json], result: Json, everything: bool = False) -> Json:
    return {
        "wright": {"version": VERSION, "contract": "wright-result/v1"},
        "command": command,
        "ok": exit == 0,
        "exit": exit,
        **capped("diagnostics", sorted(diagnostics, key=lambda row: row["severity"] != "error"), everything),
        "result": result,
    }
