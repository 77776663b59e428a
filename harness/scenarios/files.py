"""A folder's files as a value, so that nothing later follows a link or blocks on a pipe."""

import difflib
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from proxy.files import read_inside
from proxy.log.writer import printable

MAX_FILE = 32 << 20
MAX_TOTAL = 256 << 20
MAX_FILES = 20_000
MAX_DEPTH = 64  # folders
MAX_PATH = 1024  # bytes, so that a copy fits wherever it is made
MAX_DIFFED = 1 << 20
MAX_DIFFED_LINES = 2_000  # of the part that differs; difflib is quadratic


class File(NamedTuple):
    content: bytes
    executable: bool = False

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig", errors="replace")


Files = Mapping[str, File]


def read_files(root: Path, left_out: list[str] | None = None, unlock: bool = False) -> dict[str, File]:
    """Nearest first, so that the limits drop clutter before source. A link to a file inside counts as that file.

    `unlock` gives back the owner's rights, which an agent may have taken away.
    """
    files: dict[str, File] = {}
    left_out = [] if left_out is None else left_out
    room, folders = MAX_TOTAL, [""] if root.is_dir() and not root.is_symlink() else []
    for folder in folders:
        try:
            if unlock:
                (root / folder).chmod(0o700)
            entries = sorted(os.scandir(root / folder), key=lambda entry: entry.name)
        except OSError:
            left_out.append(printable(folder))
            continue
        for entry in entries:
            name, mode = folder + entry.name, entry.stat(follow_symlinks=False).st_mode
            if len(files) + len(folders) + len(left_out) > MAX_FILES:
                left_out.append(f"{printable(name)} and all after it")
                return files
            if folder.count("/") > MAX_DEPTH or len(os.fsencode(name)) > MAX_PATH:
                left_out.append(printable(name))
                continue
            if stat.S_ISDIR(mode):
                folders.append(f"{name}/")
                continue
            if unlock and stat.S_ISREG(mode) and not mode & stat.S_IRUSR:
                with suppress(OSError):
                    (root / name).chmod(mode | stat.S_IRUSR)
            if (content := read_inside(root, name, min(MAX_FILE, room))) is None:
                left_out.append(printable(name))
            else:
                files[name] = File(content, stat.S_ISREG(mode) and bool(mode & stat.S_IXUSR))
                room -= len(content)
    return files


def write_files(files: Files, root: Path) -> None:
    root.mkdir(parents=True, exist_ok=True)
    for name, file in files.items():
        path = root / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.content)
        if file.executable:
            path.chmod(0o755)
    if ".git/HEAD" in files:  # git needs these even when they are empty
        for folder in ("objects", "refs"):
            (root / ".git" / folder).mkdir(exist_ok=True)


def digest(files: Files) -> str:
    total = sha256()
    for name, file in sorted(files.items()):
        total.update(b"%b\0%d\0%d\0" % (os.fsencode(name), file.executable, len(file.content)))
        total.update(file.content)
    return total.hexdigest()


def _common(old: list[str], new: list[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def hunks(before: bytes, after: bytes, context: int = 3) -> Iterator[str]:
    """The lines of a unified diff, without the two that name the file."""
    if max(len(before), len(after)) > MAX_DIFFED or b"\0" in before or b"\0" in after:
        yield f"Binary or large file: {len(before):,} bytes before, {len(after):,} after"
        return
    old, new = ([line.decode(errors="replace") for line in side.splitlines(keepends=True)] for side in (before, after))
    same = _common(old, new)
    tail = _common(old[same:][::-1], new[same:][::-1])
    skipped, cut = max(0, same - context), max(0, tail - context)
    old, new = old[skipped : len(old) - cut], new[skipped : len(new) - cut]
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(old) > MAX_DIFFED_LINES)
    for group in matcher.get_grouped_opcodes(context):
        (_, a, _, b, _), (_, _, a_end, _, b_end) = group[0], group[-1]
        yield f"@@ -{_range(a + skipped, a_end + skipped)} +{_range(b + skipped, b_end + skipped)} @@"
        for tag, a, a_end, b, b_end in group:
            marked = [(" ", old[a:a_end])] if tag == "equal" else [("-", old[a:a_end]), ("+", new[b:b_end])]
            for mark, line in ((mark, line) for mark, lines in marked for line in lines):
                yield mark + line.removesuffix("\n")
                if not line.endswith(("\n", "\r")):
                    yield "\\ No newline at end of file"


def diff(before: Files, after: Files) -> str:
    lines = []
    for name in sorted(before.keys() | after.keys()):
        old, new = (side[name].content if name in side else None for side in (before, after))
        if old != new and not name.startswith(".git/"):
            shown = printable(name).replace("\n", "\\n")
            lines += [
                f"--- {'/dev/null' if old is None else f'a/{shown}'}",
                f"+++ {'/dev/null' if new is None else f'b/{shown}'}",
            ]
            lines += hunks(old or b"", new or b"")
    return "".join(f"{line}\n" for line in lines)
