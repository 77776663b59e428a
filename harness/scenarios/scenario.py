"""Load scenarios, and catch their authors' mistakes before any trial is paid for."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import msgspec

from harness.scenarios.files import File, Files, digest, read_files
from harness.scenarios.form import Answer, Check, Command, Family, Language, ScenarioForm
from harness.scenarios.patches import resolve_patches
from proxy import VERSION
from proxy.errors import InputError, choices
from proxy.files import read_text, read_toml

SHIPPED = Path(__file__).parents[2] / "scenarios"
REFERENCE = "docs/scenarios.md"


@dataclass(frozen=True)
class Scenario:
    folder: Path
    family: Family
    language: Language | None
    entry: str | None
    writable: tuple[str, ...] | None
    runtime_only: tuple[str, ...]
    setup: str | None
    tags: tuple[str, ...]
    checks: tuple[Check, ...]
    wrong: dict[str, tuple[str, ...]]
    prompt: str
    start: Files
    docs: Files
    hidden: Files  # laid over the workspace for `command` checks, and never shown to the agent
    solutions: dict[str, Files]
    sources: tuple[Path, ...]  # every folder that it is made from, which an agent must not read

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def address(self) -> str:
        """How a stored trial finds it again. A shipped one moves with the installation."""
        return self.name if self.folder.parent == SHIPPED else str(self.folder)

    @cached_property
    def task_hash(self) -> str:
        """Of all that an agent is given. Checks can change without spoiling a trial; this can't."""
        return sha256(msgspec.json.encode([self.prompt, self.setup, digest(self.start), digest(self.docs)])).hexdigest()

    @cached_property
    def checks_hash(self) -> str:
        """Of all that decides a grade, the release that gives it included."""
        parts = [VERSION, self.checks, self.language, self.entry, self.writable, self.runtime_only, digest(self.hidden)]
        return sha256(msgspec.json.encode(parts)).hexdigest()

    def given(self, project_docs: bool) -> Files:
        return {**self.start, **(self.docs if project_docs else {})}

    def may_write(self, name: str) -> bool:
        return self.writable is None or any(fnmatchcase(name, pattern) for pattern in self.writable)


def _read_all(folder: Path) -> dict[str, File]:
    left_out: list[str] = []
    files = read_files(folder, left_out)
    if left_out or folder.is_symlink():
        path = folder.joinpath(*left_out[:1])
        raise InputError(
            f"{path} is too large, not a plain file, or a link out of its folder. Put a copy in its place."
        )
    # An installer compiles every .py that it unpacks.
    return {name: file for name, file in files.items() if "__pycache__/" not in name}


def read_overlays(folder: Path, start: Files) -> dict[str, Files]:
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.is_dir()]
    return {path.name: resolve_patches(_read_all(path), start, path) for path in paths}


def _refuse(folder: Path, mistake: str) -> InputError:
    return InputError(f"{folder / 'scenario.toml'}: {mistake}. See {REFERENCE} for the format.")


def _lineage(folder: Path, key: Literal["extends", "project"]) -> dict[Path, ScenarioForm]:
    """A scenario, the sibling that it names under this key, the one that that names, and so on."""
    forms = {folder: read_toml(folder / "scenario.toml", ScenarioForm, REFERENCE)}
    while name := getattr(forms[folder], key):
        if (sibling := folder.parent / name) in forms:
            raise _refuse(folder, f"`{key}` leads in a circle")
        if "/" in name or not (sibling / "scenario.toml").exists():
            raise InputError(
                f"{folder / 'scenario.toml'}: `{key}` must name a scenario beside this one, not {name!r}. "
                + choices(name, _names_in(folder.parent))
            )
        forms[folder := sibling] = read_toml(sibling / "scenario.toml", ScenarioForm, REFERENCE)
    return forms


def _names_in(root: Path) -> list[str]:
    return sorted(path.parent.name for path in root.glob("*/scenario.toml"))


def _start(projects: Sequence[Path]) -> Files:
    files: dict[str, File] = {}
    for folder in reversed(projects):
        files |= resolve_patches(_read_all(folder / "start"), files, folder / "start")
    return files


