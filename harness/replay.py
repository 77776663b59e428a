"""Send recorded calls to another backend, in a scratch copy of the files that each call saw."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from harness.analysis.answers import parsed, payload, text_of
from harness.analysis.faults import backend_owner
from harness.analysis.story import Call, Story
from harness.analysis.summary import grouped
from harness.grading.tools import Tools, copy_of
from harness.probe import probing
from harness.releases import STORE, provide_opy
from harness.reports.document import plural
from harness.reports.timeline import Line, diff_line
from harness.runs.results import find_logs
from harness.runs.sites import site_for
from harness.runs.store import Stored
from harness.sandbox.box import make_view, require_sandbox, why_no_sandbox
from harness.scenarios.files import Files, hunks, write_files
from proxy.conditions import Condition
from proxy.errors import CannotMeasure, InputError, inert
from proxy.log.records import Answer, Header
from proxy.log.writer import printable
from proxy.messages import Message
from proxy.subject import Subject, Wright, prepare_subject

# At the top of a Wright answer, a count of loads and the versions differ whatever it means.
_VOLATILE = {"snapshot", "wright", "version", "athena_version", "catalogVersion"}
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
    not_stored: int  # calls left out for want of their files
    write_outside: int  # and those that would write outside the workspace
    changes: list[Change]


def _without(fields: Collection[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(fields, item) for key, item in value.items() if key not in fields}
    return [_without(fields, item) for item in value] if isinstance(value, list) else value


def _comparable(tool: str, answer: Answer | Message, workspace: str, ignored: Collection[str]) -> bytes:
    result, value = parsed(answer.result), payload(answer)
    result = result if isinstance(result, dict) else {}
    if tool.startswith("wright_") and isinstance(value, dict):
        value = {key: item for key, item in value.items() if key not in _VOLATILE}
    blocks = result["content"] if isinstance(result.get("content"), list) else []
    others = [block for block in blocks if not (isinstance(block, dict) and block.get("type") == "text")]
    lines = ["an error:" if answer.error or result.get("isError") else "a result:"]
    lines += [text_of(answer)] * (value is None)
    for part in (value, result.get("structuredContent"), *others):
        lines += (
            [] if part is None else [json.dumps(_without(ignored, part), indent=1, sort_keys=True, ensure_ascii=False)]
        )
    text = "\n".join(lines).replace(f"{workspace}/", "").replace(workspace, ".").replace('"./', '"')
    return f"{text}\n".encode(errors="replace")


def _snapshot_number(answer: Answer | Message) -> Any:
    return value.get("snapshot") if isinstance(value := payload(answer), dict) else None


@dataclass
class _Scratch:
    """The copy that one client's calls are sent in."""

    root: Path
    original: str
    restored: Files
    numbers: dict[str, Any] = field(default_factory=dict)  # the new backend's `snapshot` for each recorded one

    def holds(self, name: str) -> bool:
        return "\0" not in name and (self.root / name).resolve().is_relative_to(self.root)

    def restore(self, files: Files, written: str | None) -> None:
        """`written` is what the last call compiled, which the snapshot has too unless the agent removed it."""
        stale = {name for name, file in self.restored.items() if files.get(name) != file}
        stale |= {written} if written and written.endswith(".ow") else set()
        for name in filter(self.holds, stale):
            (self.root / name).unlink(missing_ok=True)
        write_files({n: f for n, f in files.items() if self.holds(n) and not (self.root / n).exists()}, self.root)
        self.restored = files

    def arguments(self, call: Call) -> Any:
        old, new = (json.dumps(path)[1:-1] for path in (self.original, str(self.root)))
        moved = json.loads(json.dumps(call.arguments).replace(old, new))
        if isinstance(moved, dict) and "snapshot" in moved:
            moved["snapshot"] = self.numbers.get(str(moved["snapshot"]), moved["snapshot"])
        return moved


