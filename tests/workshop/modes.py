"""Write small programs and patterns briefly."""

from workshop.patterns import Matcher, Pattern
from workshop.reader import read

EACH_PLAYER = "Ongoing - Each Player; All; All"


def rule(actions="", conditions="", event=EACH_PLAYER):
    event = f"event {{ {event}; }}" if event else ""
    return f'rule("") {{ {event} conditions {{ {conditions} }} actions {{ {actions} }} }}\n'


def wanted(actions="", conditions="", event=""):
    return rule(actions, conditions, event)


def subroutine(name, actions):
    return f"subroutines {{ 0: {name} }}\n" + rule(actions, event=f"Subroutine; {name}")


def program_of(source):
    reading = read(source)
    assert not reading.errors
    return reading.program


def matches(pattern, source):
    return Matcher(program_of(source)).matches(Pattern(pattern))
