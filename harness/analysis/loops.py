"""Follow each diagnostic from when an agent first saw it to how it ended."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from harness.analysis.answers import KINDS, Diagnostic
from harness.analysis.story import Call, Edit, Event, Hashes, Story

End = Literal["resolved", "persisted", "reappeared", "unchecked", "ignored", "unknown"]
MAX_STEPS = 50  # kept to be shown for one loop: the first ones, and the last


def _judges(found: Diagnostic, call: Call) -> set[str]:
    """The tools that report this kind of problem, and so can show it gone."""
    if found.stage == "emission":
        return {call.record.tool}
    kinds = {call.findings.kind}
    if call.findings.kind != "cost":
        kinds.add("lint" if found.is_finding else "check")
    return {tool for tool, kind in KINDS.items() if kind in kinds}


@dataclass(eq=False)
class Loop:
    diagnostic: Diagnostic
    file: str
    text: str
    false_alarm: str | None  # the known engine gap that caused it
    first: Call
    seen_in: Hashes  # the files as they were when it was last reported
    steps: list[Call | Edit] = field(default_factory=list)
    skipped: int = 0  # steps left out before the last
    end: End = "ignored"
    rounds: int = 0
    failures: int = 0  # rounds that left it there
    returns: int = 0  # how often it came back
    seconds: float | None = None  # until it was resolved
    _judges: set[str] = field(default_factory=set)
    _checked: Hashes | None = None
    _hidden: bool = False

    def _keep(self, step: Call | Edit) -> None:
        self.skipped += len(self.steps) == MAX_STEPS
        self.steps[MAX_STEPS - 1 :] = [step]

    def _is_new_attempt(self, call: Call) -> bool:
        last, self._checked = self._checked or self.seen_in, call.files
        return call.files != last

    def edited(self, edit: Edit) -> None:
        self.end = "unchecked"
        self._keep(edit)

    def reported(self, call: Call, found: Diagnostic, last_edit: Edit | None) -> None:
        is_attempt = self._is_new_attempt(call)
        if self.end == "resolved":
            self.end, self.seconds, self.returns = "reappeared", None, self.returns + 1
            if last_edit and is_attempt:
                self._keep(last_edit)
        elif self.end != "ignored":
            self.end = "reappeared" if self.returns else "persisted"
            self.rounds, self.failures = self.rounds + is_attempt, self.failures + is_attempt
        if call is not self.first:
            self._keep(call)
        self.seen_in, self._hidden = call.files, False
        self._judges |= _judges(found, call)

    def not_reported(self, call: Call) -> None:
        self._keep(call)
        if call.record.tool not in self._judges or call.findings.kind == "proposal":
            return
        if self.end not in ("unchecked", "unknown"):  # with no edit since, nothing can have mended it
            return
        # While a load error hides it, the rounds that follow are spent on that error.
        self.rounds += self._is_new_attempt(call) and not self._hidden
        self._hidden = not (call.findings.complete and call.files != self.seen_in)
        self.end = "unknown" if self._hidden else "resolved"
        self.seconds = None if self._hidden else round(max(0, call.answered_at - self.first.answered_at), 3)


class _Workspace:
    """All clients of one workspace share its loops, since an agent may connect anew for any call."""

    def __init__(self, story: Story, found: list[Loop]) -> None:
        self._story, self._found = story, found
        self._by_place: dict[tuple[str, str, str], Loop] = {}
        self._by_words: dict[tuple[str, str], Loop] = {}
        self._open: set[Loop] = set()
        self._last_edit: Edit | None = None

    def _loop_for(self, found: Diagnostic, call: Call) -> Loop:
        place = self._story.locate(found, call.files)
        loop, twin = self._by_place.get((found.code, *place)), self._by_words.get((found.code, found.message))
        # A refusal gives a load error without its position, so only the words can pair it with `check`'s.
        if twin and not found.start:
            return twin
        if twin and not (loop or twin.diagnostic.start):
            loop = twin
            loop.diagnostic, (loop.file, loop.text) = found, place
        if not loop:
            loop = Loop(found, *place, self._story.false_alarm(found, call.files), call, call.files)
            self._found.append(loop)
        self._by_place[found.code, *place] = self._by_words[found.code, found.message] = loop
        return loop

    def edited(self, edit: Edit) -> None:
        self._last_edit = edit
        for loop in self._open:
            loop.edited(edit)

    def called(self, call: Call) -> None:
        # What is said of a proposed edit is not about the files.
        reported = call.findings.about_source if call.findings.kind != "proposal" else []
        present = {self._loop_for(found, call): found for found in reported}
        for loop, found in present.items():
            loop.reported(call, found, self._last_edit)
        for loop in self._open - present.keys():
            loop.not_reported(call)
        self._open = {loop for loop in (*self._open, *present) if loop.end != "resolved"}


def find_loops(story: Story, events: Iterable[Event]) -> list[Loop]:
    loops: list[Loop] = []
    workspaces: dict[str, _Workspace] = {}
    for event in events:
        if isinstance(event, Edit | Call):
            if not (workspace := workspaces.get(event.workspace)):
                workspace = workspaces[event.workspace] = _Workspace(story, loops)
            workspace.edited(event) if isinstance(event, Edit) else workspace.called(event)
    return loops
