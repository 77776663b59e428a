"""Ask what a program does, in Workshop code with wildcards. docs/patterns.md describes the language."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from workshop.behaviour import Behaviour, Budget, Step, TooComplex, Tracer
from workshop.checker import did_you_mean
from workshop.dataflow import Dataflow, Parts
from workshop.expressions import number
from workshop.flow import LOOPS
from workshop.reader import read
from workshop.simplify import FALSE, VARIABLES, Simplifier, compare, literal, negated
from workshop.tree import Node, Program, Rule, Setting, Statement
from workshop.vocabulary import ACTIONS, CONSTANTS, VALUES, fold

__all__ = ["Matcher", "Pattern", "PatternError", "TooComplex"]

Bindings = frozenset[tuple[str, Node]]

_ANY = "_"
_ANY_ACTION = Node("unknown", _ANY)
_END = Statement(Node("action", "End"))
_HELPERS = ("Any Of", "All Of", "None Of", "Contains", "Depends On", "Between")
_STRUCTURE = ("If", "Else If", *LOOPS)
_SYMMETRIC = ("Add", "Multiply", "And", "Or", "Min", "Max", "Distance Between")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}
_NAMES = ("global", "player", "subroutine")
_EVENT = re.compile(r"(\bevent\s*\{\s*)([^;{}]*\|[^;{}]*)")
_EVENTS = CONSTANTS["Event"]


class PatternError(ValueError):
    pass


def _is_wildcard(node: Node) -> bool:
    return node.name.startswith(_ANY) and node.kind != "text"


def _as_written(node: Node) -> Node:
    """Undo what the reader supplies: default arguments, and `Global.` before a name that it has met as a global."""
    if node.name == "Global Variable" and node.args and node.start == node.args[0].start and _is_wildcard(node.args[0]):
        return node.args[0]
    return replace(node, args=tuple(_as_written(arg) for arg in node.args if arg.start != arg.end))


def _event(written: str) -> str:
    if name := _EVENTS.find(written := written.strip()):
        return name
    raise PatternError(f"unknown event {written!r}{did_you_mean(written, _EVENTS.all)}")


class _Wanted:
    """One rule of a pattern."""

    def __init__(self, rule: Rule, events: set[str] | None) -> None:
        self.subroutine = (rule.subroutine or _ANY) if rule.event.name == "Subroutine" else None
        self._events = None if self.subroutine else events
        # An empty rule or block still has to do something.
        actions = [Statement(_as_written(action)) for action in rule.live_actions] or [Statement(_ANY_ACTION)]
        conditions = tuple(Statement(_as_written(one.node)) for one in rule.conditions if not one.disabled)
        filled = []
        for action, following in pairwise([*actions, _END]):
            is_empty = action.node.name in _STRUCTURE and following.node.name == "End"
            filled += [action, Statement(_ANY_ACTION)] if is_empty else [action]
        closing = [_END] * len(filled)  # for whatever is still open
        self._rule = replace(rule, conditions=conditions, actions=(*filled, *closing))
        self._steps: dict[str, list[Step]] = {}
        for node in (*rule.event.args, *(statement.node for statement in (*conditions, *actions))):
            _require_known(node)
        if not self._trace(""):
            raise PatternError("a rule of the pattern can never run")

    def steps(self, event: str) -> list[Step]:
        """What is wanted of a rule with this event, which tells who the event player is. Nothing, if it is another."""
        if event not in self._steps:
            if self._events is None:
                self._steps[event] = self._trace("" if event == "Ongoing - Global" else event)
            else:
                self._steps[event] = self._trace(event) if event in self._events else []
        return self._steps[event]

    def _trace(self, event: str) -> list[Step]:
        traced = Tracer(Program(None, (), ()), Simplifier()).behaviour(self._rule, event)
        return [step for step in traced.steps if step.action.name not in _STRUCTURE]


class Pattern:
    def __init__(self, code: str) -> None:
        # The reader knows no `A | B`. It gets a stand-in of the same length, so that places stay as they are.
        code = code.removeprefix("\ufeff").replace("\r\n", "\n")
        named = {found.start(2): set(map(_event, found[2].split("|"))) for found in _EVENT.finditer(code)}
        reading = read(_EVENT.sub(lambda found: found[1] + "Player Died".ljust(len(found[2])), code))
        for problem in reading.errors:
            written = reading.text[problem.start : problem.end]
            stops = problem.code in ("parse-error", "unknown-locale") and not _is_expected(problem.message)
            misspelt = problem.code in ("unknown-action", "unknown-value", "unknown-enum-member")
            if stops or (misspelt and not _is_ours(written)):
                raise PatternError(f"line {reading.position(problem.start)[0]} of the pattern: {problem.message}")
        program = reading.program
        if any(rule.disabled for rule in program.rules) or not (program.settings or program.rules):
            raise PatternError("a pattern is settings and rules, none disabled")

        def events(event: Node) -> set[str] | None:
            return None if event.start == event.end else named.get(event.start) or {_event(event.name)}

        self.settings = program.settings or ()
        try:
            self.rules = [_Wanted(rule, events(rule.event)) for rule in program.rules]
        except (TooComplex, RecursionError):
            raise PatternError("the pattern is too large") from None


def _is_expected(message: str) -> bool:
    """Whether this is a mistake only in a program: a pattern can mix actions with values, and leave out an `End`."""
    return message.endswith(("can't be used as a value", "an assignment belongs", "after its last action"))


def _is_ours(name: str) -> bool:
    """Whether a name that a program couldn't use has a meaning in a pattern."""
    return name.startswith(_ANY) or name in _HELPERS or name in _EVENTS.all


