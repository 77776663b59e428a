"""Run an agent's process to its end or its time limit, and leave none of its descendants."""

import asyncio
import os
import socket
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import IO

from harness.sandbox.box import PYTHON, View, bwrap
from harness.sandbox.egress import Address, Egress
from proxy.errors import CannotMeasure
from proxy.fronts.http import listen, url_of
from proxy.processes import Group, until

_LAUNCH = [PYTHON, "-I", "-S", "-c", Path(__file__).with_name("launcher.py").read_text()]
_FIRST_PORT = 61_000  # above those that the kernel hands out by itself


@dataclass(frozen=True)
class Job:
    workspace: Path
    home: Path
    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]
    seconds: float
    # The command and its environment, which depend on the proxy's URL.
    command: Callable[[str], tuple[Sequence[str], Mapping[str, str]]]
    serve: Callable[[socket.socket], None]  # starts the proxy on a listening socket


async def _status(group: Group, seconds: float) -> int | None:
    with suppress(TimeoutError):
        return await asyncio.wait_for(group.wait(), seconds)
    return None


async def run_unconfined(job: Job) -> int | None:
    """The exit status, or None if the time ran out."""
    listener = listen(0)
    command, env = job.command(url_of(listener))
    job.serve(listener)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        if sys.platform == "linux":
            command = [*_LAUNCH, "supervise", str(theirs.fileno()), *command]
        group = Group(command, job.workspace, env, job.stdin, job.stdout, job.stderr, [theirs.fileno()])
        try:
            return await _status(group, job.seconds)
        finally:
            ours.close()
            await until(group.has_exited, 5 if sys.platform == "linux" else 0)
            group.kill()


async def _receive(channel: socket.socket, job: Job) -> socket.socket:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(channel, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(channel)
    if not (fds := socket.recv_fds(channel, 1, 1)[1]):
        said = Path(job.stderr.name).read_text(errors="replace").strip()[-500:]
        raise CannotMeasure(f"The sandbox didn't start: {said}. Run `bench-proxy doctor`, or give --no-sandbox.")
    os.set_inheritable(fds[0], False)
    return socket.socket(fileno=fds[0])


async def run_confined(job: Job, view: View, hosts: Sequence[Address]) -> tuple[int | None, list[str]]:
    """The exit status, or None if the time ran out, and the hosts that were refused."""
    egress = Egress(hosts)
    mcp, proxy = islice((port for port in count(_FIRST_PORT) if port not in egress.local_ports), 2)
    command, env = job.command(f"http://127.0.0.1:{mcp}/mcp")
    way_out = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), f"http://127.0.0.1:{proxy}") | {
        "NO_PROXY": "127.0.0.1,localhost"
    }
    env = {**env, **way_out, **{name.lower(): value for name, value in way_out.items()}, "NODE_USE_ENV_PROXY": "1"}
    ports = [mcp, proxy, *egress.local_ports]
    with ExitStack() as cleanup:
        ours, theirs = map(cleanup.enter_context, socket.socketpair())
        # In a file, since the agent can read its sandbox's command line, and that would name what is hidden.
        arguments = cleanup.enter_context(tempfile.TemporaryFile())
        arguments.write(b"".join(os.fsencode(word) + b"\0" for word in view.arguments(job.workspace, job.home)))
        arguments.seek(0)
        inside = [*_LAUNCH, "listen", str(theirs.fileno()), ",".join(map(str, ports)), *command]
        outside = [bwrap(), "--args", str(arguments.fileno()), "--", *inside]
        group = Group(
            outside, job.workspace, env, job.stdin, job.stdout, job.stderr, [theirs.fileno(), arguments.fileno()]
        )
        cleanup.callback(group.kill)
        cleanup.callback(egress.close)
        theirs.close()
        for_mcp, for_proxy, *local = [await _receive(ours, job) for _ in ports]
        job.serve(for_mcp)
        await egress.serve(for_proxy, local)
        return await _status(group, job.seconds), sorted(egress.blocked)
