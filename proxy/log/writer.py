"""Append records to a call log, and store the snapshots beside it."""

import asyncio
import itertools
import os
import stat
import time
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Raw

from proxy.errors import CannotMeasure, InputError, say
from proxy.files import write_whole
from proxy.log.masking import Masker
from proxy.log.records import Answer, End, Header, Note, Record, Snapshot, begins_a_log, blob_folder
from proxy.log.sources import MAX_FILES, MAX_FOLDERS, Sources

POLL = 0.5  # seconds between looks at the sources, so that edits show without any call
MAX_SAID = 20  # notes repeated on stderr; a noisy server mustn't fill a pipe that nobody reads
_encode_into = msgspec.json.Encoder().encode_into


def default_folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("bench-proxy") / "logs"


def printable(text: str) -> str:
    """File names and command lines need not be UTF-8, but the log is."""
    return text.encode(errors="backslashreplace").decode()


class CallLog:
    """Records wait in a buffer until `flush`, which the relay calls before anything that they describe leaves."""

    def __init__(
        self, path: Path, header: Header, sources: Sources | None, quiet: bool = False, secrets: Collection[str] = ()
    ) -> None:
        self._masker = Masker(secrets) if secrets else None
        self.path, self.session = path, header.session
        self.calls, self.clients = itertools.count(1), itertools.count(1)
        self.broken: asyncio.Future[CannotMeasure] = asyncio.get_running_loop().create_future()
        self._sources, self._said = sources, MAX_SAID * quiet
        self._buffer = bytearray()
        self._snapshots = 0
        self._files: dict[str, str | None] | None = None
        self._stored: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        try:
            self._fd = self._open()
        except OSError as error:
            raise self._failure(error) from None
        self.add(header)
        if self.flush() and sources:
            self._poll()
        if self.broken.done():
            os.close(self._fd)
            raise self.broken.result()

    def _open(self) -> int:
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        fd = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        facts = os.fstat(fd)
        if stat.S_ISREG(facts.st_mode):
            if not begins_a_log(os.pread(fd, 100, 0)):
                os.close(fd)
                raise InputError(f"{self.path} exists and is not a call log. Give --log another path.")
            os.fchmod(fd, 0o600)
            if facts.st_size and os.pread(fd, 1, facts.st_size - 1) != b"\n":
                self._buffer += b"\n"  # the last writer was killed in mid-line
        return fd

    def _failure(self, error: OSError) -> CannotMeasure:
        return CannotMeasure(
            f"Can't write the call log {self.path}: {error.strerror}. An unlogged call would be a wrong measurement, "
            "so nothing more is served. Free some space, or give --log another path."
        )

    def _fail(self, error: OSError) -> None:
        if not self.broken.done():
            self.broken.set_result(self._failure(error))

    def add(self, record: Record) -> None:
        _encode_into(record, self._buffer, -1)
        self._buffer += b"\n"

    def add_answer(self, answer: Answer) -> None:
        if masker := self._masker:
            answer.result, answer.error = (p and Raw(masker.json(bytes(p))) for p in (answer.result, answer.error))
        self.add(answer)

    def note(self, message: str, excerpt: str = "", client: int | None = None, backend_lost: bool = False) -> None:
        excerpt = self._masker.text(excerpt) if self._masker else excerpt
        self.add(Note(self.session, time.time(), client, printable(message), excerpt, backend_lost))
        self._said += 1
        if self._said <= MAX_SAID:
            more = " (any further problems are only in the log)" * (self._said == MAX_SAID)
            say(f"{message}{f': {excerpt[:200]}' if excerpt else ''}{more}")

    def flush(self) -> bool:
        """Whether everything so far is in the file."""
        try:
            while self._buffer and not self.broken.done():
                del self._buffer[: os.write(self._fd, self._buffer)]
        except OSError as error:
            self._fail(error)
        return not self.broken.done()

    def snapshot(self) -> int | None:
        """The number of the snapshot that holds the sources as they are now."""
        if self._sources is None:
            return None
        was_complete = self._sources.complete
        try:
            files = self._sources.scan(self._store)
        except OSError as error:
            self._fail(error)
            return None
        if was_complete and not self._sources.complete:
            limits = f"{MAX_FILES:,} source files or {MAX_FOLDERS:,} folders"
            self.note(f"The workspace has over {limits}, so snapshots miss the deepest. Give a narrower --workspace")
        if files != self._files:
            self._files = files
            self._snapshots += 1
            self.add(Snapshot(self.session, time.time(), self._snapshots, {printable(n): h for n, h in files.items()}))
        return self._snapshots

    def _store(self, content: bytes) -> str:
        digest = sha256(content).hexdigest()
        if digest not in self._stored:
            folder = blob_folder(self.path)
            folder.mkdir(0o700, exist_ok=True)
            write_whole(folder / digest, content, 0o600)
            self._stored.add(digest)
        return digest

    def _poll(self) -> None:
        self.snapshot()
        self.flush()
        self._timer = asyncio.get_running_loop().call_later(POLL, self._poll)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        self.snapshot()
        self.add(End(self.session, time.time()))
        self.flush()
        os.close(self._fd)
