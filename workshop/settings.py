"""Read the `settings` block, whose grammar is one entry a line."""

import re

from workshop.scanner import TEXT, Scanner, unquote
from workshop.tree import Setting

MAX_DEPTH = 20
_ENTRY = re.compile(rf"(?:[^{{}}\n:/]++|:\s*{TEXT}|:|(?<=\S)/++|/(?!/))++", re.DOTALL)
# Both sides can hold a colon: `Configuration: Artillery: Off`, and `Boss: Soldier: 76`.
_PAIR = re.compile(rf"([^\n]*?):\s*+({TEXT}|Soldier: 76|[^:]*+)", re.DOTALL)
_LISTS = re.compile(r"(en|dis)abled (heroes|maps)|extensions")


def read_settings(scanner: Scanner, parent: str = "settings", depth: int = 0) -> tuple[Setting, ...]:
    if depth > MAX_DEPTH:
        scanner.expected(f"settings nested at most {MAX_DEPTH} deep")
    scanner.expect("{", f"after {parent!r}")
    settings = []
    while not scanner.skip("}"):
        entry = scanner.take(_ENTRY) or scanner.expected(f"a setting, or '}}' to close {parent!r}")
        line, start = entry[0].strip(), entry.start()
        if scanner.kind == "{" or not depth:
            settings.append(Setting(line, None, read_settings(scanner, line, depth + 1), start))
        elif not _LISTS.fullmatch(parent) and (pair := _PAIR.fullmatch(line)):
            value = unquote(pair[2]) if re.fullmatch(TEXT, pair[2]) else pair[2]
            settings.append(Setting(pair[1].strip(), value, None, start))
        else:
            settings.append(Setting(line, None, None, start))
    return tuple(settings)
