"""Any MCP server that speaks on its standard input and output."""

from collections.abc import Sequence

from proxy.errors import CannotMeasure
from proxy.messages import MAX_MESSAGE, Packet
from proxy.upstreams import Sink, Site
from proxy.upstreams.child import Child

TIMEOUT = 300.0  # seconds without an answer or progress; builds and test runs are honestly slow
MAX_BACKLOG = 4 * MAX_MESSAGE


class CommandServer:
    """It isn't restarted: a new process would lack the state that its client takes for granted."""

    answers_late = True

    def __init__(self, command: Sequence[str], site: Site, sink: Sink) -> None:
        self.timeout: float | None = site.timeout or TIMEOUT
        self._sink = sink
        try:
            self._child = Child(command, site, sink.from_upstream, lambda how: sink.lost(f"The server {how}."))
        except OSError as error:
            raise CannotMeasure(
                f"Can't start the server {command[0]!r}: {error.strerror}. Check its command."
            ) from None

    def send(self, packets: list[Packet]) -> None:
        self._child.writer.send(packets)
        if self._child.writer.backlog > MAX_BACKLOG:
            self._child.stop()
            self._sink.lost("The server stopped reading its input.")

    def hold(self, held: bool) -> None:
        self._child.reader.hold(held)

    async def close(self) -> None:
        await self._child.stop()
