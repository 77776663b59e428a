"""Decide which stretch of a log is measured."""

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from harness.episodes.events import EventLog, Skill, Subagent
from proxy.errors import CannotMeasure, choices
from proxy.files import read_inside

LOADS = ("skill.invoked", "skill.invoked_ref")  # the second repeats a load, without its text
DRIVER = "machina-driving"  # a shared skill that runs the state machine which another declares
CHAIN_GAP = timedelta(seconds=120)
MAX_SKILL_FILE = 1 << 20
DAWN, DUSK = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Load(NamedTuple):
    skill: str  # in lower case
    time: datetime
    in_subagent: bool
    content: str
    path: str


class Window(NamedTuple):
    """From `start`, up to but not including `end`. DAWN and DUSK stand for the ends of the log."""

    start: datetime
    end: datetime
    parts: Sequence[Load]  # the loads that divide it
    others: Sequence[str]  # the skills loaded anywhere in the log, but for the target and the benchmark
    number: int = 0
    of: int = 0
    next_load: datetime | None = None


def read_loads(log: EventLog) -> list[Load]:
    loads, texts, latest = [], dict[str, str](), dict[str, str]()
    running, starts, ends = set(), [], []
    for event in log.events(about=(b"skill.invoked", b"subagent.")):
        if event.type in LOADS and (name := ((skill := log.data(event, Skill)).name or "").strip().lower()):
            if skill.content:
                latest[name] = texts.setdefault(skill.content, skill.content)  # one copy, however often it is loaded
            loads.append(Load(name, event.timestamp, bool(event.agent_id), latest.get(name, ""), skill.path or ""))
        elif event.type in ("subagent.started", "subagent.completed", "subagent.failed"):
            subagent = log.data(event, Subagent)
            key = event.agent_id or subagent.agent_id or subagent.tool_call_id
            if event.type == "subagent.started" and key not in running:
                running.add(key)
                starts.append(event.timestamp)
            elif event.type != "subagent.started" and key in running:
                running.remove(key)
                ends.append(event.timestamp)
    starts.sort()
    ends.sort()
    return [
        load._replace(in_subagent=True) if bisect_right(starts, load.time) > bisect_right(ends, load.time) else load
        for load in sorted(loads, key=lambda load: load.time)
    ]


def _text(content: str, path: str) -> str:
    """The file has the front matter, which the event leaves out."""
    file = Path(os.path.realpath(path.replace("\0", "")))
    return f"{content}\n{(read_inside(file.parent, file.name, MAX_SKILL_FILE) or b'').decode(errors='replace')}".lower()


def _chain(first: Load, later: Sequence[Load], own: str) -> tuple[list[Load], datetime]:
    """The loads that are part of the episode which `first` starts, and its end."""
    texts = {(first.content, first.path): (target_text := _text(first.content, first.path))}
    is_driven = re.search(r"^machina:", target_text, re.M)
    merged: list[Load] = []
    for load in later:
        mention = re.compile(rf"(?<![\w-]){re.escape(load.skill)}(?![\w-])")
        is_soon = load.time - (merged[-1] if merged else first).time < CHAIN_GAP
        if load.skill in (own, first.skill) or not (
            load.in_subagent
            or (load.skill == DRIVER and is_driven)
            or (is_soon and any(map(mention.search, texts.values())))
        ):
            return merged, load.time
        merged.append(load)
        if (load.content, load.path) not in texts:
            texts[load.content, load.path] = _text(load.content, load.path)
    return merged, DUSK


def episode_window(loads: Sequence[Load], skill: str, number: int, own: str) -> Window:
    """`number` counts from 0, and -1 is the latest."""
    if skill == own:
        raise CannotMeasure(f"{skill!r} is the benchmark's own skill, which is left out. Give another --own-skill.")
    names = {load.skill for load in loads} - {own}
    if not (runs := [index for index, load in enumerate(loads) if load.skill == skill]):
        cure = choices(skill, names) if names else "No skill was."
        raise CannotMeasure(f"The skill {skill!r} was never invoked in this session. {cure} Or give --mode session.")
    if not -1 <= number < len(runs):
        raise CannotMeasure(f"--episode {number} is out of range: {skill!r} has episodes 0 to {len(runs) - 1}.")
    first, *later = loads[runs[number] :]
    merged, end = _chain(first, later, own)
    next_load = later[0].time if later else None
    return Window(first.time, end, merged, sorted(names - {skill}), number % len(runs), len(runs), next_load)


def session_window(loads: Sequence[Load], own: str) -> Window:
    end = max((load.time for load in loads if load.skill == own), default=DUSK)
    parts = loads[: bisect_left(loads, end, key=lambda load: load.time)]
    return Window(DAWN, end, parts, sorted({load.skill for load in loads} - {own}))
