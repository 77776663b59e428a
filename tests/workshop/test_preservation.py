import pytest

from workshop.preservation import Leeway, lost_notes, lost_structure
from workshop.reader import read

SETTINGS = 'settings {\nmain {\nDescription: "See http://x"\nMode Name: "M"\n}\nlobby {\nMax Spectators: 2\n}\n}\n'
DECLARED = "variables { global: 0: a 1: spare }\nsubroutines { 0: Spare }\n"
FIRST = """// About the first.
rule("First [1]") {
    event { Ongoing - Global; }
    conditions { Global.a == 0; }
    actions {
        "Count it"
        Global.a += 1;
        disabled Global.a = 9;
        Big Message(All Players(All Teams), Custom String(
            "a // b"));
    }
}
"""
SECOND = '// About the second.\nrule("Second") {\n    event { Ongoing - Global; }\n    actions { Global.a = 5; }\n}\n'
MODE = SETTINGS + DECLARED + FIRST + SECOND


def lost(old, new, **leeway):
    assert old in MODE
    after, free = MODE.replace(old, new), Leeway(**leeway)
    assert not read(after).errors
    return [*lost_structure(read(MODE).program, read(after).program, free), *lost_notes(MODE, after, False, free)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("    ", "\t"),
        ("Global.a += 1", "Modify Global Variable(a, Add, 1)"),
        ('(\n            "a', '("a'),
        ("0: a 1: spare", "0: new 1: a 2: spare"),
        (SECOND, SECOND.replace("Second", "New") + SECOND),
    ],
)
def test_layout_spelling_and_additions_lose_nothing(old, new):
    assert lost(old, new) == []


@pytest.mark.parametrize(
    ("old", "new", "loss"),
    [
        ("a = 5", "a = 6", "the rule 'Second' was changed"),
        ('rule("Second', 'disabled rule("Second', "the rule 'Second' was changed"),
        ('"Second"', '"Other"', "the rule 'Second' was removed"),
        ("disabled Global.a = 9;", "", "the rule 'First [1]' was changed"),
        (FIRST + SECOND, SECOND + FIRST, "the rules were reordered, and the game runs them in order"),
        (" 1: spare", "", "'spare' is no longer declared"),
        ("0: Spare", "", "'Spare' is no longer declared"),
        ("Spectators: 2", "Spectators: 3", "the setting 'lobby/Max Spectators' changed"),
        ("lobby {", "lobby {\nMap Rotation: Paused", "the setting 'lobby/Map Rotation' changed"),
        ('"Count it"', "", "'\"Count it\"' is gone"),
        ("// About the first.", "", "'// About the first.' is gone"),
    ],
)
def test_each_kind_of_loss_is_named(old, new, loss):
    assert lost(old, new) == [loss]


def test_a_free_rule_takes_its_own_comments_with_it_and_not_its_neighbours():
    assert lost(FIRST, "", rules=["First [1]"]) == []
    assert lost("// About the second.", "", rules=["First*"]) == ["'// About the second.' is gone"]


def test_named_settings_and_comments_may_change():
    assert lost("http://x", "more", settings=["main/Desc*"]) == []
    assert lost("About the first", "New words", notes=["*the first*"]) == []


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("Global.a += 1;", "Global.spare = 2; Global.a += 1;", True),
        ("Global.a += 1;", "Global.a += 1; If(Global.spare); Global.a = 0; End;", True),
        ("Global.a += 1;", "Global.a += 2;", False),
        ("Global.a += 1;", "If(Global.spare); Global.a += 1; End;", False),
        ("Global.a += 1;", "Abort; Global.a += 1;", False),
        ("Global.a += 1;", "Skip(1); Global.a += 1;", False),
        ("disabled Global.a = 9", "Global.a = 9", False),
        ("Global.a == 0;", "", False),
    ],
)
def test_a_rule_that_may_be_added_to_must_still_do_all_that_it_did(old, new, is_kept):
    assert lost(old, new, add_to=["First*"]) == ([] if is_kept else ["the rule 'First [1]' was changed"])


OVERPY = """#!include "a.opy"
#!define twice(x) \\
    x * 2
macro half(x):
    x / 2

enum Phase:
    A,
    B

/* old
   notes */
# About it.
rule "Free":
    # inside
    print("# no comment")

def kept():
    wait(1)  # a second
"""


@pytest.mark.parametrize(
    ("old", "note"),
    [
        ('#!include "a.opy"', "#!include"),
        ("* 2", "#!define twice"),
        ("/ 2", "macro half"),
        ("    B", "enum Phase"),
        ("old", "/* old notes */"),
        ("# a second", "# a second"),
        ("# About it.", None),
        ("# inside", None),
    ],
)
def test_overpy_keeps_its_includes_macros_and_comments_outside_free_rules(old, note):
    found = lost_notes(OVERPY, OVERPY.replace(old, ""), True, Leeway(rules=["Free"]))

    assert [note in loss for loss in found] == [True] * bool(note)


def test_a_string_is_no_comment_and_keeps_none_alive():
    assert lost_notes(OVERPY, OVERPY.replace("# no comment", "x"), True, Leeway()) == []
    assert lost_notes("# why\n", 'print("# why")\n', True, Leeway()) == ["'# why' is gone"]


@pytest.mark.parametrize("junk", ["\n", "/* ", '"\\', "macro\n\n", ": "])
@pytest.mark.parametrize("is_overpy", [True, False])
def test_a_large_file_of_junk_is_searched_to_the_end(junk, is_overpy):
    assert lost_notes("/* a */", junk * 200_000, is_overpy, Leeway()) == ["'/* a */' is gone"]
