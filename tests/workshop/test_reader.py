"""The reader follows the game, and finds an author's mistakes by itself."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import shared
from tests.workshop.sources import MODE, mutants, rule
from workshop.expressions import MAX_DEPTH
from workshop.lint import lint
from workshop.reader import MAX_CHARACTERS, read
from workshop.writer import write

HEAD = "variables { global: 0: x 1: y player: 0: p }\nsubroutines { 0: rest }\n"


def tree(actions):
    reading = read(rule(actions, head=HEAD))
    assert not reading.problems
    return reading.program.rules[0].actions


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Global.x += 1;", "Modify Global Variable(x, Add, 1);"),
        ("Event Player.p[2] = 1;", "Set Player Variable At Index(Event Player, p, 2, 1);"),
        ("Global.x = 0.500;", "Set Global Variable(x, 0.5);"),
        ("Global.x = Array();", "Global.x = Empty Array;"),
        ("Global.x = Color(White);", "Global.x = Color(\n\t\tWhite);"),
        ('Global.x = "a";', 'Global.x = Custom String("a", Null, Null, Null);'),
        ("Wait(1);", "Wait(1, Ignore Condition);"),
        ("SetMaxHealth(EventPlayer, 200);", '"A comment" Set Max Health(Event Player, 200); // and another\n'),
    ],
)
def test_equivalent_spellings_give_equal_trees(one, other):
    assert tree(one) == tree(other)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("1 + 2 * 3", "Add(1, Multiply(2, 3))"),
        ("1 - 2 - 3", "Subtract(Subtract(1, 2), 3)"),
        ("2 ^ 3 ^ 4", "Raise To Power(2, Raise To Power(3, 4))"),
        ("2 * 3 ^ 4", "Multiply(2, Raise To Power(3, 4))"),
        ("1 == 2 || 3 == 4", "Or(Compare(1, ==, 2), Compare(3, ==, 4))"),
        ("1 == 2 < 3", "Compare(1, ==, Compare(2, <, 3))"),
        ("True || False && Null", "Or(True, And(False, Null))"),
        ("!Global.y[1] && True", "And(Not(Value In Array(Global.y, 1)), True)"),
        ("True || False ? 1 : Null ? 2 : 3", "If-Then-Else(Or(True, False), 1, If-Then-Else(Null, 2, 3))"),
    ],
)
def test_operators_bind_as_in_the_game(written, meant):
    assert tree(f"Global.x = {written};") == tree(f"Global.x = {meant};")


def test_disabled_code_is_kept_and_marked():
    source = "disabled " + rule("Abort;") + rule("disabled Abort; Loop;", "disabled Is Alive(Event Player);")
    first, second = read(source).program.rules

    assert first.disabled and not first.live_actions
    assert [action.name for action in second.live_actions] == ["Loop"]
    assert second.conditions[0].disabled


@pytest.mark.parametrize(
    ("actions", "code", "at", "words"),
    [
        ("Set Max Helth(Event Player, 1);", "unknown-action", "Set Max Helth", "did you mean 'Set Max Health'"),
        ("Wiat(1);", "unknown-action", "Wiat", "did you mean 'Wait'"),
        ("disabled Abrot;", "unknown-action", "Abrot", "did you mean 'Abort'"),
        ("Kill(Event Playr, Null);", "unknown-value", "Event Playr", "did you mean 'Event Player'"),
        ("Global.x = Hero(Reinhart);", "unknown-enum-member", "Reinhart", "did you mean 'Reinhardt'"),
        ("Call Subroutine(rests);", "unknown-subroutine", "rests", "did you mean 'rest'"),
        ("Kill(Event Player, Null, 3);", "wrong-argument-count", "Kill(Event Player, Null, 3)", "not 3"),
        ("Wait(1, Visible To);", "wrong-argument-type", "Visible To", "Ignore Condition"),
        ('Set Match Time(Custom String("a"));', "wrong-argument-type", 'Custom String("a")', "must be a Number"),
        ("Set Match Time(Vector(1, 2, 3));", "wrong-argument-type", "Vector(1, 2, 3)", "must be a Number"),
        ("While(True);", "parse-error", "While(True)", "no End"),
        ("Wait(1) Abort;", "parse-error", "Abort", "expected ';'"),
    ],
)
def test_a_mistake_has_its_code_its_place_and_a_hint(actions, code, at, words):
    reading = read(rule(actions, head=HEAD))
    (problem,) = reading.errors

    assert (problem.code, reading.text[problem.start : problem.end]) == (code, at)
    assert words in problem.message


def test_an_undeclared_variable_is_a_warning_unless_it_has_a_slots_own_name():
    reading = read(rule("Global.xx = Global.DX;", head=HEAD))

    assert [(p.code, p.severity) for p in reading.problems] == [("unknown-global-variable", "warning")]


def test_a_file_saved_on_windows_gives_the_same_tree_and_places():
    clean, saved = (read(text.replace("Ring", "Rng")) for text in (MODE, "\ufeff" + MODE.replace("\n", "\r\n")))

    assert (saved.program, saved.problems) == (clean.program, clean.problems) and clean.errors


@pytest.mark.parametrize(("text", "locale"), [('regel("a") { }', "de-DE"), ('规则("a") { }', "zh-CN")])
def test_another_locale_is_named(text, locale):
    (problem,) = read(text).problems

    assert problem.code == "unknown-locale" and locale in problem.message


@pytest.mark.parametrize("name", ["uno.ws", "pictionary.ws", "mystery-ultimates.ws", "rework.ow"])
def test_real_exports_read_without_an_error_and_are_written_back_the_same(name):
    reading = read(shared(f"workshop-samples/{name}").read_text("utf-8"))

    assert not reading.errors and len(reading.program.rules) > 5
    assert read(write(reading.program)).program == reading.program


def test_input_past_a_limit_is_refused_with_the_limit():
    assert read(" " * (MAX_CHARACTERS + 1)).errors[0].code == "input-too-large"
    assert f"{MAX_DEPTH} deep" in read(rule(f"Global.A = {'(' * 5000}1{')' * 5000};")).errors[0].message
    assert not read(rule(f"Global.A = {' + '.join(['1'] * 20_000)};")).errors


@given(st.integers(0, len(MODE)), st.integers(0, 40), st.text('(){}[];,."\\/*-+=!?:^ \n\t1aé\0\ufeff', max_size=8))
def test_any_damage_gives_problems_inside_the_text_and_never_an_exception(at, length, junk):
    reading = read(MODE[:at] + junk + MODE[at + length :])

    assert all(0 <= problem.start <= problem.end <= len(reading.text) for problem in reading.problems)
    assert all(0 <= finding.rule < len(reading.program.rules) for finding in lint(reading.program))


def test_whatever_reads_is_written_back_with_the_same_meaning():
    sound = [reading for reading in map(read, mutants([MODE], 600, seed=3)) if not reading.problems]

    assert len(sound) > 30
    assert [r.text for r in sound if read(write(r.program)).program.rules != r.program.rules] == []


@pytest.mark.parametrize(
    ("actions", "codes"),
    [
        ("While(True); Abort; End;", ["while-without-wait"]),
        ("While(True); disabled Wait(1); End;", ["while-without-wait"]),
        ("While(True); Wait(0.016); End;", ["min-wait-loop"]),
        ("While(True); Wait(1); End;", []),
        ("While(True); Call Subroutine(rest); End;", []),
        ("disabled While(True); Abort; disabled End;", []),
    ],
)
def test_lint_finds_loops_that_never_pause(actions, codes):
    program = read(rule(actions, head=HEAD) + rule("Wait(1);", event="Subroutine; rest;")).program

    assert [finding.code for finding in lint(program)] == codes
