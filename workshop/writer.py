"""Write a program as Workshop text, with every operator spelt as a call so that no precedence is assumed."""

from collections.abc import Iterable, Iterator

from workshop.tree import Node, Program, Rule, Setting, Statement

_WRAPPERS = {"Hero": "Hero", "Color": "Color", "Button": "Button", "Map": "Map", "Gamemode": "Game Mode"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})


def _quote(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def spell(root: Node) -> str:
    parts = []
    stack: list[Node | str] = [root]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
        elif node.kind == "text":
            parts.append(f"Custom String({_quote(node.name)})")
        elif node.domain in _WRAPPERS:
            parts.append(f"{_WRAPPERS[node.domain]}({node.name})")
        elif node.args:
            first, *rest = node.args
            is_format = node.name in ("String", "Custom String") and first.kind == "text"
            stack += [")", *(part for arg in reversed(rest) for part in (arg, ", "))]
            stack += [_quote(first.name) if is_format else first, f"{node.name}("]
        else:
            parts.append(node.name)
    return "".join(parts)


def _condition(node: Node) -> str:
    return " ".join(map(spell, node.args)) if node.name == "Compare" and node.args else spell(node)


def _block(head: str, lines: Iterable[str]) -> list[str]:
    return [head, "{", *(f"\t{line}" for line in lines), "}"]


def _settings(settings: Iterable[Setting]) -> Iterator[str]:
    for setting in settings:
        if setting.children is not None:
            yield from _block(setting.name, _settings(setting.children))
        elif setting.value is None:
            yield setting.name
        else:
            quoted = setting.name in ("Description", "Mode Name")
            yield f"{setting.name}: {_quote(setting.value) if quoted else setting.value}"


def _rule(rule: Rule) -> list[str]:
    def line(statement: Statement, text: str) -> str:
        return f"{'disabled ' * statement.disabled}{text};"

    body = _block("event", (f"{node.name};" for node in (rule.event, *rule.event.args)))
    if rule.conditions:
        body += _block("conditions", (line(condition, _condition(condition.node)) for condition in rule.conditions))
    if rule.actions:
        body += _block("actions", (line(action, spell(action.node)) for action in rule.actions))
    return _block(f"{'disabled ' * rule.disabled}rule({_quote(rule.name)})", body)


def write(program: Program) -> str:
    def declared(scope: str) -> list[str]:
        return [f"{entry.slot}: {entry.node.name}" for entry in program.declarations if entry.node.kind == scope]

    variables = [
        line
        for scope in ("global", "player")
        if declared(scope)
        for line in (f"{scope}:", *(f"\t{entry}" for entry in declared(scope)))
    ]
    sections = {
        "settings": list(_settings(program.settings or ())),
        "variables": variables,
        "subroutines": declared("subroutine"),
    }
    parts = [_block(name, lines) for name, lines in sections.items() if lines] + list(map(_rule, program.rules))
    return "\n\n".join("\n".join(part) for part in parts) + "\n"
