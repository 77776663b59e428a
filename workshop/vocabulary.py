"""The names and signatures of the game, from the table that scripts/derive_vocabulary.py makes."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

_TABLE = json.loads(Path(__file__).with_name("vocabulary.json").read_bytes())


def fold(name: str) -> str:
    """Spaces and letter case never tell two names apart."""
    return "".join(name.split()).casefold()


class Names:
    """Finds a name's usual spelling from any that is written."""

    def __init__(self, names: Iterable[str]) -> None:
        self.all = list(names)
        spellings = {name: name for name in self.all}
        spellings |= {alias: name for alias, name in _TABLE["aliases"].items() if name in spellings}
        self._usual = {fold(spelling): name for spelling, name in spellings.items()} | spellings

    def find(self, written: str) -> str | None:
        return self._usual.get(written) or self._usual.get(fold(written))


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    types: tuple[str, ...]
    default: str | None = None


@dataclass(frozen=True, slots=True)
class Signature:
    name: str
    params: tuple[Parameter, ...]
    returns: str = ""
    variadic: bool = False

    @property
    def required(self) -> int:
        return sum(param.default is None for param in self.params)

    def __str__(self) -> str:
        params = [f"{p.name}: {'|'.join(p.types)}{f' = {p.default}' if p.default else ''}" for p in self.params]
        return f"{self.name}({', '.join(params + ['...'] * self.variadic)})" if params else self.name


def _signatures(rows: dict[str, Any]) -> dict[str, Signature]:
    def signature(name: str, params: list[list[str]], returns: str = "", variadic: bool = False) -> Signature:
        return Signature(name, tuple(Parameter(n, tuple(t.split("|")), *d) for n, t, *d in params), returns, variadic)

    return {name: signature(name, **row) for name, row in rows.items()}


ACTIONS = _signatures(_TABLE["actions"])
VALUES = _signatures(_TABLE["values"])
ACTION_NAMES = Names(ACTIONS)
VALUE_NAMES = Names(VALUES)
CONSTANTS = {domain: Names(members) for domain, members in _TABLE["constants"].items()}
FOREIGN = {fold(word): str(locale) for word, locale in _TABLE["foreign"].items()}

# Constants that are values in their own right, and so can be computed or held in a variable.
VALUE_DOMAINS = ("Team", "Hero", "Color", "Button", "Map", "Gamemode")
_SYNTAX_DOMAINS = ("Event", "EventTeam", "EventPlayer", "Operation", "Comparison")
# Where no parameter says which kind a bare constant is, the first of these that has it decides.
BARE_DOMAINS = (*VALUE_DOMAINS, *(d for d in CONSTANTS if d not in VALUE_DOMAINS + _SYNTAX_DOMAINS))
DOMAIN_NAMES = Names(BARE_DOMAINS)

_SPELLINGS = {
    *ACTIONS,
    *VALUES,
    *BARE_DOMAINS,
    *_TABLE["aliases"],
    *(member for members in CONSTANTS.values() for member in members.all),
    "Global",
    "global",
}
EVERY_NAME = Names(_SPELLINGS)
_UNSPACED = {name.replace(" ", "") for name in _SPELLINGS}


def has_usual_case(written: str) -> bool:
    return written in _SPELLINGS or "".join(written.split()) in _UNSPACED


def near_misses(written: str, names: Iterable[str], limit: int = 1, cutoff: float = 0.8) -> list[str]:
    folded = {fold(name): name for name in names}
    cutoff = min(cutoff, 0.75) if len(written) == 4 else cutoff  # which two swapped letters in Wait must pass
    return [folded[match] for match in get_close_matches(fold(written)[:100], folded, limit, cutoff)]
