"""Work out what a condition puts behind the proxy, and check it before anything is served."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from proxy.conditions import Condition, Server
from proxy.errors import CannotMeasure, InputError
from proxy.hiding import Gate
from proxy.log.masking import Masker, masked_command
from proxy.log.records import Backend
from proxy.log.sources import WRIGHT_SOURCES
from proxy.log.writer import printable
from proxy.upstreams import Sink, Site, Upstream
from proxy.upstreams.command import CommandServer
from proxy.upstreams.local import LocalServer

Opener = Callable[[Site, Sink], Upstream]


@dataclass(frozen=True)
class Wright:
    """Which Wright to front: the real one, or the stand-in."""

    kind: Literal["wright", "builtin"]
    command: Sequence[str]


@dataclass(frozen=True)
class Subject:
    condition: Condition
    backend: Backend
    open: Opener
    # Descriptions by name, of hidden tools too. Another server's are known only if it was surveyed.
    tools: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = field(default=(), repr=False)  # the values of its headers

    @property
    def is_wright(self) -> bool:
        return self.condition.server is None

    @property
    def watched(self) -> Sequence[str]:
        if self.condition.watch is not None:
            return self.condition.watch
        server = self.condition.server
        return WRIGHT_SOURCES if not server or Path(*server.command[:1]).name == "wright" else ()

    def gate(self) -> Gate | None:
        if not self.condition.hides_something:
            return None
        prefix = None if self.condition.tools else "wright_" if self.is_wright else ""
        return Gate(self.condition, self.tools, prefix)


async def prepare_subject(condition: Condition, wright: Wright, site: Site, survey_anyway: bool = False) -> Subject:
    if not condition.tools:
        return Subject(condition, Backend("none"), lambda _, sink: LocalServer(sink))
    if condition.server is None:
        subject = await _wright(condition, wright)
    else:
        server = condition.server
        headers = {name: _header_value(name, value) for name, value in server.headers.items()}
        backend, opener = _command(server, site.cwd) if server.command else _url(server, headers)
        tools: Mapping[str, str] = {}
        if condition.hides_something or survey_anyway:
            from proxy.upstreams.survey import survey

            tools = await survey(partial(opener, site), Masker(headers.values()))
        subject = Subject(condition, backend, opener, tools, tuple(headers.values()))
    if condition.hides_something:
        condition.require_matches(subject.tools)
    return subject


async def _wright(condition: Condition, wright: Wright) -> Subject:
    from proxy.upstreams.catalog import CURES, read_catalog
    from proxy.upstreams.wright import WrightServer

    if not shutil.which(wright.command[0]):
        raise CannotMeasure(f"Condition {condition.name!r} needs Wright, and there is no `wright` on PATH. {CURES}")
    catalog = await read_catalog(wright.kind, wright.command)
    return Subject(
        condition,
        catalog.backend,
        partial(WrightServer, catalog),
        {tool["name"]: tool["description"] for tool in catalog.tools},
    )


def _command(server: Server, cwd: Path) -> tuple[Backend, Opener]:
    name, *arguments = server.command
    if not (program := shutil.which(cwd / name if "/" in name else name)):
        raise CannotMeasure(
            f"The server's command {name!r} is not an executable or on PATH. Install it, or give its path."
        )
    command = [str(Path(program).absolute()), *arguments]
    return Backend("command", address=printable(masked_command(server.command))), partial(CommandServer, command)


def _url(server: Server, headers: Mapping[str, str]) -> tuple[Backend, Opener]:
    from proxy.upstreams.url import UrlServer

    try:
        parts = urlsplit(server.url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and server.url.isprintable()
    except ValueError:
        usable = False
    if not usable:
        raise InputError("The server's URL is not of the form http://HOST/PATH or https://HOST/PATH.")
    # A password or a query can be a secret too.
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    return Backend("url", address=address), partial(UrlServer, server.url, headers)


def _header_value(name: str, template: str) -> str:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise InputError(f"The header {name!r} needs the environment variable {match[1]}. Set it.")
        return os.environ[match[1]]

    if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
        raise InputError("A header's name is not valid. Write each header as 'Name: value'.")
    value = re.sub(r"\$\{(\w+)\}", variable, template).strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"The header {name!r} has a line break or a character outside ASCII in its value. Remove it.")
    return value
