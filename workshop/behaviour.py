"""What a program can do: each action that can run, with the event and the conditions under which it does.

A rule is followed once, top to bottom. Where paths join, a condition is kept only if it held on all of them, so `If`,
`Abort If` and `Skip If` come to the same thing.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from workshop.flow import LOOPS
from workshop.simplify import FALSE, TRUE, Simplifier, compare, conjuncts, literal, negated
from workshop.tree import Node, Program, Rule

MAX_WORK = 500_000  # subroutines that call each other twice would otherwise double without end
FOR_EVER = 999  # seconds; a Wait Until with such a timeout isn't meant to time out
_EVENT_PLAYER = Node("value", "Event Player")

Guards = tuple[Node, ...]
Path = Guards | None  # what has held on the way to a place, or None if nothing gets there


class TooComplex(Exception):
    """A program that can't be decided within the limits."""


@dataclass(slots=True)
class Budget:
    left: int = MAX_WORK

    def spend(self, work: int = 1) -> None:
        self.left -= work
        if self.left < 0:
            raise TooComplex


@dataclass(frozen=True, slots=True)
class Step:
    action: Node
    guards: Guards
    repeats: bool
    within: tuple[str, ...] = ()  # the subroutines that were called to get here


@dataclass(frozen=True, slots=True)
class Behaviour:
    event: str
    guards: Guards
    steps: tuple[Step, ...]


def _given(path: Path, condition: Node) -> Path:
    parts = conjuncts(condition)
    return None if path is None or FALSE in parts else (*path, *parts)


def _join(*paths: Path) -> Path:
    joined = None
    for path in paths:
        if joined is None:
            joined = path
        elif path is not None:
            held = set(map(id, path))
            joined = tuple(guard for guard in joined if id(guard) in held)
    return joined


def _distances(distance: Node) -> list[tuple[float, Node]] | None:
    """How far a skip can go, and when. None if that can't be told."""
    if (fixed := literal(distance)) is not None:
        return [(fixed, TRUE)]
    match distance:
        case Node(name="If-Then-Else", args=(condition, *options)):
            conditions = [condition, negated(condition)]
        case Node(name="Value In Array", args=(Node(name="Array", args=(*options,)), index)):
            conditions = [TRUE] * len(options)
            match index:  # OverPy's `switch`, with the default first
                case Node(name="Add", args=(Node(name="1"), Node(name="Index Of Array Value", args=(cases, subject)))):
                    if cases.name == "Array":
                        conditions = [TRUE, *(compare(subject, "==", case) for case in cases.args)]
        case _:
            return None
    known = [(far, when) for far, when in zip(map(literal, options), conditions, strict=False) if far is not None]
    return known if len(known) == len(options) else None


@dataclass(slots=True)
class _Block:
    start: int
    is_loop: bool
    passed_over: Path  # on to the next branch, or past the loop
    exits: list[Path] = field(default_factory=list)


class _Flow:
    """Follows the actions of one rule."""

    def __init__(self) -> None:
        self.rounds: dict[int, int] = {}  # for each place that is gone back to, the last that goes there
        self._here: Path = ()
        self._blocks: list[_Block] = []
        self._landings: defaultdict[int, list[Path]] = defaultdict(list)
        self._anywhere: Path = None  # after a skip of unknown length

    def follow(self, index: int, action: Node | None) -> Path:
        """Go past an action, or a disabled one, and return the path on which it runs."""
        here = self._here = _join(self._here, self._anywhere, *self._landings.pop(index, ()))
        if action is None:
            return None
        condition = action.args[0] if action.args else TRUE
        match action.name:
            case "If":
                self._blocks.append(_Block(index, False, _given(here, negated(condition))))
                self._here = _given(here, condition)
            case "Else If" | "Else" if self._blocks and not (block := self._blocks[-1]).is_loop:
                block.exits.append(here)
                here = block.passed_over
                self._here, block.passed_over = _given(here, condition), _given(here, negated(condition))
            case name if name in LOOPS:
                self._blocks.append(_Block(index, True, None if name == "While" and literal(condition) else here))
                self._here = _given(here, condition) if name == "While" else here
            case "End" if self._blocks:
                block = self._blocks.pop()
                if block.is_loop:
                    self._go_back(index, block.start + 1, here)
                self._here = _join(None if block.is_loop else here, block.passed_over, *block.exits)
            case "Break" | "Continue" if loop := next((b for b in reversed(self._blocks) if b.is_loop), None):
                if action.name == "Break":
                    loop.exits.append(here)
                else:
                    self._go_back(index, loop.start + 1, here)
                self._here = None
            case "Abort" | "Abort If":
                self._here = _given(here, negated(condition))
            case "Loop" | "Loop If":
                self._go_back(index, 0, _given(here, condition))
                self._here = None if literal(condition) else here
            case "Loop If Condition Is True" | "Loop If Condition Is False":
                self._go_back(index, 0, here)
            case "Skip" | "Skip If" if action.args:
                self._skip(index, condition if action.name == "Skip If" else TRUE, action.args[-1])
            case "Wait Until" if action.args and (literal(action.args[-1]) or 0) >= FOR_EVER:
                self._here = _given(here, condition)
        return None if action.name in ("Else", "End") else here

    def _go_back(self, index: int, start: int, path: Path) -> None:
        if path is not None:
            self.rounds[start] = index

    def _skip(self, index: int, condition: Node, distance: Node) -> None:
        taken, self._here = _given(self._here, condition), _given(self._here, negated(condition))
        if (distances := _distances(distance)) is None:
            self._anywhere = _join(self._anywhere, taken)
        for far, when in distances or ():
            self._landings[index + 1 + int(min(max(far, 0), MAX_WORK))].append(_given(taken, when))


