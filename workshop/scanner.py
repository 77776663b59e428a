"""Cut Workshop text into tokens, one at a time."""

import re
from typing import NoReturn

from workshop.tree import Problem
from workshop.vocabulary import EVERY_NAME

TEXT = r'"(?:[^"\\]++|\\.)*+"'
_BLANK = r"(?:[\s\ufeff]++|//[^\n]*+)*+"
_WORD = r"[\w'’]++"
_TOKEN = re.compile(
    rf"""{_BLANK}(?:
        (?P<comment>/\*.*?\*/)
      | (?P<symbol>[(),;{{}}\[\]?:] | [=!<>]=? | &&|\|\| | (?:[-+*/%^]|min|max)\ *=(?!=) | [-+*/%^])
      | (?P<number>(?:0[xX][0-9a-fA-F]{{1,16}}+ | [0-9]++\.?+[0-9]*+)(?!\w))
      | (?P<name>{_WORD}(?:(?:\s++ | - | :\ *+ | (?<=\b[A-Za-z])\.){_WORD}){{0,15}})
      | \.\s*(?P<member>\w++(?:(?:\ ++(?!(?:min|max)\ *=) | -){_WORD}){{0,15}}+)
      | (?P<text>{TEXT})
      | (?P<end>\Z)
      | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_JOINT = re.compile(r"\s*\n|[-:.]")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}


class Unreadable(Exception):
    """A problem that ends the reading."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem


def unquote(literal: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), literal[1:-1])


def _one_name(run: str) -> str:
    """Names hold `-`, `:` and `.`, and may be wrapped. Only the vocabulary tells one name from two."""
    prefixes = [run[: joint.start()] for joint in _JOINT.finditer(run)]
    if not prefixes or EVERY_NAME.find(run):
        return run
    return next(filter(EVERY_NAME.find, reversed(prefixes)), run.partition("\n")[0].rstrip())


def _before_minus(run: str) -> str:
    """A hyphen after a variable's name is a minus sign if a value follows."""
    name, _, rest = run.partition("-")
    return name if rest[0].isdigit() or EVERY_NAME.find(_one_name(rest)) else run


class Scanner:
    """`kind`, `token`, `start` and `end` describe the token that is next. A symbol is its own kind."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.warnings: list[Problem] = []
        self.declared: set[str] = set()  # the names of variables and subroutines, which may hold a space or a hyphen
        self.kind = self.token = ""
        self.start = self.end = self.last_end = 0
        self.advance()

    def advance(self) -> str:
        """Move on, and return the token that was passed."""
        passed, self.last_end = self.token, self.end
        while (match := _TOKEN.match(self.text, self.end)) and (kind := match.lastgroup or "") == "comment":
            self.unconfirmed("a /* */ comment", "use //", *match.span(kind))
            self.end = match.end()
        assert match, "the last alternatives match anything"
        token, self.start = match[kind], match.start(kind)
        if kind == "name":
            token = _one_name(token)
        elif kind == "member" and "-" in token and token not in self.declared:
            token = _before_minus(token)
        self.kind = token.replace(" ", "") if kind == "symbol" else kind
        self.token, self.end = token, self.start + len(token)
        return passed

    def skip(self, kind: str) -> bool:
        if found := self.kind == kind:
            self.advance()
        return found

    def expect(self, kind: str, where: str) -> str:
        if self.kind != kind:
            self.expected(f"{'a quoted name' if kind == 'text' else repr(kind)} {where}")
        return self.advance()

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Read what has its own grammar, such as a line of settings, in place of the next token."""
        if match := pattern.match(self.text, self.start):
            self.end = match.end()
            self.advance()
        return match

    def expected(self, what: str) -> NoReturn:
        found = {"": "the end of the file", '"': "a quote that is never closed"}.get(self.token, repr(self.token[:40]))
        # What is missing at the end of a line belongs to that line, not to the next.
        missing = self.last_end and "\n" in self.text[self.last_end : self.start] and what.startswith(("';'", "')'"))
        start, end = (self.last_end, self.last_end) if missing else (self.start, self.end)
        raise Unreadable(Problem("parse-error", f"expected {what}, found {found}", start, end))

    def unconfirmed(self, form: str, cure: str, start: int, end: int) -> None:
        message = f"the game never exports {form}, and may not import it; {cure}"
        self.warnings.append(Problem("unconfirmed-syntax", message, start, end, "warning"))
