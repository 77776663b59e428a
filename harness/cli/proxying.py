"""Commands for a person who connects an agent of their own."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import options as o
from proxy.errors import InputError, say


@o.condition
@o.server
@o.entry
@o.backend
@o.wright
@o.log
@o.option("--http PORT", "Serve HTTP on loopback, not stdio.", click.IntRange(0, 65535))
@o.url
@o.header
@o.workspace
@o.call_timeout
def serve(
    condition: str,
    command: Sequence[str],
    entry: str | None,
    backend: o.Backend,
    wright: str | None,
    log: Path | None,
    http: int | None,
    url: str | None,
    header: Sequence[str],
    workspace: Path | None,
    call_timeout: float | None,
) -> None:
    """Be an MCP server in front of Wright, and log every call.

    Example: bench-proxy serve --condition wright --entry mode.ws
    """
    from harness.backend import choose_backend
    from proxy.serve import serve
    from proxy.upstreams import Site

    chosen = o.condition_with_server(condition, command, url, header)
    if not (folder := (workspace or Path()).resolve()).is_dir():
        raise InputError(f"--workspace {workspace}: there is no such folder.")
    needed = bool(chosen.tools) and not chosen.server
    serve(chosen, choose_backend(backend, wright if needed else None), Site(folder, entry, call_timeout), log, http)


def serve_arguments(condition: str, backend: str, wright: str | None, **paths: object) -> list[str]:
    """Arguments for `serve` that work from any folder."""
    from proxy.conditions import SHIPPED

    is_shipped = (SHIPPED / f"{condition.casefold()}.toml").is_file() and "/" not in condition
    values = {
        "condition": condition if is_shipped else Path(condition).absolute(),
        "backend": backend != "wright" and backend,
    }
    values |= {"wright": wright and o.anchored([wright])[0], **paths}  # type: ignore[dict-item]
    return [word for name, value in values.items() if value for word in (f"--{name}", str(value))]


@click.argument("client", help="claude-code, codex, gemini, opencode, copilot, qwen, cursor or vscode.")
@o.condition
@o.server
@o.entry
@o.backend
@o.wright
@o.log
@o.url
@o.header
@o.workspace
def config(
    client: str,
    condition: str,
    command: Sequence[str],
    entry: str | None,
    backend: o.Backend,
    wright: str | None,
    log: Path | None,
    url: str | None,
    header: Sequence[str],
    workspace: Path | None,
) -> None:
    """Print the MCP entry that makes a client start `serve`.

    Example: bench-proxy config claude-code --condition wright
    """
    import shutil

    from harness.clients import PLACES, client_name, mcp_entry
    from proxy.upstreams.catalog import CURES

    name, chosen = client_name(client), o.condition_with_server(condition, command, url, header)
    if chosen.tools and not chosen.server and backend == "wright" and not wright:
        # The client may not have this PATH.
        if not (wright := shutil.which("wright")):
            say(f"This entry needs Wright, and there is no `wright` on PATH. {CURES}")
    folders = {"workspace": workspace and workspace.absolute(), "log": log and log.absolute()}
    arguments = serve_arguments(condition, backend, wright, entry=entry, url=url, **folders)
    arguments += [word for value in header for word in ("--header", value)]
    arguments += ["--", *o.anchored([shutil.which(command[0]) or command[0], *command[1:]])] if command else []
    variables = re.findall(r"\$\{(\w+)\}", " ".join(chosen.server.headers.values())) if chosen.server else []
    say(f"Merge this into {PLACES[name]}.")
    print(mcp_entry(name, chosen.entry_name, arguments, variables))


def find_log(target: Path | None) -> Path:
    from proxy.log.writer import default_folder

    if target is None:
        if not (logs := list(default_folder().glob("*.jsonl"))):
            raise InputError(
                f"There is no call log in {default_folder()} yet. Run `bench-proxy serve`, or give a log's path."
            )
        say(f"Reading {(latest := max(logs, key=lambda path: path.stat().st_mtime_ns))}")
        return latest
    if (target / "run.json").exists():
        example = next(target.glob("trials/*/*/1"), target / "trials/SCENARIO/CONDITION/1")
        raise InputError(f"{target} is a whole run. Give one of its trials, such as {example}")
    return target / "calls.jsonl" if target.is_dir() else target


@o.path_argument("[LOG|TRIAL]", "A call log or a trial's folder.  [default: the latest log]")
@o.option("--loops", "Show each diagnostic's reaction loop.")
@o.option("--follow", "Keep printing as the log grows.")
@o.json
def calls(target: Path | None, loops: bool, follow: bool, json: bool) -> None:
    """Show a call log as a timeline, with diagnostics and the edits between calls.

    Example: bench-proxy calls --loops
    """
    from harness.analysis.story import Call, Story
    from harness.reports.timeline import call_object, timeline

    if loops and follow:
        raise InputError("A loop's end is known only when the log is whole. Give --loops or --follow, not both.")
    story = Story(find_log(target))
    events = story.events(follow)
    if loops:
        from harness.reports.loops import lines_of_log, objects_of_log

        if json:
            for loop in objects_of_log(story.log):
                o.print_json(loop, 0)
        else:
            o.print_lines(lines_of_log(story.log))
    elif json:
        for call in (event for event in events if isinstance(event, Call)):
            o.print_json(call_object(call), 0)
            if follow:
                sys.stdout.flush()
    else:
        o.print_lines(timeline(story, events), flush=follow)
