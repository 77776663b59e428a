"""What a program's variables can hold, what code that rules out, and what each value is made from."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from workshop.behaviour import Behaviour, Budget, Guards, Step, behaviours
from workshop.expressions import number
from workshop.flow import LOOPS
from workshop.simplify import ARITHMETIC, FALSE, VARIABLES, Simplifier, conjuncts, literal
from workshop.tree import Node, Program

Parts = dict[str, list[Node]]  # by name, in lower case
_Origin = Node | int  # a variable, or the pacing of the behaviour with this index

_SETTERS = ("Set Global Variable", "Set Player Variable")
_MODIFIERS = ("Modify Global Variable", "Modify Player Variable")
_PACING = ("Wait", "Wait Until", "Loop If", *LOOPS)  # these decide when the rest of their rule runs, and how often
_simplify = Simplifier().simplify


def _written(action: Node) -> Iterator[Node]:
    return (arg for arg in action.args if arg.kind in ("global", "player"))


def _is_read(node: Node) -> bool:
    return node.name in VARIABLES and bool(node.args)


def _with(node: Node, read: Node, value: float) -> Node:
    if node == read:
        return number(value)
    return replace(node, args=tuple(_with(arg, read, value) for arg in node.args)) if node.args else node


class _Reach:
    """Finds the steps that can run. Every variable starts at 0, and gets other values only from such steps."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._values: defaultdict[Node, set[float]] = defaultdict(lambda: {0})
        self._computed: set[Node] = set()  # variables that may hold anything
        self._open: set[int] = set()  # the guards that are known to let something through

    def live(self, steps: list[Step]) -> set[int]:
        waiting, count = steps, -1
        while len(waiting) != count:
            count = len(waiting)
            waiting = [step for step in waiting if not self._run(step)]
        return set(map(id, steps)) - set(map(id, waiting))

    def _run(self, step: Step) -> bool:
        self._budget.spend(1 + len(step.guards))
        if not all(id(guard) in self._open or self._can_hold(guard) for guard in step.guards):
            return False
        for name in _written(step.action):
            if step.action.name in _SETTERS and (value := literal(step.action.args[-1])) is not None:
                self._values[name].add(value)
            else:
                self._computed.add(name)
        return True

    def _can_hold(self, guard: Node) -> bool:
        nodes = list(guard.walk())
        for read in {node for node in nodes if _is_read(node) and node.args[-1] not in self._computed}:
            values = self._values[read.args[-1]]
            self._budget.spend(len(nodes) * len(values))
            if all(FALSE in conjuncts(_simplify(_with(guard, read, value), "")) for value in values):
                return False
        self._open.add(id(guard))
        return True


