"""Options that mean the same in every command."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from proxy.errors import InputError

if TYPE_CHECKING:
    from proxy.conditions import Condition

PATH, SECONDS = click.Path(path_type=Path), click.FloatRange(0, 604_800, min_open=True)
CONDITION = "A shipped condition, such as bare, repo or wright, or a TOML file."
BACKENDS, BACKEND = click.Choice(("wright", "builtin"), case_sensitive=False), "The real Wright, or the stand-in."
Backend = Literal["wright", "builtin"]
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def option(usage: str, help: str, type: click.ParamType[Any] | None = None, **more: Any) -> Decorator:
    """`usage` is as in the help: `--trials N`, or `--json` for a flag. A default that is only words is `otherwise`."""
    name, _, metavar = usage.partition(" ")
    help += f"  [default: {more.pop('otherwise')}]" if "otherwise" in more else ""
    return click.option(name, metavar=metavar or None, is_flag=not (metavar or type), type=type, help=help, **more)


def path_argument(usage: str, help: str) -> Decorator:
    """Passed as `target`. One in brackets can be left out."""
    return click.argument("target", metavar=usage, type=PATH, required=not usage.startswith("["), help=help)


condition = option("--condition NAME|FILE", CONDITION, required=True)
backend = option("--backend", BACKEND, BACKENDS, default="wright")
wright = option("--wright PATH|VERSION", "The Wright to use. A version is downloaded once.")
entry = option("--entry FILE", "The project's main file.", otherwise="the only one there is")
log = option("--log FILE", "The call log to append to.", PATH, otherwise="a new one")
workspace = option("--workspace DIR", "The project's folder.", PATH, otherwise="the current one")
url = option("--url URL", "An MCP server over HTTP, in place of Wright.")
header = option("--header 'NAME: VALUE'", "A header for --url. ${VAR} is read from the environment.", multiple=True)
server = click.argument("command", metavar="[-- SERVER COMMAND]", nargs=-1, help="An MCP server, in place of Wright.")
call_timeout = option(
    "--call-timeout SECONDS", "How long a call may go unanswered.", SECONDS, otherwise="30 for Wright, else 300"
)
scenarios = option("--scenarios DIR", "A folder of scenarios.", PATH, otherwise="the shipped suite")
scenario = option("--scenario GLOB", "Only scenarios with such a name or tag, such as smoke.", multiple=True)
allow_read = option("--allow-read PATH", "Let the sandbox read this too.", PATH, multiple=True)
no_sandbox = option("--no-sandbox", "Leave the agent, the backend and the checks unconfined.")
json = option("--json", "Print JSON.")
run_or_trial = path_argument("RUN|TRIAL", "The folder that --out named.")
run_or_log = path_argument("RUN|LOG", "A run, one of its trials, or a call log.")

_STYLES = {"head": 1, "dim": 2, "good": 32, "added": 32, "bad": 31, "removed": 31, "warn": 33}


def condition_with_server(
    name: str,
    command: Sequence[str],
    url: str | None = None,
    headers: Sequence[str] = (),
    from_anywhere: bool = False,
) -> "Condition":
    """With `from_anywhere`, files in the server's command become absolute, since it will start in another folder."""
    from msgspec.structs import replace

    from proxy.conditions import Server, load_condition

    if command and "--" not in sys.argv:
        raise InputError(f"Unexpected argument {command[0]!r}. A server's command goes after `--`.")
    if (command and url) or (headers and not url):
        raise InputError("Give either a server's command after `--`, or --url with its --header.")
    if any(":" not in header for header in headers):
        raise InputError("Write each --header as 'Name: value'.")
    condition = load_condition(name)
    if command or url:
        pairs = (header.split(":", 1) for header in headers)
        condition = replace(
            condition,
            server=Server(command=tuple(command), url=url or "", headers={n.strip(): v for n, v in pairs}),
        )
    if from_anywhere and (server := condition.server):
        condition = replace(condition, server=replace(server, command=anchored(server.command)))
    return condition


def anchored(command: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        os.path.abspath(word) if os.path.isfile(word) and (index or "/" in word) else word  # noqa: PTH100, PTH113
        for index, word in enumerate(command)
    )


def print_lines(lines: Iterable[tuple[str, str]], flush: bool = False) -> None:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for tone, text in lines:
        print(f"\x1b[{_STYLES[tone]}m{text}\x1b[0m" if coloured and tone else text, flush=flush)


def print_json(value: object, indent: int = 2) -> None:
    import msgspec

    text = msgspec.json.encode(value)
    sys.stdout.buffer.write((msgspec.json.format(text, indent=indent) if indent else text) + b"\n")
