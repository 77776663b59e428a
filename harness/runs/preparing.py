"""Set up one trial for an agent that a person drives."""

from pathlib import Path

import msgspec

from harness.runs.consultation import guide_use
from harness.runs.playing import Key, lay_out, new_trial
from harness.runs.rig import Request, make_rig
from harness.runs.store import TrialPaths, save
from proxy.errors import CannotMeasure, InputError


async def prepare(request: Request, folder: Path) -> TrialPaths:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not empty. Give --out a new folder.")
    rig = await make_rig(request)
    for name, reason in rig.unsupported.items():
        raise CannotMeasure(f"{name} can't be graded: {reason}.")
    (scenario,), (variant,) = rig.scenarios.values(), rig.variants.values()
    paths = TrialPaths(folder.absolute())
    folder.mkdir(0o700, parents=True, exist_ok=True)
    lay_out(rig, scenario, variant, paths.workspace)
    paths.prompt.write_bytes(scenario.prompt.encode())
    trial = new_trial(rig, Key(scenario.name, variant.arm.name, 1))
    save(
        paths.trial, msgspec.structs.replace(trial, guide=guide_use(rig.guide(scenario, variant), request.client, None))
    )
    return paths
