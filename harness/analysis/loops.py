"""Follow each diagnostic from when an agent first saw it to how it ended."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from harness.analysis.answers import KINDS, Diagnostic, Kind
from harness.analysis.story import Call, Edit, Event, Hashes, Story

End = Literal["resolved", "persisted", "reappeared", "unchecked", "ignored", "unknown"]
MAX_STEPS = 50  # kept to be shown for one loop


@dataclass
class Loop:
    diagnostic: Diagnostic
    file: str
    text: str
    first: Call
    seen_in: Hashes  # the files as they were when it was last reported
    kinds: set[Kind | None]  # of the answers that can show it gone
    steps: list[Call | Edit] = field(default_factory=list)
    end: End = "ignored"
    rounds: int = 0
    returns: int = 0  # how often it came back
    seconds: float | None = None  # until it was resolved
    _checked: Hashes | None = None
    _hidden: bool = False

    def edited(self, edit: Edit) -> None:
        if self.end != "resolved":
            self.end = "unchecked"
            self.keep(edit)

    def keep(self, step: Call | Edit) -> None:
        if len(self.steps) < MAX_STEPS:
            self.steps.append(step)

    def answered(self, call: Call, present: bool) -> None:
        if self.end == "resolved" and not present:
            return
        self.keep(call)
        if not (present or KINDS.get(call.record.tool) in self.kinds):
            return
        changed = call.files != (self._checked or self.seen_in)
        self._checked = call.files
        if self.end == "resolved":
            self.end, self.seconds = "reappeared", None
            self.returns += 1
        elif present and self.end != "ignored":
            self.end = "reappeared" if self.returns else "persisted"
            self.rounds += changed
        elif not present and call.files != self.seen_in:
            self.end = "resolved" if call.findings.complete else "unknown"
            self.seconds = call.record.time - self.first.record.time if call.findings.complete else None
            # While a load error hides it, the rounds that follow are spent on that error.
            self.rounds += changed and not self._hidden
        self._hidden = self.end == "unknown"
        if present:
            self.seen_in = call.files
            self.kinds.add(call.findings.kind)


def find_loops(story: Story, events: Iterable[Event]) -> list[Loop]:
    loops: dict[tuple[str, int, str, str, str], Loop] = {}
    unresolved: dict[tuple[str, int, str, str, str], Loop] = {}
    for event in events:
        if isinstance(event, Edit):
            for key, loop in unresolved.items():
                if key[0] == event.session:
                    loop.edited(event)
        elif isinstance(event, Call):
            who, findings = (event.record.session, event.record.client), event.findings
            # What is said of a proposed edit is not about the files.
            reported = findings.about_source if findings.kind != "proposal" else []
            present = {(*who, found.code, *story.locate(found, event.files)): found for found in reported}
            for key in [*unresolved, *(key for key in present if key in loops and key not in unresolved)]:
                if key[:2] == who:
                    loops[key].answered(event, key in present)
                    unresolved[key] = loops[key]
                    if loops[key].end == "resolved":
                        del unresolved[key]
            for key, found in present.items():
                if key not in loops:
                    kinds: set[Kind | None] = {findings.kind}
                    if findings.kind != "cost":
                        kinds.add("lint" if found.is_finding else "check")
                    loops[key] = unresolved[key] = Loop(found, *key[3:], event, event.files, kinds)
    return list(loops.values())
