"""Grade a scenario's final files, and the same files only once."""

import threading

from msgspec.structs import asdict

from harness.grading.checks import Project, judge
from harness.grading.grade import CheckResult, Grade
from harness.grading.tools import Tools
from harness.scenarios.files import Files, digest
from harness.scenarios.form import Command
from harness.scenarios.scenario import Scenario
from workshop.tree import Program


class Grader:
    """Safe to call from several threads."""

    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._grades: dict[tuple[str, str, str], Grade] = {}
        self._locks: dict[tuple[str, str, str], threading.Lock] = {}
        self._originals: dict[str, Program | None] = {}

    def grade(self, scenario: Scenario, files: Files) -> Grade:
        # Documents differ between conditions, and only a command could read them.
        if not any(isinstance(check, Command) for check in scenario.checks):
            files = {
                name: file for name, file in files.items() if name in scenario.start or file != scenario.docs.get(name)
            }
        key = scenario.task_hash, scenario.checks_hash, digest(files)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._grades:
                self._grades[key] = self._grade(scenario, files)
            return self._grades[key]

    def _original(self, scenario: Scenario) -> Program | None:
        """The start's tree. Where a defect keeps the start from being read, a solution has the same other rules."""
        if scenario.task_hash not in self._originals:
            versions = ({**scenario.start, **overlay} for overlay in ({}, *scenario.solutions.values()))
            self._originals[scenario.task_hash] = next(
                filter(None, (judge(scenario, v, self.tools).program for v in versions)), None
            )
        return self._originals[scenario.task_hash]

    def _grade(self, scenario: Scenario, files: Files) -> Grade:
        project = Project(scenario, files, self.tools, lambda: self._original(scenario))
        checks = [
            CheckResult(
                **asdict(project.decide(check)),
                id=check.id,
                kind=str(check.__struct_config__.tag),
                requirement=check.requirement,
            )
            for check in scenario.checks
        ]
        # A new file is clutter, not damage.
        damaged = sorted(
            name for name, file in scenario.start.items() if not scenario.may_write(name) and files.get(name) != file
        )
        if not (scenario.language and scenario.entry):
            return Grade(checks, unsafe_edits=damaged, runtime_only=scenario.runtime_only)
        validity = project.validity
        compilers = [o.accepts for o in validity.opinions if o.authority != "reader" and o.accepts is not None]
        return Grade(
            checks,
            validity.opinions,
            all(compilers) if compilers else None,
            validity.diagnostics,
            validity.invented_names,
            damaged,
            validity.gaps,
            scenario.runtime_only,
        )
