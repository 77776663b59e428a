"""An agent that is a process of its own, run with a fresh HOME and little else."""

import asyncio
import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

from msgspec.structs import replace

from harness.agents import Ending, Identity, Stage, Stop
from harness.agents.profile import Profile
from harness.agents.secrets import redactor, secrets_in, without_refresh_tokens
from harness.agents.transcript import Transcript, read_transcript
from harness.sandbox.box import View
from harness.sandbox.egress import Address, parse_host
from harness.sandbox.running import Job, run_confined, run_unconfined
from harness.scenarios.files import MAX_TOTAL, File, write_files
from proxy.errors import CannotMeasure, InputError
from proxy.files import read_inside
from proxy.processes import describe_exit, run_to_end

PROVIDER_FAILED = 75  # EX_TEMPFAIL
_INHERITED = ("LANG", "LC_ALL", "TZ")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")


def plain_environment(home: Path, view: View | None = None) -> dict[str, str]:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    env |= {
        n: os.environ[n] for n in _CERTIFICATES if n in os.environ and (not view or view.shows(Path(os.environ[n])))
    }
    path = [
        folder for folder in os.get_exec_path() if folder.startswith("/") and (not view or view.reaches(Path(folder)))
    ]
    return env | {"PATH": os.pathsep.join(path), "HOME": str(home), "TERM": "dumb"}


def command_words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # a here-document, say, which only the shell can read
        return command.split()


def command_profile(command: str) -> Profile:
    if not command.strip():
        raise InputError("--agent-cmd is empty. Give the shell command that runs your agent.")
    env = {"BENCH_MCP_URL": "$url", "BENCH_MCP_CONFIG": "$config"}
    program = [word for word in command_words(command) if "=" not in word][:1]
    return Profile(program="/bin/sh", args=("-c", command.replace("$", "$$")), env=env, tools=tuple(program))


def passed_variables(names: Sequence[str]) -> dict[str, str]:
    for name in names:
        if name not in os.environ:
            shown = name.partition("=")[0]
            raise InputError(f"--env {shown}: no variable of that name is set. Export it, and give only its name.")
    return {name: os.environ[name] for name in names}


def require_ready(name: str, profile: Profile) -> None:
    if not shutil.which(profile.program):
        cure = f"Install it: {profile.install}" if profile.install else "Install it, or correct the profile."
        raise CannotMeasure(f"The agent {name!r} needs `{profile.program}`, which is not on PATH. {cure}")
    ways = [*profile.keys, *(f"~/{login}" for login in profile.logins)]
    if ways and not any(os.environ.get(way) or Path(way).expanduser().is_file() for way in ways):
        raise CannotMeasure(
            f"The agent {name!r} has no login. Set a key or log in, so that one exists of: {', '.join(ways)}."
        )


def read_version(profile: Profile, view: View | None) -> str:
    """Asked where the trials will run, so that an agent which can't start there is found before them."""
    with tempfile.TemporaryDirectory() as folder:
        home, command = Path(folder).resolve(), [str(shutil.which(profile.program)), "--version"]
        output = run_to_end(
            view.around(command, home) if view else command, home, plain_environment(home, view), b"", 60
        )
    if output.status in (None, 126, 127) or (output.status and view and b"bwrap:" in output.stderr):
        said = output.stderr.decode(errors="replace").strip()[-300:]
        raise CannotMeasure(
            f"`{profile.program} --version` {output.ending}: {said}. If it lacks a file, give --allow-read."
        )
    found = re.search(r"\d+\.\d+(\.\d+)?(-[\w.]+)?", output.stdout.decode(errors="replace"))
    return found[0] if found else "unknown"


def _tail(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 20_000))
        return file.read()


def _last_words(stderr: Path, status: int, secrets: Collection[str]) -> str:
    # Redacted before it is cut, which could leave half a key.
    lines = redactor(secrets)(_tail(stderr)).decode(errors="replace").strip().splitlines()
    return ": ".join([f"it {describe_exit(status)}", *(line[:300] for line in lines[-1:])])


