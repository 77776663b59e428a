"""Workshop text for the tests: our own, the crate's, and seeded mutants of any."""

import os
import random
import re
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support import program
from workshop.engines import WORKSHOP_CLI, emit_workshop
from workshop.vocabulary import ACTIONS, CONSTANTS, VALUES

MODE = Path(__file__).with_name("mode.ws").read_text("utf-8")

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\d+\.\d+|[^\W\d]\w*(?:[ -]\w+)*|\d+|[=!<>+\-*/]=|&&|\|\||\S')
_ARGUMENT = re.compile(r'(?<=[(,])\s*(?:[^(),";]|"[^"]*")+(?:\((?:[^()";]|"[^"]*")*\))?(?=[,)])')
_OTHER_VALUES = ('Custom String("x")', "Vector(1, 2, 3)", "7", "Hero(Ana)", "Button(Jump)", "Ignore Condition", "Abort")


def rule(actions="", conditions="", event="Ongoing - Each Player; All; All;", head=""):
    return f'{head}rule("r") {{\nevent {{ {event} }}\nconditions {{ {conditions} }}\nactions {{ {actions} }}\n}}\n'


def crate():
    """The source of the pinned workshop-rs, or a skip."""
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    found = sorted(home.glob("registry/src/*/workshop-rs-1.28.2"))
    return found[0] if found else pytest.skip("needs the crate's source: cargo info workshop-rs@1.28.2")


def engine(text):
    """What the real workshop-rs-cli makes of a text."""
    path = program(WORKSHOP_CLI)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mode.ws").write_bytes(text.encode())

        def run(arguments):
            done = subprocess.run([path, *arguments], cwd=folder, capture_output=True, timeout=120)
            return done.returncode, done.stdout, done.stderr

        return emit_workshop(run, "mode.ws")


def _edit(text, chance):
    """One slip: a span, and what to put there."""
    tokens, arguments = list(_TOKEN.finditer(text)), list(_ARGUMENT.finditer(text))
    token, argument = chance.choice(tokens), chance.choice(arguments)
    name = chance.choice([one for one in tokens if one[0][0].isalpha() and len(one[0]) > 2])
    mark = chance.choice([one for one in tokens if one[0] in "(){};,"])
    letter = name.start() + chance.randrange(len(name[0]) - 1)
    names = chance.choice([list(ACTIONS), list(VALUES), chance.choice(list(CONSTANTS.values())).all])
    return chance.choice(
        [
            (*token.span(), ""),
            (*token.span(), f"{token[0]} {token[0]}"),
            (*token.span(), chance.choice(tokens)[0]),
            (*mark.span(), ""),
            (*mark.span(), chance.choice("(){}[];,.")),
            (letter, letter + 1, ""),
            (letter, letter + 2, text[letter : letter + 2][::-1]),
            (*name.span(), chance.choice(names)),
            (*argument.span(), chance.choice(_OTHER_VALUES)),
            (argument.end(), argument.end(), ", 1"),
            (argument.start() - (text[argument.start() - 1] == ","), argument.end(), ""),
        ]
    )


def mutants(texts, count, seed):
    """Different texts, each one of these with one slip."""
    chance, found = random.Random(seed), {}
    while len(found) < count:
        text = chance.choice(texts)
        start, end, new = _edit(text, chance)
        if new != text[start:end]:
            found[text[:start] + new + text[end:]] = None
    return list(found)
