"""Work out when the agent stood waiting for the person."""

from datetime import datetime, timedelta

from harness.episodes.windows import DAWN

# A shorter silence is the CLI's own, as it starts, takes a queued prompt or shuts down.
SHORTEST_IDLE = timedelta(seconds=1)


class Waits:
    """Told of events in the log's order. One that isn't the agent's work, such as a change of model, is not told."""

    def __init__(self, first_event: datetime = DAWN) -> None:
        self.last_work = first_event
        self.is_resting = False  # its last act was to end a turn or to ask
        self._sure: list[tuple[datetime, datetime]] = []
        self._silences: list[tuple[datetime, datetime]] = []

    def worked(self, time: datetime, then_rests: bool = False) -> None:
        if time >= self.last_work:
            self.last_work, self.is_resting = time, then_rests

    def answered(self, asked: datetime, time: datetime) -> None:
        self._sure.append((asked, time))
        self.worked(time)

    def came_back(self, time: datetime, is_sure: bool = False) -> None:
        """The person acted, so the silence before that was theirs."""
        if time - self.last_work >= SHORTEST_IDLE:
            (self._sure if is_sure else self._silences).append((self.last_work, time))
        self.worked(time, then_rests=is_sure)

    def ran_since(self, start: datetime) -> None:
        """A tool has finished, so it was at work through any silence since its start."""
        while self._silences and self._silences[-1][0] >= start:
            self._silences.pop()

    def within(self, start: datetime, end: datetime) -> timedelta:
        """Waits that overlap count once."""
        total = timedelta()
        for since, until in sorted(self._sure + self._silences):
            if (since := max(since, start)) < (until := min(until, end)):
                total, start = total + (until - since), until
        return total
