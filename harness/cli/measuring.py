"""Commands that play and grade trials."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import options as o
from harness.cli.proxying import serve_arguments
from proxy.errors import inert, say

_AGENTS = "claude-code, codex, gemini, opencode, copilot, qwen, mechanic, reference, noop, or a TOML profile."
_agent = o.option("--agent NAME|FILE", _AGENTS)
_out = o.option("--out DIR", "Where to keep the run.", o.PATH, otherwise="a folder in logs/")


@_out
def demo(out: Path | None) -> None:
    """Run a script against the stand-in, with and without its tools. It needs nothing installed.

    Example: bench-proxy demo
    """
    from harness.cli.demo import run_demo

    run_demo(out)


@o.server
@_agent
@o.option("--agent-cmd COMMAND", "A shell command that gets the prompt on stdin.")
@o.option("--model NAME", "The agent's model.", otherwise="its own")
@o.option(
    "--condition NAME|FILE", f"{o.CONDITION} The first is the baseline.", multiple=True, default=("repo", "wright")
)
@o.scenarios
@o.scenario
@o.option("--trials N", "Trials of each scenario under each condition.", click.IntRange(1, 100_000), default=3)
@o.option("--jobs N", "Trials at once.", click.IntRange(1, 256), otherwise="2, or a cluster's threads")
@o.option("--timeout SECONDS", "The time limit of one trial.", o.SECONDS, default=900)
@o.call_timeout
@o.option("--max-tokens N", "Start no trial once the run has used this many.", click.IntRange(1))
@o.backend
@o.wright
@o.url
@o.header
@o.option("--env NAME", "Pass this environment variable to the agent.", multiple=True)
@o.allow_read
@o.option("--allow-host HOST[:PORT]", "Let the agent reach this host too.", multiple=True)
@o.no_sandbox
@o.option("--ablate", "Add a condition without each tool or group.")
@o.option("--seed N", "Decides the order of the trials.", default=0)
@o.option("--cluster ADDRESS", "Play trials on this Dask cluster.")
@o.option("--dry-run", "Check everything, say what would run, and stop.")
@_out
def run(
    command: Sequence[str],
    agent: str | None,
    agent_cmd: str | None,
    model: str | None,
    condition: Sequence[str],
    scenarios: Path | None,
    scenario: Sequence[str],
    trials: int,
    jobs: int | None,
    timeout: float,
    call_timeout: float | None,
    max_tokens: int | None,
    backend: o.Backend,
    wright: str | None,
    url: str | None,
    header: Sequence[str],
    env: Sequence[str],
    allow_read: Sequence[Path],
    allow_host: Sequence[str],
    no_sandbox: bool,
    ablate: bool,
    seed: int,
    cluster: str | None,
    dry_run: bool,
    out: Path | None,
) -> None:
    """Play an agent on scenarios under conditions, and compare them. The same command resumes.

    Example: bench-proxy run --agent claude-code --condition repo --condition wright --scenario smoke --out logs/first
    """
    from harness.cli.playing import Limits, play_run, show_run
    from harness.runs.rig import Request, resolve_agent
    from harness.scenarios.scenario import load_suite

    name, profile = resolve_agent(agent, agent_cmd)
    request = Request(
        name,
        [o.condition_with_server(one, command, url, header, from_anywhere=True) for one in condition],
        load_suite(scenarios, scenario),
        profile,
        is_command=agent_cmd is not None,
        model=model,
        backend=backend,
        wright=wright,
        timeout=timeout,
        call_timeout=call_timeout,
        env=env,
        allow_read=[path.absolute() for path in allow_read],
        allow_host=allow_host,
        secret=[(out or Path("logs")).absolute()],
        sandbox=not no_sandbox,
        ablate=ablate,
    )
    if folder := play_run(request, Limits(trials, jobs, max_tokens, seed, cluster, dry_run), out):
        show_run(folder)
        print(f"\nThe whole report: bench-proxy report {folder}")


@click.argument("scenario", help="A scenario's name or folder.")
@o.condition
@o.option("--out DIR", "The trial's folder. The agent works in its workspace/.", o.PATH, required=True)
@o.server
@o.option("--client NAME", "The agent that the MCP entry and any guide are for; see `config`.", default="claude-code")
@o.scenarios
@o.backend
@o.wright
def prepare(
    scenario: str,
    condition: str,
    out: Path,
    command: Sequence[str],
    client: str,
    scenarios: Path | None,
    backend: o.Backend,
    wright: str | None,
) -> None:
    """Set up one trial for an agent that you drive, and print its prompt and MCP entry.

    Example: bench-proxy prepare repair-typo --condition wright --out logs/by-hand
    """
    import asyncio

    from harness.agents.profile import load_profile, shipped_profiles
    from harness.clients import PLACES, client_name, mcp_entry
    from harness.runs.preparing import prepare
    from harness.runs.rig import Request
    from harness.scenarios.scenario import find_scenario

    name, task = client_name(client), find_scenario(scenario, scenarios)
    chosen = o.condition_with_server(condition, command, from_anywhere=True)
    profile = load_profile(path) if (path := shipped_profiles().get(name)) else None
    request = Request("person", [chosen], [task], backend=backend, wright=wright, client=profile)
    paths = asyncio.run(prepare(request, out))
    arguments = serve_arguments(condition, backend, wright, workspace=paths.workspace, entry=task.entry, log=paths.log)
    arguments += ["--", *o.anchored(command)] if command else []
    print(f"1. Open {paths.workspace} with your agent.\n\n2. Merge this into {PLACES[name]}:\n")
    print(mcp_entry(name, chosen.entry_name, arguments))
    print(f"\n3. Give it this prompt:\n\n{inert(task.prompt.strip())}\n\n4. When it is done: bench-proxy score {out}")


@o.run_or_trial
@o.scenarios
@o.option("--backend", o.BACKEND, o.BACKENDS, otherwise="as before")
@o.wright
@o.allow_read
@o.no_sandbox
@o.json
def score(
    target: Path,
    scenarios: Path | None,
    backend: o.Backend | None,
    wright: str | None,
    allow_read: Sequence[Path],
    no_sandbox: bool,
    json: bool,
) -> None:
    """Grade stored trials again with today's checks, without the agent.

    Example: bench-proxy score logs/first
    """
    from harness.reports.trials import result_lines
    from harness.runs.rescoring import rescore

    results = rescore(target, scenarios, backend, wright, allow_read, not no_sandbox)
    if json:
        o.print_json({"version": 1, "trials": results})
    else:
        o.print_lines(line for result in results for line in result_lines(result, in_full=len(results) == 1))
    if not results:
        say(f"{target} has no trial to score.")
        sys.exit(3)


@_agent
@o.backend
@o.wright
@o.allow_read
@o.no_sandbox
def doctor(
    agent: str | None, backend: o.Backend, wright: str | None, allow_read: Sequence[Path], no_sandbox: bool
) -> None:
    """Check the agent, the sandbox and the graders, and every assumption that we make of Wright.

    Example: bench-proxy doctor --agent codex
    """
    from harness.doctor import examine

    findings = list(examine(agent, backend, wright, allow_read, not no_sandbox))
    tones = {"ok": "good", "absent": "warn", "FAILED": "bad"}
    o.print_lines((tones[status], f"{status:7}{text}") for status, text in findings)
    sys.exit(3 if any(status == "FAILED" for status, _ in findings) else 0)
