"""A run's folder: one writer at a time, never two setups in it, and nothing lost when the writer dies."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from harness.runs.playing import Key
from harness.runs.rig import Rig
from harness.runs.scratch import discard
from harness.runs.store import MANIFEST, Damaged, Manifest, Result, Setup, Trial, TrialPaths, load, save, trial_folder
from proxy.errors import InputError


def manifest_of(rig: Rig, trials: int) -> Manifest:
    hashes = {name: scenario.task_hash for name, scenario in rig.scenarios.items()}
    return Manifest(rig.setup, [variant.arm for variant in rig.variants.values()], hashes, trials, rig.unsupported)


def setup_changes(old: Setup, new: Setup) -> list[str]:
    def comparable(setup: Setup, field: str) -> object:
        value = getattr(setup, field)
        # Where a binary lies is no part of what it is.
        return (value.kind, value.name, value.version) if field == "wright" and value else value

    return [
        field.replace("_", " ") for field in new.__struct_fields__ if comparable(old, field) != comparable(new, field)
    ]


def merged(run: Path, new: Manifest) -> Manifest:
    """The manifest of a run that goes on, with whatever conditions, scenarios and trials are added."""
    if not (run / MANIFEST).exists():
        if run.exists() and (not run.is_dir() or any(not path.name.startswith(".") for path in run.iterdir())):
            raise InputError(f"{run} exists and is not a run. Give --out a new or an empty folder.")
        return new
    old = load(run / MANIFEST, Manifest)
    known = {arm.name: arm for arm in old.arms}
    changes = [f"the {field}" for field in setup_changes(old.setup, new.setup)]
    changes += [f"the condition {arm.name}" for arm in new.arms if known.get(arm.name, arm).hash != arm.hash]
    changes += [
        f"the scenario {name}" for name, digest in new.scenarios.items() if old.scenarios.get(name, digest) != digest
    ]
    if changes:
        raise InputError(
            f"{run} holds trials from before a change to {', '.join(changes[:5])}. "
            "They can't be mixed with new ones, so give --out a new folder."
        )
    arms = list((known | {arm.name: arm for arm in new.arms}).values())
    return Manifest(new.setup, arms, old.scenarios | new.scenarios, max(old.trials, new.trials), new.unsupported)


def stored(run: Path, key: Key) -> Result | None:
    """A trial's result, unless it is missing or damaged."""
    paths = TrialPaths(trial_folder(run, *key))
    try:
        load(paths.trial, Trial)
        return load(paths.result, Result) if paths.workspace.is_dir() and paths.log.is_file() else None
    except Damaged:
        return None


@contextmanager
def opened(run: Path, manifest: Manifest) -> Iterator[Path]:
    """Hold the run, and give a folder for its trials to work in."""
    merged(run, manifest)
    run.mkdir(0o700, parents=True, exist_ok=True)
    with (run / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"Another run is using {run}. Wait for it, or give --out another folder.") from None
        save(run / MANIFEST, merged(run, manifest))
        # A run that was killed left its agents' homes behind, and logins with them.
        prefix = f"work-{sha256(os.fsencode(run.resolve())).hexdigest()[:12]}-"
        for stale in [*Path(tempfile.gettempdir()).glob(f"{prefix}*"), *run.glob("trials/*/*/*.partial")]:
            discard(stale)
        scratch = Path(tempfile.mkdtemp(prefix=prefix))
        try:
            yield scratch
        finally:
            discard(scratch)


@contextmanager
def replacing(run: Path, key: Key) -> Iterator[Path]:
    """A folder to fill, which becomes the trial's only once it is whole."""
    final = trial_folder(run, *key)
    partial = final.with_name(f"{final.name}.partial")
    yield partial
    shutil.rmtree(final, ignore_errors=True)
    partial.rename(final)
