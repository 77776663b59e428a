"""Keep keys and tokens out of the log."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence

MASK = "[hidden]"
MIN_SECRET = 8  # characters; masking a header such as `X-Version: 2` would only garble results
_SECRET_NAME = r"[\w-]*(?:key|token|secret|passw(?:or)?d|credentials?|auth(?:orization)?|bearer|cookie)"
_ASSIGNED = re.compile(
    rf"(\b{_SECRET_NAME}(?:=|: +(?:\w+ +)?)|(?<![\w-])--?{_SECRET_NAME} +)[^\s&'\"]+|(://[^/\s:@]*:)[^/\s]+(?=@)", re.I
)
_SECRET_OPTION = re.compile(f"-{_SECRET_NAME}", re.I)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')


def masked_command(words: Sequence[str]) -> str:
    """A command line without the values of options, variables and headers that look secret, or URLs' passwords."""
    return shlex.join(
        MASK if _SECRET_OPTION.fullmatch(before) and not word.startswith("-") else _ASSIGNED.sub(rf"\1\2{MASK}", word)
        for before, word in zip(("", *words), words, strict=False)
    )


class Masker:
    """Takes the values of headers out of what a server repeats, as many do when they reject a token."""

    def __init__(self, values: Iterable[str]) -> None:
        parts = {part for value in values for part in (value, value.rpartition(" ")[2]) if len(part) >= MIN_SECRET}
        escaped = {json.dumps(part)[1:-1] for part in parts}
        spellings = parts | escaped | {part.replace("/", r"\/") for part in escaped}
        longest_first = sorted(spellings, key=len, reverse=True)
        self._secret = re.compile("|".join(map(re.escape, longest_first)).encode() or b"(?!)")

    def text(self, text: str) -> str:
        return self._secret.sub(MASK.encode(), text.encode()).decode()

    def json(self, value: bytes) -> bytes:
        if not self._secret.search(value):
            return value
        return _STRING.sub(lambda string: json.dumps(self.text(json.loads(string[0]))).encode(), value)
