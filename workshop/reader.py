"""Read en-US Workshop text as the game exports it."""

import re
from collections.abc import Callable
from typing import NoReturn

from workshop.checker import check, did_you_mean
from workshop.expressions import Expressions, constant
from workshop.scanner import Scanner, Unreadable, unquote
from workshop.settings import read_settings
from workshop.tree import Declaration, Node, Problem, Program, Reading, Rule, Scope, Setting, Statement
from workshop.vocabulary import CONSTANTS, FOREIGN, VALUES, fold

MAX_CHARACTERS = 4_000_000  # the largest modes that the game can hold are under a quarter of this

_DISABLED = re.compile(r"disabled\b(?!\s*[.=;])")
_DECLARATION = re.compile(r"([0-9]{1,10})\s*:[ \t]*([\w'’]+(?:[ -]+(?![0-9]+\s*:|player\s*:)[\w'’]+)*+)")
_SCOPE = re.compile(r"([gG]lobal|player)\s*:")
_EVENT_LINE = re.compile(r"[^;{}\s][^;{}\n]*+(?<=\S)|[^;{}\s][^;{}\n]*?(?=\s*[;{}\n])")
_EVERYONE = (Node("constant", "All", domain="EventTeam"), Node("constant", "All", domain="EventPlayer"))
_IS_TRUE = (Node("constant", "==", domain="Comparison"), Node("value", "True"))


def read(text: str) -> Reading:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if len(text) > MAX_CHARACTERS:
        problem = Problem("input-too-large", f"the file has over {MAX_CHARACTERS:,} characters; split it", 0, 0)
        return Reading("", Program(None, (), ()), (problem,))
    reader = _Reader(text)
    try:
        reader.read()
        stop = []
    except Unreadable as error:
        stop = [error.problem]
    program = Program(reader.settings, tuple(reader.declarations), tuple(reader.rules))
    if stop and stop[0].code == "unknown-locale":
        return Reading(text, program, tuple(stop))
    problems = [*check(program), *reader.warnings, *stop]
    return Reading(text, program, tuple(sorted(problems, key=lambda problem: problem.start)))


def _without_is_true(node: Node) -> Node:
    """The game writes each condition as a comparison, so `Is Alive(p) == True` is `Is Alive(p)`."""
    while node.name == "Compare" and node.args[1:] == _IS_TRUE:
        inner = node.args[0]
        if inner.kind != "value" or VALUES[inner.name].returns != "Boolean":
            break
        node = inner
    return node


class _Reader:
    def __init__(self, text: str) -> None:
        self._in = Scanner(text)
        self._expressions = Expressions(self._in)
        self.warnings = self._in.warnings
        self.settings: tuple[Setting, ...] | None = None
        self.declarations: list[Declaration] = []
        self.rules: list[Rule] = []

    def read(self) -> None:
        s = self._in
        while s.kind != "end":
            start = s.start
            disabled = bool(s.take(_DISABLED))
            match self._keyword(*("rule",) if disabled else ("settings", "variables", "subroutines", "rule")):
                case "settings":
                    self.settings = (self.settings or ()) + read_settings(s)
                case "variables":
                    self._variables()
                case "subroutines":
                    s.expect("{", "after 'subroutines'")
                    self._declare("subroutine")
                    s.expect("}", "or a line such as '0: name'")
                case "rule":
                    self.rules.append(self._rule(disabled, start))

    def _keyword(self, *choices: str) -> str:
        s = self._in
        word = s.token.casefold()
        if s.kind != "name" or word not in choices:
            self._refuse(" or ".join(map(repr, choices)) + did_you_mean(s.token, choices))
        if word != s.token:
            s.unconfirmed(f"{s.token!r} in this letter case", f"did you mean {word!r}?", s.start, s.end)
        s.advance()
        return word

    def _refuse(self, expected: str) -> NoReturn:
        s = self._in
        self._require_english(re.split(r"[\s:({]", s.text[s.start : s.start + 40])[0], s.start, s.end)
        s.expected(expected)

    def _require_english(self, word: str, start: int, end: int) -> None:
        if locale := FOREIGN.get(fold(word)):
            message = (
                f"this project is in the {locale} locale ({word!r}), and only en-US can be read; "
                "set the game's text language to English and export it again"
            )
            raise Unreadable(Problem("unknown-locale", message, start, end))

    def _variables(self) -> None:
        s = self._in
        s.expect("{", "after 'variables'")
        while not s.skip("}"):
            scope = s.take(_SCOPE) or self._refuse("'global:', 'player:', a line such as '0: name', or '}'")
            self._declare("player" if scope[1] == "player" else "global")

    def _declare(self, scope: Scope) -> None:
        while line := self._in.take(_DECLARATION):
            self.declarations.append(Declaration(int(line[1]), Node(scope, line[2], (), *line.span(2))))
            self._in.declared.add(line[2])
            if scope == "global":
                self._expressions.globals.add(line[2])

    def _rule(self, disabled: bool, start: int) -> Rule:
        s = self._in
        s.expect("(", "after 'rule'")
        name = unquote(s.expect("text", "for the rule"))
        s.expect(")", "after the rule's name")
        s.expect("{", "to open the rule")
        event = Node("event", "Ongoing - Global", (), start, start)
        conditions: tuple[Statement, ...] = ()
        actions: tuple[Statement, ...] = ()
        left = ["event", "conditions", "actions"]
        while not s.skip("}"):
            if not left or s.kind == "end" or s.token in ("rule", "disabled rule"):
                s.expected(f"'}}' to close the rule {name[:60]!r}")
            left.remove(section := self._keyword(*left))
            s.expect("{", f"after {section!r}")
            if section == "event":
                event = self._event()
            elif section == "conditions":
                conditions = self._statements(lambda: _without_is_true(self._expressions.value()), "condition")
            else:
                actions = self._statements(self._expressions.statement, "action")
        return Rule(name, event, conditions, actions, disabled, start, s.last_end)

    def _event(self) -> Node:
        s = self._in
        lines: list[Node] = []
        while not lines or not s.skip("}"):
            if lines and s.skip(";"):
                continue
            line = s.take(_EVENT_LINE) or s.expected("the name of an event")
            lines.append(Node("unknown", line[0], (), *line.span()))
            s.expect(";", f"after {line[0][:60]!r}")
        first, *rest = lines
        name = CONSTANTS["Event"].find(first.name)
        if name is None:
            self._require_english(first.name, first.start, first.end)
            return first
        if name == "Subroutine":
            args = tuple(Node("subroutine", line.name, (), line.start, line.end) for line in rest)
        elif name == "Ongoing - Each Player" and not rest:
            args = _EVERYONE
        else:
            args = tuple(
                constant(line.name, ("EventPlayer", "Hero") if index else ("EventTeam",), line.start, line.end) or line
                for index, line in enumerate(rest)
            )
        return Node("event", name, args, first.start, lines[-1].end)

    def _statements(self, read_one: Callable[[], Node], what: str) -> tuple[Statement, ...]:
        s = self._in
        statements = []
        while not s.skip("}"):
            if s.skip("text") or (what == "condition" and s.skip(";")):  # a quoted comment, or an empty condition
                continue
            if s.kind == "end" or s.token in ("actions", "conditions", "rule"):
                s.expected(f"'}}' to close the {what}s")
            disabled = s.token.startswith("disabled") and bool(s.take(_DISABLED))
            statements.append(Statement(read_one(), disabled))
            s.expect(";", f"after the {what}")
        return tuple(statements)
