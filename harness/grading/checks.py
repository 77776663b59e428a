"""Decide each kind of check."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from pathlib import PurePosixPath
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from msgspec import UNSET

from harness.grading.authorities import ask_engine, ask_wright
from harness.grading.grade import PASSED, Outcome, failed, unverified
from harness.grading.tools import STARTS_COMMAND, Tools, copy_of
from harness.grading.validity import Validity, judge_overpy, judge_workshop
from harness.scenarios import form
from harness.scenarios.files import Files
from harness.scenarios.scenario import Scenario
from workshop.lint import lint
from workshop.patterns import Matcher, Pattern, TooComplex
from workshop.preservation import lost_notes, lost_structure
from workshop.tree import Program

ANSWERS = "answer.json"
_pattern = cache(Pattern)
_SCRIPT = re.compile(
    rf"""{STARTS_COMMAND}(?:(?:\S*/)?(?:sh|bash|python[\d.]*|node|perl|ruby|pytest|source|\.)\s+(?:-\S+\s+)*)?["']?([\w./-]+)"""
)


def judge(scenario: Scenario, files: Files, tools: Tools) -> Validity:
    entry, language = scenario.entry or "", scenario.language or ""
    if entry not in files:
        return Validity(failed(f"{entry} is missing, too large, or a link out of the workspace"))
    if language not in ("workshop", "opy"):
        return Validity(unverified(f"nothing can read {language}", "deltin-rs"))
    others = [t for t in (ask_engine(tools, files, entry, language), ask_wright(tools, files, entry)) if t]
    return (
        judge_overpy(files[entry].text, others)
        if language == "opy"
        else judge_workshop(entry, files[entry].text, others)
    )


def _plain(value: Any) -> Any:
    """An answer without what doesn't matter: letter case, spacing, and whether a number or a truth is in quotes."""
    if isinstance(value, list):
        return list(map(_plain, value))
    text = " ".join(str(value).split()).casefold()
    try:
        return repr(float(text))
    except ValueError:
        return text


