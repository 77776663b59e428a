"""Errors that a person can act on, and the one way that text reaches their terminal."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class BenchError(Exception):
    """Names the place, the cause and the cure, and is shown without a traceback."""

    exit_code: int


class InputError(BenchError):
    exit_code = 2


class CannotMeasure(BenchError):
    exit_code = 3


def inert(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def say(text: str) -> None:
    with suppress(OSError):  # a client may close its server's stderr
        print(f"bench-proxy: {inert(text)}", file=sys.stderr, flush=True)


def choices(written: str, names: Iterable[str]) -> str:
    """The cure for a name that is wrong."""
    from difflib import get_close_matches

    known = sorted(names)
    close = [f"Did you mean {name!r}?" for name in get_close_matches(written.casefold(), known, 1, 0.55)]
    every = [] if close and len(known) > 15 else [f"The choices are: {', '.join(known) or 'none'}."]
    return " ".join(close + every)
