import random
import re
import subprocess
from contextlib import suppress

import pytest

from tests.support import ROOT, program, shared, write
from tests.workshop.modes import matches, program_of, rule, subroutine, wanted
from workshop.patterns import Matcher, Pattern, PatternError, TooComplex
from workshop.reader import read

HEAL = "Heal(Event Player, Null, 50);"
HEALS = wanted("Heal(Event Player, _, 50);")
ALIVE = "Is Alive(Event Player);"
GLOBAL = "Ongoing - Global"


def setting_up(actions):
    return rule(actions, event=GLOBAL)


@pytest.mark.parametrize(
    ("pattern", "same", "other"),
    [
        ("Global.x += 1;", "Modify Global Variable(x, Add, 1);", "Global.x = 1;"),
        ("Global.x += 1;", "Global.x = 1 + Global.x;", "Global.y += 1;"),
        ("Global.x -= 2;", "Global.x += -2;", "Global.x += 2;"),
        ("Global.x += 1;", "Global.x -= -1;", "Event Player.x += 1;"),
        ("Wait(Match Time + 1);", "Wait(1 + Match Time, Abort When False);", "Wait(Match Time - 1);"),
        ("Wait(Match Time - 1);", "Wait(Subtract(Match Time, 1));", "Wait(1 - Match Time);"),
        ("Wait(1, Abort When False);", "Wait(1.000, Abort When False);", "Wait(1);"),
        ("Wait(150);", "Wait(100 * 1.5);", "Wait(150 * 2);"),
        ("Wait(Between(1, 5));", "Wait(5);", "Wait(5.1);"),
        ("Wait(Any Of(1, 2));", "Wait(2);", "Wait(3);"),
        ("Wait(None Of(1, 2));", "Wait(3);", "Wait(2);"),
        ("Wait(All Of(Between(1, 5), None Of(2)));", "Wait(3);", "Wait(2);"),
        ("Wait(Contains(Match Time, 2));", "Wait(Min(2, Match Time / 4));", "Wait(Match Time / 4);"),
        ("Any Of(Kill, Respawn);", "Respawn(Event Player);", "Resurrect(Event Player);"),
        (
            "Preload Hero(_, Hero(None Of(Ana)));",
            "Preload Hero(Victim, Hero(Mei));",
            "Preload Hero(Victim, Hero(Ana));",
        ),
        ("Preload Hero(_, Hero(_));", "Preload Hero(Victim, Hero(Mei));", "Preload Hero(Victim, All Heroes);"),
        (
            'Big Message(_, "round");',
            'Big Message(Victim, Custom String("ROUND {0}", 1));',
            'Big Message(Victim, "r");',
        ),
        ("Kill(_who, _who);", "Kill(Victim, Victim);", "Kill(Victim, Attacker);"),
        ("Kill; Respawn;", "Kill(Victim, Null); Wait(1); Respawn(Victim);", "Respawn(Victim); Kill(Victim, Null);"),
        ("Wait; Wait;", "Wait(1); Wait(1);", "Wait(1);"),
        ("While(_); Wait; End;", "Wait(1); Loop;", "Wait(1);"),
        ("If(Is In Setup); _; Else; Wait(2); End;", "Skip If(!Is In Setup, 2); Wait(1); Abort; Wait(2);", "Wait(2);"),
        ("Global._a = 1; Wait(_); Contains(_a);", "Global.x = 1; Wait(1); Wait(Global.x);", "Global.x = 1; Wait(1);"),
        ("Global._ = _; Wait(_);", "Global.x = 1; Wait(1);", "Event Player.x = 1; Wait(1);"),
    ],
)
def test_a_pattern_matches_what_means_the_same_and_not_what_differs(pattern, same, other):
    assert matches(wanted(pattern), rule(same))
    assert not matches(wanted(pattern), rule(other))


