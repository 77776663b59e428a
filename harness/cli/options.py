"""Options that mean the same in every command."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from proxy.errors import InputError

if TYPE_CHECKING:
    from proxy.conditions import Condition

_CONDITION = "A shipped condition, such as bare, repo or wright, or a TOML file."
_BACKEND = "The real Wright, or the stand-in."

OneCondition = Annotated[str, Option("--condition", metavar="NAME|FILE", help=_CONDITION)]
Conditions = Annotated[
    list[str] | None,
    Option(
        "--condition", metavar="NAME|FILE", help=f"{_CONDITION} The first is the baseline.  [default: repo, wright]"
    ),
]
Backend = Annotated[Literal["wright", "builtin"], Option(help=_BACKEND)]
BackendAsBefore = Annotated[Literal["wright", "builtin"] | None, Option(help=f"{_BACKEND}  [default: as before]")]
Wright = Annotated[str | None, Option(metavar="PATH|VERSION", help="The Wright to use. A version is downloaded once.")]
Entry = Annotated[str | None, Option(metavar="FILE", help="The project's main file.  [default: the only one there is]")]
Log = Annotated[Path | None, Option(metavar="FILE", help="The call log to append to.  [default: a new one]")]
Workspace = Annotated[Path | None, Option(metavar="DIR", help="The project's folder.  [default: the current one]")]
Url = Annotated[str | None, Option("--url", metavar="URL", help="An MCP server over HTTP, in place of Wright.")]
Headers = Annotated[
    list[str] | None,
    Option("--header", metavar="'NAME: VALUE'", help="A header for --url. ${VAR} is read from the environment."),
]
ServerCommand = Annotated[
    list[str] | None, Argument(metavar="[-- SERVER COMMAND]", help="An MCP server, in place of Wright.")
]
CallTimeout = Annotated[
    float | None,
    Option(min=0.001, metavar="SECONDS", help="How long a call may go unanswered.  [default: 30 for Wright, else 300]"),
]
Suite = Annotated[
    Path | None, Option("--scenarios", metavar="DIR", help="A folder of scenarios.  [default: the shipped suite]")
]
Selection = Annotated[
    list[str] | None,
    Option("--scenario", metavar="GLOB", help="Only scenarios with such a name or tag, such as smoke."),
]
AllowRead = Annotated[list[Path] | None, Option(metavar="PATH", help="Let the sandbox read this too.")]
NoSandbox = Annotated[bool, Option("--no-sandbox", help="Leave the agent, the backend and the checks unconfined.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

_STYLES = {"head": 1, "dim": 2, "good": 32, "added": 32, "bad": 31, "removed": 31, "warn": 33}


def condition_with_server(
    name: str,
    command: Sequence[str] | None,
    url: str | None,
    headers: Sequence[str] | None,
    from_anywhere: bool = False,
) -> "Condition":
    """With `from_anywhere`, files in the server's command become absolute, since it will start in another folder."""
    from msgspec.structs import replace

    from proxy.conditions import Server, load_condition

    if command and "--" not in sys.argv:
        raise InputError(f"Unexpected argument {command[0]!r}. A server's command goes after `--`.")
    if (command and url) or (headers and not url):
        raise InputError("Give either a server's command after `--`, or --url with its --header.")
    if any(":" not in header for header in headers or ()):
        raise InputError("Write each --header as 'Name: value'.")
    condition = load_condition(name)
    if command or url:
        pairs = (header.split(":", 1) for header in headers or ())
        condition = replace(
            condition,
            server=Server(command=tuple(command or ()), url=url or "", headers={n.strip(): v for n, v in pairs}),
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
