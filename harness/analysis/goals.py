"""Class an agent's steps, and measure the four goals of a workflow. Trials and episodes share this."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from pathlib import Path
from statistics import fmean
from typing import Literal

import msgspec

from harness.agents.transcript import Kind, Step
from harness.runs.store import Result
from proxy.files import Form, read_toml

Class = Literal["deterministic", "semantic", "query_read", "workflow_control", "uncertain"]


class _Row(Form, frozen=True):
    name: Class = msgspec.field(name="class")
    tools: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    commands: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            list(map(re.compile, self.commands))
        except re.error as error:
            raise ValueError(f"{error.pattern!r} is not a regular expression: {error}") from None


class Table(Form, frozen=True):
    aliases: dict[str, str] = msgspec.field(default_factory=dict)
    row: tuple[_Row, ...] = ()


class Classifier:
    def __init__(self, extension: Path | None = None) -> None:
        paths = [*filter(None, [extension]), Path(__file__).with_name("step-classes.toml")]
        tables = [read_toml(path, Table, "docs/episodes.md") for path in paths]
        self._aliases = {old.lower(): new.lower() for table in reversed(tables) for old, new in table.aliases.items()}
        self._rows = [row for table in tables for row in table.row]
        self._by_name = lru_cache(4096)(self._first_by_name)
        self._by_command = [[re.compile(pattern, re.I).search for pattern in row.commands] for row in self._rows]

    def _first_by_name(self, kind: Kind, tool: str) -> int:
        name = tool.strip().lower()
        name = self._aliases.get(name, name)
        fits = (kind in row.kinds or any(fnmatchcase(name, glob.lower()) for glob in row.tools) for row in self._rows)
        return next((index for index, fit in enumerate(fits) if fit), len(self._rows))

    def __call__(self, step: Step) -> Class:
        first = self._by_name(step.kind, step.tool)
        for index in range(first) if step.kind == "shell" else ():
            if any(search(step.detail) for search in self._by_command[index]):
                return self._rows[index].name
        return self._rows[first].name if first < len(self._rows) else "uncertain"


class Goals(msgspec.Struct, frozen=True):
    """Fewer tokens, less time, fewer steps of judgement, and more that are scripted. None is unknown."""

    tokens: float | None
    active_ms: float | None
    semantic_steps: float | None
    deterministic_ratio: float | None


def goals(tokens: int | None, active_ms: float | None, classes: Counter[Class] | None) -> Goals:
    if classes is None:
        return Goals(tokens, active_ms, None, None)
    return Goals(tokens, active_ms, classes["semantic"], round(classes["deterministic"] / max(1, classes.total()), 4))


_shipped = cache(Classifier)


def trial_goals(result: Result) -> Goals:
    """No person waits in a trial, so all of its time is active."""
    classes = None if result.steps is None else Counter(map(_shipped(), result.steps))
    return goals(result.total_tokens, result.seconds and result.seconds * 1000, classes)


def known_mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def mean_goals(several: Sequence[Goals]) -> Goals:
    return Goals(*(known_mean(getattr(one, field) for one in several) for field in Goals.__struct_fields__))