class Dataflow:
    """Nodes are remembered by identity, since hashing one walks all of it."""

    def __init__(self, program: Program) -> None:
        self._budget = Budget()
        named = {name for rule in program.rules for action in rule.live_actions for name in _written(action)}
        traced = behaviours(program, Simplifier(named))
        live = _Reach(self._budget).live([step for behaviour in traced for step in behaviour.steps])
        self.behaviours = [replace(b, steps=tuple(step for step in b.steps if id(step) in live)) for b in traced]
        self._writes: defaultdict[Node, list[Node]] = defaultdict(list)
        self._places: dict[int, tuple[Guards, int]] = {}  # each action's conditions, and its behaviour's index
        for index, behaviour in enumerate(self.behaviours):
            for step in behaviour.steps:
                self._places[id(step.action)] = step.guards, index
                for name in _written(step.action):
                    self._writes[name].append(step.action)
        self._held = {  # the variables that are only ever set to one thing
            name: writes[0].args[-1]
            for name, writes in self._writes.items()
            if all(write.name in _SETTERS and write.args[-1] == writes[0].args[-1] for write in writes)
        }
        # Each entry holds its node, so that no other can take over the id.
        self._forms: dict[int, list[Node]] = {}
        self._folded: dict[int, tuple[Node, Node]] = {}
        self._sources: dict[tuple[int, bool], tuple[Node, list[Parts]]] = {}
        self._origins: dict[tuple[_Origin, bool], tuple[Parts, set[_Origin]]] = {}

    def forms(self, node: Node) -> list[Node]:
        """A node, and all else that it stands for."""
        if not node.args:
            return [node]
        if id(node) not in self._forms:
            forms = [node]
            while forms[-1].args and (other := self._other_form(forms[-1])) not in forms:
                self._budget.spend(len(forms))
                forms.append(other)
            self._forms[id(node)] = forms
        return self._forms[id(node)]

    def _other_form(self, node: Node) -> Node:
        *rest, last = node.args
        if node.name in VARIABLES:
            return self._held.get(last, node)
        if node.name == "Update Every Frame":
            return last
        if node.name in _MODIFIERS and rest and rest[-1].name in ("Add", "Subtract"):
            amount = self._fold(last)
            if amount.kind == "number" and (rest[-1].name == "Subtract" or amount.name.startswith("-")):
                opposite = replace(rest[-1], name="Add" if rest[-1].name == "Subtract" else "Subtract")
                return replace(node, args=(*rest[:-1], opposite, number(-float(amount.name))))
        return self._fold(node)

    def _fold(self, node: Node) -> Node:
        """A calculation, worked out if the variables in it are constants."""
        if node.name not in (*VARIABLES, *ARITHMETIC, "Value In Array") or not node.args:
            return node
        if id(node) not in self._folded:
            self._folded[id(node)] = node, node  # variables can be defined by each other
            if node.name in VARIABLES:
                folded = self._fold(self._held.get(node.args[-1], node))
            else:
                args = tuple(map(self._fold, node.args))
                is_known = args[-1].kind == "number" and (args[0].kind == "number" or args[0].name == "Array")
                folded = self._fold(_simplify(replace(node, args=args), "")) if is_known and args != node.args else node
            if folded.kind in ("number", "constant") or (node.name in VARIABLES and folded.name == "Array"):
                self._folded[id(node)] = node, folded
        return self._folded[id(node)][1]

    def sources(self, node: Node, with_causes: bool) -> list[Parts]:
        """All that a node is made from, followed through the variables that it reads.

        Its causes are all that decides whether and when it runs, or the actions that write those variables.
        """
        if (key := (id(node), with_causes)) not in self._sources:
            found, followed = [self._split([node], [node] if with_causes else [])], set[_Origin]()
            for _, origins in found:
                self._budget.spend()
                found += [self._follow(origin, with_causes) for origin in origins - followed]
                followed |= origins
            self._sources[key] = node, [parts for parts, _ in found]
        return self._sources[key][1]

    def _follow(self, origin: _Origin, with_causes: bool) -> tuple[Parts, set[_Origin]]:
        if (origin, with_causes) not in self._origins:
            if isinstance(origin, int):
                found = self._split(list(_pacing(self.behaviours[origin])), [])
            else:
                writes = self._writes.get(origin, [])
                values = [arg for write in writes for arg in write.args[write.args.index(origin) + 1 :]]
                found = self._split(values, writes if with_causes else [])
            self._origins[origin, with_causes] = found
        return self._origins[origin, with_causes]

    def _split(self, values: list[Node], actions: list[Node]) -> tuple[Parts, set[_Origin]]:
        """The parts of these values and of these actions' conditions, in all their forms, and where they lead."""
        places = [self._places[id(action)] for action in actions if id(action) in self._places]
        roots = [*values, *(guard for guards, _ in places for guard in guards)]
        origins: set[_Origin] = {index for _, index in places}
        parts: Parts = {}
        self._budget.spend(len(roots))
        for root in {id(root): root for root in roots}.values():
            for part in root.walk():
                self._budget.spend()
                if _is_read(part):
                    origins.add(part.args[-1])
                for form in self.forms(part):
                    named = parts.setdefault(form.name.casefold(), [])
                    if form.args or form not in named:
                        named.append(form)
        return parts, origins


def _pacing(behaviour: Behaviour) -> Iterator[Node]:
    """What has a say in every action of a rule."""
    yield Node("event", behaviour.event)
    for step in behaviour.steps:
        if step.action.name in _PACING:
            yield from step.action.args
        elif step.action.name in ("Break", "Loop"):
            yield from step.guards
