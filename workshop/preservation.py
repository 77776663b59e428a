"""Find what a change has lost that it had no reason to touch."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from workshop.scanner import TEXT
from workshop.tree import Program, Setting

# Each finds a file's strings first, so that a comment sign inside one is passed over.
_WORKSHOP_NOTES = re.compile(rf"(?:^|(?<=[;{{]))\s*(?P<note>{TEXT})|{TEXT}|(?P<comment>//.*|/\*(?s:.*?)\*/)", re.M)
_OVERPY_NOTES = re.compile(
    r"""(?P<note>^macro\b.*(?:\n[ \t]+\S.*)*)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
    r"""|(?P<comment>#(?:.*\\\n)*.*|/\*(?s:.*?)\*/)""",
    re.M,
)
_WORKSHOP_RULE = re.compile(rf"^\s*(?:disabled )?rule\s*\(\s*({TEXT})(?s:.*?)(?=^\s*(?:disabled )?rule\s*\(|\Z)", re.M)
_OVERPY_RULE = re.compile(r"""^(?:rule\s+(".*")|def\s+(\w+)\s*\(\))\s*:.*(?:\n(?:[ \t].*)?$)*""", re.M)


def _matches(name: str, patterns: Collection[str]) -> bool:
    return name in patterns or any(fnmatchcase(name, pattern) for pattern in patterns)


def _paths(settings: Sequence[Setting], above: str = "") -> Iterator[tuple[str, str | None]]:
    for setting in settings:
        if setting.children:
            yield from _paths(setting.children, f"{above}{setting.name}/")
        else:
            yield above + setting.name, setting.value


def lost_structure(before: Program, after: Program, rules: Collection[str], settings: Collection[str]) -> Iterator[str]:
    """`rules` and `settings` are globs for those that may change."""
    kept = [
        rule for rule in before.rules if not _matches(rule.name, rules) and not _matches(rule.subroutine or "", rules)
    ]
    missing = Counter(kept) - Counter(after.rules)
    for rule in missing:
        yield f"the rule {rule.name!r} was {'changed' if any(r.name == rule.name for r in after.rules) else 'removed'}"
    remaining = iter(after.rules)
    if not missing and not all(rule in remaining for rule in kept):
        yield "the rules were reordered, and the game runs them in order"
    declared = {declaration.node for declaration in after.declarations}
    yield from (f"{d.node.name!r} is no longer declared" for d in before.declarations if d.node not in declared)
    changed = set(_paths(before.settings or ())) ^ set(_paths(after.settings or ()))
    yield from (
        f"the setting {path!r} changed" for path in sorted({p for p, _ in changed}) if not _matches(path, settings)
    )


def _notes(text: str, is_overpy: bool, rules: Collection[str]) -> Counter[str]:
    def unless_free(rule: re.Match[str]) -> str:
        return "" if _matches(rule[rule.lastindex or 0].strip('"'), rules) else rule[0]

    text = text.replace("\r\n", "\n")
    text = (_OVERPY_RULE if is_overpy else _WORKSHOP_RULE).sub(unless_free, text) if rules else text
    found = (_OVERPY_NOTES if is_overpy else _WORKSHOP_NOTES).finditer(text)
    return Counter(" ".join(match[match.lastgroup].split()) for match in found if match.lastgroup)


def lost_notes(before: str, after: str, is_overpy: bool, rules: Collection[str]) -> list[str]:
    """The comments, macros and includes that are gone. No tree holds these."""
    return [f"{note[:80]!r} is gone" for note in _notes(before, is_overpy, rules) - _notes(after, is_overpy, ())]