def load_scenario(folder: Path) -> Scenario:
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (a link keeps its own name)
    forms, projects = _lineage(folder, "extends"), list(_lineage(folder, "project"))

    def stated(key: str) -> Any:
        return next((value for form in forms.values() if (value := getattr(form, key)) is not None), None)

    def inherited(name: str, places: Iterable[Path] = forms) -> Path:
        return next((place / name for place in places if (place / name).exists()), folder / name)

    if not stated("family"):
        raise _refuse(folder, "it needs a `family`")
    for place, form in forms.items():
        for id, count in Counter(check.id for check in form.check).items():
            if count > 1:
                raise _refuse(place, f"two checks have the id {id!r}")
    checks = tuple({check.id: check for form in reversed(forms.values()) for check in form.check}.values())
    language, entry = stated("language"), stated("entry")
    if not checks:
        raise _refuse(folder, "it needs at least one [[check]]")
    if entry and (PurePosixPath(entry).is_absolute() or ".." in PurePosixPath(entry).parts):
        raise _refuse(folder, "`entry` must be a path inside the workspace")
    for check in checks:
        if not isinstance(check, Command | Answer) and not (language and entry):
            raise _refuse(folder, f"the check {check.id!r} needs `language` and `entry`")
    if not (prompt := read_text(inherited("prompt.md"))).strip():
        raise InputError(f"{inherited('prompt.md')} is empty. Write the task in it.")
    start = _start(projects)
    return Scenario(
        folder=folder,
        family=stated("family"),
        language=language,
        entry=entry and PurePosixPath(entry).as_posix(),
        writable=stated("writable"),
        runtime_only=stated("runtime_only") or (),
        setup=stated("setup"),
        tags=forms[folder].tags,
        checks=checks,
        wrong=forms[folder].wrong,
        prompt=prompt,
        start=start,
        docs=_read_all(inherited("docs", [*projects, *forms])),
        hidden=_read_all(inherited("checks")),
        solutions=read_overlays(inherited("solutions"), start),
        sources=tuple(sorted({*forms, *projects})),
    )


def load_suite(root: Path | None = None, patterns: Sequence[str] = ()) -> list[Scenario]:
    """The scenarios in a folder, or that one. A pattern is a glob for names, or a tag."""
    root = root or SHIPPED
    folders = [root] if (root / "scenario.toml").exists() else [root / name for name in _names_in(root)]
    if not folders:
        raise InputError(f"{root} holds no scenario. Each is a folder with a scenario.toml; see {REFERENCE}.")
    names = [folder.name for folder in folders]
    if patterns and all(any(fnmatchcase(name, pattern) for name in names) for pattern in patterns):
        return [load_scenario(f) for f in folders if any(fnmatchcase(f.name, pattern) for pattern in patterns)]
    suite = list(map(load_scenario, folders))

    def chosen(scenario: Scenario, pattern: str) -> bool:
        return fnmatchcase(scenario.name, pattern) or pattern in scenario.tags

    for pattern in patterns:
        if not any(chosen(scenario, pattern) for scenario in suite):
            tags = {tag for scenario in suite for tag in scenario.tags}
            raise InputError(f"No scenario matches {pattern!r}. {choices(pattern, {*names, *tags})}")
    return [scenario for scenario in suite if not patterns or any(chosen(scenario, p) for p in patterns)]


def find_scenario(name_or_folder: str, root: Path | None = None) -> Scenario:
    if root is None and (Path(name_or_folder) / "scenario.toml").exists() and not _is_shipped(name_or_folder):
        return load_scenario(Path(name_or_folder))
    root, name = root or SHIPPED, Path(name_or_folder).name
    for folder in (root / name, root):
        if folder.absolute().name == name and (folder / "scenario.toml").exists():
            if root != SHIPPED or name == name_or_folder:
                return load_scenario(folder)
    if name != name_or_folder:
        raise InputError(f"There is no scenario at {name_or_folder}. If it has moved, say where with --scenarios.")
    raise InputError(f"There is no scenario {name!r}. {choices(name, _names_in(root))}")


def _is_shipped(name: str) -> bool:
    return "/" not in name and (SHIPPED / name / "scenario.toml").exists()
