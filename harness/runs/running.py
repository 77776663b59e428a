"""Cross scenarios, conditions and trials, and play those that are not yet done."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from harness.runs.folder import replacing, stored
from harness.runs.playing import Key
from harness.runs.store import Manifest, Result

MAX_OUTAGES = 3  # trials in a row that the provider may fail before the run stops

Player = Callable[[Key, Path], Awaitable[Result]]


def plan(manifest: Manifest, seed: int) -> list[Key]:
    """Each scenario's conditions run together in a shuffled order, so that a drifting provider favours none."""
    keys = []
    for number in range(1, manifest.trials + 1):
        order = random.Random(f"{seed}/{number}")
        for scenario in order.sample(sorted(manifest.scenarios), len(manifest.scenarios)):
            keys += [Key(scenario, arm.name, number) for arm in order.sample(manifest.arms, len(manifest.arms))]
    return keys


@dataclass
class Progress:
    left: list[Key]
    done: int = 0
    tokens: int = 0
    outages: int = 0
    last_outage: str = ""
    graded_by: set[tuple[str, str]] = field(default_factory=set)  # scenarios, and the hashes of their checks


def survey(run: Path, keys: list[Key]) -> Progress:
    progress = Progress([])
    for key in keys:
        result = stored(run, key)
        progress.tokens += result.tokens_spent if result else 0
        if result and result.verdict != "infra_error":
            progress.done += 1
            progress.graded_by.add((result.scenario, result.checks_hash))
        else:
            progress.left.append(key)
    return progress


async def play_all(
    run: Path,
    progress: Progress,
    player: Player,
    jobs: int,
    max_tokens: int | None,
    on_result: Callable[[Result], None],
) -> None:
    """Play until all are done or there is a reason to stop. What was not started stays in `progress.left`."""
    progress.left.reverse()

    async def worker() -> None:
        while progress.left and progress.outages < MAX_OUTAGES and (max_tokens is None or progress.tokens < max_tokens):
            key = progress.left.pop()
            with replacing(run, key) as folder:
                result = await player(key, folder)
            progress.done += 1
            progress.tokens += result.tokens_spent
            if result.verdict == "infra_error":
                progress.outages, progress.last_outage = progress.outages + 1, result.reason
            elif progress.outages < MAX_OUTAGES:
                progress.outages = 0
            on_result(result)

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(jobs):
                workers.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