def _require_known(root: Node) -> None:
    for node in root.walk():
        if node.kind == "unknown" and not _is_ours(node.name):
            raise PatternError(f"unknown name {node.name!r}{did_you_mean(node.name, [*ACTIONS, *VALUES, *_HELPERS])}")
        signature = {"action": ACTIONS, "value": VALUES}.get(node.kind, {}).get(node.name)
        if signature and not signature.variadic and len(node.args) > len(signature.params):
            raise PatternError(f"{node.name} takes no more than these arguments: {signature}")
        if node.kind != "unknown" or node.name not in _HELPERS:
            continue
        limits = [float(arg.name) for arg in node.args if arg.kind == "number"]
        if node.name == "Between" and not (len(limits) == len(node.args) == 2 and limits == sorted(limits)):
            raise PatternError("Between takes two numbers, the lower first")
        if not node.args:
            raise PatternError(f"{node.name} needs something in its brackets")


def _has_settings(wanted: Sequence[Setting], found: Sequence[Setting]) -> bool:
    def agrees(pattern: str | None, text: str | None) -> bool:
        return pattern == _ANY or fold(text or "") in map(fold, (pattern or "").removeprefix("?").split("|"))

    # A list, such as the enabled heroes, is meant whole unless it has a `_`. A `?` marks what it may have.
    items = [setting.name for setting in wanted if setting.value is None and setting.children is None]
    if items and not all(any(agrees(item, setting.name) for item in items) for setting in found):
        return False
    return all(
        any(
            agrees(one.name, other.name)
            and not (one.name == _ANY and other.name.startswith("disabled "))
            and agrees(one.value, other.value)
            and _has_settings(one.children or (), other.children or ())
            for other in found
        )
        for one in wanted
        if one != Setting(_ANY) and not one.name.startswith("?")
    )


def _tests(guard: Node) -> Iterator[Node]:
    """A condition, and its other spelling if it only asks whether something is 0."""
    yield guard
    match guard.name, guard.args:
        case "Not", (inner,):
            yield compare(inner, "==", FALSE)
        case "Compare", (left, sign, right):
            for side, other in ((left, right), (right, left)):
                if sign.name in ("==", "!=") and literal(other) == 0:
                    yield side if sign.name == "!=" else negated(side)
        case name, _ if name in VARIABLES:
            yield compare(guard, "!=", FALSE)


def _names(action: Node) -> set[str]:
    """The names that a matching action can have. Empty if it can have any."""
    inner = list(map(_names, action.args)) if action.kind == "unknown" else []
    if action.name == "All Of" or (action.name == "Any Of" and all(inner)):
        return set().union(*inner)
    return {action.name} if action.kind == "action" else set()


def _candidates(wanted: Node, parts: Parts) -> list[Node]:
    """The parts that could match, which spares trying the rest."""
    if wanted.kind == "unknown" and wanted.name == "Any Of":
        return [part for choice in wanted.args for part in _candidates(choice, parts)]
    if _is_wildcard(wanted) or wanted.kind == "text" or wanted.name in (*_HELPERS, "Hero"):
        return [part for named in parts.values() for part in named]
    if (value := literal(wanted)) is not None:
        return [part for name in (number(value).name, "true", "false", "null") for part in parts.get(name, [])]
    return parts.get(wanted.name.casefold(), [])


