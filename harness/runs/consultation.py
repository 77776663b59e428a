"""Whether an agent read its guide. This is evidence, and never part of a verdict."""

import os
import posixpath
import re
import shlex
import tempfile
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import groupby, pairwise
from pathlib import Path

from harness.agents.profile import Profile
from harness.agents.transcript import Step
from harness.runs.store import GuideUse

_PRINTERS = {"cat", "less", "more", "head", "tail", "bat", "nl", "tac", "cut", "get-content"}
_FILTERS = {"grep", "egrep", "rg", "sed", "awk"}  # whose first operand is a pattern or a program
_ONLY_NAMES = re.compile(r"-[a-zA-Z]*[lLcq][a-zA-Z]*|--(files|count|quiet).*")
_QUOTED_PATH = re.compile(r"""(?:open|Path|readFileSync)\(\\?['"]([^'"\\]+)""")
_LISTERS = re.compile(r"glob|list|^ls$|tree|find", re.I)
_MCP_READERS = re.compile(r"read|view|open|content", re.I)


def _commands(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=";&|()>")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # a quotation that was cut short
        words = line.split()
    for is_break, group in groupby(words, lambda word: not word.strip(";&|()") or word in ("then", "do", "else")):
        command = list(group)
        command = command[: next((i for i, word in enumerate(command) if word.startswith(">")), None)]
        if command[1:2] in (["-c"], ["-lc"]) and command[0].endswith("sh"):
            yield from _commands(" ".join(command[2:3]))
        elif command and not is_break:
            yield command


def _read_by_shell(line: str) -> Iterator[str]:
    """Globs for what a command line prints."""
    folder = ""
    for path, *words in _commands(line):
        program = posixpath.basename(path).lower()
        options, operands = [w for w in words if w.startswith("-")], [w for w in words if not w.startswith("-")]
        if program == "cd":
            folder = posixpath.join(folder, *operands[:1])
        elif program in _PRINTERS:
            yield from (posixpath.join(folder, operand.lstrip("<")) for operand in operands)
        elif program in _FILTERS and not any(map(_ONLY_NAMES.fullmatch, options)):
            # What a search of the whole project matched can't be told from the command.
            named = (word for before, word in pairwise(words) if before not in ("-g", "--glob"))
            for operand in set(operands[1:]).intersection(named) - {".", "./"}:
                yield from (posixpath.join(folder, operand), posixpath.join(folder, operand, "**"))
        elif program.startswith(("python", "node")):
            yield from (posixpath.join(folder, name) for name in _QUOTED_PATH.findall(" ".join(words)))


def _read_by(step: Step) -> Iterator[str]:
    if step.kind == "shell":
        yield from _read_by_shell(step.detail)
    elif step.kind == "read" or (step.kind in ("mcp", "other") and _MCP_READERS.search(step.tool)):
        if not _LISTERS.search(step.tool):
            yield step.detail


def _covers(glob: str, path: str) -> bool:
    wanted, parts = posixpath.normpath(glob).rpartition("/workspace/")[2].split("/"), path.split("/")
    if wanted[-1] == "**":
        wanted, parts = wanted[:-1], parts[: len(wanted) - 1]
    return len(wanted) == len(parts) and all(map(fnmatchcase, parts, wanted))


def _opened_by_steps(guide: Collection[str], steps: Sequence[Step]) -> list[str]:
    globs = {glob for step in steps for glob in _read_by(step)}
    skills = tuple(f"/{step.detail.lower()}/SKILL.md" for step in steps if step.kind == "skill")
    return [path for path in sorted(guide) if path.endswith(skills) or any(_covers(glob, path) for glob in globs)]


def mark_unread(guide: Collection[str], workspace: Path) -> None:
    """A file system notes the next read of a file that was last read before it was written."""
    for name in guide:
        os.utime(workspace / name, (0, (workspace / name).stat().st_mtime))


def _notes_reads(folder: Path) -> bool:
    with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"?")
        mark_unread([file.name], folder)
        return bool(Path(file.name).read_bytes() and Path(file.name).stat().st_atime)


def _opened_by_access(guide: Collection[str], workspace: Path) -> list[str] | None:
    if not _notes_reads(workspace.parent):
        return None
    return [name for name in sorted(guide) if os.path.lexists(path := workspace / name) and path.lstat().st_atime]


def guide_use(
    guide: Collection[str], profile: Profile | None, steps: Sequence[Step] | None, workspace: Path | None = None
) -> GuideUse | None:
    """Without a transcript, the access times in `workspace` tell what was opened, unless the agent loads it unasked."""
    if not guide:
        return None
    if steps is not None:
        opened: list[str] | None = _opened_by_steps(guide, steps)
    else:
        opened = _opened_by_access(guide, workspace) if workspace and not profile else None
    index = [path for path in guide if not path.startswith(f"{profile.skills}/")] if profile else None
    return GuideUse(sorted(guide), index, opened)
