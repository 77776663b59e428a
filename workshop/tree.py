"""What a Workshop program is once read. Equivalent spellings give equal trees; positions never count."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal

Scope = Literal["global", "player", "subroutine"]
Kind = Literal["action", "value", "event", "number", "text", "constant", "unknown"] | Scope


@dataclass(frozen=True, slots=True)
class Node:
    """A call, a literal or a name. Operators and assignments are the calls that they stand for."""

    kind: Kind
    name: str
    args: tuple["Node", ...] = ()
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)
    domain: str = ""  # of a constant, such as Hero

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first. A long sum is a deep tree, so this doesn't recurse."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.args)


@dataclass(frozen=True, slots=True)
class Statement:
    node: Node
    disabled: bool = False


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    event: Node
    conditions: tuple[Statement, ...]
    # Flat, as in the game, where `If` and `End` are actions that can each be disabled alone.
    actions: tuple[Statement, ...]
    disabled: bool
    start: int = field(compare=False)
    end: int = field(compare=False)

    @property
    def live_actions(self) -> list[Node]:
        return [] if self.disabled else [action.node for action in self.actions if not action.disabled]

    @property
    def subroutine(self) -> str | None:
        """The subroutine that this rule is the body of."""
        return self.event.args[0].name if self.event.name == "Subroutine" and self.event.args else None


@dataclass(frozen=True, slots=True)
class Declaration:
    slot: int
    node: Node


@dataclass(frozen=True, slots=True)
class Setting:
    name: str
    value: str | None = None
    children: tuple["Setting", ...] | None = None
    start: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Program:
    settings: tuple[Setting, ...] | None
    declarations: tuple[Declaration, ...]
    rules: tuple[Rule, ...]


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    message: str
    start: int
    end: int
    severity: Literal["error", "warning"] = "error"


@dataclass(frozen=True)
class Reading:
    """A text, its tree and what is wrong with it. After a syntax error the tree holds only what came before."""

    text: str
    program: Program
    problems: tuple[Problem, ...]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset, both counted from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1