@dataclass
class _Player:
    subject: Subject
    tools: Tools
    ignored: Collection[str]
    replayed: int = 0
    not_stored: int = 0
    write_outside: int = 0
    changes: list[Change] = field(default_factory=list)

    async def play(self, story: Story, header: Header, calls: Sequence[Call]) -> None:
        first, written = story.files(calls[0].snapshot) or {}, None
        with copy_of(first) as copy:
            scratch = _Scratch(copy, header.workspace, first)
            entry = header.entry if header.entry and scratch.holds(header.entry) else None
            async with probing(self.subject, site_for(self.subject.condition, self.tools, copy, entry, ())) as probe:
                for call in calls:
                    tool, arguments, files = call.record.tool, scratch.arguments(call), story.files(call.snapshot)
                    output = arguments.get("output") if tool == "wright_compile" and isinstance(arguments, dict) else ""
                    if files is None or not call.answer:
                        self.not_stored += 1
                    elif not scratch.holds(str(output)):
                        self.write_outside += 1
                    else:
                        scratch.restore(files, written)
                        answer = await probe.call(tool, msgspec.Raw(json.dumps(arguments)))
                        written = call.findings.wrote and call.findings.wrote.removeprefix(f"{header.workspace}/")
                        if (number := _snapshot_number(answer)) is not None:
                            scratch.numbers[str(_snapshot_number(call.answer))] = number
                        self._compare(story, scratch, call.answer, answer)

    def _compare(self, story: Story, scratch: _Scratch, old: Answer, new: Message) -> None:
        self.replayed += 1
        if (old.result, old.error) == (new.result, new.error):
            return
        before = _comparable(old.tool, old, scratch.original, self.ignored)
        after = _comparable(old.tool, new, str(scratch.root), self.ignored)
        if before != after:
            self.changes.append(Change(printable(str(story.log)), old.call, old.tool, list(hunks(before, after, 2))))


def _clients(target: Path) -> Iterator[tuple[Story, Header, list[Call]]]:
    for story in map(Story, find_logs(target)):
        events = list(story.events())
        headers = {event.session: event for event in events if isinstance(event, Header)}
        calls = [event for event in events if isinstance(event, Call) and event.outcome in _REACHED_THE_BACKEND]
        for (session, _), some in grouped(calls, lambda call: (call.record.session, call.record.client)).items():
            yield from [(story, headers[session], some)] if session in headers else []


async def replay(
    target: Path,
    condition: Condition,
    wright: Wright,
    ignored: Collection[str],
    allow_read: Sequence[Path],
    sandbox: bool,
) -> Replay:
    player = None
    tools = Tools(make_view(allow_read, [target]) if sandbox and not why_no_sandbox() else None, wright)
    for story, header, calls in _clients(target):
        if not (condition.server or backend_owner(header)):
            raise InputError(f"{story.log} holds calls to {header.backend}. Give that server's command after `--`.")
        is_overpy = any(name.endswith(".opy") for name in calls[-1].files)
        # On raw Workshop, Wright only reads and compiles. OverPy can run code, and another server can do anything.
        if sandbox and (condition.server or is_overpy):
            require_sandbox()
        if not player:
            with copy_of({}) as copy:
                subject = await prepare_subject(condition, wright, site_for(condition, tools, copy, None, ()))
            player = _Player(subject, tools, ignored)
        if player.subject.backend.kind == "wright" and is_overpy and not player.tools.wright_env:
            player.tools = replace(tools, wright_env={STORE: str(provide_opy(wright.command)[0])})
        await player.play(story, header, calls)
    if not player:
        raise CannotMeasure(f"{target} has no call that reached a backend, so there is nothing to replay.")
    counts = {name: getattr(player, name) for name in ("replayed", "not_stored", "write_outside", "changes")}
    return Replay(backend=str(player.subject.backend), **counts)


def change_lines(outcome: Replay) -> Iterator[Line]:
    for change in outcome.changes:
        yield "head", inert(f"{change.log} #{change.call} {change.tool}")
        yield from map(diff_line, islice(change.diff, MAX_DIFF_LINES))
        yield "dim", f"and {len(change.diff) - MAX_DIFF_LINES} more lines\n" * (len(change.diff) > MAX_DIFF_LINES)
    left_out = {
        "their files weren't stored": outcome.not_stored,
        "they write outside the workspace": outcome.write_outside,
    }
    yield from (("warn", f"Left out {plural(count, 'call')}: {why}.") for why, count in left_out.items() if count)
    counts = f"{len(outcome.changes):,} of {plural(outcome.replayed, 'answer')} changed"
    yield "head", inert(f"{counts} with {outcome.backend}.")