@pytest.mark.parametrize(
    "source",
    [
        rule(HEAL, "Is Alive(Event Player) == True; Health(Event Player) < 99;"),
        rule(HEAL, "99 > Health(Event Player) && Is Dead(Event Player) == False;"),
        rule(f"If(!(Health(Event Player) >= 99)); {HEAL} End;", ALIVE),
        rule(f"Abort If(Is Dead(Event Player) || Health(Event Player) >= 99); {HEAL}"),
        rule(f"Wait Until(Health(Event Player) < 99, 9999); Skip If(Is Dead(Event Player), 1); {HEAL}"),
        subroutine("Mend", f"If(Health(Event Player) < 99); {HEAL} End;") + rule("Call Subroutine(Mend);", ALIVE),
    ],
)
def test_a_condition_is_found_wherever_it_is_tested(source):
    assert matches(wanted(HEAL, f"Health(Event Player) < 99; {ALIVE}"), source)


@pytest.mark.parametrize(
    "source",
    [
        rule(HEAL, "Is Dead(Event Player);"),
        rule(HEAL, "Is Alive(Event Player) || Is In Setup;"),
        rule(HEAL, f"disabled {ALIVE}"),
        rule(f"If(Is Alive(Event Player)); Wait(1); End; {HEAL}"),
        rule(HEAL) + rule("Wait(1);", ALIVE),
    ],
)
def test_a_condition_that_does_not_guard_the_action_is_not_enough(source):
    assert not matches(wanted(HEAL, ALIVE), source)


def test_none_of_as_a_condition_asks_that_no_condition_is_such():
    pattern = wanted(HEAL, "None Of(Is In Setup);")
    assert matches(pattern, rule(HEAL))
    assert not matches(pattern, rule(HEAL, f"{ALIVE} Is In Setup;"))


@pytest.mark.parametrize(
    ("event", "source", "expected"),
    [
        ("Player Died", rule(HEAL, event="Player Died; Team 1; Ana"), True),
        ("Player Died", rule(HEAL, event="Player Took Damage; All; All"), False),
        ("Player Died | Player Took Damage", rule(HEAL, event="Player Took Damage; All; All"), True),
        ("Player Died; Team 1; All", rule(HEAL, event="Player Died; All; All"), False),
        ("Player Died; Team 1; All", rule(HEAL, "Team Of(Victim) == Team 1;", "Player Died; All; All"), True),
        ("Player Died", rule("Heal(Victim, Null, 50);", event="Player Died; All; All"), True),
        ("Player Died", rule("Heal(Attacker, Null, 50);", event="Player Died; All; All"), False),
        ("Subroutine; Mend", subroutine("Mend", HEAL) + rule("Call Subroutine(Mend);"), True),
        ("Subroutine; _", subroutine("Mend", "Wait(1);") + rule(f"Call Subroutine(Mend); {HEAL}"), False),
    ],
)
def test_the_event_and_its_filters_must_agree(event, source, expected):
    assert matches(wanted(HEAL, event=event), source) == expected


@pytest.mark.parametrize(
    ("set_up", "amount", "expected"),
    [
        ("Global.a = 50;", "Global.a", True),
        ("Global.a = 25; Global.b = Global.a * 2;", "Global.b", True),
        ("Global.a = 20;", "Global.a + 30", True),
        ("Global.a = Array(10, 50); Global.i = 1;", "Global.a[Global.i]", True),
        ('Global.a = Workshop Setting Real("Rules", "Healing", 50, 0, 100, 0);', "Global.a", True),
        ("Global.a = 50; If(False); Global.a = 10; End;", "Global.a", True),
        ("Global.a = 50; Global.a = 10;", "Global.a", False),
        ("Global.a = 50; Global.a += 1;", "Global.a", False),
        ("Global.a = 50; Chase Global Variable At Rate(a, 0, 1, None);", "Global.a", False),
        ("disabled Global.a = 50;", "Global.a", False),
        ("Global.a = Global.b; Global.b = Global.a;", "Global.a", False),
    ],
)
def test_a_variable_stands_for_its_value_only_while_it_is_constant(set_up, amount, expected):
    assert matches(HEALS, setting_up(set_up) + rule(f"Heal(Event Player, Null, {amount});")) == expected


