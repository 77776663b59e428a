"""The part of Wright's command line that the stand-in has."""

import argparse
import sys
from pathlib import Path

import msgspec

from workshop.standin import NAME, VERSION, requests
from workshop.standin.service import Service


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=NAME, description="A stand-in for Wright.")
    parser.add_argument("--version", action="version", version=f"{NAME} {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="answer wright-agent/v1 requests, one a line")
    serve.add_argument("--transport", choices=["stdio"])
    check = commands.add_parser("check", help="print the project's diagnostics")
    lint = commands.add_parser("lint", help="print the loops that can overload the server")
    build = commands.add_parser("compile", help="write the project as Workshop text")
    build.add_argument("-o", "--output", default=msgspec.UNSET)
    build.add_argument("--force", action="store_true")
    for command in (check, lint):
        command.add_argument("--all", action="store_true")
    for command in (check, lint, build):
        command.add_argument("-f", "--format", choices=["json"], help="the only format, so it can be left out")
    for command in (serve, check, lint, build):
        command.add_argument("input", nargs="?", default=".", type=Path)
    agent = commands.add_parser("agent", help="print the operations as tools")
    agent.add_argument("what", choices=["tools"])
    agent.add_argument("--format", choices=["messages", "json-schema"], default="messages")
    return parser


def _print(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")
    sys.stdout.flush()


def main() -> int:
    options = _parser().parse_args()
    if options.command == "agent":
        schemas = requests.schemas()
        if options.format == "json-schema":
            _print({"contract": "wright-agent/v1", "schemas": schemas})
            return 0
        tools = [
            {"name": requests.tool_name(operation), "description": schema.pop("description"), "input_schema": schema}
            for operation, schema in schemas.items()
        ]
        _print({"contract": "wright-agent/v1", "tools": tools})
        return 0
    service = Service(options.input)
    if options.command == "serve":
        for line in filter(bytes.strip, sys.stdin.buffer):
            _print(service.reply(line))
        return 0
    if options.command == "compile":
        answer = service.in_envelope(requests.Compile(output=options.output, force=options.force))
    else:
        answer = service.in_envelope((requests.Check if options.command == "check" else requests.Lint)(all=options.all))
    _print(answer)
    return int(answer["exit"])


if __name__ == "__main__":
    sys.exit(main())
