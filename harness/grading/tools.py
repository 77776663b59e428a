"""Run the programs that grading needs, each on a throwaway copy of the project."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from harness.agents.external import plain_environment
from harness.runs.scratch import discard
from harness.sandbox.box import PACKAGE, View
from harness.sandbox.programs import needs
from harness.scenarios.files import Files, write_files
from proxy.messages import Json
from proxy.processes import Output, run_to_end
from proxy.subject import Wright
from workshop.engines import OPY_CLI, WORKSHOP_CLI

WAIT = 60.0  # seconds for an engine or a backend
STARTS_COMMAND = r"(?:^|[;&|(\n]|\b(?:then|do|if|exec)\s)\s*"


@cache
def _opened(view: View, programs: tuple[str, ...], paths: tuple[Path, ...]) -> View:
    return view.including(set(paths).union(*map(needs, programs)))


@dataclass(frozen=True)
class Tools:
    view: View | None  # an agent's, to which each tool's own files are added
    wright: Wright | None = None
    wright_env: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def engines(self) -> dict[str, str]:
        """The paths of those that are installed."""
        return {name: str(Path(path).absolute()) for name in (WORKSHOP_CLI, OPY_CLI) if (path := shutil.which(name))}

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of the authorities that grade."""
        commands = {
            name: [path, "version" if name == WORKSHOP_CLI else "--version"] for name, path in self.engines.items()
        }
        commands |= (
            {"wright": [*self.wright.command, "--version"]} if self.wright and self.wright.kind == "wright" else {}
        )
        said = {name: run_to_end(command, Path("/"), None, b"", WAIT).stdout for name, command in commands.items()}
        return {name: b"".join(re.findall(rb"\d+\.\d+\.\d+", text)[:1]).decode() for name, text in said.items()}

    def view_for(self, *programs: str, files: tuple[Path, ...] = ()) -> View | None:
        return self.view and _opened(self.view, programs, files)

    @property
    def backend_view(self) -> View | None:
        if not (self.view and self.wright):
            return self.view
        if self.wright.kind == "builtin":
            return _opened(self.view, (sys.executable, OPY_CLI), (PACKAGE / "workshop",))
        return _opened(self.view, (self.wright.command[0],), tuple(map(Path, self.wright_env.values())))

    def run(
        self, view: View | None, command: Sequence[str], copy: Path, stdin: bytes = b"", seconds: float = WAIT
    ) -> Output:
        home = copy.with_name("tool-home")
        home.mkdir(exist_ok=True)
        env = plain_environment(home, view) | dict(self.wright_env)
        return run_to_end(view.around(command, copy, home) if view else command, copy, env, stdin, seconds)

    def shell(self, script: str, copy: Path, seconds: float = WAIT) -> Output:
        """A scenario's own command, which is trusted to run the programs that it names."""
        programs = [name for name in re.findall(rf"{STARTS_COMMAND}([\w./+-]+)", script) if not name.startswith(".")]
        return self.run(self.view_for(*programs), ["/bin/sh", "-c", script], copy, seconds=seconds)

    def engine(self, name: str, copy: Path, arguments: Sequence[str]) -> Output:
        return self.run(self.view_for(self.engines[name]), [self.engines[name], *arguments], copy)

    def ask_backend(self, copy: Path, entry: str, requests: Sequence[Json]) -> tuple[list[Json], Output]:
        """Its answers, which are fewer than the requests if it died on the way."""
        assert self.wright
        lines = "".join(f"{json.dumps(request)}\n" for request in requests).encode()
        output = self.run(self.backend_view, [*self.wright.command, "serve", f"./{entry}"], copy, lines)
        answers = []
        with suppress(ValueError):
            for line in output.stdout.splitlines():
                answers.append(json.loads(line))
        return [answer for answer in answers if isinstance(answer, dict)], output


@contextmanager
def copy_of(files: Files) -> Iterator[Path]:
    root = Path(tempfile.mkdtemp(prefix="grade-")).resolve()
    try:
        write_files(files, root / "workspace")
        yield root / "workspace"
    finally:
        discard(root)
