"""Tell one trial's result as lines of text."""

import gzip
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

import msgspec

from harness.analysis.story import Event, Story
from harness.reports.document import plural
from harness.reports.loops import every_loop, process_words
from harness.reports.timeline import Line, Tone, diff_line, timeline
from harness.runs.store import Result
from proxy.errors import inert

MAX_VIEWED = 20_000  # lines of one part of a page
_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad"}


def _line(status: str, text: str) -> Line:
    return _TONES.get(status, "warn"), inert(f"{status:12}{' '.join(text.split())}")


def detail_lines(result: Result) -> Iterator[Line]:
    project, process = result.project, result.process
    for check in project.checks:
        owner = f" [{check.owner}]" if check.owner else ""
        yield _line(
            check.status, ": ".join(filter(None, (check.id, check.requirement.rstrip("."), check.reason))) + owner
        )
    yield from (_line("unverified", f"only the game can confirm: {claim}") for claim in project.runtime_only)
    yield from (_line("gap", f"{gap.owner}, {gap.kind}: {gap.evidence}") for gap in project.gaps)
    lists: dict[str, Sequence[str]] = {
        "diagnostic": project.diagnostics[:10],
        "invented": project.invented_names,
        "unsafe edit": project.unsafe_edits,
        "not stored": result.left_out,
        "blocked": result.blocked_hosts,
        "flag": process.flags,
    }
    yield from (_line(label, item) for label, items in lists.items() for item in items)
    yield "dim", f"{'process':12}{process_words(process)}"
    facts = [f"{result.seconds:,.1f} s"] if result.seconds is not None else []
    facts += [plural(result.total_tokens, "token")] if result.total_tokens is not None else []
    facts += ["timed out"] * (result.stop == "timeout") + ["isolated" if result.setup.isolated else "not isolated"]
    yield "dim", f"{'trial':12}{', '.join(facts)}"


def checks_lines(result: Result) -> Iterator[Line]:
    """For a page, whose title already names the trial."""
    if not any(result.reason.startswith(f"{check.id}: ") for check in result.project.checks) and result.reason:
        yield _line(result.verdict, result.reason)
    yield from detail_lines(result)


def _change_lines(diff: str) -> Iterator[Line]:
    lines = diff.split("\n")[:-1]
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if line.startswith("--- ") and after.startswith("+++ "):
            yield "head", inert(line[6:] + " (deleted)" if after == "+++ /dev/null" else after[6:])
        elif not (before.startswith("--- ") and line.startswith("+++ ")):
            yield diff_line(line)


def result_lines(result: Result, in_full: bool) -> Iterator[Line]:
    yield _line(result.verdict, f"{result.scenario}/{result.condition}/{result.number} {result.reason}")
    if in_full:
        yield "", ""
        yield from detail_lines(result)


def pack(parts: Mapping[str, Iterable[Line]]) -> bytes:
    """Titled lists of lines, in the form that a page unpacks when they are asked for."""
    packed = {title: list(islice(lines, MAX_VIEWED + 1)) for title, lines in parts.items()}
    for lines in packed.values():
        lines[MAX_VIEWED:] = [("warn", "The rest is left out here.")] * (len(lines) > MAX_VIEWED)
    return gzip.compress(msgspec.json.encode({title: lines for title, lines in packed.items() if lines}), 6, mtime=0)


def trial_view(result: Result, story: Story, events: Sequence[Event], diff: str) -> bytes:
    """Made when a trial is graded, so that a report on a million calls needn't read them again."""
    parts = {
        "Checks": checks_lines(result),
        "Changes": _change_lines(diff),
        "Timeline": timeline(story, events),
        "Reaction loops": every_loop(story, events, result.project),
    }
    return pack(parts)
