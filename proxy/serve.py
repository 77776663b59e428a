"""Run the proxy as a process of its own, until its client or a signal ends it."""

import asyncio
import os
import selectors
import signal
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from proxy.conditions import Condition
from proxy.errors import InputError, say
from proxy.fronts.stdio import StdioFront
from proxy.hosting import hosted
from proxy.log.writer import default_folder
from proxy.subject import Wright, prepare_subject
from proxy.upstreams import Site


class Front(Protocol):
    async def run(self) -> None: ...

    async def close(self) -> None: ...


def find_entry(workspace: Path) -> str | None:
    """Wright takes a folder too, but `compile` then drops a file in it that makes it ambiguous."""
    names = [name for name in ("main.opy", "src/main.opy") if (workspace / name).is_file()]
    if not names:
        files = [path for path in workspace.iterdir() if not path.name.startswith(".")]
        sources = [path for path in files if path.suffix.lower() in (".ws", ".workshop", ".opy")]
        stems = {path.stem for path in sources}
        sources += [path for path in files if path.suffix.lower() == ".ow" and path.stem not in stems]
        if len(sources) > 1:
            listed = ", ".join(sorted(path.name for path in sources)[:10])
            raise InputError(f"{workspace} holds several projects ({listed}). Choose one with --entry.")
        names = [path.name for path in sources]
    return names[0] if names else None


def serve(condition: Condition, wright: Wright, site: Site, log: Path | None, port: int | None) -> None:
    # Once glibc has freed a block this large, it reuses its heap for smaller ones. Otherwise every copy of a large
    # message is mapped and faulted in anew, which nearly doubles its cost.
    bytes(8 << 20)
    # Unlike epoll, poll also takes the plain files that a shell can redirect us to.
    loop = asyncio.SelectorEventLoop(selectors.PollSelector() if port is None else None)
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.run(_serve(condition, wright, site, log, port))


async def _serve(condition: Condition, wright: Wright, site: Site, log_path: Path | None, port: int | None) -> None:
    subject = await prepare_subject(condition, wright, site)
    routes = []
    if subject.is_wright and condition.tools:
        site = replace(site, entry=site.entry or find_entry(site.cwd))
        if not site.entry or not (site.cwd / site.entry).exists():
            say(f"There is no {site.entry or 'Workshop or OverPy file'} in {site.cwd} yet. Is --entry right?")
    if subject.is_wright and condition.hides_something:
        from proxy.routes import other_routes

        routes = list(other_routes(site.cwd, condition.name))
    if routes:
        say(f"The agent has other ways to Wright: {'; '.join(routes)}. `bench-proxy run` closes them.")
    if port is not None:
        from proxy.fronts.http import HttpFront, listen, url_of

        listener = listen(port)
    log_path = log_path or default_folder() / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.jsonl"
    with hosted(subject, site, log_path, routes) as (log, open_relay):
        front: Front = StdioFront(open_relay) if port is None else HttpFront(listener, log, open_relay)
        running = asyncio.create_task(front.run())
        faults: list[BaseException] = []

        def fail(_: object, context: Mapping[str, Any]) -> None:
            if not isinstance(error := context.get("exception"), OSError | None):  # which a connection can bring
                faults.append(error)
                running.cancel()

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        # A fault of ours in a callback must end the session: asyncio would carry on, and leave the client waiting.
        asyncio.get_running_loop().set_exception_handler(fail)
        log.broken.add_done_callback(lambda _: running.cancel())
        where = "" if port is None else f" at {url_of(listener)}"
        say(f"Serving {subject.backend}{where} under {condition.name!r}. The call log is {log_path}")
        try:
            await asyncio.wait([running])
        finally:
            signal.set_wakeup_fd(-1)  # asyncio closes it while still in use, and one more signal would print an error
            await front.close()
        if faults:
            raise faults[0]
        if not running.cancelled():
            running.result()
