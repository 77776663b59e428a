"""Find the mistakes in a program that reads.

The game takes almost any value in almost any place, so a type is wrong here only where no export has it that way.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from workshop.expressions import NAME_TYPES
from workshop.flow import unclosed_loops
from workshop.tree import Node, Problem, Program, Setting
from workshop.vocabulary import ACTIONS, CONSTANTS, VALUE_DOMAINS, VALUES, Names, Parameter, Signature, near_misses

MAX_PROBLEMS = 200  # of each severity; each costs a search for near misses

# The game leaves out the declaration of a slot that still has its first name: A to DX, and Sub0 to Sub127.
_DEFAULT_VARIABLE = re.compile(r"[A-C]?[A-Z]|D[A-X]")
_DEFAULT_SUBROUTINE = re.compile(r"Sub([1-9]?[0-9]|1[01][0-9]|12[0-7])")
_ANYTHING = Parameter("", ("Any",))
_FILTERS = (("EventTeam",), ("EventPlayer", "Hero"))
_TEAMS = Names(["General", "Team 1", "Team 2"])
_HERO_LIST = re.compile(r"(en|dis)abled heroes")
_MAP_LIST = re.compile(r"(en|dis)abled maps")
_MAP_VARIANT = re.compile(r"(?<!\S)(0|[0-9]{10,})(?!\S)")  # the time of day, as in `Petra 972777519512068154`


def did_you_mean(written: str, names: Iterable[str]) -> str:
    return "".join(f" (did you mean {name!r}?)" for name in near_misses(written, names))


def check(program: Program) -> list[Problem]:
    uses: list[Node] = []
    mistakes = list(islice(_mistakes(program, uses), MAX_PROBLEMS))
    return mistakes + list(islice(_undeclared(program, uses), MAX_PROBLEMS))


def _problem(code: str, message: str, node: Node) -> Problem:
    return Problem(code, message, node.start, node.end)


def _unknown(what: str, node: Node, names: Iterable[str]) -> Problem:
    code = f"unknown-{what.replace(' ', '-')}"
    return _problem(code, f"unknown {what} {node.name[:100]!r}{did_you_mean(node.name, names)}", node)


def _members(types: Iterable[str]) -> list[str]:
    return [member for domain in types if domain in CONSTANTS for member in CONSTANTS[domain].all]


def _mistakes(program: Program, uses: list[Node]) -> Iterator[Problem]:
    """Yield the errors, and add each use of a variable or subroutine to `uses` on the way."""
    yield from _setting_mistakes(program.settings or (), ())
    declared = set()
    for node in (declaration.node for declaration in program.declarations):
        if node in declared and node.kind != "subroutine":
            yield _problem("duplicate-declaration", f"{node.name!r} is declared twice; remove or rename one", node)
        declared.add(node)
    subroutines = [node.name for node in declared if node.kind == "subroutine"]
    for rule in program.rules:
        yield from _event_mistakes(rule.event)
        stack = [(statement.node, _ANYTHING) for statement in rule.conditions]
        stack += [(node, _ANYTHING) for node in rule.event.args if node.kind == "subroutine"]
        for node in (statement.node for statement in rule.actions):
            if node.kind == "action":
                yield from _arguments(node, ACTIONS[node.name], stack)
            elif node.kind == "unknown":
                yield _unknown("action", node, ACTIONS)
            else:
                yield _problem("parse-error", "this is a value, where an action or an assignment belongs", node)
        while stack:
            node, param = stack.pop()
            if node.kind in ("global", "player"):
                uses.append(node)
            elif node.kind == "subroutine":
                if node not in declared and not _DEFAULT_SUBROUTINE.fullmatch(node.name):
                    yield _unknown("subroutine", node, subroutines)
            elif problem := _misfit(node, param):
                yield problem
            if node.kind == "value":
                yield from _arguments(node, VALUES[node.name], stack)
        for loop in unclosed_loops(rule):
            yield _problem("parse-error", f"this {loop.name} has no End; add 'End;' after its last action", loop)


def _setting_names(setting: Setting, path: tuple[str, ...]) -> tuple[str, Names] | None:
    """What a line must name, if the vocabulary can tell. It has no keys or values of settings."""
    match path:
        case ("heroes",):
            return "team", _TEAMS
        case ("heroes", _) if setting.children is not None and not _HERO_LIST.fullmatch(setting.name):
            return "hero", CONSTANTS["Hero"]
        case ("heroes", _, parent) if _HERO_LIST.fullmatch(parent):
            return "hero", CONSTANTS["Hero"]
        case ("modes", mode, parent) if _MAP_LIST.fullmatch(parent) and CONSTANTS["Gamemode"].find(mode):
            return "map", CONSTANTS["Map"]
    return None


def _setting_mistakes(settings: Iterable[Setting], path: tuple[str, ...]) -> Iterator[Problem]:
    for setting in settings:
        if named := _setting_names(setting, path):
            (what, names), name = named, _MAP_VARIANT.sub("", setting.name).strip()
            if name and not names.find(name):
                message = f"unknown {what} {name[:100]!r} in the settings{did_you_mean(name, names.all)}"
                yield Problem("unknown-setting", message, setting.start, setting.start + len(name))
        yield from _setting_mistakes(setting.children or (), (*path, setting.name))


def _event_mistakes(event: Node) -> Iterator[Problem]:
    if event.kind == "unknown":
        yield _unknown("event", event, _members(["Event"]))
        return
    count, wanted = {"Ongoing - Global": (0, "no more lines"), "Subroutine": (1, "the subroutine's name")}.get(
        event.name, (2, "a team and a player, such as 'All; All;'")
    )
    if len(event.args) != count:
        yield _problem("wrong-argument-count", f"{event.name!r} must be followed by {wanted}", event)
        return
    for node, domains in zip(event.args, _FILTERS, strict=False):
        if node.kind == "unknown":
            yield _unknown("enum member", node, _members(domains))


def _arguments(call: Node, signature: Signature, stack: list[tuple[Node, Parameter]]) -> list[Problem]:
    """Check how many arguments there are, and queue each with its parameter."""
    params = signature.params
    if len(call.args) == len(params) and not signature.variadic:
        stack += zip(call.args, params, strict=True)
        return []
    # With a wrong count there is no telling which argument was meant for which parameter.
    stack += [(arg, _ANYTHING) for arg in call.args]
    if signature.variadic:
        return []
    count = f"{signature.required} to {len(params)}" if signature.required < len(params) else len(params)
    message = f"{call.name!r} takes {count} argument(s), not {len(call.args)}: {signature}"
    # The engine ignores what is passed to something that takes nothing, and takes a bare `Add` for the operation.
    is_tolerated = not params or (not call.args and call.name in CONSTANTS["Operation"].all)
    return [Problem("wrong-argument-count", message, call.start, call.end, "warning" if is_tolerated else "error")]


def _misfit(node: Node, param: Parameter) -> Problem | None:
    types = param.types
    if node.kind == "unknown":
        domains = (node.domain,) if node.domain else types
        if members := [] if node.args else _members(domains):
            return _unknown("enum member", node, members if node.domain or _is_fixed(types) else [*members, *VALUES])
        return _unknown("value", node, VALUES)
    if node.kind == "action":
        return _problem("parse-error", f"{node.name!r} is an action, and can't be used as a value", node)
    actual = node.domain or (VALUES[node.name].returns if node.kind == "value" else _LITERALS[node.kind])
    if actual in types or types[0] in ("Any", "Boolean") or "Object" in types or not _is_wrong(node, actual, types):
        return None
    members = _members(types)
    wanted = f"one of {', '.join(members)}" if 0 < len(members) <= 10 else f"a {' or '.join(types)}"
    return _problem("wrong-argument-type", f"{param.name!r} must be {wanted}, but this is a {actual}", node)


_LITERALS = {"number": "Number", "text": "String"}


def _is_fixed(types: tuple[str, ...]) -> bool:
    """Whether the parameter is a choice from a menu, which nothing computes."""
    return types[0] in CONSTANTS and types[0] not in VALUE_DOMAINS


def _is_wrong(node: Node, actual: str, types: tuple[str, ...]) -> bool:
    if node.name == "Null" and node.kind == "value":
        return False
    if _is_fixed(types) or types[0] in NAME_TYPES:
        return "Any" not in actual and "Object" not in actual
    if node.kind == "constant":
        return not (actual in ("Team", "Color") and {"Team", "Color", "Player"}.intersection(types))
    is_plain = actual in ("String", "Vector") or (node.kind == "number" and node.name != "0")  # 0 is also Null
    return is_plain and types[0] in ("Number", "String", "Vector", "Player", *VALUE_DOMAINS)


def _undeclared(program: Program, uses: list[Node]) -> Iterator[Problem]:
    declared = [declaration.node for declaration in program.declarations]
    seen = set(declared)
    for node in sorted(uses, key=lambda node: node.start):
        if node not in seen and not _DEFAULT_VARIABLE.fullmatch(node.name):
            seen.add(node)
            hint = did_you_mean(node.name, (other.name for other in declared[:1000] if other.kind == node.kind))
            message = f"{node.kind} variable {node.name!r} is not declared in the variables block{hint}"
            yield Problem(f"unknown-{node.kind}-variable", message, node.start, node.end, "warning")
