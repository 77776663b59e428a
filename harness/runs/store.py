"""What a run keeps, and where. docs/runs.md describes the formats for other programs."""

from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from harness.agents import Identity, Stop
from harness.agents.transcript import Step, Tokens
from harness.analysis.process import Process
from harness.grading.grade import Grade, Owner
from harness.scenarios.form import Family, Language
from proxy.conditions import Guide
from proxy.errors import InputError
from proxy.files import write_whole
from proxy.log.records import Backend

FORMAT_VERSION = 1
Verdict = Literal["passed", "failed", "unverified", "invalid", "infra_error"]


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION


class Arm(msgspec.Struct, frozen=True):
    """A condition, without the server's address and headers, which can hold secrets."""

    name: str
    tools: tuple[str, ...]
    hide: tuple[str, ...]
    project_docs: bool
    guide: Guide
    backend: Backend
    hash: str
    ablates: tuple[str, str] | None = None  # the condition that it is, and the tool or group that it lacks


class Setup(msgspec.Struct, frozen=True):
    """What all the trials of a run share."""

    agent: Identity
    wright: Backend | None  # graded with, under every condition
    opy_provider: str | None
    isolated: bool
    timeout: float | None


class Manifest(Stored, frozen=True):
    setup: Setup
    arms: list[Arm]  # the first is the baseline
    scenarios: dict[str, str]  # the hash of each one's task
    trials: int
    unsupported: dict[str, str] = {}  # scenarios left out, and why


class GuideUse(msgspec.Struct, frozen=True):
    present: list[str]
    loads_itself: list[str] | None  # what this agent reads unasked
    opened: list[str] | None  # by any tool; None where that is unknown


class Trial(Stored, frozen=True, kw_only=True):
    """What happened. Nothing here is a judgement."""

    scenario: str
    condition: str
    number: int
    family: Family
    language: Language | None
    entry: str | None
    tags: tuple[str, ...]
    scenario_address: str
    scenario_hash: str
    arm: Arm
    setup: Setup
    platform: str
    bench_proxy: str
    started: float
    readable: tuple[str, ...] = ()
    seconds: float | None = None
    stop: Stop = "finished"
    exit_code: int | None = None
    stop_reason: str = ""
    attempts: int = 1
    model: str | None = None  # as the agent reported it
    tokens: Tokens | None = None
    tokens_spent: int = 0  # by all attempts, as far as known
    steps: list[Step] | None = None
    shell_tries: int | None = None  # at running Wright or an engine
    blocked_hosts: list[str] = []
    left_out: list[str] = []  # of the stored workspace
    guide: GuideUse | None = None

    @property
    def total_tokens(self) -> int | None:
        return self.tokens.total if self.tokens else None


class Overrun(msgspec.Struct, frozen=True):
    """What was spent after the work was already right."""

    seconds: float
    calls: int


class Result(Trial, frozen=True, kw_only=True):
    verdict: Verdict
    reason: str
    owner: Owner | None
    project: Grade
    process: Process
    overrun: Overrun | None
    tools_hash: str | None
    checks_hash: str
    engines: dict[str, str]

    @property
    def is_scored(self) -> bool:
        return self.verdict in ("passed", "failed")


class TrialPaths:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.trial = folder / "trial.json"
        self.result = folder / "result.json"
        self.prompt = folder / "prompt.md"
        self.workspace = folder / "workspace"
        self.diff = folder / "changes.diff"
        self.view = folder / "view.json.gz"
        self.log = folder / "calls.jsonl"
        self.stdout = folder / "agent-stdout.txt"
        self.stderr = folder / "agent-stderr.txt"
        self.backend_stderr = folder / "backend-stderr.txt"


MANIFEST = "run.json"
S = TypeVar("S", bound=Stored)


def trial_folder(run: Path, scenario: str, condition: str, number: int) -> Path:
    return run / "trials" / scenario / condition / str(number)


def find_trials(run_or_trial: Path) -> list[TrialPaths]:
    if TrialPaths(run_or_trial).trial.exists():
        return [TrialPaths(run_or_trial)]
    if not (run_or_trial / MANIFEST).exists():
        raise InputError(f"{run_or_trial} is neither a run nor a trial. Give the folder that --out named.")
    folders = [folder for folder in run_or_trial.glob("trials/*/*/*") if folder.name.isdigit()]
    return [TrialPaths(folder) for folder in sorted(folders, key=lambda f: (f.parts[-3:-1], int(f.name)))]


def save(path: Path, value: Stored) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


class Damaged(InputError):
    pass


def load(path: Path, kind: type[S]) -> S:
    try:
        content = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
        try:
            value: Stored = msgspec.json.decode(content, type=kind)
        except msgspec.ValidationError:
            if (value := msgspec.json.decode(content, type=Stored)).version <= FORMAT_VERSION:
                raise
    except (OSError, ValueError) as error:
        raise Damaged(f"Can't read {path}: {error.strerror if isinstance(error, OSError) else error}.") from None
    if value.version > FORMAT_VERSION or not isinstance(value, kind):
        raise InputError(
            f"{path} is of version {value.version}, and this release reads {FORMAT_VERSION}. Upgrade bench-proxy."
        )
    return value
