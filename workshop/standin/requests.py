"""The operations that the stand-in implements. Each docstring is the description that an agent reads."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Meta, UnsetType

Count = Annotated[int, Meta(ge=0)]
Max = Annotated[int, Meta(ge=0, description="Return at most this many.")] | UnsetType
All = Annotated[bool, Meta(description="Lift the default cap of 20 rows.")]
Snapshot = Annotated[int, Meta(ge=0, description="The current snapshot; needed with an integer address.")] | UnsetType
File = Annotated[str, Meta(description="Only this source file.")] | UnsetType


class Request(msgspec.Struct, tag_field="op", tag=lambda name: name[0].lower() + name[1:], kw_only=True):
    pass


class Capabilities(Request):
    """Say what this service is. Result: its name, version, languages and operations."""


class Project(Request):
    """Summarise the project. Result: counts of rules, variables and findings, and the settings tree."""


class Check(Request):
    """Check the project's source for errors. Result: `ok`, and diagnostics with positions and suggestions."""

    all: All = False


class Compile(Request):
    """Check the project and write it as Workshop text. Result: diagnostics, and where the output went."""

    output: Annotated[str, Meta(description="The file to write; by default the entry's name with .ow.")] | UnsetType = (
        UNSET
    )
    force: Annotated[bool, Meta(description="Replace the file if it exists.")] = False


class Findings(Request):
    """Find loops that can overload the server. Result: findings with their spans and rules."""

    severity: Literal["error", "warning", "info"] | UnsetType = UNSET
    rule: Annotated[str, Meta(description="Only this lint rule, such as while-without-wait.")] | UnsetType = UNSET
    file: File = UNSET
    max: Max = UNSET
    all: All = False


class Lint(Findings):
    """Find loops that can overload the server. Result: counts, and short findings with their locations."""


class Rules(Request):
    """List the rules. Result: each rule's id, name, address, event and span."""

    rule: Count | str | UnsetType = UNSET
    snapshot: Snapshot = UNSET
    file: File = UNSET
    max: Max = UNSET
    all: All = False


class Symbols(Request):
    """List variables, subroutines and rules. Result: each symbol's id, kind, name and span."""

    kind: Literal["globalVariable", "playerVariable", "subroutine", "rule"] | None = None
    file: File = UNSET
    max: Max = UNSET
    all: All = False


class References(Request):
    """Find the uses of a variable or subroutine, given as NAME or KIND:NAME. Result: counts, and each use."""

    symbol: Count | str
    kind: Literal["declaration", "definition", "read", "write", "call"] | UnsetType = UNSET
    rule: Count | str | UnsetType = UNSET
    snapshot: Snapshot = UNSET
    file: File = UNSET
    max: Max = UNSET
    all: All = False


class CallGraph(Request):
    """Show which rules call or start which subroutines. Result: the edges."""

    caller: str | UnsetType = UNSET
    callee: str | UnsetType = UNSET
    max: Max = UNSET
    all: All = False


class Lookup(Request):
    """Find actions, values, events and constants by name. Result: their spellings and signatures."""

    language: Literal["workshop", "opy"]
    query: str | None = None
    kind: Literal["action", "value", "event", "enumMember", "enum"] | None = None
    within: Annotated[str, Meta(description="Only members of this enum, such as Hero.")] | None = None
    limit: Annotated[int, Meta(ge=1, le=10)] | None = None


AnyRequest = (
    Capabilities | Project | Rules | Symbols | References | Findings | Lint | CallGraph | Compile | Check | Lookup
)


def schemas() -> dict[str, dict[str, Any]]:
    """Each operation's request schema, without `op`."""
    found = {}
    for schema in msgspec.json.schema(AnyRequest)["$defs"].values():
        operation = schema["properties"].pop("op")["enum"][0]
        required = [name for name in schema.pop("required") if name != "op"]
        del schema["title"]
        found[operation] = schema | {"additionalProperties": False} | ({"required": required} if required else {})
    return found


def tool_name(operation: str) -> str:
    return "wright_" + re.sub("[A-Z]", r"_\g<0>", operation).lower()
