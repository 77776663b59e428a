"""Play one trial, and keep what happened."""

import asyncio
import platform
import re
import shutil
import socket
import time
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from harness.agents import Ending, Stage
from harness.agents.secrets import redactor
from harness.runs.consultation import guide_use, mark_unread
from harness.runs.guides import lay_guide, without_guide
from harness.runs.rig import Rig, Variant
from harness.runs.scoring import score_trial
from harness.runs.scratch import scratch_folder
from harness.runs.sites import set_up, site_for
from harness.runs.store import Result, Trial, TrialPaths, save
from harness.sandbox.programs import WITHHELD
from harness.scenarios.files import File, Files, read_files, write_files
from harness.scenarios.scenario import Scenario
from proxy import VERSION
from proxy.fronts.http import HttpFront
from proxy.hosting import hosted
from proxy.log.records import blob_folder

BACK_OFF = (1.0, 4.0)  # seconds before each new attempt; a CLI has already retried by itself
MAX_KEPT_OUTPUT = 256 << 20
_NAMES = "|".join(WITHHELD)
_BEFORE_A_PROGRAM = r"""^|[;&|(`\n]|-l?c ['"]|\b(?:npx|which|command -v|install|i|add)(?: -\S+)*"""
_TRIES = re.compile(rf"(?:{_BEFORE_A_PROGRAM})\s*(?:\S*/)?(?:{_NAMES})(?![\w.-])")
_FAILED_TRIES = re.compile(rf"\b(?:{_NAMES}): (?:(?:command )?not found|Permission denied|No such file)".encode())


class Key(NamedTuple):
    scenario: str
    condition: str
    number: int


def new_trial(rig: Rig, key: Key) -> Trial:
    scenario = rig.scenarios[key.scenario]
    return Trial(
        **key._asdict(),
        family=scenario.family,
        language=scenario.language,
        entry=scenario.entry,
        tags=scenario.tags,
        scenario_address=scenario.address,
        scenario_hash=scenario.task_hash,
        arm=rig.variants[key.condition].arm,
        setup=rig.setup,
        platform=f"{platform.system()} {platform.release()} {platform.machine()}",
        bench_proxy=VERSION,
        started=time.time(),
        readable=tuple(str(path.absolute()) for path in rig.request.allow_read),
    )


def lay_out(rig: Rig, scenario: Scenario, variant: Variant, workspace: Path) -> None:
    given, guide = scenario.given(variant.arm.project_docs), rig.guide(scenario, variant)
    write_files(given, workspace)
    set_up(scenario, workspace, rig.grader.tools)
    lay_guide(guide, given, workspace, partial(rig.grader.tools.shell, copy=workspace))
    mark_unread(guide, workspace)


async def _attempt(rig: Rig, scenario: Scenario, variant: Variant, scratch: TrialPaths) -> tuple[Ending, float]:
    condition, home = variant.subject.condition, scratch.folder / "home"
    home.mkdir()
    if scenario.setup:
        await asyncio.to_thread(lay_out, rig, scenario, variant, scratch.workspace)
    else:
        lay_out(rig, scenario, variant, scratch.workspace)
    site = site_for(condition, rig.grader.tools, scratch.workspace, scenario.entry, rig.request.env)
    serving: list[tuple[HttpFront, asyncio.Task[None]]] = []
    with (
        scratch.backend_stderr.open("wb") as stderr,
        hosted(
            variant.subject, replace(site, stderr=stderr, timeout=rig.request.call_timeout), scratch.log, quiet=True
        ) as (log, open_relay),
    ):

        def serve(listener: socket.socket) -> None:
            front = HttpFront(listener, log, open_relay)
            serving.append((front, asyncio.create_task(front.run())))

        seconds = rig.setup.timeout or float("inf")
        stage = Stage(
            scenario, scratch.workspace, home, scratch.stdout, scratch.stderr, condition.entry_name, seconds, serve
        )
        started, working = time.monotonic(), asyncio.ensure_future(rig.agent.work(stage))
        log.broken.add_done_callback(lambda _: working.cancel())
        try:
            return await working, time.monotonic() - started
        except asyncio.CancelledError:
            if not log.broken.done():
                raise
            raise log.broken.result() from None
        finally:
            for front, task in serving:
                task.cancel()
                await asyncio.wait([task])
                await front.close()


