"""Start processes that cannot outlive us."""

import asyncio
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

Stream = IO[bytes] | int | None
MAX_OUTPUT = 64 << 20

# It leads the group and waits for our end of its pipe to close, which even SIGKILL does. It is told the process's id,
# since that may start a group of its own.
_WATCHDOG = "trap '' TERM INT HUP; read own; read _; kill -TERM ${own:+-$own} 0; sleep 0.5; kill -KILL ${own:+-$own} 0"


async def until(done: Callable[[], object], seconds: float) -> bool:
    deadline, pause = time.monotonic() + seconds, 0.0005
    while not done() and time.monotonic() < deadline:
        await asyncio.sleep(pause := min(pause * 1.5, 0.02))
    return bool(done())


class Group:
    """A process and all that it starts. Launchers such as `npx` sit between us and the real server."""

    def __init__(
        self,
        command: Sequence[str],
        cwd: Path,
        env: Mapping[str, str] | None = None,
        stdin: Stream = subprocess.PIPE,
        stdout: Stream = subprocess.PIPE,
        stderr: Stream = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        quiet = subprocess.DEVNULL
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG], 0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", process_group=0
        )
        try:
            self.process = subprocess.Popen(
                command,
                0,
                cwd=cwd,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                process_group=self._watchdog.pid,
            )
        except BaseException:
            with self._watchdog:
                self._watchdog.kill()
            raise
        assert self._watchdog.stdin
        with suppress(BrokenPipeError):
            self._watchdog.stdin.write(b"%d\n" % self.process.pid)

    def has_exited(self) -> bool:
        return self.process.poll() is not None

    async def wait(self) -> int:
        """In a thread of its own: a pool would run out, and polling would add to the time that is measured."""
        exited: Future[int] = Future()
        exited.set_running_or_notify_cancel()
        threading.Thread(target=lambda: exited.set_result(self.process.wait()), daemon=True).start()
        return await asyncio.wrap_future(exited)

    async def stop(self, grace: float = 0.5) -> int:
        """End the whole group, politely first, and give the process's status."""
        try:
            if grace and not self.has_exited():
                self._signal(signal.SIGTERM)
                await until(self.has_exited, grace)
        finally:
            status = self.kill()
        return status

    def kill(self) -> int:
        with self._watchdog:
            self._signal(signal.SIGKILL)
        self.process.kill()  # it may have joined another group
        return self.process.wait()

    def _signal(self, number: int) -> None:
        # Until a process is reaped, no other group can have its id.
        for leader in (self.process, self._watchdog):
            if leader.returncode is None:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(leader.pid, number)


def describe_exit(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"


class Output(NamedTuple):
    status: int | None  # None if its time ran out
    stdout: bytes
    stderr: bytes

    @property
    def ending(self) -> str:
        return "ran out of time" if self.status is None else describe_exit(self.status)


def run_to_end(
    command: Sequence[str], cwd: Path, env: Mapping[str, str] | None, stdin: bytes, seconds: float
) -> Output:
    # Files, not pipes, which a process left behind would hold open.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        given.write(stdin)
        given.seek(0)
        group, late = Group(command, cwd, env, given, out, errors), threading.Event()

        def cut_short() -> None:
            late.set()
            group.process.kill()

        timer = threading.Timer(seconds, cut_short)
        timer.start()
        try:
            status = group.process.wait()
        finally:
            timer.cancel()
            group.kill()
        out.seek(0)
        errors.seek(0)
        return Output(None if late.is_set() else status, out.read(MAX_OUTPUT), errors.read(MAX_OUTPUT))
