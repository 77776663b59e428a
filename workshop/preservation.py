"""Find what a change has lost that it had no reason to touch."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from workshop.behaviour import Tracer
from workshop.scanner import TEXT
from workshop.simplify import Simplifier
from workshop.tree import Node, Program, Rule, Setting

# Where OverPy puts the `= 1` of every declaration, a new one's too.
_INITIALIZERS = ("Initialize global variables", "Initialize player variables")
# Both match strings too, so that a comment sign inside one is passed over. What is never closed is matched to the end,
# or each of many openings would be searched from again.
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_WORKSHOP_NOTES = re.compile(rf"(?P<note>{TEXT}(?!\s*+[-+,);:\]=?&|])|//.*|{_BLOCK})|(?::\s*+)?{TEXT}?")
_OVERPY_NOTES = re.compile(
    rf"(?P<note>^(?:macro|enum)\b.*(?:\n++[ \t]++\S.*)*|#(?:.*\\\n)*.*|{_BLOCK})"
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?""",
    re.M,
)
# A rule, with the comments directly above it.
_WORKSHOP_RULE = re.compile(
    rf"^(?://.*\n)*[ \t]*(?:disabled )?rule\s*\(\s*({TEXT})(?s:.*?)(?=^(?://|[ \t]*(?:disabled )?rule\s*\()|\Z)", re.M
)
_OVERPY_RULE = re.compile(
    r"""^(?:#(?!!).*\n)*(?:rule\s+(".*"|'.*')|def\s+(\w+)\s*\(\))\s*:.*(?:\n(?:[ \t].*)?$)*""", re.M
)


@dataclass(frozen=True)
class Leeway:
    """Globs for what may change."""

    rules: Collection[str] = ()
    add_to: Collection[str] = ()  # rules that may only gain actions
    settings: Collection[str] = ()
    notes: Collection[str] = ()


def _matches(name: str, patterns: Collection[str]) -> bool:
    return name in patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_named(rule: Rule, patterns: Collection[str]) -> bool:
    return _matches(rule.name, patterns) or bool(rule.subroutine and _matches(rule.subroutine, patterns))


def _is_in_order(wanted: Sequence[object], found: Sequence[object]) -> bool:
    remaining = iter(found)
    return all(item in remaining for item in wanted)


def _deeds(rule: Rule, program: Program) -> list[tuple[Node, frozenset[Node], bool]]:
    steps = Tracer(program, Simplifier()).behaviour(rule, rule.event.name).steps
    return [(step.action, frozenset(step.guards), step.repeats) for step in steps]


def _has_only_grown(old: Rule, new: Rule, program: Program) -> bool:
    """Whether it starts as before, and does each thing that it did under the same conditions."""
    return (
        replace(old, actions=()) == replace(new, actions=())
        and Counter(a for a in old.actions if a.disabled) <= Counter(new.actions)
        and _is_in_order(_deeds(old, Program(None, (), ())), _deeds(new, program))
    )


def _lost_rules(before: Program, after: Program, leeway: Leeway) -> Iterator[str]:
    kept = [rule for rule in before.rules if not _is_named(rule, leeway.rules)]
    growing = [rule for rule in kept if _is_named(rule, (*leeway.add_to, *_INITIALIZERS))]
    now = [next((old for old in growing if _has_only_grown(old, new, after)), new) for new in after.rules]
    missing = Counter(kept) - Counter(now)
    for rule in missing:
        yield f"the rule {rule.name!r} was {'changed' if any(r.name == rule.name for r in now) else 'removed'}"
    if not missing and not _is_in_order(kept, now):
        yield "the rules were reordered, and the game runs them in order"


def _paths(settings: Sequence[Setting], above: str = "") -> Iterator[tuple[str, str | None]]:
    for setting in settings:
        if setting.children:
            yield from _paths(setting.children, f"{above}{setting.name}/")
        else:
            yield above + setting.name, setting.value


def lost_structure(before: Program, after: Program, leeway: Leeway) -> Iterator[str]:
    yield from _lost_rules(before, after, leeway)
    declared = {declaration.node for declaration in after.declarations}
    yield from (f"{d.node.name!r} is no longer declared" for d in before.declarations if d.node not in declared)
    changed = {path for path, _ in set(_paths(before.settings or ())) ^ set(_paths(after.settings or ()))}
    yield from (f"the setting {path!r} changed" for path in sorted(changed) if not _matches(path, leeway.settings))


def _notes(text: str, is_overpy: bool) -> Counter[str]:
    found = (_OVERPY_NOTES if is_overpy else _WORKSHOP_NOTES).finditer(text)
    return Counter(" ".join(match["note"].split()) for match in found if match["note"])


def lost_notes(before: str, after: str, is_overpy: bool, leeway: Leeway) -> list[str]:
    """The comments, macros and includes that are gone. No tree holds these."""

    def unless_free(rule: re.Match[str]) -> str:
        return "" if _matches(rule[rule.lastindex or 0].strip("\"'"), leeway.rules) else rule[0]

    before, after = (text.replace("\r\n", "\n") for text in (before, after))
    kept = (_OVERPY_RULE if is_overpy else _WORKSHOP_RULE).sub(unless_free, before)
    lost = _notes(kept, is_overpy) - _notes(after, is_overpy)
    return [f"{note[:80]!r} is gone" for note in lost if not _matches(note, leeway.notes)]
