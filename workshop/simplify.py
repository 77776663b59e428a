"""Bring values that mean the same to one form, and work out what is constant."""

import math
import operator
from collections.abc import Callable, Collection
from dataclasses import replace

from workshop.expressions import number
from workshop.tree import Node

TRUE, FALSE = Node("value", "True"), Node("value", "False")
VARIABLES = ("Global Variable", "Player Variable")
_TRUTHS = {"True": 1.0, "False": 0.0, "Null": 0.0}
ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "Add": operator.add,
    "Subtract": operator.sub,
    "Multiply": operator.mul,
    "Divide": lambda a, b: a / b if b else 0,  # as in the game
    "Min": min,
    "Max": max,
}
_COMPARISONS: dict[str, Callable[[float, float], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_IS_THE_EVENT_PLAYER = {
    "Attacker": (
        "Player Dealt Damage",
        "Player Dealt Final Blow",
        "Player Dealt Knockback",
        "Player Earned Elimination",
    ),
    "Victim": ("Player Died", "Player Took Damage", "Player Took Knockback"),
    "Healer": ("Player Dealt Healing",),
    "Healee": ("Player Received Healing",),
}
_SETTINGS = ("Workshop Setting Integer", "Workshop Setting Real", "Workshop Setting Hero")
_NOBODY = Node("value", "Nobody")  # the event player of a global rule


def literal(node: Node) -> float | None:
    if node.kind == "number":
        return float(node.name)
    return _TRUTHS.get(node.name) if node.kind == "value" else None


def compare(left: Node, comparison: str, right: Node) -> Node:
    return Node("value", "Compare", (left, Node("constant", comparison, domain="Comparison"), right))


def _truth(value: object) -> Node:
    return TRUE if value else FALSE


def negated(node: Node) -> Node:
    if (value := literal(node)) is not None:
        return _truth(not value)
    match node.name, node.args:
        case "Not", (inner,):
            return inner
        case "Compare", (left, comparison, right) if comparison.name in _OPPOSITE:
            return replace(node, args=(left, replace(comparison, name=_OPPOSITE[comparison.name]), right))
        case (("And" | "Or"), (left, right)):
            return Node("value", "Or" if node.name == "And" else "And", (negated(left), negated(right)))
    return Node("value", "Not", (node,))


def conjuncts(node: Node) -> list[Node]:
    """All that must hold for a condition to. One that never does gives FALSE."""
    if node.name == "And" and node.args:
        return [part for arg in node.args for part in conjuncts(arg)]
    value = literal(node)
    return [node] if value is None else [] if value else [FALSE]


def _compared(node: Node, left: Node, comparison: str, right: Node) -> Node:
    a, b = literal(left), literal(right)
    if a is not None and b is not None and comparison in _COMPARISONS:
        return _truth(_COMPARISONS[comparison](a, b))
    for side, other in ((left, right), (right, left)):
        if other in (TRUE, FALSE) and comparison in ("==", "!="):
            return side if (other == TRUE) == (comparison == "==") else negated(side)
    return node


def _assignment(node: Node) -> Node:
    """`x = x + 1` is `x += 1`, and `x -= 1` is `x += -1`."""
    *target, value = node.args
    variable = node.name.partition(" ")[2]
    if node.name.startswith("Set") and value.name in ARITHMETIC and len(value.args) == 2:
        own = Node("value", variable, tuple(target))
        for first, second in (value.args, value.args[::-1])[: 1 if value.name in ("Subtract", "Divide") else 2]:
            if first == own:
                operation = Node("constant", value.name, domain="Operation")
                return _assignment(Node("action", f"Modify {variable}", (*target, operation, second)))
    if node.name.startswith("Modify") and target and target[-1].name == "Subtract" and value.kind == "number":
        return replace(node, args=(*target[:-1], replace(target[-1], name="Add"), number(-float(value.name))))
    return node


class Simplifier:
    def __init__(self, written: Collection[Node] | None = None) -> None:
        """`written` are the variables that anything writes, if that is known. The others are 0 for ever."""
        self._written = written

    def simplify(self, node: Node, event: str) -> Node:
        if not node.args:
            if node.kind == "value" and node.name == "Event Player" and event == "Ongoing - Global":
                return _NOBODY
            is_event_player = node.kind == "value" and event in _IS_THE_EVENT_PLAYER.get(node.name, ())
            return Node("value", "Event Player") if is_event_player else node
        args = tuple([self.simplify(arg, event) for arg in node.args])
        node = Node(node.kind, node.name, args, node.start, node.end, node.domain)
        values = [literal(arg) for arg in node.args]
        match node.name, node.args, values:
            case (("Global Variable" | "Player Variable"), (*_, name), _):
                return FALSE if self._written is not None and name not in self._written else node
            case "Value In Array", (Node(name="Array", args=items), _), [_, float(index)] if 0 <= index < len(items):
                return items[int(index)]
            case "Compare", (left, comparison, right), _:
                return _compared(node, left, comparison.name, right)
            case "Not", (inner,), _:
                return negated(inner)
            case "Is Dead", _, _:
                return negated(replace(node, name="Is Alive"))
            case (("And" | "Or"), (left, right), [a, b]) if a is not None or b is not None:
                known, other = (a, right) if a is not None else (b, left)
                return other if bool(known) == (node.name == "And") else _truth(known)
            case "If-Then-Else", (_, then, otherwise), [float(chosen), _, _]:
                return then if chosen else otherwise
            case name, _, [float(a), float(b)] if name in ARITHMETIC and math.isfinite(ARITHMETIC[name](a, b)):
                return number(ARITHMETIC[name](a, b))
            case name, (_, _, default, *_), _ if name in _SETTINGS:
                return default
            case (
                ("Set Global Variable" | "Set Player Variable" | "Modify Global Variable" | "Modify Player Variable"),
                _,
                _,
            ):
                return _assignment(node)
        return node
