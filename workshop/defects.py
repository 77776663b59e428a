"""The mistakes that mode authors make, as edits to a sound project.

Each can be undone from its symptom and the rest of the source alone: none loses a name or a number that only the
original knew.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from workshop.effects import MOMENTS, Landmarks, topic, written
from workshop.flow import blocks
from workshop.lint import TICK
from workshop.tree import Node, Rule
from workshop.writer import spell

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_IS_TRUE = re.compile(r"\s*==\s*(True)\b")
_REJECTED = "The game won't take my mode any more: it complains as soon as I paste it in."
# The two ends of one happening. Each has an event, in which that player is the event player.
_SIDES = (
    {"Player Dealt Damage": "Attacker", "Player Took Damage": "Victim"},
    {"Player Dealt Final Blow": "Attacker", "Player Died": "Victim"},
    {"Player Dealt Knockback": "Attacker", "Player Took Knockback": "Victim"},
    {"Player Dealt Healing": "Healer", "Player Received Healing": "Healee"},
)
_ROLES = {
    "Attacker": "the one who attacked",
    "Victim": "the one who was attacked",
    "Healer": "the one who healed",
    "Healee": "the one who was healed",
}


@dataclass(frozen=True)
class Defect:
    start: int
    end: int
    text: str  # in the place of what stood from start to end
    symptom: str
    # Patterns for what a mended rule does: one of each tuple must hold. With none, it is the rule as it was.
    mended: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Site:
    """A live rule, in its project's text."""

    rule: Rule
    text: str
    landmarks: Landmarks

    @property
    def conditions(self) -> list[Node]:
        return [condition.node for condition in self.rule.conditions if not condition.disabled]

    @property
    def effect(self) -> str | None:
        return self.landmarks.find(self.rule, self.rule.live_actions)

    @property
    def effects(self) -> Iterator[tuple[Node, str]]:
        """The actions that have a landmark of their own."""
        found = ((action, self.landmarks.find(self.rule, [action])) for action in self.rule.live_actions)
        return ((action, effect) for action, effect in found if effect)

    @property
    def sides(self) -> tuple[str, str, str] | None:
        """The event player's role, the other player's, and the other player's event."""
        for pair in _SIDES:
            if own := pair.get(self.rule.event.name):
                return next((own, role, event) for event, role in pair.items() if role != own)
        return None

    def edited(self, *edits: tuple[int, int, str]) -> str:
        """The rule's text, with each span replaced."""
        parts, at = [], self.rule.start
        for start, end, text in sorted(edits):
            parts += [self.text[at:start], text]
            at = end
        return "".join([*parts, self.text[at : self.rule.end]])

    def whole(self, action: Node) -> tuple[int, int]:
        """The span of a statement with its semicolon and the blanks before it."""
        return len(self.text[: action.start].rstrip()), self.text.index(";", action.end) + 1


def _transposed(name: str) -> str | None:
    """The name with its last two unlike small letters swapped."""
    pair = re.search(r".*([a-z])(?!\1)([a-z])", name)
    return pair and f"{name[: pair.start(1)]}{pair[2]}{pair[1]}{name[pair.end() :]}"


def _misspelt_action(site: Site) -> Iterator[Defect]:
    for action in site.rule.live_actions:
        if len(action.name) > 7 and site.text.startswith(action.name, action.start):
            yield Defect(action.start, action.start + len(action.name), _transposed(action.name) or "", _REJECTED)


def _unclosed_bracket(site: Site) -> Iterator[Defect]:
    for action in site.rule.live_actions:
        # Only an action's own bracket has one place where it can go.
        if site.text.startswith(f"{action.name}(", action.start) and site.text[action.end - 2 : action.end] == "))":
            yield Defect(action.end - 1, action.end, "", _REJECTED)


def _misspelt_variable(site: Site) -> Iterator[Defect]:
    for variable in filter(None, map(written, site.rule.live_actions)):
        if len(variable.name) > 4 and (typo := _transposed(variable.name)):
            symptom = f"One of the changes that my mode makes to `{variable.name}` has stopped taking effect."
            yield Defect(variable.start, variable.end, typo, symptom)


def _missing_wait(site: Site) -> Iterator[Defect]:
    actions = site.rule.live_actions
    for start, end in blocks(actions) if not any(action.name.startswith("Skip") for action in actions) else ():
        pauses = [a for a in actions[start:end] if a.name in ("Wait", "Wait Until", "Call Subroutine")]
        if actions[start].name != "While" or [(a.name, a.args[0].kind) for a in pauses] != [("Wait", "number")]:
            continue
        wait, seconds = pauses[0], pauses[0].args[0].name
        pace = f"every {seconds} s" if float(seconds) > TICK else "as often as the game can"
        symptom = f"The server shuts down from the load in the middle of a game. Something is meant to repeat {pace}."
        paced = f"Wait({seconds if float(seconds) > TICK else f'Between(0, {TICK * 2})'}, _)"
        # The pause may come anywhere in the loop.
        loop = f'rule("") {{ actions {{ {spell(actions[start])}; {paced}; End; }} }}'
        yield Defect(*site.whole(wait), "", symptom, ((site.edited((*site.whole(wait), "")),), (loop,)))


def _negation(text: str, condition: Node) -> tuple[int, int, str]:
    if spelt := _IS_TRUE.match(text, condition.end):
        return *spelt.span(1), "False"
    if condition.name == "Compare":
        sign = condition.args[1]
        return sign.start, sign.end, _OPPOSITE[sign.name]
    return condition.start, condition.end, f"Not({text[condition.start : condition.end]})"


