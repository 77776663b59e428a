"""A server process that exchanges lines with us."""

import asyncio
from collections.abc import Callable, Sequence

from proxy.pipes import Reader, Writer
from proxy.processes import Group, describe_exit, until
from proxy.upstreams import Site

EXIT_WAIT = 0.5  # seconds for a server to exit by itself once its input is closed
_POLL = 0.25


class Child:
    def __init__(
        self,
        command: Sequence[str],
        site: Site,
        on_lines: Callable[[list[bytes]], None],
        on_exit: Callable[[str], None],
    ) -> None:
        self._group = Group(site.confine(command), site.cwd, site.env, stderr=site.stderr)
        stdin, stdout = self._group.process.stdin, self._group.process.stdout
        assert stdin and stdout
        self._stdin, self._stdout, self._on_exit = stdin, stdout, on_exit
        self._loop = asyncio.get_running_loop()
        self._stopping: asyncio.Task[None] | None = None
        # A server that has closed its input may have answers left to read, so a failed write only starts the clock.
        self.writer = Writer(stdin.fileno(), lambda: self._loop.call_later(_POLL, self._ended))
        self.reader = Reader(stdout.fileno(), on_lines, self._ended)
        self._timer = self._loop.call_later(_POLL, self._poll)

    def _poll(self) -> None:
        # Its own children can keep the pipe open after it has died.
        self._timer = self._loop.call_later(_POLL, self._ended if self._group.has_exited() else self._poll)

    def _ended(self) -> None:
        self._stopping = self._stopping or self._loop.create_task(self._stop(EXIT_WAIT))

    def stop(self, grace: float = EXIT_WAIT) -> asyncio.Task[None]:
        """From now on it is not heard from."""
        self.reader.close()
        self._on_exit = lambda _: None
        self._stopping = self._stopping or self._loop.create_task(self._stop(grace))
        return self._stopping

    async def _stop(self, grace: float) -> None:
        self._timer.cancel()
        self.reader.close()
        self.writer.close()
        with self._stdout:
            self._stdin.close()
            exited = await until(self._group.has_exited, grace)
            status = await self._group.stop(grace)
        self._on_exit(describe_exit(status) if exited else "closed its pipe")
