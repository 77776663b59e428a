"""Keep track of a workspace's source files at the cost of one `stat` for each of them and each folder."""

import os
import re
import time
from collections.abc import Callable, Collection, Sequence
from fnmatch import translate
from pathlib import Path
from typing import NamedTuple

from proxy.files import read_inside

WRIGHT_SOURCES = ("*.ws", "*.ow", "*.workshop", "*.opy", "*.ostw", "*.del")
MAX_SOURCE = 16 << 20
MAX_FILES = 2_000
MAX_FOLDERS = 5_000
_SKIPPED = re.compile(r"\.|node_modules$|__pycache__$")  # unless a glob names them

Stamp = tuple[int, int, int]


class _Folder(NamedTuple):
    stamp: Stamp | None
    folders: list[str]
    files: list[str]


def _stamp(path: str) -> Stamp | None:
    """What changes when the content does, or None if it can't be relied on."""
    try:
        facts = os.lstat(path)
    except OSError:
        return None
    # A second write within the file system's clock tick would leave the same stamp.
    tick = 20_000_000 if facts.st_ctime_ns % 10**9 else 2 * 10**9
    return (facts.st_ctime_ns, facts.st_size, facts.st_ino) if abs(time.time_ns() - facts.st_ctime_ns) > tick else None


class Sources:
    def __init__(self, root: Path, globs: Sequence[str], entry: str | None, own: Collection[Path]) -> None:
        """`own` are the log's files, which a wide glob would otherwise chase for ever."""
        self._root, self._prefix = root, f"{root}/"
        self._always = [entry] if entry else []
        self._own = {os.path.relpath(path.resolve(), root) for path in own}
        globs = [glob.removeprefix("./").replace("**/", "*") for glob in globs]
        self._wanted = re.compile("|".join(map(translate, globs)) or "$^", re.I).match
        self._named = {part for glob in globs for part in glob.split("/")}
        self._folders: dict[str, _Folder] = {}
        self._files: dict[str, tuple[Stamp | None, str | None]] = {}
        self.complete = True

    def scan(self, store: Callable[[bytes], str]) -> dict[str, str | None]:
        """Each source file's hash. `store` is given the content of those that may have changed."""
        files = {}
        for name in self._names():
            stamp, known = _stamp(self._prefix + name), self._files.get(name)
            if stamp and known and known[0] == stamp:
                files[name] = known
            elif os.path.lexists(self._prefix + name):
                content = read_inside(self._root, name, MAX_SOURCE)
                # A link's own stamp says nothing about what it points to.
                stamp = None if os.path.islink(self._prefix + name) else stamp  # noqa: PTH114
                files[name] = stamp, None if content is None else store(content)
        self._files = files
        return {name: digest for name, (_, digest) in files.items()}

    def _names(self) -> list[str]:
        folders, names, queue = {}, list(self._always), [""]
        for name in queue:
            stamp, folder = _stamp(self._prefix + name), self._folders.get(name)
            if not (stamp and folder and folder.stamp == stamp):
                folder = self._list(name, stamp)
            folders[name] = folder
            names += folder.files
            if len(folders) == MAX_FOLDERS:
                break
            queue += folder.folders
        self._folders = folders
        self.complete = len(folders) < MAX_FOLDERS and len(names) <= MAX_FILES
        return list(dict.fromkeys(names[:MAX_FILES]))

    def _list(self, name: str, stamp: Stamp | None) -> _Folder:
        folder = _Folder(stamp, [], [])
        try:
            with os.scandir(self._prefix + name) as entries:
                for entry in entries:
                    path = name + entry.name
                    if (_SKIPPED.match(entry.name) and entry.name not in self._named) or path in self._own:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folder.folders.append(path + "/")
                    elif self._wanted(path):
                        folder.files.append(path)
        except OSError:  # gone, or not ours to read
            return _Folder(None, [], [])
        folder.files.sort()
        return folder
