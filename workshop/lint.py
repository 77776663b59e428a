"""Find loops that would overload the game's server."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from workshop.flow import blocks
from workshop.tree import Node, Program

CODES = ("while-without-wait", "min-wait-loop")
TICK = 0.016  # seconds; the shortest wait that the game has
_LONG = 1000


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    message: str
    rule: int
    node: Node
    boundedness: str | None = None


def _called(action: Node) -> str | None:
    return action.args[0].name if action.name == "Call Subroutine" and action.args else None


def _waiting_subroutines(program: Program) -> set[str]:
    callers: dict[str | None, list[str]] = {}
    waiting = []
    for rule in program.rules:
        for action in rule.live_actions if rule.subroutine else ():
            assert rule.subroutine
            if action.name in ("Wait", "Wait Until"):
                waiting.append(rule.subroutine)
            callers.setdefault(_called(action), []).append(rule.subroutine)
    for name in waiting:
        waiting += callers.pop(name, [])
    return set(waiting)


def _ticks(action: Node, waiting: set[str]) -> int:
    """How long an action pauses: not at all, one tick, or longer as far as anyone can tell."""
    if action.name == "Wait" and action.args and action.args[0].kind == "number":
        return 1 if float(action.args[0].name) <= TICK else _LONG
    return _LONG * (action.name in ("Wait", "Wait Until") or _called(action) in waiting)


def lint(program: Program) -> Iterator[Finding]:
    waiting = _waiting_subroutines(program)
    for index, rule in enumerate(program.rules):
        actions = rule.live_actions
        waited = [0, *accumulate(_ticks(action, waiting) for action in actions)]
        for start, end in sorted(blocks(actions)):
            loop, ticks = actions[start], waited[end] - waited[start]
            if loop.name == "While" and ticks == 0:
                message = "this loop never waits, so it can overload the server; add a Wait inside it"
                endless = loop.args == (Node("value", "True"),)
                yield Finding(CODES[0], message, index, loop, "obviously-unbounded" if endless else "unknown")
            elif loop.name == "While" and ticks == 1:
                yield Finding(CODES[1], "this loop runs on every tick; wait longer if it needn't", index, loop)