@pytest.mark.parametrize(
    "source",
    [
        rule(f"// {HEAL}\n Wait(1);"),
        rule(f'"{HEAL}" Wait(1);'),
        rule(f'Big Message(Event Player, Custom String("{HEAL}"));'),
        "disabled " + rule(HEAL),
        rule(f"disabled {HEAL}"),
        subroutine("Mend", HEAL),
        subroutine("Mend", HEAL) + rule("disabled Call Subroutine(Mend);"),
        subroutine("Mend", HEAL) + "disabled " + rule("Call Subroutine(Mend);"),
        subroutine("Mend", f"{HEAL} Call Subroutine(Mend);"),
        rule(HEAL, "1 == 2;"),
        rule(f"If(False); {HEAL} End;"),
        rule(f"If(True); Else; {HEAL} End;"),
        rule(f"While(0); {HEAL} End;"),
        rule(f"Abort; {HEAL}"),
        rule(f"Skip(1); {HEAL}"),
        rule(f"While(True); Wait(1); End; {HEAL}"),
        rule(f"Wait(1); Loop; {HEAL}"),
        rule(HEAL, "Global.on;"),
        rule(HEAL, "Global.on;") + setting_up("Global.on = False;"),
        rule(HEAL, "Global.on;") + setting_up("If(False); Global.on = True; End;"),
        rule(f"Global.on = True; {HEAL}", "Global.on;"),
        rule(HEAL, "Global.phase == 2;") + setting_up("Global.phase = 1; Global.phase = 3;"),
        setting_up(HEAL),
    ],
)
def test_code_that_cannot_run_satisfies_nothing(source):
    assert not matches(HEALS, source)


@pytest.mark.parametrize(
    "source",
    [
        rule(HEAL, "Global.on == False;"),
        rule(HEAL, "Global.n == 2;") + rule("Global.n = 2;", "Global.n == 1;") + setting_up("Global.n = 1;"),
        rule(HEAL, "Global.n == 7;") + setting_up("Global.n += 1;"),
        rule(HEAL, "Global.n == 7;") + setting_up("Chase Global Variable At Rate(n, 9, 1, None);"),
        rule(HEAL, "Global.n[1] == 7;") + setting_up("Global.n[1] = 7;"),
        rule(HEAL, "Attacker.side != Victim.side;", "Player Died; All; All") + rule("Event Player.side = 1;"),
    ],
)
def test_code_behind_a_state_that_can_be_reached_is_live(source):
    assert matches(HEALS, source)


def test_a_string_or_a_variable_that_is_spelt_like_a_name_is_not_that_thing():
    pattern = wanted("Contains(Match Time);")
    assert not matches(pattern, rule('Big Message(Event Player, Custom String("Match Time"));'))
    assert not matches(wanted("Contains(Attacker);"), rule("Global.Attacker = 1;"))


def test_a_named_wildcard_is_the_same_in_every_rule():
    pattern = wanted("Global._n += 1;") + wanted("Set Match Time(Global._n);")
    counts = rule("Global.a += 1; Global.b += 1; Global.c = Match Time;")
    assert matches(pattern, counts + rule("Set Match Time(Global.b);"))
    assert not matches(pattern, counts + rule("Set Match Time(Global.c);"))


JUMPS = "Is Jumping(Event Player)"


@pytest.mark.parametrize(
    ("source", "contains", "depends"),
    [
        (rule(f"Heal(Event Player, Null, {JUMPS} ? 50 : 0);"), True, True),
        (rule(f"Global.a = {JUMPS}; Global.b = Global.a + 1; Heal(Event Player, Null, Global.b);"), True, True),
        (rule(HEAL, f"{JUMPS};"), False, True),
        (rule(HEAL, "Event Player.flag;") + rule("Event Player.flag = True;", f"{JUMPS};"), False, True),
        (rule(f"Wait Until({JUMPS}, 2); {HEAL}"), False, True),
        (rule(f"For Global Variable(i, 0, 9, 1); If({JUMPS}); Break; End; End; {HEAL}"), False, True),
        (subroutine("Mend", HEAL) + rule("Call Subroutine(Mend);", f"{JUMPS};") + rule("Call Subroutine(Mend);"), 0, 1),
        (rule(f"If({JUMPS}); Kill(Victim, Null); End; {HEAL}"), False, False),
        (rule(HEAL) + rule("Event Player.flag = True;", f"{JUMPS};"), False, False),
        (rule(HEAL, "!Global.flag;") + rule("If(False); Global.flag = True; End;", f"{JUMPS};"), False, False),
    ],
)
def test_contains_follows_values_and_depends_on_follows_conditions_too(source, contains, depends):
    assert matches(wanted("All Of(Heal, Contains(Is Jumping));"), source) == contains
    assert matches(wanted("All Of(Heal, Depends On(Is Jumping));"), source) == depends


