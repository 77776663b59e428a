"""The command line. Each command imports what it needs when it runs, so that `serve` starts quickly."""

import errno
import io
import os
import sys

import typer

from harness.cli import episodes, inspecting, measuring, proxying, suites
from proxy import VERSION
from proxy.errors import BenchError, CannotMeasure, say

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
_COMMANDS = (
    measuring.demo,
    proxying.serve,
    proxying.config,
    proxying.calls,
    measuring.run,
    measuring.prepare,
    measuring.score,
    inspecting.report,
    inspecting.gaps,
    inspecting.replay,
    inspecting.export,
    suites.validate,
    suites.generate,
    episodes.episode,
    measuring.doctor,
)


def _version(asked: bool) -> None:
    if asked:
        print(f"bench-proxy {VERSION}")
        raise typer.Exit


@app.callback(epilog="Example: bench-proxy demo")
def _root(version: bool = typer.Option(False, "--version", callback=_version, help="Print the version.")) -> None:
    """Measure whether Wright, or any MCP server, helps a coding agent."""


def main() -> None:
    # Reading a command's options takes a millisecond or two, so only those of the one that is asked for are read.
    asked = [command for command in _COMMANDS if sys.argv[1:2] == [command.__name__]]
    for command in asked or _COMMANDS:
        app.command()(command)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bench-proxy")
    except BenchError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes | os.PathLike) else ""
        cure = " Free some space, and give the same command again." * (error.errno in (errno.ENOSPC, errno.EDQUOT))
        say(f"{place}{error.strerror or error}.{cure}")
        sys.exit(CannotMeasure.exit_code)
