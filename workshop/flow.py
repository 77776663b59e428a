"""Find the blocks in a rule's flat list of actions."""

from collections.abc import Iterator

from workshop.tree import Node, Rule

LOOPS = ("While", "For Global Variable", "For Player Variable")
_OPENERS = ("If", *LOOPS)


def blocks(actions: list[Node]) -> Iterator[tuple[int, int]]:
    """Each block's opening index and that of its `End`. The end of the rule closes what is still open."""
    opened = []
    for index, action in enumerate(actions):
        if action.name in _OPENERS:
            opened.append(index)
        elif action.name == "End" and opened:
            yield opened.pop(), index
    yield from ((start, len(actions)) for start in opened)


def unclosed_loops(rule: Rule) -> list[Node]:
    # An author can disable an `End` alone, and the game exports that.
    actions = [action.node for action in rule.actions if not action.disabled or action.node.name == "End"]
    return [actions[start] for start, end in blocks(actions) if end == len(actions) and actions[start].name in LOOPS]
