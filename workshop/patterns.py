"""Ask what a program does, in Workshop code with wildcards. docs/scenarios.md describes the language."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count

from workshop.behaviour import Behaviour, Step, behaviours
from workshop.checker import did_you_mean
from workshop.flow import LOOPS
from workshop.reader import read
from workshop.simplify import Simplifier, literal
from workshop.tree import Node, Program, Setting
from workshop.vocabulary import ACTIONS, CONSTANTS, VALUES, fold

MAX_WORK = 2_000_000  # comparisons for one pattern

Bindings = dict[str, Node]

_ANY = "_"
_HELPERS = ("Any Of", "All Of", "None Of", "Contains", "Between")
_STRUCTURE = ("If", "Else If", *LOOPS)
_SYMMETRIC = ("Add", "Multiply", "And", "Or", "Min", "Max", "Distance Between")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_VARIABLES = ("Global Variable", "Player Variable")


class PatternError(ValueError):
    pass


class TooComplex(Exception):
    """A program that can't be decided within the limits."""


def _is_wildcard(node: Node) -> bool:
    return node.name.startswith(_ANY) and node.kind != "text"


class Pattern:
    def __init__(self, code: str) -> None:
        reading = read(code)
        for problem in reading.errors:
            written = reading.text[problem.start : problem.end]
            stops = problem.code == "parse-error" and problem.message.startswith(("expected", "only"))
            misspelt = problem.code in ("unknown-action", "unknown-value", "unknown-enum-member")
            if stops or (misspelt and written not in _HELPERS and not written.startswith(_ANY)):
                raise PatternError(f"line {reading.position(problem.start)[0]} of the pattern: {problem.message}")
        self.settings = reading.program.settings or ()
        self.rules = list(zip(reading.program.rules, behaviours(reading.program, Simplifier()), strict=False))
        if len(self.rules) != len(reading.program.rules) or not (self.settings or self.rules):
            raise PatternError("a pattern is settings and rules, none disabled or a subroutine's")
        self.events = [_events(rule.event) for rule, _ in self.rules]
        for rule, _ in self.rules:
            for statement in (*rule.conditions, *rule.actions):
                _require_known(statement.node)


def _events(event: Node) -> set[str] | None:
    """The events that a pattern's rule stands for. With no `event` section, any."""
    if event.start == event.end:
        return None
    names = {written.strip(): CONSTANTS["Event"].find(written.strip()) for written in event.name.split("|")}
    for written, name in names.items():
        if name is None:
            raise PatternError(f"unknown event {written!r}{did_you_mean(written, CONSTANTS['Event'].all)}")
    return {name for name in names.values() if name}


def _require_known(root: Node) -> None:
    for node in root.walk():
        if node.kind == "unknown" and node.name not in _HELPERS and not _is_wildcard(node):
            raise PatternError(f"unknown name {node.name!r}{did_you_mean(node.name, [*ACTIONS, *VALUES, *_HELPERS])}")
        if node.name == "Between" and [arg.kind for arg in node.args] != ["number"] * 2:
            raise PatternError("Between takes two numbers")


def _has_settings(wanted: Sequence[Setting], found: Sequence[Setting]) -> bool:
    def agrees(pattern: str | None, text: str | None) -> bool:
        return pattern == _ANY or fold(text or "") in map(fold, (pattern or "").split("|"))

    # A list, such as the enabled heroes, is meant whole unless it has a `_`.
    items = [setting.name for setting in wanted if setting.value is None and setting.children is None]
    if items and not all(any(agrees(item, setting.name) for item in items) for setting in found):
        return False
    return all(
        any(
            agrees(one.name, other.name)
            and agrees(one.value, other.value)
            and _has_settings(one.children or (), other.children or ())
            for other in found
        )
        for one in wanted
        if one != Setting(_ANY)
    )


def _written_variables(program: Program) -> set[Node]:
    actions = (action for rule in program.rules for action in rule.live_actions)
    return {arg for action in actions for arg in action.args if arg.kind in ("global", "player")}