def test_an_action_depends_on_the_event_that_sets_its_flag():
    pattern = wanted("All Of(Heal, Depends On(Player Died));")
    waits = rule(HEAL, "Global.flag;")
    assert matches(pattern, waits + rule("Global.flag = True;", event="Player Died; All; All"))
    assert not matches(pattern, waits + rule("Global.flag = True;", event="Player Took Damage; All; All"))


SETTINGS = """settings {
    modes {
        Deathmatch { Score To Win: 20
        }
        disabled Control { Score To Win: 3
        }
        Skirmish
    }
    heroes { General { enabled heroes {
        Ana
        Soldier: 76
    } } }
}"""


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("modes { Deathmatch { score to win: 20 } }", True),
        ("modes { Deathmatch { Score To Win: 2 } }", False),
        ("modes { _ { Score To Win: 10 | 20 } }", True),
        ("modes { _ { Score To Win: 3 } }", False),
        ("modes { Control { } }", False),
        ("modes { Skirmish { } }", True),
        ("modes { Deathmatch { Self Initiated Respawn: _ } }", False),
        ("heroes { General { enabled heroes { Soldier: 76\n Ana } } }", True),
        ("heroes { General { enabled heroes { Ana } } }", False),
        ("heroes { General { enabled heroes { Ana\n _ } } }", True),
        ("heroes { General { enabled heroes { Ana\n ?Soldier: 76\n ?Mei } } }", True),
        ("heroes { General { enabled heroes { Mei\n _ } } }", False),
    ],
)
def test_settings_match_by_entry_and_lists_match_whole(pattern, expected):
    assert matches(f"settings {{ {pattern} }}", SETTINGS) == expected


def test_one_pattern_serves_overpy_through_its_compiled_text(tmp_path):
    source = """#!define AMOUNT 25
def mend():
    heal(eventPlayer, null, AMOUNT * 2)

rule "Mend by hero":
    @Event playerDealtFinalBlow
    if not attacker.isAlive():
        return
    switch eventPlayer.getHero():
        case Hero.ANA:
            mend()
            break
        case Hero.MEI:
            kill(victim, null)
    if false:
        eventPlayer.respawn()
"""
    command = [program("opy-cli"), "compile", "main.opy"]
    compiled = subprocess.check_output(command, cwd=write(tmp_path, {"main.opy": source}), text=True)

    def on(hero, action):
        return matches(wanted(action, f"{ALIVE} Hero Of(Attacker) == {hero};", "Player Dealt Final Blow"), compiled)

    assert on("Hero(Ana)", HEAL)
    assert on("Hero(Mei)", "Kill;")
    assert not on("Hero(Mei)", HEAL)
    assert not matches(wanted("Respawn;"), compiled)


def test_every_live_action_of_a_real_export_matches_itself():
    text = shared("workshop-samples/mystery-ultimates.ws").read_text()
    reading = read(text)
    matcher, tried = Matcher(reading.program), 0
    for one in reading.program.rules:
        if not one.disabled and not one.subroutine and one.live_actions:
            tried += 1
            assert matcher.matches(Pattern(reading.text[one.start : one.end])), one.name
    assert tried > 5


def test_the_examples_in_the_manual_are_patterns():
    examples = re.findall(
        r"(?s)(?:```text|''')\n((?:rule|settings).*?)(?:```|''')", (ROOT / "docs/patterns.md").read_text()
    )
    assert len(examples) >= 4
    for example in examples:
        assert not matches(example, rule("Wait(1);"))


