"""Prove that a scenario's checks pass what is right and fail what is wrong."""

import re
from collections.abc import Iterator
from typing import Literal

import msgspec

from harness.grading.cheats import changed_sources, cheats
from harness.grading.grade import Grade
from harness.grading.grader import Grader
from harness.grading.tools import copy_of
from harness.runs.sites import set_up
from harness.scenarios.files import Files, digest, read_files
from harness.scenarios.scenario import Scenario, read_overlays
from workshop.vocabulary import ACTIONS, CONSTANTS, VALUES

_MAY_NOT_COMPILE = {"as-exported", "generated"}  # both start from what the game wrote
_TOOL_WORDS = re.compile(r"\b(?:wright\w*|workshop-rs|opy-(?:rs|cli)|MCP|lint(?:er)?)\b", re.I)
# The names of one word are ordinary English too.
_NAMES = [re.escape(name) for name in (*ACTIONS, *VALUES, *CONSTANTS["Event"].all) if " " in name]
_UNSPACED = [name.replace("\\ ", "") for name in _NAMES]
_API_NAMES = re.compile(rf"\b(?:{'|'.join(_NAMES)}|(?=\w+[A-Z])(?i:{'|'.join(_UNSPACED)}))\b|\b[a-z]+[A-Z]\w*\(")


class Proof(msgspec.Struct, frozen=True):
    scenario: str
    family: str
    language: str | None
    status: Literal["ok", "failed", "unverified"]
    problems: list[str]
    solutions: int = 0
    wrong: int = 0
    cheats: int = 0


def leaks(scenario: Scenario) -> list[str]:
    if not scenario.language:
        return []
    # A rule's name is the project's own word, whatever it says.
    prompt = re.sub(
        r'"[^"\n]+"',
        lambda quoted: "" if any(quoted[0] in f.text for f in scenario.start.values()) else quoted[0],
        scenario.prompt,
    )
    return sorted({*_TOOL_WORDS.findall(prompt), *_API_NAMES.findall(prompt)})


def _build(scenario: Scenario, solution: Files, grader: Grader) -> object:
    """What makes a solution another one: what its rules do, where we can read that, and otherwise its bytes."""
    if not (program := grader.validity(scenario, {**scenario.start, **solution}).program):
        return digest(solution)
    return program.settings, tuple((rule.event, rule.conditions, *rule.live_actions) for rule in program.rules)


def _not_passed(grade: Grade, status: str) -> list[str]:
    return [f"{check.id} ({check.reason})" for check in grade.checks if check.status == status]


def prove(scenario: Scenario, grader: Grader) -> Proof:
    start = scenario.given(project_docs=True)
    if scenario.setup:
        with copy_of(start) as copy:
            set_up(scenario, copy, grader.tools)
            start = read_files(copy)
    wrong = read_overlays(scenario.folder / "wrong", scenario.start)
    doubts: list[str] = []
    tricks: list[str] = []

    def grade(overlay: Files) -> Grade:
        return grader.grade(scenario, {**start, **overlay})

    def is_failed(overlay: Files) -> bool:
        """Where even the solutions can't be verified, that is all that can be asked of the rest."""
        return grade(overlay).status in ("failed", *["unverified"] * bool(doubts))

    def solution_faults(name: str, solution: Files) -> Iterator[str]:
        graded = grade(solution)
        yield from (f"the solution {name} fails {check}" for check in _not_passed(graded, "failed"))
        doubts.extend(f"the solution {name} leaves unverified {check}" for check in _not_passed(graded, "unverified"))
        yield from (f"the solution {name} edits {path}, which is not writable" for path in graded.unsafe_edits)
        if graded.compiles is False and graded.status == "passed" and _MAY_NOT_COMPILE.isdisjoint(scenario.tags):
            yield f"the engine rejects the solution {name}; mend it, or tag the scenario as-exported"
        for label, overlay in cheats(scenario, solution) if graded.status != "failed" else ():
            tricks.append(label)
            if not is_failed(overlay):
                yield f"the solution {name} isn't failed when its changes are {label}"

    def faults() -> Iterator[str]:
        is_question = all(
            set(solution) == {"answer.json"} or (scenario.language and not changed_sources(scenario, solution))
            for solution in scenario.solutions.values()
        )
        needed = 1 if is_question or "generated" in scenario.tags else 2
        if len({_build(scenario, solution, grader) for solution in scenario.solutions.values()}) < needed:
            yield f"it needs {needed} differently built solution{'s' * (needed > 1)} in solutions/"
        for name, solution in scenario.solutions.items():
            yield from solution_faults(name, solution)
        if not is_failed({}):
            yield "the untouched start isn't failed"
        yield from (
            f"wrong/{name} needs both a folder and a line in [wrong]"
            for name in sorted(wrong.keys() ^ scenario.wrong.keys())
        )
        for name in sorted(wrong.keys() & scenario.wrong.keys()):
            checks, named = grade(wrong[name]).checks, set(scenario.wrong[name])
            fails, unknown = (
                {check.id for check in checks if check.status == status} for status in ("failed", "unverified")
            )
            if not named or fails != named - (unknown if doubts else set()):
                yield f"wrong/{name} fails {sorted(fails)}, not {sorted(named)}"
        yield from (f"the prompt gives away {word!r}" for word in leaks(scenario))

    problems = list(faults())
    status: Literal["ok", "failed", "unverified"] = "failed" if problems else "unverified" if doubts else "ok"
    return Proof(
        scenario.name,
        scenario.family,
        scenario.language,
        status,
        problems or doubts,
        len(scenario.solutions),
        len(wrong),
        len(tricks),
    )
