"""What grading says about a project."""

from collections.abc import Sequence
from typing import Literal

import msgspec

Status = Literal["passed", "failed", "unverified"]
Owner = Literal[
    "agent", "wright", "workshop-rs", "opy-rs", "deltin-rs", "bench-proxy", "scenario", "environment", "undetermined"
]


class Outcome(msgspec.Struct, frozen=True):
    status: Status
    reason: str = ""
    owner: Owner | None = None  # of anything but a pass


PASSED = Outcome("passed")


def failed(reason: str, owner: Owner = "agent") -> Outcome:
    return Outcome("failed", reason, owner)


def unverified(reason: str, owner: Owner = "environment") -> Outcome:
    return Outcome("unverified", reason, owner)


class CheckResult(Outcome, frozen=True, kw_only=True):
    id: str
    kind: str
    requirement: str


class Opinion(msgspec.Struct, frozen=True):
    """One authority's own verdict on whether the project is valid."""

    authority: Literal["reader", "wright", "workshop-rs", "opy-rs"]
    accepts: bool | None  # None if it gave no verdict
    message: str = ""


GapKind = Literal[
    "rejects-valid", "disagreement", "unsupported", "crash", "miscompiles", "reference-fails",
    "unresolved", "lookup-miss", "wrong-answer",  # these three only a call log shows
]  # fmt: skip


class Gap(msgspec.Struct, frozen=True):
    """A fault of the product, whether or not the trial passed."""

    owner: Owner
    kind: GapKind
    topic: str  # the same for every sighting of one fault
    evidence: str


def distinct(gaps: Sequence[Gap]) -> list[Gap]:
    """The first sighting of each."""
    return list({(gap.owner, gap.kind, gap.topic): gap for gap in reversed(gaps)}.values())[::-1]


class Grade(msgspec.Struct, frozen=True):
    checks: list[CheckResult]
    opinions: list[Opinion] = []
    compiles: bool | None = None
    diagnostics: list[str] = []  # those that remain
    invented_names: list[str] = []
    unsafe_edits: list[str] = []
    gaps: list[Gap] = []
    runtime_only: tuple[str, ...] = ()  # claims that only the game can confirm, and so stay unverified

    @property
    def status(self) -> Status:
        statuses = {check.status for check in self.checks}
        return "failed" if "failed" in statuses else "unverified" if "unverified" in statuses else "passed"
