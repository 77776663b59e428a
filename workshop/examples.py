"""Tiny projects whose right answers are known, to try a backend on."""

_PROJECT = """variables
{
    global:
        0: score
}

subroutines
{
    0: reward
}

rule("Count")
{
    event { Player Dealt Final Blow; All; All; }
    actions
    {
        Global.score += 1;
        Call Subroutine(reward);
    }
}

rule("Reward")
{
    event { Subroutine; reward; }
    actions
    {
%s
    }
}
"""
_LOOP = "        While(True);\n            Heal(Event Player, Null, 1);\n        End;\n"

CLEAN = _PROJECT % "        Set Max Health(Event Player, 200);"
MISSPELT = CLEAN.replace("Health", "Helth")
ENDLESS_LOOP = _PROJECT % _LOOP
MANY_LOOPS = _PROJECT % (_LOOP * 30)

OVERPY_CLEAN = """rule "Reward":
    @Event playerDealtFinalBlow
    eventPlayer.setMaxHealth(200)
"""
OVERPY_MISSPELT = OVERPY_CLEAN.replace("Health", "Helth")
