"""Commands that play and grade trials."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from harness.cli import options as o
from harness.cli.proxying import serve_arguments
from proxy.errors import say

_AGENTS = "claude-code, codex, gemini, opencode, copilot, qwen, mechanic, reference, noop, or a TOML profile."
Agent = Annotated[str | None, Option(metavar="NAME|FILE", help=_AGENTS)]
Out = Annotated[Path | None, Option(metavar="DIR", help="Where to keep the run.  [default: a folder in logs/]")]


def demo(out: Out = None) -> None:
    """Run a script against the stand-in, with and without its tools. It needs nothing installed.

    Example: bench-proxy demo
    """
    from harness.cli.demo import run_demo

    run_demo(out)


def run(
    command: o.ServerCommand = None,
    agent: Agent = None,
    agent_cmd: Annotated[
        str | None, Option(metavar="COMMAND", help="A shell command that gets the prompt on stdin.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The agent's model.  [default: its own]")] = None,
    condition: o.Conditions = None,
    scenarios: o.Suite = None,
    scenario: o.Selection = None,
    trials: Annotated[
        int, Option(min=1, max=100_000, metavar="N", help="Trials of each scenario under each condition.")
    ] = 3,
    jobs: Annotated[
        int | None, Option(min=1, max=256, metavar="N", help="Trials at once.  [default: 2, or a cluster's threads]")
    ] = None,
    timeout: Annotated[float, Option(min=0.001, metavar="SECONDS", help="The time limit of one trial.")] = 900,
    call_timeout: o.CallTimeout = None,
    max_tokens: Annotated[
        int | None, Option(min=1, metavar="N", help="Start no trial once the run has used this many.")
    ] = None,
    backend: o.Backend = "wright",
    wright: o.Wright = None,
    url: o.Url = None,
    header: o.Headers = None,
    env: Annotated[
        list[str] | None, Option(metavar="NAME", help="Pass this environment variable to the agent.")
    ] = None,
    allow_read: o.AllowRead = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="HOST[:PORT]", help="Let the agent reach this host too.")
    ] = None,
    no_sandbox: o.NoSandbox = False,
    ablate: Annotated[bool, Option("--ablate", help="Add a condition without each tool or group.")] = False,
    seed: Annotated[int, Option(metavar="N", help="Decides the order of the trials.")] = 0,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Play trials on this Dask cluster.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check everything, say what would run, and stop.")] = False,
    out: Out = None,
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
        [
            o.condition_with_server(one, command, url, header, from_anywhere=True)
            for one in condition or ("repo", "wright")
        ],
        load_suite(scenarios, scenario or ()),
        profile,
        is_command=agent_cmd is not None,
        model=model,
        backend=backend,
        wright=wright,
        timeout=timeout,
        call_timeout=call_timeout,
        env=env or (),
        allow_read=[path.absolute() for path in allow_read or ()],
        allow_host=allow_host or (),
        secret=[(out or Path("logs")).absolute()],
        sandbox=not no_sandbox,
        ablate=ablate,
    )
    if folder := play_run(request, Limits(trials, jobs, max_tokens, seed, cluster, dry_run), out):
        show_run(folder)
        print(f"\nThe whole report: bench-proxy report {folder}")


def prepare(
    scenario: Annotated[str, Argument(metavar="SCENARIO", help="A scenario's name or folder.")],
    condition: o.OneCondition,
    out: Annotated[Path, Option(metavar="DIR", help="The trial's folder. The agent works in its workspace/.")],
    command: o.ServerCommand = None,
    client: Annotated[
        str, Option(metavar="NAME", help="The agent that the MCP entry and any guide are for; see `config`.")
    ] = "claude-code",
    scenarios: o.Suite = None,
    backend: o.Backend = "wright",
    wright: o.Wright = None,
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
    from proxy.errors import inert

    name, task = client_name(client), find_scenario(scenario, scenarios)
    chosen = o.condition_with_server(condition, command, None, None, from_anywhere=True)
    profile = load_profile(path) if (path := shipped_profiles().get(name)) else None
    request = Request("person", [chosen], [task], backend=backend, wright=wright, client=profile)
    paths = asyncio.run(prepare(request, out))
    arguments = serve_arguments(condition, backend, wright, workspace=paths.workspace, entry=task.entry, log=paths.log)
    arguments += ["--", *o.anchored(command)] if command else []
    print(f"1. Open {paths.workspace} with your agent.\n\n2. Merge this into {PLACES[name]}:\n")
    print(mcp_entry(name, chosen.entry_name, arguments))
    print(f"\n3. Give it this prompt:\n\n{inert(task.prompt.strip())}\n\n4. When it is done: bench-proxy score {out}")


def score(
    target: Annotated[Path, Argument(metavar="RUN|TRIAL", help="The folder that --out named.")],
    scenarios: o.Suite = None,
    backend: o.BackendAsBefore = None,
    wright: o.Wright = None,
    allow_read: o.AllowRead = None,
    no_sandbox: o.NoSandbox = False,
    json: o.Json = False,
) -> None:
    """Grade stored trials again with today's checks, without the agent.

    Example: bench-proxy score logs/first
    """
    from harness.reports.trials import result_lines
    from harness.runs.rescoring import rescore

    results = rescore(target, scenarios, backend, wright, allow_read or (), not no_sandbox)
    if json:
        o.print_json({"version": 1, "trials": results})
    else:
        o.print_lines(line for result in results for line in result_lines(result, in_full=len(results) == 1))
    if not results:
        say(f"{target} has no trial to score.")
        raise Exit(3)


def doctor(
    agent: Agent = None,
    backend: o.Backend = "wright",
    wright: o.Wright = None,
    allow_read: o.AllowRead = None,
    no_sandbox: o.NoSandbox = False,
) -> None:
    """Check the agent, the sandbox and the graders, and every assumption that we make of Wright.

    Example: bench-proxy doctor --agent codex
    """
    from harness.doctor import examine

    findings = list(examine(agent, backend, wright, allow_read or (), not no_sandbox))
    tones = {"ok": "good", "absent": "warn", "FAILED": "bad"}
    o.print_lines((tones[status], f"{status:7}{text}") for status, text in findings)
    raise Exit(3 if any(status == "FAILED" for status, _ in findings) else 0)
