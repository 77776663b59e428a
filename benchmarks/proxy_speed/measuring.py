"""Visit every target in every round, in shuffled order, so that a noisy moment falls on all of them alike."""

import contextlib
import math
import random
import signal
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .session import SMALL, Session
from .transports import Failure

SIZES = {"200 B": (SMALL, 400), "64 KB": (64 << 10, 100), "1 MB": (1 << 20, 20)}  # bytes, and most calls a round
LONG_SESSION = 100_000
_MAX_BURST = 20_000
_PATIENCE = 60.0  # seconds until a measurement has failed


@dataclass
class Target:
    template: str
    scratch: Path
    session: Session | None = None
    failure: str | None = None
    starts: list[float] = field(default_factory=list)
    rates: list[float] = field(default_factory=list)
    rounds: dict[str, list[list[float]]] = field(default_factory=lambda: defaultdict(list))
    peak_mb: float = 0.0

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        def expire(*_: object) -> None:
            raise Failure(f"no answer within {_PATIENCE:g} s")

        signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, _PATIENCE)
        try:
            yield
        except (Failure, OSError, ValueError, LookupError) as error:
            self.failure = f"{error}; its stderr ends {(self.scratch / 'stderr').read_bytes()[-300:]!r}"
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def restart(self) -> Session:
        self.stop()
        started = time.perf_counter()
        self.session = Session(self.template, self.scratch)
        self.session.open()
        self.starts.append((time.perf_counter() - started) * 1e3)
        return self.session

    def stop(self) -> None:
        if self.session:
            self.peak_mb = max(self.peak_mb, self.session.peak_mb())
            self.session.close()
            self.session = None


def measure(targets: list[Target], starts: int, rounds: int, seconds: float) -> None:
    """The first start and the first round only warm up caches and compilers."""
    order = random.Random(0)

    def shuffled() -> list[Target]:
        return [target for target in order.sample(targets, len(targets)) if not target.failure]

    for _ in range(1 + starts):
        for target in shuffled():
            with target.attempt():
                target.restart()
    for _ in range(1 + rounds):
        for size in (*SIZES, None):
            for target in shuffled():
                assert target.session
                with target.attempt():
                    if size:
                        target.rounds[size].append(target.session.latencies(*SIZES[size], seconds))
                    else:
                        target.rates.append(target.session.throughput(_MAX_BURST, seconds))
    for target in targets:
        target.stop()


class Ageing(NamedTuple):
    """A long session's figures as multiples of a young one's."""

    memory: float = math.nan
    latency: float = math.nan


def ageing(target: Target, seconds: float) -> Ageing:
    """The old session and a new one take turns, since the machine's own speed drifts over a long run."""
    young, old = Target(target.template, target.scratch), Target(target.template, target.scratch)
    with contextlib.ExitStack() as cleanup, target.attempt():
        cleanup.callback(young.stop)
        cleanup.callback(old.stop)
        fresh, aged = young.restart(), old.restart()
        aged.throughput(LONG_SESSION // 20)
        early = aged.peak_mb()
        aged.throughput(LONG_SESSION - LONG_SESSION // 20)
        turns = [[median(s.latencies(*SIZES["200 B"], seconds)) for s in (aged, fresh)] for _ in range(15)]
        return Ageing(aged.peak_mb() / early, median(late / new for late, new in turns))
    return Ageing()
