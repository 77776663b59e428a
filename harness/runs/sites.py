"""Make a workspace ready, and say how a trial's backend runs in it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.agents.external import passed_variables, plain_environment
from harness.grading.tools import Tools
from harness.scenarios.scenario import Scenario
from proxy.conditions import Condition
from proxy.errors import InputError
from proxy.upstreams import Site


def set_up(scenario: Scenario, workspace: Path, tools: Tools) -> None:
    if scenario.setup:
        output = tools.shell(scenario.setup, workspace)
        if output.status != 0:
            said = output.stderr.decode(errors="replace").strip()[-300:]
            raise InputError(f"{scenario.folder / 'scenario.toml'}: its `setup` {output.ending}: {said}")


def site_for(condition: Condition, tools: Tools, workspace: Path, entry: str | None, passed: Sequence[str]) -> Site:
    """`passed` are the variables of --env, which another server may need as much as the agent."""
    home = workspace.with_name("backend-home")
    home.mkdir(exist_ok=True)
    if condition.server:
        program, *arguments = condition.server.command or ("",)
        files = tuple(path for path in map(Path, arguments) if path.is_absolute() and path.is_file())
        view, more = tools.view_for(program, files=files), passed_variables(passed)
    else:
        view, more = tools.backend_view, dict(tools.wright_env)
    site = Site(workspace, entry, env=plain_environment(home, view) | more)
    return replace(site, confine=lambda command: view.around(command, workspace, home)) if view else site
