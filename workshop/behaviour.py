"""What a program can do: each action that can run, with the event and the conditions under which it does."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from workshop.flow import LOOPS
from workshop.simplify import FALSE, Simplifier, conjuncts, negated
from workshop.tree import Node, Program, Rule

MAX_STEPS = 200_000  # subroutines that call each other twice would otherwise double without end
MAX_CALL_DEPTH = 50
_LEAVES = ("Abort", "Loop", "Break", "Continue")
_EVENT_PLAYER = Node("value", "Event Player")


@dataclass(frozen=True, slots=True)
class Step:
    action: Node
    guards: tuple[Node, ...]
    repeats: bool


@dataclass(frozen=True, slots=True)
class Behaviour:
    event: str
    guards: tuple[Node, ...]
    steps: tuple[Step, ...]


@dataclass(slots=True)
class _Block:
    """An open block: what holds inside it, and what must have failed for its next branch to run."""

    guards: list[Node]
    repeats: bool = False
    otherwise: list[Node] = field(default_factory=list)


def _filter_guards(event: Node) -> Iterator[Node]:
    """An event's team and player lines say the same as conditions would."""
    for line in event.args:
        if line.domain == "EventTeam" and line.name != "All":
            asked, answer = "Team Of", Node("constant", line.name, domain="Team")
        elif line.name.startswith("Slot "):
            asked, answer = "Slot Of", Node("number", line.name.removeprefix("Slot "))
        elif line.domain == "Hero":
            asked, answer = "Hero Of", line
        else:
            continue
        equals = Node("constant", "==", domain="Comparison")
        yield Node("value", "Compare", (Node("value", asked, (_EVENT_PLAYER,)), equals, answer))


class _Tracer:
    def __init__(self, program: Program, simplifier: Simplifier) -> None:
        self._simplifier, self._budget = simplifier, MAX_STEPS
        # Where several rules claim one subroutine, the game runs the first.
        self._bodies = {rule.subroutine: rule for rule in reversed(program.rules) if not rule.disabled}

    def behaviour(self, rule: Rule) -> Behaviour:
        event = rule.event.name
        conditions = [*_filter_guards(rule.event), *(c.node for c in rule.conditions if not c.disabled)]
        guards = [guard for node in conditions for guard in conjuncts(self._simplifier.simplify(node, event))]
        return Behaviour(event, tuple(guards), tuple(self._steps(rule, event, _Block(guards.copy()), ())))

    def _steps(self, rule: Rule, event: str, outer: _Block, calling: tuple[str, ...]) -> Iterator[Step]:
        actions = [(statement.node, statement.disabled) for statement in rule.actions]
        looped = max((i for i, (a, off) in enumerate(actions) if a.name.startswith("Loop") and not off), default=-1)
        stack = [outer]
        skips: list[tuple[float, list[Node]]] = []  # up to which action something must hold
        for index, (written, disabled) in enumerate(actions):
            self._budget -= 1
            if disabled or self._budget < 0:
                continue
            action = self._simplifier.simplify(written, event)
            name, condition = action.name, action.args[0] if action.args else FALSE
            ended = stack.pop() if name in ("Else If", "Else", "End") and len(stack) > 1 else _Block([])
            skips = [skip for skip in skips if index <= skip[0]]
            guards = [*stack[-1].guards, *(guard for _, skipped in skips for guard in skipped)]
            repeats = stack[-1].repeats or index <= looped
            if FALSE not in guards and name not in ("Else", "End"):
                yield Step(action, tuple(guards), repeats)
            if name in ("If", "Else If", "Else"):
                own, otherwise = (
                    ([], [FALSE]) if name == "Else" else (conjuncts(condition), conjuncts(negated(condition)))
                )
                inside = [*stack[-1].guards, *ended.otherwise, *own]
                stack.append(_Block(inside, stack[-1].repeats, ended.otherwise + otherwise))
            elif name in LOOPS:
                stack.append(_Block([*stack[-1].guards, *(conjuncts(condition) if name == "While" else ())], True))
            elif name in ("Skip", "Skip If") and action.args and action.args[-1].kind == "number":
                passed = conjuncts(negated(condition)) if name == "Skip If" else [FALSE]
                # A skip that can itself be skipped is how a compiler spells `else`.
                skips += [] if skips and name == "Skip" else [(index + float(action.args[-1].name), passed)]
            elif name == "Abort If" and not skips:
                stack[-1].guards += conjuncts(negated(condition))
            elif name in _LEAVES and not skips:
                self._leave(stack)
            elif name in ("Call Subroutine", "Start Rule") and FALSE not in guards:
                body = self._bodies.get(condition.name)
                if body and condition.name not in calling and len(calling) < MAX_CALL_DEPTH:
                    yield from self._steps(body, event, _Block(guards, repeats), (*calling, condition.name))

    def _leave(self, stack: list[_Block]) -> None:
        """Nothing follows in this block. After a lone `If` that leaves, its condition has failed."""
        block = stack[-1]
        if len(stack) > 1 and block.otherwise and FALSE not in block.guards:
            own = block.guards[len(stack[-2].guards) :]
            if not own:
                stack[-2].guards.append(FALSE)
            elif len(block.otherwise) == 1 and conjuncts(negated(block.otherwise[0])) == own:
                stack[-2].guards += block.otherwise
        block.guards.append(FALSE)


def behaviours(program: Program, simplifier: Simplifier) -> list[Behaviour]:
    """One for each enabled rule that an event can start, with the subroutines that it calls laid in."""
    tracer = _Tracer(program, simplifier)
    return [tracer.behaviour(rule) for rule in program.rules if not rule.disabled and not rule.subroutine]
