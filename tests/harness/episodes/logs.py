"""Write Copilot CLI logs briefly. Times are in seconds, and each function gives a list of events."""

import itertools
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from harness.analysis.goals import Classifier
from harness.episodes.events import EventLog
from harness.episodes.metrics import measure

CAPTURED = Path(__file__).with_name("captured-events.jsonl")  # of Copilot CLI 1.0.102, less the fields we don't read
OWN = "agentic-workflow-benchmark"
_ids = itertools.count()


def at(seconds):
    return datetime(2026, 3, 2, 9, tzinfo=UTC) + timedelta(seconds=seconds)


def event(time, type, agent=None, **data):
    stamp = at(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return [{"type": type, "timestamp": stamp, "data": data} | ({"agentId": agent} if agent else {})]


def load(time, name, content="", **more):
    return event(time, "skill.invoked", name=name, content=content, **more)


def usage(time, input=1000, output=50, **more):
    return event(
        time, "session.usage_record", usage={"model": "m", "inputTokens": input, "outputTokens": output} | more
    )


def step(time, tool="view", until=None, id=None, **arguments):
    id = id or f"call_{next(_ids)}"
    start = event(time, "tool.execution_start", toolCallId=id, toolName=tool, arguments=arguments)
    return start + ([] if until is None else event(until, "tool.execution_complete", toolCallId=id))


def shell(time, command, until=None):
    return step(time, "bash", until, command=command)


def write_log(folder, *events):
    folder.mkdir(parents=True, exist_ok=True)
    ordered = sorted(itertools.chain(*events), key=lambda event: event["timestamp"])
    (folder / "events.jsonl").write_text("".join(f"{json.dumps(event)}\n" for event in ordered))
    return folder / "events.jsonl"


def measure_file(path, skill="a", number=-1, own=OWN):
    """Without a skill, the session."""
    return measure(EventLog(path), "episode" if skill else "session", skill, number, own, Classifier())


def measured(folder, *events, **options):
    return measure_file(write_log(folder, *events), **options)