@dataclass
class Project:
    scenario: Scenario
    files: Files
    tools: Tools
    original: Callable[[], Program | None]  # what there is to preserve

    @cached_property
    def validity(self) -> Validity:
        return judge(self.scenario, self.files, self.tools)

    @cached_property
    def _matcher(self) -> Matcher:
        assert self.validity.program
        return Matcher(self.validity.program)

    def decide(self, check: form.Check) -> Outcome:
        match check:
            case form.Valid():
                return self.validity.outcome
            case form.Command():
                return self._command(check)
            case form.Answer():
                return self._answer(check)
            case form.Operation():
                return self._operation(check)
        program, validity = self.validity.program, self.validity.outcome
        if program is None:
            if validity.status == "passed":
                return unverified("the reader can't read the compiled text", "bench-proxy")
            return Outcome(validity.status, "the project can't be read", validity.owner)
        match check:
            case form.Match():
                return self._match(check)
            case form.Lint():
                found = [program.rules[finding.rule].name for finding in lint(program) if finding.code == check.code]
                return PASSED if len(found) <= check.max else failed(f"{check.code} in the rule {found[0]!r}")
            case form.Preserved():
                return self._preserved(check, program)

    def _match(self, check: form.Match) -> Outcome:
        try:
            found = any(self._matcher.matches(_pattern(code)) for code in check.codes)
        except TooComplex:
            return unverified("the project is too large or too deep to match", "bench-proxy")
        return PASSED if found != check.absent else failed(f"{'some' if found else 'no'} live code matches the pattern")

    def _preserved(self, check: form.Preserved, program: Program) -> Outcome:
        is_overpy, start = self.scenario.language == "opy", self.scenario.start
        if (before := self.original()) is None:
            return unverified(
                "neither the start nor a solution can be read, so there is nothing to compare", "scenario"
            )
        try:
            lost = list(lost_structure(before, program, check.rules, check.settings))
        except RecursionError:
            return unverified("the project is too deep to compare", "bench-proxy")
        for name, file in start.items():
            if name == self.scenario.entry or name.endswith(".opy"):
                now = self.files[name].text if name in self.files else ""
                lost += lost_notes(file.text, now, is_overpy, check.rules)
        return failed("; ".join(lost[:3])) if lost else PASSED

    def _answer(self, check: form.Answer) -> Outcome:
        if ANSWERS not in self.files:
            return failed(f"there is no {ANSWERS}")
        try:
            answers = {_plain(key): value for key, value in json.loads(self.files[ANSWERS].text).items()}
            given, expected = _plain(answers[_plain(check.key)]), _plain(check.expected)
        except (ValueError, AttributeError, RecursionError) as error:
            return failed(f"{ANSWERS} is not a JSON object ({error})")
        except KeyError:
            return failed(f"{ANSWERS} has no {check.key!r}")
        if isinstance(given, list) and isinstance(expected, list) and not check.ordered:
            given, expected = sorted(map(str, given)), sorted(map(str, expected))
        shown = json.dumps(answers[_plain(check.key)])[:200]
        return PASSED if given == expected else failed(f"{check.key!r} is {shown}, not {json.dumps(check.expected)}")

    def _command(self, check: form.Command) -> Outcome:
        scenario = self.scenario
        files = {name: file for name, file in self.files.items() if scenario.may_write(name)}
        # With no `writable` to go by, a script that the check runs and no solution touches is the check's own.
        scripts = {PurePosixPath(name).as_posix() for name in _SCRIPT.findall(check.run) if scenario.writable is None}
        scripts.difference_update(*scenario.solutions.values())
        restored = {
            name: file for name, file in scenario.start.items() if not scenario.may_write(name) or name in scripts
        }
        with copy_of(_laid_over(files, restored | dict(scenario.hidden))) as copy:
            output = self.tools.shell(check.run, copy, check.timeout)
        said = (output.stderr or output.stdout)[-500:].decode(errors="replace").strip()
        undone = [name for name, file in restored.items() if self.files.get(name) != file]
        notes = [
            f"the command {output.ending}",
            said,
            undone and f"{', '.join(undone[:5])} is not `writable`, and was put back",
        ]
        return PASSED if output.status == 0 else failed("; ".join(map(str, filter(None, notes))))

    def _operation(self, check: form.Operation) -> Outcome:
        entry, name = self.scenario.entry or "", check.request["op"]
        if not self.tools.wright:
            return unverified(f"{name} needs a backend")
        if entry not in self.files:
            return self.validity.outcome
        request = {"inputIdentity": sha256(self.files[entry].content).hexdigest()} | check.request
        with copy_of(self.files) as copy:
            answers, output = self.tools.ask_backend(copy, entry, [{"op": "capabilities"}, request])
        if len(answers) < 2:
            return unverified(f"the backend {output.ending}", "wright")
        if name not in answers[0].get("result", {}).get("operations", ()):
            return unverified(f"this backend has no {name} operation")
        if "result" not in answers[1] or jmespath.search("result.result.trace.outcome.status", answers[1]) not in (
            None,
            "complete",
        ):
            reason = f"{name} gave no result: {json.dumps(answers[1].get('error') or 'the run is not complete')[:300]}"
            return failed(reason) if self.validity.outcome.owner == "agent" else unverified(reason, "undetermined")
        try:
            value = jmespath.search(check.expression, answers[1]["result"])
        except JMESPathError as error:
            return unverified(str(error), "scenario")
        if value is None:
            return unverified(f"the answer says nothing about `{check.expression}`", "undetermined")
        holds = bool(value) if check.expected is UNSET else value == check.expected
        return PASSED if holds else failed(f"`{check.expression}` is {json.dumps(value)[:200]}")


def _laid_over(files: Files, top: Files) -> Files:
    """An agent's file can't take the place of a folder that `top` needs, nor its folder that of a file."""
    folders = {parent.as_posix() for name in top for parent in PurePosixPath(name).parents}
    clear = {
        n: f
        for n, f in files.items()
        if n not in folders and not any(p.as_posix() in top for p in PurePosixPath(n).parents)
    }
    return {**clear, **top}
