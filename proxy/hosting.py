"""Put a subject, a workspace and a log together, for `serve` and for the harness alike."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from proxy import VERSION
from proxy.log.records import FORMAT, FORMAT_VERSION, Header, blob_folder
from proxy.log.sources import Sources
from proxy.log.writer import CallLog, printable
from proxy.relay import OpenRelay, Relay
from proxy.subject import Subject
from proxy.upstreams import Site


@contextmanager
def hosted(
    subject: Subject, site: Site, log_path: Path, other_routes: Sequence[str] = (), quiet: bool = False
) -> Iterator[tuple[CallLog, OpenRelay]]:
    """Open the log, and give a front the means to start a relay for each client."""
    workspace, entry = site.cwd, site.entry
    if entry and not (path := Path(os.path.normpath(workspace / entry))).is_relative_to(workspace):
        workspace, entry = path.parent, path.name
    elif entry:
        entry = str(path.relative_to(workspace))
    entry = None if entry and (workspace / entry).is_dir() else entry
    condition = subject.condition
    header = Header(
        session=os.urandom(4).hex(),
        time=time.time(),
        format=FORMAT,
        version=FORMAT_VERSION,
        bench_proxy=VERSION,
        condition=printable(condition.name),
        tools=condition.tools,
        hide=condition.hide,
        backend=subject.backend,
        workspace=printable(str(workspace)),
        entry=entry and printable(entry),
        other_routes=tuple(map(printable, other_routes)),
    )
    sources = Sources(workspace, subject.watched, entry, (log_path, blob_folder(log_path)))
    log = CallLog(log_path, header, sources if subject.watched or entry else None, quiet, subject.secrets)
    try:
        yield log, lambda deliver: Relay(log, subject.gate(), partial(subject.open, site), deliver)
    finally:
        log.close()
    if log.broken.done():
        raise log.broken.result()
