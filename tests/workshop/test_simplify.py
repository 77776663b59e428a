import random

import pytest

from tests.workshop.modes import program_of, rule
from workshop.simplify import FALSE, Simplifier, conjuncts, literal, negated


def simplest(statement, event="", written=None):
    return Simplifier(written).simplify(program_of(rule(f"{statement};")).rules[0].actions[0].node, event)


def value(code, **options):
    return simplest(f"Global.result = {code}", **options).args[-1]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1 + 2 * 3", "7"),
        ("5 / 0", "0"),
        ("Min(3, Max(1, 2))", "2"),
        ("0.1 + 0.2", "0.3"),
        ("Array(4, 5, 6)[1]", "5"),
        ("1 > 2 ? Global.a : Global.b", "Global.b"),
        ("!!Global.a", "Global.a"),
        ("!(Global.a < 3)", "Global.a >= 3"),
        ("!(Global.a || Global.b)", "!Global.a && !Global.b"),
        ("Global.a == False", "!Global.a"),
        ("True != Global.a", "!Global.a"),
        ("Global.a && True", "Global.a"),
        ("Global.a || True", "True"),
        ("Is Dead(Event Player) == False", "Is Alive(Event Player)"),
        ('Workshop Setting Integer("Rules", "Lives", 3, 1, 9, 0)', "3"),
    ],
)
def test_values_that_mean_the_same_become_equal(one, other):
    assert value(one) == value(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Global.a - 1", "1 - Global.a"), ("Global.a < 3", "Global.a <= 3"), ("Array(4, 5)[2]", "5"), ("Global.a", "0")],
)
def test_values_that_differ_stay_apart(one, other):
    assert value(one) != value(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Global.x = Global.x + 1", "Global.x += 1"),
        ("Global.x = 2 * Global.x", "Global.x *= 2"),
        ("Event Player.x = Event Player.x - 1", "Event Player.x += -1"),
    ],
)
def test_an_assignment_that_reads_its_own_variable_is_a_change_to_it(one, other):
    assert simplest(one) == simplest(other)


@pytest.mark.parametrize(
    "statement", ["Global.x = 1 - Global.x", "Global.x = 2 / Global.x", "Victim.x = Attacker.x + 1"]
)
def test_an_assignment_that_only_looks_like_a_change_stays_one(statement):
    assert simplest(statement).name.startswith("Set")


@pytest.mark.parametrize(
    ("who", "event", "is_same"),
    [
        ("Victim", "Player Died", True),
        ("Attacker", "Player Died", False),
        ("Attacker", "Player Dealt Damage", True),
        ("Healee", "Player Received Healing", True),
        ("Healee", "Player Dealt Healing", False),
    ],
)
def test_the_event_tells_who_the_event_player_is(who, event, is_same):
    assert (value(who, event=event) == value("Event Player")) == is_same


def test_a_variable_that_nothing_writes_is_zero():
    assert literal(value("Global.never + 2", written=())) == 2


def test_a_sum_too_large_for_a_number_is_left_alone():
    huge = "9" * 200
    assert value(f"{huge} * {huge}").name == "Multiply"


def test_a_condition_is_split_at_and_but_not_at_or():
    assert len(conjuncts(value("Global.a && (Global.b || Global.c) && Global.d"))) == 3
    assert conjuncts(value("1 < 2")) == []
    assert conjuncts(value("Global.a && 1 > 2")) == [FALSE]


def test_random_conditions_come_to_what_python_makes_of_them():
    chance = random.Random(1)

    def amount(depth):
        if not depth:
            return str(chance.randint(0, 4))
        return f"({amount(depth - 1)} {chance.choice('+-*')} {amount(chance.randrange(depth))})"

    def condition(depth):
        if not depth:
            return f"({amount(2)} {chance.choice(['<', '<=', '>', '>=', '==', '!='])} {amount(1)})"
        return f"({chance.choice(['', '!'])}({condition(depth - 1)} {chance.choice(['&&', '||'])} {condition(0)}))"

    for _ in range(200):
        code = condition(3)
        truth = eval(code.replace("&&", "and").replace("||", "or").replace("!(", "not ("))
        assert (literal(value(code)), literal(negated(value(code)))) == (truth, not truth), code
