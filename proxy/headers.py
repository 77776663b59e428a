"""The HTTP headers in which the stateless era repeats a request's body."""

import base64
import json
import re
from collections.abc import Mapping

from msgspec import Raw

from proxy.messages import Message, member, stateless_version

VERSION = "mcp-protocol-version"
SESSION = "mcp-session-id"
PARAM = "mcp-param-"
_NAME_KEYS = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"} | {
    f"tasks/{verb}": "taskId" for verb in ("get", "update", "cancel")
}
_WRAPPED = re.compile(r"=\?base64\?(.*)\?=")


class Body(bytes):
    """A line that came with `Mcp-Param-*` headers, which go on with it to a server behind HTTP."""

    headers: dict[str, str]


def with_params(line: bytes, headers: Mapping[str, str]) -> bytes:
    if not (params := {name: value for name, value in headers.items() if name.startswith(PARAM) and value.isascii()}):
        return line
    body = Body(line)
    body.headers = params
    return body


def _wrap(value: str) -> str:
    plain = value.isascii() and value.isprintable() and value == value.strip() and not _WRAPPED.fullmatch(value)
    return value if plain else f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def _unwrap(value: str) -> str | None:
    try:
        return base64.b64decode(match[1], validate=True).decode() if (match := _WRAPPED.fullmatch(value)) else value
    except ValueError:
        return None


def _routing(request: Message) -> dict[str, str]:
    values = {VERSION: stateless_version(request.params), "mcp-method": request.method}
    if key := _NAME_KEYS.get(request.method or ""):
        values["mcp-name"] = member(request.params, key)
    return {header: str(value) for header, value in values.items() if value is not None}


def _marked_call(request: Message, tools: Mapping[str, Raw]) -> tuple[object, dict[str, object]] | None:
    """The schema and arguments of a call whose tool wants some arguments in headers."""
    tool = bytes(tools.get(str(member(request.params, "name")), b"")) if request.method == "tools/call" else b""
    if b"x-mcp-header" not in tool:
        return None
    arguments = member(request.params, "arguments")
    return json.loads(tool).get("inputSchema"), arguments if isinstance(arguments, dict) else {}


# The SDK takes 400 ms and 55 MB to import, so it is called only for the rare tool that marks its arguments.


def headers_for(request: Message, tools: Mapping[str, Raw]) -> dict[str, str]:
    headers = {name: _wrap(value) for name, value in _routing(request).items()}
    if marked := _marked_call(request, tools):
        from mcp.shared.inbound import mcp_param_headers, x_mcp_header_map

        headers |= {
            name.lower(): value for name, value in mcp_param_headers(x_mcp_header_map(marked[0]), marked[1]).items()
        }
    return headers


def mismatch(request: Message, headers: Mapping[str, str], tools: Mapping[str, Raw]) -> str | None:
    for name, value in _routing(request).items():
        if name not in headers or _unwrap(headers[name]) != value:
            return f"the {name} header is missing or disagrees with the body"
    if marked := _marked_call(request, tools):
        from mcp.shared.inbound import validate_mcp_param_headers

        if rejection := validate_mcp_param_headers(*marked, headers):
            return rejection.message
    return None
