"""Lay one folder of a scenario over another, where `NAME.patch` stands for a whole copy of NAME."""

import re
from pathlib import Path

from harness.scenarios.files import Files
from proxy.errors import InputError

_HUNK_HEAD = re.compile(r"^@@(?: -(\d{1,9}))?.*\n", re.M)


def _patched(text: str, patch: str) -> str:
    """A hunk is found by its lines. Its number, if it has one, only chooses among several places."""
    lines = text.removesuffix("\n").split("\n")
    parts = _HUNK_HEAD.split(patch)[1:]
    if not parts:
        raise ValueError("it has no line that starts with @@")
    shift = 0
    for count, (number, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        rows = [row or " " for row in body.rstrip("\n").split("\n") if not row.startswith("\\")]
        if stray := [row for row in rows if row[0] not in " +-"]:
            raise ValueError(f"the line {stray[0]!r} must start with +, - or a space")
        old, new = ([row[1:] for row in rows if row[0] != other] for other in "+-")
        places = [at for at in range(len(lines)) if lines[at : at + len(old)] == old] if old else [len(lines)]
        if number and len(places) > 1 and int(number) - 1 + shift in places:
            places = [int(number) - 1 + shift]
        if len(places) != 1:
            cure = "add lines of context" if places else "copy its lines from the file, tabs included"
            raise ValueError(f"hunk {count} fits {len(places)} places; {cure}")
        lines[places[0] : places[0] + len(old)] = new
        shift += len(new) - len(old)
    return "\n".join(lines) + "\n"


def resolve_patches(overlay: Files, below: Files, folder: Path) -> Files:
    """The overlay with whole files only. A patch with no file of its name below is a file like any other."""
    files = {}
    for name, file in overlay.items():
        target = name.removesuffix(".patch")
        if target == name or target not in below:
            files[name] = file
            continue
        try:
            text = _patched(*(side.text.replace("\r\n", "\n") for side in (below[target], file)))
        except ValueError as error:
            raise InputError(f"{folder / name}: {error}.") from None
        files[target] = below[target]._replace(content=text.encode())
    return files
