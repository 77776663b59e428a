"""Work out which files a program needs, and find those that no agent may reach."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

WITHHELD = ("wright", "wright-lsp", "wright-serve", "opy-provider", "opy-cli", "workshop-rs-cli", "overpy")
MAX_SEARCHED = 50_000  # folders below one readable path


def _links(path: Path) -> Iterator[Path]:
    """A path, and each that it leads through."""
    for _ in range(20):
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))


def _installation(path: Path) -> Iterator[Path]:
    prefix = path.parent.parent
    if "node_modules" in path.parts:
        yield Path(*path.parts[: path.parts.index("node_modules") + 1])
    elif (prefix / "pyvenv.cfg").is_file():
        yield prefix
        for home in re.findall(r"^home *= *(.+)", (prefix / "pyvenv.cfg").read_text(errors="replace"), re.M):
            yield Path(home).parent
    elif (
        path.parent.name == "bin" and (prefix / "lib").is_dir() and prefix not in (Path.home(), Path.home() / ".local")
    ):
        yield from (path, prefix / "lib")
    else:
        yield path


def needs(program: str, depth: int = 0) -> set[Path]:
    """What must be readable for a program to start: its installation, and its interpreter's."""
    if not (found := shutil.which(program)) or depth > 3:
        return set()
    paths = {root for link in _links(Path(found).absolute()) for root in _installation(link)}
    try:
        with Path(found).open("rb") as file:
            first = file.readline(300).decode(errors="replace")
    except OSError:
        return paths
    interpreters = first[2:].split() if first.startswith("#!") else []
    return paths.union(*(needs(word, depth + 1) for word in interpreters if not word.startswith("-")))


def withheld_programs(readable: Iterable[Path]) -> set[Path]:
    """Wright and its engines, wherever a shell or a package manager would have them."""
    folders = [
        *os.get_exec_path(),
        "/usr/local/bin",
        "/usr/bin",
        "/usr/local/lib/node_modules",
        "/usr/lib/node_modules",
    ]
    places = [Path(folder).absolute() for folder in folders] + [root / sub for root in readable for sub in ("", "bin")]
    candidates = (place / name for place in places for name in WITHHELD)
    return {link for path in candidates if os.path.lexists(path) for link in _links(path)}


def withheld_below(root: Path) -> Iterator[Path]:
    """Programs, scenarios and runs that lie in a folder which the user has opened to the agent."""
    for folder, folders, files in islice(os.walk(root), MAX_SEARCHED):
        if "scenario.toml" in files or ("run.json" in files and "trials" in folders):
            folders.clear()
            yield Path(folder)
        else:
            yield from (Path(folder, name) for name in files if name in WITHHELD)
