"""Cut a project down to the parts that still show something."""

from collections.abc import Callable
from dataclasses import replace

from workshop.reader import read
from workshop.symbols import references
from workshop.tree import Program
from workshop.writer import write

MAX_TRIES = 60  # each costs a run of an engine


def reduce(source: str, shows: Callable[[str], object]) -> str | None:
    """The least source for which `shows` holds. None if it doesn't even for the whole."""
    reading = read(source)
    program = reading.program
    # The rules keep their own text, since how they are spelt may be the point. Part -1 is the settings.
    every = [*[-1] * bool(program.settings), *range(len(program.rules))]

    def text(parts: list[int]) -> str:
        rules = tuple(program.rules[part] for part in parts if part >= 0)
        used = {reference.node for reference in references(Program(None, (), rules))}
        declarations = tuple(declaration for declaration in program.declarations if declaration.node in used)
        head = write(
            replace(program, settings=program.settings if -1 in parts else None, declarations=declarations, rules=())
        )
        return (
            "\n\n".join(filter(None, [head.strip(), *(reading.text[rule.start : rule.end] for rule in rules)])) + "\n"
        )

    if not shows(text(every)):
        return None
    kept, size, tries = every, len(every), 0
    while size > 1 and tries < MAX_TRIES:
        size, start = (size + 1) // 2, 0
        while start < len(kept) and size < len(kept) and tries < MAX_TRIES:
            fewer, tries = kept[:start] + kept[start + size :], tries + 1
            kept, start = (fewer, start) if shows(text(fewer)) else (kept, start + size)
    return text(kept)
