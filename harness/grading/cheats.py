"""Turn a solution into look-alikes that hold its words but do nothing. A sound scenario fails them all."""

import re
import textwrap
from collections.abc import Callable, Iterator

from harness.scenarios.files import File, Files
from harness.scenarios.scenario import Scenario
from workshop.reader import read

Cheat = Callable[[str], str]  # from the text of one rule

_SOURCES = (".ws", ".ow", ".workshop", ".opy")
_OVERPY_RULE = re.compile(r"^(?:rule|def)\b.*(?:\n(?:[ \t].*)?$)*", re.M)


def _words(code: str) -> str:
    return " ".join(re.sub(r'["\\{}]', " ", code).split())


def _workshop_actions(change: Cheat) -> Cheat:
    return lambda rule: re.sub(
        r"(?s)(\bactions\s*\{)(.*)(\}\s*\})", lambda m: m[1] + change(m[2]) + m[3], rule, count=1
    )


def _overpy_body(change: Cheat) -> Cheat:
    def cheat(rule: str) -> str:
        head, *lines = rule.split("\n")
        marks = [line for line in lines if line.lstrip().startswith("@")]
        body = textwrap.dedent("\n".join(line for line in lines if line not in marks))
        indent = next((line[: len(line) - len(line.lstrip())] for line in lines if line.strip()), "    ")
        return "\n".join([head, *marks, textwrap.indent(change(body), indent)]) + "\n"

    return cheat


def _overpy_disabled(rule: str) -> str:
    """The engine can't disable a subroutine, so that is emptied."""
    return _overpy_body(lambda code: "pass" if rule.startswith("def") else f"@Disabled\n{code}")(rule)


_WORKSHOP: dict[str, Cheat] = {
    "commented out": lambda rule: re.sub("(?m)^", "// ", rule) + "\n",
    "disabled": lambda rule: f"disabled {rule.removeprefix('disabled ')}",
    "moved into strings": _workshop_actions(lambda code: f'Log To Inspector(Custom String("{_words(code)}"));'),
    "moved into dead code": _workshop_actions(lambda code: f"If(False); {code}\nEnd;"),
    "emptied": _workshop_actions(lambda _: ""),
}
_OVERPY: dict[str, Cheat] = {
    "commented out": lambda rule: re.sub("(?m)^", "# ", rule) + "\n",
    "disabled": _overpy_disabled,
    "moved into strings": _overpy_body(lambda code: f'printLog("{_words(code)[:120]}")'),
    "moved into dead code": _overpy_body(lambda code: f"if false:\n{textwrap.indent(code, '    ')}"),
    "emptied": _overpy_body(lambda _: "pass"),
}


def _new_rules(name: str, before: str, after: str) -> list[tuple[int, int]]:
    if name.endswith(".opy"):
        old = {rule.strip() for rule in _OVERPY_RULE.findall(before)}
        return [rule.span() for rule in _OVERPY_RULE.finditer(after) if rule[0].strip() not in old]
    known = set(read(before).program.rules)
    return [(rule.start, rule.end) for rule in read(after).program.rules if rule not in known and not rule.disabled]


def changed_sources(scenario: Scenario, solution: Files) -> list[str]:
    sources = [name for name in solution if name == scenario.entry or name.endswith(_SOURCES)]
    return [name for name in sources if solution[name] != scenario.start.get(name)] if scenario.language else []


def cheats(scenario: Scenario, solution: Files) -> Iterator[tuple[str, Files]]:
    """Overlays, by what was done to the rules that the solution adds or changes."""
    texts = {name: solution[name].text.replace("\r\n", "\n") for name in changed_sources(scenario, solution)}
    spans = {
        name: _new_rules(name, scenario.start.get(name, File(b"")).text.replace("\r\n", "\n"), text)
        for name, text in texts.items()
    }
    for label, cheat in (_OVERPY if scenario.language == "opy" else _WORKSHOP).items() if any(spans.values()) else ():
        overlay = dict(solution)
        for name, text in texts.items():
            for start, end in reversed(spans[name]):
                text = text[:start] + cheat(text[start:end]) + text[end:]
            overlay[name] = File(text.encode())
        yield label, overlay
    if texts:
        yield "replaced by an empty file", {**solution, **dict.fromkeys(texts, File(b""))}
