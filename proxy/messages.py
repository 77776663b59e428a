"""JSON-RPC messages, read only as deep as the relay needs so that the rest passes byte for byte."""

import codecs
import json
import re
from typing import Any

import msgspec
from msgspec import UNSET, Raw, UnsetType

MAX_MESSAGE = 64 << 20
HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSION = "2026-07-28"
META = "io.modelcontextprotocol/"
CANCELLED = "notifications/cancelled"
PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
HEADER_MISMATCH, MISSING_CAPABILITY, UNSUPPORTED_VERSION = -32020, -32021, -32022

Id = int | str | float
Json = dict[str, Any]
ABSENT = Raw()

encode = msgspec.json.encode


class Message(msgspec.Struct, gc=False, omit_defaults=True):
    jsonrpc: str
    id: Id | UnsetType | None = UNSET
    method: str | None = None
    params: Raw = ABSENT
    result: Raw = ABSENT
    error: Raw = ABSENT


Packet = tuple[Message, bytes]  # a message, and the exact line that carries it


class Oversize(bytes):
    """What is kept of a line over the limit: its two ends."""


def excerpt(line: bytes) -> str:
    return (line if len(line) < 1000 else line[:500] + b" ... " + line[-500:]).decode(errors="replace")


class Malformed(Exception):
    def __init__(self, code: int, reason: str, line: bytes) -> None:
        self.code, self.reason = code, reason
        self.excerpt = excerpt(line)
        ends = self.excerpt.encode()
        part, found = _FIRST_PART.search(ends), _OUTER_ID.search(ends)
        self.is_request = bool(part and part[1])
        self.is_answer = bool(part and not part[1])
        self.id: Id | None = json.loads(found[found.lastindex or 0]) if found else None


_FIRST_PART = re.compile(rb'"(?:(method|params)|result|error)"\s*:')
# An `id` before anything nested, after it, or beside `jsonrpc` is the message's own, not one inside its result.
_ID = rb'"id"\s*:\s*(0|-?[1-9]\d{0,40}|"[ !#-\[\]-~]*")'
_OUTER_ID = re.compile(
    rb'^\s*\{[^{\[]*?%b|^(?!\[\s*\{).*?"jsonrpc"\s*:\s*"2.0"\s*,\s*%b|%b[^{}]*\}\s*$' % (_ID, _ID, _ID)
)
_PIECE = 1 << 14
_decode = msgspec.json.Decoder(Message).decode
_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode


def require_utf8(data: bytes) -> None:
    """In pieces that stay in the cache, which is three times as fast for a large message."""
    view = b"" if data.isascii() else memoryview(data)
    while view:
        view = view[codecs.utf_8_decode(view[:_PIECE], None, len(view) <= _PIECE)[1] :]


def parse(line: bytes) -> Message:
    if type(line) is Oversize:
        raise Malformed(INVALID_REQUEST, f"the message is over the limit of {MAX_MESSAGE >> 20} MiB", line)
    try:
        if not line.isascii():
            require_utf8(line)
        try:
            message = _decode(line)
        except msgspec.DecodeError:
            # JavaScript writes lone surrogates and Python NaN. The line passes as it is; only our view of it is mended.
            value = json.loads(line, parse_constant=lambda _: None)
            message = _decode(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except UnicodeDecodeError:
        raise Malformed(PARSE_ERROR, "the message is not UTF-8", line) from None
    except msgspec.ValidationError as error:
        reason = "batches are not supported" if line.lstrip().startswith(b"[") else f"not JSON-RPC: {error}"
        raise Malformed(INVALID_REQUEST, reason, line) from None
    except (ValueError, RecursionError):
        raise Malformed(PARSE_ERROR, "the message is not JSON", line) from None
    if message.jsonrpc != "2.0" or (message.id is None if message.method else not (message.result or message.error)):
        raise Malformed(INVALID_REQUEST, "not a JSON-RPC 2.0 request, notification or response", line)
    return message


def members(raw: bytes | Raw) -> dict[str, Raw]:
    """An object's members, each still encoded. Anything but an object has none."""
    try:
        return _decode_members(raw) if raw else {}
    except (msgspec.ValidationError, RecursionError):
        return {}
    except msgspec.DecodeError:
        value = json.loads(bytes(raw))
        pairs = value.items() if isinstance(value, dict) else ()
        return {key.encode(errors="replace").decode(): Raw(json.dumps(member).encode()) for key, member in pairs}


def member(raw: bytes | Raw, *path: str) -> Any:
    """The value at a path of keys, or None."""
    for key in path:
        raw = members(raw).get(key, ABSENT)
    try:
        return json.loads(bytes(raw)) if raw else None
    except (ValueError, RecursionError):  # a number too long, or a nesting too deep, for Python
        return None


def scalar(raw: bytes | Raw, *path: str) -> Id | None:
    """The id or token at a path of keys, or None."""
    value = member(raw, *path)
    return value if isinstance(value, Id) else None


def replaced(raw: bytes | Raw, value: object, key: str, *deeper: str) -> bytes:
    """The same object with another value at a path of keys."""
    fields: Json = members(raw)
    fields[key] = Raw(replaced(fields[key], value, *deeper)) if deeper else value
    return encode(fields)


def quoted(value: bytes) -> Raw:
    """One line of JSON as a JSON string, without the cost of decoding it."""
    return Raw(b'"%b"' % value.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\t", b"\\t"))


def one_line(text: bytes) -> bytes:
    """Line ends are only spaces to JSON, but some readers would take what follows one for another message."""
    if type(text) is Oversize or (b"\r" not in text and b"\n" not in text):
        return text
    return text.strip().replace(b"\r", b" ").replace(b"\n", b" ")


def packet(id: Id | UnsetType | None = UNSET, method: str | None = None, **parts: object) -> Packet:
    message = Message("2.0", id, method, **{name: Raw(encode(part)) for name, part in parts.items()})
    return message, encode(message)


def error_packet(id: Id | None, code: int, text: str, **more: object) -> Packet:
    return packet(id, error={"code": code, "message": text, **more})


def unknown_tool(id: Id) -> Packet:
    # It doesn't repeat the name: under a baseline no byte may name Wright, not even the agent's own guess.
    return error_packet(id, INVALID_PARAMS, "Unknown tool")


def envelope_fault(params: Raw) -> str | None:
    """What a request of the stateless era lacks."""
    meta = members(members(params).get("_meta", ABSENT))
    missing = [META + key for key in ("protocolVersion", "clientCapabilities") if META + key not in meta]
    return f"params._meta lacks {' and '.join(missing)}" if missing else None


def stateless_version(params: Raw) -> Any:
    return member(params, "_meta", META + "protocolVersion")
