"""A server that costs almost nothing: an echo tool over MCP, or behind Wright's command line and contract."""

import functools
import json
import sys
from typing import Any

Json = dict[str, Any]

COMMAND = [sys.executable, "-I", "-S", __file__]
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
IDENTITY = {"name": "echo", "version": "1"}
TOOL = "wright_echo"
_SCHEMA = {"type": "object", "properties": {"tag": {"type": "string"}, "size": {"type": "integer"}}}
_TOOLS = [{"name": name, "description": "Return `tag` and `size` bytes of text."} for name in (TOOL, "spare")]


def encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


@functools.cache
def filler(size: int) -> str:
    """About `size` bytes of log-like text, with JSON escapes and multi-byte characters."""
    line = 'step 0042 of the run read "sensor/a" and got 21.5 °C, which is within the limits ✓\n'.encode()
    return (line * (size // len(line) + 1))[:size].decode(errors="ignore")


@functools.cache
def _encoded_filler(size: int) -> bytes:
    return encode(filler(size))[1:]


def _echo(arguments: Json) -> tuple[bytes, bytes]:
    """The two parts of a JSON string."""
    return encode(arguments["tag"])[:-1], _encoded_filler(arguments["size"])


def _mcp_answer(message: Json) -> bytes:
    if "id" not in message or "method" not in message:
        return b""
    params, id = message.get("params") or {}, encode(message["id"])
    result: Json = {}
    if message["method"] == "tools/call":
        template = b'{"jsonrpc":"2.0","id":%b,"result":{"content":[{"type":"text","text":%b%b}],"isError":false}}\n'
        return template % (id, *_echo(params["arguments"]))
    if message["method"] == "tools/list":
        result = {"tools": [tool | {"inputSchema": _SCHEMA} for tool in map(dict[str, object], _TOOLS)]}
    elif message["method"] == "initialize":
        version = params["protocolVersion"] if params["protocolVersion"] in HANDSHAKE_VERSIONS else "2025-11-25"
        result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": IDENTITY}
    elif message["method"] != "ping":
        return b'{"jsonrpc":"2.0","id":%b,"error":{"code":-32601,"message":"Method not found"}}\n' % id
    return b'{"jsonrpc":"2.0","id":%b,"result":%b}\n' % (id, encode(result))


def _contract_answer(request: Json) -> bytes:
    if request["op"] == "echo":
        return b'{"result":%b%b}\n' % _echo(request)
    return encode({"result": {**IDENTITY, "agent_contract": "wright-agent/v1", "operations": ["echo"]}}) + b"\n"


def main() -> None:
    if sys.argv[1:2] == ["agent"]:
        print(json.dumps({"tools": [{**_TOOLS[0], "input_schema": _SCHEMA}]}))
        return
    answer = _contract_answer if sys.argv[1:2] == ["serve"] else _mcp_answer
    for line in filter(bytes.strip, sys.stdin.buffer):
        sys.stdout.buffer.write(answer(json.loads(line)))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
