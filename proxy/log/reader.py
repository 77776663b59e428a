"""Read a call log, as it stands or as it grows."""

import re
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

import msgspec

from proxy.errors import InputError, say
from proxy.log.records import FORMAT, FORMAT_VERSION, AnyRecord, Header, begins_a_log, blob_folder
from proxy.messages import member, require_utf8

_decode = msgspec.json.Decoder(AnyRecord).decode


def _lines(path: Path, follow: bool) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            line = b""
            while True:
                line += file.readline()
                if line.endswith(b"\n") or (line and not follow):
                    yield line
                    line = b""
                elif follow:
                    time.sleep(0.1)
                else:
                    return
    except OSError as error:
        raise InputError(f"Can't read the call log {path}: {error.strerror}.") from None


def _require_readable(path: Path, line: bytes) -> None:
    """A newer release's header may not fit ours, so look only at its version."""
    try:
        version = member(line, "version") if member(line, "format") == FORMAT else None
    except (ValueError, RecursionError):
        return
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{path} is a version {version} call log, and this release reads {FORMAT_VERSION}. Upgrade bench-proxy."
        )


def read_log(path: Path, follow: bool = False) -> Iterator[AnyRecord]:
    """A line cut short by a killed writer is skipped, with a word on stderr."""
    started = False
    for number, line in enumerate(_lines(path, follow), 1):
        if not (line := line.removeprefix(BOM_UTF8).strip()):
            continue
        try:
            require_utf8(line)
            record = _decode(line)
        except (ValueError, RecursionError) as error:
            record, cause = None, error
        if record is None or isinstance(record, Header):
            _require_readable(path, line)
        started = started or isinstance(record, Header)
        if not started and (record or not begins_a_log(line)):
            raise InputError(
                f"{path} is not a call log: line {number} is no header. Give a log from `serve`, or a trial."
            )
        if record is None:
            say(f"{path}, line {number}: skipped a record that is cut short or damaged ({cause}).")
        else:
            yield record
    if not started:
        say(f"{path} holds no record.")


def read_blob(log: Path, digest: str | None) -> bytes | None:
    """A snapshot's file, or None if it was not stored or has not come along with the log."""
    try:
        return (blob_folder(log) / digest).read_bytes() if digest and re.fullmatch("[0-9a-f]{64}", digest) else None
    except OSError:
        return None
