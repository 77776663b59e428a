"""Turn a log's records into what happened: whole calls, and the edits between them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from harness.analysis.answers import Diagnostic, Findings, parsed, read_answer
from harness.scenarios.files import File, Files
from proxy.log import records
from proxy.log.reader import read_blob, read_log
from proxy.log.records import Header, Note, Outcome, Peer, Tools
from workshop.engines import known_gap

Hashes = Mapping[str, str | None]


@dataclass(frozen=True)
class Edit:
    session: str
    time: float
    before: Hashes
    after: Hashes
    workspace: str

    @property
    def names(self) -> list[str]:
        return sorted(n for n in {*self.before, *self.after} if self.before.get(n, "") != self.after.get(n, ""))


@dataclass
class Call:
    record: records.Call
    workspace: str
    files: Hashes
    snapshot: Hashes  # `files`, with what `compile` wrote
    answer: records.Answer | None = None
    settled: bool = False

    @property
    def outcome(self) -> Outcome:
        return self.answer.outcome if self.answer else "unanswered"

    @property
    def answered_at(self) -> float:
        return (self.answer or self.record).time

    @cached_property
    def arguments(self) -> Any:
        return parsed(self.record.arguments)

    @cached_property
    def findings(self) -> Findings:
        return read_answer(self.record.tool, self.record.arguments, self.answer)


Event = Header | Peer | Tools | Note | Edit | Call


@dataclass
class _Project:
    """It outlasts a session: clients restart their servers, and the work goes on."""

    workspace: str
    entry: str | None = None
    snapshot: Hashes | None = None
    outputs: set[str] = field(default_factory=set)  # what `compile` wrote, which is no edit of the agent's

    def sources(self, snapshot: Hashes) -> Hashes:
        if not self.outputs:
            return snapshot
        return {name: h for name, h in snapshot.items() if Path(name).name not in self.outputs or name == self.entry}


@dataclass
class _Session:
    project: _Project
    snapshot: Hashes = field(default_factory=dict)
    files: Hashes = field(default_factory=dict)
    open: dict[int, Call] = field(default_factory=dict)

    def call(self, record: records.Call) -> Call:
        return Call(record, self.project.workspace, self.files, self.snapshot)

    def edits(self, record: records.Snapshot) -> list[Edit]:
        project, last = self.project, self.project.snapshot
        if last is not None and any(call.record.tool == "wright_compile" for call in self.open.values()):
            project.outputs |= {Path(name).name for name in record.files if name not in last and name.endswith(".ow")}
        self.snapshot = project.snapshot = record.files
        self.files = project.sources(record.files)
        if last is None or (before := project.sources(last)) == self.files:
            return []
        return [Edit(record.session, record.time, before, self.files, project.workspace)]


class Story:
    def __init__(self, log: Path) -> None:
        self.log = log
        self.content = lru_cache(64)(partial(read_blob, log))
        self._lines = lru_cache(16)(self._split)

    def events(self, follow: bool = False) -> Iterator[Event]:
        """In order of arrival or, when following, each call as soon as it is answered."""
        return _tell(read_log(self.log, follow), follow)

    def files(self, hashes: Hashes) -> Files | None:
        """A snapshot, unless part of it is missing. A log is untrusted, so a name that leads out counts as missing."""
        contents = {name: self.content(digest) for name, digest in hashes.items()}
        if any(content is None or not _stays_inside(name) for name, content in contents.items()):
            return None
        return {name: File(content or b"") for name, content in contents.items()}

    def false_alarm(self, diagnostic: Diagnostic, files: Hashes) -> str | None:
        """The known engine gap that caused a diagnostic, if one did."""
        if not known_gap(diagnostic.message):
            return None
        source = self.content(files.get(self.locate(diagnostic, files)[0]))
        gap = known_gap(diagnostic.message, source.decode(errors="replace") if source else None)
        return gap.id if gap else None

    def _split(self, digest: str | None) -> list[str]:
        return (self.content(digest) or b"").decode("utf-8-sig", errors="replace").split("\n")

    def locate(self, diagnostic: Diagnostic, files: Hashes) -> tuple[str, str]:
        """A diagnostic's file and the text at its position, which together outlast a shift of lines."""
        path = f"/{diagnostic.path}"
        # Paths come absolute, or relative to the project or to the working folder.
        fits = [name for name in files if path.endswith(f"/{name}")] or [n for n in files if f"/{n}".endswith(path)]
        name = max(fits, key=len, default=next(iter(files)) if len(files) == 1 and not diagnostic.path else "")
        lines = self._lines(files.get(name))
        if not (name and diagnostic.start and 0 < diagnostic.start[0] <= len(lines)):
            return name or diagnostic.path, diagnostic.message
        (line, column), end = diagnostic.start, diagnostic.end
        text = lines[line - 1]
        # `lint` gives a finding no end, so `findings` mustn't use one either.
        stop = end[1] - 1 if end and end[0] == line and not diagnostic.is_finding else None
        return name, " ".join((text[column - 1 : stop].strip() or text).split())[:200]


def _stays_inside(name: str) -> bool:
    return "\0" not in name and not {"", ".", ".."}.intersection(name.split("/"))


def _tell(lines: Iterable[records.AnyRecord], follow: bool) -> Iterator[Event]:
    projects: dict[str, _Project] = {}
    sessions: dict[str, _Session] = {}
    queue: deque[Event] = deque()
    for record in lines:
        if isinstance(record, Header):
            project = projects.setdefault(record.workspace, _Project(record.workspace))
            project.entry, sessions[record.session] = record.entry, _Session(project)
        session = sessions.get(record.session) or sessions.setdefault(record.session, _Session(_Project("")))
        match record:
            case records.Answer():
                call = session.open.pop(record.call, None) or session.call(record)
                queue += [call] if follow or call.record is record else []
                call.answer, call.settled = record, True
                if record.tool == "wright_compile" and (output := call.findings.wrote):
                    session.project.outputs.add(Path(output).name)
                    session.files = session.project.sources(session.snapshot)
            case records.Call():
                call = session.open[record.call] = session.call(record)
                queue += [] if follow else [call]
            case records.Snapshot():
                queue += session.edits(record)
            case records.End():
                for call in sessions.pop(record.session).open.values():
                    call.settled = True
                    queue += [call] if follow else []
            case _:
                queue.append(record)
        while queue and (not isinstance(head := queue[0], Call) or head.settled):
            yield queue.popleft()
    yield from queue
