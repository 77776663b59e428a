"""Decide each kind of check."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from harness.grading.answers import decide_answer
from harness.grading.commands import decide_command
from harness.grading.grade import PASSED, Gap, Outcome, failed, unverified
from harness.grading.operations import decide_operation
from harness.grading.tools import Tools
from harness.grading.validity import Validity
from harness.scenarios import form
from harness.scenarios.files import Files
from harness.scenarios.scenario import Scenario
from workshop.lint import lint
from workshop.patterns import Matcher, TooComplex
from workshop.preservation import Leeway, lost_notes, lost_structure
from workshop.tree import Program


@dataclass
class Project:
    scenario: Scenario
    files: Files
    tools: Tools
    validity: Validity
    original: Callable[[], Program | None]  # what there is to preserve
    gaps: list[Gap] = field(default_factory=list)  # those that checks come upon

    @cached_property
    def _matcher(self) -> Matcher:
        assert self.validity.program
        return Matcher(self.validity.program)

    def decide(self, check: form.Check) -> Outcome:
        program, valid = self.validity.program, self.validity.outcome
        match check:
            case form.Valid():
                return valid
            case form.Command():
                return decide_command(check, self.scenario, self.files, self.tools)
            case form.Answer():
                return decide_answer(check, self.files)
            case form.Operation():
                outcome, gaps = decide_operation(
                    check, self.scenario.entry or "", self.files, self.validity, self.tools
                )
                self.gaps += gaps
                return outcome
        if program is None:
            if valid.status == "passed":
                return unverified("the reader can't read the compiled text", "bench-proxy")
            return Outcome(valid.status, f"the project can't be read: {valid.reason}", valid.owner)
        try:
            return self._on_structure(check, program)
        except (TooComplex, RecursionError):
            return unverified("the project is too large or too deep to follow", "bench-proxy")

    def _on_structure(self, check: form.Match | form.Lint | form.Preserved, program: Program) -> Outcome:
        match check:
            case form.Match():
                if any(map(self._matcher.matches, check.patterns)) != check.absent:
                    return PASSED
                return failed("live code does what is ruled out" if check.absent else "no live code does this")
            case form.Lint():
                found = [program.rules[finding.rule].name for finding in lint(program) if finding.code == check.code]
                return PASSED if len(found) <= check.max else failed(f"{check.code} in the rule {found[-1]!r}")
            case form.Preserved():
                return self._preserved(Leeway(check.rules, check.add_to, check.settings, check.notes), program)

    def _preserved(self, leeway: Leeway, program: Program) -> Outcome:
        if (before := self.original()) is None:
            return unverified("neither the start nor a solution can be read, so nothing can be compared", "scenario")
        lost = list(lost_structure(before, program, leeway))
        for name, file in self.scenario.start.items():
            if name == self.scenario.entry or name.endswith(".opy"):
                now = self.files[name].text if name in self.files else ""
                lost += lost_notes(file.text, now, self.scenario.language == "opy", leeway)
        return failed("; ".join(lost[:3])) if lost else PASSED