def _filter_guards(event: Node) -> Iterator[Node]:
    """An event's team and player lines say the same as conditions would."""
    for line in event.args:
        if line.domain == "EventTeam" and line.name != "All":
            asked, answer = "Team Of", Node("constant", line.name, domain="Team")
        elif line.domain == "EventPlayer" and line.name.startswith("Slot "):
            asked, answer = "Slot Of", Node("number", line.name.removeprefix("Slot "))
        elif line.domain == "Hero":
            asked, answer = "Hero Of", line
        else:
            continue
        yield compare(Node("value", asked, (_EVENT_PLAYER,)), "==", answer)


class Tracer:
    def __init__(self, program: Program, simplifier: Simplifier) -> None:
        self._simplifier, self._budget = simplifier, Budget()
        # Where several rules claim one subroutine, the game runs the first.
        self._bodies = {rule.subroutine: rule for rule in reversed(program.rules) if not rule.disabled}
        self._traced: dict[tuple[int, str], list[Step]] = {}

    def behaviour(self, rule: Rule, event: str) -> Behaviour:
        """What a rule does when that event starts it, with the subroutines that it calls laid in."""
        conditions = [*_filter_guards(rule.event), *(c.node for c in rule.conditions if not c.disabled)]
        guards = tuple(guard for node in conditions for guard in conjuncts(self._simplifier.simplify(node, event)))
        steps = () if FALSE in guards else tuple(self._steps(rule, event, Step(TRUE, guards, False)))
        return Behaviour(event, guards, steps)

    def _steps(self, rule: Rule, event: str, caller: Step) -> Iterator[Step]:
        if (key := (id(rule), event)) not in self._traced:
            self._traced[key] = self._own_steps(rule, event)
        for own in self._traced[key]:
            action, guards, repeats = own.action, caller.guards + own.guards, caller.repeats or own.repeats
            self._budget.spend(1 + len(guards) + len(caller.within))
            if caller.within:  # a copy, so that an action's identity tells which call it belongs to
                action = Node(action.kind, action.name, action.args, action.start, action.end)
            yield Step(action, guards, repeats, caller.within)
            if action.name in ("Call Subroutine", "Start Rule") and action.args:
                if (name := action.args[0].name) in self._bodies and name not in caller.within:
                    call = Step(action, guards, repeats, (*caller.within, name))
                    yield from self._steps(self._bodies[name], event, call)

    def _own_steps(self, rule: Rule, event: str) -> list[Step]:
        flow, reached = _Flow(), []
        for index, statement in enumerate(rule.actions):
            action = None if statement.disabled else self._simplifier.simplify(statement.node, event)
            path = flow.follow(index, action)
            self._budget.spend(1 + len(path or ()))
            reached.append((action, path))
        steps, repeats_to = [], -1
        for index, (action, path) in enumerate(reached):
            repeats_to = max(repeats_to, flow.rounds.get(index, -1))
            if action and path is not None:
                steps.append(Step(action, path, index <= repeats_to))
        return steps


def behaviours(program: Program, simplifier: Simplifier) -> list[Behaviour]:
    """One for each enabled rule that an event can start."""
    tracer = Tracer(program, simplifier)
    started = (rule for rule in program.rules if not rule.disabled and rule.event.name != "Subroutine")
    return [tracer.behaviour(rule, rule.event.name) for rule in started]
