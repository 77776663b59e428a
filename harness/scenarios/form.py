"""What a scenario.toml can say."""

from functools import lru_cache
from typing import Annotated, Any, Literal

import jmespath
import msgspec
from jmespath.exceptions import JMESPathError
from msgspec import UNSET, Meta, UnsetType

from proxy.files import Form
from workshop.patterns import Pattern

Family = Literal["greenfield", "understanding", "modification", "diagnosis", "refusal"]
Language = Literal["workshop", "opy", "ostw"]
Value = str | float | bool
_pattern = lru_cache(1024)(Pattern)


class _Check(Form, frozen=True, tag_field="kind", tag=str.lower, kw_only=True):
    id: Annotated[str, Meta(min_length=1)]
    requirement: str = ""  # in the author's words, for the report


class Valid(_Check, frozen=True):
    """The project is one that the game would take."""


class Command(_Check, frozen=True):
    """A shell command exits 0 in a copy of the final workspace."""

    run: str
    timeout: Annotated[float, Meta(gt=0)] = 60


class Match(_Check, frozen=True, tag="pattern"):
    """The live code matches one of the patterns or, with `absent`, none."""

    code: str | Annotated[tuple[str, ...], Meta(min_length=1)]
    absent: bool = False

    @property
    def patterns(self) -> list[Pattern]:
        return list(map(_pattern, (self.code,) if isinstance(self.code, str) else self.code))

    def __post_init__(self) -> None:
        self.patterns  # noqa: B018 (a mistake in one is to be found now)


class Lint(_Check, frozen=True):
    """There are at most `max` findings of this kind."""

    code: Literal["while-without-wait", "min-wait-loop"]
    max: Annotated[int, Meta(ge=0)] = 0


class Preserved(_Check, frozen=True):
    """All of the starting source is still there, but for what these globs name."""

    rules: tuple[str, ...] = msgspec.field(default=(), name="except")
    add_to: tuple[str, ...] = ()  # rules that may gain actions, but must still do all that they did
    settings: tuple[str, ...] = msgspec.field(default=(), name="except_settings")
    notes: tuple[str, ...] = msgspec.field(default=(), name="except_notes")  # comments, macros and includes


class Answer(_Check, frozen=True):
    """A key of answer.json has this value."""

    key: str
    expected: Value | list[Value]
    ordered: bool = False
    exact_case: bool = False


class Operation(_Check, frozen=True):
    """A JMESPath expression holds of the backend's answer to a request."""

    request: dict[str, Any]
    expression: str = msgspec.field(name="assert")
    expected: Any | UnsetType = UNSET

    def __post_init__(self) -> None:
        if not isinstance(self.request.get("op"), str):
            raise ValueError("the request needs an `op`")
        try:
            jmespath.compile(self.expression)
        except JMESPathError as error:
            raise ValueError(" ".join(str(error).split())) from None


Check = Valid | Command | Match | Lint | Preserved | Answer | Operation


class ScenarioForm(Form, frozen=True):
    extends: str | None = None  # a sibling folder, whose prompt, documents, checks and keys fill what this one lacks
    project: str | None = None  # a sibling folder, whose starting files and documents lie under this one's
    family: Family | None = None
    language: Language | None = None
    entry: str | None = None
    writable: tuple[str, ...] | None = None
    runtime_only: tuple[str, ...] | None = None
    setup: str | None = None  # a shell command that finishes the workspace, such as by making it a git repository
    tags: tuple[str, ...] = ()
    check: tuple[Check, ...] = ()
    wrong: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)  # the checks that each overlay must fail