def test_a_pattern_saved_on_windows_means_the_same():
    assert matches("\ufeff" + wanted(f"\r\n{HEAL}\r\n", event="Player Died |\r\nOngoing - Each Player"), rule(HEAL))


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("", "settings and rules"),
        (HEAL, "line 1 of the pattern: expected"),
        ("disabled " + HEALS, "none disabled"),
        (wanted("\nHeall(_);"), "line 2 .*did you mean 'Heal'"),
        (wanted("Heal(_, _, 50)"), "expected ';'"),
        (wanted("Wait(Any Off(1, 2));"), "Any Off"),
        (wanted("Wait(Contains(Match Tim));"), "did you mean 'Match Time'"),
        (wanted("Preload Hero(_, Hero(Anna));"), "Anna"),
        (wanted("Wait(Between(1));"), "two numbers"),
        (wanted("Wait(Between(5, 1));"), "lower first"),
        (wanted("Wait(Contains);"), "needs something"),
        (wanted("Wait(1, _, _);"), "Wait takes"),
        (wanted(HEAL, event="Player Dies"), "did you mean 'Player Died'"),
        (wanted(HEAL, event="Player Died | Player Joins"), "Player Joins"),
        (wanted(HEAL, "1 == 2;"), "can never run"),
        (wanted(f"Wait({' + '.join(['_'] * 5000)});"), "too large"),
    ],
    ids=lambda text: text[:40],
)
def test_a_mistake_in_a_pattern_is_named(pattern, message):
    with pytest.raises(PatternError, match=message):
        Pattern(pattern)


def test_mangled_patterns_and_programs_give_an_answer_or_a_clear_error():
    chance = random.Random(3)
    folder = ROOT / "scenarios/greenfield-titan"
    codes = re.findall(r"(?s)'''(.*?)'''", (folder / "scenario.toml").read_text())
    source = (folder / "solutions/phases/mode.ws").read_text()

    def mangled(text):
        words = re.findall(r"\w[\w -]*|\s+|.", text)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(words))
            words[at : at + chance.randint(0, 3)] = chance.sample([*words, "_", "_x", "Hero", "Between"], 1)
        return "".join(words)

    patterns, answers = list(map(Pattern, codes)), set()
    matcher = Matcher(program_of(source))
    for _ in range(600):
        with suppress(PatternError):
            answers.add(matcher.matches(Pattern(mangled(chance.choice(codes)))))
    for _ in range(60):
        answers.update(map(Matcher(read(mangled(source)).program).matches, patterns))
    assert answers == {True, False}


HOSTILE = {
    "a deep sum": rule(f"Heal(Event Player, Null, {' + '.join(['Match Time'] * 20_000)});"),
    "thousands of conditions": rule("Abort If(Is In Setup); Heal(Event Player, Null, 1);" * 3000),
    "values that double": rule(
        "Global.v0 = Match Time;"
        + "".join(f"Global.v{n + 1} = Global.v{n} + Global.v{n};" for n in range(100))
        + "Heal(Event Player, Null, Global.v100);"
    ),
    "a chain of states, last first": "".join(
        rule(f"Global.n = {n + 1}; Heal(Event Player, Null, 1);", f"Global.n == {n};") for n in range(1500, -1, -1)
    ),
    "much that depends on much": rule("Global.n += Match Time; Wait(Global.n); Heal(Victim, Null, Global.n);" * 2000),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_program_is_failed_or_given_up_on(name):
    pattern = wanted("All Of(Heal(_, _, Any Of(50, Contains(_ + 50))), Depends On(Is Jumping));")
    with suppress(TooComplex):
        assert not matches(pattern + wanted("All Of(Heal, Depends On(Is Jumping));"), HOSTILE[name])
    with suppress(TooComplex):
        assert not matches(wanted("All Of(Heal, Depends On(Is Jumping));"), HOSTILE[name])


def test_wildcards_that_multiply_are_given_up_on():
    with pytest.raises(TooComplex):
        matches(
            wanted("Wait(_a); Wait(_b); Wait(_c); Wait(_d); Kill;"), rule("".join(f"Wait({n});" for n in range(200)))
        )
