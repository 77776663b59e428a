"""What we assume of Wright, each as a request whose right answer is known."""

import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from harness.analysis.answers import Kind, read_result
from proxy.messages import Json
from workshop.examples import CLEAN, ENDLESS_LOOP, MANY_LOOPS, MISSPELT, OVERPY_CLEAN, OVERPY_MISSPELT
from workshop.reader import read


class Seen(NamedTuple):
    answer: Any
    workspace: Path


class Assumption(NamedTuple):
    words: str
    holds: Callable[[Seen], object]
    tool: str
    source: str = CLEAN
    arguments: Json | None = None


def _is_recent(seen: Seen) -> bool:
    return "standIn" in seen.answer or tuple(map(int, re.findall(r"\d+", seen.answer["version"])[:2])) >= (0, 29)


def _passes(seen: Seen) -> bool:
    return seen.answer["ok"] is True and _is_complete("check")(seen)


def _is_complete(kind: Kind) -> Callable[[Seen], bool]:
    return lambda seen: read_result(kind, {}, seen.answer).complete


def _places(kind: Kind, code: str, source: str, words: str) -> Callable[[Seen], bool]:
    """Whether the first diagnostic has this code, and is on the line of the source that has these words."""

    def holds(seen: Seen) -> bool:
        first = read_result(kind, {}, seen.answer).diagnostics[0]
        return code in first.code and (first.start or (0,))[0] == source[: source.index(words)].count("\n") + 1

    return holds


def _admits_cuts(seen: Seen) -> bool:
    found = read_result("lint", {}, seen.answer)
    return found.diagnostics != () and found.complete == (len(found.diagnostics) >= MANY_LOOPS.count("While"))


def _wrote_workshop(seen: Seen) -> bool:
    output = read((seen.workspace / "out.ow").read_text("utf-8"))
    actions = [action.name for rule in output.program.rules for action in rule.live_actions]
    return bool(read_result("check", {}, seen.answer).wrote) and not output.errors and "Set Max Health" in actions


def _is_refusal(code: str) -> Callable[[Seen], bool]:
    return lambda seen: bool(re.fullmatch(code, seen.answer["code"]) and seen.answer["message"])


# In order: one session answers them all.
WORKSHOP = (
    Assumption("it is release 0.29 or newer, or says that it is the stand-in", _is_recent, "capabilities"),
    Assumption("it declares raw Workshop", lambda seen: "workshop" in seen.answer["languages"], "capabilities"),
    Assumption("a clean project passes `check`", _passes, "check"),
    Assumption("`check` writes nothing into the project", lambda s: len(list(s.workspace.iterdir())) == 1, "check"),
    Assumption("an edit is seen without a restart", lambda seen: seen.answer["ok"] is False, "check", MISSPELT),
    Assumption(
        "a misspelt action has its code and its position",
        _places("check", "unknown-action", MISSPELT, "Helth"),
        "check",
        MISSPELT,
    ),
    Assumption("other operations refuse a project that doesn't load", _is_refusal(".+"), "symbols", "rule("),
    Assumption("a request that lacks a field is refused", _is_refusal("malformed-request"), "references"),
    Assumption(
        "`inputIdentity` is the entry's SHA-256",
        lambda seen: seen.answer["inputIdentity"] == sha256(CLEAN.encode()).hexdigest(),
        "project",
    ),
    *(
        Assumption(
            f"`{tool}` places a loop that never waits",
            _places("lint", "while-without-wait", ENDLESS_LOOP, "While"),
            tool,
            ENDLESS_LOOP,
        )
        for tool in ("lint", "findings")
    ),
    Assumption("a list that is cut short says so", _admits_cuts, "findings", MANY_LOOPS),
    Assumption("`all` lifts the cap", _is_complete("lint"), "findings", MANY_LOOPS, {"all": True}),
    Assumption(
        "`references` gives the rule of each use",
        lambda seen: {row["rule"] for row in seen.answer["references"]} - {None} == {0},
        "references",
        arguments={"symbol": "score"},
    ),
    Assumption(
        "`callGraph` is a list of edges", lambda seen: [e["callee"] for e in seen.answer] == ["reward"], "call_graph"
    ),
    Assumption(
        "`lookup` finds an action by its name",
        lambda seen: "Set Max Health" in [entry["spelling"] for entry in seen.answer["entries"]],
        "lookup",
        arguments={"language": "workshop", "query": "Set Max Health"},
    ),
    Assumption(
        "`compile` writes Workshop text where it is told", _wrote_workshop, "compile", arguments={"output": "out.ow"}
    ),
)
OVERPY = (
    Assumption("clean OverPy passes `check`", _passes, "check", OVERPY_CLEAN),
    Assumption(
        "a misspelt OverPy name has its code and its position",
        _places("check", "unknown-", OVERPY_MISSPELT, "Helth"),
        "check",
        OVERPY_MISSPELT,
    ),
    Assumption(
        "`compile` turns OverPy into Workshop text", _wrote_workshop, "compile", OVERPY_CLEAN, {"output": "out.ow"}
    ),
)
