"""Gather every sighting of a gap in a run or a log."""

import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness.analysis.faults import backend_owner, entry_of, gap_key, gaps_in_log, request_of
from harness.analysis.loops import Loop, find_loops
from harness.analysis.process import LoopSummary
from harness.analysis.story import Call, Edit, Event, Story
from harness.analysis.summary import grouped
from harness.backend import STAND_IN, choose_backend
from harness.gaps.showing import behind_a_rejection, graded
from harness.grading.grade import Gap
from harness.grading.tools import Tools
from harness.runs.results import load_trials
from harness.scenarios.files import File, Files, read_files
from proxy.log.records import Backend, Header
from proxy.messages import Json

# A diagnostic is worth an issue after this many failed attempts, if at least this share of its loops fail.
MIN_FAILURES, MIN_SHARE = 2, 0.25


@dataclass(frozen=True)
class Sighting:
    gap: Gap
    where: str  # the trial or the log
    versions: dict[str, str]
    entry: str
    files: Callable[[], Files | None]
    request: Json | None = None  # the backend's operation that shows it; None where grading does

    @property
    def raw_source(self) -> str | None:
        """Only raw Workshop is cut down and run again here: OverPy can run code."""
        file = None if self.entry.endswith(".opy") else (self.files() or {}).get(self.entry)
        return file.text if file else None


@dataclass(frozen=True)
class Evidence:
    sightings: list[Sighting]
    tools: Tools  # to show them again with
    trials: int | None  # None for a log


def _is_stuck(loop: Loop | LoopSummary) -> bool:
    return not loop.false_alarm and loop.end != "resolved" and loop.failures > 0


def _stubborn(loops: Iterable[tuple[str, Loop | LoopSummary]]) -> set[str]:
    """The codes that agents repeatedly fail to resolve."""
    seen, stuck, failures = Counter[str](), Counter[str](), Counter[str]()
    for code, loop in loops:
        seen[code] += not loop.false_alarm
        if _is_stuck(loop):
            stuck[code] += 1
            failures[code] += loop.failures
    return {code for code in stuck if failures[code] >= MIN_FAILURES and stuck[code] >= MIN_SHARE * seen[code]}


def _in_calls(story: Story, events: Sequence[Event], stubborn: Collection[str], where: str) -> Iterator[Sighting]:
    found = list(gaps_in_log(story, events))
    headers = {event.session: event for event in events if isinstance(event, Header)}
    for loop in find_loops(story, events) if stubborn else ():
        header, said = headers.get(loop.first.record.session), loop.diagnostic
        if said.code in stubborn and _is_stuck(loop) and header and (owner := backend_owner(header)):
            found.append((header, loop.first, Gap(owner, "unresolved", said.code, said.message)))
    for header, call, gap in found:
        versions = {header.backend.name: header.backend.version} if header.backend.version else {}
        # `compile` would write wherever the agent told it to, and `snapshot` counts another process's loads.
        request = {key: value for key, value in request_of(call).items() if key not in ("output", "force")}
        request |= {"snapshot": 1} if "snapshot" in request else {}
        yield Sighting(gap, where, versions, entry_of(header, call), partial(story.files, call.files), request)


def _tools(backend: Backend | None) -> Tools:
    # The path in a run or a log is untrusted, so a real Wright is taken from PATH.
    wright = STAND_IN if backend and backend.kind == "builtin" else choose_backend("wright")
    return Tools(None, wright if shutil.which(wright.command[0]) else None)


def _in_run(run: Path) -> Evidence:
    manifest, trials = load_trials(run)
    stubborn = _stubborn((loop.code, loop) for _, result in trials for loop in result.process.loops)
    sightings: list[Sighting] = []
    for paths, result in trials:
        where, final = f"{result.scenario}/{result.condition}/{result.number}", partial(read_files, paths.workspace)
        sightings += [Sighting(gap, where, result.engines, result.entry or "", final) for gap in result.project.gaps]
        if result.process.gaps or any(loop.code in stubborn and _is_stuck(loop) for loop in result.process.loops):
            sightings += _in_calls(story := Story(paths.log), list(story.events()), stubborn, where)
    return Evidence(sightings, _tools(manifest.setup.wright), len(trials))


def _in_log(log: Path) -> Evidence:
    events = list((story := Story(log)).events())
    stubborn = _stubborn((loop.diagnostic.code, loop) for loop in find_loops(story, events))
    sightings = list(_in_calls(story, events, stubborn, log.name))
    header = next((e for e in reversed(events) if isinstance(e, Header) and backend_owner(e)), None)
    tools = _tools(header.backend if header else None)
    last = next((event for event in reversed(events) if isinstance(event, Edit | Call)), None)
    if header and last:  # nothing has graded a person's own source
        hashes = last.after if isinstance(last, Edit) else last.files
        files, entry = story.files(hashes) or {}, header.entry or next(iter(hashes), "")
        if entry in files and not entry.endswith(".opy"):
            gaps = graded(tools, files[entry].text)
            sightings += [Sighting(gap, log.name, tools.versions, entry, lambda: files) for gap in gaps]
    return Evidence(sightings, tools, None)


def collect(target: Path) -> Evidence:
    evidence = _in_log(target) if target.is_file() else _in_run(target)
    for first, *_ in grouped(evidence.sightings, lambda sighting: gap_key(sighting.gap)).values():
        if first.gap.kind == "rejects-valid" and (source := first.raw_source):
            for gap, part in behind_a_rejection(evidence.tools, source):
                files: Callable[[], Files] = partial(dict, {first.entry: File(part.encode())})
                evidence.sightings.append(replace(first, gap=gap, files=files, request=None))
    return evidence