class Matcher:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._work = count()

    @cached_property
    def _behaviours(self) -> list[Behaviour]:
        return behaviours(self._program, Simplifier(_written_variables(self._program)))

    @cached_property
    def _writes(self) -> dict[Node, list[Node]]:
        """The live actions that write each variable."""
        found: dict[Node, dict[Node, None]] = {}
        for step in (step for behaviour in self._behaviours for step in behaviour.steps):
            for name in step.action.args:
                if name.kind in ("global", "player"):
                    found.setdefault(name, {})[step.action] = None
        return {name: list(actions) for name, actions in found.items()}

    def matches(self, pattern: Pattern) -> bool:
        self._work = count()
        try:
            found = next(self._rules(pattern, 0, {}), None) is not None
        except RecursionError:
            raise TooComplex from None
        return found and _has_settings(pattern.settings, self._program.settings or ())

    def _rules(self, pattern: Pattern, index: int, bound: Bindings) -> Iterator[Bindings]:
        if index == len(pattern.rules):
            yield bound
            return
        wanted, events = pattern.rules[index][1], pattern.events[index]
        steps = [step for step in wanted.steps if step.action.name not in _STRUCTURE]
        seen = []
        for rule in self._behaviours:
            if events is None or rule.event in events:
                # A rule that only has conditions still has to do something under them.
                for more in self._steps(
                    steps or [Step(Node("unknown", _ANY), wanted.guards, False)], rule.steps, bound
                ):
                    if more not in seen:
                        seen.append(more)
                        yield from self._rules(pattern, index + 1, more)

    def _steps(self, wanted: Sequence[Step], steps: Sequence[Step], bound: Bindings) -> Iterator[Bindings]:
        """The wanted steps in their order, with any others between."""
        if not wanted:
            yield bound
            return
        for index, step in enumerate(steps):
            if step.repeats or not wanted[0].repeats:
                for acted in self._node(wanted[0].action, step.action, bound):
                    for guarded in self._guards(wanted[0].guards, step.guards, acted):
                        yield from self._steps(wanted[1:], steps[index + 1 :], guarded)

    def _guards(self, wanted: Sequence[Node], guards: Sequence[Node], bound: Bindings) -> Iterator[Bindings]:
        if not wanted or wanted[0].name == _ANY:
            yield from self._guards(wanted[1:], guards, bound) if wanted else [bound]
        elif wanted[0].name == "None Of":
            if not any(
                True for guard in guards for ruled_out in wanted[0].args for _ in self._node(ruled_out, guard, bound)
            ):
                yield from self._guards(wanted[1:], guards, bound)
        else:
            for guard in guards:
                for more in self._node(wanted[0], guard, bound):
                    yield from self._guards(wanted[1:], guards, more)

    def _each(self, pairs: Sequence[tuple[Node, Node]], bound: Bindings) -> Iterator[Bindings]:
        if not pairs:
            yield bound
            return
        for more in self._node(*pairs[0], bound):
            yield from self._each(pairs[1:], more)

    def _node(self, wanted: Node, node: Node, bound: Bindings) -> Iterator[Bindings]:
        if next(self._work) > MAX_WORK:
            raise TooComplex
        if _is_wildcard(wanted):
            if bound.get(wanted.name, node) == node:
                yield bound if wanted.name == _ANY else bound | {wanted.name: node}
            return
        match wanted.name if wanted.kind == "unknown" else None:
            case "Any Of":
                yield from (more for choice in wanted.args for more in self._node(choice, node, bound))
            case "All Of":
                yield from self._each([(part, node) for part in wanted.args], bound)
            case "None Of":
                yield from [] if any(True for no in wanted.args for _ in self._node(no, node, bound)) else [bound]
            case "Contains":
                yield from self._contains(wanted.args, node, bound)
            case _:
                for form in self._forms(node):
                    yield from self._same(wanted, form, bound)

    def _same(self, wanted: Node, node: Node, bound: Bindings) -> Iterator[Bindings]:
        value, asked = literal(node), literal(wanted)
        if wanted.kind == "unknown":
            low, high = (float(limit.name) for limit in wanted.args)
            yield from [bound] if value is not None and low <= value <= high else []
        elif asked is not None:
            yield from [bound] if asked == value else []
        elif wanted.kind == "text":
            text = node.args[0] if node.name == "Custom String" and node.args else node
            yield from [bound] if text.kind == "text" and wanted.name.casefold() in text.name.casefold() else []
        elif wanted.name == node.name and node.kind != "text" and len(wanted.args) <= len(node.args):
            orders = [node.args]
            if node.name in _SYMMETRIC:
                orders.append(node.args[::-1])
            elif node.name == "Compare" and len(node.args) == 3:
                left, sign, right = node.args
                orders.append((right, Node("constant", _MIRRORED.get(sign.name, sign.name), domain=sign.domain), left))
            for args in orders:
                yield from self._each(list(zip(wanted.args, args, strict=False)), bound)

    def _forms(self, node: Node) -> Iterator[Node]:
        """A value, and what it stands for if it is a variable that is only ever set to one thing."""
        seen = set()
        while node not in seen:
            yield node
            if node.name not in _VARIABLES or not node.args:
                return
            seen.add(node)
            writes = self._writes.get(node.args[-1], [])
            if len({write.args[-1] for write in writes}) != 1 or any(w.name != f"Set {node.name}" for w in writes):
                return
            node = writes[0].args[-1]

    def _contains(self, parts: Sequence[Node], node: Node, bound: Bindings) -> Iterator[Bindings]:
        if not parts:
            yield bound
            return
        for source in self._sources(node):
            for more in self._node(parts[0], source, bound):
                yield from self._contains(parts[1:], node, more)

    def _sources(self, node: Node) -> Iterator[Node]:
        """All that a value is made from, followed through the variables that it reads."""
        roots, followed = [node], set()
        for root in roots:
            for part in root.walk():
                yield part
                if part.name in _VARIABLES and part.args and (name := part.args[-1]) not in followed:
                    followed.add(name)
                    roots += [
                        arg for write in self._writes.get(name, []) for arg in write.args[write.args.index(name) + 1 :]
                    ]
