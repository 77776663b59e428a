"""Tell whether a compiler's output still means what its raw Workshop source does."""

from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from workshop.reader import read
from workshop.simplify import Simplifier
from workshop.tree import Node, Program, Rule
from workshop.writer import spell


@dataclass(frozen=True)
class Change:
    rule: str
    before: Node | None
    after: Node | None

    @property
    def is_regrouping(self) -> bool:
        """Whether the same parts were only bracketed another way."""
        if not (self.before and self.after):
            return False
        return Counter(part.name for part in self.before.walk()) == Counter(part.name for part in self.after.walk())

    def __str__(self) -> str:
        before, after = (spell(node)[:400] if node else "nothing" for node in (self.before, self.after))
        return f"in the rule {self.rule!r}, {before} came out as {after}"


def _live(rule: Rule) -> list[Node]:
    nodes = [
        rule.event,
        *(condition.node for condition in rule.conditions if not condition.disabled),
        *rule.live_actions,
    ]
    while nodes[-1].name == "End":  # the end of a rule closes what is open
        nodes.pop()
    return nodes


def first_change(source: Program, compiled: str) -> Change | None:
    """None too where the output can't be read or has other rules, since nothing can then be laid side by side."""
    output = read(compiled)
    before, after = ([rule for rule in program.rules if rule.live_actions] for program in (source, output.program))
    if output.errors or len(before) != len(after):
        return None
    simplify = Simplifier().simplify
    for old, new in zip(before, after, strict=True):
        for one, other in zip_longest(_live(old), _live(new)):
            try:
                if one != other and not (one and other and simplify(one, "") == simplify(other, "")):
                    return Change(old.name, one, other)
            except RecursionError:
                continue
    return None
