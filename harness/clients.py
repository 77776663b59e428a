"""Write an MCP entry for each client, in its own format."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

from proxy.errors import InputError, choices

# Where each client's entry goes.
PLACES = {
    "claude-code": ".mcp.json in the project, or pass it to `claude --mcp-config`",
    "codex": "~/.codex/config.toml",
    "gemini": "~/.gemini/settings.json, or .gemini/settings.json in the project",
    "opencode": "~/.config/opencode/opencode.json, or opencode.json in the project",
    "copilot": "~/.copilot/mcp-config.json, or pass it to `copilot --additional-mcp-config`",
    "qwen": "~/.qwen/settings.json, or pass it to `qwen --mcp-config`",
    "cursor": "~/.cursor/mcp.json, or .cursor/mcp.json in the project",
    "vscode": ".vscode/mcp.json in the project",
}
_ALIASES = {"claude": "claude-code", "vs-code": "vscode", "code": "vscode", "qwen-code": "qwen"}


def client_name(written: str) -> str:
    name = written.casefold().replace(" ", "-").removesuffix("-cli")
    if (name := _ALIASES.get(name, name)) not in PLACES:
        raise InputError(f"There is no client {written!r}. {choices(written, PLACES)}")
    return name


def our_command() -> list[str]:
    """By absolute path, since an editor seldom has a shell's PATH."""
    script = Path(sys.executable).with_name("bench-proxy")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "harness"]


def mcp_entry(client: str, name: str, arguments: Sequence[str], variables: Sequence[str] = ()) -> str:
    """`variables` are those that the server needs from the client's environment."""
    program, *args = our_command()
    args += ["serve", *arguments]
    # An editor doesn't promise to start its servers in the project.
    if client in ("cursor", "vscode") and "--workspace" not in args:
        args.insert(args.index("serve") + 1, "--workspace=${workspaceFolder}")
    server: dict[str, object] = {"command": program, "args": args}
    match client:
        case "codex":
            # Unless it is required, Codex waits one second for a server and then runs without it.
            fields = server | {"required": True} | ({"env_vars": list(variables)} if variables else {})
            lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
            return "\n".join([f"[mcp_servers.{name}]", *lines])
        case "opencode":
            entry: object = {"mcp": {name: {"type": "local", "command": [program, *args]}}}
        case "copilot":
            entry = {"mcpServers": {name: {"type": "local", **server, "tools": ["*"]}}}
        case "vscode":
            entry = {"servers": {name: {"type": "stdio", **server}}}
        case "gemini" if variables:  # it drops variables that look secret unless they are listed
            entry = {"mcpServers": {name: server | {"env": {variable: f"${variable}" for variable in variables}}}}
        case _:
            entry = {"mcpServers": {name: server}}
    return json.dumps(entry, indent=2)