class Matcher:
    """Each search takes the bindings so far, and returns every way of extending them."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._budget = Budget()
        self._found: dict[tuple[int, int, Bindings], set[Bindings]] = {}

    @cached_property
    def _traced(self) -> Dataflow | None:
        """Giving up takes the longest, so that is remembered too."""
        with suppress(TooComplex, RecursionError):
            return Dataflow(self._program)
        return None

    @property
    def _flow(self) -> Dataflow:
        if self._traced is None:
            raise TooComplex
        return self._traced

    def matches(self, pattern: Pattern) -> bool:
        if not _has_settings(pattern.settings, self._program.settings or ()):
            return False
        self._budget, self._found = Budget(), {}
        ways: set[Bindings] = {frozenset()}
        try:
            for wanted in pattern.rules:
                rules = self._flow.behaviours
                ways = {more for bound in ways for rule in rules for more in self._rule(wanted, rule, bound)}
        except RecursionError:
            raise TooComplex from None
        return bool(ways)

    def _rule(self, wanted: _Wanted, rule: Behaviour, bound: Bindings) -> Iterable[Bindings]:
        """The wanted steps in their order, with any others between."""
        self._budget.spend(1 + len(rule.steps) // 10)  # to pass over a step costs far less than to compare it
        if not (asked := wanted.steps(rule.event)):
            return ()
        steps = rule.steps
        if name := wanted.subroutine:
            steps = tuple(step for step in steps if name in step.within or (step.within and name.startswith(_ANY)))
        # Of two matches with the same bindings, the earlier leaves more to go on with. So nothing is tried twice.
        starts = {bound: 0}
        for one in asked:
            names = _names(one.action)
            places = [index for index, step in enumerate(steps) if not names or step.action.name in names]
            following: dict[Bindings, int] = {}
            for way, start in starts.items():
                self._budget.spend(len(places) + 1)
                for index in places[bisect_left(places, start) :]:
                    for more in self._step(one, steps[index], way):
                        following[more] = min(index + 1, following.get(more, len(steps)))
            starts = following
        return starts

    def _step(self, wanted: Step, step: Step, bound: Bindings) -> set[Bindings]:
        if (wanted.repeats and not step.repeats) or (wanted.action.name == _ANY and step.action.name in _STRUCTURE):
            return set()
        ways = self._node(wanted.action, step.action, bound)
        tests = [test for guard in step.guards for test in _tests(guard)] if ways and wanted.guards else []
        for guard in wanted.guards:
            if guard.name == "None Of":
                ways = {way for way in ways if not any(self._among(no, tests, {way}) for no in guard.args)}
            elif guard.name != _ANY:
                ways = self._among(guard, tests, ways)
        return ways

    def _among(self, wanted: Node, nodes: Sequence[Node], ways: set[Bindings]) -> set[Bindings]:
        return {more for way in ways for node in nodes for more in self._node(wanted, node, way)}

    def _within(self, wanted: Node, parts: Parts, bound: Bindings) -> set[Bindings]:
        """Many actions read the same variables, so the answer is kept."""
        self._budget.spend()
        if (key := (id(wanted), id(parts), bound)) not in self._found:
            self._found[key] = self._among(wanted, _candidates(wanted, parts), {bound})
        return self._found[key]

    def _each(self, pairs: Iterable[tuple[Node, Node]], bound: Bindings) -> set[Bindings]:
        ways = {bound}
        for wanted, node in pairs:
            ways = self._among(wanted, [node], ways)
        return ways

    def _node(self, wanted: Node, node: Node, bound: Bindings) -> set[Bindings]:
        self._budget.spend()
        if wanted.name == _ANY and wanted.kind != "text":
            return {bound}
        if _is_wildcard(wanted):
            return {bound | {(wanted.name, node)}} if dict(bound).get(wanted.name, node) == node else set()
        match wanted.name if wanted.kind == "unknown" else None:
            case "Any Of":
                return {more for choice in wanted.args for more in self._node(choice, node, bound)}
            case "All Of":
                return self._each(((part, node) for part in wanted.args), bound)
            case "None Of":
                return set() if any(self._node(no, node, bound) for no in wanted.args) else {bound}
            case "Contains" | "Depends On":
                ways, sources = {bound}, self._flow.sources(node, with_causes=wanted.name == "Depends On")
                for part in wanted.args:
                    ways = {more for way in ways for parts in sources for more in self._within(part, parts, way)}
                return ways
        return {more for form in self._flow.forms(node) for more in self._same(wanted, form, bound)}

    def _same(self, wanted: Node, node: Node, bound: Bindings) -> set[Bindings]:
        if wanted.kind == "unknown" and wanted.name == "Between":
            low, high = (float(limit.name) for limit in wanted.args)
            return {bound} if (value := literal(node)) is not None and low <= value <= high else set()
        if (asked := literal(wanted)) is not None:
            return {bound} if asked == literal(node) else set()
        if wanted.kind == "text":
            text = node.args[0] if node.name == "Custom String" and node.args else node
            return {bound} if text.kind == "text" and wanted.name.casefold() in text.name.casefold() else set()
        if wanted.name == "Hero" and node.domain == "Hero":
            return self._among(wanted.args[0], [node], {bound}) if wanted.args else {bound}
        # Inside a helper nothing tells a constant's kind, so only what an author can name freely is told apart.
        is_lookalike = node.kind in ("text", *_NAMES) and node.kind != wanted.kind
        is_named = wanted.name == node.name or (node.kind == "constant" and fold(wanted.name) == fold(node.name))
        if not is_named or is_lookalike or len(wanted.args) > len(node.args):
            return set()
        orders = [node.args]
        if node.name in _SYMMETRIC:
            orders.append(node.args[::-1])
        elif node.name == "Compare" and len(node.args) == 3:
            left, sign, right = node.args
            orders.append(compare(right, _MIRRORED.get(sign.name, sign.name), left).args)
        return {more for args in orders for more in self._each(zip(wanted.args, args, strict=False), bound)}
