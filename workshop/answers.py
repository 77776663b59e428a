"""Hold a backend's answers about raw Workshop to what the reader knows.

Tools differ on whether disabled code counts, so an answer is wrong only where it is under either reading.
"""

from collections.abc import Collection

from workshop.symbols import Reference, references
from workshop.tree import Program
from workshop.vocabulary import ACTION_NAMES, CONSTANTS, VALUE_NAMES, fold


def _is_live(program: Program, use: Reference) -> bool:
    rule = program.rules[use.rule or 0]
    return not rule.disabled and use.action is not None and not rule.actions[use.action].disabled


def missed_name(query: str, kind: str | None, spellings: Collection[str]) -> str | None:
    """The name that was asked for, if the game has it and the answer doesn't."""
    tables = {"action": ACTION_NAMES, "value": VALUE_NAMES, "event": CONSTANTS["Event"]}
    name = next(filter(None, (names.find(query) for of, names in tables.items() if kind in (None, of))), None)
    return name if name and not {fold(name), fold(query)}.intersection(map(fold, spellings)) else None


def wrong_references(program: Program, scope: str, name: str, rules: Collection[int]) -> list[str] | None:
    """The rules that do use a name, if `rules` aren't those."""
    uses = [
        use for use in references(program) if use.rule is not None and (use.node.kind, use.node.name) == (scope, name)
    ]
    must, may = {use.rule for use in uses if _is_live(program, use)}, {use.rule or 0 for use in uses}
    return None if must <= set(rules) <= may else [program.rules[index].name for index in sorted(may)]


def wrong_calls(program: Program, edges: Collection[tuple[str, str]]) -> list[tuple[str, str]] | None:
    """Which rules do call which subroutines, if `edges` aren't those."""
    calls = {
        use: (program.rules[use.rule or 0].name, use.node.name) for use in references(program) if use.use == "call"
    }
    must = {edge for use, edge in calls.items() if _is_live(program, use) and _is_plain_call(program, use)}
    return None if must <= set(edges) <= set(calls.values()) else sorted(set(calls.values()))


def _is_plain_call(program: Program, use: Reference) -> bool:
    return program.rules[use.rule or 0].actions[use.action or 0].node.name == "Call Subroutine"