@dataclass(frozen=True)
class External:
    identity: Identity
    profile: Profile
    view: View | None
    variables: Mapping[str, str]
    allowed: Sequence[Address]

    @property
    def _endpoint(self) -> str:
        return os.environ.get(self.profile.endpoint or "", "")

    @property
    def hosts(self) -> list[Address]:
        return [*self.allowed, *map(parse_host, [self._endpoint] if self._endpoint else self.profile.hosts)]

    def _credentials(self) -> tuple[dict[str, str], dict[str, File]]:
        own = [(name, name) for name in (*self.profile.keys, self.profile.endpoint or "")]
        sources = [*self.profile.aliases.items(), *own]
        logins = {name: Path.home() / name for name in self.profile.logins}
        return (
            {name: os.environ[source] for name, source in sources if os.environ.get(source)} | dict(self.variables),
            {name: File(without_refresh_tokens(path.read_bytes())) for name, path in logins.items() if path.is_file()},
        )

    def _launch(self, stage: Stage, url: str) -> tuple[list[str], dict[str, str]]:
        profile, (variables, logins) = self.profile, self._credentials()
        config = stage.home / "mcp.json"
        values = {
            "url": url,
            "server": stage.server,
            "home": stage.home,
            "workspace": stage.workspace,
            "config": config,
        }
        values |= {"model": self.identity.model or "", "endpoint": self._endpoint, "prompt": stage.scenario.prompt}
        parts = [
            profile,
            *[profile.with_model] * bool(self.identity.model),
            *[profile.with_endpoint] * bool(self._endpoint),
        ]

        def fill(text: str) -> str:
            return Template(text).substitute(values)

        write_files(
            logins | {n: File(fill(text).encode()) for part in parts for n, text in part.files.items()}, stage.home
        )
        config.write_text(json.dumps({"mcpServers": {stage.server: {"type": "http", "url": url}}}))
        env = plain_environment(stage.home, self.view) | {"PWD": str(stage.workspace)}
        env |= {name: fill(value) for part in parts for name, value in part.env.items()} | variables
        return [str(shutil.which(profile.program)), *(fill(arg) for part in parts for arg in part.args)], env

    async def work(self, stage: Stage) -> Ending:
        with tempfile.TemporaryFile() as prompt, stage.stdout.open("wb") as out, stage.stderr.open("wb") as errors:
            prompt.write(stage.scenario.prompt.encode())
            prompt.seek(0)
            job = Job(
                stage.workspace,
                stage.home,
                prompt,
                out,
                errors,
                stage.seconds,
                partial(self._launch, stage),
                stage.serve,
            )
            status, blocked = (
                await run_confined(job, self.view, self.hosts) if self.view else (await run_unconfined(job), [])
            )
        transcript = await asyncio.to_thread(self._read, stage, status is None)
        stop: Stop = "timeout" if status is None else "crash" if status else "finished"
        if status == PROVIDER_FAILED or transcript.provider_error:
            stop = "provider_error"
        variables, logins = self._credentials()
        # The user's own login may have been renewed since it was copied.
        files = [file.content for file in logins.values()] + [
            read_inside(stage.home, n, 1 << 20) or b"" for n in logins
        ]
        secrets = secrets_in(variables, self.profile.keys, files)
        reason = transcript.provider_error or (_last_words(stage.stderr, status, secrets) if status else "")
        return Ending(stop, status, reason, transcript, blocked, secrets)

    def _read(self, stage: Stage, timed_out: bool) -> Transcript:
        how = self.profile.transcript
        if not (how.steps or how.usage or how.error or how.retrying):
            return Transcript()
        paths = sorted(stage.home.glob(how.file))[-1:] if how.file else [stage.stdout]
        root = stage.home if how.file else stage.stdout.parent
        transcript = read_transcript(
            (ln for p in paths for ln in (read_inside(root, str(p), MAX_TOTAL) or b"").splitlines()), how
        )
        if timed_out and how.retrying and stage.stderr.stat().st_mtime >= stage.stdout.stat().st_mtime:
            if retries := re.findall(how.retrying, _tail(stage.stderr).decode(errors="replace")):
                return replace(transcript, provider_error=str(retries[-1])[:500])
        return transcript
