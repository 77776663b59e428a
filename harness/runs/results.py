"""Load the results of a run, or of one trial as if it were a run."""

from pathlib import Path

from msgspec.structs import replace

from harness.runs.store import MANIFEST, Damaged, Manifest, Result, TrialPaths, find_trials, load
from proxy.errors import InputError, say


def load_trials(target: Path) -> tuple[Manifest, list[tuple[TrialPaths, Result]]]:
    if not target.exists():
        raise InputError(f"There is no {target}. Give the folder that --out named.")
    folders = find_trials(target)
    if not (target / MANIFEST).exists():
        if not folders[0].result.exists():
            raise InputError(f"{target} has not been graded yet. Run `bench-proxy score {target}`.")
        one = load(folders[0].result, Result)
        arm = replace(one.arm, ablates=None)
        return Manifest(one.setup, [arm], {one.scenario: one.scenario_hash}, 1), [(folders[0], one)]
    trials = []
    for paths in folders:
        try:
            trials.append((paths, load(paths.result, Result)))
        except Damaged as error:
            say(f"{error} That trial is left out.")
    return load(target / MANIFEST, Manifest), trials


def load_run(target: Path) -> tuple[Manifest, list[Result]]:
    manifest, trials = load_trials(target)
    return manifest, [result for _, result in trials]


def find_logs(target: Path) -> list[Path]:
    return [target] if target.is_file() else [paths.log for paths in find_trials(target) if paths.log.exists()]
