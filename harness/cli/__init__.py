"""The command line. Each command imports what it needs when it runs, so that `serve` starts quickly."""

import errno
import io
import os
import sys

import click

from harness.cli import episodes, inspecting, measuring, proxying, suites
from proxy import VERSION
from proxy.errors import BenchError, CannotMeasure, say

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


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the order of use

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except KeyboardInterrupt:  # click would exit 1, which means a failed gate
            sys.exit(130)


@click.group(cls=_Group, commands=[click.command(one) for one in _COMMANDS], epilog="Example: bench-proxy demo")
@click.version_option(VERSION, message="%(prog)s %(version)s")
def app() -> None:
    """Measure whether Wright, or any MCP server, helps a coding agent."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bench-proxy", help_option_names=["-h", "--help"], show_default=True, max_content_width=120)
    except BenchError as error:
        say(str(error))
        sys.exit(error.exit_code)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes | os.PathLike) else ""
        cure = " Give a path that you can use." * bool(place)
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cure = " Free some space, and give the same command again."
        say(f"{place}{error.strerror or error}.{cure}")
        sys.exit(CannotMeasure.exit_code)
