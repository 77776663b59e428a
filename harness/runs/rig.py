"""The preflight: turn what the user asked for into everything that trials need, or say what is missing."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from hashlib import sha256
from pathlib import Path

import msgspec

from harness.agents import Agent, Identity, controls
from harness.agents.external import (
    External,
    command_profile,
    command_words,
    passed_variables,
    read_version,
    require_ready,
)
from harness.agents.profile import Profile, load_profile, shipped_profiles
from harness.agents.secrets import redactor, secrets_in
from harness.backend import BackendName, choose_backend
from harness.grading.grader import Grader
from harness.grading.tools import Tools, copy_of
from harness.releases import STORE, provide_opy
from harness.runs.guides import guide_files, placed
from harness.runs.sites import set_up, site_for
from harness.runs.store import Arm, Setup
from harness.sandbox.box import View, make_view, require_sandbox
from harness.sandbox.egress import parse_host
from harness.sandbox.programs import fingerprint, is_script
from harness.scenarios.files import Files, digest
from harness.scenarios.scenario import Scenario
from proxy.conditions import Condition
from proxy.errors import CannotMeasure, InputError, choices, say
from proxy.subject import Subject, prepare_subject
from proxy.upstreams.catalog import Catalog, read_catalog
from workshop.engines import OPY_CLI

BUILT_IN = ("reference", "noop", "mechanic")


@dataclass(frozen=True)
class Request:
    """It holds no key, so that it can be sent to another machine."""

    agent: str  # a name; with `profile`, whatever it is to be called
    conditions: Sequence[Condition]
    scenarios: Sequence[Scenario]
    profile: Profile | None = None
    is_command: bool = False
    model: str | None = None
    backend: BackendName = "wright"
    wright: str | None = None
    timeout: float | None = None
    call_timeout: float | None = None
    env: Sequence[str] = ()
    allow_read: Sequence[Path] = ()
    allow_host: Sequence[str] = ()
    secret: Sequence[Path] = ()
    sandbox: bool = True
    ablate: bool = False
    client: Profile | None = None  # of the agent that a person drives

    @property
    def reader(self) -> Profile:
        """Says where a guide goes."""
        return self.profile or self.client or Profile(program="sh")


@dataclass(frozen=True)
class Variant:
    """A condition, ready to be served."""

    arm: Arm
    subject: Subject
    guide: Files


@dataclass(frozen=True)
class Rig:
    request: Request
    setup: Setup
    agent: Agent
    grader: Grader
    variants: dict[str, Variant]
    scenarios: dict[str, Scenario]
    unsupported: dict[str, str]

    def guide(self, scenario: Scenario, variant: Variant) -> Files:
        return placed(variant.guide, scenario.given(variant.arm.project_docs), self.request.reader)


def resolve_agent(name: str | None, command: str | None) -> tuple[str, Profile | None]:
    if (name is None) == (command is None):
        raise InputError("Give one agent: --agent NAME, or --agent-cmd COMMAND.")
    if name is None:
        return "command", command_profile(command or "")
    if name.casefold() in BUILT_IN:
        return name.casefold(), None
    path = shipped_profiles().get(name.casefold(), Path(name))
    if path.suffix != ".toml":
        raise InputError(
            f"There is no agent {name!r}. {choices(name, [*BUILT_IN, *shipped_profiles()])} Or give a TOML profile."
        )
    return path.stem, load_profile(path)


def _warn_of_unreachable(words: Sequence[str], view: View | None) -> None:
    for word in words:
        if is_script(Path(word)) and not word.startswith("/"):
            say(f"--agent-cmd runs in each trial's workspace, not here. If you mean this {word}, give its full path.")
        elif is_script(Path(word)) and view and not view.shows(Path(word)):
            say(f"The sandbox hides {word}. If the agent needs it, give --allow-read {word}")


def _agent(request: Request, view: View | None) -> Agent:
    if not (profile := request.profile):
        if request.agent == "mechanic":
            from harness.agents.mechanic import Mechanic

            return Mechanic()
        if request.agent == "reference" and (bare := [s.name for s in request.scenarios if not s.solutions]):
            raise InputError(
                f"The reference agent needs a solution, and {bare[0]} has none. Add solutions/NAME/ to it."
            )
        return controls.BY_NAME[request.agent]
    variables = passed_variables(request.env)
    if request.is_command:
        command = profile.args[-1].replace("$$", "$")
        recipe = redactor(secrets_in(os.environ))(os.fsencode(command)).decode(errors="replace")
        words = command_words(command)
        identity = Identity(
            request.agent, "command", model=request.model, recipe=recipe, fingerprint=fingerprint(words)
        )
        _warn_of_unreachable(words, view)
    else:
        require_ready(request.agent, profile)
        recipe = sha256(msgspec.json.encode(profile)).hexdigest()
        identity = Identity(
            request.agent, "profile", read_version(profile, view), request.model, recipe, profile.defers_tools
        )
    agent = External(identity, profile, view, variables, [parse_host(host) for host in request.allow_host])
    agent.hosts  # noqa: B018 (a bad endpoint is to be found now)
    return agent


def _view(request: Request) -> View | None:
    if not (request.sandbox and request.profile):
        return None
    require_sandbox()
    folders = [folder for scenario in request.scenarios for folder in scenario.sources]
    pinned = [Path(request.wright)] if request.wright else []
    return make_view(
        request.allow_read, [*folders, *request.secret, *pinned], [request.profile.program, *request.profile.tools]
    )


async def make_tools(
    backend: BackendName, pinned: str | None, view: View | None, scenarios: Sequence[Scenario]
) -> tuple[Tools, Catalog | None, str | None]:
    """The grader's tools, the backend's catalog if there is one, and the version of its OverPy provider."""
    wright = choose_backend(backend, pinned)
    if not any(scenario.language for scenario in scenarios) or not shutil.which(wright.command[0]):
        return Tools(view, wright if shutil.which(wright.command[0]) else None), None, None
    catalog = await read_catalog(wright.kind, wright.command)
    if wright.kind == "wright" and "opy" in catalog.languages and any(s.language == "opy" for s in scenarios):
        store, version = provide_opy(wright.command)
        return Tools(view, wright, {STORE: str(store)}), catalog, version
    return Tools(view, wright), catalog, None


def unsupported_scenarios(scenarios: Sequence[Scenario], tools: Tools, catalog: Catalog | None) -> dict[str, str]:
    """Why each scenario that is not to be run is not."""
    languages = catalog.languages if catalog else ("workshop", "opy")
    reasons = {
        language: f"the backend doesn't declare {language}, which is {owner}'s to support"
        for language, owner in (("workshop", "workshop-rs"), ("opy", "opy-rs"), ("ostw", "deltin-rs"))
        if language not in languages
    }
    if OPY_CLI not in tools.engines and not (catalog and catalog.backend.kind == "wright"):
        reasons["opy"] = "nothing here can compile OverPy; install Wright, or `cargo install --locked opy-cli`"
    return {scenario.name: reasons[scenario.language] for scenario in scenarios if scenario.language in reasons}


def _variant(subject: Subject, profile: Profile, ablates: tuple[str, str] | None = None) -> Variant:
    condition = subject.condition
    guide = guide_files(condition, subject.tools, profile)
    facts, backend = (condition.tools, condition.hide, condition.project_docs, condition.guide), subject.backend
    # Where Wright lies is no part of what it is.
    address = [backend.address] if subject.is_wright else command_words(backend.address)
    served = backend.kind, backend.version, dict(subject.tools), fingerprint(address), subject.is_wright or address
    whole = sha256(msgspec.json.encode([facts, condition.watch, digest(guide), served])).hexdigest()
    arm = Arm(condition.name, *facts, backend, whole, ablates)
    return Variant(arm, subject, guide)


def _ablations(subject: Subject, profile: Profile) -> list[Variant]:
    condition = subject.condition
    msgspec.structs.replace(condition, hide=sum(condition.groups.values(), ())).require_matches(subject.tools)
    grouped = [pattern for patterns in condition.groups.values() for pattern in patterns]
    alone = [t for t in subject.tools if condition.allows(t) and not any(fnmatchcase(t, p) for p in grouped)]
    variants = []
    for name, patterns in (condition.groups | {tool: (tool,) for tool in alone}).items():
        lacking = msgspec.structs.replace(
            condition, name=f"{condition.name}-without-{name}".replace("/", "-"), hide=condition.hide + patterns
        )
        variants.append(_variant(replace(subject, condition=lacking), profile, (condition.name, name)))
    return variants


async def _variants(request: Request, tools: Tools, scenario: Scenario) -> dict[str, Variant]:
    variants = []
    for condition in request.conditions:
        if not condition.name.strip(".") or "/" in condition.name:
            raise InputError(f"The condition's name {condition.name!r} can't be that of a folder. Change it.")
        with copy_of(scenario.start) as copy:
            set_up(scenario, copy, tools)
            site = site_for(condition, tools, copy, None, request.env)
            subject = await prepare_subject(
                condition, choose_backend(request.backend, request.wright), site, survey_anyway=True
            )
            if condition.tools and subject.is_wright and tools.view:
                answers, output = tools.ask_backend(copy, "mode.ws", [{"op": "capabilities"}])
                if not answers:
                    said = output.stderr.decode(errors="replace").strip()[-300:]
                    raise CannotMeasure(
                        f"In the sandbox the backend {output.ending}: {said}. If it lacks a file, give --allow-read."
                    )
        variants.append(_variant(subject, request.reader))
    if request.ablate:
        if not (whole := next((variant.subject for variant in reversed(variants) if variant.arm.tools), None)):
            raise InputError("--ablate needs a condition with tools to leave out. Add --condition wright.")
        variants += _ablations(whole, request.reader)
    by_name = {variant.arm.name: variant for variant in variants}
    if len(by_name) < len(variants):
        raise InputError("Two conditions have the same name. Give each once, or rename one's file.")
    return by_name


async def make_rig(request: Request) -> Rig:
    view = _view(request)
    agent = _agent(request, view)
    tools, catalog, provider = await make_tools(request.backend, request.wright, view, request.scenarios)
    variants = await _variants(request, tools, request.scenarios[0])
    unsupported = unsupported_scenarios(request.scenarios, tools, catalog)
    scenarios = {scenario.name: scenario for scenario in request.scenarios if scenario.name not in unsupported}
    setup = Setup(agent.identity, catalog.backend if catalog else None, provider, view is not None, request.timeout)
    return Rig(request, setup, agent, Grader(tools), variants, scenarios, unsupported)
