"""Grade a scenario's final files, and the same files only once."""

import threading
from functools import lru_cache

from msgspec.structs import asdict

from harness.grading.answers import ANSWERS
from harness.grading.checks import Project
from harness.grading.grade import PASSED, CheckResult, Grade, distinct
from harness.grading.tools import Tools
from harness.grading.validity import Validity, judge
from harness.scenarios.files import File, Files, digest
from harness.scenarios.form import Command
from harness.scenarios.scenario import Scenario
from workshop.tree import Program

MAX_TREES = 64  # kept for trials that differ only in their answers; a tree is far larger than a grade


def _sources(scenario: Scenario, files: Files) -> Files:
    """What a compiler could read. Raw Workshop is one file, while OverPy can include any."""
    if scenario.language == "workshop":
        return {name: file for name, file in files.items() if name == scenario.entry}
    # Wright would trust a cache that the agent left.
    return {
        name: file
        for name, file in files.items()
        if scenario.language and name != ANSWERS and not name.startswith((".wright/", ".git/"))
        if file != scenario.docs.get(name) or name.endswith(".opy")
    }


def _relevant(scenario: Scenario, files: Files) -> Files:
    """Without what no check reads: scratch files, and the documents that differ between conditions."""
    if any(isinstance(check, Command) for check in scenario.checks):
        return files
    return {name: files[name] for name in (*scenario.start, ANSWERS, *_sources(scenario, files)) if name in files}


class Grader:
    """Safe to call from several threads."""

    def __init__(self, tools: Tools) -> None:
        self.tools = tools
        self._grades: dict[tuple[str, str, str], Grade] = {}
        self._locks: dict[tuple[str, str, str], threading.Lock] = {}
        self._originals: dict[str, Program | None] = {}
        self._judge = lru_cache(MAX_TREES)(self._judge_afresh)

    def grade(self, scenario: Scenario, files: Files) -> Grade:
        files = _relevant(scenario, files)
        key = scenario.task_hash, scenario.checks_hash, digest(files)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._grades:
                self._grades[key] = self._grade(scenario, files)
            return self._grades[key]

    def validity(self, scenario: Scenario, files: Files) -> Validity:
        if not (scenario.language and scenario.entry):
            return Validity(PASSED)
        return self._judge(scenario.language, scenario.entry, frozenset(_sources(scenario, files).items()))

    def _judge_afresh(self, language: str, entry: str, sources: frozenset[tuple[str, File]]) -> Validity:
        return judge(language, entry, dict(sources), self.tools)

    def _original(self, scenario: Scenario) -> Program | None:
        """The start's tree. Where a defect keeps the start from being read, a solution has the same other rules."""
        if scenario.task_hash not in self._originals:
            versions = ({**scenario.start, **overlay} for overlay in ({}, *scenario.solutions.values()))
            trees = (self.validity(scenario, version).program for version in versions)
            self._originals[scenario.task_hash] = next(filter(None, trees), None)
        return self._originals[scenario.task_hash]

    def _grade(self, scenario: Scenario, files: Files) -> Grade:
        validity = self.validity(scenario, files)
        project = Project(scenario, files, self.tools, validity, lambda: self._original(scenario))
        checks = [
            CheckResult(
                **asdict(project.decide(check)),
                id=check.id,
                kind=str(check.__struct_config__.tag),
                requirement=check.requirement,
            )
            for check in scenario.checks
        ]
        compilers = [o.accepts for o in validity.opinions if o.authority != "reader" and o.accepts is not None]
        return Grade(
            checks,
            validity.opinions,
            all(compilers) if compilers else None,
            validity.diagnostics,
            validity.invented_names,
            sorted(name for name in scenario.start if _is_damaged(scenario, name, files.get(name))),
            distinct([*validity.gaps, *project.gaps]),
            scenario.runtime_only,
        )


def _is_damaged(scenario: Scenario, name: str, now: File | None) -> bool:
    """Only a starting file can be. A new one is clutter, and an editor's line ends are no edit."""
    before = scenario.start[name]
    if now is None or (before.content and not now.content.strip()):
        return name == scenario.entry or not scenario.may_write(name)
    return not scenario.may_write(name) and now.content.splitlines() != before.content.splitlines()
