"""Class an agent's steps, and measure the four goals of a workflow. Trials and episodes share this."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from statistics import fmean
from typing import Literal

import msgspec

from harness.agents.transcript import Kind, Step
from harness.runs.store import Result
from proxy.files import Form, read_toml

Class = Literal["deterministic", "semantic", "query_read", "workflow_control", "uncertain"]
MAX_COMMAND = 2000  # characters; of a longer one, the middle is some file's text
_ANCHORS = {
    None: "",
    r"\b": r"(?<!\w{0})",
    "^": r"""(?:(?<![^;&|(\n]{0})|(?<=[;&|(\n] {0})|(?<=-c ['"]{0})|(?<=-lc ['"]{0})|(?<=-lc {0}))""",
}


class _Row(Form, frozen=True):
    name: Class = msgspec.field(name="class")
    tools: tuple[str, ...] = ()
    kinds: tuple[Kind, ...] = ()
    commands: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            for pattern in self.commands:
                _compile(pattern)
        except re.error as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error.msg}") from None


class Table(Form, frozen=True):
    shells: tuple[str, ...] = ()  # tools whose `command` argument is a shell's
    aliases: dict[str, str] = msgspec.field(default_factory=dict)
    row: tuple[_Row, ...] = ()


def _compile(pattern: str) -> tuple[str, re.Pattern[str]]:
    """Text that every match starts with, and a pattern for a command in lower case.

    `re` skips quickly to a literal start, so an anchor is moved behind the first word, where it looks back.
    """
    re.compile(pattern)
    start = re.match(r"(\\b(?=[a-z])|\^)?((?:[a-z/]|\\\.)*)(?![?*+{])", pattern)
    if not start or not start[0] or "|" in re.sub(r"(?<![\\[])\([^()]*\)", "", pattern):
        return "", re.compile(re.sub(r"^\^", lambda _: _ANCHORS["^"].format(""), pattern), re.I | re.S)
    anchor, word, rest = _ANCHORS[start[1]], start[2], pattern[start.end() :]
    return word.replace("\\", ""), re.compile(f"{word}{anchor.format(word)}(?is:{rest})")


class Classifier:
    def __init__(self, extension: Path | None = None) -> None:
        paths = [*filter(None, [extension]), Path(__file__).with_name("step-classes.toml")]
        tables = [read_toml(path, Table, "docs/episodes.md") for path in paths]
        self.hash = sha256(msgspec.json.encode(tables)).hexdigest()[:16]
        self.shells = {shell.lower() for table in tables for shell in table.shells}
        self._aliases = {old.lower(): new.lower() for table in reversed(tables) for old, new in table.aliases.items()}
        self._rows = [row for table in tables for row in table.row]
        self._patterns = [
            (*_compile(pattern), index) for index, row in enumerate(self._rows) for pattern in row.commands
        ]
        self._by_name = lru_cache(4096)(self._first_by_name)

    def name_of(self, tool: str) -> str:
        name = tool.strip().lower()
        return self._aliases.get(name, name)

    def _first_by_name(self, kind: Kind, tool: str) -> tuple[int, bool]:
        """The first row that fits, and whether the tool is a shell."""
        name = self.name_of(tool)
        fits = (kind in row.kinds or any(fnmatchcase(name, glob.lower()) for glob in row.tools) for row in self._rows)
        first = next((index for index, fit in enumerate(fits) if fit), len(self._rows))
        return first, kind == "shell" or name in self.shells

    def __call__(self, step: Step) -> Class:
        first, is_shell = self._by_name(step.kind, step.tool)
        if is_shell:
            text, half = step.detail, MAX_COMMAND // 2
            command = (text if len(text) <= MAX_COMMAND else f"{text[:half]} {text[-half:]}").strip().lower()
            for word, pattern, index in self._patterns:
                if word in command and index < first and pattern.search(command):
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
