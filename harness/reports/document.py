"""A report as sections of paragraphs and tables, and its two plain renderings. All text in it is untrusted."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rich import box
from rich.console import Console
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from proxy.errors import inert

UNKNOWN = "-"
_NUMBER = re.compile(r"[-+]?[\d.,]*(%|/\d+| m?s| [kM]?B| to [-+]\d+)?")
_TONES = {"helps": "bold green", "passed": "green", "hurts": "bold red", "failed": "red", "inconclusive": "yellow"}


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    @cached_property
    def numeric(self) -> list[bool]:
        return [all(_NUMBER.fullmatch(row[column]) for row in self.rows) for column in range(len(self.head))]


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[str | Table]
    is_detail: bool = False  # left out of the short form


def percent(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.0%}"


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


def print_terminal(sections: Iterable[Section]) -> None:
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 160
    for index, section in enumerate(sections):
        console.print(Text("\n" * bool(index) + inert(section.title), "bold"))
        for part in section.parts:
            if isinstance(part, str):
                text = Text(inert(part))
                for word in ("helps", "hurts", "inconclusive"):
                    text.highlight_regex(rf"(?<=: ){word}\b|\b{word}(?= on th)", _TONES[word])
                console.print(text)
                continue
            columns = [
                Column(Text(inert(name)), justify="right" if part.numeric[i] else "left", overflow="fold")
                for i, name in enumerate(part.head)
            ]
            grid = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
            for row in part.rows:
                grid.add_row(*(Text(inert(cell), _TONES.get(cell, "")) for cell in row))
            console.print(grid)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|#&~@]|(?<!\w)_|_(?!\w)|(?<=\w):(?=//)", r"\\\g<0>", " ".join(inert(text).split()))


def markdown(sections: Iterable[Section]) -> str:
    def blocks() -> Iterator[str]:
        for index, section in enumerate(sections):
            yield f"{'##' if index else '#'} {escape_markdown(section.title)}"
            for part in section.parts:
                if isinstance(part, str):
                    yield escape_markdown(part)
                else:
                    rule = ["---:" if part.numeric[i] else "---" for i in range(len(part.head))]
                    head, *rows = (list(map(escape_markdown, row)) for row in (part.head, *part.rows))
                    yield "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows))

    return "\n\n".join(blocks()) + "\n"
