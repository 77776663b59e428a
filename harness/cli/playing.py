"""Take a run from its preflight to its last trial, and keep the person informed."""

import asyncio
import signal
import sys
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from pathlib import Path

import msgspec

from harness.analysis.summary import summarise
from harness.reports.document import plural
from harness.reports.terminal import print_terminal
from harness.reports.wording import sections
from harness.runs.folder import manifest_of, merged, opened
from harness.runs.playing import play
from harness.runs.rescoring import rescore
from harness.runs.results import load_run
from harness.runs.rig import Request, make_rig
from harness.runs.running import MAX_OUTAGES, Player, plan, play_all, survey
from harness.runs.store import Manifest, Result
from proxy.errors import CannotMeasure, InputError, say

JOBS = 2


@dataclass(frozen=True)
class Limits:
    trials: int
    jobs: int | None = None
    max_tokens: int | None = None
    seed: int = 0
    cluster: str | None = None
    dry_run: bool = False


@contextmanager
def _display(done: int, total: int) -> Iterator[Callable[[Result], None]]:
    """A bar on a terminal, and in a file a line for each tenth of the way."""
    verdicts = Counter[str]()

    def count(result: Result) -> tuple[int, str]:
        verdicts[result.verdict] += 1
        return done + verdicts.total(), ", ".join(f"{n} {verdict}" for verdict, n in sorted(verdicts.items()))

    def line(result: Result) -> None:
        now, tally = count(result)
        if (tenths := now * 10 // total) > (now - 1) * 10 // total:
            print(f"[{'#' * tenths:.<10}] {now}/{total} trials: {tally}", file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        yield line
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), "{task.description}"
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task("", total=total, completed=done)

        def advance(result: Result) -> None:
            now, tally = count(result)
            bar.update(task, completed=now, description=tally)

        yield advance


@asynccontextmanager
async def _players(request: Request, limits: Limits) -> AsyncIterator[tuple[Manifest, Callable[[Path], Player], int]]:
    """The run as its preflight finds it, a player for a given scratch folder, and how many trials to play at once."""
    if limits.cluster:
        from harness.runs.cluster import on_cluster

        async with on_cluster(limits.cluster, request, limits.trials) as (manifest, player, threads):
            yield manifest, lambda _: player, limits.jobs or threads
    else:
        rig = await make_rig(request)
        yield (
            manifest_of(rig, limits.trials),
            lambda scratch: lambda key, folder: play(rig, key, folder, scratch),
            limits.jobs or JOBS,
        )


async def _play_run(request: Request, limits: Limits, out: Path | None) -> Path | None:
    if limits.max_tokens and not (request.profile and request.profile.transcript.usage):
        raise InputError(
            f"--max-tokens can't be kept, since the agent {request.agent!r} reports no tokens. Leave it out."
        )
    async with _players(request, limits) as (manifest, player_in, jobs):
        for reason in set(manifest.unsupported.values()):
            say(f"Leaving out {plural(list(manifest.unsupported.values()).count(reason), 'scenario')}: {reason}.")
        if not manifest.scenarios and any("OverPy" in reason for reason in manifest.unsupported.values()):
            raise CannotMeasure("No scenario is left to run.")
        identity = msgspec.json.encode([manifest.setup, manifest.arms, manifest.scenarios])
        run = out or Path("logs", f"{request.agent}-{sha256(identity).hexdigest()[:8]}")
        merged(run, manifest)
        keys = plan(manifest, limits.seed)
        progress, limit = survey(run, keys), request.timeout or 0
        shape = " × ".join(
            map(
                plural, (len(manifest.scenarios), len(manifest.arms), limits.trials), ("scenario", "condition", "trial")
            )
        )
        longest = timedelta(seconds=round(-(-len(progress.left) // jobs) * limit))
        done = f", {progress.done} of them done" * bool(progress.done)
        print(f"{plural(len(keys), 'trial')} ({shape}){done}, in {run}.")
        print(f"Each may take {limit:g} s, so with {jobs} at once they take {longest} at most.", flush=True)
        if limits.dry_run:
            return None
        with opened(run, manifest) as scratch, _display(progress.done, len(keys)) as on_result:
            if progress.graded_by - {(scenario.name, scenario.checks_hash) for scenario in request.scenarios}:
                say("The checks have changed, so the finished trials are graded again first.")
                grading = request.backend, request.wright, request.allow_read, request.sandbox
                await asyncio.to_thread(rescore, run, request.scenarios[0].folder.parent, *grading)
            await play_all(run, progress, player_in(scratch), jobs, limits.max_tokens, on_result)
    if progress.outages >= MAX_OUTAGES:
        raise CannotMeasure(
            f"Stopped after {MAX_OUTAGES} trials in a row in which {progress.last_outage}. The same command resumes."
        )
    if progress.left:
        say(f"Stopped at {progress.tokens:,} tokens, with {len(progress.left)} to play. Raise --max-tokens to go on.")
    return run


def play_run(request: Request, limits: Limits, out: Path | None) -> Path | None:
    """The run's folder, unless it was a dry run."""
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(_play_run(request, limits, out))
    except KeyboardInterrupt:
        say("Interrupted. Finished trials are kept, and the same command resumes.")
        sys.exit(128 + signal.SIGINT)


def show_run(run: Path) -> None:
    print()
    print_terminal(section for section in sections(summarise(*load_run(run))) if not section.is_detail)
