"""Gather the gaps of a run or a log, and show them again on other sources."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness.analysis.loops import find_loops
from harness.analysis.story import Call, Edit, Story
from harness.analysis.summary import grouped
from harness.backend import STAND_IN, choose_backend
from harness.gaps.sightings import Sighting, gaps_in_answer, in_log
from harness.grading.authorities import ask_engine, ask_wright
from harness.grading.grade import Gap, GapKind, Owner
from harness.grading.tools import Tools, copy_of
from harness.grading.validity import judge_workshop
from harness.runs.results import find_logs, load_trials
from harness.scenarios.files import File, read_files
from proxy.log.records import Backend, Header
from workshop.reduction import reduce

ENTRY = "mode.ws"
MAX_HIDDEN = 12  # times that one source is searched for gaps behind the first


def key_of(gap: Gap) -> tuple[Owner, GapKind, str]:
    return gap.owner, gap.kind, gap.topic


def _graded(tools: Tools, source: str) -> list[Gap]:
    files = {ENTRY: File(source.encode())}
    others = filter(None, (ask_engine(tools, files, ENTRY, "workshop"), ask_wright(tools, files, ENTRY)))
    return judge_workshop(ENTRY, source, list(others)).gaps


def shown_by(sighting: Sighting, tools: Tools, source: str) -> Gap | None:
    """The sighting's gap, as another source shows it with the tools here."""
    gaps, request = (
        _graded(tools, source) if sighting.gap.owner == "workshop-rs" or not sighting.request else [],
        sighting.request,
    )
    # `compile` would write wherever the agent told it to.
    if request and tools.wright and not gaps and request["op"] != "compile":
        with copy_of({ENTRY: File(source.encode())}) as copy:
            answers, _ = tools.ask_backend(copy, ENTRY, [request])
        gaps = [
            gap
            for answer in answers
            for gap in gaps_in_answer(request, answer.get("result"), source, sighting.gap.owner)
        ]
        if sighting.gap.kind == "crash" and not answers:
            return sighting.gap
        if sighting.gap.kind == "unresolved" and json.dumps(sighting.gap.evidence) in json.dumps(answers):
            return sighting.gap
    return next((gap for gap in gaps if key_of(gap) == key_of(sighting.gap)), None)


def raw_source(sighting: Sighting) -> str | None:
    """Only raw Workshop is cut down and run again here: OverPy can run code."""
    file = None if sighting.entry.endswith(".opy") else (sighting.files() or {}).get(sighting.entry)
    return file.text if file else None


def _behind(first: Sighting, tools: Tools) -> Iterator[Sighting]:
    """The engine stops at its first error, so take each culprit out and ask again."""
    source, last = raw_source(first) or "", first
    for _ in range(MAX_HIDDEN):
        cut = source and reduce(source, partial(shown_by, last, tools))
        if not cut or not (gaps := _graded(tools, source := cut[1])):
            return
        last = replace(first, gap=gaps[0], files=partial(dict, {first.entry: File(source.encode())}), request=None)
        if key_of(last.gap) != key_of(first.gap):
            yield last


def collect(target: Path) -> tuple[list[Sighting], Tools, int]:
    """The sightings, the tools to show them with, and how many trials or logs there were."""
    trials = [] if target.is_file() else load_trials(target)[1]
    sightings, backend = [], next((r.setup.wright for _, r in trials if r.setup.wright), Backend("none"))
    for paths, result in trials:
        where, versions = str(paths.folder), result.engines
        sightings += [
            Sighting(g, where, versions, result.entry or "", partial(read_files, paths.workspace))
            for g in result.project.gaps
        ]
    logs, final = find_logs(target), None
    for story in map(Story, logs):
        events = list(story.events())
        where = str(story.log if target.is_file() else story.log.parent)
        sightings += in_log(story, events, find_loops(story, events), where)
        for header in (
            event for event in events if isinstance(event, Header) and event.backend.kind in ("wright", "builtin")
        ):
            backend = header.backend
            snapshots = [e.after if isinstance(e, Edit) else e.files for e in events if isinstance(e, Edit | Call)]
            final = (header.entry, partial(story.files, snapshots[-1])) if header.entry and snapshots else final
    # The path in a log is untrusted, so a real Wright is taken from PATH.
    wright = STAND_IN if backend.kind == "builtin" else choose_backend("wright")
    tools = Tools(None, wright if backend.kind != "none" and shutil.which(wright.command[0]) else None)
    if final and not trials:  # nothing has graded a person's own log
        blank = Sighting(Gap("wright", "crash", "", ""), str(target), tools.versions, *final)
        sightings += (
            [replace(blank, gap=gap) for gap in _graded(tools, source)] if (source := raw_source(blank)) else []
        )
    for first, *_ in grouped(sightings, lambda sighting: key_of(sighting.gap)).values():
        sightings += _behind(first, tools) if first.gap.kind == "rejects-valid" else ()
    return sightings, tools, len(logs)
