"""Decide a shell command, where the agent can neither have planted its result nor rewritten it."""

import re
from pathlib import PurePosixPath

from harness.grading.grade import PASSED, Outcome, failed
from harness.grading.tools import STARTS_COMMAND, Tools, copy_of
from harness.scenarios.files import Files
from harness.scenarios.form import Command
from harness.scenarios.scenario import Scenario

_INTERPRETER = r"(?:\S*/)?(?:sh|bash|python[\d.]*|node|perl|ruby|pytest|source|\.)\s+(?:-\S+\s+)*"
_SCRIPT = re.compile(rf"""{STARTS_COMMAND}(?:\w+=\S*\s+)*(?:{_INTERPRETER})?["']?([\w./-]+)""")


def _laid_over(files: Files, top: Files) -> Files:
    """An agent's file can't take the place of a folder that `top` needs, nor its folder that of a file."""
    folders = {parent.as_posix() for name in top for parent in PurePosixPath(name).parents}
    clear = {
        name: file
        for name, file in files.items()
        if name not in folders and not any(parent.as_posix() in top for parent in PurePosixPath(name).parents)
    }
    return {**clear, **top}


def decide_command(check: Command, scenario: Scenario, files: Files, tools: Tools) -> Outcome:
    allowed = {name: file for name, file in files.items() if scenario.may_write(name)}
    # With no `writable` to go by, a script that the check runs and no solution touches is the check's own.
    scripts = {PurePosixPath(name).as_posix() for name in _SCRIPT.findall(check.run) if scenario.writable is None}
    scripts.difference_update(*scenario.solutions.values())
    restored = {name: file for name, file in scenario.start.items() if not scenario.may_write(name) or name in scripts}
    with copy_of(_laid_over(allowed, {**restored, **scenario.hidden})) as copy:
        output = tools.shell(check.run, copy, check.timeout)
    if output.status == 0:
        return PASSED
    undone = ", ".join([name for name, file in restored.items() if files.get(name) != file][:5])
    notes = [
        f"the command {output.ending}",
        (output.stderr or output.stdout)[-500:].decode(errors="replace").strip(),
        undone and f"{undone} is not `writable`, and was put back",
    ]
    return failed("; ".join(filter(None, notes)))
