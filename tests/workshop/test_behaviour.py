import random

import pytest

from tests.workshop.modes import program_of, rule, subroutine
from workshop.behaviour import TooComplex, behaviours
from workshop.simplify import Simplifier
from workshop.writer import spell

MARK = "Set Slow Motion(1);"


def marked(source):
    """The steps that stand for something of interest."""
    traced = behaviours(program_of(source), Simplifier())
    return [step for behaviour in traced for step in behaviour.steps if step.action.name == "Set Slow Motion"]


def conditions_of(actions):
    return set(marked(rule(MARK, actions))[0].guards)


@pytest.mark.parametrize(
    ("actions", "held"),
    [
        ("If(Global.a); @ End;", "Global.a;"),
        ("If(Global.a); @", "Global.a;"),
        ("If(Global.a); End; @", ""),
        ("If(Global.a); Else; @ End;", "!Global.a;"),
        ("If(Global.a); Else If(Global.b); @ End;", "!Global.a; Global.b;"),
        ("If(Global.a); Abort; End; @", "!Global.a;"),
        ("If(Global.a); Else; Abort; End; @", "Global.a;"),
        ("Abort If(Global.a || Global.b); @", "!Global.a; !Global.b;"),
        ("Skip If(Global.a, 1); @", "!Global.a;"),
        ("Skip If(Global.a, 1); Wait(1); @", ""),
        ("Skip If(Global.a, 1); disabled Wait(1); @", ""),
        ("Skip(Global.a ? 1 : 0); @", "!Global.a;"),
        ("Skip(Global.a); Abort; @", ""),
        ("While(Global.a); @ End;", "Global.a;"),
        ("While(True); If(Global.a); Break; End; Wait(1); End; @", "Global.a;"),
        ("While(True); If(Global.a); Continue; End; @ End;", "!Global.a;"),
        ("Wait Until(Global.a, 9999); @", "Global.a;"),
        ("Wait Until(Global.a, 5); @", ""),
        ("disabled If(Global.a); @ disabled End;", ""),
    ],
)
def test_an_action_keeps_the_conditions_that_hold_on_every_way_to_it(actions, held):
    (step,) = marked(rule(actions.replace("@", MARK)))
    assert set(step.guards) == conditions_of(held), [spell(guard) for guard in step.guards]


@pytest.mark.parametrize(
    ("actions", "repeats"),
    [
        ("@", False),
        ("While(Global.a); @ End;", True),
        ("While(Global.a); @ Break; End;", False),
        ("While(Global.a); Wait(1); End; @", False),
        ("For Global Variable(i, 0, 3, 1); @ End;", True),
        ("@ Wait(1); Loop If Condition Is True;", True),
        ("@ Loop If(False);", False),
        ("Loop If(Global.a); @", False),
    ],
)
def test_an_action_repeats_only_if_something_goes_back_before_it(actions, repeats):
    assert [step.repeats for step in marked(rule(actions.replace("@", MARK)))] == [repeats]


def test_an_events_team_and_hero_are_conditions():
    (step,) = marked(rule(MARK, event="Player Died; Team 2; Ana"))
    assert set(step.guards) == conditions_of("Team Of(Event Player) == Team 2; Hero Of(Event Player) == Hero(Ana);")


def test_a_subroutine_runs_under_the_conditions_of_each_call():
    calls = rule("If(Global.a); Call Subroutine(Go); End; Start Rule(Go, Do Nothing);")
    steps = marked(subroutine("Go", f"Abort If(Global.b); {MARK}") + calls)
    assert [set(step.guards) for step in steps] == [conditions_of("Global.a; !Global.b;"), conditions_of("!Global.b;")]
    assert [step.within for step in steps] == [("Go",)] * 2


def test_a_subroutine_that_calls_itself_is_followed_once():
    assert len(marked(subroutine("Go", f"{MARK} Call Subroutine(Go);") + rule("Call Subroutine(Go);"))) == 1


def test_subroutines_that_double_without_end_are_given_up_on():
    chain = "".join(subroutine(f"S{n}", f"Call Subroutine(S{n + 1});" * 2) for n in range(40))
    with pytest.raises(TooComplex):
        marked(chain + subroutine("S40", MARK) + rule("Call Subroutine(S0);"))


def test_random_branches_reach_just_the_actions_that_a_run_of_them_does():
    chance = random.Random(2)

    def block(depth, numbers):
        """Workshop code, the marks that it reaches, and whether it comes out at its end."""
        code, reached, goes_on = "", [], True
        for _ in range(chance.randint(1, 4)):
            test, kind = chance.random() < 0.5, chance.choice(["mark", "mark", "abort", "skip", *["if"] * depth])
            if kind == "if":
                then, otherwise = block(depth - 1, numbers), block(depth - 1, numbers)
                part = (f"If({test}); {then[0]} Else; {otherwise[0]} End;", *(then if test else otherwise)[1:])
            elif kind == "abort":
                part = (f"Abort If({test});", [], not test)
            else:
                skip, number = f"Skip If({test}, 1);" * (kind == "skip"), next(numbers)
                part = (f"{skip} Set Slow Motion({number});", [] if skip and test else [number], True)
            code, reached, goes_on = code + part[0], reached + part[1] * goes_on, goes_on and part[2]
        return code, reached, goes_on

    for _ in range(200):
        code, reached, _ = block(3, iter(range(10_000)))
        assert [int(step.action.args[0].name) for step in marked(rule(code))] == reached, code
