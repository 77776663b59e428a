"""A condition says what an agent is given."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from proxy.errors import InputError, choices
from proxy.files import Form, read_toml

SHIPPED = Path(__file__).parents[1] / "conditions"
_LAUNCHER = re.compile(r"python\d*|node|npx|uvx?|run|env|sh|bash|docker")
Guide = Literal["none", "agents-md", "skill"]


class Server(Form, frozen=True):
    """An MCP server that takes Wright's place."""

    name: str = ""  # of its entry in an agent's settings
    command: tuple[str, ...] = ()
    url: str = ""
    headers: dict[str, str] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url) or (self.headers and not self.url):
            raise ValueError("a server needs either `command`, or `url` with optional `headers`")


class Condition(Form, frozen=True):
    name: str = ""  # by default, that of its file
    description: str = ""
    tools: tuple[str, ...] = ("*",)
    hide: tuple[str, ...] = ()
    project_docs: bool = True
    guide: Guide = "none"
    guide_folder: str | None = None  # holds the guide, where it is not to be generated
    groups: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)  # of tools that an ablation drops together
    server: Server | None = None
    watch: tuple[str, ...] | None = None

    @property
    def hides_something(self) -> bool:
        return bool(self.hide) or "*" not in self.tools

    @property
    def entry_name(self) -> str:
        """What agents know the server as. Some see little more than this, so a baseline's says nothing."""
        if not self.tools:
            return "tools"
        if not self.server:
            return "wright"
        words = [Path(word).stem for word in self.server.command if not word.startswith("-")]
        name = self.server.name or next((word for word in words if not _LAUNCHER.fullmatch(word)), "server")
        return re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-") or "server"

    def allows(self, tool: str) -> bool:
        return any(fnmatchcase(tool, p) for p in self.tools) and not any(fnmatchcase(tool, p) for p in self.hide)

    def require_matches(self, tools: Collection[str]) -> None:
        # A typo here would quietly compare the tool with itself.
        for pattern in (*self.tools, *self.hide):
            if not any(fnmatchcase(tool, pattern) for tool in tools):
                raise InputError(f"Condition {self.name!r}: {pattern!r} matches no tool. {choices(pattern, tools)}")


def load_condition(name_or_file: str) -> Condition:
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    path = shipped.get(name_or_file.casefold(), Path(name_or_file))
    if not path.suffix and not path.is_file():
        raise InputError(
            f"There is no condition {name_or_file!r}. {choices(name_or_file, shipped)} Or give a TOML file."
        )
    condition = read_toml(path, Condition, "docs/conditions.md")
    folder = condition.guide_folder and str((path.parent / condition.guide_folder).absolute())
    server = condition.server and replace(condition.server, command=_beside(path, condition.server.command))
    return replace(condition, name=condition.name or path.stem, guide_folder=folder, server=server)


def _beside(path: Path, command: tuple[str, ...]) -> tuple[str, ...]:
    """The server starts in a workspace, so `./server.py` would not otherwise find the file beside the condition."""
    folder = path.parent.absolute()
    return tuple(str(folder / w) if w.startswith(("./", "../")) and (folder / w).is_file() else w for w in command)
