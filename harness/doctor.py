"""Find what is missing before anything is spent, and take Wright through all that we assume of it."""

import asyncio
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from harness import assumptions
from harness.agents.external import read_version, require_ready
from harness.agents.profile import load_profile, shipped_profiles
from harness.analysis.answers import payload, text_of
from harness.backend import BackendName, choose_backend
from harness.grading.tools import Tools, copy_of
from harness.probe import probing
from harness.releases import STORE, provide_opy
from harness.runs.rig import resolve_agent
from harness.runs.sites import site_for
from harness.sandbox.box import make_view, why_no_sandbox
from harness.scenarios.files import File
from proxy.conditions import load_condition
from proxy.errors import BenchError, CannotMeasure, inert
from proxy.subject import prepare_subject
from proxy.upstreams.catalog import CURES, Catalog, read_catalog
from workshop.engines import OPY_CLI, WORKSHOP_CLI
from workshop.examples import CLEAN

Finding = tuple[Literal["ok", "absent", "FAILED"], str]


def _finding(words: str, holds: object, instead: str) -> Finding:
    return ("ok", f"  {words}") if holds else ("FAILED", inert(f"  {words}; {' '.join(instead.split())[:300]}"))


async def _try_session(tools: Tools, entry: str, assumed: Sequence[assumptions.Assumption]) -> list[Finding]:
    """Through the proxy and in the sandbox, as a trial would."""
    assert tools.wright
    condition, findings = load_condition("wright"), []
    with copy_of({entry: File(assumed[0].source.encode())}) as copy:
        site = site_for(condition, tools, copy, entry, ())
        async with probing(await prepare_subject(condition, tools.wright, site), site) as probe:
            for assumption in assumed:
                (copy / entry).write_text(assumption.source)
                answer = await probe.call(f"wright_{assumption.tool}", assumption.arguments or {})
                try:
                    holds = assumption.holds(assumptions.Seen(payload(answer), copy))
                except (LookupError, TypeError, AttributeError, ValueError, OSError):  # a shape that we didn't expect
                    holds = False
                findings.append(_finding(assumption.words, holds, f"it answered {text_of(answer)}"))
    return findings


def _try_process(tools: Tools, catalog: Catalog) -> Iterator[Finding]:
    """As the grader does, with every request sent at once."""
    with copy_of({"mode.ws": File(CLEAN.encode())}) as copy:
        answers, output = tools.ask_backend(copy, "mode.ws", [{"op": op} for op in ("check", "none", "capabilities")])
    in_order = [list(answer) for answer in answers] == [["result"], ["error"], ["result"]]
    in_order = in_order and "operations" in str(answers[-1])
    said = f"it said {output.stdout.decode(errors='replace') or 'nothing'}"
    yield _finding("it answers each request with one line, in order", in_order, said)
    yield _finding("it exits 0 when its input ends", output.status == 0, f"it {output.ending}")
    if in_order:
        lacking = set(answers[-1]["result"]["operations"]) - set(catalog.operations.values())
        yield _finding("`agent tools` describes every operation", not lacking, f"it lacks {', '.join(sorted(lacking))}")
    if (version := tools.versions.get("wright")) is not None:
        agrees = version and catalog.backend.version.startswith(version)
        yield _finding("`--version` gives the release that `capabilities` does", agrees, f"it gave {version!r}")


def _try_overpy(tools: Tools, catalog: Catalog) -> Iterator[Finding]:
    try:
        if "opy" not in catalog.languages:
            raise CannotMeasure("this backend doesn't declare it")
        if catalog.backend.kind == "wright":
            store, version = provide_opy(catalog.command)
            tools = replace(tools, wright_env={STORE: str(store)})
            yield "ok", inert(f"OverPy: opy-provider {version}")
        elif OPY_CLI in tools.engines:
            yield "ok", f"OverPy: {OPY_CLI}"
        else:
            raise CannotMeasure(f"the stand-in needs {OPY_CLI}")
    except CannotMeasure as error:
        yield "absent", inert(f"OverPy: {error}")
    else:
        yield from asyncio.run(_try_session(tools, "main.opy", assumptions.OVERPY))


def _examine_wright(tools: Tools) -> Iterator[Finding]:
    assert tools.wright
    if not shutil.which(tools.wright.command[0]):
        raise CannotMeasure(f"there is no `wright` on PATH. {CURES}")
    catalog = asyncio.run(read_catalog(tools.wright.kind, tools.wright.command))
    yield "ok", inert(f"backend: {catalog.backend}, with {len(catalog.tools)} tools")
    yield from _try_process(tools, catalog)
    yield from asyncio.run(_try_session(tools, "mode.ws", assumptions.WORKSHOP))
    yield from _try_overpy(tools, catalog)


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
        yield from _examine_wright(tools)
    except BenchError as error:
        yield "FAILED", f"backend: {error}"
