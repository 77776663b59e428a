"""Make diagnosis scenarios from a sound project, by planting one defect in each."""

import glob
import json
import random
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import tomli_w

from harness.grading.authorities import ask_engine
from harness.grading.grader import Grader
from harness.grading.proof import leaks
from harness.grading.tools import Tools, copy_of
from harness.grading.validity import judge_workshop
from harness.scenarios.files import File, Files, write_files
from harness.scenarios.scenario import load_scenario, read_overlays
from proxy.errors import InputError, say
from proxy.files import read_text
from workshop.defects import KINDS, Defect, Site
from workshop.effects import Landmarks
from workshop.lint import lint
from workshop.patterns import Matcher, Pattern, PatternError, TooComplex
from workshop.reader import read
from workshop.vocabulary import fold

ENTRY = "mode.ws"
MAX_MISSES = 12  # defects of one kind that can't be graded, in a row; each try grades the whole project
_PROMPT = """{symptom} One mistake in one rule is behind it. Find it and fix it, so that the rule does all that it was \
meant to. Keep everything else as it is, comments included.

Then write `answer.json` as {answer}.
"""
_BY_NAME = '`{"rule": "..."}`, with the name of the rule that held the mistake'
_BY_NUMBER = '`{"rule": N}`, where the rule that held the mistake is the Nth in the file, counting disabled ones too'


class _Project:
    def __init__(self, path: Path) -> None:
        self._reading = read(source := read_text(path))
        self._grader = Grader(tools := Tools(None))
        engine = ask_engine(tools, {ENTRY: File(source.encode())}, ENTRY, "workshop")
        if (outcome := judge_workshop(str(path), source, [engine] if engine else []).outcome).status != "passed":
            raise InputError(
                f"{outcome.reason}. Defects are planted only in raw Workshop that has none; mend it first."
            )
        self._tags = ["generated", *["as-exported"] * bool(engine and engine.opinion.accepts is False)]
        self._matcher = Matcher(program := self._reading.program)
        self._names = Counter(fold(rule.name) for rule in program.rules)
        self._busy_loops = sum(finding.code == "while-without-wait" for finding in lint(program))
        landmarks = Landmarks(program)
        # A rule that has a twin could be deleted, and the twin would pass for it.
        bodies = [(rule.event, rule.conditions, *rule.live_actions) for rule in program.rules]
        alike = Counter(bodies)
        self._sites = [
            (number, Site(rule, self._reading.text, landmarks))
            for number, (rule, body) in enumerate(zip(program.rules, bodies, strict=True), 1)
            if rule.live_actions and alike[body] == 1
        ]

    def scenarios(self, kind: str, chance: random.Random) -> Iterator[Files]:
        """Those with this kind of defect that can be graded, in a random order."""
        found = [(number, site, defect) for number, site in self._sites for defect in KINDS[kind](site)]
        chance.shuffle(found)
        misses = 0
        # A rule's name is the more natural answer, so rules that have one of their own come first.
        for number, site, defect in sorted(found, key=lambda one: not self._is_named(one[1])):
            if self._holds(site.edited()) and self._is_sound(files := self._files(kind, number, site, defect)):
                misses = 0
                yield files
            elif (misses := misses + 1) == MAX_MISSES:
                return

    def _is_named(self, site: Site) -> bool:
        return bool(name := fold(site.rule.name)) and self._names[name] == 1

    def _holds(self, code: str) -> bool | None:
        """Whether the sound project matches. None if that can't be asked."""
        try:
            return self._matcher.matches(Pattern(code))
        except (PatternError, TooComplex):
            return None

    def _checks(self, site: Site, defect: Defect, answer: str | int) -> Iterator[dict[str, Any]]:
        def check(id: str, kind: str, requirement: str, **more: object) -> dict[str, Any]:
            return {"id": id, "kind": kind, "requirement": requirement, **more}

        yield check("valid", "valid", "The game takes the mode.")
        yield check("cause", "answer", "The rule with the mistake is named.", key="rule", expected=answer)
        works, *also = defect.mended or [(site.edited(),)]
        yield check("works", "pattern", "The rule does all that it was meant to.", code=works)
        for codes in also:
            yield check("paced", "pattern", "The loop pauses for as long as was asked.", code=codes)
            yield check("no-overload", "lint", "The loop waits.", code="while-without-wait", max=self._busy_loops)
        if self._holds(broken := site.edited((defect.start, defect.end, defect.text))) is False:
            yield check("gone", "pattern", "The mistake is not still made beside the fix.", code=broken, absent=True)
        yield check("rest", "preserved", "Everything else is as it was.", **{"except": [glob.escape(site.rule.name)]})

    def _files(self, kind: str, number: int, site: Site, defect: Defect) -> Files:
        text, rule = site.text, site.rule
        answer, asked = (rule.name, _BY_NAME) if self._is_named(site) else (number, _BY_NUMBER)
        checks = list(self._checks(site, defect, answer))
        form = {"family": "diagnosis", "language": "workshop", "entry": ENTRY, "writable": [ENTRY, "answer.json"]}
        features = [check["id"] for check in checks if check["id"] in ("works", "paced")]
        form |= {"tags": [*self._tags, kind]}
        texts = {
            "scenario.toml": tomli_w.dumps(
                form | {"check": checks, "wrong": {"removed": features}}, multiline_strings=True
            ),
            "prompt.md": _PROMPT.format(symptom=defect.symptom, answer=asked),
            f"start/{ENTRY}": text[: defect.start] + defect.text + text[defect.end :],
            f"solutions/original/{ENTRY}": text,
            f"wrong/removed/{ENTRY}": text[: rule.start] + text[rule.end :],
        }
        texts |= {f"{at}/answer.json": json.dumps({"rule": answer}) for at in ("solutions/original", "wrong/removed")}
        return {name: File(content.encode()) for name, content in texts.items()}

    def _is_sound(self, files: Files) -> bool:
        """A defect may change nothing that runs, and another rule may do the same as this one."""
        with copy_of(files) as folder:
            scenario = load_scenario(folder)
            removed = read_overlays(folder / "wrong", scenario.start)["removed"]
        solution = scenario.solutions["original"]

        def unmet(overlay: Files) -> set[str]:
            checks = self._grader.grade(scenario, {**solution, **overlay}).checks
            return {check.id if check.status == "failed" else "" for check in checks if check.status != "passed"}

        return (
            not leaks(scenario)
            and bool(unmet(scenario.start) - {""})
            and unmet(removed) == set(scenario.wrong["removed"])
            and not unmet({})
        )


def generate(project: Path, out: Path, count: int, seed: int) -> Iterator[Path]:
    """Write scenarios, taking the kinds of defect in turn, and yield each one's folder."""
    folders = [out / f"{project.stem}-{seed}-{number:03}" for number in range(1, count + 1)]
    for folder in filter(Path.exists, folders):
        raise InputError(f"{folder} exists already. Choose another --out or --seed.")
    source = _Project(project)
    kinds = random.Random(seed).sample(list(KINDS), len(KINDS))
    rounds = zip_longest(*(source.scenarios(kind, random.Random(f"{seed} {kind}")) for kind in kinds))
    made = 0
    for made, files in enumerate(islice(filter(None, chain.from_iterable(rounds)), count), 1):
        try:
            write_files(files, folders[made - 1])
        except OSError as error:
            raise InputError(f"Can't write {error.filename or out}: {error.strerror}. Choose another --out.") from None
        yield folders[made - 1]
    if not made:
        raise InputError(f"{project} has no live rule in which a defect would show. Give a larger project.")
    if made < count:
        say(f"{project} has room for only {made} of the {count} defects.")
