"""Tell each reaction loop as lines of text, or as an object."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.analysis.loops import End, Loop, find_loops
from harness.analysis.process import Process, score_process
from harness.analysis.story import Call, Edit, Event, Story
from harness.grading.grade import Grade
from harness.reports.document import plural
from harness.reports.timeline import INDENT, Line, Tone, diagnostic_line, event_lines, short
from harness.runs.store import Result, TrialPaths, load
from proxy.log.records import Header
from proxy.messages import Json
from workshop.reader import read

_ENDS: dict[End, str] = {
    "resolved": "resolved",
    "persisted": "persisted: edited and checked again, but still there",
    "reappeared": "reappeared after it was resolved",
    "unchecked": "unchecked: edited, but never checked again",
    "ignored": "ignored: no edit followed",
    "unknown": "unknown: checked again, but no complete answer shows that it is gone",
}


def final_standing(story: Story, events: Sequence[Event], grade: Grade | None) -> str | None:
    """How the final source stands, by a trial's grade or else by the reader."""
    if check := next((check for check in grade.checks if check.kind == "valid"), None) if grade else None:
        words = {"passed": "valid", "failed": f"invalid: {check.reason}", "unverified": f"unverified: {check.reason}"}
        return f"the grader finds the final source {words[check.status]}"
    entry = next((event.entry for event in reversed(events) if isinstance(event, Header)), None)
    last = next((event for event in reversed(events) if isinstance(event, Edit)), None)
    if not (entry and last and (content := story.content(last.after.get(entry)))) or entry.endswith(".opy"):
        return None
    errors = read(content.decode("utf-8-sig", errors="replace")).errors
    return f"the reader finds the final source {f'invalid: {errors[0].message}' if errors else 'valid'}"


def loop_lines(story: Story, loop: Loop, standing: str | None = None) -> Iterator[Line]:
    """Its clock starts when the agent was first told."""
    first, started, now = loop.first, loop.first.answered_at, 0.0
    yield "head", short(f"{loop.diagnostic.code} in {loop.file or 'the project'}: {loop.text}", 150)
    yield "", f"{now:8.2f} s #{first.record.call} {short(first.record.tool, 100)}"
    yield diagnostic_line(loop.diagnostic)
    for step in loop.steps:
        if loop.skipped and step is loop.steps[-1]:
            yield "dim", f"{INDENT}({plural(loop.skipped, 'step')} left out)"
        now = max(now, (step.answered_at if isinstance(step, Call) else step.time) - started)
        yield from event_lines(story, step, now)
    took = "" if loop.seconds is None else f" in {plural(loop.rounds, 'round')} and {loop.seconds:.2f} s"
    tone: Tone = "good" if loop.end == "resolved" else "warn" if loop.end == "unknown" or loop.false_alarm else "bad"
    yield tone, f"        => {_ENDS[loop.end]}{took}"
    if standing and loop.end in ("unchecked", "unknown"):
        yield "dim", INDENT + short(standing, 300)
    if loop.false_alarm:
        yield "warn", f"{INDENT}false: the engine's known gap {loop.false_alarm} caused it, not the agent"


def every_loop(story: Story, events: Sequence[Event], grade: Grade | None) -> Iterator[Line]:
    loops = find_loops(story, events)
    standing = final_standing(story, events, grade) if loops else None
    for index, loop in enumerate(loops):
        if index:
            yield "", ""
        yield from loop_lines(story, loop, standing)


def process_words(process: Process) -> str:
    rounds = [] if process.correction_rounds is None else [plural(process.correction_rounds, "correction round")]
    validated = {True: ["final source validated"], False: ["final source not validated"], None: []}
    return ", ".join(
        [plural(process.calls, "call"), f"style {process.style}", *rounds, *validated[process.final_validated]]
    )


def _opened(log: Path) -> tuple[Story, list[Event], Grade | None]:
    story, trial = Story(log), TrialPaths(log.parent)
    is_graded = log.name == trial.log.name and trial.result.exists()
    return story, list(story.events()), load(trial.result, Result).project if is_graded else None


def lines_of_log(log: Path) -> Iterator[Line]:
    """What `calls --loops` prints."""
    story, events, grade = _opened(log)
    yield from every_loop(story, events, grade)
    process = score_process(story, events)
    yield "", "" if process.loops else "No call in this log showed a diagnostic."
    yield "head", f"{process_words(process)}."
    if process.flags:
        yield "warn", f"Flags: {', '.join(process.flags)}."


def objects_of_log(log: Path) -> Iterator[Json]:
    """What `calls --loops --json` prints."""
    story, events, grade = _opened(log)
    standing = final_standing(story, events, grade)
    for loop in find_loops(story, events):
        yield {
            "code": loop.diagnostic.code,
            "file": loop.file,
            "text": loop.text,
            "message": loop.diagnostic.message,
            "end": loop.end,
            "rounds": loop.rounds,
            "seconds": loop.seconds,
            "false_alarm": loop.false_alarm,
            "final_source": standing if loop.end in ("unchecked", "unknown") else None,
            "calls": [step.record.call for step in (loop.first, *loop.steps) if isinstance(step, Call)],
        }