def _tests(site: Site) -> Iterator[tuple[Node, str, list[Node]]]:
    """Each condition whose topic tells it from the rule's others, with that topic and the actions that it guards."""
    actions = site.rule.live_actions
    tests = [(condition, actions) for condition in site.conditions]
    tests += [(actions[a].args[0], actions[a:b]) for a, b in blocks(actions) if actions[a].name == "If"]
    topics = [topic(condition) for condition, _ in tests]
    for (condition, guarded), about in zip(tests, topics, strict=True):
        if about and topics.count(about) == 1:
            yield condition, about, guarded


def _flipped_condition(site: Site) -> Iterator[Defect]:
    for condition, about, guarded in _tests(site):
        if effect := site.landmarks.find(site.rule, guarded):
            symptom = f"I get {effect} just when I shouldn't, and not when I should. It seems to depend on {about}."
            yield Defect(*_negation(site.text, condition), symptom)


def _disabled_condition(site: Site) -> Iterator[Defect]:
    for condition, about, _ in _tests(site) if (effect := site.effect) else ():
        if condition in site.conditions and len(site.conditions) == len(site.rule.conditions):
            symptom = f"I get {effect} at times when I shouldn't. It used to depend on {about}."
            yield Defect(condition.start, condition.start, "disabled ", symptom)


def _disabled_action(site: Site) -> Iterator[Defect]:
    for action, effect in site.effects:
        yield Defect(action.start, action.start, "disabled ", f"I no longer get {effect}, and nothing else is amiss.")


def _wrong_event(site: Site) -> Iterator[Defect]:
    rule, event = site.rule, site.rule.event
    if not (site.sides and (effect := site.landmarks.find(rule, rule.live_actions, by_event=False))):
        return
    own, _, other_event = site.sides
    nodes = [node for root in (*site.conditions, *rule.live_actions) for node in root.walk()]
    players = {(node.start, node.end, own) for node in nodes if node == Node("value", "Event Player")}
    if players and site.text.startswith(event.name, event.start):
        edit = event.start, event.start + len(event.name), other_event
        # It is as right to keep the other event, and name the player by role.
        is_free = all(line.name == "All" for line in event.args) and not any(n.kind == "subroutine" for n in nodes)
        mended = (site.edited(), *[site.edited(edit, *players)] * is_free)
        symptom = f"The rule behind {effect} has the wrong player in mind. It should act {MOMENTS[event.name]}."
        yield Defect(*edit, symptom, (mended,))


def _wrong_player(site: Site) -> Iterator[Defect]:
    own, other, _ = site.sides or ("", "", "")
    for action, effect in site.effects if own else ():
        players = [node for node in action.walk() if node.kind == "value" and node.name in (own, other, "Event Player")]
        if len(players) == 1:
            right, wrong = (other, own) if players[0].name == other else (own, other)
            symptom = f"Something is off with {effect}: it should be about {_ROLES[right]}, and it isn't."
            yield Defect(players[0].start, players[0].end, wrong, symptom)


def _lost_filter(site: Site) -> Iterator[Defect]:
    for line in site.rule.event.args if (effect := site.effect) else ():
        if line.kind == "constant" and line.name != "All":
            who = f"the player in {line.name}" if line.name.startswith("Slot") else line.name
            yield Defect(line.start, line.end, "All", f"Anyone can set off {effect}, but only {who} should.")


def _sums(site: Site) -> Iterator[tuple[Node, Node, str]]:
    """Each action that adds to or takes from a variable, with its operation and its landmark."""
    for action, effect in site.effects:
        if written(action) and action.name.startswith("Modify") and action.args[-2].name in ("Add", "Subtract"):
            yield action, action.args[-2], effect


def _wrong_sign(site: Site) -> Iterator[Defect]:
    flipped = {"+=": "-=", "-=": "+=", "Add": "Subtract", "Subtract": "Add"}
    for _, sign, effect in _sums(site):
        if opposite := flipped.get(site.text[sign.start : sign.end]):
            yield Defect(sign.start, sign.end, opposite, f"Something is off with {effect}: it goes the wrong way.")


def _overwritten_total(site: Site) -> Iterator[Defect]:
    for action, sign, effect in _sums(site):
        symptom = f"Something is off with {effect}: it never builds up, however often it happens."
        if site.text[sign.start : sign.end] == "+=":
            yield Defect(sign.start, sign.end, "=", symptom)
        elif sign.name == "Add":
            setter = replace(action, name=action.name.replace("Modify", "Set"))
            yield Defect(
                action.start, action.end, spell(replace(setter, args=(*action.args[:-2], action.args[-1]))), symptom
            )


KINDS: dict[str, Callable[[Site], Iterator[Defect]]] = {
    "misspelt-action": _misspelt_action,
    "unclosed-bracket": _unclosed_bracket,
    "misspelt-variable": _misspelt_variable,
    "missing-wait": _missing_wait,
    # No diagnostic reveals the rest.
    "flipped-condition": _flipped_condition,
    "disabled-condition": _disabled_condition,
    "disabled-action": _disabled_action,
    "wrong-event": _wrong_event,
    "wrong-player": _wrong_player,
    "lost-filter": _lost_filter,
    "wrong-sign": _wrong_sign,
    "overwritten-total": _overwritten_total,
}
