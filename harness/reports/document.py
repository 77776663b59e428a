"""A report as sections of paragraphs, lists, tables and plots, and its Markdown. All text in it is untrusted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from proxy.errors import inert

UNKNOWN = "-"
_NUMBER = re.compile(r"[-+]?[\d.,]*(%|/\d+| [kM]?B| to [-+]\d+)?")


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    @cached_property
    def numeric(self) -> list[bool]:
        return [all(_NUMBER.fullmatch(row[column]) for row in self.rows) for column in range(len(self.head))]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


class Bar(NamedTuple):
    """A difference in pass rates, from -1 to 1."""

    label: str
    estimate: float
    interval: tuple[float, float] | None
    verdict: str

    @property
    def range(self) -> str:
        return " to ".join(map(points, self.interval)) if self.interval else "no interval"


@dataclass(frozen=True)
class Plot:
    label: str  # of the bars' labels
    bars: Sequence[Bar]
    confidence: float

    @property
    def interval_name(self) -> str:
        return f"{self.confidence * 100:.4g}% interval"

    @property
    def table(self) -> Table:
        rows = [[bar.label, points(bar.estimate), bar.range, bar.verdict] for bar in self.bars]
        return Table([self.label, "Points", self.interval_name, "Answer"], rows)


Part = str | Bullets | Table | Plot


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]
    is_detail: bool = False  # left out of the short form
    legend: str = ""  # what the columns mean
    is_verdict: bool = False  # its title is a whole sentence


def percent(value: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    return UNKNOWN if value is None else f"{min(max(value, 0.01), 0.99) if 0 < value < 1 else value:.0%}"


def points(value: float | None) -> str:
    return UNKNOWN if value is None else f"{round(value * 100):+d}"


def number(value: float | None, digits: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{digits}f}"


def size(count: float | None) -> str:
    if count is None:
        return UNKNOWN
    return f"{count:.0f} B" if count < 1000 else f"{count / 1e3:.1f} kB" if count < 1e6 else f"{count / 1e6:.1f} MB"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(names: Iterable[str], most: int = 8) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def one_line(text: str) -> str:
    return " ".join(inert(text).split())


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|#&~@$]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)|(?<=www)\.", r"\\\g<0>", one_line(text))


def _markdown_table(table: Table) -> str:
    rule = ["---:" if is_numeric else "---" for is_numeric in table.numeric]
    head, *rows = (list(map(escape_markdown, row)) for row in (table.head, *table.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))


def markdown(sections: Iterable[Section]) -> str:
    def blocks() -> Iterator[str]:
        for index, section in enumerate(sections):
            yield f"{'##' if index else '#'} {escape_markdown(section.title)}"
            for part in [section.legend, *section.parts] if section.legend else section.parts:
                if isinstance(part, str):
                    yield escape_markdown(part)
                elif isinstance(part, Bullets):
                    yield "\n".join(f"- {escape_markdown(item)}" for item in part.items)
                else:
                    yield _markdown_table(part.table if isinstance(part, Plot) else part)

    return "\n\n".join(blocks()) + "\n"
