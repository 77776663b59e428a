"""Derive workshop/vocabulary.json from the catalog of the `workshop-rs` crate (MIT).

    cargo info workshop-rs@1.28.2
    python scripts/derive_vocabulary.py ~/.cargo/registry/src/*/workshop-rs-1.28.2 > workshop/vocabulary.json

Only names and signatures are taken: the catalog's descriptions are the game's text.
"""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

SECTIONS = {"settings", "variables", "subroutines", "rule", "event", "conditions", "actions", "player", "disabled"}
# Exports spell these two with a dot, so the catalog has no entry for them.
VARIABLE_READS = {
    "Global Variable": {"returns": "Any", "params": [["variable", "GlobalName"]]},
    "Player Variable": {"returns": "Any", "params": [["player", "Any"], ["variable", "PlayerName"]]},
}


def spellings(entry: Entry, locale: str = "en-US") -> list[str]:
    names = entry["aliases"].get(locale, [])
    return [names] if isinstance(names, str) else list(names)


def parameter_type(function: str, declared: str, structural: bool) -> str:
    if declared in ("Variable", "Global Variable"):
        return "GlobalName" if "Global" in function else "PlayerName"
    # The engine checks no value that a structural word takes.
    if structural and declared not in ("Operation", "Subroutine"):
        return "Any"
    return "Comparison" if declared == "__Operator__" else declared


def signature(entry: Entry, defaults: dict[str, str], structural: bool = False) -> Entry:
    names, types = entry.get("paramNames", []), entry.get("paramTypes", [])
    params = [
        [name, parameter_type(spellings(entry)[0], kind, structural)] for name, kind in zip(names, types, strict=True)
    ]
    # Arguments are positional, so only the defaults at the end can be left out.
    for param, default in reversed(list(zip(params, entry.get("paramDefaults", []), strict=False))):
        if default is None:
            break
        param.append(defaults.get(default, default))
    facts = {
        "returns": entry.get("returnType", "").replace("BoolLiteral", "Boolean"),
        "variadic": entry.get("variadic"),
    }
    return {**{key: value for key, value in facts.items() if value}, "params": params}


def foreign_words(catalog: Entry) -> dict[str, str]:
    """The section and event names that give another locale away."""
    entries = [entry for entry in catalog["structural"] if entry["id"] in SECTIONS] + catalog["events"]
    english = {name.casefold() for entry in entries for name in spellings(entry)}
    locales: dict[str, list[str]] = {}
    for locale in catalog["locales"]:
        for word in {name for entry in entries for name in spellings(entry, locale)}:
            if word.casefold() not in english:
                locales.setdefault(word, []).append(locale)
    return {word: " or ".join(found) for word, found in sorted(locales.items())}


def derive(crate: Path) -> Entry:
    catalog = json.loads((crate / "src/catalog/data/catalog.json").read_bytes())
    package = tomllib.loads((crate / "Cargo.toml").read_text("utf-8"))["package"]
    members = {f"{enum['domain']}.{member['id']}": member for enum in catalog["enums"] for member in enum["members"]}
    named = members | {value["id"]: value for value in catalog["values"]}
    defaults = {identity: spellings(entry)[0] for identity, entry in named.items()}
    operators = [spellings(entry)[0] for entry in catalog["operators"]]
    constants = {enum["domain"]: [spellings(member)[0] for member in enum["members"]] for enum in catalog["enums"]}
    del constants["Vector"]  # Up, Down and the rest are values too.
    actions = {spellings(entry)[0]: signature(entry, defaults) for entry in catalog["actions"]}
    actions |= {
        spellings(e)[0]: signature(e, defaults, structural=True) for e in catalog["structural"] if "params" in e
    }
    return {
        "source": {key: package[key] for key in ("name", "version", "license", "repository")},
        "actions": actions,
        "values": {spellings(entry)[0]: signature(entry, defaults) for entry in catalog["values"]} | VARIABLE_READS,
        "constants": constants
        | {
            "Event": [spellings(entry)[0] for entry in catalog["events"]],
            "Operation": [name for name in operators if name[0].isalpha()],
            "Comparison": [name for name in operators if not name[0].isalpha()],
        },
        "aliases": {
            alias: spellings(e)[0] for e in [*members.values(), *catalog["events"]] for alias in spellings(e)[1:]
        },
        "foreign": foreign_words(catalog),
    }


def render(tables: Entry) -> str:
    """One entry a line, so that a new catalog gives a readable diff."""

    def table(name: str, rows: Entry) -> str:
        lines = (json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in sorted(rows.items()))
        return f'"{name}": {{\n' + ",\n".join(lines) + "\n}"

    return "{\n" + ",\n".join(table(name, rows) for name, rows in tables.items()) + "\n}\n"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.buffer.write(render(derive(Path(sys.argv[1]))).encode())
