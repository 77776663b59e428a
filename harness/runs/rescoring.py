"""Grade stored trials again, without their agent."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.backend import BackendName
from harness.grading.grader import Grader
from harness.runs.rig import make_tools
from harness.runs.scoring import score_trial
from harness.runs.store import Damaged, Result, Trial, TrialPaths, find_trials, load
from harness.sandbox.box import make_view, require_sandbox, why_no_sandbox
from harness.scenarios.scenario import find_scenario
from proxy.errors import say


def _readable(folders: Sequence[TrialPaths]) -> list[tuple[TrialPaths, Trial]]:
    found = []
    for paths in folders:
        try:
            found.append((paths, load(paths.trial, Trial)))
        except Damaged as error:
            if len(folders) == 1:
                raise
            say(f"{error} It is left out; the command that made the run will play it again.")
    return found


def rescore(
    target: Path,
    root: Path | None,
    backend: BackendName | None,
    wright: str | None,
    allow_read: Sequence[Path],
    sandbox: bool,
) -> list[Result]:
    """By default with the backend and the confinement that the trials had."""
    if not (trials := _readable(find_trials(target))):
        return []
    scenarios = {address: find_scenario(address, root) for address in {trial.scenario_address for _, trial in trials}}
    first = trials[0][1]
    setup, used = first.setup, first.setup.wright
    if not (backend or wright) and used and used.kind == "wright":
        wright = used.address if shutil.which(used.address) else None
    backend = backend or ("builtin" if used and used.kind == "builtin" and not wright else "wright")
    view = None
    if sandbox and (setup.isolated or (setup.agent.kind == "person" and not why_no_sandbox())):
        require_sandbox()
        readable = [*allow_read, *filter(Path.exists, map(Path, first.readable))]
        view = make_view(
            readable, [target, *(folder for scenario in scenarios.values() for folder in scenario.sources)]
        )
    tools, catalog, _ = asyncio.run(make_tools(backend, wright, view, list(scenarios.values())))
    if used and str(used) != str(catalog and catalog.backend):
        say(f"These trials were graded with {used}, and are now with {catalog.backend if catalog else 'no backend'}.")
    grader = Grader(tools)

    def score(stored: tuple[TrialPaths, Trial]) -> Result:
        paths, trial = stored
        return score_trial(paths, trial, scenarios[trial.scenario_address], grader)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(score, trials))