def _shell_tries(ending: Ending, scratch: TrialPaths) -> int | None:
    if (steps := ending.transcript.steps) is not None:
        return sum(step.kind == "shell" and bool(_TRIES.search(step.detail)) for step in steps)
    # With no transcript, only the shell's complaints tell, and their absence proves nothing.
    return sum(len(_FAILED_TRIES.findall(_head(path))) for path in (scratch.stdout, scratch.stderr)) or None


def _head(path: Path) -> bytes:
    if not path.exists():
        return b""
    with path.open("rb") as file:
        return file.read(MAX_KEPT_OUTPUT)


def _keep(scratch: TrialPaths, kept: TrialPaths, final: Files, redact: Callable[[bytes], bytes]) -> None:
    """Everything passes through `redact` on its way into the run."""
    names = {name: redact(name.encode(errors="surrogateescape")).decode(errors="surrogateescape") for name in final}
    write_files(
        {names[name]: File(redact(file.content), file.executable) for name, file in final.items()}, kept.workspace
    )
    for source, target in (
        (scratch.stdout, kept.stdout),
        (scratch.stderr, kept.stderr),
        (scratch.backend_stderr, kept.backend_stderr),
    ):
        if (content := _head(source)) or target == kept.stdout:
            target.write_bytes(redact(content))
    kept.log.touch(0o600)
    with scratch.log.open("rb") as lines, kept.log.open("wb") as log:
        log.writelines(map(redact, lines))
    for blob in blob_folder(scratch.log).glob("[!.]*"):
        blob_folder(kept.log).mkdir(0o700, exist_ok=True)
        (blob_folder(kept.log) / blob.name).write_bytes(redact(blob.read_bytes()))


def _record(rig: Rig, trial: Trial, ending: Ending, scratch: TrialPaths, kept: TrialPaths) -> Result:
    scenario, variant, transcript = rig.scenarios[trial.scenario], rig.variants[trial.condition], ending.transcript
    left_out: list[str] = []
    guide, profile = rig.guide(scenario, variant), None if rig.request.is_command else rig.request.profile
    # Access times show the agent's reads only until we read the files ourselves, as a snapshot does.
    is_watched = any(fnmatch(name.lower(), glob.lower()) for name in guide for glob in variant.subject.watched)
    use = guide_use(guide, profile, transcript.steps, None if is_watched else scratch.workspace)
    found = read_files(scratch.workspace, left_out, unlock=True)
    final = without_guide(found, scenario.given(variant.arm.project_docs), guide)
    redact = redactor(ending.secrets)
    _keep(scratch, kept, final, redact)
    kept.prompt.write_bytes(scenario.prompt.encode())
    trial = msgspec.structs.replace(
        trial,
        stop=ending.stop,
        exit_code=ending.exit_code,
        stop_reason=ending.reason,
        model=transcript.model or rig.setup.agent.model,
        tokens=transcript.tokens,
        steps=transcript.steps,
        shell_tries=_shell_tries(ending, scratch),
        blocked_hosts=ending.blocked_hosts,
        left_out=left_out[:100],
        guide=use,
    )
    trial = msgspec.json.decode(redact(msgspec.json.encode(trial)), type=Trial)
    save(kept.trial, trial)
    return score_trial(kept, trial, scenario, rig.grader)


async def play(rig: Rig, key: Key, folder: Path, scratch_root: Path | None = None) -> Result:
    """The agent works far from the run, in a folder whose path tells nothing and has no instructions above it."""
    spent = 0
    for attempt, pause in enumerate((*BACK_OFF, None), 1):
        trial = new_trial(rig, key)
        async with scratch_folder(scratch_root) as place:
            scratch = TrialPaths(place)
            ending, seconds = await _attempt(rig, rig.scenarios[key.scenario], rig.variants[key.condition], scratch)
            spent += ending.transcript.tokens.total if ending.transcript.tokens else 0
            trial = msgspec.structs.replace(trial, seconds=round(seconds, 3), attempts=attempt, tokens_spent=spent)
            shutil.rmtree(folder, ignore_errors=True)
            result = await asyncio.to_thread(_record, rig, trial, ending, scratch, TrialPaths(folder))
        if result.verdict != "infra_error" or pause is None:
            break
        await asyncio.sleep(pause)
    return result
