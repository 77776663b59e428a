"""A profile says how to run one agent's CLI. docs/agents.md describes the file."""

from pathlib import Path
from string import Template
from typing import Annotated

import msgspec
from msgspec import Meta

from harness.agents.transcript import Reading
from proxy.errors import InputError
from proxy.files import Form, read_toml

SHIPPED = Path(__file__).with_name("profiles")
PLACEHOLDERS = {"url", "server", "home", "workspace", "model", "endpoint", "config", "prompt"}


class Part(Form, frozen=True):
    args: tuple[str, ...] = ()
    env: dict[str, str] = msgspec.field(default_factory=dict)
    files: dict[str, str] = msgspec.field(default_factory=dict)  # by their paths in HOME


class Profile(Part, frozen=True, kw_only=True):
    program: Annotated[str, Meta(min_length=1)]
    install: str = ""  # the command that installs it
    keys: tuple[str, ...] = ()  # environment variables, any one of which is a login
    aliases: dict[str, str] = msgspec.field(default_factory=dict)  # a variable that it reads, and one to fill it from
    logins: tuple[str, ...] = ()  # files in the user's home, likewise
    endpoint: str | None = None  # the variable that points it at another provider
    hosts: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()  # programs that it runs by name
    defers_tools: bool | None = None
    instructions: str = "AGENTS.md"  # the file that it loads from a workspace by itself
    prefers: str | None = None  # a file that it loads in place of that one, where a project has it
    skills: str = ".agents/skills"  # where it looks for skills
    with_model: Part = Part()
    with_endpoint: Part = Part()
    transcript: Reading = Reading()

    def __post_init__(self) -> None:
        for part in (self, self.with_model, self.with_endpoint):
            for text in (*part.args, *part.env.values(), *part.files.values()):
                if not Template(text).is_valid() or set(Template(text).get_identifiers()) - PLACEHOLDERS:
                    raise ValueError(
                        f"{text[:60]!r} has a placeholder that is none of {', '.join(sorted(PLACEHOLDERS))}"
                    )
        for name in (*self.files, *self.with_model.files, *self.with_endpoint.files, *self.logins):
            if name.startswith("/") or ".." in name.split("/"):
                raise ValueError(f"{name!r} must be a path inside HOME")


def shipped_profiles() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load_profile(path: Path) -> Profile:
    if not path.is_file():
        raise InputError(f"There is no agent profile {path}.")
    return read_toml(path, Profile, "docs/agents.md")
