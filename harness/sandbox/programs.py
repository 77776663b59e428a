"""Work out which files a program needs, and find those that no agent may reach."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from hashlib import file_digest, sha256
from pathlib import Path

from proxy.errors import InputError

WITHHELD = ("wright", "wright-lsp", "wright-serve", "opy-provider", "opy-cli", "workshop-rs-cli", "overpy")
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".sh")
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


def is_script(path: Path) -> bool:
    return os.path.isfile(path) and (path.suffix in _SCRIPTS or os.access(path, os.X_OK))  # noqa: PTH113


def fingerprint(words: Iterable[str]) -> str:
    """Of the programs and scripts that a command names, which can change while the command stays the same."""
    total = sha256()
    for path in map(Path, words):
        if path.is_absolute() and is_script(path) and os.access(path, os.R_OK):
            with path.open("rb") as file:
                total.update(file_digest(file, sha256).digest())
    return total.hexdigest()


def withheld_programs(readable: Iterable[Path]) -> set[Path]:
    """Wright and its engines, wherever a shell or a package manager would have them."""
    folders = [
        *os.get_exec_path(),
        "/usr/local/bin",
        "/usr/bin",
        "/usr/local/lib/node_modules",
        "/usr/lib/node_modules",
    ]
    places = [Path(folder).absolute() for folder in folders]
    places += [place for root in readable for place in (root.parent, root, root / "bin")]
    candidates = (place / name for place in places for name in WITHHELD)
    return {link for path in candidates if os.path.lexists(path) for link in _links(path)}


def withheld_below(root: Path) -> Iterator[Path]:
    """Programs, scenarios, runs, sockets and pipes in what the user has opened to the agent."""
    folders = [root] if root.is_dir() else []
    for folder in folders:
        if len(folders) > MAX_SEARCHED:
            raise InputError(f"--allow-read {root} has over {MAX_SEARCHED:,} folders to search. Give a smaller one.")
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            continue
        if "scenario.toml" in entries or {"run.json", "trials"} <= entries.keys():
            yield folder
            continue
        for name, entry in entries.items():
            if entry.is_dir(follow_symlinks=False):
                folders.append(folder / name)
            elif name in WITHHELD or not (entry.is_symlink() or entry.is_file()):
                yield from _links(folder / name)
