"""Find what is missing before anything is spent, and take Wright through all that we assume of it."""

import asyncio
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple

from harness.agents.external import read_version, require_ready
from harness.agents.profile import load_profile, shipped_profiles
from harness.analysis.answers import Kind, payload, read_result
from harness.backend import BackendName, choose_backend
from harness.grading.tools import Tools, copy_of
from harness.probe import probing
from harness.runs.rig import resolve_agent
from harness.runs.sites import site_for
from harness.sandbox.box import make_view, why_no_sandbox
from harness.scenarios.files import File
from proxy.conditions import load_condition
from proxy.errors import BenchError, inert
from proxy.messages import Json
from proxy.subject import prepare_subject
from workshop.engines import OPY_CLI, WORKSHOP_CLI
from workshop.examples import CLEAN, ENDLESS_LOOP, MANY_LOOPS, MISSPELT
from workshop.reader import read

Finding = tuple[Literal["ok", "absent", "FAILED"], str]


class Assumption(NamedTuple):
    words: str
    source: str
    tool: str
    arguments: Json
    holds: Callable[[Any, Path], object]  # of the answer and the workspace


def _first(kind: Kind, answer: Any) -> Any:
    return read_result(kind, {}, answer).diagnostics[0]


def _line_of(words: str, source: str) -> int:
    return source[: source.index(words)].count("\n") + 1


_ASSUMPTIONS = (
    Assumption(
        "its release is 0.29 or newer",
        CLEAN,
        "capabilities",
        {},
        lambda x, _: "standIn" in x or tuple(map(int, re.findall(r"\d+", x["version"])[:2])) >= (0, 29),
    ),
    Assumption("it declares raw Workshop", CLEAN, "capabilities", {}, lambda x, _: "workshop" in x["languages"]),
    Assumption(
        "a clean project passes `check`",
        CLEAN,
        "check",
        {},
        lambda x, _: x["ok"] and read_result("check", {}, x).complete,
    ),
    Assumption(
        "`check` writes nothing into the project", CLEAN, "check", {}, lambda _, at: len(list(at.iterdir())) == 1
    ),
    Assumption("an edit is seen without a restart", MISSPELT, "check", {}, lambda x, _: x["ok"] is False),
    Assumption(
        "a misspelt action has its code and its position",
        MISSPELT,
        "check",
        {},
        lambda x, _: "unknown-action" in (d := _first("check", x)).code and d.start[0] == _line_of("Helth", MISSPELT),
    ),
    Assumption(
        "other operations refuse a project that doesn't load",
        "rule(",
        "symbols",
        {},
        lambda x, _: x["code"] and x["message"],
    ),
    Assumption(
        "a request that lacks a field is refused",
        CLEAN,
        "references",
        {},
        lambda x, _: x["code"] == "malformed-request",
    ),
    Assumption(
        "`inputIdentity` is the entry's SHA-256",
        CLEAN,
        "project",
        {},
        lambda x, _: x["inputIdentity"] == sha256(CLEAN.encode()).hexdigest(),
    ),
    *(
        Assumption(
            f"`{tool}` places a loop that never waits",
            ENDLESS_LOOP,
            tool,
            {},
            lambda x, _: (
                (d := _first("lint", x)).code == "while-without-wait" and d.start[0] == _line_of("While", ENDLESS_LOOP)
            ),
        )
        for tool in ("lint", "findings")
    ),
    Assumption(
        "a list that is cut short says so",
        MANY_LOOPS,
        "findings",
        {},
        lambda x, _: (
            (found := read_result("lint", {}, x)).complete == (len(found.diagnostics) >= MANY_LOOPS.count("While"))
        ),
    ),
    Assumption(
        "`all` lifts the cap", MANY_LOOPS, "findings", {"all": True}, lambda x, _: read_result("lint", {}, x).complete
    ),
    Assumption(
        "`references` gives the rule of each use",
        CLEAN,
        "references",
        {"symbol": "score"},
        lambda x, _: {row["rule"] for row in x["references"]} - {None} == {0},
    ),
    Assumption(
        "`callGraph` is a list of edges",
        CLEAN,
        "call_graph",
        {},
        lambda x, _: [edge["callee"] for edge in x] == ["reward"],
    ),
    Assumption(
        "`lookup` finds an action by its name",
        CLEAN,
        "lookup",
        {"language": "workshop", "query": "Set Max Health"},
        lambda x, _: "Set Max Health" in [entry["spelling"] for entry in x["entries"]],
    ),
    Assumption(
        "`compile` writes Workshop text where it is told",
        CLEAN,
        "compile",
        {"output": "out.ow"},
        lambda x, at: read_result("check", {}, x).wrote and not read((at / "out.ow").read_text()).errors,
    ),
)


async def _examine_wright(tools: Tools) -> list[Finding]:
    assert tools.wright
    condition = load_condition("wright")
    with copy_of({"mode.ws": File(CLEAN.encode())}) as copy:
        site = site_for(condition, tools, copy, "mode.ws", ())
        subject = await prepare_subject(condition, tools.wright, site)
        findings: list[Finding] = [("ok", f"backend: {subject.backend}, with {len(subject.tools)} tools")]
        async with probing(subject, site) as probe:
            for assumption in _ASSUMPTIONS:
                (copy / "mode.ws").write_text(assumption.source)
                answer = await probe.call(f"wright_{assumption.tool}", assumption.arguments)
                try:
                    holds = assumption.holds(payload(answer), copy)
                except (LookupError, TypeError, AttributeError, OSError):  # a shape that we didn't expect
                    holds = False
                said = (
                    ""
                    if holds
                    else f"; it answered {bytes(answer.error or answer.result)[:200].decode(errors='replace')}"
                )
                findings.append(("ok" if holds else "FAILED", inert(f"  {assumption.words}{said}")))
    return findings


def examine(
    agent: str | None, backend: BackendName, pinned: str | None, allowed: Sequence[Path], sandbox: bool
) -> Iterator[Finding]:
    fault = why_no_sandbox() if sandbox else None
    if sandbox:
        yield ("FAILED", f"sandbox: {fault}. Or give --no-sandbox.") if fault else ("ok", "sandbox: bubblewrap works")
    confined = sandbox and not fault
    name, profile = resolve_agent(agent, None) if agent else ("", None)
    if profile:
        try:
            require_ready(name, profile)
            view = make_view(allowed, [], [profile.program, *profile.tools]) if confined else None
            yield "ok", f"agent: {name} {read_version(profile, view)}, with a login"
        except BenchError as error:
            yield "FAILED", f"agent: {error}"
    elif not agent:
        found = [name for name, path in shipped_profiles().items() if shutil.which(load_profile(path).program)]
        yield "ok" if found else "absent", f"agents on PATH: {', '.join(found) or 'none'}. Check one with --agent."
    tools = Tools(make_view(allowed, []) if confined else None, choose_backend(backend, pinned))
    roles = {WORKSHOP_CLI: "a second opinion on raw Workshop", OPY_CLI: "compiles OverPy where there is no Wright"}
    for engine, role in roles.items():
        if engine in tools.engines:
            yield "ok", f"grader: {engine} {Tools(None).versions[engine]}"
        else:
            yield "absent", f"grader: {engine} ({role}): cargo install --locked {engine}"
    try:
        yield from asyncio.run(_examine_wright(tools))
    except BenchError as error:
        yield "FAILED", f"backend: {error}"
