"""Say where each variable and subroutine is declared and used."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from workshop.tree import Node, Program

Use = Literal["declaration", "definition", "read", "write", "call"]


@dataclass(frozen=True, slots=True)
class Reference:
    use: Use
    node: Node  # equal to every other mention of the same name
    rule: int | None = None
    action: int | None = None


def _use(parent: Node, name: Node) -> Use:
    if name.kind == "subroutine":
        return "definition" if parent.kind == "event" else "call"
    return "write" if parent.kind == "action" else "read"


def references(program: Program) -> Iterator[Reference]:
    """Every mention of a name, disabled code included, in the order of the source."""
    for declaration in program.declarations:
        yield Reference("declaration", declaration.node)
    for index, rule in enumerate(program.rules):
        roots: list[tuple[int | None, Node]] = [(None, rule.event)]
        roots += [(None, condition.node) for condition in rule.conditions]
        roots += enumerate(action.node for action in rule.actions)
        for action, root in roots:
            for parent in root.walk():
                for name in parent.args:
                    if name.kind in ("global", "player", "subroutine"):
                        yield Reference(_use(parent, name), name, index, action)
