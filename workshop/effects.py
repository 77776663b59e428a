"""Point at a rule without naming it: by something that only it does, in the words of a mode's author."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from workshop.tree import Node, Program, Rule

MOMENTS = {
    "Player Dealt Damage": "when a player deals damage",
    "Player Took Damage": "when a player takes damage",
    "Player Dealt Final Blow": "when a player gets a kill",
    "Player Earned Elimination": "when a player earns an elimination",
    "Player Died": "when a player dies",
    "Player Dealt Healing": "when a player heals someone",
    "Player Received Healing": "when a player is healed",
    "Player Dealt Knockback": "when a player knocks someone back",
    "Player Took Knockback": "when a player is knocked back",
    "Player Joined Match": "when a player joins",
    "Player Left Match": "when a player leaves",
}
_EFFECTS = {
    "Teleport": "the teleport",
    "Kill": "the instant death",
    "Respawn|Resurrect": "the revival",
    "Heal|Start Heal Over Time": "the healing",
    "Damage|Start Damage Over Time": "the extra damage",
    "Apply Impulse|Start Accelerating": "the push",
    "Set Status": "the status effect",
    "Clear Status": "the removal of a status effect",
    "Play Effect": "the brief sound or flash",
    "Create (Beam )?Effect": "the lasting visual effect",
    "Create Icon": "the icon",
    "Create (Homing )?Projectile": "the projectile",
    "Create Dummy Bot": "the arrival of a bot",
    "Declare .* Victory": "the victory",
    "Declare .* Draw": "the draw",
    "(Set|Modify) Player Score": "the change to a player's score",
    "(Set|Modify) Team Score": "the change to a team's score",
    "Set Match Time": "the change to the match clock",
    "Set (Max|Player) Health|Add Health Pool To Player": "the change of health",
    "Set Move Speed": "the change of speed",
    "Set Gravity": "the change of gravity",
    "Set Damage (Dealt|Received)": "the change to how hard hits land",
    "Set Ultimate Charge": "the change of ultimate charge",
    "Set Ability Cooldown": "the change of cooldown",
    "Set (Max )?Ammo": "the change of ammo",
    "Set Invisible": "the change of visibility",
    "Start Forcing Player To Be Hero|Set Player Allowed Heroes": "the change of hero",
    "Start Camera": "the special camera",
    "Start Scaling Player": "the change of size",
    "Disallow Button": "the blocking of a button",
    "Allow Button": "the unblocking of a button",
    "Destroy .*": "the clearing away of things that were made earlier",
}
_TOPICS = {
    "Is Button Held|Is Firing .*|Is Using .*|Is Meleeing|Event Ability": "what the player is pressing or using",
    "Is Alive|Is Dead|Has Spawned": "whether the player is in play",
    "Is On Ground|Is In Air|Altitude Of": "whether the player is on the ground",
    "Is Game In Progress|Is In Setup|Is Assembling Heroes|Is Between Rounds": "the phase of the match",
    "Hero Of": "the player's hero",
    "Team Of": "the player's team",
    "(Normalized )?Health": "the player's health",
    "(Team )?Score( Of)?": "the score",
    "Match Time|Total Time Elapsed": "the clock",
    "Distance Between": "the distance",
}
_WORDS = re.compile(r"\w[\w ,.!?'-]{2,58}[\w!?]")  # what a player would read out, less icons and {0}


def written(action: Node) -> Node | None:
    """The variable that an action sets or changes."""
    is_write = action.name.startswith(("Set ", "Modify ", "Chase "))
    return next((arg for arg in action.args if is_write and arg.kind in ("global", "player")), None)


def _phrases(table: dict[str, str], node: Node) -> Iterator[str]:
    return (phrase for names, phrase in table.items() if re.fullmatch(names, node.name))


def _effects(action: Node) -> Iterator[str]:
    """The ways to speak of an action, the plainest to a player first."""
    if re.search("Message|Create .*Text|Objective Description", action.name):
        words = [run for node in action.walk() if node.kind == "text" for run in _WORDS.findall(node.name)]
        if words:
            yield f'the text "{max(words, key=len)}"'
    yield from _phrases(_EFFECTS, action)
    if variable := written(action):
        yield f"the change to `{variable.name}`"
        if action.name.startswith("Modify"):
            yield f"the running total in `{variable.name}`"


def topic(condition: Node) -> str | None:
    """What a condition asks about."""
    for node in condition.walk():
        if node.kind in ("global", "player"):
            return f"`{node.name}`"
        if node.kind == "value" and (phrase := next(_phrases(_TOPICS, node), None)):
            return phrase
    return None


class Landmarks:
    """Descriptions that fit one place in a program and no other, so that a symptom has one cause."""

    def __init__(self, program: Program) -> None:
        self._counts = Counter(
            phrase for rule in program.rules for action in rule.actions for phrase in self._all(rule, action.node)
        )

    @staticmethod
    def _all(rule: Rule, action: Node) -> list[str]:
        plain, moment = list(_effects(action)), MOMENTS.get(rule.event.name)
        return plain + [f"{phrase} that comes {moment}" for phrase in plain if moment]

    def find(self, rule: Rule, actions: Iterable[Node], by_event: bool = True) -> str | None:
        """One for any of these actions of the rule."""
        phrases = (p for action in actions for p in (self._all(rule, action) if by_event else _effects(action)))
        return next((phrase for phrase in phrases if self._counts[phrase] == 1), None)
