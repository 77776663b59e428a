"""Lay a report's sections out for a terminal or a pipe."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from harness.reports.document import Bar, Bullets, Part, Plot, Section, Table, one_line

MAX_WIDTH = 120
_HALF = 10  # characters on either side of a plot's zero
_TONES = {"helps": "green", "hurts": "red", "inconclusive": "yellow"}


def _drawn(bar: Bar) -> Text:
    def at(value: float) -> int:
        return round((value + 1) * _HALF)

    marks = [*"·" * _HALF, "│", *"·" * _HALF]
    low, high = map(at, bar.interval or (bar.estimate, bar.estimate))
    marks[low : high + 1] = "━" * (high + 1 - low)
    marks[_HALF] = "┿" if bar.interval and bar.interval[0] <= 0 <= bar.interval[1] else "│"
    marks[at(bar.estimate)] = "●"
    return Text.assemble(*((mark, "dim" if mark in "·│" else _TONES[bar.verdict]) for mark in marks))


def _grid(table: Table, drawings: Iterable[Text] = ()) -> Grid:
    columns = [
        Column(Text(one_line(name)), justify="right" if is_numeric else "left", overflow="fold")
        for name, is_numeric in zip(table.head, table.numeric, strict=True)
    ]
    rows = [[Text(one_line(cell), _TONES.get(cell, "")) for cell in row] for row in table.rows]
    if drawn := list(drawings):
        columns.append(Column(f"{'-100':<{_HALF}}0{'+100':>{_HALF}}", no_wrap=True))
        rows = [[*row, drawing] for row, drawing in zip(rows, drawn, strict=True)]
    grid = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    grid.header_style = grid.border_style = "dim"
    for row in rows:
        grid.add_row(*row)
    return grid


def _shown(part: Part, console: Console) -> RenderableType:
    if isinstance(part, str):
        return Text(one_line(part))
    if isinstance(part, Bullets):
        bullets = Grid.grid(Column(), Column(overflow="fold"), padding=(0, 1))
        for item in part.items:
            bullets.add_row("-", Text(one_line(item)))
        return bullets
    if isinstance(part, Plot):
        can_draw = console.width >= 100 and not console.options.ascii_only
        return _grid(part.table, map(_drawn, part.bars) if can_draw else ())
    return _grid(part)


def _blocks(sections: Iterable[Section], console: Console) -> Iterator[RenderableType]:
    for index, section in enumerate(sections):
        title = Text("\n" * bool(index) + one_line(section.title), "bold")
        for word, tone in _TONES.items() if section.is_verdict else ():
            title.highlight_regex(rf"\b{word}(?= on th)", tone)
        yield title
        if section.legend:
            yield Padding(Text(section.legend, "dim"), (0, 0, 0, 2))
        for position, part in enumerate(section.parts):
            is_apart = position > 0 or section.is_verdict or bool(section.legend)
            yield Padding(_shown(part, console), (int(is_apart), 0, 0, 2))


def print_terminal(sections: Iterable[Section]) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, MAX_WIDTH) if console.is_terminal else MAX_WIDTH
    with console.capture() as capture:
        for block in _blocks(sections, console):
            console.print(block)
    print("\n".join(line.rstrip() for line in capture.get().rstrip().split("\n")))
