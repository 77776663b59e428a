"""Send recorded calls to another backend, in a scratch copy of the files that each call saw."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from harness.analysis.answers import payload, text_of
from harness.analysis.story import Call, Story
from harness.analysis.summary import grouped
from harness.backend import BackendName, choose_backend
from harness.grading.tools import Tools, copy_of
from harness.probe import probing
from harness.releases import STORE, provide_opy
from harness.reports.document import plural
from harness.reports.timeline import Line, diff_line
from harness.runs.results import find_logs
from harness.runs.sites import site_for
from harness.runs.store import Stored
from harness.sandbox.box import make_view, why_no_sandbox
from harness.scenarios.files import Files, hunks, write_files
from proxy.conditions import Condition
from proxy.errors import InputError, inert
from proxy.log.records import Answer, Header
from proxy.messages import Message, member
from proxy.subject import Subject, prepare_subject

# A count of loads, and versions, differ whatever the answer means.
_VOLATILE = {"snapshot", "version", "athena_version", "catalogVersion"}
_REACHED_THE_BACKEND = ("ok", "tool_error", "timeout", "upstream_lost")
MAX_DIFF_LINES = 40


class Change(msgspec.Struct):
    log: str
    call: int
    tool: str
    diff: list[str]


class Replay(Stored, frozen=True, kw_only=True):
    backend: str
    replayed: int
    skipped: int  # calls whose files weren't stored, or that write outside the workspace
    changes: list[Change]


def _steady(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _steady(item) for key, item in value.items() if key not in _VOLATILE}
    return list(map(_steady, value)) if isinstance(value, list) else value


def _comparable(answer: Answer | Message, workspace: str) -> bytes:
    failed = bool(answer.error or member(answer.result, "isError"))
    value = payload(answer)
    text = (
        text_of(answer) if value is None else json.dumps(_steady(value), indent=1, sort_keys=True, ensure_ascii=False)
    )
    text = text.replace(f"{workspace}/", "").replace(workspace, ".").replace('"./', '"')
    return f"{'an error' if failed else 'a result'}:\n{text}\n".encode(errors="replace")


def _restore(copy: Path, before: Files, files: Files) -> None:
    for name in before.keys() - files.keys():
        (copy / name).unlink(missing_ok=True)
    write_files({name: file for name, file in files.items() if before.get(name) != file}, copy)


async def _session(
    story: Story, header: Header, calls: Sequence[Call], subject: Subject, tools: Tools
) -> list[Change | None]:
    """For each call that could be sent, what changed if anything did."""
    outcomes: list[Change | None] = []
    present = story.files(calls[0].files) or {}
    with copy_of(present) as copy:
        site = site_for(subject.condition, tools, copy, header.entry, ())
        async with probing(subject, site) as probe:
            for call in calls:
                old, new = (json.dumps(path)[1:-1].encode() for path in (header.workspace, str(copy)))
                moved = bytes(call.record.arguments).replace(old, new)
                output = member(moved, "output") if call.record.tool == "wright_compile" else None
                files = story.files(call.files)
                if files is None or not call.answer or not (copy / str(output)).resolve().is_relative_to(copy):
                    continue
                _restore(copy, present, present := files)
                answer = await probe.call(call.record.tool, msgspec.Raw(moved))
                before, after = _comparable(call.answer, header.workspace), _comparable(answer, str(copy))
                change = Change(str(story.log), call.record.call, call.record.tool, list(hunks(before, after, 2)))
                outcomes.append(change if before != after else None)
    return outcomes


async def replay(
    target: Path,
    condition: Condition,
    backend: BackendName,
    pinned: str | None,
    allow_read: Sequence[Path],
    sandbox: bool,
) -> Replay:
    wright = choose_backend(backend, pinned)
    view = make_view(allow_read, [target]) if sandbox and not why_no_sandbox() else None
    tools, logs = Tools(view, wright), find_logs(target)
    with copy_of({}) as copy:
        subject = await prepare_subject(condition, wright, site_for(condition, tools, copy, None, ()))
    outcomes: list[Change | None] = []
    total = 0
    for story in map(Story, logs):
        events = list(story.events())
        headers = {event.session: event for event in events if isinstance(event, Header)}
        calls = [event for event in events if isinstance(event, Call) and event.outcome in _REACHED_THE_BACKEND]
        total += len(calls)
        for (session, _), some in grouped(calls, lambda call: (call.record.session, call.record.client)).items():
            if not (header := headers.get(session)):
                continue
            if (
                subject.is_wright
                and header.backend.kind in ("command", "url")
                and not some[0].record.tool.startswith("wright_")
            ):
                raise InputError(f"{story.log} holds calls to {header.backend}. Give that server's command after `--`.")
            if subject.backend.kind == "wright" and (header.entry or "").endswith(".opy") and not tools.wright_env:
                tools = replace(tools, wright_env={STORE: str(provide_opy(wright.command)[0])})
            outcomes += await _session(story, header, some, subject, tools)
    changes = list(filter(None, outcomes))
    return Replay(backend=str(subject.backend), replayed=len(outcomes), skipped=total - len(outcomes), changes=changes)


def change_lines(outcome: Replay) -> Iterator[Line]:
    for change in outcome.changes:
        yield "head", inert(f"{change.log} #{change.call} {change.tool}")
        yield from map(diff_line, islice(change.diff, MAX_DIFF_LINES))
        yield "dim", f"and {len(change.diff) - MAX_DIFF_LINES} more lines\n" * (len(change.diff) > MAX_DIFF_LINES)
    skipped = f" {outcome.skipped} couldn't be sent: their files weren't stored, or they write outside the workspace."
    counts = f"{len(outcome.changes)} of {plural(outcome.replayed, 'answer')} changed"
    yield "", inert(f"{counts} with {outcome.backend}.{skipped * bool(outcome.skipped)}")
